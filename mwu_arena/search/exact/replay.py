"""Plays a sequence that a search found on the user's own code, which alone gives evidence."""

import numpy as np

from ...compiled.lanes import WIDTH
from ...core.players import Floats
from ...engine.seats import cost_of
from ...engine.stepper import Stepper
from ..script import Script
from ..witness import Replay
from .target import SearchTarget

_COIN_REPEATS = 200  # which make the standard error about 7% of the spread
# The plain methods of a compiled learner are slow: a few seconds' rounds, but still a sample.
_PLAIN_ROUNDS, _FEWEST_REPEATS = 200_000, 16


def replay(target: SearchTarget, script: Script, survival: float = 1.0) -> Replay:
    """Several fresh learners play side by side, so that coins or hidden state show."""
    findings, written = target.findings, target.for_replay(len(script.posted))
    lanes = 1 if findings.random or findings.hidden_state else WIDTH
    stepper = Stepper(written.game, written.learner, lanes, target.losses)
    profile = stepper.arena.learner.profile
    findings.watch(profile)
    with stepper.arena.seeded(0, 0):
        regrets, varied = _regrets(target, stepper, 0, script, survival)
    if not findings.random and (varied or profile.draws_its_own):
        findings.note_unsteady_replay(profile)
        return replay(target, script, survival)
    if findings.random:
        repeats = _COIN_REPEATS
        if written.learner is not target.learner:
            repeats = min(repeats, max(_PLAIN_ROUNDS // len(script.posted), _FEWEST_REPEATS))
        others, _ = _regrets(target, written.stepper(repeats - 1), 1, script, survival)
        regrets = np.append(regrets, others)
    return Replay(
        regret=float(regrets[0]),
        loss=float(stepper.arena["loss"][0]),
        best_expert_loss=float(script.expert_losses.cumsum(axis=0)[-1].min()),
        regrets=regrets,
    )


def _regrets(
    target: SearchTarget, stepper: Stepper, first_repeat: int, script: Script, survival: float
) -> tuple[Floats, bool]:
    """Each lane's regret, and whether their announcements differed."""
    lanes, posted = stepper.arena.lanes, script.posted
    outcomes = np.zeros(len(posted)) if script.outcomes is None else script.outcomes
    stepper.reset(0, first_repeat + np.arange(lanes))
    arena, varied = stepper.arena, False
    rounding = 10 * cost_of(target.learner).rounding  # at its worst, over all the rounds
    stopped, chance = np.zeros(lanes), survival  # the regret of the games that have stopped
    for row, outcome in zip(posted, outcomes, strict=True):
        stepper.posted.values[:], stepper.truth.values[:] = row[:, None], outcome
        stepper.predict.run()
        varied |= bool(np.ptp(arena["announcement"], axis=1).max() > rounding)
        stepper.update.run()
        if survival < 1:
            stopped = stopped + chance * (1 - survival) * arena["regret"]
            chance *= survival
    return stopped + chance * arena["regret"], varied
