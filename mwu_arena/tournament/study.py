"""What a tournament plays: players, sizes, repeats and seed, from arguments or a TOML file."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..core.comparators import comparators
from ..core.game import MAX_REPEATS, Game, whole_number
from ..core.players import Adversary, Learner, agreed_settings
from ..engine.meter import checked_max_calls
from ..errors import InputError, unknown
from ..roster.entrants import DEFAULT_LEARNERS, Entrant, entrants_of, listed, refuse_too_many

DEFAULTS: dict[str, Any] = {
    "learners": DEFAULT_LEARNERS,
    "adversaries": [
        "two-experts",
        "misleading-majority",
        "random",
        "correlated",
        "punish-favourite",
        "splitter",
        "attack",
    ],
    "game": "advice",
    "experts": 8,
    "rounds": 10_000,
    "symbols": 2,
    "repeats": 16,
    "seed": 0,
    "sight": "state",
    "feedback": "full",
    "delay": 0,
    "measures": [],
    "max_calls": None,
}
_BANDIT_DEFAULTS: dict[str, Any] = {
    "game": "losses",
    "learners": ["ucb", "exp3", "exp3-ix", "tsallis-inf"],
}


class Pairing(NamedTuple):
    """What names a match within a study."""

    learner: str
    adversary: str
    experts: int
    rounds: int


@dataclass(frozen=True)
class Study:
    """A tournament's settings, with its players by label. It is all plain data."""

    learners: list[str]
    adversaries: list[str]
    game: str
    experts: list[int]
    rounds: list[int]
    symbols: int
    repeats: int
    seed: int
    sight: str
    feedback: str = "full"
    delay: int = 0
    measures: list[str] = field(default_factory=list)
    max_calls: int | None = None

    def pairings(self) -> Iterator[Pairing]:
        for n, rounds, *pair in product(self.experts, self.rounds, self.learners, self.adversaries):
            yield Pairing(pair[0], pair[1], n, rounds)

    def game_of(self, experts: int, rounds: int) -> Game:
        feedback: Any = {"feedback": self.feedback, "delay": self.delay}
        return Game(self.game, experts, rounds, self.symbols, self.sight, **feedback)

    def as_dict(self) -> dict[str, Any]:
        """A stored study is found again by this, so it has `max_calls` only if that is set."""
        return {name: it for name, it in asdict(self).items() if it is not None}


Entrants = dict[tuple[str, str], Entrant]  # by ("learner" or "adversary", label)


def resolve_study(file: str | Path | None, given: Mapping[str, Any]) -> tuple[Study, Entrants]:
    """The study in a file, if any, with the given settings in place of the file's."""
    given = {name: value for name, value in given.items() if value is not None}
    chosen = (_read(Path(file)) if file is not None else {}) | given
    bandit = chosen.get("feedback") == "bandit"
    settings = DEFAULTS | (_BANDIT_DEFAULTS if bandit else {}) | chosen
    entrants: Entrants = {}
    for key, role in [("learners", Learner), ("adversaries", Adversary)]:
        # Paths in a file are relative to that file.
        folder = Path.cwd() if key in given or file is None else Path(file).resolve().parent
        with chdir(folder):
            found = entrants_of(role, settings[key], str(folder))
        if not found:
            raise InputError(f"{key} is empty; name at least one")
        entrants |= {(role.__name__.lower(), label): it for label, it in found.items()}
        settings[key] = list(found)
    settings |= _usual_settings(entrants, chosen)
    for key in ("experts", "rounds"):
        sizes = [whole_number(key, size, 1) for size in listed(settings[key])]
        if not sizes:
            raise InputError(f"{key} is empty; give at least one number")
        settings[key] = list(dict.fromkeys(sizes))
    settings["repeats"] = whole_number("repeats", settings["repeats"], 1, MAX_REPEATS)
    settings["seed"] = whole_number("seed", settings["seed"], 0)
    settings["symbols"] = whole_number("symbols", settings["symbols"], 2)
    settings["delay"] = whole_number("delay", settings["delay"], 0)
    settings["measures"] = [it.spec for it in comparators(settings["measures"])]
    settings["max_calls"] = checked_max_calls(settings["max_calls"])
    study = Study(**settings)
    study.game_of(max(study.experts), max(study.rounds))
    refuse_too_many([study.learners, study.adversaries, study.experts, study.rounds])
    return study, entrants


def _usual_settings(entrants: Entrants, chosen: Mapping[str, Any]) -> dict[str, str]:
    """The game and the feedback that the policies were made for, unless these are `chosen`."""
    usual = agreed_settings(it.player for it in entrants.values())
    if "game" in usual and chosen.get("game", usual["game"]) != usual["game"]:
        return {}
    if chosen.get("feedback") == "bandit":
        return {}
    return {name: it for name, it in usual.items() if name not in chosen}


def _read(file: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the study {file} as UTF-8 TOML: {error}") from None
    if not settings:
        raise InputError(f"the study {file} is empty; set some of {', '.join(DEFAULTS)}")
    for key, value in settings.items():
        if key not in DEFAULTS:
            raise InputError(f"{file}: {unknown('key', key, DEFAULTS)}")
        if key in ("experts", "rounds", "repeats", "max_calls"):  # TOML reads 1e4 as a float
            whole = [
                int(it) if type(it) is float and it.is_integer() else it for it in listed(value)
            ]
            settings[key] = whole if isinstance(value, list) else whole[0]
        elif isinstance(value, dict):  # [learners] where [[learners]] was meant
            settings[key] = [value]
    return settings
