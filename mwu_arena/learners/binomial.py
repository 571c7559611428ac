"""Learners that count the ways in which the rest of the match can go."""

import math
from bisect import bisect_left
from typing import Annotated, Literal

from ..core.game import Game
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, helper, kernel


def most_mistakes(experts: int, budget: int) -> int:
    """The largest q with 2**q <= n C(q, <= k)."""
    from scipy.special import betainc

    def too_many(q: int) -> bool:
        # Equality is common, as at n = 2. Erring upwards keeps the bound true.
        return q > budget and bool(experts * betainc(q - budget, budget + 1, 0.5) < 1 - 1e-10)

    if experts == 1:  # floats cannot tell C(q, <= k) from 2**q just above q = k
        return budget

    return bisect_left(range(4 * (budget + experts.bit_length()) + 8), True, key=too_many) - 1


@helper
def _scaled_binomial(q: float, j: float, top: float) -> float:
    """C(q, j) times a factor that depends on q and `top` alone, for j <= top <= q / 2.

    The values nearest to the top are whole numbers below 2**53, so their ties are exact.
    """
    reach, value = min(top, 53 // math.log2(q + 2.0)), 1.0
    for step in range(int(reach)):
        value *= top - step if step < top - j else q - top + 1.0 + step
    last = top - reach
    if j >= last:
        return value
    fall = math.lgamma(last + 1.0) - math.lgamma(j + 1.0)
    fall -= math.lgamma(q - j + 1.0) - math.lgamma(q - last + 1.0)
    return max(value * math.exp(fall), 1e-280)  # however light, it can break a tie


class BinomialWeights(Learner):
    """Vote with weights C(q, k - m_i), given that some expert makes at most k = `budget` mistakes.

    q is the number of mistakes that the bound still allows. The vote picks the outcome that leaves
    the larger sum of C(q, <= k - m_i). If every expert breaks the budget, it starts again with k
    mistakes more than the leader has made.

    Bound while m* <= k: the largest q with 2**q <= n C(q, <= k).
    """

    name = "binomial-weights"
    source = "Cesa-Bianchi, Freund, Helmbold and Warmuth (1996)"
    games = ("advice",)
    decide: Literal["vote"] = "vote"
    symmetric = True
    budget: Annotated[int, "[0, 1000000]"] = 10

    def start(self, game: Game) -> None:
        self.most = most_mistakes(game.experts, self.budget)
        self.allowed, self.limit = float(self.most), float(self.budget)

    @kernel
    def weigh(self, game: View, weights: Column) -> None:
        if game.best > self.limit:
            self.allowed, self.limit = self.most, game.best + self.budget
        q, top = self.allowed, 0.0
        for i in range(game.experts):
            spare = self.limit - game.totals[i]
            weights[i] = min(spare, q - spare)  # C(q, j) = C(q, q - j)
            top = max(top, weights[i])
        for i in range(game.experts):
            weights[i] = _scaled_binomial(q, weights[i], top) if weights[i] >= 0.0 else 0.0

    @kernel
    def learn(self, game: View) -> None:
        self.allowed -= game.paid

    def bound(self, game: Game, best: float) -> float | None:
        return self.most if best <= self.budget else None


@helper
def _central(steps: int) -> float:
    """The chance that a ±1 walk ends at 0, or after an odd number of steps at 1."""
    m = (steps + 1) // 2
    if m > 24:  # Stirling's series, which is exact to rounding from here on
        x = 1.0 / m**2.0
        series = -1 / 8 + x * (1 / 192 + x * (-1 / 640 + x * (17 / 14336 - x * 31 / 18432)))
        return math.exp(series / m) / math.sqrt(math.pi * m)
    chance = 1.0
    for k in range(m):
        chance = chance * (2 * k + 1) / (2 * k + 2)
    return chance


@helper
def _comeback(gap: float, steps: int) -> float:
    """P(S > gap) + P(S = gap) / 2 for a ±1 walk S, and linear between whole gaps."""
    if gap >= min(steps, math.sqrt(80.0 * steps)) + 1.0:  # 0, or under 1e-17
        return 0.0
    chance, share, end = _central(steps), 0.5, steps % 2
    while end < gap + 1.0:
        share -= chance * (min(gap + end, 1.0) + min(gap - end, 1.0)) / (2.0 if end else 4.0)
        chance *= (steps - end) / (steps + end + 2)
        end += 2
    return max(share, 0.0)


class Cover(Learner):
    """For two experts: the trailing one gets P(S > g) + P(S = g) / 2, for a gap of g.

    S is a ±1 walk over the rounds after this one. Between whole gaps the share is interpolated.

    Regret at most T C(T - 1, floor((T - 1) / 2)) / 2**T for losses in [0, 1]. That is the minimax
    value: no learner can guarantee less.
    """

    name = "cover"
    source = "Cover (1965)"
    min_experts = max_experts = 2
    relative = symmetric = needs_rounds = True

    def start(self, game: Game) -> None:
        self.horizon = game.horizon

    @kernel
    def weigh(self, game: View, weights: Column) -> None:
        gap = game.totals[1] - game.totals[0]
        share = _comeback(abs(gap), max(self.horizon - 1 - int(game.round), 0))
        trailing = int(gap > 0.0)
        weights[trailing], weights[1 - trailing] = share, 1.0 - share

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote" or not game.losses_within("unit"):
            return None
        return best + self.horizon * _central(self.horizon - 1) / 2
