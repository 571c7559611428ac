"""Learners with no rate at all: each weight is the slope of a potential of the expert's regret."""

import math

import numpy as np

from ..core.game import Game
from ..core.players import Floats, Learner
from ..core.view import View
from ..kernels import Column, Number, anywhere, exp, helper, maximum, minimum, shared, simd, where
from .common import least, mean_loss, regret_to


class SecondOrder(Learner):
    """Keeps R, and in `sizes` the sum of |r| or, if `squared`, of r²."""

    symmetric = True
    squared = False

    def start(self, game: Game) -> None:
        self.regrets, self.sizes = np.zeros(game.experts), np.zeros(game.experts)

    @simd
    def learn(self, game: View) -> None:
        mean = mean_loss(game)
        for i in range(game.experts):
            regret = regret_to(game, i, mean)
            self.regrets[i] += regret
            self.sizes[i] += regret * regret if self.squared else abs(regret)

    def regret_bounds(self, game: Game, sizes: Floats) -> Floats:
        """The most regret to each expert, for losses in [0, 1]."""
        raise NotImplementedError

    def bounds(self, game: Game, final: dict[str, Floats]) -> Floats:
        if self.decide == "vote" or not game.losses_within("unit"):
            return np.full_like(final["best"], np.nan)
        return np.asarray((final["totals"] + self.regret_bounds(game, final["sizes"])).min(axis=0))


@helper
def _log_potential(regret: Number, size: Number) -> Number:
    ahead = maximum(regret, 0.0)
    return ahead * ahead / (3.0 * size)


class AdaNormalHedge(SecondOrder):
    """p ~ F(R + 1, C + 1) - F(R - 1, C + 1), with F(R, C) = exp(max(R, 0)² / 3C).

    R and C are the sums of r and |r|, for r = p·l - l.

    Regret to each expert at most sqrt(3 C ln(n (2 + ln(1 + T)))), for losses in [0, 1].
    """

    name = "adanormalhedge"
    source = "Luo and Schapire (2015)"

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = -_log_potential(self.regrets[i] + 1.0, self.sizes[i] + 1.0)
        top = -least(game, weights)  # taken out of every exponent, so that none overflows
        for i in range(game.experts):
            below = _log_potential(self.regrets[i] - 1.0, self.sizes[i] + 1.0)
            weights[i] = maximum(exp(-weights[i] - top) - exp(below - top), 0.0)

    def regret_bounds(self, game: Game, sizes: Floats) -> Floats:
        # F is convex in r, and cosh x <= exp(x² / 2), so a round adds at most |r| / (C + 1) to F
        # beyond terms that cancel over the experts. Hence the mean F is at most 2 + ln(1 + T).
        return np.sqrt(3 * sizes * math.log(game.experts * (2 + math.log1p(game.horizon))))


_CENTRE = 3.75  # of the map from [0, inf) to [-1, 1) under which erfcx is nearly a polynomial


@helper
def _erfcx(x: Number, series: Column) -> Number:
    """exp(x²) erfc(x) for x >= 0."""
    t, value = (x - _CENTRE) / (x + _CENTRE), 0.0
    for k in range(len(series)):
        value = value * t + series[k]
    return value / (1.0 + 2.0 * x)


def _erfcx_series() -> Floats:
    """Coefficients for `_erfcx`, highest power first. SciPy's own cannot be called in a kernel."""
    from numpy.polynomial import chebyshev
    from scipy.special import erfcx

    t = chebyshev.chebpts1(23)
    x = _CENTRE * (1 + t) / (1 - t)
    fit = chebyshev.chebfit(t, (1 + 2 * x) * erfcx(x), len(t) - 1)
    return np.asarray(chebyshev.cheb2poly(fit), float)[::-1]


@helper
def _peak(regret: Number, size: Number) -> Number:
    """The largest eta R - eta² V for eta in [0, 1/2]."""
    eta = minimum(maximum(regret / (2.0 * size), 0.0), 0.5)
    return eta * (regret - eta * size)


class Squint(SecondOrder):
    """p ~ the integral of exp(eta R - eta² V) over eta from 0 to 1/2.

    R and V are the sums of r and r², for r = p·l - l.

    Regret to each expert at most max(3 sqrt(K V / 2), 6 K) for losses in [0, 1], where
    K = ln(1 + n (1 + ln T) / ln 2).
    """

    name = "squint"
    source = "Koolen and van Erven (2015), with the improper prior"
    squared = True

    def start(self, game: Game) -> None:
        super().start(game)
        nodes, masses = np.polynomial.legendre.leggauss(4)
        self.rates, self.masses = shared((nodes + 1) / 4), shared(masses / 4)
        self.series = shared(_erfcx_series())

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = -_peak(self.regrets[i], self.sizes[i])
        top = -least(game, weights)  # taken out of every exponent, so that none overflows
        at_zero = exp(-top)
        for i in range(game.experts):
            regret, size = self.regrets[i], self.sizes[i]
            # A Gaussian integral from a to b, as the difference of two tails.
            half = 0.5 / math.sqrt(size)
            a, b = -regret * half, (size - regret) * half
            left = at_zero * _erfcx(abs(a), self.series)
            right = exp(0.5 * regret - 0.25 * size - top) * _erfcx(abs(b), self.series)
            area = where(a < 0.0, -left, left) - where(b < 0.0, -right, right)
            area += where((a < 0.0) & (b >= 0.0), 2.0 * exp(-weights[i] - top), 0.0)
            weights[i] = math.sqrt(math.pi) * half * area
            # The tails cancel where the integrand is flat, and there four points are exact.
            flat = (size < 0.01) & (abs(regret) < 0.1)
            if anywhere(flat):
                area = 0.0
                for k in range(len(self.rates)):
                    eta = self.rates[k]
                    area += self.masses[k] * exp(eta * (regret - eta * size) - top)
                weights[i] = where(flat, area, weights[i])

    def regret_bounds(self, game: Game, sizes: Floats) -> Floats:
        # The sum over experts of the integral of (exp(eta R - eta² V) - 1) / eta never rises, and
        # its negative parts add up to at most n (1 + ln T). So in any octave of eta the exponent
        # is at most K somewhere; take the octave below min(1/2, sqrt(2K / V)).
        limit = math.log1p(game.experts * (1 + math.log(game.horizon)) / math.log(2))
        return np.asarray(np.maximum(3 * np.sqrt(limit * sizes / 2), 6 * limit))
