"""Adversaries that answer the learner with losses of any size in [-1, 1]."""

import math
from typing import Annotated, Any

import numpy as np

from ..core.game import Game
from ..core.players import Adversary
from ..core.view import View
from ..errors import CannotPlay, InputError
from ..kernels import Column, anywhere, coin, dot, maximum, shared, simd, where


class Signed(Adversary):
    """A loss for each expert with more than 1 / n of the announcement, and a gain for the others.

    Each has a size of its own, uniform on [0, 1].
    """

    name = "signed"
    source = "the range of Mądry, 6.S978 lecture 9 (2015), Theorem 3"
    games = ("losses",)
    losses = "signed"

    @simd
    def punish(self, game: View, losses: Column) -> None:
        key, round = self.key, game.round
        even = (1.0 + 1e-12) / game.experts  # rounding must not lift an even share above 1 / n
        for i in range(game.experts):
            size = coin(key, round, i)
            losses[i] = where(game.announcement[i] > even, size, -size)


class MatrixGame(Adversary):
    """The column of `matrix` that costs the announcement most, the first on ties.

    The matrix has a row of losses for each expert. Unless given, it has 8 columns and entries
    sin(i j), counting from 1. The learner's mean loss exceeds the value of the zero-sum game by at
    most regret / T, and so does the worst case of its mean announcement.
    """

    name = "matrix-game"
    source = "Freund and Schapire (1999)"
    games = ("losses",)
    deterministic = True
    losses = "signed"
    matrix: list[list[Annotated[float, "[-1, 1]"]]] | None = None

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if self.matrix and len(set(map(len, self.matrix))) > 1:
            raise InputError("the rows of matrix differ in length; write it like [[0,1],[1,0]]")
        if self.matrix and min(map(min, self.matrix)) >= 0:
            self.losses = "unit"

    def start(self, game: Game) -> None:
        matrix = self.matrix or np.sin(np.outer(np.arange(1, game.experts + 1), np.arange(1, 9)))
        if len(matrix) != game.experts:
            raise CannotPlay(f"matrix has {len(matrix)} rows for {game.experts} experts")
        self.columns = shared(np.transpose(matrix), float)

    @simd
    def punish(self, game: View, losses: Column) -> None:
        most = -math.inf
        for j in range(len(self.columns)):
            cost = dot(game.announcement, self.columns[j])
            if anywhere(cost > most):
                for i in range(game.experts):
                    losses[i] = where(cost > most, self.columns[j, i], losses[i])
                most = maximum(cost, most)
