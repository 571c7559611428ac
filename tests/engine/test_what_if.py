import random

import numpy as np
import pytest

from mwu_arena import Adversary, Learner, PlayerError, play

ROWS = np.random.default_rng(0).integers(2, size=(12, 3))


class Plain(Learner):
    def start(self, game):
        self.scores = np.zeros(game.experts)

    def weigh(self, game):
        return np.exp(-self.scores)

    def learn(self, game):
        self.scores = 0.9 * self.scores + game.losses


class Asks(Adversary):
    """Plays ROWS, and in each round asks about all the later ones."""

    losses = "binary"

    def __init__(self, answers):
        self.tell = answers.append  # a built-in method survives the copy of the player

    def punish(self, game):
        for end in range(game.round, game.rounds):
            self.tell((end, game.what_if(ROWS[game.round : end])))
        return ROWS[game.round]


class Advises(Asks):
    punish = None

    def advise(self, game):
        return ROWS[game.round]

    def reveal(self, game):
        for end in range(game.round, game.rounds):
            rounds = [(ROWS[t], t % 2) for t in range(game.round, end)]
            self.tell((end, game.what_if(rounds, advice=ROWS[end])))
        return game.round % 2


LEARNERS = [Plain, "hedge", "mwu", "adahedge", "weighted-majority", "halving-restart", "squint"]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "adversary, game, field",
    [
        (Asks, "losses", "announcement"),
        (Asks, "advice", "weights"),
        (Advises, "advice", "announcement"),
    ],
)
def test_the_answer_is_what_the_learner_then_does(learner, adversary, game, field):
    answers = []
    match = play(learner, adversary(answers), 3, 12, game=game)
    assert len(answers) == 12 * 13 // 2
    for end, answer in answers:
        assert (answer == getattr(match, field)[end]).all()


@pytest.mark.parametrize("game", ["advice", "losses"])
def test_a_sleeper_of_this_round_sleeps_in_the_answer(game):
    class Sleepy(Asks):
        def wake(self, game):
            return [1, 1, game.round != 3]

    answers = []
    match = play("mwu", Sleepy(answers), 3, 12, game=game)
    for end, answer in answers[12 + 11 + 10 :]:  # from the round of the nap on
        assert answer == pytest.approx(match.weights[end], abs=1e-15)


class Quiet(Adversary):
    def punish(self, game):
        return ROWS[game.round]


class Noisy(Learner):
    """Keeps its coins in each of the usual kinds of generator, not all of them directly on self."""

    uses_coins = True
    kind: int = 0

    def start(self, game):
        seed = int(self.rng.integers(2**31))
        own = [self.rng, *self.rng.spawn(1), random.Random(seed), np.random.RandomState(seed)]
        self.pocket = {"coins": own[self.kind]}

    def weigh(self, game):
        return [self.pocket["coins"].random() for _ in range(game.experts)]


@pytest.mark.parametrize("kind", range(4))
def test_the_copy_holds_none_of_the_learners_coins(kind):
    answers = []
    match = play(Noisy(kind=kind), Asks(answers), 3, 12, game="losses")
    foreseen = [end for end, answer in answers if (answer == match.weights[end]).all()]
    assert foreseen == []
    unasked = play(Noisy(kind=kind), Quiet, 3, 12, game="losses")
    assert (match.weights == unasked.weights).all()
    assert (match.draw == unasked.draw).all()


@pytest.mark.parametrize(
    "rounds, cause",
    [
        ([[0, 1]], r"InputError: losses: got shape \(2,\)"),
        ([[0, 1, 5]], "InputError: losses: got 5 at index 2"),
        ([[0, 1, 0]] * 12, "InputError: the match is over"),
    ],
)
def test_a_bad_question_names_its_cause(rounds, cause):
    class Mine(Adversary):
        def punish(self, game):
            return game.what_if(rounds)

    with pytest.raises(PlayerError, match=f"^adversary Mine, round 1: punish raised {cause}"):
        play("hedge", Mine, 3, 12, game="losses")


def test_a_learner_cannot_ask():
    class Mine(Learner):
        def weigh(self, game):
            return game.what_if()

    with pytest.raises(PlayerError, match="what_if is not visible"):
        play(Mine, "random", 3, 12)
