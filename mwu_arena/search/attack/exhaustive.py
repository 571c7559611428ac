"""The exhaustive search, where it is cheap. It alone can show that nothing is worse."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.ladder import allowance, highest_rung, rung
from ...core.plan import Plan, SearchedLimit
from ...core.players import Floats
from ..exact.longest_path import ROUND_SECONDS, Goal
from ..exact.searcher import WorstCaseSearch
from ..exact.target import SearchTarget
from .strategies import InRounds
from .target import Target

_SECONDS = 1.0  # estimated from the work, not measured; what the other methods take together


def worst_sequences(attacked: Target) -> Iterator[Plan]:
    """Those of 0/1 losses. In `advice` there are no others, so each plan has a limit."""
    learner, game, on_progress = attacked.learner, attacked.game, attacked.count
    seconds, slack = attacked.budget * _SECONDS, allowance(game)
    shows_coins = game.sight == "draw" and (learner.uses_coins or not learner.is_one_hot(game))
    if game.horizon * ROUND_SECONDS > seconds or shows_coins:
        return
    most_regret: dict[float, float] = {}  # by m*

    def standing(rounds: int, bests: Floats, regrets: Floats) -> Floats:
        pairs = list(zip(bests.tolist(), regrets.tolist(), strict=True))
        for best, regret in pairs:
            most_regret[best] = max(most_regret.get(best, regret), regret)
        rungs = [rung(best, regret, regret - best, slack)[0] for best, regret in pairs]
        return regrets + np.multiply(rungs, 4.0 * game.horizon)

    # A plug-in's traits are claims, and a proof must not rest on them.
    target = SearchTarget(replace(game, sight="state"), learner, "binary")
    if not is_built_in(type(learner)):
        target = target.without_traits()
    searcher = WorstCaseSearch(
        target, learner.label, 1, False, lambda *_: on_progress(game.horizon)
    )
    if not (worst := searcher.exhaust(seconds)) or not worst.exact:
        return
    found, limit = [worst], SearchedLimit(worst.value)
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
