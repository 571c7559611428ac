"""Regret against each kind of comparator, in memory that does not grow with T."""

from typing import Any

import numpy as np

from ..compiled.program import ReadOnly, Step, Value
from ..core.comparators import Comparator
from ..core.players import Floats
from ..core.state import State
from ..kernels import Column, maximum, minimum, simd
from .measures import Measure
from .record import Record


@simd
def _shifting(game: State, kept: Any) -> None:
    """Row s holds the least loss of a sequence with at most s switches, by its last expert."""
    n, table, with_fewer = game.experts, kept.table, np.inf
    for first in range(0, len(table), n):
        lowest = np.inf
        for i in range(n):
            lowest = minimum(table[first + i], lowest)
            table[first + i] = minimum(table[first + i], with_fewer) + game.losses[i]
        with_fewer = lowest


@simd
def _interval(game: State, kept: Any) -> None:
    """Kadane's rule: the best run that ends now extends the last one, or is empty."""
    most = kept.most
    for i in range(game.experts):
        kept.table[i] = maximum(kept.table[i] + (game.paid - game.losses[i]), 0.0)
        most = maximum(kept.table[i], most)
    kept.most = most


@simd
def _swap(game: State, kept: Any, played: Column) -> None:
    n = game.experts
    for i in range(n):
        share, own = played[i], game.losses[i]
        for j in range(n):
            kept.table[i * n + j] += share * (own - game.losses[j])


def rows_needed(comparator: Comparator, experts: int, rounds: int) -> int:
    """How many numbers a match keeps for this regret."""
    tables = {"shifting": min(comparator.switches, rounds - 1) + 1, "interval": 1, "swap": experts}
    return experts * tables.get(comparator.name, 0)


class Regret(Measure):
    """The regret against one comparator."""

    def __init__(self, comparator: Comparator) -> None:
        self.comparator = comparator

    def steps(self, truth: Record) -> list[Step]:
        game, self._truth = truth.game, truth
        rows = rows_needed(self.comparator, game.experts, truth.horizon)
        truth.memory.require(rows)
        self._table, self._most = truth.memory.slot(rows=rows), truth.memory.slot()
        kept: dict[str, Value] = {"table": self._table, "most": self._most}
        played = ReadOnly(truth["announcement" if game.name == "losses" else "weights"])
        return {
            "shifting": [Step(_shifting, [truth.fields, kept])],
            "interval": [Step(_interval, [truth.fields, kept])],
            "swap": [Step(_swap, [truth.fields, kept, played])],
        }.get(self.comparator.name, [])

    def values(self) -> Floats:
        n, table, loss = self._truth.game.experts, self._table.values, self._truth["loss"].values
        match self.comparator.name:
            case "shifting":
                value = loss - table[-n:].min(axis=0)
            case "interval":
                value = self._most.values.copy()
            case "swap":  # cumsum adds in one order, however many lanes there are
                value = table.reshape(n, n, -1).max(axis=1).cumsum(axis=0)[-1]
            case _:
                value = loss - np.sort(self._truth["totals"].values, 0)[self.comparator.rank(n) - 1]
        return np.asarray(value)
