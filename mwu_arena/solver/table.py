"""A game's values in one flat array that describes itself, so compiled code needs nothing else.

After the header come each layer's start and cap, the terms of the combinatorial number system that
numbers the sorted states, and the values. The entries are floats, or Python ints and `Fraction`s.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import helper
from .plan import Plan
from .size import layer_states, most_moves

Table = NDArray[Any]
Ints = NDArray[np.int64]

EXPERTS, ROUNDS, OUT_AT, BUDGET, DETERMINISTIC, MOST_MOVES, LEVELS, SURVIVAL, ONE, SLACK = range(10)
_HEADER = 10  # The entries named above.
_FLOAT_SLACK = 2e-14  # The simplex takes a smaller gain for rounding, and does not pivot on it.


def blank_table(plan: Plan) -> Table:
    """A table with only its final values filled in."""
    one = Fraction(1) if plan.fractions else 1.0
    widest = plan.cap(plan.widest)
    terms = np.zeros((plan.experts, widest + 1), np.int64)
    row = np.arange(widest + 1)
    for expert in range(0 if plan.budget else 1, plan.experts):
        terms[expert], row = row, row.cumsum()

    caps = np.fromiter(map(plan.cap, range(plan.rounds + 1)), np.int64)
    widths = terms.sum(axis=0)[caps] + 1
    first_value = _HEADER + 2 * caps.size + terms.size
    if plan.keep:
        starts = first_value + widths.cumsum() - widths
    else:
        slots = np.arange(caps.size) % 2
        if plan.stride:
            blocks, within = np.divmod(np.arange(caps.size), plan.stride)
            slots = np.where(within, within - 1, plan.stride - 1 + blocks)
        starts = first_value + slots * layer_states(plan, widest)

    cells = (starts + widths).max()
    table: Table = np.full(cells, Fraction(0)) if plan.fractions else np.zeros(cells)
    table[:_HEADER] = (
        plan.experts,
        plan.rounds,
        plan.out_at,
        plan.budget,
        plan.deterministic,
        most_moves(plan),
        widest + 1,
        1 - plan.stop if plan.stop else one,
        one,
        0 if plan.fractions else _FLOAT_SLACK,
    )
    table[_HEADER:first_value] = np.concatenate((starts, caps, terms.ravel()))
    if plan.budget:
        # Breaking the budget takes back the loss of 1 that it caused, so it never pays.
        table[-1] = -one
    if plan.anytime:
        table[starts[0]] = -plan.price * math.sqrt(plan.rounds)
    return table


def opening_value(table: Table) -> Any:
    """The value before the first round: that of state 0 in the top layer."""
    return table[int(table[_HEADER + int(table[ROUNDS])])]


@helper
def layer_start(table: Table, left: int) -> int:
    """Where the values for `left` rounds left begin."""
    return int(table[_HEADER + left])


@helper
def layer_cap(table: Table, left: int) -> int:
    """The largest entry of a state in this layer."""
    return int(table[_HEADER + int(table[ROUNDS]) + 1 + left])


@helper
def layer_after(table: Table, left: int) -> int:
    """The layer that a round leads to."""
    return left if table[BUDGET] else left - 1


@helper
def term(table: Table, rank: int, entry: int) -> int:
    """A state's number is the sum of these terms over its sorted entries."""
    first = _HEADER + 2 * (int(table[ROUNDS]) + 1)
    return int(table[np.uint64(first + rank * int(table[LEVELS]) + entry)])


@helper
def state_numbered(table: Table, left: int, number: int, state: Ints) -> None:
    """Fill `state` with the state of this number."""
    entry = layer_cap(table, left)
    for rank in range(state.size - 1, -1, -1):
        while term(table, rank, entry) > number:
            entry -= 1
        state[rank] = entry
        number -= term(table, rank, entry)
    if not table[BUDGET]:
        state[0] = 0


@helper
def step_back(state: Ints, first_free: int) -> None:
    """Turn `state` into the one numbered one less. The ranks before `first_free` stay 0."""
    for rank in range(first_free, state.size):
        if state[rank] > 0:
            state[rank] -= 1
            for earlier in range(first_free, rank):
                state[earlier] = state[rank]
            break


def values_of(table: Table, left: int, states: Ints) -> Table:
    """The values of many sorted states. An entry beyond the layer's cap counts as the cap."""
    first, levels = _HEADER + 2 * (int(table[ROUNDS]) + 1), int(table[LEVELS])
    entries = np.minimum(states, layer_cap(table, left)) + levels * np.arange(states.shape[1])
    numbers = table[first + entries].sum(axis=1).astype(np.int64)
    return np.asarray(table[layer_start(table, left) + numbers])
