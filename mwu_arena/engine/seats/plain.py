"""The seat of a player whose moves are plain Python. Each lane has its own copy of the player."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...core.game import Game
from ...core.players import Floats, Player
from ...core.view import View
from ...inspection.profile import Knowledge, Reads
from .base import PlayerSeat, put


class Diverged(BaseException):
    """The lanes that share a player no longer ask it the same. No player's `except` catches it."""


class PlainSeat(PlayerSeat):
    compiled = False
    bound_move = staticmethod(getattr)

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.copies = [self.player] * memory.lanes

    def started(self, key: int) -> Any:
        return self._starting(partial(self.starter.started, key))

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        return [self.in_python(move, _Move(self, move, sees, out))]


class SharedSeat(PlainSeat):
    """One copy of the player answers for all lanes, as long as all that it reads is the same."""

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        if self.profile.draws > Knowledge.UNKNOWN:
            raise Diverged
        self.copies, self.profile.on_trust = [self.player], True

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        self.key.values[:], self.copies[0] = keys, self.started(int(keys[0]))

    def players(self) -> list[Player]:
        self.player = self.copies[0]
        return []

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        return [self.in_python(move, _SharedMove(self, move, sees, out), lambda: 1)]


class _CommonFields(dict[str, Any]):
    """Lane 0's entry of each field, if all lanes agree."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields

    def __getitem__(self, name: str) -> Any:
        first, lanes = self.fields[name]
        if lanes.tobytes() != first.tobytes() * len(lanes):
            raise Diverged
        return first


def _diverge(*question: Any) -> None:
    raise Diverged


class _NotingFields(dict[str, Any]):
    """Notes the first read of each field, so that the later ones cost nothing."""

    def __init__(self, fields: dict[str, Any], move: str, reads: Reads) -> None:
        self.fields, self.move, self.reads = fields, move, reads

    def __missing__(self, name: str) -> Any:
        self[name] = value = self.fields[name]
        self.reads.add((self.move, name))
        return value


@dataclass
class _Move:
    """Asks each lane's copy for a move."""

    seat: PlainSeat
    move: str
    sees: Mapping[str, Value]
    out: Slot | None
    lanes: list[tuple[int, View, Any]] = field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lanes": []}  # views of slots do not survive a copy

    def _prepare(self) -> Iterator[tuple[int, View, Any]]:
        seat, move = self.seat, self.move
        slots = {name: it.slot for name, it in self.sees.items() if isinstance(it, ReadOnly)}
        for lane in range(seat.memory.lanes):
            fields = {name: slot.values[..., lane] for name, slot in slots.items()}
            for values in fields.values():
                values.setflags(write=False)
            fields = _NotingFields(fields, move, seat.profile.reads)
            simulate = (
                partial(seat.simulate, seat, lane) if seat.simulate and move != "wake" else None
            )
            target = None if self.out is None else self.out.values[:, lane]
            if move == "reveal" and target is not None:
                target = target.reshape(())
            yield lane, View(seat.game, fields, simulate), target

    def __call__(self) -> None:
        seat, move = self.seat, self.move
        self.lanes = self.lanes or list(self._prepare())
        clock: Any = self.sees["round"]
        played, horizon, method = clock.slot.values, seat.horizon, seat.moves[move]
        reseeds, bound = seat.starter.reseeds, seat.bound_move
        for lane, view, target in self.lanes:
            if played.item(lane) >= horizon:
                continue
            try:
                if reseeds:
                    key = int(seat.key.values[lane])
                    value = seat.starter.reseeded(key, bound(seat.copies[lane], method), view)
                else:
                    value = bound(seat.copies[lane], method)(view)
            except (Exception, SystemExit) as error:
                raise seat.raised(move, error, lane) from error
            if target is not None:
                try:
                    put(target, value)
                except ValueError as error:
                    raise seat.illegal(move, str(error), lane) from None


class _SharedMove(_Move):
    def _prepare(self) -> Iterator[tuple[int, View, Any]]:
        lane, view, target = next(super()._prepare())
        slots = {name: it.slot for name, it in self.sees.items() if isinstance(it, ReadOnly)}
        common = {name: (it.values[..., 0], it.values.T) for name, it in slots.items()}
        fields = _CommonFields(_NotingFields(common, self.move, self.seat.profile.reads))
        yield lane, View(self.seat.game, fields, view._simulate and _diverge), target

    def __call__(self) -> None:
        super().__call__()
        if self.out is not None:
            self.out.values[:, 1:] = self.out.values[:, :1]
