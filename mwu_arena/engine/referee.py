"""Checks of plug-ins' moves. Each kernel returns True if a lane's move is illegal."""

import math
from typing import Any

import numpy as np

from ..core.game import Game
from ..core.players import Floats
from ..core.state import State
from ..kernels import Column, anywhere, floor, helper, largest, maximum, simd, total, where

Limits = Any  # `low`, `high` and `whole` from `limits`, and a count of `faults` to write
TOLERANCE = 1e-6  # on the sum of an announcement; float32 policies come this near to 1
_FADED = 1e-290  # a largest weight below this leaves the others too near to underflow
_HUGE = float(np.finfo(float).max)


def limits(move: str, game: Game, declared: str | None) -> tuple[float, float, bool, str]:
    """A move's lowest and highest entry, whether entries are whole, and the same in words."""
    if move == "punish":
        return {
            "binary": (0, 1, True, "0 or 1"),
            "unit": (0, 1, False, "in [0, 1]"),
            "signed": (-1, 1, False, "in [-1, 1]"),
            "unbounded": (-_HUGE, _HUGE, False, "finite"),
        }["binary" if game.name == "advice" else declared or "signed"]
    if move in ("advise", "reveal"):
        return 0, game.symbols - 1, True, f"a symbol from 0 to {game.symbols - 1}"
    if move == "wake":
        return 0, 1, True, "0 or 1"
    return 0, _HUGE, False, "finite and not negative"


@helper
def _strays(move: Column, limits: Limits) -> Any:
    count = 0.0
    for i in range(len(move)):
        x = move[i]
        legal = (x >= limits.low) & (x <= limits.high) & ((x == floor(x)) | (limits.whole == 0))
        count += where(legal, 0.0, 1.0)
    return count


@helper
def _report(game: State, limits: Limits, faults: Any) -> bool:
    limits.faults = where(game.round < game.rounds, faults, 0.0)
    return anywhere(limits.faults > 0.0)


@simd
def check_entries(game: State, move: Column, limits: Limits) -> bool:
    return _report(game, limits, _strays(move, limits))


@simd
def check_waking(game: State, move: Column, limits: Limits) -> bool:
    return _report(game, limits, _strays(move, limits) + (total(move) == 0.0))


@simd
def check_losses(game: State, move: Column, limits: Limits) -> bool:
    """Also note the widest of LOSS_RANGES seen so far, which decides the bounds that apply."""
    if _report(game, limits, _strays(move, limits)):
        return True
    kind = game.range_seen
    for i in range(len(move)):
        kind = maximum(where(move[i] < 0.0, 2.0, move[i] != floor(move[i])), kind)
    game.range_seen = kind
    return False


@simd
def check_weights(game: State, move: Column, limits: Limits) -> bool:
    """Weights that fade to all zeros would be read as uniform, so they are stopped before that.

    Huge ones are scaled by an exact power of two, to where their sum is finite.
    """
    top = largest(move)
    if _report(game, limits, _strays(move, limits) + ((top > 0.0) & (top < _FADED))):
        return True
    if anywhere(top > 1e200):
        for i in range(len(move)):
            move[i] *= where(top > 1e200, 2.0**-700, 1.0)
    return False


@simd
def check_announcement(game: State, move: Column, limits: Limits) -> bool:
    mass = total(move)
    if _report(game, limits, _strays(move, limits) + (abs(mass - 1.0) > TOLERANCE)):
        return True
    for i in range(len(move)):
        move[i] /= mass
    return False


CHECKS = {
    "wake": check_waking,
    "punish": check_losses,
    "weigh": check_weights,
    "announce": check_announcement,
}


def explain(move: str, values: Floats, game: Game, declared: str | None) -> str:
    """What is illegal in a move that failed its check."""
    low, high, whole, words = limits(move, game, declared)
    for index, value in enumerate(values.tolist()):
        if not low <= value <= high or (whole and value != math.floor(value)):
            shown = "NaN" if math.isnan(value) else f"{value!r}".removesuffix(".0")
            place = f" at index {index}; each entry" if len(values) > 1 else "; it"
            return f"{shown}{place} must be {words}"
    if move == "weigh":
        return (
            f"weights of at most {values.max():.0e}, which will underflow; divide them by the "
            "largest, or use game.totals - game.best"
        )
    if move == "wake":
        return "only zeros; some expert must be awake"
    return f"probabilities that sum to {values.sum():.9g}, not 1"
