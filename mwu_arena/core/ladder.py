"""The rule that places a match on the ladder of verdicts. Figures are for losses in [0, 1]."""

import math
from collections.abc import Mapping
from itertools import product

from .game import Game

LADDER = ("near-best", "between", "hits-2x", "exceeds-2x")


def _difficulty(game: Game) -> float:
    """ln n, times what less feedback costs: the square of the best possible regret, over T."""
    return ((game.experts if game.is_bandit else 1) + game.delay) * math.log(game.experts)


def allowance(game: Game) -> float:
    """B, the regret that still counts as close to m*."""
    return 2 * math.sqrt(game.horizon * _difficulty(game))


def is_too_short(game: Game) -> bool:
    """Whether the rungs overlap."""
    return game.experts == 1 or game.horizon <= 16 * _difficulty(game)


def rung(best: float, regret: float, excess: float, slack: float) -> tuple[int, float]:
    """The place on LADDER and the margin, from m*, m - m*, m - 2m* and the allowance."""
    if excess > 2 * slack:
        return 3, excess
    if best > slack and excess >= 0:
        return 2, excess
    return int(regret > slack), regret


def highest_rung(most_regret: Mapping[float, float], slack: float) -> int:
    """The highest place of any match, from the most regret that a sequence gives at each m*.

    A match's figures are means, and the mean of two sequences that are `between` may hit 2m*.
    """
    excesses = {best: regret - best for best, regret in most_regret.items()}
    place = max(rung(best, most_regret[best], it, slack)[0] for best, it in excesses.items())
    if place != 1:
        return place
    over = [(best - slack, it) for best, it in excesses.items() if it >= 0]
    under = [(best - slack, it) for best, it in excesses.items() if it < 0]
    # Mixed so that m = 2m*, two sequences have m* - B of this sign.
    mixed = (high * gain - low * lack for (low, gain), (high, lack) in product(over, under))
    return 2 if any(it > 0 for it in mixed) else 1


def from_signed(
    best: float, regret: float, excess: float, rounds: int
) -> tuple[float, float, float]:
    """The figures for `rung`, from those of losses in [-1, 1]."""
    return (best + rounds) / 2, regret / 2, (excess - rounds) / 2
