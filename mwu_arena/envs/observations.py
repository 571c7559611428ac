"""What an agent sees: one flat vector, and the names of its parts."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike, NDArray

from ..core.game import Game
from ..core.players import Floats
from ..core.state import State
from ..kernels import Column, helper, simd, where

PARTS = (
    "advice",
    "awake",
    "weights",
    "announcement",
    "gaps",
    "draw",
    "suffered",
    "time_left",
    "outcome_due",
)


class Layout:
    """The parts of an observation. `slices` says where each one lies.

    - `advice`: -1 for symbol 0 and 1 for symbol 1; with more symbols, one-hot for each expert.
    - `awake`: 1 for each expert that takes part in this round.
    - `weights`, `announcement`: the learner's, as its adversary sees them.
    - `gaps`: g / (g + sqrt(T)) for an expert that is g behind the leader.
    - `draw`, `suffered`: for a bandit, in place of `gaps`, the latest draw that it has been told
      of, one-hot, and that draw's loss.
    - `time_left`: the share of the rounds that is still to be played.
    - `outcome_due`: in the two-player game, 1 when the adversary is to fix the outcome.
    """

    def __init__(self, game: Game, parts: Iterable[str]) -> None:
        self.game, n = game, game.experts
        sizes = dict.fromkeys(("awake", "weights", "gaps", "draw"), n)
        sizes |= {"advice": n if game.symbols == 2 else n * game.symbols}
        sizes |= {"announcement": game.options}
        self.slices: dict[str, slice] = {}
        self.size = 0
        parts = {*parts, "time_left"}
        self.kernel = observe_as_bandit if "draw" in parts else observe
        if "draw" not in parts:
            parts.add("gaps")
        for part in sorted(parts, key=PARTS.index):
            self.slices[part] = slice(self.size, self.size + sizes.get(part, 1))
            self.size = self.slices[part].stop

    @classmethod
    def of_learner(cls, game: Game) -> "Layout":
        parts = ["advice"] if game.name == "advice" else []
        if game.sleepy:
            parts.append("awake")
        if game.is_bandit:
            parts += ["draw", "suffered"]
        return cls(game, parts)

    @property
    def starts(self) -> dict[str, int]:
        """Each part's first index, or -1 if it is absent."""
        return dict.fromkeys(PARTS, -1) | {part: it.start for part, it in self.slices.items()}

    def space(self) -> Space[Any]:
        low = np.zeros(self.size, np.float32)
        if "advice" in self.slices and self.game.symbols == 2:
            low[self.slices["advice"]] = -1
        if "suffered" in self.slices:
            low[self.slices["suffered"]] = -1
        return Box(low, np.ones_like(low))

    def split(self, observation: ArrayLike) -> dict[str, NDArray[Any]]:
        """An observation, or a batch of them, as named parts."""
        return {part: np.asarray(observation)[..., it] for part, it in self.slices.items()}

    def gaps(self, observation: ArrayLike) -> Floats:
        """Each expert's gap behind the leader, in losses, to the precision of a float32."""
        squashed: Floats = self.split(observation)["gaps"].astype(float)
        return math.sqrt(self.game.horizon) * squashed / np.maximum(1 - squashed, 2.0**-25)

    def rounds_left(self, observation: ArrayLike) -> NDArray[np.int64]:
        """The rounds still to be played, the coming one included."""
        share = self.split(observation)["time_left"][..., 0].astype(float)
        return np.asarray(np.rint(share * self.game.horizon), np.int64)


@helper
def _show(column: Column, live: Any, out: Column, start: int) -> None:
    for i in range(len(column)):
        out[start + i] = where(live, column[i], 0.0)


@simd
def observe(game: State, starts: Any, out: Column) -> None:
    """Write an observation. After the last round, all but the gaps is 0."""
    live, symbols = game.round < game.rounds, game.symbols
    if starts.advice >= 0:
        advice = game.advice
        for i in range(game.experts):
            if symbols == 2:
                sign = where(advice[i] < 0.0, 0.0, 2.0 * advice[i] - 1.0)
                out[starts.advice + i] = where(live, sign, 0.0)
            else:
                for symbol in range(symbols):
                    out[starts.advice + i * symbols + symbol] = live & (advice[i] == symbol)
    if starts.awake >= 0:
        _show(game.awake, live, out, starts.awake)
    if starts.weights >= 0:
        _show(game.weights, live, out, starts.weights)
    if starts.announcement >= 0:
        _show(game.announcement, live, out, starts.announcement)
    # Regret is decided by gaps of about sqrt(T), which this spreads over most of [0, 1).
    totals, best, scale = game.totals, game.best, math.sqrt(game.rounds)
    for i in range(game.experts):
        gap = totals[i] - best
        out[starts.gaps + i] = gap / (gap + scale)
    out[starts.time_left] = (game.rounds - game.round) / game.rounds


@simd
def observe_as_bandit(game: State, starts: Any, out: Column) -> None:
    if starts.awake >= 0:
        _show(game.awake, game.round < game.rounds, out, starts.awake)
    is_told = game.round > game.delay
    for i in range(game.experts):
        out[starts.draw + i] = is_told & (game.draw == i)
    out[starts.suffered] = where(is_told, game.suffered, 0.0)
    out[starts.time_left] = (game.rounds - game.round) / game.rounds
