"""Format 1 read a table of data without questions, and its matches may still be resumed."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ....errors import InDoubt, InputError
from ...study import Entrants, Study, resolve_study
from ..folder import opened


def resolve_study_to_resume(
    file: str | Path | None, given: dict[str, Any], folder: str | Path | None
) -> tuple[Study, Entrants]:
    """`resolve_study`, but a table in doubt passes if the folder has matches against it.

    The stored digest then checks the reading.
    """
    try:
        return resolve_study(file, given)
    except InDoubt:
        if not folder:
            raise
        from ....data.meaning import without_questions

        with suppress(InputError), opened(Path(folder), writing=False) as store:
            with without_questions():
                study, entrants = resolve_study(file, given)
            tables = {
                it for it in study.adversaries if entrants["adversary", it].player.name == "table"
            }
            if tables <= store.played_adversaries():
                return study, entrants
        raise
