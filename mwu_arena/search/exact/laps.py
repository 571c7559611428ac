"""Plays a script for long, on the user's own code."""

import math
from dataclasses import dataclass

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.players import Floats
from ...engine.arena import Arena
from ...engine.match import play_out
from ...engine.measures import Log
from ..script import Script
from .target import SearchTarget

# Weights that shrink by 1% a round underflow in 75,000 rounds. Plain methods need about 2 s.
_PLUG_IN_ROUNDS = 100_000
_PAUSE = 20_000  # rounds; it is only a last check on a graph that has closed
_BUILT_IN_ROUNDS = 10_000  # the tests play these for longer


@dataclass(frozen=True)
class Laps:
    """The learner's loss in each round of each lap but the first, in which it may settle."""

    paid: Floats
    first_round: int
    rise: float
    """Of m* in a lap."""

    def ratio(self, lap: int = 0) -> float:
        """The learner's loss in a lap, for each rise of m*."""
        loss = float(self.paid[lap].sum())
        if self.rise:
            return loss / self.rise
        return math.inf if loss > 0 else math.nan

    def first_change(self) -> int | None:
        """The first lap that costs the learner more or less than the first one does."""
        losses = self.paid.sum(axis=1)
        changed = np.flatnonzero(~np.isclose(losses, losses[0], rtol=1e-9, atol=0))
        return int(changed[0]) if len(changed) else None


def play_laps(target: SearchTarget, script: Script, for_long: bool = True) -> Laps:
    """Its prefix, a lap to settle in, and then one lap or very many."""
    least = _BUILT_IN_ROUNDS if is_built_in(type(target.learner)) else _PLUG_IN_ROUNDS
    laps = least // script.cycle + 2 if for_long else 1
    opening = len(script.posted)
    paid = _paid(target, script, opening + laps * script.cycle)[opening:]
    rise = float(script.expert_losses[-script.cycle :].sum(axis=0).min())
    return Laps(paid.reshape(laps, script.cycle), opening + 1, rise)


def loss_after_a_pause(target: SearchTarget, script: Script) -> float:
    """The learner's loss if many rounds in which nobody loses come first."""
    outcomes = None if script.outcomes is None else np.pad(script.outcomes, (_PAUSE, 0))
    later = Script.of(np.pad(script.posted, [(_PAUSE, 0), (0, 0)]), outcomes)
    later.losses = script.losses
    return float(_paid(target, later, len(later.posted)).sum())


def _paid(target: SearchTarget, script: Script, rounds: int) -> Floats:
    """The learner's loss in each round. The findings gain what it reads and draws."""
    written, log = target.for_replay(rounds), Log(["paid"])
    arena = Arena(written.game, written.learner, script, measures=[log])
    target.findings.watch(arena.learner.profile)
    play_out(arena, 0)
    target.findings.note_own_draws(arena.learner.profile)
    return np.asarray(log.rows["paid"], float)
