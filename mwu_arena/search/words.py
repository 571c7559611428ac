"""A sequence of rounds in words."""

import numpy as np
from numpy.typing import NDArray

from ..core.players import Floats
from .script import Script

# A reader follows no more than this: runs of equal rounds in a period, clauses, and numbers.
_LONGEST_PERIOD, _MOST_CLAUSES, _MOST_LISTED = 24, 10, 8


def _rounds(count: float) -> str:
    return "rounds" if count > 1 else "round"


def counted(rounds: float) -> str:
    return f"{rounds:.0f} {_rounds(rounds)}"


def _experts(numbers: NDArray[np.integer]) -> str:
    if len(numbers) > _MOST_LISTED:
        if numbers[-1] - numbers[0] < len(numbers):
            return f"experts {numbers[0]} to {numbers[-1]}"
        return f"{len(numbers)} experts ({', '.join(map(str, numbers[:3]))}, ...)"
    *some, last = map(str, numbers)
    return f"experts {', '.join(some)} and {last}" if some else f"expert {last}"


def round_in_words(losses: Floats) -> str:
    low, high = losses.min(), losses.max()
    if 0 < low < high and np.isin(losses, (low, high)).all():
        fewer, more = sorted((low, high), key=lambda level: np.sum(losses == level))
        who = _experts(np.flatnonzero(losses == fewer))
        return f"the loss is {fewer:.4g} for {who} and {more:.4g} for the rest"
    if not np.isin(losses, (0, high)).all():
        listed = np.array2string(losses, separator=", ", threshold=_MOST_LISTED)
        return f"the losses are {listed.replace('nan', 'asleep')}"
    right, wrong = np.flatnonzero(losses == 0), np.flatnonzero(losses)
    size = "" if high == 1 else f" {high:g}"
    if low == high:
        return f"everybody loses{size}" if high else "nobody loses"
    if len(right) <= len(wrong) and high == 1:
        return f"only {_experts(right)} {'is' if len(right) == 1 else 'are'} right"
    return f"only {_experts(wrong)} {'loses' if len(wrong) == 1 else 'lose'}{size}"


def in_words(losses: Floats) -> str:
    """A sequence with its runs and periods folded."""
    starts = np.flatnonzero(np.append(True, (losses[1:] != losses[:-1]).any(axis=1)))
    runs = np.column_stack([losses[starts], np.diff(starts, append=len(losses))])

    def run_in_words(run: Floats) -> str:
        return f"{counted(run[-1])} in which {round_in_words(run[:-1])}"

    clauses: list[str] = []
    while len(runs) and len(clauses) < _MOST_CLAUSES:
        period, times = 1, 1
        for length in range(2, min(_LONGEST_PERIOD, len(runs) // 2) + 1):
            agree = np.append((runs[length:] == runs[:-length]).all(axis=1), False).argmin()
            if agree >= length and (agree // length + 1) * length > period * times:
                period, times = length, int(agree // length + 1)
        words = ", then ".join(map(run_in_words, runs[:period]))
        clauses.append(words if times == 1 else f"{times} times ({words})")
        runs = runs[period * times :]
    if len(runs):
        rest = runs[:, -1].sum()
        clauses.append(f"{rest:.0f} more {_rounds(rest)}")
    return ", then ".join(clauses)


def cycle_in_words(script: Script) -> str:
    prefix, cycle = np.split(script.expert_losses, [-script.cycle])
    return f"{in_words(prefix) + ', then ' if len(prefix) else ''}over and over ({in_words(cycle)})"
