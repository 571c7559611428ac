"""Strategies of a few phases, and the adversary that plays them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.game import Game
from ...core.players import Adversary, Floats
from ...core.view import View
from ...kernels import (
    Column,
    Number,
    anywhere,
    at,
    coin,
    dot,
    first,
    floor,
    helper,
    largest,
    simd,
    smallest,
    where,
)

# Who is right in a round. The first six kinds pick one expert, and the rest pick a set.
EXPERT, ROTATION, DUEL, PROBE, LIGHTEST, HEAVIEST = range(6)
CLASS, FIRST, LIGHT, LEADERS, BALANCED, COINS, RAMP, PAIR = range(6, 14)
MOST_PHASES = 6


class LossPattern(NamedTuple):
    """The experts that `kind` picks, from its numbers a and b, are right and the others lose."""

    kind: int
    a: int = 0
    b: int = 1
    inverted: bool = False  # the picked experts lose, and the others are right
    contrarian: bool = False  # whichever of the two camps the learner favours loses
    size: float = 1.0  # of a loss
    outcome: int = -1  # in `advice`; at -1 a coin decides between 0 and 1


NOBODY_LOSES = LossPattern(CLASS)


class Segment(NamedTuple):
    """From round `start` on: `up` rounds of one move, then `down` of the other, and so on."""

    start: int
    move: LossPattern
    other: LossPattern = NOBODY_LOSES
    up: int = 1
    down: int = 0


Segments = tuple[Segment, ...]
_MOVE = len(LossPattern._fields)
_PHASE = 3 + 2 * _MOVE


def encoded(strategy: Segments) -> Floats:
    """A strategy as a column of numbers. One more phase than a search makes can end it early."""
    column = np.full((MOST_PHASES + 1, _PHASE), np.inf)
    column[: len(strategy)] = [(it.start, it.up, it.down, *it.move, *it.other) for it in strategy]
    return column.ravel()


def decoded(phases: Sequence[Any]) -> Segments:
    """A strategy from its form in JSON."""
    return tuple(
        Segment(start, LossPattern(*a), LossPattern(*b), *wave) for start, a, b, *wave in phases
    )


@helper
def _modulo(x: Number, period: Number) -> Number:
    return x - period * floor(x / period)


@helper
def _look_up_move(self: Any, game: View) -> Number:
    """Put this round's move into `self.move`, and give the number of its wave."""
    start, up, down = self.phases[0], self.phases[1], self.phases[2]
    for base in range(_PHASE, len(self.phases), _PHASE):
        begun = game.round >= self.phases[base]
        start = where(begun, self.phases[base], start)
        up, down = (
            where(begun, self.phases[base + 1], up),
            where(begun, self.phases[base + 2], down),
        )
    waves = floor((game.round - start) / (up + down))
    rising = game.round - start - waves * (up + down) < up
    for base in range(0, len(self.phases), _PHASE):
        current = self.phases[base] == start
        if anywhere(current):
            for k in range(_MOVE):
                entry = where(rising, self.phases[base + 3 + k], self.phases[base + 3 + _MOVE + k])
                self.move[k] = where(current, entry, self.move[k])
    return waves


@helper
def _pick_expert(self: Any, game: View, weights: Column, waves: Number) -> Number:
    kind, a, b = self.move[0], self.move[1], self.move[2]
    # A probe goes by past draws alone. It alternates while the learner suffers, and otherwise
    # drifts towards the totals at which the learner changes its mind.
    self.side = where(self.spared == 1.0, self.side, 1.0 - self.side)
    self.spared = game.suffered == 0.0
    expert = where((kind == PROBE) & (self.side == 1.0), b, a)
    if anywhere(kind == ROTATION):
        expert = where(kind == ROTATION, _modulo(a + waves, b), expert)
    if anywhere(kind == DUEL):
        expert = where((kind == DUEL) & (at(weights, a) > at(weights, b)), b, expert)
    if anywhere(kind == LIGHTEST):
        expert = where(kind == LIGHTEST, first(weights, smallest(weights)), expert)
    if anywhere(kind == HEAVIEST):
        expert = where(kind == HEAVIEST, first(weights, largest(weights)), expert)
    return expert


@helper
def _mark_losers(self: Any, game: View, weights: Column, lost: Column) -> None:
    expert = _pick_expert(self, game, weights, _look_up_move(self, game))
    kind, a, b, n = self.move[0], self.move[1], self.move[2], game.experts
    residue = 0.0
    for i in range(n):
        lost[i] = where(kind == CLASS, residue != a, where(kind == FIRST, a <= i, expert != i))
        residue = where(residue + 1.0 == b, 0.0, residue + 1.0)
    if anywhere(kind > FIRST):
        heavy, excess = 0.5 * largest(weights), 0.0
        for i in range(n):
            lighter_camp = excess <= 0.0
            excess += where(lighter_camp, weights[i], -weights[i])
            entry = where(kind == LIGHT, weights[i] >= heavy, lost[i])
            entry = where(kind == LEADERS, game.totals[i] > game.best, entry)
            lost[i] = where(kind == BALANCED, lighter_camp, where(kind == RAMP, i / n, entry))
    if anywhere(kind == PAIR):
        for i in range(n):
            lost[i] = where(kind == PAIR, (a != i) & (b != i), lost[i])
    if anywhere(kind == COINS):
        for i in range(n):
            lost[i] = where(kind == COINS, coin(1.0, game.round, i) < 0.5, lost[i])
    if anywhere(self.move[3] == 1.0):
        for i in range(n):
            lost[i] = abs(self.move[3] - lost[i])


class Phased(Adversary):
    """Plays a strategy. Its coins are fixed, so every repeat meets the same adversary."""

    deterministic = True

    def __init__(self, strategy: Segments, losses: str) -> None:
        self.strategy, self.losses = strategy, losses

    @property
    def label(self) -> str:
        return "attack"

    def start(self, game: Game) -> None:
        self.phases, self.move = encoded(self.strategy), np.zeros(_MOVE)
        self.trust = np.zeros(game.experts)
        self.truth = self.wrong = self.side = self.spared = 0.0
        self.lowest = -1 if self.losses == "signed" else 0

    @simd
    def advise(self, game: View, advice: Column) -> None:
        _mark_losers(self, game, game.weights, advice)
        self.truth = where(self.move[6] < 0.0, coin(0.0, game.round, 0) < 0.5, self.move[6])
        self.wrong = where(self.truth == 0.0, 1.0, 0.0)
        for i in range(game.experts):
            advice[i] = where(advice[i] == 0.0, self.truth, self.wrong)

    @simd
    def reveal(self, game: View, outcome: Column) -> None:
        is_favoured = at(game.announcement, self.truth) > at(game.announcement, self.wrong)
        outcome[0] = where((self.move[4] == 1.0) & is_favoured, self.wrong, self.truth)

    @simd
    def punish(self, game: View, losses: Column) -> None:
        for i in range(game.experts):  # the weights rank the experts that a vote leaves out
            self.trust[i] = game.announcement[i] + 2.0**-10 * game.weights[i]
        _mark_losers(self, game, self.trust, losses)
        swapped = (self.move[4] == 1.0) & (dot(game.announcement, losses) < 0.5)
        for i in range(game.experts):
            size = self.move[5] * where(swapped, 1.0 - losses[i], losses[i])
            losses[i] = self.lowest + (1 - self.lowest) * size
