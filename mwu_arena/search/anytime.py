"""The most regret/sqrt(t) that a learner has in any round t of a game."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.game import Game
from ..core.players import Learner
from ..errors import CannotPlay
from . import lower_bounds
from .exact.longest_path import Goal
from .exact.searcher import WorstCaseSearch
from .exact.target import SearchTarget
from .exact.traits import ignores_horizon
from .script import Script
from .sequences import joined
from .witness import Witness, worse_of

_OPENING = 6  # rounds that are searched in full in any case: a learner is often at its worst early


def worst_at_any_time(
    learner: Learner,
    label: str,
    game: Game,
    grid: int | None,
    signed: bool,
    seconds: float,
    report: Callable[[float, float], object],
) -> Witness:
    """A learner that reads the horizon is told that of the whole game, wherever it is stopped."""

    def searcher_on(grid: int) -> WorstCaseSearch:
        target = replace(SearchTarget.on_grid(game, learner, grid, signed), stops_early=True)
        return WorstCaseSearch(target, label, grid, signed, report)

    goal, found = Goal(game.horizon, anytime=True), None
    if grid is None:
        with suppress(CannotPlay):  # it takes only 0/1 losses
            searcher = searcher_on(2)
            found = searcher.exhaust(seconds / 4, goal)
    if not found:
        searcher = searcher_on(grid or 1)
        found = searcher.exhaust(seconds, goal)
    best = found and _per_root(found)
    if not (best and best.exact):
        opening = replace(goal, rounds=min(_OPENING, goal.rounds), open_ended=True)
        others = [searcher.exhaust(seconds / 4, opening), lower_bounds.at_any_time(searcher)]
        if not found and searcher.affords_a_beam(goal.rounds, seconds):
            others.append(searcher.beam(seconds, goal))
        for other in filter(None, others):
            best = worse_of(best, _per_root(other))
    assert best and best.stops_after and isinstance(best.adversary, Script)
    if best.stops_after == game.horizon or ignores_horizon(learner, game):
        return replace(best, rounds=best.stops_after)
    return replace(best, adversary=_then_nobody_loses(searcher.target, best.adversary))


def _per_root(found: Witness) -> Witness:
    assert isinstance(found.adversary, Script)
    rounds = len(found.adversary.posted)
    root = math.sqrt(rounds)
    return replace(
        found,
        value=found.value / root,
        mean_regret=found.mean_regret and found.mean_regret / root,
        standard_error=found.standard_error and found.standard_error / root,
        objective="regret/sqrt(t)",
        stops_after=rounds,
    )


def _then_nobody_loses(target: SearchTarget, opening: Script) -> Script:
    """It fills the whole game, so that a replay tunes the learner as the search did."""
    whole = joined(opening, target.script(np.zeros((1, target.game.experts))))
    repeats = len(whole.posted) < target.game.horizon
    script = Script.of(whole.posted, whole.outcomes, cycle=int(repeats))
    script.losses = target.losses
    return script
