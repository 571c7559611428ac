"""Adversaries that read the learner and answer it."""

import math

import numpy as np

from ..core.game import Game
from ..core.players import Adversary
from ..core.view import View
from ..kernels import (
    Column,
    anywhere,
    argsort,
    at,
    first,
    floor,
    kernel,
    largest,
    minimum,
    one_hot,
    shared,
    simd,
    total,
    where,
)


class Contrarian(Adversary):
    """Experts advise 0 or 1, and the outcome is the one that the learner finds less likely.

    On an exactly even announcement it is the leading expert's advice, which keeps m* low.
    """

    deterministic = True
    losses = "binary"

    @simd
    def reveal(self, game: View, outcome: Column) -> None:
        zero, one = game.announcement[0], game.announcement[1]
        outcome[0] = zero > one
        if anywhere(zero == one):
            leader = first(game.totals, game.best)
            outcome[0] = where(zero == one, at(game.advice, leader), outcome[0])


class TwoExperts(Contrarian):
    """Two constant camps, and the outcome against the likelier prediction.

    A deterministic learner is wrong in every round and one camp in at most half, so m >= 2m*.
    On an exactly even announcement it sides with the camp that is ahead.
    """

    name = "two-experts"
    source = "Assadi, lecture 18 (2023), Proposition 4"

    @simd
    def advise(self, game: View, advice: Column) -> None:
        for i in range(game.experts):
            advice[i] = i % 2


class Splitter(Contrarian):
    """Splits the learner's weight evenly, and sets the outcome against the likelier prediction.

    It tries every split of up to 10 experts. With more, it hands the experts out from the
    heaviest down, each to the lighter side. It drives halving to log2 n mistakes.
    """

    name = "splitter"
    source = "the lower bound for halving"

    def served_by(self, game: Game) -> dict[str, str | None]:
        return {"advise": "advise_greedily"} if game.experts > 10 else {}

    def start(self, game: Game) -> None:
        if game.experts > 10:
            self.order, self.keys = np.zeros(game.experts), np.zeros(game.experts)
            return
        # In a Gray code, each split differs from the one before by one expert that changes sides.
        count = np.arange(2 ** (game.experts - 1))
        splits = count ^ (count >> 1)
        change = np.diff(splits)
        self.splits = shared(splits[1:], float)
        self.movers = shared(np.log2(abs(change)), np.int64)
        self.shifts = shared(2 * np.sign(change), float)

    @simd
    def advise(self, game: View, advice: Column) -> None:
        excess = -total(game.weights)  # of side 1 over side 0
        least, split, lighter = abs(excess), 0.0, 1.0
        for k in range(len(self.splits)):
            excess += self.shifts[k] * game.weights[self.movers[k]]
            evener = abs(excess) < least
            split, lighter = (
                where(evener, self.splits[k], split),
                where(evener, excess < 0, lighter),
            )
            least = minimum(abs(excess), least)
        for i in range(game.experts):
            rest = floor(0.5 * split)
            # Experts too light to count join the lighter side, so that no round is wasted.
            advice[i] = where(game.weights[i] < 1e-14, lighter, split - 2.0 * rest)
            split = rest

    @kernel
    def advise_greedily(self, game: View, advice: Column) -> None:
        for i in range(game.experts):
            self.keys[i] = -game.weights[i]
        argsort(self.keys, self.order)
        excess = 0.0
        for place in self.order:
            advice[int(place)] = excess < 0.0
            excess -= math.copysign(game.weights[int(place)], excess)


class PunishFavourite(Adversary):
    """Loss 1 to the heaviest expert alone, the lowest index on ties."""

    name = "punish-favourite"
    source = "folklore"
    deterministic = True
    losses = "binary"

    @simd
    def punish(self, game: View, losses: Column) -> None:
        top, n = largest(game.weights), game.experts
        if n > 128:  # in a long column it pays to stop at the favourite
            one_hot(first(game.weights, top), losses)
            return
        unspent = 1.0
        for i in range(n):
            heaviest = game.weights[i] == top
            losses[i], unspent = where(heaviest, unspent, 0.0), where(heaviest, 0.0, unspent)
