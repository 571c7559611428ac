"""What the user says that a table means, and the refusal that asks for more."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InDoubt

# Not an argument, since a table may be built deep within a spec, such as a mixture's.
_ASKING = ContextVar("asking", default=True)


def asks_when_in_doubt() -> bool:
    return _ASKING.get()


@contextmanager
def without_questions() -> Iterator[None]:
    """Read tables as they stand, for a caller that can check the reading by its digest."""
    token = _ASKING.set(False)
    try:
        yield
    finally:
        _ASKING.reset(token)


@dataclass(frozen=True)
class Meaning:
    """Each field but `source` is a flag of `replay`."""

    source: Any
    outcome: Any = None
    loss: str | None = None
    truth: Any = None
    round: list[Any] = field(default_factory=list)
    by: Any = None
    value: Any = None
    expert: list[Any] = field(default_factory=list)
    ignore: list[Any] = field(default_factory=list)
    keep: list[Any] = field(default_factory=list)
    decimal: str | None = None

    def command(self, **changes: Any) -> str:
        """A command line, or for a table in memory the keywords, with some of them changed."""
        source, *given = vars(replace(self, **changes)).items()
        given = [(k, it) for k, it in given if (it if isinstance(it, list) else it is not None)]
        if not isinstance(source[1], str | os.PathLike):
            return f"replay(table, {', '.join(f'{k}={it!r:.999}' for k, it in given)})"
        words = ["mwu-arena", "replay", os.fspath(source[1])]
        for name, values in given:
            for it in values if isinstance(values, list) else [values]:
                words += [f"--{name}={it}"] if str(it).startswith("-") else [f"--{name}", str(it)]
        return shlex.join(words)

    def without_outcome(self, title: str, names: list[str]) -> InDoubt:
        return InDoubt(
            f"{title} has no outcome column. If one of {', '.join(names[:30])} is the truth, name "
            "it in --outcome. If a cell is a loss, what the expert lost in that round, such as an "
            f"error or a cost, run `{self.command(loss='given')}`. If it is a gain, where more is "
            f"better, such as 1 for a right answer or a return, run `{self.command(loss='gain')}`. "
            "Prices, odds and running totals are neither: convert them first"
        )
