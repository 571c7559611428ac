"""What the user says that a table means."""

from contextvars import ContextVar
from typing import Any, Literal

from .spelling import NOTATIONS, Symbol

# A stored study's ways to order keys. With them a table is read as it stands, and its digest checks
# the reading. They are no argument, since a table may be built deep within a spec.
STORED_WAYS: ContextVar[Any] = ContextVar("stored_ways", default=None)


def asks_when_in_doubt() -> bool:
    return STORED_WAYS.get() is None


class Meaning:
    """The file and the flags of `replay`, which are parameters of the adversary `table` too."""

    path: str | None = None
    outcome: str | None = None
    ignore: list[Any] | None = None
    keep: list[Any] | None = None
    loss: Literal["zero-one", "absolute", "square", "given", "gain"] | None = None
    expert: list[Any] | None = None
    round: list[Any] | None = None
    together: list[Any] | None = None
    by: Any = None
    value: Any = None
    repeated: Literal["last", "mean"] | None = None
    truth: Any = None
    abstain: list[Any] | None = None
    no_header: bool = False
    decimal: Literal["point", "comma"] | None = None

    @property
    def abstentions(self) -> set[Symbol | None]:
        """The symbols that are no advice, in either notation. None stands for NA."""
        return {way.symbol(str(it)) for it in self.abstain or () for way in NOTATIONS.values()}
