"""The state of a match, as one table of fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from .game import Game

Phase = Literal["wake", "weigh", "advise", "announce", "reply", "draw", "pay", "learn", "tally"]
FIELDS: dict[str, "Field"] = {}


@dataclass
class Field:
    """A number for each match or, with `rows`, an entry for each of the experts or options."""

    settled_in: Phase
    seen_by: Literal["players", "players of advice", "referee"] = "players"
    rows: Literal["experts", "options"] | None = None
    kind: type = float  # as a plain method reads it; kernels read floats
    feedback: Literal["full", "bandit"] | None = None  # the least that tells it, if it tells a loss

    def __set_name__(self, owner: type, name: str) -> None:
        kind, is_number = self.kind, self.rows is None

        def read(state: "State") -> Any:
            try:
                values = state._fields[name]
            except KeyError:
                raise not_visible(name) from None
            if is_number:
                return kind(values.item())
            values = values.astype(kind)  # a copy, so that a player that keeps it sees no change
            values.setflags(False)
            return values

        def refuse(state: "State", value: Any) -> None:
            raise AttributeError(f"game.{name} is read-only")

        FIELDS[name] = self
        setattr(owner, name, property(read, refuse))  # faster than a descriptor of our own

    if TYPE_CHECKING:

        def __get__(self, state: "State", owner: type) -> Any: ...
        def __set__(self, state: "State", value: Any) -> None: ...


class NotVisible(AttributeError):
    """`name` is the field that was read."""


def not_visible(name: str) -> NotVisible:
    message = f"game.{name} is not visible to this player at this point of the game"
    return NotVisible(message, name=name)


def _setting(name: str) -> Any:
    return property(lambda state: getattr(state._game, name))


class State:
    """What a kernel or a method reads as `game`. The engine's own kernels also write it.

    Until a round reaches the phase that settles a field, it holds the last round's value.
    """

    __slots__ = ("_fields", "_game")
    _fields: Mapping[str, Any]
    _game: Game

    experts: int = _setting("experts")
    symbols: int = _setting("symbols")
    rounds: Any = _setting("rounds")
    sleepy: bool = _setting("sleepy")
    delay: int = _setting("delay")

    awake = Field("wake", rows="experts")  # 1 for each expert that takes part in the round
    lead = Field("wake", feedback="full")  # the least total of those
    weights = Field("weigh", rows="experts")  # the learner's, scaled to sum to 1
    advice = Field("advise", "players of advice", "experts", int)  # -1 for a sleeper
    announcement = Field("announce", rows="options")  # the learner's distribution
    outcome = Field("reply", "players of advice", kind=int, feedback="full")  # the true symbol
    losses = Field("reply", rows="experts", feedback="full")
    range_seen = Field("reply", "referee")  # the widest of LOSS_RANGES so far
    draw = Field("draw", kind=int)  # the symbol or expert drawn from the announcement
    paid = Field("pay", feedback="full")  # the learner's expected loss in the round
    suffered = Field("pay", feedback="bandit")  # the loss of its draw
    round = Field("tally", kind=int)  # the number of rounds played
    totals = Field("tally", rows="experts", feedback="full")
    best = Field("tally", feedback="full")  # the least total: m*
    loss = Field("tally", feedback="full")  # the sum of `paid`: m
    realized_loss = Field("tally", "referee", feedback="bandit")  # the sum of `suffered`
    regret = Field("tally", "referee", feedback="full")  # m - m*


SETTINGS = tuple(k for k, it in vars(State).items() if isinstance(it, property) and k not in FIELDS)


def withheld(game: Game) -> set[str]:
    """The fields that the learner is never told in this game."""
    return {name for name, it in FIELDS.items() if game.is_bandit and it.feedback == "full"}
