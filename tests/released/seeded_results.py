"""Digests of seeded results for the whole roster. `python seeded_results.py` records them.

People cite these numbers and resume studies with them, so a recorded digest may change only
together with RULES_VERSION.
"""

import hashlib
import json
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

from mwu_arena import Adversary, CannotPlay, Learner, run
from mwu_arena.data import Table
from mwu_arena.kernels import shared
from mwu_arena.learners.potentials import Squint
from mwu_arena.roster.registry import roster
from mwu_arena.search.script import Script

FILE = Path(__file__).with_suffix(".json")
VARIANTS = [
    "hedge:decide=vote",
    "weighted-majority:eta=0.5,mistakes_only=true",
    "regret-matching:plus=true",
    "fixed-share:alpha=0",
]
# Each is (game, n, K, sight). The first is in the quick tests.
SETTINGS = [
    ("advice", 3, 2, "state"),
    ("advice", 2, 2, "state"),
    ("advice", 19, 3, "state"),
    ("advice", 3, 2, "draw"),
    ("losses", 2, 2, "state"),
    ("losses", 3, 2, "state"),
    ("losses", 300, 2, "draw"),
]


def adversaries(experts):
    """The roster, with inputs that hold no rounding of NumPy's, which differs by processor.

    `attack` is left out, since it may change to find more.
    """
    cells = (np.arange(70 * experts).reshape(70, experts) ** 2 % 23) / 22
    gaps = np.where((cells > 0.8) & (np.arange(experts) > 0), np.nan, cells)
    return {name: name for name in sorted(roster(Adversary)) if name != "attack"} | {
        "matrix-game": f"matrix-game:matrix={(2 * cells.T[:, :4] - 1).tolist()}",
        "table": Table.of(gaps, loss="given"),
        "witness": Script.of(cells.round(), cycle=9),
    }


def _start_with_rounded_tables(self, game, start=Squint.start):
    """LAPACK fits these, and its last bits differ by processor."""
    start(self, game)
    for name in ("rates", "masses", "series"):
        setattr(self, name, shared(getattr(self, name).round(5)))


def digest(learner, adversary, game, experts, symbols, sight):
    """A digest of every figure of a match, or None if the pair cannot play."""
    settings = {"game": game, "experts": experts, "symbols": symbols, "sight": sight}
    players = learner, adversaries(experts)[adversary]
    try:
        with patch.object(Squint, "start", _start_with_rounded_tables):
            (match,) = run(*players, rounds=60, repeats=3, seed=5, workers=1, **settings).matches
    except CannotPlay:
        return None
    figures = [match.loss, match.realized_loss, match.best_expert_loss, match.bound]
    return hashlib.sha256(repr([figures, match.curve, match.weights]).encode()).hexdigest()[:8]


def key(learner, setting):
    return " ".join(map(str, [learner, *setting]))


def record(version):
    old = json.loads(FILE.read_text()) if FILE.exists() else {"rules": version, "digests": {}}
    digests = {}
    for learner in [*sorted(roster(Learner)), *VARIANTS]:
        for setting in SETTINGS:
            row = {name: digest(learner, name, *setting) for name in adversaries(2)}
            row = digests[key(learner, setting)] = {k: it for k, it in row.items() if it}
            kept = old["digests"].get(key(learner, setting), {}).items() <= row.items()
            if not kept and old["rules"] == version:
                sys.exit(f"{key(learner, setting)} changed; undo that, or raise RULES_VERSION")
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in digests.items())
    FILE.write_text(f'{{"rules": {version}, "digests": {{\n{rows}\n}}}}\n')


if __name__ == "__main__":
    from mwu_arena.tournament.rules_version import RULES_VERSION

    record(RULES_VERSION)
