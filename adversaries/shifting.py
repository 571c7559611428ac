"""Adversaries whose best expert changes."""

import math

from ..core.game import Game
from ..core.parameters import Count, Probability
from ..core.players import Adversary
from ..core.view import View
from ..kernels import Column, coin, floor, simd, where


class Turncoat(Adversary):
    """A majority is right for the first `turn` of the rounds, and from then on only the others are.

    The majority is the first n // 2 + 1 experts, or at n = 2 the first.
    """

    name = "turncoat"
    source = "folklore"
    min_experts = 2
    oblivious = deterministic = needs_rounds = True
    losses = "binary"
    turn: Probability = 0.25

    def start(self, game: Game) -> None:
        self.majority = min(game.experts // 2 + 1, game.experts - 1)
        self.loyal_rounds = round(self.turn * game.horizon)

    @simd
    def punish(self, game: View, losses: Column) -> None:
        turned = where(game.round < self.loyal_rounds, 0.0, 1.0)
        for i in range(game.experts):
            losses[i] = turned if i < self.majority else 1.0 - turned


class Switching(Adversary):
    """Experts take turns to be the good one, for `period` rounds each: T / 4 unless given.

    The good expert is wrong with probability `noise`, and each other with probability `error`.
    """

    name = "switching"
    source = "the setting of Herbster and Warmuth (1998)"
    oblivious = needs_rounds = True
    losses = "binary"
    period: Count | None = None
    noise: Probability = 0.1
    error: Probability = 0.5

    def start(self, game: Game) -> None:
        self.length = float(self.period or math.ceil(game.horizon / 4))

    @simd
    def punish(self, game: View, losses: Column) -> None:
        key, round = self.key, game.round
        turns = floor(round / self.length)
        good = turns - game.experts * floor(turns / game.experts)
        for i in range(game.experts):
            losses[i] = coin(key, round, i) < where(good == i, self.noise, self.error)
