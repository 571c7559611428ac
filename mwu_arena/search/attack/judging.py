"""Plays the plans that the methods propose, and picks among them.

A search on coins finds some luck, so plans are judged on coins that no search has seen.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.ladder import LADDER, allowance, from_signed, rung
from ...core.plan import Plan
from ...core.players import Floats
from ...engine.arena import Arena
from ...engine.batch import Pace, play_repeats
from ...engine.seats import cost_of, seat_for
from ...engine.seats.mixed import MixedSeat
from ...errors import CannotPlay
from ...inspection.profile import CoinsSeen
from ...roster.mixture import Mixed
from .evaluator import SEED
from .schedules import Schedule, TeamMove
from .target import Target

_FIRST_REPEAT = 1000  # the searches have those before it
_FEWEST_REPEATS, _MOST_REPEATS = 4, 512  # the last leaves 4% of one match's spread
_SHARE = 0.1  # of a method's default work, for each of the last plans
_CHEAP_LANES = 8  # times as many repeats, where they are played side by side
_LAST_PLANS = 3  # the others are dropped after a quarter of the repeats
_MOST_CELLS = 2**18  # experts x lanes, for plans that are played side by side
_ALIKE = 0.01  # a last bit may break a tie otherwise, which moves a regret less than this share


class Judged(NamedTuple):
    """The means of a plan's matches, for losses in [0, 1]."""

    plan: Plan
    rung: int
    margin: float
    regret: float
    best: float
    is_sample: bool


def worst_verdict(found: list[Judged]) -> Judged:
    """Among samples the widest margin is the likeliest to hold; otherwise regret decides."""
    return max(found, key=lambda it: (it.rung, it.margin if it.is_sample else it.regret, it.margin))


def most_regret(found: list[Judged]) -> Judged:
    return max(found, key=lambda it: it.regret)


def judged(plans: Iterable[Plan], target: Target) -> list[Judged]:
    """Those of the plans that can be played. With coins, only the best few."""
    if not target.is_noisy:
        return _played(plans, target, 1)
    repeats = _SHARE * target.default_rounds / target.game.horizon
    repeats *= _CHEAP_LANES if target.has_cheap_lanes else 1
    count = int(min(max(repeats, _FEWEST_REPEATS), _MOST_REPEATS))
    found = _played(plans, target, max(count // 4, 2))
    last = sorted(found, key=lambda it: (it.rung, it.margin), reverse=True)[:_LAST_PLANS]
    last += [most_regret(found)] if found and most_regret(found) not in last else []
    return _played([it.plan for it in last], target, count, _FIRST_REPEAT + count)


def _played(
    plans: Iterable[Plan], target: Target, count: int, first: int = _FIRST_REPEAT
) -> list[Judged]:
    game, repeats, found = target.game, range(first, first + count), []
    for plan, (bests, regrets) in _figures(list(plans), target, repeats):
        best, regret = float(bests.mean()), float(regrets.mean())
        excess = regret - best
        if target.signed:
            best, regret, excess = from_signed(best, regret, excess, game.horizon)
        standing = rung(best, regret, excess, allowance(game))
        found.append(Judged(plan, *standing, regret, best, target.is_noisy))
    return found


def _figures(plans: list[Plan], target: Target, repeats: range) -> Iterator[tuple[Plan, Floats]]:
    """For each plan that can be played, a row of its repeats' m*, and one of their regrets."""
    cells = len(plans) * len(repeats) * target.game.experts
    if cost_of(target.learner).shares_calls and len(plans) > 1 and cells <= _MOST_CELLS:
        with suppress(CannotPlay, CoinsSeen):
            yield from zip(plans, _side_by_side(plans, target, repeats), strict=True)
            return
    for plan in plans:
        with suppress(CannotPlay):
            players = target.learner, plan.strategy.adversary()
            blocks = play_repeats(target.game, *players, SEED, repeats, (), target.count)
            yield plan, np.hstack([[it.best_expert_loss, it.regret] for it in blocks])


class _InTurn(MixedSeat):
    """Each member has an equal run of the lanes."""

    def drawn(self, keys: Floats, lanes: NDArray[np.int64]) -> NDArray[np.int64]:
        return lanes * len(self.members) // self.memory.lanes


def _side_by_side(plans: list[Plan], target: Target, repeats: range) -> list[Floats]:
    """A batched learner is then called once a round for all the plans."""
    mixture = Mixed(adversaries=[it.strategy.adversary() for it in plans])
    seat = _InTurn(mixture, [seat_for("adversary", it) for it in mixture.members])
    lanes = [*repeats] * len(plans)
    arena = Arena(
        target.game, target.learner, seat, len(lanes), can_start_again=not target.is_noisy
    )
    with arena.match(SEED, lanes):
        for rounds in Pace().run(arena.program(), target.game.horizon):
            arena.review()
            target.count(rounds * len(lanes))
    return list(np.hsplit(np.array([arena["best"], arena["regret"]]), len(plans)))


def padded(found: list[Judged], target: Target) -> list[Plan]:
    """`hits-2x` needs m* over the allowance, which rounds that everybody loses can supply."""
    plans, horizon = [], target.game.horizon
    for one in found:
        schedule, rounds = one.plan.strategy, math.floor(allowance(target.game) - one.best) + 1
        fits = rounds > 0 and one.regret > one.best + rounds
        if isinstance(schedule, Schedule) and LADDER[one.rung] == "between" and fits:
            # The rounds that they replace may have added to m*, so a second try has more.
            for length in (rounds, rounds + math.ceil(2 * one.best * rounds / horizon) + 1):
                ended = schedule.ending_with(
                    TeamMove((1.0,) * len(schedule.sizes)), length, horizon
                )
                plans.append(Plan(ended, ended.in_words(horizon)))
    return plans


def plays_alike(found: list[Judged], on_the_copy: Target, target: Target) -> list[Judged] | None:
    """The plans with the figures of the learner's own code, unless its copy played otherwise."""
    plans = list({id(it.plan): it.plan for it in found}.values())
    own, copied = _played(plans, target, 1), _played(plans, on_the_copy, 1)
    if len(own) != len(copied):
        return None
    for one, other in zip(own, copied, strict=True):
        if one.rung != other.rung or not math.isclose(one.regret, other.regret, rel_tol=_ALIKE):
            return None
    return found if target.is_noisy else own
