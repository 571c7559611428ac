"""For tests across the roster: who has a bound, which cases are quick, and scripted losses."""

import numpy as np
import pytest

from mwu_arena import Adversary, play
from mwu_arena.kernels import kernel, shared

RANGES = ["binary", "unit", "signed"]
# From the theorems: the widest losses that a learner's bound covers. A vote's needs `advice`.
BOUND_COVERS = {
    "adahedge": "signed",
    "adanormalhedge": "unit",
    "anytime-hedge": "signed",
    "binomial-weights": "advice",
    "cover": "unit",
    "exp3": "oblivious",
    "exp3-ix": "unit",
    "fixed-share": "signed",
    "flipflop": "signed",
    "follow-the-leader": None,
    "gradient-descent": "signed",
    "halving": "advice",
    "halving-restart": "advice",
    "harvey": "binary",
    "hedge": "signed",
    "majority": None,
    "minimax": "binary",
    "ml-poly": None,
    "mwu": "signed",
    "optimistic-hedge": "signed",
    "perturbed-leader": "signed",
    "randomized-weighted-majority": "unit",
    "regret-matching": "signed",
    "squint": "unit",
    "swap-hedge": "signed",
    "tsallis-inf": "oblivious",
    "ucb": None,
    "weighted-majority": "advice",
}
MOST_BEST = {"halving": 0, "binomial-weights": 10, "binomial-weights:budget=1": 1}


def has_bound(spec, game, losses, best, oblivious=False):
    """Whether a theorem bounds this learner's loss, given the best expert's."""
    name = spec.partition(":")[0]
    assert name in BOUND_COVERS, f"say in BOUND_COVERS which losses the bound of {name} covers"
    covers = BOUND_COVERS[name]
    if covers == "oblivious":
        return oblivious and losses != "signed"
    if covers == "advice":
        return game == "advice" and best <= MOST_BEST.get(spec, np.inf)
    return covers is not None and RANGES.index(losses) <= RANGES.index(covers)


def assert_keeps_its_bound(spec, arena, losses="binary", slack=1e-9):
    """Each lane has a bound if and only if a theorem gives one, and keeps it."""
    game, oblivious = arena.game.name, getattr(arena.adversary.original, "oblivious", False)
    due = np.array([has_bound(spec, game, losses, best, oblivious) for best in arena["best"]])
    bounds = arena.bounds()
    assert np.isfinite(bounds[due]).all() and np.isnan(bounds[~due]).all()
    in_mean = arena.learner.player.bound_in_mean  # so one repeat may pass it
    assert in_mean or (arena["loss"][due] <= bounds[due] + slack).all()


def sweep(cases, quick):
    """Parameters of which only `quick` run in `make test`, and the rest in `make test-heavy`.

    A kernel compiles again for each layout: one lane or many, two experts or not, sleepers or not.
    So pick quick cases whose kernels and layouts other quick tests need anyway.
    """
    cases = list(cases)
    assert all(it in cases for it in quick), "a quick case is not among the cases"
    marks = [() if it in quick else pytest.mark.heavy for it in cases]
    rows = [it if isinstance(it, tuple) else (it,) for it in cases]
    return [pytest.param(*row, marks=mark) for row, mark in zip(rows, marks, strict=True)]


class Fixed(Adversary):
    """Row t of a table in round t."""

    def __init__(self, rows, losses=None):
        self.rows, self.losses = np.asarray(rows, float), losses

    def punish(self, game):
        return self.rows[game.round]


class Constant(Adversary):
    """The same losses in every round, and other ones from round `turn` on. Compiled, for speed."""

    def __init__(self, early, late, turn, losses="binary"):
        self.early, self.late = shared(early, float), shared(late, float)
        self.turn, self.losses = turn, losses

    @kernel
    def punish(self, game, losses):
        for i in range(game.experts):
            losses[i] = self.early[i] if game.round < self.turn else self.late[i]


def play_rows(learner, rows, losses=None, game="losses"):
    rounds, experts = np.shape(rows)
    return play(learner, Fixed(rows, losses), experts, rounds, game=game)
