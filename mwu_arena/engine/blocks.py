"""Keeps a learner's weights fixed through each block of rounds. It still learns in every round."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.state import State
from ..kernels import Column, kernel, shared, simd, where
from .record import Record


@kernel
def _enter(game: State, blocks: Any) -> None:
    blocks.current = blocks.numbers[int(game.round)]


@simd
def _freeze(kept: Any, fresh: Column, out: Column) -> None:
    begins = kept.block != kept.current
    for i in range(len(out)):
        out[i] = kept.values[i] = where(begins, fresh[i], kept.values[i])
    kept.block = kept.current


class FrozenWeights:
    """`numbers` has each round's block. It serves one arena."""

    def __init__(self, numbers: NDArray[np.int64]) -> None:
        self.numbers = shared(numbers, float)

    def enter(self, truth: Record) -> Step:
        self._memory, self.current = truth.memory, truth.memory.slot()
        return Step(_enter, [truth.fields, {"numbers": self.numbers, "current": self.current}])

    def freeze(self, fresh: Slot, out: Slot) -> Step:
        """The step that writes to `out` what `fresh` held when the block began."""
        slot = self._memory.slot
        kept: dict[str, Value] = {"values": slot(rows=len(out.values)), "block": slot(np.nan)}
        return Step(_freeze, [kept | {"current": ReadOnly(self.current)}, ReadOnly(fresh), out])
