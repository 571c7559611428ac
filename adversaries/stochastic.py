"""Adversaries that ignore the learner and draw their losses."""

import math

import numpy as np

from ..core.game import Game
from ..core.parameters import Count, Probability
from ..core.players import Adversary
from ..core.view import View
from ..errors import CannotPlay
from ..kernels import Column, anywhere, coin, floor, shared, simd, where


class Stochastic(Adversary):
    oblivious = True
    losses = "binary"


def _rates(error: float | list[float], count: int, of: str) -> Column:
    if isinstance(error, list) and len(error) != count:
        raise CannotPlay(f"error lists {len(error)} rates for {count} {of}")
    return shared(np.broadcast_to(error, count), float)


class Random(Stochastic):
    """Independent experts, each wrong with probability `error`: one rate, or a list of n."""

    name = "random"
    source = "the sqrt(T ln n) lower bound"
    error: Probability | list[Probability] = 0.5

    def start(self, game: Game) -> None:
        self.rates = _rates(self.error, game.experts, "experts")

    @simd
    def punish(self, game: View, losses: Column) -> None:
        key, round = self.key, game.round
        for i in range(game.experts):
            losses[i] = coin(key, round, i) < self.rates[i]


class Correlated(Stochastic):
    """Independent groups of experts that err together.

    Expert i is in group i mod `groups`. Each is wrong with probability `error` (one rate, or one
    per group), and the losses of two experts in a group have Pearson correlation `correlation`.
    """

    name = "correlated"
    source = "a common-shock model"
    groups: Count = 2
    error: Probability | list[Probability] = 0.3
    correlation: Probability = 0.5

    def start(self, game: Game) -> None:
        groups = self.groups if isinstance(self.error, list) else min(self.groups, game.experts)
        self.rates = _rates(self.error, groups, "groups")
        self.group = shared(np.arange(game.experts) % groups)
        # Two experts share a coin when both copy their group's.
        self.copying = math.sqrt(self.correlation)

    @simd
    def punish(self, game: View, losses: Column) -> None:
        key, round = self.key, game.round
        for i in range(game.experts):
            group, own = self.group[i], coin(key, round, 3 * i + 1)
            copies = coin(key, round, 3 * i + 2) < self.copying
            losses[i] = where(copies, coin(key, round, 3 * group), own) < self.rates[group]


class MisleadingMajority(Stochastic):
    """One hidden expert is right, except with probability `noise`; the others are always wrong.

    The hidden expert is drawn anew for each repeat.
    """

    name = "misleading-majority"
    source = "Mądry, 6.S978 lecture 9 (2015), section 3"
    noise: Probability = 0.0

    @simd
    def punish(self, game: View, losses: Column) -> None:
        hidden = floor(coin(self.key, -1.0, 0) * game.experts)
        slips = self.noise > 0.0
        if anywhere(slips):
            slips = coin(self.key, game.round, 0) < self.noise
        for i in range(game.experts):
            losses[i] = (hidden != i) | slips
