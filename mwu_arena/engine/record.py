"""The fields of `State` for a batch of matches."""

from dataclasses import dataclass, replace
from typing import Self

from ..compiled.memory import Memory, Slot
from ..compiled.program import ReadOnly, Value
from ..core.game import Game
from ..core.players import Floats
from ..core.state import FIELDS, SETTINGS

TOTALS = {
    "loss": "loss",
    "realized_loss": "realized_loss",
    "best_expert_loss": "best",
    "regret": "regret",
}
_NO_HORIZON = 2**52  # no match gets this far, and a float still counts every round up to it


def horizon_of(game: Game) -> int:
    return game.rounds or _NO_HORIZON


@dataclass(frozen=True)
class Record:
    """A slot for each field. The truth is a record, and so is what each seat is told."""

    game: Game
    memory: Memory
    slots: dict[str, Slot]
    withheld: frozenset[str] = frozenset()  # from a player's view

    @classmethod
    def blank(cls, game: Game, memory: Memory, follows_weights: bool = False) -> Self:
        """A record of no rounds. If it `follows_weights`, the announcement is the weights."""
        memory.require(6 * game.experts + game.options)
        initial = {"awake": 1.0, "weights": 1 / game.experts}
        twins = {"announcement": "weights"} if follows_weights else {}
        twins |= {} if game.sleepy else {"lead": "best"}
        slots = {
            name: memory.slot(initial.get(name, 0.0), it.rows and getattr(game, it.rows))
            for name, it in FIELDS.items()
            if name not in twins
        }
        return cls(game, memory, slots | {name: slots[twin] for name, twin in twins.items()})

    def __getitem__(self, name: str) -> Slot:
        return self.slots[name]

    def replace(self, **slots: Slot) -> Self:
        """The same record, but with other slots for some fields."""
        return replace(self, slots=self.slots | slots)

    @property
    def horizon(self) -> int:
        return horizon_of(self.game)

    @property
    def settings(self) -> dict[str, Value]:
        return {name: getattr(self.game, name) for name in SETTINGS} | {"rounds": self.horizon}

    @property
    def fields(self) -> dict[str, Value]:
        """The argument `game` of the engine's kernels."""
        return self.settings | self.slots

    def view(self, advice: bool) -> dict[str, Value]:
        """The argument `game` of a player's move, with the fields of `advice` if asked for."""
        hidden = ["referee"] if advice else ["referee", "players of advice"]
        names = (name for name, it in FIELDS.items() if it.seen_by not in hidden)
        shown = (name for name in names if name not in self.withheld)
        return self.settings | {name: ReadOnly(self.slots[name]) for name in shown}

    def figures(self) -> dict[str, Floats]:
        """Each match's totals so far, under the names that users see."""
        return {name: self[field].values.copy() for name, field in TOTALS.items()}
