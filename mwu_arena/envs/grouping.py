"""Sorts a large vector environment's lanes by the member of the mixture that they have drawn.

A member skips each register of eight lanes in which it has no match. In the copies' own order it
has one in nearly all of them, and so plays every copy.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import compiled
from ..compiled.memory import Slot
from ..engine.seats.mixed import MixedSeat
from .core import Core

_FEWEST_COPIES = 1024  # with fewer, putting the answers back in order costs what sorting saves


class Grouping:
    """While it lasts, copy i of the environment is lane `lanes[i]` of the core."""

    def __init__(self, core: Core) -> None:
        seat: Any = core.arena.adversary
        self._core, self._copies = core, np.argsort(seat.members_of_lanes(), kind="stable")
        self.lanes = np.argsort(self._copies)
        self._move(self._copies)

    @staticmethod
    def pays(core: Core) -> bool:
        """Whether there are enough copies, and a mixture whose state all lies in slots."""
        seat = core.arena.adversary
        if core.arena.lanes < _FEWEST_COPIES or not isinstance(seat, MixedSeat):
            return False
        return len(seat.members) > 1 and all(it.compiled and not it.copies for it in seat.members)

    def _move(self, sources: NDArray[np.int64]) -> None:
        for slot in self._core.arena.memory.slots:
            slot.values[...] = slot.values.take(sources, axis=-1)

    def undo(self) -> None:
        self._move(self.lanes)

    def by_lane(self, actions: NDArray[Any]) -> NDArray[Any]:
        return actions.take(self._copies, axis=0)

    def by_copy(self, slot: Slot, dtype: Any) -> NDArray[Any]:
        """A slot's rows, as a new array."""
        out = np.empty(slot.values.shape, dtype)
        _gather(slot.storage, self.lanes.view(np.uint64), out)
        return out


@compiled
def _gather(rows: NDArray[np.float64], lanes: NDArray[np.uint64], out: NDArray[Any]) -> None:
    for row in range(len(out)):
        for i in range(len(lanes)):
            out[row, i] = rows[row, lanes[i]]
