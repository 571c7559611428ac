"""The optimal adversary of a game with a budget or a chance of stopping, against one learner."""

from collections.abc import Iterator

import numpy as np

from ..core.players import Floats
from ..solver.solution import Solution, estimate, solve
from .exact.expansion import SEARCH_SEED
from .exact.target import SearchTarget
from .script import Script

_MOST_BYTES = 4e8  # as for the player `minimax`
_FINISHED = 1e-12  # a loss still to come that is below the printed digits


def solved_sequences(
    target: SearchTarget, budget: int | None, stop: float | None, rounds: int, seconds: float
) -> Iterator[Script]:
    """For each game that is solved in this time, a sequence that forces its value."""
    game = target.game
    votes = game.name == "advice" and budget is not None
    for deterministic in (False, True) if votes else (False,):
        size = estimate(
            game.experts, game=game.name, budget=budget, stop=stop, deterministic=deterministic
        )
        if size.fits and size.seconds <= seconds and size.bytes <= _MOST_BYTES:
            solution = solve(
                game.experts, game=game.name, budget=budget, stop=stop, deterministic=deterministic
            )
            yield _answering(target, solution, budget, rounds)


def _answering(target: SearchTarget, solution: Solution, budget: int | None, rounds: int) -> Script:
    """It answers each announcement, so it forces the value on this very sequence."""
    stepper, in_advice = target.stepper(1), target.game.name == "advice"
    stepper.reset(SEARCH_SEED)
    totals, posted, outcomes = np.zeros(target.game.experts), [], []
    for _ in range(rounds):
        if in_advice:
            row = solution.adversary_advice(totals).astype(float)
            stepper.posted.values[:, 0] = row
        stepper.predict.run()
        announcement = stepper.arena["announcement"][:, 0]
        if in_advice:
            chance = float(np.clip(announcement[1], 0, 1))
            outcomes.append(solution.adversary_outcome(totals, advice=row, chance=chance))
            stepper.truth.values[:] = outcomes[-1]
            totals += row != outcomes[-1]
        else:
            row = _worst_row(solution, budget, totals, announcement)
            stepper.posted.values[:, 0] = row
            totals += row
        stepper.update.run()
        posted.append(row)
        if budget is not None and (totals.min() > budget or solution.value_at(totals) < _FINISHED):
            break
    return Script.of(posted, outcomes if in_advice else None)


def _worst_row(solution: Solution, budget: int | None, totals: Floats, weights: Floats) -> Floats:
    """The mean of the optimal mixture's rows is the value, so its worst row is worth no less."""

    def worth(row: Floats) -> float:
        after = totals + row
        if budget is None:
            return float(weights @ row - after.min() + solution.value_at(after))
        if after.min() > budget or not row[totals <= budget].any():  # the game would end, or stall
            return -np.inf
        return float(weights @ row + solution.value_at(after))

    rows: list[Floats] = list(solution.adversary_mixture(totals)[1].astype(float))
    return max(rows, key=worth)
