"""The results in one SQLite file, to which each finished unit is committed."""

import json
import sqlite3
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ... import __version__
from ...core.players import Adversary, Learner, Player
from ...errors import InputError
from ...roster.registry import make
from ..rules_version import RULES_VERSION
from ..running.units import Failure
from ..study import Entrants, Pairing, Study
from ..tally import Tally
from .identity import fingerprint
from .records import tally_as_json, tally_from_json

_FIXED = ("game", "symbols", "sight", "seed", "feedback", "delay", "max_calls")  # they must not mix
_ROLES: dict[str, type[Player]] = {"learner": Learner, "adversary": Adversary}
_OF_PAIRING = "learner = ? AND adversary = ? AND experts = ? AND rounds = ?"


class _PlayerRow(NamedTuple):
    fingerprint: str
    spec: str | None  # None for a player that was given as an object
    folder: str  # what the paths in its spec are relative to


class Store:
    """The studies, players and units of one folder. `folder.opened` gives one."""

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
        played = {seat for pair in used for seat in zip(_ROLES, pair, strict=True)}
        if played:
            self._require_same_rules()
            studies, last = self.studies()
            for name in _FIXED:
                if (was := getattr(studies[last - 1], name)) != (now := getattr(study, name)):
                    raise self._mismatch(f"{name}={was}, not {now}")
        else:
            db.execute("DELETE FROM studies")
            db.execute("DELETE FROM settings WHERE name = 'calls'")
        for (role, label), (player, spec, folder) in entrants.items():
            if (role, label) in played:
                self._resume_player(role, label, player)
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

    def _player_row(self, role: str, label: str) -> _PlayerRow:
        query = "SELECT fingerprint, spec, folder FROM players WHERE role = ? AND label = ?"
        return _PlayerRow(*self._db.execute(query, (role, label)).fetchone())

    def _resume_player(self, role: str, label: str, player: Player) -> None:
        """Let a player add to the results that are stored under its label."""
        self._require_same_player(role, label, player)

    def _require_same_player(self, role: str, label: str, player: Player) -> None:
        if not self._is_same_player(role, label, player):
            raise self._mismatch(f"{role} {label} before its source or settings changed")

    def _is_same_player(self, role: str, label: str, player: Player) -> bool:
        return self._player_row(role, label).fingerprint == fingerprint(player)

    def _rebuilt(self, role: str, label: str) -> Any:
        _, spec, folder = self._player_row(role, label)
        if spec is None:
            raise InputError(f"{role} {label} was an object; pass ({label!r}, that object)")
        with chdir(folder if Path(folder).is_dir() else "."):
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
        return player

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

    def calls(self) -> dict[str, int]:
        """By a learner's label, the moves that it has been asked for under `max_calls`."""
        row = self._db.execute("SELECT * FROM settings WHERE name = 'calls'").fetchone()
        return json.loads(row[1]) if row else {}

    def note_calls(self, label: str, calls: int) -> None:
        counts = json.dumps(self.calls() | {label: calls})
        self._db.execute("REPLACE INTO settings VALUES ('calls', ?)", [counts])

    def commit(self, accepted: bool = False) -> None:
        """Make the changes safe, once the run is `accepted` or has played something."""
        if accepted or self._worth_keeping:
            self._db.commit()
