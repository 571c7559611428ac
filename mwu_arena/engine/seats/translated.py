"""The seat of a player with `compiled = True`: its plain methods run as kernels."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...compiled.from_numpy.unlike import Unlike
from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...core.game import Game
from ...core.players import Floats, Player
from ...inspection.audit import MoveAudit, Shadow, reworded
from ...inspection.trial import Trial
from .base import PlayerSeat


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
        self.shadow = Shadow(self, self.form, self.own)

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        super().reset(keys, lanes)
        for lane in lanes.tolist():
            self.shadow.load(self.copies[lane], lane)

    def players(self) -> list[Player]:
        for lane, player in enumerate(self.copies):
            self.form.unload(self.own, player, lane)
        return self.copies

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        slots = {name: it.slot for name, it in sees.items() if isinstance(it, ReadOnly)}
        audit, blame = MoveAudit(self.shadow, move, slots, out), partial(self._blamed, move)
        return [self.form.step(move, self.own, sees, out, blame, audit)]

    def _blamed(self, move: str, error: Exception) -> Exception:
        if not isinstance(error, Unlike):
            return self.raised(move, error)
        rounds = self.record["round"].values
        playing = rounds[rounds < self.horizon]
        return reworded(self, move, error, f" in round {playing.max(initial=0) + 1:.0f}")
