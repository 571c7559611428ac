"""What a trial and an audit need to know of the seat that they serve."""

from collections.abc import Iterable
from typing import Any, Protocol

from ..compiled.memory import Memory
from ..core.game import Game
from ..core.players import Player


class Seated(Protocol):
    """See `engine.seats.Seat`. Its `str` names the player in errors."""

    game: Game
    memory: Memory
    moves: dict[str, str]
    votes: bool
    player: Any
    copies: list[Player]
    horizon: int

    @property
    def withheld(self) -> set[str]: ...

    def started(self, key: int) -> Any: ...

    def require_told(self, read: BaseException | Iterable[str]) -> None: ...
