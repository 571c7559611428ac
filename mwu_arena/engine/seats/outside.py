"""The seat of an adversary whose moves the caller makes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiled.memory import Memory, Slot
from ...compiled.program import Program, ReadOnly, Step, Value
from ...core.game import Game
from ...errors import IllegalMove, InputError
from .. import rules
from .base import Seat, put


class OutsideAdversary(Seat):
    """It plays what was written into its slots, which have the lanes on their last axis.

    `posted` holds the advice or the losses, `truth` the outcome, and `awake` who takes part.
    """

    replies_after_draw = True

    def __init__(self, losses: str | None = None) -> None:
        super().__init__("adversary", "outside")
        self.losses = losses

    def shape(self, game: Game) -> Game:
        return replace(
            game, losses=self.losses or ("binary" if game.name == "advice" else "signed")
        )

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.posted, self.truth = memory.slot(rows=game.experts), memory.slot(rows=1)
        self.awake = memory.slot(1.0, rows=game.experts)
        self.moves = {"punish": "posted"}
        if game.name == "advice":
            self.moves = {"advise": "posted", "reveal": "truth"}
        if game.sleepy:
            self.moves["wake"] = "awake"

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        assert out is not None
        return [Step(rules.copy, [ReadOnly(getattr(self, self.moves[move])), out])]

    def play(self, program: Program, what: str, values: Any) -> None:
        """Post lane 0's "advice", "losses", "outcome" or one "loss" for all, and run a program."""
        if what == "loss" and type(values) is float:
            self.posted.values.fill(values)
        else:
            target = self.truth.values[0, ..., 0] if what == "outcome" else self.posted.values[:, 0]
            try:
                put(target, np.full(target.shape, values) if what == "loss" else values)
            except ValueError as error:
                raise InputError(f"{what}: got {error}") from None
        try:
            program.run()
        except IllegalMove as error:
            if error.role != "adversary":
                raise
            raise InputError(f"{what}: got {error.entry}") from None
