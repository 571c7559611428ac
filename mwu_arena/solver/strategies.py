"""Both sides' strategies as rows of whole numbers, in the forms that `checker.py` describes."""

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import compiled, helper
from .partitions import more_camps
from .simplex import best_mixture, first_basis
from .stage import list_moves, losers_in, split_worth
from .table import (
    BUDGET,
    DETERMINISTIC,
    MOST_MOVES,
    Ints,
    Table,
    layer_cap,
    state_numbered,
    step_back,
)

Text = bytes | memoryview
_LONG = 2**20  # Bytes. A longer text is not copied: the rest of its buffer was never touched.
_PAIRS = np.frombuffer("".join(f"{it:02}" for it in range(100)).encode(), np.uint8)
_SPACE, _COMMA, _MINUS, _QUOTE = b' ,-"'


@compiled
def list_states(table: Table, left: int, states: Ints, groups: Ints) -> None:
    """The first states of a layer, in falling order, and the number of each one's groups."""
    state = np.empty(states.shape[1], np.int64)
    state_numbered(table, left, len(states) - 1, state)
    for row in range(len(states)):
        groups[row] = 1
        for rank in range(state.size):
            states[row, rank] = state[rank]
            groups[row] += rank > 0 and state[rank] != state[rank - 1]
        step_back(state, 0 if table[BUDGET] else 1)


@helper
def _spell_out(move: int, sizes: Ints, groups: int, losers: Ints, losses: Ints) -> None:
    """The last of each group lose, so that the state stays sorted. Experts that are out do too."""
    losers_in(move, sizes, groups, losers)
    losses[:], first = 1, 0
    for group in range(groups):
        losses[first : first + sizes[group] - losers[group]] = 0
        first += sizes[group]


@compiled
def best_advice(table: Table, left: int, states: Ints, camps: int, tie: float, out: Ints) -> None:
    """A row of advice for each state, within `tie` of the best.

    Of splits that tie, the same one is taken everywhere, so that play reaches few states.
    """
    n = states.shape[1]
    state, sizes, losers = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    places, deterministic = np.empty(int(table[MOST_MOVES]), np.int64), table[DETERMINISTIC] != 0
    for row in range(len(states)):
        for rank in range(n):
            state[rank] = min(states[row, rank], layer_cap(table, left))
        groups, moves, raising = counts = list_moves(table, left, state, sizes, places)
        best, most = 0, table[places[moves - 1]] + int(raising == moves)
        for move in range(1, (moves + 1) // 2):
            other = table[places[moves - 1 - move]] - int(moves - 1 - move >= raising)
            worth = split_worth(table[places[move]], other, deterministic)
            if worth >= most - tie:
                best, most = move, max(worth, most)
        _spell_out(best, sizes, groups, losers, out[row])
        if camps > 2:
            more_camps(table, places, counts, sizes, camps, most, out[row])
        for rank in range(sizes[:groups].sum(), n):  # experts that are out copy a leader
            out[row, rank] = out[row, 0]


@compiled
def best_mixtures(table: Table, left: int, states: Ints, out: Ints) -> None:
    """For each state, the odds and then the losses of each move. Odds of 0 come last."""
    n, width = states.shape[1], out.shape[1]
    state, sizes, losers = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    places = np.empty(int(table[MOST_MOVES]), np.int64)
    paid, prices = np.empty(places.size, table.dtype), np.empty(width + 2, table.dtype)
    basis, inverse = np.empty(width, np.int64), np.empty((width + 2, width + 2), table.dtype)
    known = np.zeros(n, np.int64)  # the groups' sizes for which `basis` is a feasible start
    for row in range(len(states)):
        for rank in range(n):
            state[rank], sizes[rank] = min(states[row, rank], layer_cap(table, left)), 0
        counts = list_moves(table, left, state, sizes, places)
        groups, used, is_known = counts[0], 0, True
        for rank in range(n):
            is_known, known[rank] = is_known and known[rank] == sizes[rank], sizes[rank]
        if not is_known:
            first_basis(table, sizes, groups, basis, inverse)
        best_mixture(table, places, 0, counts, sizes, basis, inverse, prices, paid, losers)
        for move in range(groups):
            if inverse[move, groups] > 0:
                out[row, used, 0] = int(inverse[move, groups])
                _spell_out(basis[move], sizes, groups, losers, out[row, used, 1:])
                used += 1


@compiled
def _write_rows(rows: Ints, lengths: Ints, text: NDArray[np.uint8]) -> int:
    """Fill the end of `text`, from right to left as digits come, and return where it starts."""
    at, ten, hundred, two = text.size - 1, np.uint64(10), np.uint64(100), np.uint64(2)
    text[at] = _QUOTE
    for row in range(len(rows) - 1, -1, -1):
        for column in range(lengths[row] - 1, -1, -1):
            number = np.uint64(abs(rows[row, column]))
            while True:
                pair = np.int64(number % hundred * two)
                text[np.uint64(at - 1)] = _PAIRS[np.uint64(pair + 1)]
                text[np.uint64(at - 2)] = _PAIRS[np.uint64(pair)]
                at -= 1 if number < ten else 2
                number //= hundred
                if not number:
                    break
            if rows[row, column] < 0:
                at -= 1
                text[at] = _MINUS
            at -= 1
            text[np.uint64(at)] = _SPACE if column else _COMMA
    text[at] = _QUOTE
    return at


def as_text(rows: Table, lengths: Ints) -> Text:
    """A JSON string with the first numbers of each row. There is at least one row."""
    if rows.dtype == object:
        numbers = (row[:length] for row, length in zip(rows.tolist(), lengths, strict=True))
        return ('"' + ",".join(" ".join(map(str, row)) for row in numbers) + '"').encode()
    text = np.empty(21 * int(lengths.sum()) + 2, np.uint8)  # a sign, 19 digits and a space
    written = text[_write_rows(rows, lengths, text) :]
    return written.tobytes() if written.size < _LONG else written.data
