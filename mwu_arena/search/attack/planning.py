"""What `attack` does before its match: it tries each method, and keeps the worst that it finds."""

import copy
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...compiled.bytecode import is_built_in
from ...core.game import Game
from ...core.ladder import LADDER
from ...core.plan import Plan
from ...core.players import Learner
from ...engine.seats import cost_of, is_compiled
from ...errors import CannotPlay, InputError, PlayerError
from ...inspection.profile import is_plug_in, searching
from ..bounds import limit_of_bound
from .cycles import worst_cycles
from .exhaustive import worst_sequences
from .frugal import judged_within_calls, likeliest_plans, may_be_exhausted
from .judging import Judged, judged, most_regret, padded, plays_alike, worst_verdict
from .known import known_adversaries
from .leaks import leaks
from .patterns import patterns
from .roles import outcomes_and_roles
from .target import Method, Target
from .teams import teams_and_strides

METHODS: list[Method] = [patterns, worst_cycles, known_adversaries]
# These look for flaws, so by default they spare a built-in learner whose verdict is settled.
METHODS_FOR_FLAWS: list[Method] = [leaks, teams_and_strides, outcomes_and_roles]
_WORTH_COMPILING = 1000  # rounds; in a shorter game the search takes less time than Numba


def plan_attack(
    learner: Learner,
    game: Game,
    on_progress: Callable[[float], object],
    budget: float = 1.0,
    exact: bool = True,
) -> Plan:
    """The plan that reaches the highest rung, and on it the most regret."""
    exact &= game.tells_all  # the searches of states know no other feedback
    with searching(learner) as stand_in:
        grid = 1 if game.name == "advice" else None
        target = Target(stand_in, game, on_progress, budget, grid, exact=exact)
        if learner.is_metered:
            return _within_calls(target)
        plans = list(worst_sequences(target)) if exact else []
        limit = plans[0].limit if plans else None
        found = judged(plans, target)
        if limit is None or limit.rung is None:
            found += finalists(target, stops_when_settled=budget <= 1)
    most = None if target.is_noisy else most_regret(found).regret
    return replace(worst_verdict(found).plan, most_regret=most, limit=limit)


def _within_calls(target: Target) -> Plan:
    """Coins leave no calls to judge plans with, and the match itself has fresh ones."""
    tries_all = target.exact and may_be_exhausted(target)
    plans = likeliest_plans(target, 0.5 if tries_all else 1.0)
    if target.is_noisy:
        return plans[0]
    found = judged_within_calls(target, plans, [worst_sequences] if tries_all else [])
    limit = next((it.plan.limit for it in found if it.plan.limit), None)
    if limit is None:
        found += judged_within_calls(target, [], METHODS_FOR_FLAWS)
    if not found:
        return plans[0]
    return replace(worst_verdict(found).plan, most_regret=most_regret(found).regret, limit=limit)


def finalists(target: Target, stops_when_settled: bool = False) -> list[Judged]:
    """The best plans for the verdict and for regret, with what the learner's own code lost."""
    if compiled := _compiled_copy(target):
        on_the_copy = replace(target, learner=compiled)
        with suppress(PlayerError, InputError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Numba's are about code that the user never asked for
            found = _by_every_method(on_the_copy, stops_when_settled)
            target.is_noisy, target.played = on_the_copy.is_noisy, on_the_copy.played
            if confirmed := plays_alike(found, on_the_copy, target):
                return confirmed
    return _by_every_method(target, stops_when_settled)


def _compiled_copy(target: Target) -> Learner | None:
    learner = target.learner
    is_plain = not (is_compiled(learner) or cost_of(learner).shares_calls)
    if not is_plain or is_built_in(type(learner)) or target.game.horizon < _WORTH_COMPILING:
        return None
    compiled = copy.copy(learner)
    vars(compiled)["compiled"] = True
    return compiled


def _by_every_method(target: Target, stops_when_settled: bool) -> list[Judged]:
    try:
        found = judged([plan for method in METHODS for plan in method(target)], target)
    except CannotPlay:
        if target.grid or target.losses == "binary":
            raise
        target.grid = 1  # the learner takes no fractions
        return _by_every_method(target, stops_when_settled)
    if not _leaves_nothing_to_find(found, target, stops_when_settled):
        # For a batched learner, judging many plans costs as much as judging one.
        at_once = cost_of(target.learner).shares_calls
        for methods in [METHODS_FOR_FLAWS] if at_once else [[it] for it in METHODS_FOR_FLAWS]:
            more = judged([plan for method in methods for plan in method(target)], target)
            found += more + judged(padded(more, target), target)
            if not target.has_cheap_lanes and target.budget <= 1 and _is_at_the_top(found):
                break
    return [worst_verdict(found), most_regret(found)]


def _is_at_the_top(found: list[Judged]) -> bool:
    return LADDER[worst_verdict(found).rung] == LADDER[-1]


def _leaves_nothing_to_find(found: list[Judged], target: Target, when_settled: bool) -> bool:
    worst, game = worst_verdict(found), target.game
    if worst.regret >= game.horizon - 1:
        return True
    if when_settled and cost_of(target.learner).shares_calls and _is_at_the_top(found):
        return True  # the other methods would double the calls of a network
    if not when_settled or is_plug_in(target.learner):
        return False
    if _is_at_the_top(found):
        return True
    losses = "binary" if game.name == "advice" else "unit"
    return worst.rung >= limit_of_bound(target.learner, game, losses).rung
