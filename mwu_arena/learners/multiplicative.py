"""Learners that multiply each weight by a fixed function of the expert's loss."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from typing import Annotated, Any

import numpy as np

from ..core.comparators import Comparator
from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Decide, Floats, Learner
from ..core.view import View
from ..kernels import Column, coin, first, log, one_hot, simd, where
from .common import ASSADI, MADRY, least, log_experts, loss_width, soft_min


def _fall_per_mistake(rate: float) -> float:
    """Of the logarithm of the total weight: a vote errs only if half of that weight is cut."""
    return -math.log1p(math.expm1(-rate) / 2)


def vote_bound(game: Game, best: float, rate: float) -> float | None:
    """The mistakes of a vote with weights exp(-rate * mistakes), for any rate."""
    if game.name != "advice":
        return None
    return (rate * best + math.log(game.experts)) / _fall_per_mistake(rate)


def exponential_decay(rate: float) -> Fraction:
    """e**-rate. It is irrational, so only equal totals tie, and 200 digits part all the rest."""
    return Fraction(Context(200).exp(Decimal(-min(rate, 700.0))))


class Exponential(Learner):
    """Weights exp(-rate * total loss). A subclass sets `rate` in `start`."""

    relative = symmetric = needs_rounds = True
    rate: float

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        soft_min(game.totals, game.lead, self.rate, weights)

    @simd
    def weigh_by_scores(self, game: View, weights: Column) -> None:
        soft_min(self.scores, least(game, self.scores), self.rate, weights)

    def ratio_bound(self, game: Game) -> float | None:
        if self.decide == "vote":
            return self.rate / _fall_per_mistake(self.rate) if game.name == "advice" else None
        return None if self.uses_coins else self.rate / -math.expm1(-self.rate)


class Hedge(Exponential):
    """p ~ exp(-eta L), with eta = sqrt(8 ln n / T) unless given.

    Regret at most ln n / eta + eta T / 8 for losses in [0, 1], and ln n / eta + eta T / 2 for
    losses in [-1, 1] (Hoeffding's lemma). Against the k-th best expert, ln n becomes ln(n / k).
    With `decide=vote` it is weighted majority.
    """

    name = "hedge"
    source = "Freund and Schapire (1997)"
    memoryless = True
    eta: Positive | None = None

    def start(self, game: Game) -> None:
        self.rate = self.eta or math.sqrt(8 * log_experts(game) / game.horizon)

    def decay(self) -> Fraction | None:
        return exponential_decay(self.rate)

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote":
            return vote_bound(game, best, self.rate)
        return self.sampling_bound(game, best)

    def sampling_bound(self, game: Game, best: float) -> float:
        width = loss_width(game)
        return best + math.log(game.experts) / self.rate + self.rate * game.horizon * width**2 / 8

    def measure_bound(self, game: Game, measure: Comparator) -> float | None:
        if measure.name != "quantile" or self.decide == "vote" or type(self) is not Hedge:
            return None
        return self.sampling_bound(game, 0.0) - math.log(measure.rank(game.experts)) / self.rate


class PerturbedLeader(Hedge):
    """Follow the expert with the least eta L - G, for fresh Gumbel noise G in each round.

    It follows each expert with Hedge's probability, and eta = sqrt(8 ln n / T) unless given. So it
    has Hedge's bound, in the mean over its coins.
    """

    name = "perturbed-leader"
    source = "Hannan (1957); Kalai and Vempala (2005), here with Gumbel noise"
    uses_coins = bound_in_mean = True
    memoryless = False

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            uniform = coin(self.key, game.round, i + 1) + 2.0**-53  # coin 0 is the engine's draw
            weights[i] = self.rate * (game.totals[i] - game.lead) + log(-log(uniform))
        one_hot(first(weights, least(game, weights)), weights)

    def decay(self) -> None:
        return None

    def bound(self, game: Game, best: float) -> float | None:
        return self.sampling_bound(game, best)


class Discounting(Exponential):
    """A loss of 1 multiplies a weight by 1 - eta; eta = min(1/2, sqrt(ln n / T)) unless given."""

    eta: Annotated[float, "(0, 1)"] | None = None

    def start(self, game: Game) -> None:
        self.cut = self.eta or min(0.5, math.sqrt(log_experts(game) / game.horizon))
        self.rate = -math.log1p(-self.cut)

    def decay(self) -> Fraction:
        # eta=0.2 means 1/5, not the nearest float: four leaders then tie with five runners-up.
        simple = Fraction(self.cut).limit_denominator(10**6)
        return 1 - (simple if float(simple) == self.cut else Fraction(self.cut))

    def bound(self, game: Game, best: float) -> float | None:
        eta, log_n = self.cut, math.log(game.experts)
        if self.decide == "vote":
            if eta <= 0.5 and game.name == "advice":
                return 2 * (1 + eta) * best + 2 * log_n / eta
            return vote_bound(game, best, self.rate)
        if self.uses_coins or not game.losses_within("unit"):
            return None
        return (1 + eta) * best + log_n / eta if eta <= 0.5 else (self.rate * best + log_n) / eta


class WeightedMajority(Discounting):
    """Vote with weights (1 - eta)**L, with eta = min(1/2, sqrt(ln n / T)) unless given.

    With `mistakes_only`, experts are penalised only in rounds where the learner loses too.

    Bound in `advice`: 2 (1 + eta) m* + 2 ln n / eta mistakes for eta <= 1/2, and for larger eta
    (m* ln(1 / (1 - eta)) + ln n) / ln(2 / (2 - eta)). Assadi's ln n / eta lacks a factor of 2.
    """

    name = "weighted-majority"
    source = f"{MADRY}, Algorithm 1; {ASSADI}, Algorithm 3"
    decide: Decide = "vote"
    memoryless = True
    mistakes_only: bool = False

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self.memoryless = not self.mistakes_only
        self.uses_coins = self.mistakes_only and self.decide == "sample"

    def start(self, game: Game) -> None:
        super().start(game)
        if self.mistakes_only:
            self.scores = np.zeros(game.experts)

    def served_by(self, game: Game) -> dict[str, str | None]:
        if self.mistakes_only:
            return {"weigh": "weigh_by_scores", "learn": "learn_from_mistakes"}
        return {}

    @simd
    def learn_from_mistakes(self, game: View) -> None:
        for i in range(game.experts):
            self.scores[i] += where(game.suffered > 0.0, game.losses[i], 0.0)


class RandomizedWeightedMajority(WeightedMajority):
    """Draw an expert with weights (1 - eta)**L; eta = min(1/2, sqrt(ln n / T)) unless given.

    Bound for losses in [0, 1]: (1 + eta) m* + ln n / eta for eta <= 1/2, and for larger eta
    (m* ln(1 / (1 - eta)) + ln n) / eta. None with `mistakes_only`, which breaks it.
    """

    name = "randomized-weighted-majority"
    source = f"{MADRY}, Algorithm 2; {ASSADI}, Algorithm 4"
    decide = "sample"


class MWU(Discounting):
    """Multiply each weight by 1 - eta l, with eta = min(1/2, sqrt(ln n / T)) unless given.

    Bound for losses in [-1, 1]: the least L_i + eta sum |l_i| + ln n / eta of any expert i.
    On 0/1 losses it is randomized weighted majority.
    """

    name = "mwu"
    source = f"{MADRY}, Algorithm 4 and Theorem 3"
    eta: Annotated[float, "(0, 0.5]"] | None = None

    def start(self, game: Game) -> None:
        super().start(game)
        if game.losses != "binary":
            self.scores, self.sizes = np.zeros(game.experts), np.zeros(game.experts)

    def served_by(self, game: Game) -> dict[str, str | None]:
        if game.losses != "binary":
            return {"weigh": "weigh_by_scores", "learn": "learn_fractions"}
        return {}

    @simd
    def learn_fractions(self, game: View) -> None:
        # A score is the log of a weight in units of one full loss, so 0/1 losses add exactly.
        per_loss = -1.0 / self.rate
        for i in range(game.experts):
            loss = game.losses[i]
            self.scores[i] += where(loss == 1.0, 1.0, log(1.0 - self.cut * loss) * per_loss)
            self.sizes[i] += abs(loss)

    def bounds(self, game: Game, final: dict[str, Floats]) -> Floats:
        if game.losses_within("unit") or self.decide == "vote":
            return super().bounds(game, final)
        experts: Floats = final["totals"] + self.cut * final["sizes"]
        return np.asarray(experts.min(axis=0) + math.log(game.experts) / self.cut)


class OptimisticHedge(Exponential):
    """p ~ exp(-eta (L + l)), where l is the last round's loss, which it expects again.

    Unless given, eta = sqrt(2 ln n / T). For losses in [0, 1] the regret is at most
    ln n / eta + eta T / 2, and far less if the losses change slowly. For losses in [-1, 1] the
    second term is 2 eta T.
    """

    name = "optimistic-hedge"
    source = "Rakhlin and Sridharan (2013)"
    relative = False
    eta: Positive | None = None

    def start(self, game: Game) -> None:
        self.rate = self.eta or math.sqrt(2 * log_experts(game) / game.horizon)
        self.scores = np.zeros(game.experts)

    def served_by(self, game: Game) -> dict[str, str | None]:
        return {"weigh": "weigh_by_scores"}

    @simd
    def learn(self, game: View) -> None:
        for i in range(game.experts):
            self.scores[i] = game.totals[i] + 2.0 * game.losses[i]

    def decay(self) -> Fraction | None:
        return exponential_decay(self.rate)

    def ratio_bound(self, game: Game) -> float | None:
        return None

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote":
            return None
        surprises = game.horizon * (2 * loss_width(game)) ** 2
        return best + math.log(game.experts) / self.rate + self.rate * surprises / 8
