"""Fails a plug-in whose matches depend on more than their seeds.

A seat is a fresh copy of the player, but a class attribute, a global or a generator of its own
outlives the match. Whatever the cause, such a match goes otherwise when it is played again.
"""

import secrets
from bisect import bisect_left
from contextlib import suppress
from itertools import chain

import numpy as np

from ...core.players import Player
from ...engine.arena import Arena
from ...engine.figures import RepeatFigures
from ...engine.seats import cost_of
from ...errors import PlayerError
from ...inspection.describing import described
from ..tally import Tally, checkpoints, count
from .progress import OnProgress
from .units import Unit

_OPENING = 32  # rounds, at least


def count_repeatably(unit: Unit, on_progress: OnProgress) -> Tally:
    """Play a unit, and then its first repeat again.

    That is its opening rounds, or all of it if something outside the seats was seen to change.
    """
    players = unit.plug_ins
    before = list(map(_outside_state, players))
    blocks = unit.blocks(on_progress)
    first = next(blocks)
    tally = count(chain([first], blocks))
    changed = [it for it, was in zip(players, before, strict=True) if _outside_state(it) != was]
    if not _plays_again(unit, first, bool(changed), on_progress):
        names = " or ".join(it.label for it in changed or unit.plug_ins)
        raise PlayerError(
            f"{names} played repeat {unit.repeats[0]} otherwise when it was played again; set "
            "up its state on self in start, not on the class or in a global, and take random "
            "numbers from self.rng"
        )
    return tally


def _outside_state(player: Player) -> bytes:
    with suppress(Exception):
        return described([type(player), *filter(callable, vars(player).values())])[0]
    return secrets.token_bytes()  # what cannot be compared may have changed


def _plays_again(unit: Unit, first: RepeatFigures, whole: bool, on_progress: OnProgress) -> bool:
    stops = checkpoints(unit.game.horizon)
    last = len(stops) - 1 if whole else min(bisect_left(stops, _OPENING), len(stops) - 1)
    # A network's last bits depend on its batch, so that is played again whole.
    batched = any(cost_of(it).rounding for it in unit.plug_ins)
    lanes = len(first.loss) if batched else 1
    arena = Arena(unit.game, unit.learner, unit.adversary, lanes)
    program, regrets = arena.program(), []
    with arena.match(unit.seed, unit.repeats[: arena.lanes]):
        for rounds in np.diff([0, *stops[: last + 1]]).tolist():
            program.run(rounds)
            regrets.append(arena["regret"].copy())
            on_progress(0)
    return np.array_equal(regrets, [first.curve[it][:lanes] for it in stops[: last + 1]])
