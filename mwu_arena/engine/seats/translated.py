"""The seat of a player with `compiled = True`: its plain methods run as kernels."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...compiled.memory import Memory, Slot
from ...compiled.program import Step, Value
from ...game import Game
from ...players import Floats, Player
from .base import PlayerSeat
from .trial import Trial


class TranslatedSeat(PlayerSeat):
    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.copies = [self.player] * memory.lanes
        trial = Trial(self)
        self.profile.read_off_kernels(trial.reads)
        self.form = trial.form()
        slots = self.form.allocate(memory)
        self.slots = {name: it for name, it in slots.items() if name in (*self.form.state, "rng")}
        self.own = slots | trial.tables

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        super().reset(keys, lanes)
        for lane in lanes.tolist():
            self.form.load(self.own, self.copies[lane], lane)

    def players(self) -> list[Player]:
        for lane, player in enumerate(self.copies):
            for name in self.form.state:
                value = self.form.held(self.own, name, lane)
                setattr(player, name, value if value.ndim else value.item())
        return self.copies

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        return [self.form.step(move, self.own, sees, out, partial(self.raised, move))]
