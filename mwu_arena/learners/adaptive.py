"""Hedge with a rate that is tuned as the rounds go by, so that it needs no horizon."""

import math

import numpy as np

from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Learner
from ..core.view import View
from ..kernels import (
    Column,
    Number,
    anywhere,
    dot,
    exp,
    helper,
    log,
    maximum,
    minimum,
    simd,
    smallest,
    total,
    where,
)
from .common import log_experts, loss_width, soft_min, strays

DE_ROOIJ = "de Rooij, van Erven, Grünwald and Koolen (2014)"
INFINITE = 1e200  # a rate that leaves weight to the leaders alone; unlike inf, times 0 it is 0
PHI, ALPHA = 2.37, 1.243  # the values that de Rooij et al. give for FlipFlop


class AnytimeHedge(Learner):
    """p ~ exp(-eta L), with eta = scale sqrt(ln n / t) in round t.

    Regret at most (1 / scale + scale / 4) sqrt(T ln n) for losses in [0, 1], which the default
    makes sqrt(T ln n), and (1 / scale + scale) sqrt(T ln n) for losses in [-1, 1]: ln n over the
    last rate, plus Hoeffding's lemma for each round.
    """

    name = "anytime-hedge"
    source = "Hedge with a decreasing rate"
    relative = symmetric = True
    scale: Positive = 2.0

    def start(self, game: Game) -> None:
        self.log_n, self.scale = log_experts(game), float(self.scale)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        rate = self.scale * math.sqrt(self.log_n / (game.round + 1.0))
        soft_min(game.totals, game.lead, rate, weights)

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote":
            return None
        factor = 1 / self.scale + self.scale * loss_width(game) ** 2 / 4
        return best + factor * math.sqrt(game.horizon * math.log(game.experts))


@helper
def _gap_from_totals(game: View, rate: Number, scratch: Column) -> Number:
    """The mixability gap at any rate, even where a weight has underflowed to 0."""
    soft_min(game.totals, game.best, rate, scratch)
    before = total(scratch)
    for i in range(game.experts):
        scratch[i] = (game.totals[i] - game.best) + game.losses[i]
    rise, excess = smallest(scratch), 0.0  # of the least total, and of p·l over that
    for i in range(game.experts):
        excess += game.weights[i] * (game.losses[i] - rise)
    soft_min(scratch, rise, rate, scratch)
    return excess + where(rate < INFINITE, log(total(scratch) / before) / rate, 0.0)


@helper
def mixability_gap(game: View, rate: Number, binary: bool, scratch: Column) -> Number:
    """p·l less the mix loss, -ln(p·exp(-rate l)) / rate."""
    mean = dot(game.weights, game.losses)
    if binary:
        steep = rate > 8.0
        gap = mean + log(1.0 - mean + mean * exp(-rate)) / rate
    else:
        steep = strays(game.losses, mean, 600.0 / rate) | (rate >= INFINITE) | (game.sleepy == 1)
        for i in range(game.experts):
            scratch[i] = exp(rate * (mean - game.losses[i]))
        gap = log(dot(game.weights, scratch)) / rate
    if anywhere(steep):
        gap = where(steep, _gap_from_totals(game, rate, scratch), gap)
    return maximum(gap, 0.0)


class AdaHedge(Learner):
    """p ~ exp(-eta L), with eta = ln n / D, and D the sum of p·l less the mix loss so far.

    The mix loss is -ln(p·exp(-eta l)) / eta. While D = 0 it follows the leader.

    Regret at most sqrt(T ln n) + (4/3) ln n + 2 for losses in [0, 1], and twice that for losses
    in [-1, 1].
    """

    name = "adahedge"
    source = DE_ROOIJ
    scale_free = relative = symmetric = True

    def start(self, game: Game) -> None:
        self.log_n, self.rate, self.gaps = log_experts(game), INFINITE, 0.0
        self.binary, self.scratch = game.losses == "binary", np.zeros(game.experts)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        soft_min(game.totals, game.lead, self.rate, weights)

    @simd
    def learn(self, game: View) -> None:
        self.gaps += mixability_gap(game, self.rate, self.binary, self.scratch)
        self.rate = minimum(self.log_n / self.gaps, INFINITE)

    def regret_bound(self, most_gaps: float) -> float:
        """The regret for losses in [0, 1], given the most that D can be."""
        return 2 * most_gaps

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote" or game.losses == "unbounded":
            return None
        # Bernstein's inequality gives D² <= V ln n + (1 + 2/3 ln n) D, with variance V <= T / 4.
        log_n = math.log(game.experts)
        most_gaps = math.sqrt(game.horizon * log_n) / 2 + 2 / 3 * log_n + 1
        return best + loss_width(game) * self.regret_bound(most_gaps)


class FlipFlop(AdaHedge):
    """Follow the leader and AdaHedge in turn, each until its sum of gaps outgrows the other's.

    With D as in `adahedge`, summed over each one's own rounds, it follows the leader until
    D_ftl > (phi / alpha) D_ah, then AdaHedge until D_ah > alpha D_ftl; phi = 2.37, alpha = 1.243.

    Regret at most 5.64 (sqrt(T ln n) / 2 + (2/3) ln n + 1) + 1 for losses in [0, 1], and twice
    that for losses in [-1, 1]. It also stays within a constant factor of follow-the-leader's.
    """

    name = "flipflop"
    source = DE_ROOIJ

    def start(self, game: Game) -> None:
        super().start(game)
        self.leader_gaps, self.hedging = 0.0, 0.0

    @simd
    def learn(self, game: View) -> None:
        gap = mixability_gap(game, self.rate, self.binary, self.scratch)
        self.gaps += self.hedging * gap
        self.leader_gaps += (1.0 - self.hedging) * gap
        stays = self.gaps <= ALPHA * self.leader_gaps
        returns = self.leader_gaps > PHI / ALPHA * self.gaps
        self.hedging = where(self.hedging == 1.0, stays, returns)
        self.rate = where(self.hedging == 1.0, minimum(self.log_n / self.gaps, INFINITE), INFINITE)

    def regret_bound(self, most_gaps: float) -> float:
        # Each spell of hedging costs at most D_ah at its end, and these grow by a factor of phi.
        return (PHI / (PHI - 1) + PHI / ALPHA + 2) * most_gaps + 1
