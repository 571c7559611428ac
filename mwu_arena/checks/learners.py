"""The checks of a learner. Most play it against a script, and then against an edited script."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.game import Game
from ..core.players import Adversary, Floats
from ..core.view import View
from ..errors import CannotPlay, names_typos
from ..roster.registry import make_adversary, make_learner
from . import common
from .common import Broken, Trial, expect_same, watch

_PLAY = ("weights", "announcement")
_ROUNDING = 1e-9  # far above what another order of sums changes in so short a match
_HARD = ("two-experts", "punish-favourite", "misleading-majority", "loop-then-line", "signed")


class Script(Adversary):
    """Random losses in a range, changed by `edit`. In `advice` the outcomes are 0."""

    def __init__(self, losses: str, edit: Callable[[Floats], Floats] = np.copy) -> None:
        self.losses, self.edit = losses, edit

    def start(self, game: Game) -> None:
        # Eighths add up without rounding, so that ties stay ties.
        low, steps = {"binary": (0, 1), "signed": (-8, 8)}.get(str(self.losses), (0, 8))
        rows = self.rng.integers(low, steps + 1, (game.horizon, game.experts)) / steps
        self.rows, self.outcomes = self.edit(rows), np.zeros(game.horizon)

    def advises(self, game: Game) -> bool:
        return game.name == "advice"

    def punish(self, game: View) -> Any:
        return self.rows[game.round]

    advise = punish

    def reveal(self, game: View) -> int:
        return int(self.outcomes[game.round])


def _edited(trial: Trial, edit: Callable[[Floats], Floats], losses: str | None = None) -> Trial:
    return replace(trial, adversary=Script(losses or str(trial.adversary.losses), edit))


class _Forked(Script):
    """From round `fork` on every expert's loss is another, though that round's advice is not."""

    def __init__(self, losses: str, fork: int) -> None:
        super().__init__(losses)
        self.fork = fork

    def start(self, game: Game) -> None:
        super().start(game)
        self.outcomes[self.fork] = 1
        later = self.rows[self.fork + (game.name == "advice") :]
        later[...] = later < 0.5


def _no_look_ahead(trial: Trial) -> None:
    for fork in range(0, trial.game.horizon, 5):
        forked = replace(trial, adversary=_Forked(str(trial.adversary.losses), fork))
        when = f"with other losses from round {fork + 1} on"
        expect_same(trial.played, watch(forked.arena(), fork + 1), _PLAY, when)


def _only_what_it_is_told(trial: Trial) -> None:
    if trial.game.name != "losses" or trial.adversary.losses != "unit":
        return
    bandit = replace(trial, game=replace(trial.game, feedback="bandit"))
    drawn = bandit.played["draw"][:, None] == np.arange(trial.game.experts)
    other = _edited(bandit, lambda rows: np.where(drawn, rows, rows < 0.5)).play()
    when = "under bandit feedback, with other losses for the experts not drawn"
    expect_same(bandit.played, other, (*_PLAY, "draw"), when)


def _same_in_batches(trial: Trial) -> None:
    if trial.game.name == trial.learner.games[0]:  # the other game would only compile it again
        common.same_in_batches(replace(trial, adversary=make_adversary("random")))


def _uses_coins(trial: Trial) -> None:
    expect_same(trial.played, trial.play(new_coins="learner"), _PLAY, "with other coins")


def _deterministic(trial: Trial) -> None:
    if (trial.played["announcement"].max(axis=1) < 1).any():
        raise Broken("an announcement was not one-hot")


def _scale_free(trial: Trial) -> None:
    if trial.game.name == "losses":
        played = _edited(trial, np.copy, "unbounded").play()
        for factor in (2.0**-20, 2.0**20):
            scaled = _edited(trial, partial(np.multiply, factor), "unbounded").play()
            expect_same(played, scaled, _PLAY, f"with all losses times {factor:g}", _ROUNDING)


def _is_random(trial: Trial) -> bool:
    arena = trial.arena()
    watch(arena, trial.game.horizon)
    return arena.learner.profile.draws_its_own


def _symmetric(trial: Trial) -> None:
    # A learner that follows its draws is symmetric only on average.
    if not _is_random(trial):
        moved = _edited(trial, lambda rows: np.roll(rows, 1, axis=1)).play()
        moved["weights"] = np.roll(moved["weights"], -1, axis=1)
        fields = _PLAY if trial.game.name == "advice" else ("weights",)
        expect_same(trial.played, moved, fields, "with the experts renumbered", _ROUNDING)


def _memoryless(trial: Trial) -> None:
    """Reach the same gaps by the same rounds in reverse, and one more in which all lose."""

    def detour(cut: int, rows: Floats) -> Floats:
        return np.vstack([rows[:cut][::-1], np.ones_like(rows[0]), rows[cut:]])

    for cut in range(1, trial.game.horizon - 1, 3):
        other = _edited(trial, partial(detour, cut)).play()
        for name in _PLAY:
            if not np.allclose(trial.played[name][cut], other[name][cut + 1], 0, _ROUNDING):
                raise Broken(f"two histories with the same gaps gave different {name}")


def _relative(trial: Trial) -> None:
    arena, half = trial.arena(), trial.game.horizon // 2
    before = watch(arena, half)
    arena["totals"][...] += 4
    arena["best"][...] += 4
    after = watch(arena, trial.game.horizon - half)
    shifted = {name: np.concatenate([before[name], after[name]]) for name in _PLAY}
    expect_same(trial.played, shifted, _PLAY, "with 4 added to every total", _ROUNDING)


def _bound(trial: Trial) -> None:
    if trial.learner.bound_in_mean:  # one repeat cannot break it
        return
    opponents = [trial.adversary]
    if trial.adversary.losses == "binary":  # once for each game
        opponents += [make_adversary(name) for name in _HARD]
    for opponent in opponents:
        for rounds in (trial.game.horizon, 10 * trial.game.horizon):
            with suppress(CannotPlay):
                arena = Trial(replace(trial.game, rounds=rounds), trial.learner, opponent).arena()
                with arena.seeded(trial.seed, 1):
                    arena.program().run(rounds)
                loss, bound = arena["loss"][0], arena.bounds()[0]
                if loss > bound + _ROUNDING * rounds:
                    name = opponent.name or "random losses"
                    raise Broken(f"it lost {loss:g} > {bound:g} in {rounds} rounds of {name}")


_CHECKS: common.Checks = {
    "same seed, same play": common.same_seed_same_play,
    "no state left": common.no_state_left,
    "no look-ahead": _no_look_ahead,
    "only what it is told": _only_what_it_is_told,
    "same in batches": _same_in_batches,
    "uses_coins": _uses_coins,
    "deterministic": _deterministic,
    "needs_rounds": partial(common.expect_no_horizon, fields=_PLAY),
    "scale_free": _scale_free,
    "symmetric": _symmetric,
    "memoryless": _memoryless,
    "relative": _relative,
    "bound": _bound,
}


@names_typos
def check_learner(spec: Any, experts: int | None = None, rounds: int | None = None) -> list[Game]:
    """Test a learner's moves, its declared traits and its bound, on small games.

    It takes a spec, a class or an object, returns the games that were played, and raises
    CheckFailed at the first fault. `experts` and `rounds` replace the sizes that are tried.
    """
    learner = make_learner(spec)

    def trials_in(game: Game) -> list[Trial]:
        ranges = ["binary"] if game.name == "advice" else ["binary", "unit", "signed"]
        return [Trial(game, learner, Script(losses)) for losses in ranges]

    return common.run_checks(learner, trials_in, _CHECKS, experts, rounds)
