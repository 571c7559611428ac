"""A learner as a table: what it announces in each of its states, and where each move leads."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...core.players import Floats
from ...engine.snapshot import Snapshot
from .ceilings import Ceiling
from .expansion import Expander, best_of
from .graph import StateGraph, TooLarge
from .moves import Moves

Ints = NDArray[np.int64]
NOWHERE = -1  # a move that ends the game, or leaves the gaps or the budget allowed


@dataclass(frozen=True)
class Bounds:
    """How far the table reaches."""

    rounds: float = math.inf
    max_gap: float = math.inf
    budget: float = math.inf
    ceiling: Ceiling | None = None


@dataclass(frozen=True)
class Tabulated:
    """Row 0 is the start. A move is the advice and then the outcome, or the losses."""

    moves: Floats
    announcements: Floats
    """For each row, and each advice: in `losses` there is one, and it is empty."""
    targets: Ints
    rises: Floats
    ranked: bool
    """Whether the experts are renumbered after each round, in the order of their totals."""


def tabulate(
    expander: Expander,
    levels: Floats,
    bounds: Bounds,
    most_edges: float,
) -> Tabulated:
    """Every move from every state, breadth first. TooLarge if there are too many."""
    game, key = expander.target.game, expander.key
    in_advice = game.name == "advice"
    levels = np.arange(float(game.symbols)) if in_advice else levels
    if (game.experts + in_advice) * math.log(len(levels)) > math.log(most_edges):
        raise TooLarge
    rows = np.array(list(product(levels, repeat=game.experts + in_advice)))
    outcomes = rows[:, -1] if in_advice else np.zeros(len(rows))
    moves = Moves("", rows[:, : game.experts].T.copy(), outcomes, complete=True)

    def new_graph() -> StateGraph:
        totals = bounds.budget < math.inf
        return StateGraph(expander, moves, lambda it: expander.digests(it, totals, ordered=True))

    graph, parts, first, listed, played = new_graph(), [], 0, 0, 0
    _, frontier = graph.add(expander.start)
    while len(frontier) and played < bounds.rounds:
        listed, played, found = listed + len(frontier), played + 1, []
        if listed * len(moves) > most_edges:
            raise TooLarge
        if key.round:  # no state comes back
            graph, first = new_graph(), listed
        for start in range(0, len(frontier) * len(moves), expander.lanes):
            edges = np.arange(start, min(start + expander.lanes, len(frontier) * len(moves)))
            after, _, rises = graph.play(frontier, None, *np.divmod(edges, len(moves)))
            said = expander.announcements(len(edges))
            kept = np.flatnonzero(_settle(expander, after, bounds))
            targets = np.full(len(edges), NOWHERE)
            numbers, new = graph.add(after[kept])
            targets[kept] = first + numbers
            parts.append((said, targets, rises))
            found.append(new)
        frontier = Snapshot.joined(found)
    announced, onward, risen = (
        np.concatenate(column).reshape(listed, len(moves), -1)
        for column in zip(*parts, strict=True)
    )
    onward[onward >= listed] = NOWHERE
    announcements = announced[:, :: game.symbols if in_advice else len(moves)]
    return Tabulated(rows, announcements, onward[:, :, 0], risen[:, :, 0], not key.order)


def _settle(expander: Expander, states: Snapshot, bounds: Bounds) -> NDArray[np.bool_]:
    """Put states into their standard form, and mark those that are within the bounds."""
    if not expander.key.order:
        expander.renumber(states)
    if bounds.ceiling:
        bounds.ceiling.hold(expander, states)
    elif bounds.max_gap < math.inf and (scores := expander.scores(states)) is not None:
        scores -= scores.min(axis=0)
    near = expander.gaps(states).max(axis=0) <= bounds.max_gap
    return np.asarray(near & (best_of(states) <= bounds.budget))
