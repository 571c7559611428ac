"""The state of many matches side by side: one row per expert, one lane per match."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..core.players import Floats
from ..errors import InputError
from .lanes import WIDTH

MAX_BYTES = 4 * 2**30  # for one arena, so that a mistyped size is refused before it swaps
_ALIGNMENT = 64  # bytes: a cache line, and a register


def padded(lanes: int) -> int:
    """Whole registers, and one more where rows would otherwise share their cache sets."""
    if lanes == 1:
        return 1
    whole = -(-lanes // WIDTH) * WIDTH
    return whole + WIDTH if whole % 256 == 0 else whole


class Slot:
    """One number, shape (lanes,), or one column, shape (rows, lanes), for each match.

    Each entry takes the eight bytes of a float, so that all slots are copied alike as `values`.
    `typed` shows the entries of a column of another `dtype`.
    """

    def __init__(self, initial: NDArray[Any], lanes: int, content: Floats | None = None) -> None:
        self.given, self.dtype, self.lanes = initial, initial.dtype, lanes
        self.initial = np.zeros((*initial.shape, 1))
        self._as_typed(self.initial)[..., 0] = initial
        size = initial.size * padded(lanes)
        raw = np.empty(size + _ALIGNMENT // 8)
        skip = -raw.ctypes.data % _ALIGNMENT // 8
        self.address = raw.ctypes.data + 8 * skip
        self.storage = raw[skip : skip + size].reshape(*initial.shape, padded(lanes))
        self.storage[...] = self.initial if content is None else content
        self.values: Floats = self.storage[..., :lanes]

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (self.given, self.lanes, self.storage)

    def _as_typed(self, cells: Floats) -> NDArray[Any]:
        return cells.view(self.dtype)[..., :: 8 // self.dtype.itemsize]

    @property
    def typed(self) -> NDArray[Any]:
        return self._as_typed(self.values)


class ArraySlot(Slot):
    """An array of any shape for each match. Its cells lie together, as NumPy's functions like."""

    def __init__(self, initial: NDArray[Any], lanes: int, content: Floats | None = None) -> None:
        self.given, self.dtype, self.lanes = initial, initial.dtype, lanes
        self.storage = np.zeros((padded(lanes), -(-initial.nbytes // 8) or 1)).T
        self.address, self.values = self.storage.ctypes.data, self.storage[:, :lanes]
        self.typed[0] = initial
        self.initial = self.storage[:, :1].copy()
        self.storage[...] = self.initial if content is None else content

    def __reduce__(self) -> tuple[Any, ...]:
        return ArraySlot, (self.given, self.lanes, self.storage)

    @property
    def typed(self) -> NDArray[Any]:
        """The arrays, with the lanes first."""
        cells = self.values.T.view(self.dtype)[:, : self.given.size]
        return cells.reshape(self.lanes, *self.given.shape)


class Memory:
    """Hands out slots, and refuses at once a total that would not fit."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.slots: list[Slot] = []

    def slot(
        self, initial: ArrayLike = 0.0, rows: int | None = None, dtype: DTypeLike = float
    ) -> Slot:
        """A slot that holds `initial` in every lane, repeated over `rows` rows if given."""
        start = np.asarray(initial, dtype)
        start = start if rows is None else np.broadcast_to(start, rows)
        self.require(start.size)
        self.slots.append(Slot(start, self.lanes))
        return self.slots[-1]

    def block(self, initial: NDArray[Any]) -> ArraySlot:
        self.require(initial.nbytes // 8)
        self.slots.append(block := ArraySlot(initial, self.lanes))
        return block

    def require(self, rows: int) -> None:
        """Refuse if so many more rows would pass the limit."""
        size = 8 * rows * padded(self.lanes) + sum(slot.storage.nbytes for slot in self.slots)
        if size > MAX_BYTES:
            raise InputError(
                f"{self.lanes} matches of this size need over {size / 2**30:.1f} GiB of memory and "
                f"the limit is {MAX_BYTES >> 30} GiB; use fewer experts or copies"
            )
