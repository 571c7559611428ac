"""A folder of results: one SQLite file, to which each finished unit is committed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ... import __version__
from ...core.players import Adversary, Learner, Player
from ...errors import InDoubt, InputError
from ...inspection.profile import Coins, with_coins
from ...roster.registry import make
from ..running.units import Failure, Unit
from ..study import Entrants, Pairing, Study
from ..tally import Tally
from .formats import (
    FORMAT_1_PREFIX,
    FORMAT_2_PREFIX,
    bring_up_to_date,
    coins_as_stored,
    is_format_1_fingerprint,
    is_format_2_fingerprint,
    pragma,
    set_aside,
)
from .identity import RULES_VERSION, description, fingerprint
from .records import tally_as_json, tally_from_json

DATABASE = "results.sqlite"
_LOCK = ".lock"
_FIXED = ("game", "symbols", "sight", "seed", "feedback", "delay")  # other values must not mix
_ROLES: dict[str, type[Player]] = {"learner": Learner, "adversary": Adversary}
_OF_PAIRING = "learner = ? AND adversary = ? AND experts = ? AND rounds = ?"


@contextmanager
def opened(folder: Path, *, writing: bool) -> Iterator["Store"]:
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
            db = stack.enter_context(closing(sqlite3.connect(path, timeout=30)))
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
            bring_up_to_date(db, path)
            yield Store(db, folder)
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


@contextmanager
def tables_as_stored() -> Iterator[None]:
    """Read tables as format 1 did, without questions. The stored digest then checks the reading."""
    from ...data.meaning import ASKS

    token = ASKS.set(False)
    try:
        yield
    finally:
        ASKS.reset(token)


class Store:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db, self._folder = connection, folder
        self._worth_keeping = False

    def studies(self) -> tuple[list[Study], int]:
        """The studies that were run here, oldest first, and the number of the one last run."""
        rows = self._db.execute("SELECT * FROM studies ORDER BY number").fetchall()
        if not rows:
            raise InputError(f"{self._folder} holds no results yet")
        return [Study(**json.loads(row[1])) for row in rows], max(rows, key=lambda it: it[2])[0]

    def learner_specs(self) -> dict[str, str | None]:
        return dict(self._db.execute("SELECT label, spec FROM players WHERE role = 'learner'"))

    def begin(self, study: Study, entrants: Entrants) -> None:
        """Note a run, unless its results would mix with results of something else."""
        db = self._db
        # Only results tie a folder down: a plug-in that never finished a unit may be mended.
        used = db.execute("SELECT DISTINCT learner, adversary FROM units").fetchall()
        if used:
            self._require_same_rules()
            studies, last = self.studies()
            for name in _FIXED:
                if (was := getattr(studies[last - 1], name)) != (now := getattr(study, name)):
                    raise self._mismatch(f"{name}={was}, not {now}")
        else:
            db.execute("DELETE FROM studies")
        for (role, label), (player, spec, folder) in entrants.items():
            if any(pair[role == "adversary"] == label for pair in used):
                self._require_same_player(role, label, player)
                if self._coins_as_stored(role, label, player) is not Coins.PRIVATE:
                    set_aside(db, label, self._player_row(role, label)[0])
            row = (role, label, fingerprint(player), spec, folder)
            db.execute("REPLACE INTO players VALUES (?, ?, ?, ?, ?)", row)
        rows = [("rules", json.dumps(RULES_VERSION)), ("version", json.dumps(__version__))]
        db.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
        (run,) = db.execute("SELECT ifnull(max(last_run), 0) + 1 FROM studies").fetchone()
        noted = run, json.dumps(study.as_dict(), sort_keys=True)
        if not db.execute("UPDATE studies SET last_run = ? WHERE json = ?", noted).rowcount:
            db.execute("INSERT INTO studies (last_run, json) VALUES (?, ?)", noted)
        db.executemany(f"DELETE FROM troubles WHERE {_OF_PAIRING}", study.pairings())  # tried again

    def _mismatch(self, what: str) -> InputError:
        return InputError(f"{self._folder} holds results for {what}; use a new folder, or go back")

    def _require_same_rules(self) -> None:
        settings = {k: json.loads(text) for k, text in self._db.execute("SELECT * FROM settings")}
        if settings["rules"] != RULES_VERSION:
            raise self._mismatch(f"other rules, those of version {settings['version']}")

    def _player_row(self, role: str, label: str) -> Any:
        query = "SELECT fingerprint, spec, folder FROM players WHERE role = ? AND label = ?"
        return self._db.execute(query, (role, label)).fetchone()

    def _require_same_player(self, role: str, label: str, player: Player) -> None:
        stored = self._player_row(role, label)[0]
        if stored.startswith(FORMAT_1_PREFIX):
            same = is_format_1_fingerprint(stored, player)
            if same and description(player)[1]:
                same = self._plays_as_stored(role, label, player)
        elif stored.startswith(FORMAT_2_PREFIX):
            same = is_format_2_fingerprint(stored, player)
        else:
            same = stored == fingerprint(player)
        if not same:
            raise self._mismatch(f"{role} {label} before its source or settings changed")

    def _coins_as_stored(self, role: str, label: str, player: Player) -> Coins:
        query = "SELECT experts, rounds FROM units WHERE learner = ?"
        size = self._db.execute(query, [label]).fetchone()
        if role != "learner" or not size:
            return Coins.PRIVATE
        studies, last = self.studies()
        game = studies[last - 1].game_of(*size)
        return coins_as_stored(self._player_row(role, label)[0], player, game)

    def _as_stored(self, role: str, label: str, player: Player) -> Any:
        coins = self._coins_as_stored(role, label, player)
        return player if coins is Coins.PRIVATE else with_coins(player, coins)

    def _plays_as_stored(self, role: str, label: str, player: Player) -> bool:
        """Whether a player repeats a stored unit against each opponent that can be rebuilt."""
        other = "adversary" if role == "learner" else "learner"
        studies, last = self.studies()
        study = studies[last - 1]
        query = f"SELECT {other}, experts, rounds, start, stop, tally, min(stop) FROM units"
        for name, *size, start, stop, tally, _ in self._db.execute(
            f"{query} WHERE {role} = ? GROUP BY 1, 2, 3", [label]
        ).fetchall():
            with suppress(InputError):
                seats = {
                    role: self._as_stored(role, label, player),
                    other: self._rebuilt(other, name),
                }
                unit = Unit(
                    study.game_of(*size), **seats, seed=study.seed, repeats=range(start, stop)
                )
                again = unit.play(lambda rounds: None)
                if not isinstance(again, Tally) or again.curve != tally_from_json(tally).curve:
                    return False
        return True

    def _rebuilt(self, role: str, label: str) -> Any:
        _, spec, folder = self._player_row(role, label)
        if spec is None:
            raise InputError(f"{role} {label} was an object; pass ({label!r}, that object)")
        with chdir(folder if Path(folder).is_dir() else "."):
            try:
                return make(_ROLES[role], spec)
            except InDoubt:
                with tables_as_stored():
                    return make(_ROLES[role], spec)

    def played_adversaries(self) -> set[str]:
        return {label for (label,) in self._db.execute("SELECT DISTINCT adversary FROM units")}

    def player(self, role: str, given: Any) -> Any:
        """A stored player, by label or as (label, object), if it is still what it was."""
        self._require_same_rules()
        if isinstance(given, tuple):
            label, player = given[0], make(_ROLES[role], given[1])
        else:
            label, player = given, self._rebuilt(role, given)
        self._require_same_player(role, label, player)
        return self._as_stored(role, label, player)

    def stored(self, pairing: Pairing, study: Study) -> tuple[Tally, list[range]]:
        """The sum of the stored units that serve a study, and the repeats that they leave out."""
        repeats = study.repeats
        query = f"SELECT start, stop, tally FROM units WHERE {_OF_PAIRING} AND stop <= ?"
        rows = self._db.execute(f"{query} ORDER BY start, stop DESC", (*pairing, repeats))
        tally, missing, reached = Tally(), [], 0
        for start, stop, text in rows:
            unit = tally_from_json(text)
            # A run with fewer repeats or other measures may have left overlapping units.
            if start >= reached and unit.measures.keys() >= set(study.measures):
                missing.append(range(reached, start))
                tally, reached = tally + unit, stop
        return tally, [gap for gap in [*missing, range(reached, repeats)] if gap]

    def failure(self, pairing: Pairing) -> Failure | None:
        query = f"SELECT status, reason, traceback FROM troubles WHERE {_OF_PAIRING}"
        row = self._db.execute(query, pairing).fetchone()
        return Failure(*row) if row else None

    def add(self, pairing: Pairing, repeats: range, result: Tally | Failure) -> None:
        """Note a unit's result. It is safe after the next `commit`."""
        self._worth_keeping |= isinstance(result, Tally) or result.status == "failed"
        if isinstance(result, Failure):
            self._db.execute("REPLACE INTO troubles VALUES (?,?,?,?,?,?,?)", (*pairing, *result))
        else:
            key = (*pairing, repeats.start, repeats.stop)
            query = f"SELECT tally FROM units WHERE {_OF_PAIRING} AND start = ? AND stop = ?"
            for (text,) in self._db.execute(query, key).fetchall():  # keep its other measures
                was = tally_from_json(text)
                measures = was.measures | result.measures
                result = replace(result, measures=measures, plan=result.plan or was.plan)
            row = (*key, tally_as_json(result))
            self._db.execute("REPLACE INTO units VALUES (?,?,?,?,?,?,?)", row)

    def commit(self, accepted: bool = False) -> None:
        """Make the changes safe, once the run is `accepted` or has played something."""
        if accepted or self._worth_keeping:
            self._db.commit()
