"""Learners that carry a distribution from round to round, and so can follow a changing leader."""

import math
from fractions import Fraction
from typing import Annotated

import numpy as np

from ..core.comparators import Comparator
from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, exp, project, simd, smallest, total
from .common import log_experts, loss_width
from .multiplicative import Hedge, exponential_decay


class Carrying(Learner):
    """Its weights are `shares`, which start uniform."""

    symmetric = needs_rounds = True

    def start(self, game: Game) -> None:
        self.shares = np.full(game.experts, 1 / game.experts)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = self.shares[i]


class FixedShare(Carrying):
    """A Hedge step at rate eta, then p = (1 - alpha) p + alpha / n.

    Against a best expert that changes s times, regret is at most K / eta + eta T / 8 for losses in
    [0, 1], with K = ln n + s ln(n / alpha) - (T - 1 - s) ln(1 - alpha). For losses in [-1, 1] the
    second term is eta T / 2. `bound` is for one expert throughout: s = 0. For the interval regret,
    K = ln(n / alpha) - (T - 1) ln(1 - alpha).

    Unless given, alpha = min(1/2, s / T) and eta = sqrt(8 K / T), for s = `switches`.
    """

    name = "fixed-share"
    source = "Herbster and Warmuth (1998)"
    eta: Positive | None = None
    alpha: Annotated[float, "[0, 1)"] | None = None
    switches: Annotated[int, "[0, inf)"] = 3

    def start(self, game: Game) -> None:
        self.spread = min(0.5, self.switches / game.horizon) if self.alpha is None else self.alpha
        self.rate = self.eta or self._tuned_rate(game)
        if self.spread:
            super().start(game)

    weigh_as_hedge = Hedge.weigh

    def served_by(self, game: Game) -> dict[str, str | None]:
        # With no floor under them, carried shares would underflow for good.
        floorless = (self.switches if self.alpha is None else self.alpha) == 0
        return {"weigh": "weigh_as_hedge", "learn": None} if floorless else {}

    def _tuned_rate(self, game: Game) -> float:
        switches = min(self.switches, game.horizon - 1) if self.spread else 0
        cost = log_experts(game) - (game.horizon - 1 - switches) * math.log1p(-self.spread)
        if switches:
            cost += switches * (math.log(game.experts) - math.log(self.spread))
        return math.sqrt(8 * cost / game.horizon)

    @simd
    def learn(self, game: View) -> None:
        lowest = smallest(game.losses)
        for i in range(game.experts):
            self.shares[i] *= exp(self.rate * (lowest - game.losses[i]))
        keep, gift = (1.0 - self.spread) / total(self.shares), self.spread / game.experts
        for i in range(game.experts):
            self.shares[i] = keep * self.shares[i] + gift

    def decay(self) -> Fraction | None:
        return None if self.spread else exponential_decay(self.rate)

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote":
            return None
        cost = math.log(game.experts) - (game.horizon - 1) * math.log1p(-self.spread)
        return best + cost / self.rate + self.rate * game.horizon * loss_width(game) ** 2 / 8

    def measure_bound(self, game: Game, measure: Comparator) -> float | None:
        fixed = self.bound(game, 0.0)
        if fixed is None or not self.spread or measure.name not in ("shifting", "interval"):
            return None
        if measure.name == "interval":
            return fixed - math.log(self.spread) / self.rate
        per_switch = max(math.log(game.experts * (1 - self.spread) / self.spread), 0.0)
        return fixed + min(measure.switches, game.horizon - 1) * per_switch / self.rate


class GradientDescent(Carrying):
    """p = the point of the simplex nearest to p - eta l, with eta = 2 / sqrt(n T) unless given.

    Regret at most 1 / (2 eta) + eta n T / 8 for losses in [0, 1], which is sqrt(n T) / 2 when
    tuned. For losses in [-1, 1] the second term is eta n T / 2.
    """

    name = "gradient-descent"
    source = "Zinkevich (2003)"
    eta: Positive | None = None

    def start(self, game: Game) -> None:
        super().start(game)
        self.rate = self.eta or 2 / math.sqrt(game.experts * game.horizon)

    @simd
    def learn(self, game: View) -> None:
        lowest = smallest(game.losses)  # the projection ignores a common shift
        for i in range(game.experts):
            self.shares[i] -= self.rate * (game.losses[i] - lowest)
        project(self.shares, self.shares)

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote":
            return None
        squares = game.experts * game.horizon * loss_width(game) ** 2 / 4
        return best + 1 / (2 * self.rate) + self.rate * squares / 2
