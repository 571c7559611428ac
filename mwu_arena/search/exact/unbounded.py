"""Finds a way in which a learner loses for ever while one expert is always right.

The gaps then never close, so no graph with a cap on them shows it.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cloudpickle
import numpy as np

from ...core.evidence import Doubt, Evidence, Proof
from ...engine.arena import Arena
from ...engine.seats import as_written
from ...errors import PlayerError
from ..script import Script
from .laps import play_laps
from .target import SearchTarget

_FAR_GAP, _FAR_ROUND = 2.0**50, 2.0**36  # whole numbers are exact, and the round is a legal one
_COMPILED_ROUNDS, _PLAIN_ROUNDS = 100_000, 300  # in a stretch, which then takes milliseconds
_STRETCHES = 8  # for a state that converges in floats to come back
_PAUSES = (0, 20, 400, 8000, 160_000)  # rounds in which nobody loses, so that a learner forgets
_NOTHING = 1e-9  # a loss for each round that a short replay could not tell from rounding
_STEADY = 1 - 1e-6  # a loss that falls faster from one quarter to the next may come to an end
_EVER_GROWING = ("round", "totals", "loss")


class Endless(NamedTuple):
    script: Script
    evidence: Evidence
    """Conclusive if all that the learner holds and reads comes back, so that the cycle closes."""


def endless_loss(target: SearchTarget, may_all_lose: bool = True) -> Endless | None:
    """Try that one expert alone is right, with or without pauses between such rounds."""
    for pause in _PAUSES:
        for script in _scripts(target, may_all_lose, pause):
            arena = Arena(target.game, as_written(target.learner), script)
            target.findings.watch(arena.learner.profile)
            compiled = arena.learner.compiled
            rounds = _COMPILED_ROUNDS // target.game.experts + 1 if compiled else _PLAIN_ROUNDS
            if pause and (pause > 2 * rounds or not _may_come_back(target)):
                return None
            stretch = (rounds // script.cycle + 1) * script.cycle
            if evidence := _evidence(target, arena, script, stretch):
                return Endless(script, evidence.despite(Doubt.COINS, target.findings.random))
    return None


def _scripts(target: SearchTarget, may_all_lose: bool, pause: int) -> Iterator[Script]:
    """Each starts at once, or after a round in which all lose."""
    n, in_advice = target.game.experts, target.game.name == "advice"
    for opening, right, outcome in product(
        [0, 1] if may_all_lose else [0], {0, n - 1}, [1, 0] if in_advice else [0]
    ):
        losses = np.vstack([np.ones((opening, n)), np.arange(n) != right, np.zeros((pause, n))])
        yield target.script(losses, outcome, cycle=1 + pause)


def _evidence(target: SearchTarget, arena: Arena, script: Script, stretch: int) -> Evidence | None:
    """That the learner loses for ever, from stretches of whole laps; None if it does not."""
    arena.reset([0], 0)
    _rate(arena, stretch)
    seen = [_state(target, arena)]
    for _ in range(_STRETCHES):
        if _rate(arena, stretch) < _NOTHING:
            return None
        if not _may_come_back(target):
            break
        if (state := _state(target, arena)) in seen:
            closed = Evidence(Proof.CLOSED_GRAPH)
            return closed if keeps_losing(target, script) and _may_come_back(target) else None
        seen.append(state)
    if script.cycle == 1 and _loses_far_on(arena, script, stretch):
        return Evidence().despite(Doubt.SAMPLE) if keeps_losing(target, script, _STEADY) else None
    return None


def _loses_far_on(arena: Arena, script: Script, stretch: int) -> bool:
    """Whether it still loses in a far later round, at far wider gaps."""
    arena["totals"][:, 0] += _FAR_GAP * script.expert_losses[-1]
    arena["round"][:] += _FAR_ROUND
    try:
        with np.errstate(all="ignore"):
            late = _rate(arena, stretch)
    except PlayerError:
        return False
    return late > _NOTHING


def keeps_losing(target: SearchTarget, script: Script, share: float = 0.5) -> bool:
    """Whether the last quarter of a long replay costs at least a share of what the third does.

    The default allows for a cycle of states that takes several laps.
    """
    losses = play_laps(target, script).paid.sum(axis=1)
    quarter = max(len(losses) // 4, 1)
    before, last = losses[-2 * quarter : -quarter].sum(), losses[-quarter:].sum()
    return bool(last > 0 and last >= share * before)


def _rate(arena: Arena, rounds: int) -> float:
    before = arena["loss"][0]
    arena.program().run(rounds)
    return float(arena["loss"][0] - before) / rounds


def _may_come_back(target: SearchTarget) -> bool:
    return not target.findings.has_read(*_EVER_GROWING)


def _state(target: SearchTarget, arena: Arena) -> bytes:
    seat = arena.learner
    numbers = [slot.values for slot in seat.slots.values()]
    numbers += [arena[name] for name in target.merge_key(seat).remembered]
    return bytes(
        cloudpickle.dumps([numbers, [object.__getstate__(it) for it in seat.plain_copies]])
    )
