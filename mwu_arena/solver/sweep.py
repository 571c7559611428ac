"""Backward induction: fill a table, layer by layer, in slices short enough to interrupt."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..compiled.jit import compiled, helper
from ..engine.machine import cores
from .partitions import sweep_partitions
from .plan import Plan
from .simplex import best_mixture, first_basis
from .size import cost, layer_states, require_fit
from .stage import list_moves, split_worth
from .table import (
    BUDGET,
    DETERMINISTIC,
    EXPERTS,
    LEVELS,
    MOST_MOVES,
    SURVIVAL,
    Ints,
    Table,
    blank_table,
    layer_cap,
    layer_start,
    state_numbered,
    step_back,
)

Progress = Callable[[int, int], object]

_BASES = 1021  # Warm starts remembered, by the pattern of ties and parities. A prime spreads them.
# Seconds: long enough to hide the cost of a call, and short enough for Ctrl-C to feel instant.
_SHORTEST_SLICE, _LONGEST_SLICE = 1e-3, 5e-2


@helper
def _take_run(table: Table, left: int, state: Ints, most: int) -> int:
    """Move `state` back to the start of its run, and return the run's length.

    Along a run only the runner-up's gap changes and it ties with nobody, so each move leads to
    consecutive places, and the moves are listed once.
    """
    if table[BUDGET] or state.size == 1 or not 0 < state[1] < layer_cap(table, left - 1):
        return 1
    if state.size > 2 and state[1] == state[2]:
        return 1
    run = min(int(state[1]), most)
    state[1] -= run - 1
    return run


@compiled
def _sweep_advice(table: Table, left: int, first: int, end: int) -> None:
    """Fill in the states numbered from `end - 1` down to `first`."""
    state = np.empty(int(table[EXPERTS]), np.int64)
    sizes = np.empty(state.size, np.int64)
    places = np.empty(int(table[MOST_MOVES]), np.int64)
    best = np.empty(int(table[LEVELS]), table.dtype)
    deterministic, survival = table[DETERMINISTIC] != 0, table[SURVIVAL]
    state_numbered(table, left, end - 1, state)
    while end > first:
        run = _take_run(table, left, state, end - first)
        end -= run
        _, moves, raising = list_moves(table, left, state, sizes, places)
        # The learner follows unanimous advice, so that split is worth as much as all being wrong.
        everyone, paid = places[moves - 1], int(raising == moves)
        for step in range(run):
            best[step] = table[np.uint64(everyone + step)] + paid
        for move in range(1, (moves + 1) // 2):
            one, other = places[move], places[moves - 1 - move]
            rise = int(moves - 1 - move >= raising)
            for step in range(run):
                worth = split_worth(
                    table[np.uint64(one + step)],
                    table[np.uint64(other + step)] - rise,
                    deterministic,
                )
                best[step] = max(best[step], worth)
        here = layer_start(table, left) + end
        for step in range(run):
            table[np.uint64(here + step)] = survival * best[step]
        step_back(state, 0 if table[BUDGET] else 1)


@compiled
def _sweep_losses(table: Table, left: int, first: int, end: int, weights: Table) -> None:
    """Fill in the states numbered from `end - 1` down to `first`.

    Unless `weights` is empty, its row for each state gets the learner's weight in each group.
    """
    state = np.empty(int(table[EXPERTS]), np.int64)
    width = min(state.size, int(table[LEVELS])) + 2
    sizes, losers = np.empty(width, np.int64), np.empty(width, np.int64)
    places = np.empty(int(table[MOST_MOVES]), np.int64)
    paid, prices = np.empty(places.size, table.dtype), np.empty(width, table.dtype)
    patterns, bases = np.empty(_BASES, np.int64), np.empty((_BASES, width), np.int64)
    inverses = np.empty((_BASES, width, width), table.dtype)
    for slot in range(_BASES):
        patterns[slot] = 0
    state_numbered(table, left, end - 1, state)
    while end > first:
        run = _take_run(table, left, state, end - first)
        end -= run
        counts = list_moves(table, left, state, sizes, places)
        pattern = parities = 0
        for group in range(counts[0]):
            pattern = pattern * (state.size + 1) + sizes[group]
        for rank in range(state.size - 1, 0, -1):
            parities = (2 * parities + (state[rank] & 1)) & 0xFFFF
        here = layer_start(table, left) + end
        # The best mixture depends far more on the gaps' parities than on their sizes.
        for odd in range(min(run, 2)):
            slot = (pattern * 67 + (parities ^ odd)) % _BASES
            basis, inverse = bases[slot], inverses[slot]
            if patterns[slot] != pattern:
                patterns[slot] = pattern
                first_basis(table, sizes, counts[0], basis, inverse)
            for step in range(odd, run, 2):
                table[here + step] = table[SURVIVAL] * best_mixture(
                    table, places, step, counts, sizes, basis, inverse, prices, paid, losers
                )
                if len(weights):
                    for group in range(counts[0]):
                        weights[end + step, group] = max(prices[group], 0)
        step_back(state, 0 if table[BUDGET] else 1)


def fill_layers(
    plan: Plan,
    table: Table,
    layers: Iterable[int],
    count: Callable[[int], object] | None = None,
    weights: Table | None = None,
) -> Iterator[int]:
    """Fill these layers in turn, and yield each one's number. `count` hears of the states done.

    In `losses`, `weights` gets the learner's weights in the layer, as in `_sweep_losses`.
    """
    size = cost(replace(plan, anytime=False))
    # With two experts the games have the same values, and `advice` needs no linear program.
    needs_simplex = plan.game == "losses" and (plan.experts > 2 or weights is not None)
    kernel: Any = _sweep_losses if needs_simplex else _sweep_advice
    kernel = sweep_partitions if plan.camps > 2 else kernel
    sweep = kernel.py_func if plan.fractions else kernel  # Uncompiled, it computes with Fractions.
    sweep = partial(sweep, symbols=plan.camps) if plan.camps > 2 else sweep
    if needs_simplex:
        sweep = partial(sweep, weights=np.empty((0, 0)) if weights is None else weights)
    # With a budget a state needs others of its own layer, so slices run in order.
    threaded = not (plan.budget or plan.fractions)
    shortest = max(1, int(_SHORTEST_SLICE * size.states / size.seconds))
    longest = max(1, int(_LONGEST_SLICE * size.states / size.seconds))

    def fill_slice(left: int, length: int, end: int) -> int:
        first = max(0, end - length)
        sweep(table, left, first, end)
        if plan.anytime and left < plan.rounds:
            values = table[layer_start(table, left) :][first:end]
            np.maximum(values, -plan.price * math.sqrt(plan.rounds - left), out=values)
        return end - first

    threads = cores()
    pool = ThreadPoolExecutor(threads)
    try:
        for left in layers:
            states = layer_states(plan, plan.cap(left)) - plan.budget
            length = min(max(shortest, -(-states // (2 * threads))), longest)
            ends = range(states, 0, -length)
            apply = pool.map if threaded and len(ends) > 1 else map
            for filled in apply(partial(fill_slice, left, length), ends):
                if count:
                    count(filled)
            yield left
    finally:
        pool.shutdown(cancel_futures=True)


def all_layers(plan: Plan) -> range:
    """Those that need solving, in the order in which they can be."""
    return range(1) if plan.budget else range(1, plan.rounds + 1)


def counter(plan: Plan, progress: Progress | None) -> Callable[[int], None]:
    """What turns the counts of `fill_layers` into `progress(states done, states in all)`."""
    done, states = 1, cost(plan).states  # The state that ends the game has its value already.

    def count(filled: int) -> None:
        nonlocal done
        done += filled
        if progress:
            progress(done, states)

    return count


def fill_table(plan: Plan, progress: Progress | None = None) -> Table:
    """The read-only table of `plan`. Calls `progress(states done, states in all)` as it goes."""
    require_fit(plan)
    table = blank_table(plan)
    for _ in fill_layers(plan, table, all_layers(plan), counter(plan, progress)):
        pass
    table.flags.writeable = False
    return table


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Progress for a step that takes a job from one share to another, in thousandths."""
    if progress is None:
        return None
    return lambda done, total: progress(round(1000 * (start + (end - start) * done / total)), 1000)
