"""The learner with small swap regret."""

import math

import numpy as np

from ..core.comparators import Comparator
from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, anywhere, fading, helper, maximum, minimum, simd, where
from .common import log_experts, loss_width

_LEAST_CHANCE = 1e-100  # keeps the chain irreducible where an exponential underflows


@helper
def stationary(chain: Column, p: Column) -> None:
    """Write the p with p = p Q, for a Q that `chain` holds row by row and loses.

    This is Grassmann, Taksar and Heyman's elimination, which never subtracts.
    """
    n = len(p)
    for k in range(n - 1, 0, -1):
        leaving = 0.0
        for j in range(k):
            leaving += chain[k * n + j]
        for i in range(k):
            through = chain[i * n + k] = chain[i * n + k] / leaving
            for j in range(k):
                chain[i * n + j] += through * chain[k * n + j]
    p[0] = 1.0
    for k in range(1, n):
        entering = 0.0
        for i in range(k):
            entering += p[i] * chain[i * n + k]
        p[k] = entering
        for i in range(k + 1):
            p[i] /= 1.0 + entering


class SwapHedge(Learner):
    """n copies of Hedge, of which copy i learns from p_i l. p is stationary for their rows.

    Unless given, eta = sqrt(8 n ln n / T). For losses in [0, 1] the swap regret, and so the regret,
    is at most n ln n / eta + eta T / 8, which is sqrt(n T ln n / 2) when tuned. For losses in
    [-1, 1] the second term is eta T / 2. A round costs n**3.
    """

    name = "swap-hedge"
    source = "Blum and Mansour (2007)"
    max_experts = 256
    symmetric = needs_rounds = True
    eta: Positive | None = None

    def start(self, game: Game) -> None:
        n = game.experts
        self.rate = self.eta or math.sqrt(8 * n * log_experts(game) / game.horizon)
        self.copies, self.chain = np.zeros(n * n), np.zeros(n * n)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        n, chain = game.experts, self.chain
        for row in range(0, n * n, n):
            lowest, mass = math.inf, 0.0
            for j in range(row, row + n):
                lowest = minimum(self.copies[j], lowest)
            for j in range(row, row + n):
                chain[j] = maximum(fading(self.rate, self.copies[j] - lowest), _LEAST_CHANCE)
                mass += chain[j]
            for j in range(row, row + n):
                chain[j] /= mass
        stationary(chain, weights)
        # Experts that every copy scores alike must tie exactly, which elimination does not give.
        for j in range(1, n):
            for earlier in range(j):
                alike = self.copies[j] == self.copies[earlier]
                for row in range(n, n * n, n):
                    if not anywhere(alike):
                        break
                    alike &= self.copies[row + j] == self.copies[row + earlier]
                weights[j] = where(alike, weights[earlier], weights[j])

    @simd
    def learn(self, game: View) -> None:
        n = game.experts
        for i in range(n):
            for j in range(n):
                self.copies[i * n + j] += game.weights[i] * game.losses[j]

    def _swap_bound(self, game: Game) -> float:
        learning = game.experts * math.log(game.experts) / self.rate
        return learning + self.rate * game.horizon * loss_width(game) ** 2 / 8

    def bound(self, game: Game, best: float) -> float | None:
        return None if self.decide == "vote" else best + self._swap_bound(game)

    def measure_bound(self, game: Game, measure: Comparator) -> float | None:
        applies = measure.name == "swap" and self.decide == "sample"
        return self._swap_bound(game) if applies else None
