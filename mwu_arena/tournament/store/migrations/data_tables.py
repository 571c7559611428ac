"""A table that a folder has played is read as it was then. The stored digest checks the reading."""

from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from ....core.players import Adversary, Player
from ....errors import InputError
from ....roster.entrants import Entrant
from ....roster.registry import make
from ...study import Entrants, Study, resolve_study
from ..database import Store
from ..folder import opened
from .earlier_tables import earlier_reading, read_as_stored, row_by_row, tables_in


def resolve_study_to_resume(
    file: str | Path | None, given: dict[str, Any], folder: str | Path | None
) -> tuple[Study, Entrants]:
    """`resolve_study`, with each table that the folder has played read as it was stored."""
    was_refused = False
    try:
        study, entrants = resolve_study(file, given)
    except InputError:
        if not (folder and Path(folder).is_dir()):
            raise
        was_refused = True
        with earlier_reading():
            study, entrants = resolve_study(file, given)
    tables = {label: it for (_, label), it in entrants.items() if tables_in(it.player)}
    resumed = _resume(Path(folder), tables) if folder and tables else {}
    for label, entrant in tables.items():
        if label in resumed or was_refused:  # a new table has to pass today's questions
            player = resumed.get(label) or _built(entrant)
            entrants["adversary", label] = entrant._replace(player=player)
    return study, entrants


def _resume(folder: Path, tables: dict[str, Entrant]) -> dict[str, Player]:
    """The players that the folder has matches against."""
    with suppress(InputError), opened(folder, writing=False) as store:  # it may be new
        played = store.played_adversaries() & tables.keys()
        return {label: _resumed(store, label, tables[label]) for label in played}
    return {}


def _built(entrant: Entrant) -> Any:
    with chdir(entrant.folder):
        return make(Adversary, entrant.spec or entrant.player)


def _resumed(store: Store, label: str, entrant: Entrant) -> Player:
    def is_stored(player: Player) -> bool:
        with suppress(InputError):
            return bool(store.player("adversary", (label, player)))
        return False

    if is_stored(entrant.player):
        return row_by_row(entrant.player)
    return read_as_stored(lambda: _built(entrant), is_stored)
