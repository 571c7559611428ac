"""Keeps a learner's weights fixed through each block of rounds. It still learns in every round."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.state import State
from ..errors import CannotPlay
from ..kernels import Column, kernel, shared, simd, where
from .feedback import Ask, Feedback
from .seats import Seat


@kernel
def _enter(game: State, blocks: Any) -> None:
    blocks.current = blocks.numbers[int(game.round)]


@simd
def _freeze(kept: Any, fresh: Column, out: Column) -> None:
    begins = kept.block != kept.current
    for i in range(len(out)):
        out[i] = kept.values[i] = where(begins, fresh[i], kept.values[i])
    kept.block = kept.current


class FrozenWeights(Feedback):
    """Feedback that changes the weights only as a block begins. `numbers` has each round's."""

    def __init__(self, seat: Seat, numbers: NDArray[np.int64]) -> None:
        if "announce" in seat.moves:
            raise CannotPlay(f"{seat}: it predicts without weights that a block could fix")
        super().__init__(seat)
        self._numbers, self._current = shared(numbers, float), seat.memory.slot()

    @property
    def is_late(self) -> bool:
        return True

    def begin_round(self) -> list[Step]:
        blocks: dict[str, Value] = {"numbers": self._numbers, "current": self._current}
        return [Step(_enter, [self.observed.fields, blocks])]

    def enter_block(self, number: int) -> None:
        self._current.values[:] = number

    def weigh(self, ask: Ask, out: Slot) -> list[Step]:
        slot, experts = self.seat.memory.slot, self.seat.game.experts
        # Who will sleep later in the block is not known.
        all_awake = self.observed.replace(awake=slot(1.0, experts), lead=self.observed["best"])
        fresh = slot(rows=experts)
        return [*ask(all_awake, fresh), self._freeze(fresh, out)]

    def in_force(self, scores: Slot) -> tuple[list[Step], Slot]:
        frozen = self.seat.memory.slot(rows=self.seat.game.experts)
        return [self._freeze(scores, frozen)], frozen

    def _freeze(self, fresh: Slot, out: Slot) -> Step:
        """The step that writes to `out` what `fresh` held when the block began."""
        slot = self.seat.memory.slot
        kept: dict[str, Value] = {"values": slot(rows=len(out.values)), "block": slot(np.nan)}
        return Step(_freeze, [kept | {"current": ReadOnly(self._current)}, ReadOnly(fresh), out])
