"""Rewrites the database of each earlier format to today's layout."""

import json
import sqlite3
from collections import defaultdict
from typing import Any

from ....engine.record import TOTALS
from ...study import Study
from ...tally import checkpoints
from ..layout import STUDIES

# These mark the fingerprints that an earlier format made.
FORMAT_1_PREFIX = "format 1:"
FORMAT_2_PREFIX = "format 2:"
# Format 1 named its rules by a digest of the source. This one is release 0.1.0's.
_RULES_OF_SOURCE = {"0061bd1d317e0b99dbcf7390817f89cfde1e5464bc64c8f2aaa8de645e052a1c": 1}
_FORMAT_1_FIGURES = (*TOTALS, "excess", "bound", "bounded", "broken", "signed")


def _from_format_1(db: sqlite3.Connection) -> None:
    settings = {name: json.loads(text) for name, text in db.execute("SELECT * FROM settings")}
    db.execute(STUDIES)
    db.execute("DELETE FROM settings WHERE name = 'study'")
    db.execute("UPDATE players SET fingerprint = ? || fingerprint", [FORMAT_1_PREFIX])
    for row, rounds, text in db.execute("SELECT rowid, rounds, tally FROM units").fetchall():
        names = [*_FORMAT_1_FIGURES, *(f"regret@{it}" for it in checkpoints(rounds))]
        tally = json.loads(text)
        tally |= {it: dict(zip(names, tally[it], strict=True)) for it in ("sums", "squares")}
        db.execute("UPDATE units SET tally = ? WHERE rowid = ?", (json.dumps(tally), row))
    if last := settings.get("study"):
        rules = _RULES_OF_SOURCE.get(settings["rules"], 0)
        db.execute("UPDATE settings SET json = ? WHERE name = 'rules'", [rules])
        for number, study in enumerate([*_earlier_studies(db, last), last], 1):
            row = number, json.dumps(Study(**study).as_dict(), sort_keys=True), number
            db.execute("INSERT INTO studies VALUES (?, ?, ?)", row)


def _from_format_2(db: sqlite3.Connection) -> None:
    """The tables are the same, but its adversaries may have known a learner's coins."""
    query = "UPDATE players SET fingerprint = ? || fingerprint WHERE instr(fingerprint, ?) = 0"
    db.execute(query, [FORMAT_2_PREFIX, FORMAT_1_PREFIX])


def _earlier_studies(db: sqlite3.Connection, last: dict[str, Any]) -> list[dict[str, Any]]:
    """Studies that cover the work outside the last one, which was all that format 1 recorded."""
    pools, learners = defaultdict(list), defaultdict(list)
    query = "SELECT learner, adversary, experts, rounds, max(stop) FROM units GROUP BY 1, 2, 3, 4"
    for *pairing, repeats in db.execute(f"{query} ORDER BY min(rowid)"):
        lists = (last[name] for name in ("learners", "adversaries", "experts", "rounds"))
        inside = all(it in listed for it, listed in zip(pairing, lists, strict=True))
        if repeats > last["repeats"] or not inside:
            learner, adversary, *size = pairing
            pools[learner, *size, repeats].append(adversary)
    for (learner, *size), pool in pools.items():
        learners[*size, *sorted(pool)].append(learner)
    return [
        last
        | {"learners": names, "adversaries": pool}
        | {"experts": [experts], "rounds": [rounds], "repeats": repeats}
        for (experts, rounds, repeats, *pool), names in learners.items()
    ]


MIGRATIONS = {1: _from_format_1, 2: _from_format_2}
