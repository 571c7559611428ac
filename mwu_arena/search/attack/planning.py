"""What `attack` does before its match: it tries each method, and keeps the worst that it finds."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.game import Game
from ...core.ladder import allowance, rung
from ...core.plan import Plan
from ...core.players import Learner
from ...engine.batch import play_repeats
from ...engine.seats import has_kernels
from ...errors import CannotPlay
from ...inspection.profile import searching
from .cycles import worst_cycles
from .evaluator import SEED
from .exhaustive import worst_sequences
from .known import known_adversaries
from .patterns import patterns
from .target import Method, OnProgress, Target

METHODS: list[Method] = [patterns, worst_cycles, known_adversaries]
_NOISY_REPEATS = 4  # they cost a few percent of the search


def plan_attack(
    learner: Learner, game: Game, on_progress: OnProgress, budget: float = 1.0, exact: bool = True
) -> Plan:
    """The plan that reaches the highest rung, and on it the widest margin."""
    exact &= game.tells_all  # the searches of states know no other feedback
    with searching(learner) as stand_in:
        grid = 1 if game.name == "advice" else None
        target = Target(stand_in, game, on_progress, budget, grid, exact=exact)
        plans = list(worst_sequences(target)) if exact else []
        limit = plans[0].limit if plans else None
        if limit is None or limit.rung is None:
            plans += candidates(target)
        return replace(_worst_of(plans, target), limit=limit)


def candidates(target: Target) -> list[Plan]:
    """The plans that need no exhaustive search."""
    try:
        return [plan for method in METHODS for plan in method(target)]
    except CannotPlay:
        if target.grid or target.losses == "binary":
            raise
    target.grid = 1  # the learner takes no fractions
    return candidates(target)


def _worst_of(plans: list[Plan], target: Target) -> Plan:
    learner, game = target.learner, target.game
    judged = _NOISY_REPEATS * (4 if game.is_bandit and has_kernels(learner) else 1)
    repeats = range(1, 1 + (judged if target.is_noisy else 1))  # the search had repeat 0
    standings = {}
    for index, plan in enumerate(plans):
        with suppress(CannotPlay):
            adversary = plan.strategy.adversary()
            blocks = list(
                play_repeats(game, learner, adversary, SEED, repeats, (), target.on_progress)
            )
            best = float(np.mean([it.best_expert_loss for it in blocks]))
            regret = float(np.mean([it.regret for it in blocks]))
            standings[index] = *rung(best, regret, regret - best, allowance(game)), regret
    most = None if target.is_noisy else max(regret for *_, regret in standings.values())
    return replace(plans[max(standings, key=standings.__getitem__)], most_regret=most)
