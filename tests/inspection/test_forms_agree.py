"""A fast form plays the player that was written, in late rounds too, or is refused by its line."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pytest
from random_learners import outcomes
from roster_tools import sweep

from mwu_arena import Adversary, Game, Learner, Online, PlayerError, exploit, make_adversary, play
from mwu_arena.engine.arena import Arena
from mwu_arena.engine.seats import as_written
from mwu_arena.inspection.trial import Trial


def compiled(player):
    return type(player.__name__, (player,), {"compiled": True})


def batched(player):
    return type(player.__name__, (player,), {"batched": True})


def losses(learner, adversary="random", experts=4, rounds=1200, repeats=range(1, 4)):
    """Of repeats that the engine only samples, so that its own checks do not do the work."""
    game = Game("losses", experts, rounds)
    arena = Arena(game, learner(), make_adversary(adversary), len(repeats))
    with arena.match(0, repeats):
        arena.program().run(rounds)
    return arena["loss"]


def naming(player, text):
    """A pattern for the place of the line that has this text."""
    lines, first = inspect.getsourcelines(player)
    number = first + next(index for index, line in enumerate(lines) if text in line)
    return rf"forms_agree\.py, line {number}\)"


class Scored(Learner):
    def start(self, game):
        self.scores = np.zeros(game.experts)

    def weigh(self, game):
        return np.exp(0.1 * (self.scores.min() - self.scores))

    def learn(self, game):
        self.scores += game.losses


class Doubling(Learner):
    def start(self, game):
        self.epoch = 0

    def weigh(self, game):
        return np.exp(-(2**-self.epoch) * (game.totals - np.sort(game.totals)[0]))

    def learn(self, game):
        if game.round >= 100 * 4**self.epoch:
            self.epoch += 1


class Alias(Learner):
    def start(self, game):
        self.scores, self.mark = np.zeros(game.experts), np.zeros(game.experts)

    def weigh(self, game):
        return np.exp(self.mark - self.scores - (self.mark - self.scores).max())

    def learn(self, game):
        self.scores += game.losses
        if game.round == 100:
            self.mark = self.scores


class Restarts(Scored):
    power = 2.0

    def learn(self, game):
        self.scores += game.losses
        if game.round == 10**self.power:
            self.power += 1
            self.scores[:] = 0


class Remembers(Learner):
    rate, mark = 1, None

    def weigh(self, game):
        totals = game.totals if self.mark is None else game.totals - self.mark
        return np.exp(self.rate * (totals.min() - totals))

    def learn(self, game):
        if game.round == 300:
            self.mark, self.rate = game.totals * 1.0, self.rate / 4
        if game.round == 900:
            self.mark = None


class Shifts(Scored):
    def learn(self, game):
        self.scores += game.losses
        if game.round == 100:
            self.scores[1:] += self.scores[:-1]


@pytest.mark.parametrize("learner", sweep([Doubling, Alias, Restarts, Remembers, Shifts], []))
def test_what_numba_alone_would_do_otherwise_is_done_as_in_python(learner):
    np.testing.assert_allclose(losses(compiled(learner)), losses(learner), rtol=1e-11)


class TopHalf(Adversary):
    losses = "binary"

    def punish(self, game):
        return game.weights.argsort().argsort() >= game.experts // 2


@pytest.mark.heavy
def test_a_sort_orders_ties_as_numpy_does():
    plain, fast = (
        play("halving", it, 32, 200, game="losses") for it in (TopHalf, compiled(TopHalf))
    )
    assert (plain.losses == fast.losses).all()


class Jitter(Learner):
    eta = 0.04

    def weigh(self, game):
        return np.exp(-self.eta * (game.totals - game.best))

    def learn(self, game):
        if game.round % 100 == 99:
            self.eta = 10.0 ** np.random.uniform(-4, 1)


class Sides(Learner):
    def start(self, game):
        self.side = "left" if self.rng.random() < 0.7 else "right"

    def weigh(self, game):
        return np.array([1.0, 0.0]) if self.side == "left" else np.array([0.0, 1.0])


class Moody(Scored):
    mood = "calm"

    def learn(self, game):
        if game.round == 1000:
            self.mood = "wild"


class KeepsADict(Learner):
    def start(self, game):
        self.table = {"rate": 0.1}

    def weigh(self, game):
        return np.exp(-self.table["rate"] * game.totals)


class Overflows(Learner):
    count = 1

    def weigh(self, game):
        return game.totals + 1

    def learn(self, game):
        self.count = self.count + self.count + 1 if game.round > 100 else 1


class Squares(Overflows):
    def learn(self, game):
        self.count = self.count * self.count + 1 if game.round > 100 else 1


class Divides(Learner):
    def weigh(self, game):
        return game.totals + 1 + min(abs(1 / (game.round - 1000)), 1.0)


class Narrow(Learner):
    def weigh(self, game):
        return (game.totals.astype(np.float32) * 0.1 > 0.3) + 1.0


class SortsByKey(Learner):
    def weigh(self, game):
        ranked = sorted([(it, i) for i, it in enumerate(game.totals)], key=lambda pair: pair[0])
        return np.arange(game.experts) == ranked[0][1]


REFUSED = {
    SortsByKey: ("a sort by a key", "sorted("),
    Jitter: ("global generator", "np.random"),
    Sides: ("from match to match", "self.side ="),
    Moody: ("a move sets self.mood", "wild"),
    KeepsADict: ("self.table is a dict", "self.table ="),
    Overflows: ("a whole number passes", "self.count ="),
    Squares: ("a whole number passes", "self.count ="),
    Divides: ("by zero", "1000"),
    Narrow: ("float32", "0.3"),
}


@pytest.mark.parametrize("learner", sweep([*REFUSED], [Jitter, Moody, KeepsADict]))
def test_what_cannot_be_done_as_in_python_is_refused_by_its_line(learner):
    cause, text = REFUSED[learner]
    with pytest.raises(PlayerError, match=f"cannot be compiled.*{cause}.*{naming(learner, text)}"):
        losses(compiled(learner), experts=2, repeats=range(1, 20))


class Turns(Learner):
    when, until = 500, 10**9

    def weigh(self, game):
        if self.when <= game.round < self.until:
            return game.totals + 2
        return game.totals + 1


class NeverTurns(Turns):
    def weigh(self, game):
        return game.totals + 1 + 0 * (self.when + self.until)


@pytest.fixture
def miscompiled(monkeypatch):
    """Gives `Turns` the kernels of `NeverTurns`, as a fault in the compiler might."""
    game = Game("losses", 2, 3000)
    wrong = Arena(game, compiled(NeverTurns)(), make_adversary("random")).learner.form
    monkeypatch.setattr(Trial, "form", lambda trial: replace(wrong))
    return compiled(Turns)


def test_the_first_repeat_is_checked_in_every_round(miscompiled):
    miscompiled.when, miscompiled.until = 2500, 2501
    with pytest.raises(PlayerError, match=f"round 2501, weigh.*{naming(Turns, '+ 2')}"):
        play(miscompiled, "random", 2, 3000, game="losses")


def test_late_rounds_of_every_interface_are_sampled(miscompiled):
    with pytest.raises(PlayerError, match="otherwise than it is in Python") as caught:
        losses(miscompiled, experts=2, rounds=3000)
    assert int(re.search(r"round (\d+)", str(caught.value))[1]) > 500
    online = Online(miscompiled, 2, game="losses", rounds=3000)
    with pytest.raises(PlayerError, match="otherwise than it is in Python"):
        for _ in range(2000):
            online.predict()
            online.update([0.0, 1.0])
    miscompiled.when = 5
    with pytest.raises(PlayerError, match="otherwise than it is in Python"):
        exploit(miscompiled, 2, 12, game="losses")


def test_a_player_as_written_plays_in_python():
    player = compiled(KeepsADict)()
    assert play(as_written(player), "random", 2, 9).loss == play(KeepsADict, "random", 2, 9).loss
    assert player.compiled


def least(values):
    return values.min(axis=-1, keepdims=True)


class Cooling(Learner):
    def start(self, game):
        self.eta = 1

    def weigh(self, game):
        return np.exp(-self.eta * (game.totals - least(game.totals)))

    def learn(self, game):
        if np.max(game.round) % 100 == 99:
            self.eta *= 0.8


class Net:
    def __call__(self, inputs):
        return np.exp(-inputs)


class HoldsANet(Learner):
    def start(self, game):
        self.net = Net()

    def weigh(self, game):
        return self.net(game.totals - least(game.totals))


class KeepsTypes(Learner):
    def start(self, game):
        self.count, self.flag, self.mark, self.small = 0, False, None, np.zeros(4, np.float32)

    def weigh(self, game):
        kinds = type(self.count), type(self.flag), self.small.dtype
        assert kinds == (int, bool, np.float32)
        totals = game.totals if self.mark is None else game.totals - self.mark
        return np.exp(least(totals) - totals) + self.small + getattr(self, "late", 0) * self.flag

    def learn(self, game):
        self.count, self.flag = self.count + 1, not self.flag
        self.small = self.small * 0.5 + game.losses.astype(np.float32)
        if self.count == 100:
            self.mark, self.late = game.totals, np.arange(4.0)
        if self.count == 200:
            self.mark = None


class KeepsAList(Learner):
    begins = 0

    def start(self, game):
        self.net = Net()
        self.net.past = []

    def weigh(self, game):
        return 1 + game.totals + sum(self.net.past[-3:])

    def learn(self, game):
        if np.max(game.round) >= self.begins:
            self.net.past.append(game.losses)


@pytest.mark.parametrize("repeats", [range(1), range(3), range(4)])  # as many as experts, too
@pytest.mark.parametrize("learner", [Cooling, HoldsANet, KeepsTypes, KeepsAList])
def test_a_batched_learner_keeps_what_it_would_keep_alone(learner, repeats):
    plain, fast = (losses(it, rounds=300, repeats=repeats) for it in (learner, batched(learner)))
    np.testing.assert_allclose(fast, plain, rtol=1e-12)


def test_a_late_change_that_batched_matches_would_share_is_refused():
    late = type("Late", (KeepsAList,), {"begins": 100, "batched": True})
    with pytest.raises(PlayerError, match=r"round 101: learn changed self\.net"):
        losses(late)


def test_a_batched_start_is_told_that_it_has_no_matches():
    class Sized(Cooling):
        def start(self, game):
            self.eta = np.ones((game.matches, 1))

    with pytest.raises(PlayerError, match=r"has no game\.matches; set up one match's state"):
        losses(batched(Sized))


@pytest.mark.heavy
def test_a_batched_learner_holds_a_torch_module_and_tensors():
    torch = pytest.importorskip("torch")

    class Recurrent(Learner):
        def start(self, game):
            self.layer, self.memory = torch.nn.Linear(4, 4), torch.zeros(4)
            torch.nn.init.eye_(self.layer.weight)
            torch.nn.init.zeros_(self.layer.bias)

        def weigh(self, game):
            with torch.no_grad():
                return torch.exp(-self.layer(self.memory)).numpy() + 0 * game.totals

        def learn(self, game):
            self.memory = self.memory / 2 + torch.tensor(game.losses, dtype=torch.float32)

    plain, fast = (losses(it, rounds=100) for it in (Recurrent, batched(Recurrent)))
    np.testing.assert_allclose(fast, plain, rtol=1e-6)
    assert not Arena(
        Game("losses", 4, 9), batched(Recurrent)(), make_adversary("random")
    ).learner.apart


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [1, 4, 7])
def test_learners_written_at_random_play_alike_in_all_forms(seed):
    assert outcomes(seed) == {"compiled": "agrees", "batched": "agrees"}


def test_a_batched_learner_that_mixes_its_matches_is_refused():
    class Mixes(Learner):
        batched = True

        def weigh(self, game):
            return np.exp(-game.totals / (1 + game.totals.max()))

    with pytest.raises(PlayerError, match="depended on the other matches"):
        play(Mixes, "random", 4, 60)
