"""Earlier formats asked less about a table of data, and ordered its keys otherwise."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ....core.players import Player
from ....errors import InputError

if TYPE_CHECKING:
    from ....data.cells import Cells

_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_NAMED = ("%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %b %d", "%b %Y", "%d %b", "%b")


def _dated(*days: str) -> str:
    formats = [day + time for day in days for time in _TIMES]
    return f"epoch(try_strptime(regexp_replace(k, '[-./, ]+', ' ', 'g'), {formats}))"


_NUMBER = ["try_cast(k as decimal(38, 12))"]
_ISO = [r"epoch(try_cast(if(regexp_matches(k, '^\d{4}\D'), k, null) as timestamptz))"]
_NAMES = [_dated(*_NAMED, *(it.replace("%b", "%B") for it in _NAMED), "%m %Y")]
_DIGITS = [_dated("%d %m %y", "%d %m %Y"), _dated("%m %d %y", "%m %d %Y")]


def _earlier_ways(cells: "Cells", decimal: str | None, use: str) -> list[str]:
    from ....data.ordering import TEXT_ORDER, fitting

    for group in [_NUMBER] if use == "name" else [_NUMBER, _ISO, _NAMES, _DIGITS]:
        if fits := fitting(cells, group):
            return fits
    return [TEXT_ORDER]


@contextmanager
def earlier_reading() -> Iterator[None]:
    from ....data.meaning import STORED_WAYS

    token = STORED_WAYS.set(_earlier_ways)
    try:
        yield
    finally:
        STORED_WAYS.reset(token)


def tables_in(player: Player) -> list[Any]:
    return [it for it in player.as_players() if hasattr(it, "row_by_row")]


def row_by_row(player: Player) -> Player:
    """Only earlier formats have matches against a table with equal keys, and they played so."""
    if all(it.row_by_row for it in tables_in(player)):
        return player
    player = copy.deepcopy(player)
    for table in tables_in(player):
        table.row_by_row = True
    return player


def read_as_stored(build: Callable[[], Player], is_stored: Callable[[Player], bool]) -> Player:
    """A player with its tables read as today or, if that is not what was stored, as earlier."""
    with suppress(InputError):
        player = build()
        if not tables_in(player) or is_stored(player):
            return row_by_row(player)
    with earlier_reading():
        return build()
