"""The layout of results.sqlite, and the migration of each earlier format to it."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...compiled.bytecode import mentions, users_code
from ...core.game import Game
from ...core.players import Player
from ...engine.arena import Arena
from ...engine.record import TOTALS
from ...engine.seats import is_compiled
from ...errors import InputError, PlayerError
from ...inspection.generators import is_generator
from ...inspection.profile import Coins, Profile, is_plug_in, searching
from ...roster.registry import make_adversary
from ..study import Study
from ..tally import checkpoints
from .first_homes import FORMAT_1_HOMES
from .identity import description, fingerprint

FORMAT_VERSION = 3
FORMAT_1_PREFIX = "format 1:"  # marks a fingerprint that `is_format_1_fingerprint` must check
FORMAT_2_PREFIX = "format 2:"
_ROUNDS_TO_SHOW_COINS = 1000  # a fraction of a second, once for each learner with coins
_APPLICATION_ID = int.from_bytes(b"MWUA")
# Format 1 named its rules by a digest of the source. This one is release 0.1.0's.
_RULES_OF_SOURCE = {"0061bd1d317e0b99dbcf7390817f89cfde1e5464bc64c8f2aaa8de645e052a1c": 1}
_FORMAT_1_FIGURES = (*TOTALS, "excess", "bound", "bounded", "broken", "signed")
_STUDIES = "CREATE TABLE studies (number INTEGER PRIMARY KEY, json TEXT UNIQUE, last_run INTEGER)"
_TABLES = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    _STUDIES,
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


def bring_up_to_date(db: sqlite3.Connection, path: Path) -> None:
    """Give an empty or older database today's format, within the caller's transaction."""
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        for statement in [*_TABLES, f"PRAGMA application_id = {_APPLICATION_ID}"]:
            db.execute(statement)
    elif pragma(db, "application_id") != _APPLICATION_ID:
        raise InputError(f"{path} holds no mwu_arena results; give another folder")
    elif (version := pragma(db, "user_version")) == 1:
        _from_format_1(db)
    elif version == 2:
        _from_format_2(db)
    elif version != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; upgrade mwu_arena to read it")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _from_format_1(db: sqlite3.Connection) -> None:
    settings = {name: json.loads(text) for name, text in db.execute("SELECT * FROM settings")}
    db.execute(_STUDIES)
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


def is_format_1_fingerprint(stored: str, player: Player) -> bool:
    """Whether format 1 gave a player this fingerprint. It overlooked files imported in methods."""
    pickled = description(player, with_streams=True, homes=FORMAT_1_HOMES)[0]
    return stored == FORMAT_1_PREFIX + hashlib.sha256(pickled).hexdigest()


def is_format_2_fingerprint(stored: str, player: Player) -> bool:
    return any(stored == FORMAT_2_PREFIX + fingerprint(player, it) for it in (False, True))


def coins_as_stored(stored: str, player: Player, game: Game) -> Coins:
    """How a learner's stored matches treated its coins, if they would go otherwise today."""
    if not (stored.startswith((FORMAT_1_PREFIX, FORMAT_2_PREFIX)) and is_plug_in(player)):
        return Coins.PRIVATE
    profile, had_a_double = Profile.of(player), _named_coins_for_format_2(player)
    if stored.startswith(FORMAT_1_PREFIX) and had_a_double:
        return Coins.SHOWN
    refused = False
    if profile.may_be_random:
        try:
            profile = _profile_in_play(player, game)
        except (InputError, PlayerError):  # such as a bandit rule in the advice game
            refused = "draw" in profile.names
    if not (had_a_double or (is_compiled(player) and not profile.seeds_itself)):
        return Coins.SHOWN if refused or profile.draws_its_own else Coins.PRIVATE
    return Coins.SAME_SEEDS if refused or profile.seeds_itself else Coins.PRIVATE


def _profile_in_play(player: Any, game: Game) -> Profile:
    with searching(player) as stand_in:
        arena = Arena(game, stand_in, make_adversary("random"))
        with arena.match(0, range(1)):
            arena.program().run(min(game.horizon, _ROUNDS_TO_SHOW_COINS))
    return arena.learner.profile


def _named_coins_for_format_2(player: Player) -> bool:
    """Format 2 gave a plain learner a double only if this held."""
    named = [it for value in [type(player), *vars(player).values()] for it in users_code(value)]
    generators = any(is_generator(getattr(it, "__self__", it)) for it in named)
    names = {"rng", "random", "default_rng", "secrets", "rand", "randn", "multinomial"}
    return bool(player.uses_coins) or generators or mentions(named, names)


def set_aside(db: sqlite3.Connection, learner: str, stored: str) -> None:
    """Keep a learner's matches from an earlier format under another label, apart from new ones."""
    how = "seen" if stored.startswith(FORMAT_1_PREFIX) else "known"
    names = f"{learner} (coins {how})", learner
    db.execute("UPDATE players SET label = ? WHERE role = 'learner' AND label = ?", names)
    for table in ("units", "troubles"):
        db.execute(f"UPDATE {table} SET learner = ? WHERE learner = ?", names)
    for number, text in db.execute("SELECT number, json FROM studies").fetchall():
        study = json.loads(text)
        study["learners"] = [names[0] if it == learner else it for it in study["learners"]]
        row = json.dumps(study, sort_keys=True), number
        db.execute("UPDATE studies SET json = ? WHERE number = ?", row)
