"""The optimal rule for two experts when the horizon is not known."""

import math

from ..core.game import Game
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, Number, helper, maximum, minimum, simd, where

GAMMA = 1.306929727719281  # the least positive root of M(x² / 2)
_KAPPA = 0.2781765847357866  # 1 / (sqrt(2 pi) erfi(GAMMA / sqrt 2))
_TERMS = 17  # of M's series; up to GAMMA² / 2, the next is below 1e-18


@helper
def _potential(gap: Number, root: Number) -> Number:
    """R(t, gap), given the root of t."""
    capped = minimum(gap / root, GAMMA)
    x, power, series = capped * capped / 2.0, 1.0, 1.0
    for k in range(1, _TERMS + 1):
        power *= x * (1.0 / k)
        series -= power * (1.0 / (2 * k - 1))
    return root * where(capped < GAMMA, capped / 2.0 + _KAPPA * series, GAMMA / 2.0)


class Harvey(Learner):
    """For two experts: in round t, at a gap of g, the trailing one gets (R(g+1) - R(g-1)) / 2.

    R(g) is g/2 + sqrt(t) M(g²/2t) / (sqrt(2 pi) erfi(gamma / sqrt 2)) up to g = gamma sqrt(t), and
    constant beyond. M(x) = 1F1(-1/2; 1/2; x), and gamma = 1.30693 is the first root of M(x²/2).

    Regret at most gamma sqrt(t) / 2 in every round t, on 0/1 losses. No learner that ignores the
    horizon has a smaller constant.
    """

    name = "harvey"
    source = "Harvey, Liaw, Perkins and Randhawa (2020)"
    min_experts = max_experts = 2
    relative = symmetric = True

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        lead, root = game.totals[1] - game.totals[0], math.sqrt(game.round + 1.0)
        rise = _potential(abs(lead) + 1.0, root) - _potential(abs(lead) - 1.0, root)
        share = where(lead == 0.0, 0.5, maximum(rise / 2.0, 0.0))
        weights[0] = where(lead > 0.0, 1.0 - share, share)
        weights[1] = where(lead > 0.0, share, 1.0 - share)

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote" or game.losses != "binary":
            return None
        return best + GAMMA / 2 * math.sqrt(game.horizon)
