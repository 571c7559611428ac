"""The tables of results.sqlite."""

import sqlite3
from typing import Any

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"MWUA")
STUDIES = "CREATE TABLE studies (number INTEGER PRIMARY KEY, json TEXT UNIQUE, last_run INTEGER)"
_TABLES = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    STUDIES,
    """CREATE TABLE players (
    role TEXT, label TEXT, fingerprint TEXT NOT NULL, spec TEXT, folder TEXT,
    PRIMARY KEY (role, label))""",
    """CREATE TABLE units (
    learner TEXT, adversary TEXT, experts INTEGER, rounds INTEGER,
    start INTEGER, stop INTEGER, tally TEXT NOT NULL,
    PRIMARY KEY (learner, adversary, experts, rounds, start, stop))""",
    """CREATE TABLE troubles (
    learner TEXT, adversary TEXT, experts INTEGER, rounds INTEGER,
    status TEXT, reason TEXT, traceback TEXT,
    PRIMARY KEY (learner, adversary, experts, rounds))""",
]


def pragma(db: sqlite3.Connection, name: str) -> Any:
    return db.execute(f"PRAGMA {name}").fetchone()[0]


def create_tables(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
