"""The worst that `attack` and the other built-in adversaries do to a learner: a lower bound."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ..compiled.bytecode import is_built_in
from ..core.evidence import Doubt, Evidence
from ..core.game import Game
from ..core.players import Adversary, Floats, Learner
from ..engine.batch import play_repeats
from ..engine.seats import as_written
from ..errors import CannotPlay
from ..inspection.profile import Coins, with_coins
from ..roster.registry import roster
from .attack.planning import finalists
from .attack.target import Target
from .witness import Origin, Replay, Witness

POOL_MOVES = "those of attack and of the built-in adversaries"
_NOISY_REPEATS = 16  # which cut the noise in a mean to a quarter
_SAMPLED_ROUNDS, _MOST_REPEATS = 20_000, 200  # a short game affords more repeats for its mean
_SECONDS_A_BUDGET = 10  # what a default attack takes against plain Python, at the default size


def opponents(target: Target) -> list[tuple[str, Adversary]]:
    """The best plans of `attack`, and the built-in adversaries whose losses are allowed."""
    plans = [("attack", it.plan.strategy.adversary()) for it in finalists(target)]
    pool = {name: it() for name, it in roster(Adversary).items() if is_built_in(it)}
    ranges = ["binary"]
    if target.grid is None:
        ranges += ["unit", "signed"] if target.signed else ["unit"]
    return plans + [
        it for it in pool.items() if it[0] not in ("attack", "mixed") and it[1].losses in ranges
    ]


def worst_of_attack_and_pool(
    learner: Learner,
    label: str,
    game: Game,
    grid: int | None,
    signed: bool,
    seconds: float,
    report: Callable[[float], object],
) -> Witness:
    """The most regret that `attack`, with at least its own budget, or the pool forces."""
    stand_in, budget = with_coins(learner, Coins.OTHER), max(seconds / _SECONDS_A_BUDGET, 1.0)
    target = Target(stand_in, game, report, budget, grid, signed)
    players = opponents(target)
    noisy, note = target.is_noisy, target.count

    def against(player: Learner, adversary: Adversary, repeats: range) -> Floats:
        blocks = play_repeats(game, player, adversary, 0, repeats, (), note)
        return np.concatenate([it.regret for it in blocks])

    # The choice is made on other coins than the learner's own, and on others than the mean's.
    count = _NOISY_REPEATS if noisy else 1
    choosing = range(count, 2 * count) if noisy else range(1)
    regrets = {}
    for index, (_, adversary) in enumerate(players):
        with suppress(CannotPlay):
            regrets[index] = against(stand_in, adversary, choosing).mean()
    name, adversary = players[max(regrets, key=regrets.__getitem__)]
    written = as_written(learner)
    (played_once,) = play_repeats(game, written, adversary, 0, range(1), (), note)
    noisy |= played_once.sampled
    repeats = min(max(_SAMPLED_ROUNDS // game.horizon, _NOISY_REPEATS), _MOST_REPEATS)
    sample = against(stand_in, adversary, range(repeats)) if noisy else None
    replay = Replay(
        regret=float(played_once.regret[0]),
        loss=float(played_once.loss[0]),
        best_expert_loss=float(played_once.best_expert_loss[0]),
        regrets=sample,
    )
    origin = Origin(
        moves=POOL_MOVES,
        method=f"the adversary {name}",
        evidence=Evidence().despite(Doubt.COINS, noisy),
    )
    return Witness.build(game, label, written, adversary, replay, origin)
