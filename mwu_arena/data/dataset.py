"""The rounds of a table, ready to play."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core.game import Game
from ..output.replay import Summary

ASLEEP = -1  # in a table of symbols; a table of numbers has NaN


def is_gap(cells: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(cells == ASLEEP if cells.dtype.kind == "i" else np.isnan(cells))


class Pending(NamedTuple):
    """The rows that have advice and no outcome."""

    places: NDArray[np.int64]
    rows: NDArray[np.int64]
    values: NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Summary):
    """`values` has a row per round and a column per expert. A symbol is its place in `symbols`."""

    values: NDArray[Any]
    outcomes: NDArray[Any]  # zeros in a matrix of losses
    rows: NDArray[np.int64]  # each round's number among the rows that are not empty, from 1
    places: NDArray[np.int64]  # and its place among them in the order of play, from 0
    firsts: NDArray[np.int64]  # for each place, the first with the same key
    pending: Pending

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # nothing writes to it, so all matches share one

    @property
    def game(self) -> Game:
        """The game that plays all of it."""
        name = "advice" if self.kind == "symbols" else "losses"
        return Game(name, len(self.experts), self.rounds, max(len(self.symbols), 2))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that play depends on; names and spelling are no part of it."""
        digest = hashlib.sha256(repr((self.kind, self.loss, self.values.shape)).encode())
        digest.update(self.values.data)
        digest.update(self.outcomes.data)
        return digest.hexdigest()[:16]

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(np.fmin.reduce(self.values, None)), float(np.fmax.reduce(self.values, None))
