"""Both sides' optimal moves, read from `Solution.table` by compiled code.

Each function takes the table, the experts' whole-number `totals` in any order, and the rounds
`left`, this one included. A budget or a geometric horizon ignores `left`. A state outside the
table counts as the nearest one inside, which never happens in play on 0/1 losses.
"""

import numpy as np

from ..compiled.jit import helper
from ..core.players import Floats
from .simplex import best_mixture, first_basis
from .stage import list_moves, losers_in, split_worth
from .table import (
    BUDGET,
    DETERMINISTIC,
    MOST_MOVES,
    OUT_AT,
    ROUNDS,
    SURVIVAL,
    Ints,
    Table,
    layer_after,
    layer_cap,
    layer_start,
    term,
)

_TIE = 1e-14  # Relative: values this close differ by a few dozen roundings at most.


@helper
def _layer(table: Table, left: int, lowest: int) -> int:
    top = int(table[ROUNDS])
    return top if table[SURVIVAL] < 1 else min(max(left, lowest), top)


@helper
def _sorted_state(table: Table, totals: Ints, layer: int) -> tuple[Ints, Ints, int]:
    """The state, the expert at each of its ranks, and the total that an entry of 0 stands for."""
    state, order = np.empty(totals.size, np.int64), np.empty(totals.size, np.int64)
    for expert in range(totals.size):
        rank = expert
        while rank > 0 and totals[order[rank - 1]] > totals[expert]:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = expert
    zero = int(totals[order[0]])
    if table[BUDGET]:
        zero = min(zero, max(0, zero + 1 - int(table[OUT_AT])))
    for rank in range(totals.size):
        state[rank] = min(totals[order[rank]] - zero, layer_cap(table, layer))
    return state, order, zero


@helper
def _look_up(table: Table, totals: Ints, layer: int) -> tuple[float, int]:
    state, _, zero = _sorted_state(table, totals, layer)
    place = layer_start(table, layer)
    for rank in range(state.size):
        place += term(table, rank, state[rank])
    return table[place], zero


@helper
def state_value(table: Table, totals: Ints, left: int) -> float:
    """The regret still to come under optimal play; with a budget, the loss still to come."""
    return _look_up(table, totals, _layer(table, left, 0))[0]


@helper
def _outlook(table: Table, totals: Ints, left: int, advice: Ints) -> tuple[float, float]:
    """What outcomes 0 and 1 are worth to the adversary, apart from the learner's loss now."""
    layer = _layer(table, left, 1)
    before = _sorted_state(table, totals, layer)[2]
    after, worth = np.empty(totals.size, np.int64), np.empty(2, np.float64)
    for outcome in range(2):
        for expert in range(totals.size):
            after[expert] = totals[expert] - before + (advice[expert] != outcome)
        value, rise = _look_up(table, after, layer_after(table, layer))
        worth[outcome] = -np.inf if table[BUDGET] and rise else value - rise
    return worth[0], worth[1]


@helper
def learner_chance(table: Table, totals: Ints, left: int, advice: Ints) -> float:
    """`advice`: the learner's probability of symbol 1. It is 0 or 1 in the deterministic game."""
    if_zero, if_one = _outlook(table, totals, left, advice)
    if table[DETERMINISTIC]:
        return 1.0 if if_one > if_zero else 0.0
    return min(max((1 + if_one - if_zero) / 2, 0.0), 1.0)


@helper
def adversary_outcome(table: Table, totals: Ints, left: int, advice: Ints, chance: float) -> int:
    """`advice`: the worst outcome for a learner that gives symbol 1 this `chance`."""
    if_zero, if_one = _outlook(table, totals, left, advice)
    edge = (1 - chance + if_one) - (chance + if_zero)
    tie = _TIE * (1 + abs(max(if_zero, if_one)))
    # On a tie, take the loss now: a game with a budget could otherwise stall for ever.
    return int(chance < 0.5 if abs(edge) <= tie else edge > 0)


@helper
def _mark_losers(
    order: Ints, sizes: Ints, groups: int, losers: Ints, turn: float, lost: Ints
) -> None:
    """Pick each group's losers, starting the fraction `turn` of the way round the group."""
    first = 0
    for group in range(groups):
        size = sizes[group]
        for member in range(size):
            lost[order[first + member]] = (member + int(turn * size)) % size < losers[group]
        first += size
    # Experts that are out copy a leader, so that following them gains the learner nothing.
    for rank in range(first, order.size):
        lost[order[rank]] = lost[order[0]]


@helper
def adversary_advice(table: Table, totals: Ints, left: int, advice: Ints) -> None:
    """`advice`: fill `advice` with an optimal split of the experts into symbols 0 and 1."""
    layer = _layer(table, left, 1)
    state, order, _ = _sorted_state(table, totals, layer)
    sizes, losers = np.empty(state.size, np.int64), np.empty(state.size, np.int64)
    places = np.empty(int(table[MOST_MOVES]), np.int64)
    groups, moves, raising = list_moves(table, layer, state, sizes, places)
    best, most = 0, table[places[moves - 1]] + (raising == moves)
    for move in range(1, (moves + 1) // 2):
        other = table[places[moves - 1 - move]] - (moves - 1 - move >= raising)
        worth = split_worth(table[places[move]], other, table[DETERMINISTIC] != 0)
        if worth >= most:
            best, most = move, worth
    losers_in(best, sizes, groups, losers)
    _mark_losers(order, sizes, groups, losers, 0.0, advice)


@helper
def _solve_round(
    table: Table, totals: Ints, left: int
) -> tuple[Ints, Ints, int, Ints, Floats, Floats]:
    layer = _layer(table, left, 1)
    state, order, _ = _sorted_state(table, totals, layer)
    sizes, losers = np.empty(state.size, np.int64), np.empty(state.size, np.int64)
    places = np.empty(int(table[MOST_MOVES]), np.int64)
    counts = list_moves(table, layer, state, sizes, places)
    groups = counts[0]
    basis, inverse = np.empty(groups, np.int64), np.empty((groups + 2, groups + 1), np.float64)
    prices, paid = np.empty(groups + 1, np.float64), np.empty(counts[1], np.float64)
    first_basis(table, sizes, groups, basis, inverse)
    best_mixture(table, places, 0, counts, sizes, basis, inverse, prices, paid, losers)
    if table[BUDGET] and counts[1] == 2 and state[0] + 1 == table[OUT_AT]:
        basis[0] = 0  # The last expert left has no mistake to spare.
    return order, sizes, groups, basis, inverse, prices


@helper
def learner_weights(table: Table, totals: Ints, left: int, weights: Floats) -> None:
    """`losses`: fill `weights` with an optimal distribution over the experts."""
    order, sizes, groups, _, _, prices = _solve_round(table, totals, left)
    # A loss never helps the adversary's future, so raising a negative price to 0 stays optimal.
    total = 0.0
    for group in range(groups):
        total += max(prices[group], 0.0) * sizes[group]
    first = 0
    for group in range(groups):
        for rank in range(first, first + sizes[group]):
            weights[order[rank]] = max(prices[group], 0.0) / total
        first += sizes[group]
    for rank in range(first, order.size):
        weights[order[rank]] = 0.0


@helper
def adversary_mixture(table: Table, totals: Ints, left: int) -> tuple[Floats, Ints]:
    """`losses`: an optimal mixture, as chances and the rows of 0/1 losses that they belong to.

    Every expert has the same chance of a loss, so every learner expects exactly the value.
    """
    order, sizes, groups, basis, inverse, _ = _solve_round(table, totals, left)
    chances = np.empty(groups * order.size, np.float64)
    losses, losers = np.empty((chances.size, order.size), np.int64), np.empty(groups, np.int64)
    rows = 0
    for row in range(groups):
        chance = inverse[row, groups] / inverse[groups + 1, 0]
        losers_in(basis[row], sizes, groups, losers)
        # One uniform turn shares out the losses within every group: a row for each of its arcs.
        turn = 0.0
        while chance > 0 and turn < 1:
            end = 1.0
            for group in range(groups):
                if 0 < losers[group] < sizes[group]:
                    end = min(end, (int(turn * sizes[group] + 1e-9) + 1) / sizes[group])
            chances[rows] = chance * (end - turn)
            _mark_losers(order, sizes, groups, losers, (turn + end) / 2, losses[rows])
            rows, turn = rows + 1, end
    return chances[:rows], losses[:rows]
