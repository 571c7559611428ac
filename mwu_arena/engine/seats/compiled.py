"""The seat of a player whose moves are kernels. Its state lives in slots."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.bytecode import is_built_in, names_all_it_reads, names_reached
from ...compiled.diagnosis import misshapen
from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...core.game import Game
from ...core.players import Floats
from ...core.state import FIELDS
from ...errors import InputError, PlayerError
from ...inspection.profile import Reads
from .. import rules
from .base import PlayerSeat

# What a kernel is taken to read if we cannot tell. A use of its draws shows when it is replayed.
_BUT_DRAWS = tuple(FIELDS.keys() - {"draw", "suffered"})


class CompiledSeat(PlayerSeat):
    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        player = self.player
        self.trusted = is_built_in(type(player))  # the tests check these moves
        # One `start` serves all lanes, unless it draws.
        if self.profile.draws_in_start:
            self.copies = [player] * memory.lanes
        self.kernels = {move: getattr(player, it).__func__ for move, it in self.moves.items()}
        reads: Reads = set()
        for move, kernel in self.kernels.items():
            unseen = () if is_built_in(kernel) or names_all_it_reads(kernel) else _BUT_DRAWS
            reads |= {(move, name) for name in (*names_reached(kernel), *unseen)}
        self.profile.read_off_kernels(reads)
        self.require_told(name for _, name in reads if not hasattr(player, name))
        arrays = (name for name, it in vars(player).items() if isinstance(it, np.ndarray))
        self.fields: dict[str, Any] = {}
        for name in sorted({*arrays, *(name for _, name in reads)}):
            if (field := self._field(name, getattr(player, name, None))) is not None:
                self.fields[name] = field

    def _field(self, name: str, value: Any) -> Value | None:
        """What kernels see as `self.<name>`, if that is a number or an array."""
        if isinstance(value, int | np.integer | np.bool_):
            return int(value)
        if isinstance(value, np.ndarray) and not value.flags.writeable:
            if value.ndim not in (1, 2) or not value.flags.c_contiguous:
                raise InputError(f"{self}: self.{name} must be contiguous, with one or two axes")
            return value
        if not isinstance(value, float | np.floating | np.ndarray):
            return None
        array = np.asarray(value)
        if array.ndim > 1 or array.dtype.kind not in "fiub" or array.itemsize > 8:
            raise InputError(f"{self}: self.{name} must be one row of numbers, or be shared()")
        for other in self.slots:
            if np.shares_memory(array, getattr(self.player, other)):
                raise InputError(f"{self}: self.{name} and self.{other} are one array; copy it")
        self.slots[name] = self.memory.slot(array, dtype=array.dtype if array.ndim else float)
        return self.slots[name]

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        super().reset(keys, lanes)
        for lane in lanes if self.copies else ():
            for name, held in self.fields.items():
                value = getattr(self.copies[lane], name)
                if isinstance(held, Slot) and np.shape(value) == held.values.shape[:-1]:
                    held.typed[..., lane] = value
                elif not np.array_equal(value, held):
                    raise PlayerError(
                        f"{self}: start drew self.{name} at random, but matches share its ints, "
                        "shared() tables and arrays' lengths; keep draws in floats or arrays"
                    )

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        kernel = self.kernels[move]
        if not self.trusted and (fault := misshapen(kernel, out is not None)):
            raise PlayerError(f"{self._place(0)}: {move} {fault}")
        own = self.fields | {"key": ReadOnly(self.key)}
        step = partial(Step, kernel, blame=partial(self.raised, move), checked=not self.trusted)
        if out is None:
            return [step([own, sees])]
        if is_built_in(kernel):
            return [step([own, sees, out])]
        # Like a plain method, it starts from zeros and does not see its own move in `game`.
        draft = self.memory.slot(rows=len(out.values))
        return [
            Step(rules.clear, [draft]),
            step([own, sees, draft]),
            Step(rules.copy, [draft, out]),
        ]
