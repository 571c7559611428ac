"""One round from one state: the adversary's moves, where they lead, and the worth of a split.

Tied experts are alike, so a move only says how many of each group lose. Moves are numbered in mixed
radix with the leaders' count as the highest digit: in move 0 nobody loses, in the last move all
do, and moves equally far from the two ends are complements. Experts that are out take no part.
"""

import numpy as np

from ..compiled.jit import helper
from .table import BUDGET, OUT_AT, Ints, Table, layer_after, layer_cap, layer_start, term


@helper
def list_moves(
    table: Table, left: int, state: Ints, sizes: Ints, places: Ints
) -> tuple[int, int, int]:
    """Fill `sizes` with the groups' sizes and `places` with each move's next place in the table.

    Returns the number of groups, the number of moves, and the first move that raises the best
    total: from that one on, a move is worth 1 less than the value at its place.
    """
    out_at = int(table[OUT_AT]) if table[BUDGET] else min(left, int(table[OUT_AT]))
    after = layer_after(table, left)
    cap, origin = layer_cap(table, after), layer_start(table, after)
    groups = live = 0
    for rank in range(state.size):
        if state[rank] >= out_at:
            origin += term(table, rank, cap)
            continue
        if rank == 0 or state[rank] != state[rank - 1]:
            sizes[groups] = 0
            groups += 1
        sizes[groups - 1] += 1
        live += 1

    moves = raising = 0
    for rise in range(1 if table[BUDGET] else 2):
        # The last of a group lose first, which keeps the state sorted and its number additive.
        first_free = sizes[0] if rise else 0 if table[BUDGET] else 1
        start = moves
        places[start] = origin
        for rank in range(first_free, live):
            places[start] += term(table, rank, min(state[rank] - rise, cap))
        moves += 1
        stride = 1
        for rank in range(live - 1, first_free - 1, -1):
            if rank + 1 < live and state[rank] != state[rank + 1]:
                stride = moves - start
            entry = state[rank] - rise
            step = term(table, rank, min(entry + 1, cap)) - term(table, rank, min(entry, cap))
            for move in range(moves, moves + stride):
                places[np.uint64(move)] = places[np.uint64(move - stride)] + step
            moves += stride
        if not rise:
            raising = moves
    return groups, moves, raising


@helper
def losers_in(move: int, sizes: Ints, groups: int, losers: Ints) -> None:
    """Fill `losers` with how many of each group lose in this move."""
    for group in range(groups - 1, -1, -1):
        losers[group] = move % (sizes[group] + 1)
        move //= sizes[group] + 1


@helper
def split_worth(one_side: float, other_side: float, deterministic: bool) -> float:
    """What a split of the advice is worth, given the worth of each side's being wrong."""
    high, low = max(one_side, other_side), min(one_side, other_side)
    return max(high, 1 + low if deterministic else (1 + high + low) / 2)
