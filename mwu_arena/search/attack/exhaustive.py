"""The exhaustive search, where it is cheap. It alone can show that nothing is worse."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.game import Game
from ...core.ladder import allowance, highest_rung, rung
from ...core.plan import Plan, SearchedLimit
from ...core.players import Floats, Learner
from ...engine.seats import cost_of
from ..bounds import limit_of_bound, shows_its_coins
from ..exact.longest_path import EDGE_SECONDS, ROUND_SECONDS, Goal
from ..exact.searcher import WorstCaseSearch
from ..exact.target import SearchTarget
from .strategies import InRounds
from .target import Target

_SECONDS = 1.0  # estimated from the work, not measured; what the other methods take together
# Where only this search can give a limit it gets more, in step with what the matches cost: enough
# for plain methods at two experts, and no more than a third of what `exploit` takes.
_SECONDS_A_ROUND, _MOST_SECONDS = 3e-3, 10.0
_MOST_EXPERTS = 24  # beyond it the moves cannot be listed, and their number is a huge power


def worst_sequences(attacked: Target) -> Iterator[Plan]:
    """Those of 0/1 losses. In `advice` there are no others, so each plan has a limit."""
    learner, game, on_progress = attacked.learner, attacked.game, attacked.count
    seconds, slack = attacked.budget * _SECONDS, allowance(game)
    for_a_limit = attacked.budget * min(_SECONDS + _SECONDS_A_ROUND * game.horizon, _MOST_SECONDS)
    least = _least_seconds(learner, game)
    if shows_its_coins(learner, game) or least > for_a_limit:
        return
    if game.name != "advice" or _has_a_bound(learner, game):
        for_a_limit = seconds
    if least > for_a_limit:
        return
    most_regret: dict[float, float] = {}  # by m*

    def standing(rounds: int, bests: Floats, regrets: Floats) -> Floats:
        pairs = list(zip(bests.tolist(), regrets.tolist(), strict=True))
        for best, regret in pairs:
            most_regret[best] = max(most_regret.get(best, regret), regret)
        rungs = [rung(best, regret, regret - best, slack)[0] for best, regret in pairs]
        return regrets + np.multiply(rungs, 4.0 * game.horizon)

    target = SearchTarget(replace(game, sight="state"), learner, "binary")
    searcher = WorstCaseSearch(
        target, learner.label, 1, False, lambda *_: on_progress(game.horizon)
    )
    if not (worst := searcher.exhaust(for_a_limit)) or not worst.exact:
        return
    found, limit = (
        [worst],
        SearchedLimit(worst.value, declared_traits=worst.evidence.declared_traits),
    )
    if worst.value <= slack:
        limit = replace(limit, rung=0)
    elif highest := searcher.exhaust(seconds, Goal(game.horizon, standing)):
        found.append(highest)
        if highest.exact:
            limit = replace(limit, rung=highest_rung(most_regret, slack))
    for it in found:
        yield Plan(
            InRounds.of(it.script), it.in_words(), limit=limit if game.name == "advice" else None
        )


def _least_seconds(learner: Learner, game: Game) -> float:
    """What the search costs if only the sorted gaps tell states apart, as they always do."""
    n, rounds = game.experts, game.horizon
    if n > _MOST_EXPERTS:
        return math.inf
    states = math.comb(rounds + n - 2, n - 1) // math.factorial(n - 1)
    moves = game.symbols ** (n + 1) if game.name == "advice" else 2**n
    # Their number grows as the round to the power n - 1, so the mean round has 1/n of them.
    per_edge = cost_of(learner).lane_seconds + EDGE_SECONDS * rounds / n
    return float(rounds * ROUND_SECONDS + states * moves * per_edge)


def _has_a_bound(learner: Learner, game: Game) -> bool:
    return is_built_in(type(learner)) and limit_of_bound(learner, game, "binary").regret is not None
