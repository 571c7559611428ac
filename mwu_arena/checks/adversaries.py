"""The checks of an adversary. It plays a randomized learner and a deterministic one."""

from dataclasses import replace
from functools import partial
from typing import Any

from ..core.game import Game
from ..errors import names_typos
from ..roster.registry import make_adversary, make_learner
from . import common
from .common import Broken, Trial, expect_same, watch

_PLAY = ("advice", "outcome", "losses")
_LEARNERS = ("hedge:eta=0.5", "follow-the-leader:decide=vote")


def _no_look_ahead(trial: Trial) -> None:
    """A round's move must not depend on that round's draw."""
    for fork in range(min(trial.game.horizon, 12)):
        arena = trial.arena()
        watch(arena, fork)
        arena.learner.key.values += 1
        forked = watch(arena, 1)
        for name in _PLAY:
            if (forked[name][0] != trial.played[name][fork]).any():
                raise Broken(f"with another draw in round {fork + 1}, its {name} changed")


def _same_in_batches(trial: Trial) -> None:
    if not trial.learner.deterministic:  # the other learner would only add to the compiling
        common.same_in_batches(trial)


def _oblivious(trial: Trial) -> None:
    other = replace(trial, learner=make_learner("majority:decide=sample"))
    played = [trial.play(), other.play(new_coins="learner")]
    for rounds in played:  # a sleeper is charged the learner's loss
        rounds["losses"] *= rounds["awake"]
    expect_same(played[0], played[1], (*_PLAY, "awake"), "against another learner")


def _deterministic(trial: Trial) -> None:
    expect_same(trial.played, trial.play(new_coins="adversary"), _PLAY, "with other coins")


_CHECKS: common.Checks = {
    "same seed, same play": common.same_seed_same_play,
    "no state left": common.no_state_left,
    "no look-ahead": _no_look_ahead,
    "same in batches": _same_in_batches,
    "oblivious": _oblivious,
    "deterministic": _deterministic,
    "needs_rounds": partial(common.expect_no_horizon, fields=_PLAY),
}


@names_typos
def check_adversary(spec: Any, experts: int | None = None, rounds: int | None = None) -> list[Game]:
    """Test an adversary's moves and its declared traits, on small games.

    It takes a spec, a class or an object, returns the games that were played, and raises
    CheckFailed at the first fault. `experts` and `rounds` replace the sizes that are tried.
    """
    adversary = make_adversary(spec)

    def trials_in(game: Game) -> list[Trial]:
        return [Trial(game, make_learner(learner), adversary) for learner in _LEARNERS]

    return common.run_checks(adversary, trials_in, _CHECKS, experts, rounds)
