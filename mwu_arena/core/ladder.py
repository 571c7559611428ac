"""The rule that places a match on the ladder of verdicts. Figures are for losses in [0, 1]."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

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


def place(best: Any, regret: Any, excess: Any, slack: Any) -> Any:
    """The index in LADDER, from m*, m - m*, m - 2m* and the allowance.

    It has no branch, so that a search can also apply it in a kernel, to many matches at once.
    """
    exceeds = excess > 2.0 * slack
    hits = exceeds | ((best > slack) & (excess >= 0.0))
    between = hits | (regret > slack)
    return 1.0 * between + 1.0 * hits + 1.0 * exceeds


def rung(best: float, regret: float, excess: float, slack: float) -> tuple[int, float]:
    """The place on LADDER, and the figure that orders the matches there."""
    index = int(place(best, regret, excess, slack))
    return index, excess if index >= LADDER.index("hits-2x") else regret


def highest_rung(most_regret: Mapping[float, float], slack: float) -> int:
    """The highest place of any match, from the most regret that a sequence gives at each m*.

    A match's figures are means, and the mean of two sequences that are `between` may hit 2m*.
    """
    excesses = {best: regret - best for best, regret in most_regret.items()}
    highest = max(rung(best, most_regret[best], it, slack)[0] for best, it in excesses.items())
    if highest != 1:
        return highest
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
