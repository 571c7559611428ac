"""Learners that weigh each expert by the positive part of the regret to it."""

import math

import numpy as np

from ..core.game import Game
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, anywhere, maximum, simd
from .common import loss_width, mean_loss, regret_to, strays


class RegretMatching(Learner):
    """p ~ max(R, 0), with R the regret to each expert so far.

    With `plus`, R is raised to 0 after each round, so an expert's bad past is forgotten.

    Regret at most sqrt(n T) for losses in [0, 1], and twice that for losses in [-1, 1].
    """

    name = "regret-matching"
    source = "Hart and Mas-Colell (2000); with `plus`, Tammelin (2014)"
    scale_free = symmetric = True
    plus: bool = False

    def start(self, game: Game) -> None:
        self.regrets, self.spent = np.zeros(game.experts), 0.0
        self.lowest = 0.0 if self.plus else -math.inf

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = maximum(self.regrets[i], 0.0)

    @simd
    def learn(self, game: View) -> None:
        mean = mean_loss(game)
        self.spent += mean
        for i in range(game.experts):
            if self.plus or game.sleepy:
                self.regrets[i] = maximum(self.regrets[i] + regret_to(game, i, mean), self.lowest)
            else:  # the same, but equal totals tie exactly
                self.regrets[i] = self.spent - (game.totals[i] + game.losses[i])

    def bound(self, game: Game, best: float) -> float | None:
        if self.decide == "vote" or game.losses == "unbounded":
            return None
        return best + loss_width(game) * math.sqrt(game.experts * game.horizon)


class MLPoly(Learner):
    """p ~ max(R, 0) / (V + S), with R and V the sums of r and r², for r = p·l - l.

    S is the largest r² of any expert so far, which makes the rule scale-free, as in R's opera.

    No bound: the source's, of order sqrt(n V ln T), is for a fixed S.
    """

    name = "ml-poly"
    source = "Gaillard, Stoltz and van Erven (2014)"
    scale_free = symmetric = True

    def start(self, game: Game) -> None:
        # V is kept in units of S = scale², so that no square overflows or underflows.
        self.regrets, self.squares = np.zeros(game.experts), np.zeros(game.experts)
        self.scale = 1e-300

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        unit = 1.0 / self.scale
        for i in range(game.experts):
            weights[i] = maximum(self.regrets[i] * unit, 0.0) / (self.squares[i] + 1.0)

    @simd
    def learn(self, game: View) -> None:
        mean = mean_loss(game)
        if anywhere(strays(game.losses, mean, self.scale)):
            before = scale = self.scale
            for i in range(game.experts):
                scale = maximum(abs(regret_to(game, i, mean)), scale)
            self.scale, shrink = scale, before / scale
            for i in range(game.experts):
                self.squares[i] *= shrink * shrink
        unit = 1.0 / self.scale
        for i in range(game.experts):
            regret = regret_to(game, i, mean)
            self.regrets[i] += regret
            self.squares[i] += (regret * unit) * (regret * unit)
