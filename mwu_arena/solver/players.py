"""The solved games as players."""

from bisect import bisect_left
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from ..compiled.jit import allocating
from ..core.game import Game
from ..core.players import Adversary, Decide, Learner
from ..core.view import View
from ..errors import CannotPlay
from ..kernels import Column, helper, kernel
from . import optimal_moves as moves
from .table import Ints, Table, opening_value

# A tournament solves the game unasked, in each of its workers, which keep up to four tables.
QUICK_SECONDS = 2.0
QUICK_BYTES = 4 * 10**8
_SOURCE = "backward induction on the game itself"
_solving = Lock()


def solved_table(game: Game, decide: Decide) -> Table:
    """The read-only table of a game, solved once in a process. CannotPlay unless that is quick."""
    if game.sleepy or (game.name == "advice" and game.symbols > 2):
        raise CannotPlay("the game is solved only for two symbols, and experts that never sleep")
    if decide == "vote" and game.name == "losses":
        raise CannotPlay("decide=vote is solved only in the advice game")
    if game.rounds is None:
        raise CannotPlay("it needs the horizon: give rounds")
    with _solving:
        return _solve(game.name, game.experts, game.rounds, decide == "vote")


@lru_cache(maxsize=4)
def _solve(game: str, experts: int, rounds: int, deterministic: bool) -> Table:
    from .solution import estimate, solve  # the registry loads this module at every start

    settings: dict[str, Any] = {"game": game, "deterministic": deterministic, "keep": True}

    def too_large(length: int) -> bool:
        size = estimate(experts, rounds=length, **settings)
        return not size.fits or size.seconds > QUICK_SECONDS or size.bytes > QUICK_BYTES

    if too_large(rounds):
        most = bisect_left(range(rounds), True, key=too_large) - 1
        remedy = f"it plays up to {most} rounds" if most > 0 else "use fewer experts"
        raise CannotPlay(f"the game is too large to solve quickly; with {experts} experts {remedy}")
    return solve(experts, rounds=rounds, **settings).table


@helper
def _whole(column: Column, zero: float) -> Ints:
    """The nearest whole numbers to `column - zero`."""
    numbers = np.empty(len(column), np.int64)
    for i in range(len(column)):
        numbers[i] = int(column[i] - zero + 0.5)
    return numbers


@helper
def _state(game: View) -> tuple[Ints, int]:
    return _whole(game.totals, game.best), int(game.rounds - game.round)


class MinimaxLearner(Learner):
    """The optimal learner for this n and T, read from the solved game. For small games only.

    On 0/1 losses its regret is at most the minimax value, and no learner can promise less. With
    `decide=vote` it is the optimal deterministic learner of `advice`. On other losses it plays as
    at the nearest whole-number gaps, with no bound.
    """

    name = "minimax"
    source = _SOURCE
    needs_rounds = relative = symmetric = True

    def start(self, game: Game) -> None:
        self.table = solved_table(game, self.decide)

    def served_by(self, game: Game) -> dict[str, str | None]:
        return {"weigh": None} if game.name == "advice" else {}

    def is_one_hot(self, game: Game) -> bool:
        reads_the_table = type(self).announce is MinimaxLearner.announce
        return self.decide == "vote" if reads_the_table else super().is_one_hot(game)

    @kernel
    @allocating
    def weigh(self, game: View, weights: Column) -> None:
        gaps, left = _state(game)
        moves.learner_weights(self.table, gaps, left, weights)

    @kernel
    @allocating
    def announce(self, game: View, announcement: Column) -> None:
        gaps, left = _state(game)
        announcement[1] = moves.learner_chance(self.table, gaps, left, _whole(game.advice, 0.0))
        announcement[0] = 1.0 - announcement[1]

    def bound(self, game: Game, best: float) -> float | None:
        return best + float(opening_value(self.table)) if game.losses == "binary" else None


class MinimaxAdversary(Adversary):
    """The optimal adversary for this n and T, read from the solved game. For small games only.

    It answers the announcement, so it forces at least the minimax regret in every match, on every
    learner. With `decide=vote` it forces the larger value of deterministic `advice` on every
    deterministic learner.
    """

    name = "minimax"
    source = _SOURCE
    needs_rounds = deterministic = True
    losses = "binary"
    decide: Decide = "sample"

    def start(self, game: Game) -> None:
        self.table = solved_table(game, self.decide)

    @kernel
    @allocating
    def advise(self, game: View, advice: Column) -> None:
        gaps, left = _state(game)
        moves.adversary_advice(self.table, gaps, left, advice)

    @kernel
    @allocating
    def reveal(self, game: View, outcome: Column) -> None:
        gaps, left = _state(game)
        advice = _whole(game.advice, 0.0)
        outcome[0] = moves.adversary_outcome(self.table, gaps, left, advice, game.announcement[1])

    @kernel
    @allocating
    def punish(self, game: View, losses: Column) -> None:
        """The worst row of the optimal mixture. The rows' mean is the value, so it is no less."""
        gaps, left = _state(game)
        _, rows = moves.adversary_mixture(self.table, gaps, left)
        after, most = np.empty(gaps.size, np.int64), -np.inf
        for row in range(len(rows)):
            paid, rise = 0.0, 1
            for i in range(gaps.size):
                after[i] = gaps[i] + rows[row, i]
                paid += game.announcement[i] * rows[row, i]
                rise = min(rise, after[i])
            worth = paid - rise + moves.state_value(self.table, after, left - 1)
            if worth > most:
                most = worth
                for i in range(gaps.size):
                    losses[i] = rows[row, i]
