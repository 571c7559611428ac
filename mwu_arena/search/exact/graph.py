"""The state graph of a learner: its nodes are merged states, and its edges are rounds."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...compiled.jit import compiled
from ...core.players import Floats
from ...engine.snapshot import Snapshot
from .expansion import Digests, Expander, Indices, best_of
from .moves import Moves

Edges = NDArray[np.int32]
TABLE_BYTES = 100  # for each state, with the room to grow


class TooLarge(Exception):
    """An exhaustive search would pass its limit of time or memory."""


class StateGraph:
    """States are numbered as they appear. With k moves, edge e is move e % k from state e // k.

    `identify` gives equal digests to the states that are to merge.
    """

    def __init__(
        self, expander: Expander, moves: Moves, identify: Callable[[Snapshot], Digests]
    ) -> None:
        self.expander, self.moves, self.identify = expander, moves, identify
        self.count, self._cells = 0, np.zeros((0, 3), np.uint64)
        self.targets = np.empty(0, np.int32)
        self.gains = np.empty(0)  # the regret that each edge adds

    def add(self, states: Snapshot) -> tuple[Edges, Snapshot]:
        """Each state's number, and the states that are new."""
        needed = self.count + len(states)
        if 3 * needed > 2 * len(self._cells):
            old = self._cells[self._cells[:, 2] > 0]
            self._cells = np.zeros((1 << (2 * needed).bit_length(), 3), np.uint64)
            _look_up(self._cells, old[old[:, 2].argsort(), :2].T.copy(), 0)
        numbers, new = _look_up(self._cells, self.identify(states), self.count)
        self.count += len(new)
        return numbers, states[new]

    def play(
        self, states: Snapshot, ranks: Indices | None, parents: Indices, chosen: Indices
    ) -> tuple[Snapshot, Floats, Floats]:
        """Where some moves lead from some states, the learner's losses, and the rises of m*."""
        moves, before = self.moves, states[parents]
        if ranks is None:
            posted = moves.posted.take(chosen, axis=1)
        else:
            posted = moves.posted.take(ranks.take(parents, axis=1) * len(moves) + chosen)
        after, paid = self.expander.play(before, posted, moves.outcomes[chosen])
        return after, paid, best_of(after) - best_of(before)

    def expand(
        self, states: Snapshot, progress: Callable[[float], object], spare: float = math.inf
    ) -> Snapshot:
        """Add the edges of the next states in line, and give the new states that they lead to."""
        expander = self.expander
        size, ranks, found = len(states) * len(self.moves), expander.ranks(states, self.moves), []
        targets, gains = np.empty(size, np.int32), np.empty(size)
        for first in range(0, size, expander.lanes):
            end = min(first + expander.lanes, size)
            parents, chosen = np.divmod(np.arange(first, end, dtype=np.int32), len(self.moves))
            after, paid, rise = self.play(states, ranks, parents, chosen)
            gains[first:end] = paid - rise
            targets[first:end], new = self.add(after)
            found.append(new)
            spare -= len(new) * (2 * expander.state_bytes + TABLE_BYTES)
            if spare < 0:
                raise TooLarge
            progress(end / size)
        self.targets, self.gains = np.append(self.targets, targets), np.append(self.gains, gains)
        return Snapshot.joined(found)


@compiled
def _look_up(cells: NDArray[np.uint64], digests: Digests, count: int) -> tuple[Edges, Indices]:
    """Open addressing. A cell is a digest and its number plus one, or zeros while it is free."""
    numbers, new = np.empty(digests.shape[1], np.int32), np.empty(digests.shape[1], np.int64)
    mask, added = len(cells) - 1, 0
    for i in range(digests.shape[1]):
        low, high = digests[0, i], digests[1, i]
        place = np.int64(low) & mask
        while cells[place, 2] and (cells[place, 0] != low or cells[place, 1] != high):
            place = (place + 1) & mask
        if not cells[place, 2]:
            new[added] = i
            added += 1
            cells[place, 0], cells[place, 1], cells[place, 2] = low, high, count + added
        numbers[i] = cells[place, 2] - 1
    return numbers, new[:added]
