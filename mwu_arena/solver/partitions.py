"""`advice` with more than two symbols, where the adversary splits the experts into more camps.

With k camps whose being right is worth W each, the learner can make them all equally good for the
adversary, who then gets (k - 1 + the sum of the W) / k.
"""

import numpy as np

from ..compiled.jit import compiled, helper
from .stage import list_moves, losers_in
from .table import (
    BUDGET,
    EXPERTS,
    MOST_MOVES,
    SURVIVAL,
    Ints,
    Table,
    layer_start,
    state_numbered,
    step_back,
)


@helper
def _next_part(part: int, digits: Ints, whole: Ints, sizes: Ints, groups: int) -> int:
    """The number of the next subset of `whole`, with `digits` from each group; 0 at the end."""
    stride = 1
    for group in range(groups - 1, -1, -1):
        if digits[group] < whole[group]:
            digits[group] += 1
            return part + stride
        part -= digits[group] * stride
        digits[group], stride = 0, stride * (sizes[group] + 1)
    return 0


@helper
def _split(
    table: Table,
    places: Ints,
    counts: tuple[int, int, int],
    sizes: Ints,
    worth: Table,
    possible: Table,
    whole: Ints,
    digits: Ints,
) -> None:
    """Row k - 1 of `worth` gets each set's best split into k camps, where one is `possible`."""
    groups, moves, raising = counts
    possible[:] = False
    for right in range(1, moves - 1):
        losers = moves - 1 - right
        worth[0, right] = table[places[losers]] - int(losers >= raising)
        possible[0, right] = True
    for k in range(1, len(worth)):
        for union in range(1 if k + 1 < len(worth) else moves - 1, moves):
            losers_in(union, sizes, groups, whole)
            part = _next_part(0, digits, whole, sizes, groups)
            while part:
                if possible[0, part] and possible[k - 1, union - part]:
                    total = worth[0, part] + worth[k - 1, union - part]
                    if not possible[k, union] or total > worth[k, union]:
                        worth[k, union], possible[k, union] = total, True
                part = _next_part(part, digits, whole, sizes, groups)


@compiled
def sweep_partitions(table: Table, left: int, first: int, end: int, symbols: int) -> None:
    """Fill in the states numbered from `end - 1` down to `first`. Sets are numbered like moves."""
    n, most = int(table[EXPERTS]), int(table[MOST_MOVES])
    state, sizes = np.empty(n, np.int64), np.empty(n, np.int64)
    whole, digits, places = np.empty(n, np.int64), np.zeros(n, np.int64), np.empty(most, np.int64)
    worth, possible = np.empty((symbols, most), table.dtype), np.empty((symbols, most), np.bool_)
    state_numbered(table, left, end - 1, state)
    for number in range(end - 1, first - 1, -1):
        groups, moves, raising = list_moves(table, left, state, sizes, places)
        best = table[places[moves - 1]] + int(raising == moves)  # unanimous advice that is wrong
        _split(table, places, (groups, moves, raising), sizes, worth, possible, whole, digits)
        for right in range(1, moves - 1):
            best = max(best, worth[0, right])
        for k in range(1, symbols):
            if possible[k, moves - 1]:
                best = max(best, (k + worth[k, moves - 1]) / (k + 1))
        table[layer_start(table, left) + number] = table[SURVIVAL] * best
        step_back(state, 0 if table[BUDGET] else 1)


@helper
def more_camps(
    table: Table,
    places: Ints,
    counts: tuple[int, int, int],
    sizes: Ints,
    symbols: int,
    best: float,
    advice: Ints,
) -> None:
    """If a split into three or more camps is worth more than `best`, write it into `advice`."""
    groups, moves, _ = counts
    whole, digits = np.empty(groups, np.int64), np.zeros(groups, np.int64)
    worth, possible = np.empty((symbols, moves), table.dtype), np.empty((symbols, moves), np.bool_)
    _split(table, places, counts, sizes, worth, possible, whole, digits)
    last, union = 0, moves - 1
    for k in range(2, symbols):
        if possible[k, union] and (k + worth[k, union]) / (k + 1) > best:
            last, best = k, (k + worth[k, union]) / (k + 1)
    if last:
        advice[:] = 0
    for k in range(last, 0, -1):
        losers_in(union, sizes, groups, whole)
        digits[:] = 0
        part = _next_part(0, digits, whole, sizes, groups)
        while not (
            possible[0, part]
            and possible[k - 1, union - part]
            and worth[0, part] + worth[k - 1, union - part] == worth[k, union]
        ):
            part = _next_part(part, digits, whole, sizes, groups)
        first = 0
        for group in range(groups):
            for member in range(whole[group] - digits[group], whole[group]):
                advice[first + member] = k
            first += sizes[group]
        union -= part
