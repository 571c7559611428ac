"""With `compiled = True`, plain arithmetic plays eight matches at once, and as in Python."""

import math
import sys

import numpy as np
import own_learners
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roster_tools import sweep

from mwu_arena import Adversary, Game, Learner, make_adversary, make_learner, play
from mwu_arena.compiled.from_numpy.forms import TracedForm
from mwu_arena.compiled.from_numpy.tracing import as_simd_kernels, traced
from mwu_arena.compiled.memory import Memory
from mwu_arena.compiled.program import Program, Step
from mwu_arena.engine.arena import Arena

BASE = 0.9


class Global(Learner):
    def weigh(self, game):
        return BASE ** (game.totals - game.best)


class Branches(Learner):
    cut: float = 0.2

    def start(self, game):
        self.gap, self.streak, self.trusted = 0.0, 0, np.ones(game.experts, bool)

    def rate(self, game):
        return math.log(game.experts) / max(self.gap, 0.5)

    def weigh(self, game):
        if game.round % 7 == 0:
            return np.ones(game.experts)
        weights = np.exp(-self.rate(game) * (game.totals - np.min(game.totals)))
        weights *= np.where(self.trusted, 1, (1 - self.cut) ** self.streak)
        return weights / math.sqrt(game.rounds)

    def learn(self, game):
        before = self.gap
        self.gap += float(game.weights @ game.losses**2) / 8
        self.streak = self.streak + 1 if self.gap > before + 0.05 and game.round > 3 else 0
        self.trusted &= game.losses == 0
        if not self.trusted.any():
            self.trusted = ~np.zeros(game.experts, dtype=np.bool_)


class Loops(Learner):
    def start(self, game):
        self.estimates, self.last = np.zeros(game.experts), np.ones((2, game.experts))

    def weigh(self, game):
        weights = np.zeros(game.experts, dtype=np.float64)
        for i in range(game.experts):
            weights[i] = 1 / (1 + self.estimates[i]) ** 1.5
        weights[self.estimates.argmin()] += 1
        return weights + self.last.sum(axis=0)

    def learn(self, game):
        self.last[0], self.last[1] = self.last[1] / 2, game.weights
        self.estimates[game.draw] += game.suffered / game.weights[game.draw]


class Votes(Learner):
    """Four experts that are one behind tie with three leaders."""

    decide = "vote"

    def weigh(self, game):
        return 0.75 ** (game.totals - game.best)


class Announces(Learner):
    def announce(self, game):
        share = (game.advice == 1).sum() / game.experts
        return [1 - share, share]


class Masks(Learner):
    def start(self, game):
        self.w, self.misses = np.ones(game.experts), np.zeros(game.experts)

    def announce(self, game):
        share = self.w[game.advice == 1].sum() / self.w.sum()
        return np.array([1 - share, share])

    def learn(self, game):
        wrong = game.losses > 0
        self.misses[wrong] += 1
        self.misses[~wrong] = 0
        self.w[wrong] *= 1 - 0.5 * np.tanh(self.misses[wrong] / self.w.dot(self.w + 1))
        self.w /= self.w.max()


class Truncates(Learner):
    """NumPy cuts the fraction off, and only after the trial game."""

    def weigh(self, game):
        weights = np.ones(game.experts, np.int64)
        weights[0] = 2 + 0.5 * (game.round > 60)
        return weights


class Wraps(Learner):
    """A float could not hold this product after the trial game."""

    def weigh(self, game):
        return game.totals + ((game.round * 999_999_999_989) * 131 + 1) % 2 + 1


class Searches(Learner):
    def weigh(self, game):
        level = 0.0
        while level < game.best:
            level += 1.0
        return 1 / (1 + game.totals - level)


class Spiteful(Adversary):
    def punish(self, game):
        return game.weights >= game.weights.mean()


def compiled(player):
    return type(player.__name__, (player,), {"compiled": True})


def played(learner, adversary, lanes, game="advice", experts=7):
    arena = Arena(Game(game, experts, 120), learner, adversary, lanes)
    arena.reset([3], range(lanes))
    arena.program().run(120)
    return arena, np.array([arena[it] for it in ("loss", "realized_loss", "best")])


TRACED, SCALAR = [Branches, Loops, Masks, Votes, Announces], [Truncates, Wraps, Searches]


@pytest.mark.parametrize("learner", sweep(TRACED + SCALAR, [Votes]))
def test_a_learner_is_traced_only_where_that_keeps_its_play(learner):
    game, random = "losses" if learner is Loops else "advice", make_adversary("random")
    arena, figures = played(compiled(learner)(), random, 9, game)
    assert isinstance(arena.learner.form, TracedForm) == (learner in TRACED)
    np.testing.assert_allclose(figures, played(learner(), random, 9, game)[1], rtol=1e-11)
    assert (figures[:, :1] == played(compiled(learner)(), random, 1, game)[1]).all()


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["Readme", "Anytime", "Polynomial", "Discounted"])
def test_the_benchmarks_formulas_are_traced(name):
    learner = compiled(getattr(own_learners, name))()
    arena = Arena(Game("advice", 16, 100), learner, make_adversary("random"))
    assert isinstance(arena.learner.form, TracedForm)


@pytest.mark.heavy
def test_an_adversary_is_traced():
    arena, figures = played(make_learner("hedge"), compiled(Spiteful)(), 3, experts=4)
    assert isinstance(arena.adversary.form, TracedForm)
    assert (figures == played(make_learner("hedge"), Spiteful(), 3, experts=4)[1]).all()


@pytest.mark.heavy
@pytest.mark.parametrize("setting", [{"delay": 3}, {"feedback": "bandit", "delay": 1}])
def test_a_traced_learner_hears_late_as_in_python(setting):
    fast, plain = (
        play(it, "random", 3, 90, game="losses", **setting) for it in (compiled(Loops), Loops)
    )
    np.testing.assert_allclose(fast.weights, plain.weights, rtol=1e-11)


@pytest.mark.heavy
def test_a_global_that_has_changed_is_compiled_anew(monkeypatch):
    fast = compiled(Global)
    for base in (0.9, 0.6):
        monkeypatch.setattr(sys.modules[__name__], "BASE", base)
        expected = play(f"randomized-weighted-majority:eta={1 - base}", "random", 3, 99).loss
        assert play(fast, "random", 3, 99).loss == pytest.approx(expected)


class Functions:
    def all(self, game):
        x, y = game.totals
        return [np.exp(x), np.log(x), x**y, np.maximum(x, y), np.log1p(x), np.expm1(x), 0.5**y]


@pytest.fixture(scope="module")
def functions():
    tracing = traced(Functions, "all", {}, {}, {"totals": np.zeros(2)}, {}, {}, 7, True)
    kernel = as_simd_kernels({"all": tracing})["all"]
    memory = Memory(8)
    totals, out = memory.slot(rows=2), memory.slot(rows=7)
    return Program([Step(kernel, [{}, {"totals": totals}, out])], memory.slot(), 1), totals, out


NUMBERS = st.floats() | st.floats(-1100, 1100) | st.integers(-3, 3).map(float)


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=8, max_size=8))
def test_traced_functions_agree_with_numpy_on_any_float(functions, pairs):
    program, totals, out = functions
    totals.values[:] = np.transpose(pairs)
    program.run()
    with np.errstate(all="ignore"):
        expected = [Functions().all(type("Game", (), {"totals": np.array(it)})) for it in pairs]
    np.testing.assert_allclose(out.values.T, expected, rtol=5e-13, atol=1e-322)
