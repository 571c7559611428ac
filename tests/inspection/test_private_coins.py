"""Under sight=state the adversary learns nothing of this round's coins, however they are drawn."""

import random

import numpy as np
import pytest
from coin_spellings import SHARED, SPELLINGS, jax_spellings, torch_spellings
from numpy.random import choice, gumbel
from scipy.stats import chisquare, gumbel_r

from mwu_arena import Adversary, CannotPlay, Learner, check_learner, exploit, play, run
from mwu_arena.inspection.profile import Knowledge, Profile

T = 400


class InWeigh(Learner):
    def noise(self, game):
        return self.rng.random(game.experts)

    def weigh(self, game):
        noise = self.noise(game)
        return noise == noise.max()


class InLearn(InWeigh):
    def start(self, game):
        self.learn(game)

    def learn(self, game):
        self.next = self.rng.random(game.experts)

    def noise(self, game):
        return self.next


class InStart(InWeigh):
    def start(self, game):
        self.table = self.rng.random((game.rounds, game.experts))

    def noise(self, game):
        return self.table[game.round]


class FromGlobals(Learner):
    def weigh(self, game):
        noise = gumbel(size=game.experts)
        return noise == noise.max()


class InAnnounce(Learner):
    def announce(self, game):
        return np.eye(2)[self.rng.integers(2)]


@pytest.mark.parametrize(
    "learner", [InWeigh, InWeigh(decide="vote"), InLearn, InStart, FromGlobals, InAnnounce]
)
def test_a_fair_coin_is_wrong_in_half_the_rounds_unless_its_draw_is_seen(learner):
    for adversary in ("two-experts", "punish-favourite"):
        assert abs(play(learner, adversary, 2, T).loss - T / 2) < 4 * np.sqrt(T / 4)
    assert play(learner, "two-experts", 2, T, sight="draw").loss == T


def test_noise_that_is_drawn_once_can_be_learnt_from_the_past():
    class Once(Learner):
        def start(self, game):
            self.offsets = 5 * self.rng.random(game.experts)

        def weigh(self, game):
            return game.totals + self.offsets == (game.totals + self.offsets).min()

    assert play(Once, "attack:budget=0.1,exact=false", 2, T).regret > 0.4 * T


def test_perturbed_leader_is_hedge_in_law():
    adversary, size = "turncoat", {"experts": 3, "rounds": 40, "game": "losses"}
    learners = ["perturbed-leader:eta=0.2", "hedge:eta=0.2"]
    noisy, hedge = run(learners, adversary, repeats=4000, **size).matches
    low, high = noisy.intervals["loss"]
    assert abs(noisy.loss - hedge.loss) < high - low < 0.3
    assert (noisy.bound, noisy.bound_broken) == (hedge.bound, 0)
    even = play("perturbed-leader", "random:error=0", 3, 3000, game="losses")
    assert chisquare(np.bincount(even.draw)).pvalue > 1e-3


def require_private(learner):
    """On losses that know nothing of the coin, the loss is binomial and the regret O(sqrt T)."""
    spread = 4 * np.sqrt(T / 4)
    assert abs(play(learner, "punish-favourite", 2, T, game="losses").loss - T / 2) < spread
    assert play(learner, "punish-favourite", 2, T, game="losses", sight="draw").loss == T


def require_no_search_learns_it(learner):
    found = exploit(learner, 2, 2, game="losses", grid=1, seconds=1)
    assert not found.exact and abs(found.mean_regret - (1 - found.best_expert_loss)) < 0.25
    assert check_learner(learner, 2, 2)


@pytest.mark.parametrize("learner", SPELLINGS, ids=lambda it: it.__name__)
def test_coins_are_private_however_they_are_spelt(learner):
    require_private(learner)


@pytest.mark.parametrize(
    "learner",
    [
        it if it.__name__ == "Stdlib" else pytest.param(it, marks=pytest.mark.exhaustive)
        for it in SPELLINGS
    ],
)
def test_no_search_learns_them_and_the_checks_take_them(learner):
    require_no_search_learns_it(learner)


@pytest.mark.heavy
def test_so_are_those_of_jax():
    pytest.importorskip("jax")
    for learner in jax_spellings():
        require_private(learner)


@pytest.mark.heavy
def test_so_are_those_of_torch():
    for learner in torch_spellings():
        require_private(learner)
    assert not run(torch_spellings(), "punish-favourite", experts=2, rounds=T, repeats=2).failures


def test_a_tournament_plays_them_all_as_play_does():
    results = run(SPELLINGS, "punish-favourite", experts=2, rounds=50, repeats=1, workers=1)
    losses = [play(it, "punish-favourite", 2, 50).loss for it in SPELLINGS]
    assert [it.loss for it in results.matches] == losses


def test_the_learner_itself_keeps_its_seed_and_the_libraries_are_left_as_they_were():
    (learner,) = (it for it in SPELLINGS if it.__name__ == "Table")
    before = (
        np.random.default_rng,
        np.random.RandomState,
        random.Random.seed,
        SHARED.bit_generator.state,
    )
    drawn = play(learner, "punish-favourite", 2, T, game="losses").draw
    assert (drawn == np.random.default_rng(7).integers(2, size=T)).all()
    play(next(it for it in SPELLINGS if it.__name__ == "InAGlobal"), "punish-favourite", 2, T)
    assert before == (
        np.random.default_rng,
        np.random.RandomState,
        random.Random.seed,
        SHARED.bit_generator.state,
    )


class AsksAhead(Adversary):
    """Punishes the expert that the learner's copy said it would follow."""

    losses = "binary"

    def start(self, game):
        self.next = np.zeros(game.experts)

    def punish(self, game):
        losses = self.next
        if game.round + 1 < game.rounds:
            self.next = game.what_if([losses])
        return losses


@pytest.mark.parametrize("learner", SPELLINGS, ids=lambda it: it.__name__)
def test_a_what_if_does_not_tell_the_stream(learner):
    assert abs(play(learner, AsksAhead, 2, 100, game="losses").loss - 50) < 20


class Draws(Learner):
    """Hedge in law. It draws its expert itself."""

    def weigh(self, game):
        weights = np.exp(-0.1 * (game.totals - game.best))
        return np.eye(game.experts)[self.pick(weights / weights.sum())]


class OwnSeed(Draws):
    def start(self, game):
        self.dice = np.random.default_rng(7)

    def pick(self, chances):
        return self.dice.choice(len(chances), p=chances)


class Imported(Draws):
    def pick(self, chances):
        return choice(len(chances), p=chances)


class Scipy(Draws):
    def pick(self, chances):
        return np.argmax(np.log(chances + 1e-300) + gumbel_r.rvs(size=len(chances)))


class Stdlib(Draws):
    uses_coins = True

    def pick(self, chances):
        return random.choices(range(len(chances)), chances)[0]


@pytest.mark.heavy
def test_hedge_in_law_is_near_best_when_its_file_is_sent_to_a_worker():
    specs = [f"{__file__}:{it.__name__}" for it in (OwnSeed, Imported, Scipy)]
    results = run(specs, "punish-favourite", rounds=1000, repeats=4, workers=1)
    assert [it.verdict for it in results.verdicts] == ["near-best"] * 3
    assert len(check_learner(Stdlib)) == 8


def test_a_file_with_a_cached_helper_plays_in_a_worker(tmp_path):
    (path := tmp_path / "cached.py").write_text(
        "import functools, mwu_arena\n"
        "@functools.cache\ndef base(n): return 1 - 1 / n\n"
        "class Mine(mwu_arena.Learner):\n"
        "    def weigh(self, game): return base(game.experts) ** game.totals"
    )
    mine, ours = run([f"{path}:Mine", "mwu:eta=0.125"], "random", rounds=20, workers=1).matches
    assert mine.loss == pytest.approx(ours.loss)


def test_repeats_that_all_agree_by_chance_break_no_bound_on_the_mean():
    class FollowsOne(Learner):
        bound_in_mean = True

        def start(self, game):
            self.chosen = self.rng.integers(game.experts)

        def weigh(self, game):
            return np.arange(game.experts) == self.chosen

        def bound(self, game, best):
            return best + (1 - 1 / game.experts) * game.rounds

    adversary = f"random:error={[0] + [1] * 199}".replace(" ", "")
    results = run(FollowsOne, adversary, experts=200, rounds=100, workers=1)
    assert results.matches[0].regret == 100 and not results.broken_bounds
    assert results.verdicts[0].regret_at_least <= 99.5


@pytest.mark.exhaustive
def test_attack_does_not_learn_a_constant_seed():
    bound = np.log(2) / 0.1 + 0.1 * 100 / 8  # Hedge's, in the mean
    assert play(OwnSeed, "attack:budget=0.1", 2, 100).regret < bound + 4 * np.sqrt(100 / 4)


def test_a_draw_that_no_name_gives_away_is_seen_in_whatever_round_it_comes():
    class Late(Learner):
        def weigh(self, game):
            dice = getattr(self, "GNR".lower()[::-1])
            return np.arange(2) == (dice.integers(2) if game.round >= 300 else 0)

    late = Late()
    assert Profile.of(late).draws is Knowledge.UNKNOWN
    assert abs(play(late, "punish-favourite", 2, 700, game="losses").loss - 500) < 40
    results = run(late, "punish-favourite", experts=2, rounds=700, game="losses", repeats=8)
    assert abs(results.matches[0].loss - 500) < 15


def test_a_learner_without_coins_is_asked_once_a_round():
    asked = []

    class Counted(Learner):
        def weigh(self, game):
            asked.append(game.round)
            return np.ones(game.experts)

    play(Counted, "punish-favourite", 2, 20)
    assert asked == list(range(20))


class Arms(Learner):
    def start(self, game):
        self.estimates = np.zeros(game.experts)

    def weigh(self, game):
        return np.exp(-0.02 * (self.estimates - self.estimates.min()))

    def learn(self, game):
        self.estimates[game.draw] += game.suffered / (game.weights[game.draw] + 0.01)


@pytest.mark.parametrize("form", [{}, {"compiled": True}])
def test_a_bandit_rule_is_refused_where_the_draw_is_a_symbol(form):
    arms = type("Arms", (Arms,), form)
    with pytest.raises(CannotPlay, match="--feedback bandit"):
        run(arms, "misleading-majority", rounds=2000, workers=1)
    assert play(arms, "misleading-majority", 8, 2000, game="losses", feedback="bandit").regret < 400
