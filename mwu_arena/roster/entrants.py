"""Turns what users list as players (specs, `all`, grids, objects) into players by label."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from ..compiled.bytecode import is_built_in
from ..core.parameters import format_value
from ..core.players import Learner, Player
from ..errors import InputError
from .registry import label_of, make, roster

MAX_MATCHES = 10**5  # grids multiply, and each combination is built before any is played
DEFAULT_LEARNERS = [
    "majority",
    "halving",
    "halving-restart",
    "weighted-majority",
    "randomized-weighted-majority",
    "mwu",
    "hedge",
    "follow-the-leader",
]


class Entrant(NamedTuple):
    """A player, and how to build it again: from `spec`, in `folder`. An object has no spec."""

    player: Any
    spec: str | None
    folder: str


def listed(value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if several else [value]


def refuse_too_many(lists: Iterable[list[Any]]) -> None:
    if (count := math.prod(map(len, lists))) > MAX_MATCHES:
        raise InputError(f"{count} combinations are too many; the limit is {MAX_MATCHES}")


def entrants_of(role: type[Player], specs: Any, folder: str) -> dict[str, Entrant]:
    if isinstance(specs, Mapping):
        labelled = [(str(label), spec) for label, spec in specs.items()]
    else:
        labelled = [("", it) for spec in listed(specs) for it in _expand(role, spec)]
    found: dict[str, Entrant] = {}
    for label, spec in labelled:
        player = make(role, spec)
        entrant = Entrant(player, _spec_of(spec, player), folder)
        label = label or label_of(spec, player)
        known = found.setdefault(label, entrant)
        if known.player is not player and (known.spec is None or known.spec != entrant.spec):
            raise InputError(f"two players are called {label!r}; pass a dict of label: player")
    return found


def _spec_of(given: Any, player: Player) -> str | None:
    """A built-in learner's label says all about it, so it is a spec too."""
    if isinstance(given, str):
        return given
    ours = is_built_in(type(player)) and type(player) is roster(Learner).get(player.name)
    return player.label if ours else None


def _expand(role: type[Player], spec: Any) -> list[Any]:
    """`all`, or a grid such as {name = "mwu", eta = [0.1, 0.2]}, as single specs."""
    if not isinstance(spec, Mapping):
        return list(roster(role)) if isinstance(spec, str) and spec == "all" else [spec]
    grid = {key: listed(values) for key, values in spec.items() if key != "name"}
    if not isinstance(spec.get("name"), str):
        raise InputError(f'the player {dict(spec)} needs the key "name", as in name = "hedge"')
    for key, values in grid.items():
        if not values:
            raise InputError(f"{spec['name']}: {key} is an empty list; give it a value")
    refuse_too_many(grid.values())
    points = (zip(grid, values, strict=True) for values in product(*grid.values()))
    tails = (",".join(f"{key}={format_value(value)}" for key, value in point) for point in points)
    return [f"{spec['name']}:{tail}" if tail else spec["name"] for tail in tails]
