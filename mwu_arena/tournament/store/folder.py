"""Opens a folder of results: locks it, checks its file, and gives that today's format."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ...errors import InputError
from .database import Store
from .layout import APPLICATION_ID, FORMAT_VERSION, create_tables, pragma
from .migrations.formats import MIGRATIONS
from .migrations.players import MigratingStore

DATABASE = "results.sqlite"
_LOCK = ".lock"
_BUSY_SECONDS = 30  # far longer than another process needs to commit, or to copy the file


@contextmanager
def opened(folder: Path, *, writing: bool) -> Iterator[Store]:
    """The store in a folder. A writer makes it if the folder is empty, and has it to itself.

    Nothing changes on disk before `Store.commit`, not even the format.
    """
    path = folder.absolute() / DATABASE  # SQLite would read a leading "file:" as a URI
    with ExitStack() as stack:
        if writing:
            stack.enter_context(_claimed(folder))
        elif not path.is_file():
            raise InputError(f"{folder} holds no results; make some with `mwu-arena run --out`")
        try:
            # Changes stay in memory until they are committed, so that readers are not locked out.
            db = stack.enter_context(closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)))
            db.execute("PRAGMA cache_spill = OFF")
            db.execute("BEGIN")
            size = pragma(db, "page_count") * pragma(db, "page_size")
            in_one_file = pragma(db, "journal_mode") != "wal"  # or its log holds some of the pages
            if (in_one_file and path.stat().st_size < size) or pragma(db, "quick_check") != "ok":
                raise sqlite3.DatabaseError("it is cut short or damaged")
            if not writing:
                file, db = db, stack.enter_context(closing(sqlite3.connect(":memory:")))
                file.backup(db)
                file.close()
            _bring_up_to_date(db, path)
            yield MigratingStore(db, folder)
        except (sqlite3.Error, json.JSONDecodeError) as error:
            kept = "; what was committed before is kept" if writing else "; restore a copy of it"
            raise InputError(f"cannot use {folder / DATABASE}: {error}{kept}") from None


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Lock a folder, and afterwards remove what was made for it if nothing was committed."""
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a new or empty folder")
    made = [it for it in (folder, *folder.parents) if not it.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()} - {_LOCK}
    if names and DATABASE not in names:
        raise InputError(f"{folder} holds other files and no results; give a new or empty folder")
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it to end") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                if not names and not (folder / DATABASE).stat().st_size:
                    (folder / DATABASE).unlink()
                    (folder / _LOCK).unlink()
                    for it in made:
                        it.rmdir()


def _bring_up_to_date(db: sqlite3.Connection, path: Path) -> None:
    """Give an empty or older database today's format, within the caller's transaction."""
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        create_tables(db)
    elif pragma(db, "application_id") != APPLICATION_ID:
        raise InputError(f"{path} holds no mwu_arena results; give another folder")
    elif (version := pragma(db, "user_version")) in MIGRATIONS:
        MIGRATIONS[version](db)
    elif version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; upgrade mwu_arena to read it")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
