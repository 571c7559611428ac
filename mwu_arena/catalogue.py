"""What the players declare about themselves, for `mwu-arena list` and for the docs.

`python -m mwu_arena.catalogue` prints docs/players.md.
"""

import inspect
import textwrap
from math import isfinite
from typing import Any

from .core.game import MAX_EXPERTS
from .core.parameters import describe, format_value
from .core.players import Adversary, Learner, Player
from .errors import unknown
from .output.text import PAGE_WIDTH
from .roster.registry import roster

Entry = dict[str, Any]
Catalogue = dict[str, list[Entry]]

ROLES: dict[str, type[Player]] = {"learners": Learner, "adversaries": Adversary}
_SHARED = ("games", "min_experts", "max_experts", "needs_rounds", "deterministic")
_FLAGS = ("scale_free", "memoryless", "relative", "symmetric", "uses_coins")
_RANGES = {"binary": "0/1 losses", "unit": "losses in [0, 1]", "signed": "losses in [-1, 1]"}

_USUAL_DECIDE = {"name": "decide", "default": "sample", "allowed": "vote or sample"}
_INTRODUCTION = """\
# Learners and adversaries

`mwu-arena list` prints this roster, and `mwu-arena list NAME` one entry. A spec sets parameters, as
in `hedge:eta=0.1,decide=vote`. [Plug-ins](plugins.md) explains the traits and how to add a player.

| symbol | meaning |
|---|---|
| n, T, t | the number of experts, the number of rounds, and the current round |
| l, L, m* | an expert's loss in a round, its total, and the least total |
| p, `~` | the learner's distribution over experts, and "is proportional to" |

Bounds are on expected loss. None applies when experts sleep, or to a randomized learner under
`--sight draw`. Every learner takes `decide=`, which is `sample` unless its entry differs. With
`decide=vote` a bound applies only where the entry says so.

This page is generated: `python -m mwu_arena.catalogue > docs/players.md`."""


def entry(name: str, player: type[Player]) -> Entry:
    """One player's declarations, as plain data."""
    declared = object.__new__(player)  # its own `__init__` may need arguments
    own = _FLAGS if issubclass(player, Learner) else ("oblivious", "losses")
    description = inspect.cleandoc(player.__doc__ or "")
    return {
        "name": name,
        "class": f"{player.__module__}:{player.__qualname__}",
        "summary": " ".join(description.partition("\n\n")[0].split()),
        "description": description,
        "source": player.source,
        "traits": {trait: getattr(declared, trait) for trait in (*_SHARED, *own)},
        "parameters": [
            {"name": key, "default": _plain(default), "allowed": describe(kind)}
            for key, (kind, default) in player.parameters().items()
        ],
    }


def _plain(value: Any) -> Any:
    """A default as strict JSON can hold it."""
    fits = isinstance(value, int | str | None) or (isinstance(value, float) and isfinite(value))
    return value if fits else format_value(value)


def catalogue(name: str | None = None) -> Catalogue:
    """The entries of the installed players by role: all, or those of one name."""
    rosters = {title: roster(role) for title, role in ROLES.items()}
    names = [known for players in rosters.values() for known in players]
    if name is not None and name not in names:
        raise unknown("player", name, names)
    return {
        title: [entry(key, players[key]) for key in sorted(players) if name in (None, key)]
        for title, players in rosters.items()
    }


def trait_words(traits: dict[str, Any]) -> list[str]:
    """An entry's traits, for people."""
    words = ["deterministic" if traits["deterministic"] else "randomized"]
    if "oblivious" in traits:
        words.append("oblivious" if traits["oblivious"] else "state-aware")
        if traits["losses"] in _RANGES:
            words.append(_RANGES[traits["losses"]])
    if len(traits["games"]) == 1:
        words.append(f"{traits['games'][0]} game only")
    low, high = traits["min_experts"], traits["max_experts"]
    if low == high:
        words.append(f"n = {low}")
    else:
        if low > 1:
            words.append(f"n >= {low}")
        if high < MAX_EXPERTS:
            words.append(f"n <= {high}")
    if traits["needs_rounds"]:
        words.append("needs T")
    return words + [flag.replace("_", "-") for flag in _FLAGS if traits.get(flag)]


def overview(players: Catalogue) -> str:
    """Each player's name, summary and traits."""
    width = max(len(it["name"]) for entries in players.values() for it in entries) + 4
    lines = []
    for title, entries in players.items():
        lines.append(title.capitalize())
        for it in entries:
            lines.append(_hanging(f"  {it['name']}", width, it["summary"]))
            lines.append(_hanging("", width, f"({', '.join(trait_words(it['traits']))})"))
        lines.append("")
    return "\n".join([*lines, "For a player's parameters and bound: mwu-arena list NAME"])


def explanation(it: Entry) -> str:
    """All that one entry says."""
    facts = [("traits", ", ".join(trait_words(it["traits"]))), ("source", it["source"])]
    for parameter in it["parameters"]:
        default = parameter["default"]
        unless_given = "" if default is None else f"; default {format_value(default)}"
        facts.append((f"{parameter['name']}=", parameter["allowed"] + unless_given))
    width = max(len(label) for label, _ in facts) + 2
    lines = [_hanging(label, width, text) for label, text in facts if text]
    return "\n".join([it["description"], "", *lines]).strip()


def _hanging(label: str, width: int, text: str) -> str:
    first, rest = label.ljust(width), " " * width
    return textwrap.fill(text, PAGE_WIDTH, initial_indent=first, subsequent_indent=rest) or label


def page() -> str:
    """docs/players.md. Other packages' players are left out."""
    parts = [_INTRODUCTION]
    for title, entries in catalogue().items():
        ours = [it for it in entries if it["class"].startswith("mwu_arena.")]
        parts.append(f"## {title.capitalize()}")
        for it in ours:
            own = [parameter for parameter in it["parameters"] if parameter != _USUAL_DECIDE]
            parts.append(
                f"### {it['name']}\n\n```text\n{explanation(it | {'parameters': own})}\n```"
            )
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(page())
