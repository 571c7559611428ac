"""The hard cases of the literature. All of them ignore the learner."""

import math
from typing import Annotated, Any

import numpy as np

from ..core.game import Game
from ..core.parameters import Count
from ..core.players import Adversary
from ..core.view import View
from ..errors import CannotPlay
from ..kernels import Column, argsort, at, coin, exp, floor, kernel, log, simd, where


class Rank(Adversary):
    """Ranks the experts by loss; a fair coin gives loss 1 to the listed `ranks` or to the rest.

    The leader has rank 1, and ties go by index. The default is the odd ranks, the "comb". Every
    learner expects a loss of T / 2, so regret measures the adversary alone.
    """

    name = "rank"
    source = "the comb of Gravin, Peres and Sivan"
    oblivious = True
    losses = "binary"
    ranks: list[Count] | None = None

    def start(self, game: Game) -> None:
        if self.ranks and max(self.ranks) > game.experts:
            raise CannotPlay(f"there is no rank {max(self.ranks)} among {game.experts} experts")
        every = np.arange(1, game.experts + 1)
        self.listed = np.isin(every, self.ranks or every[::2]).astype(float)
        self.order = np.zeros(game.experts)

    def served_by(self, game: Game) -> dict[str, str | None]:
        return {"punish": "punish_after_sorting"} if game.experts > 256 else {}

    @simd
    def punish(self, game: View, losses: Column) -> None:
        side = where(coin(self.key, game.round, 0) < 0.5, 1.0, 0.0)
        for i in range(game.experts):
            own, ahead = game.totals[i], 0.0
            for j in range(i):
                ahead += game.totals[j] <= own
            for j in range(i + 1, game.experts):
                ahead += game.totals[j] < own
            losses[i] = at(self.listed, ahead) == side

    @kernel
    def punish_after_sorting(self, game: View, losses: Column) -> None:
        side = coin(self.key, game.round, 0) < 0.5
        argsort(game.totals, self.order)
        for ahead in range(game.experts):
            losses[int(self.order[ahead])] = self.listed[ahead] == side


class LoopThenLine(Adversary):
    """Two equal teams lose in turn; then for the last `line` rounds all lose but expert 0.

    Unless given, the line lasts while it costs tuned Hedge more a round than the loop does. That
    forces nearly all of Hedge's bound, sqrt(T ln n / 2).
    """

    name = "loop-then-line"
    source = "Gravin, Peres and Sivan (2017)"
    min_experts = 2
    oblivious = deterministic = needs_rounds = True
    losses = "binary"
    line: Annotated[int, "[0, inf)"] | None = None

    def start(self, game: Game) -> None:
        if self.line is not None:
            self.loop = max(game.horizon - self.line, 0)
            return
        eta = math.sqrt(8 * math.log(game.experts) / game.horizon)
        in_the_loop = math.tanh(eta / 2) / 4
        line = math.log((game.experts - 1) * (1 / in_the_loop - 1)) / eta
        self.loop = 2 * max(int((game.horizon - line) / 2), 0)  # so that the teams end level

    @simd
    def punish(self, game: View, losses: Column) -> None:
        looping, team = game.round < self.loop, game.round - 2.0 * floor(0.5 * game.round)
        for i in range(game.experts):
            losses[i] = where(looping, team == i % 2, i > 0)


class FlipFlopData(Adversary):
    """Two experts whose gap L1 - L2 stays near 0, 3/2, t**0.4 or t**0.6, for `case` 1 to 4.

    The first losses are (1, 0), or (1/2, 0) in case 1, which therefore plays only `losses`. Each
    later round is (1, 0) or (0, 1). Case 1 is the worst for follow-the-leader; the rest are easy.
    """

    name = "flipflop-data"
    source = "after de Rooij, van Erven, Grünwald and Koolen (2014)"
    min_experts = max_experts = 2
    oblivious = deterministic = True
    losses = "unit"
    case: Annotated[int, "[1, 4]"] = 1

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self.losses = "unit" if self.case == 1 else "binary"

    def start(self, game: Game) -> None:
        self.opening = 0.5 if self.case == 1 else 1.0
        self.factor, self.power = [(0.0, 0.0), (1.5, 0.0), (1.0, 0.4), (1.0, 0.6)][self.case - 1]

    @simd
    def punish(self, game: View, losses: Column) -> None:
        target = self.factor * exp(self.power * log(game.round + 1.0))
        widens = game.totals[0] - game.totals[1] < target
        losses[0] = where(game.round == 0.0, self.opening, widens)
        losses[1] = (game.round > 0.0) & ~widens
