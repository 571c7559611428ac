"""The seat of a mixture. Each member has a seat of its own, and plays the lanes that drew it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...compiled.scalars import scramble
from ...core.game import Game
from ...core.players import Floats
from ...core.state import State
from ...kernels import Column, Number, simd, where
from .base import Seat


@simd
def _keep_time(game: State, member: Any) -> None:
    """To a member, the match is over in every lane that is not its own."""
    member.round = where(member.plays == 1.0, game.round, game.rounds)


@simd
def _copy_where(wanted: Number, source: Column, target: Column) -> None:
    for i in range(len(source)):
        target[i] = where(wanted == 1.0, source[i], target[i])


class MixedSeat(Seat):
    trusted = True  # each member's moves are checked as they are made

    def __init__(self, mixture: Any, members: list[Seat]) -> None:
        super().__init__("adversary", mixture.label)
        self.original, self.members, self.losses = mixture, members, mixture.losses
        self.compiled = all(member.compiled for member in members)

    def shape(self, game: Game) -> Game:
        shaped: Game = self.original.shape(game)
        return shaped

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        for member in self.members:
            member.sit(game, memory)
            self.moves |= member.moves
            self.profile.reads |= member.profile.reads
            self.profile.reads_more = max(self.profile.reads_more, member.profile.reads_more)
        self._clocks = [{"plays": memory.slot(), "round": memory.slot()} for _ in self.members]
        self._punishes = memory.slot()  # 1 in the lanes whose member posts losses
        order = ("punish", "advise") if game.name == "advice" else ("advise", "punish")
        self._first_move = next(it for it in ("wake", *order) if it in self.moves)

    @property
    def outside_generators(self) -> list[Any]:
        return [it for member in self.members for it in member.outside_generators]

    def drawn(self, keys: Floats, lanes: NDArray[np.int64]) -> NDArray[np.int64]:
        """The index of each lane's member."""
        coins = scramble(keys.astype(np.uint64)) / 2.0**64
        ends = np.cumsum(self.original.shares)[:-1]
        return np.asarray(np.searchsorted(ends, coins, side="right"))

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        drawn = self.drawn(keys, lanes)
        for index, (member, clock) in enumerate(zip(self.members, self._clocks, strict=True)):
            own = drawn == index
            clock["plays"].values[lanes] = own
            self._punishes.values[lanes[own]] = "punish" in member.moves
            member.simulate = self.simulate
            member.reset(keys[own], lanes[own])

    def members_of_lanes(self) -> NDArray[np.int64]:
        return np.asarray(np.argmax([it["plays"].values for it in self._clocks], axis=0))

    def post_losses(self, losses: Slot, out: Slot) -> Step:
        return Step(_copy_where, [self._punishes, losses, out])

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        assert out is not None
        steps, own = [], self.memory.slot(rows=len(out.values))
        if move == self._first_move:
            steps += [Step(_keep_time, [self.record.fields, clock]) for clock in self._clocks]
        for member, clock in zip(self.members, self._clocks, strict=True):
            if move in member.moves:
                round = clock["round"]
                member.record = self.record.replace(round=round)
                asked = member.steps(move, {**sees, "round": ReadOnly(round)}, own)
                if not member.trusted:
                    asked.append(member.check(move, member.record.fields, own))
                asked.append(Step(_copy_where, [ReadOnly(clock["plays"]), ReadOnly(own), out]))
                steps += [replace(step, clock=round) for step in asked]
        return steps
