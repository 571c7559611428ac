"""Graphs that are explored until they close, and their cycles with the most loss."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...compiled.jit import compiled
from ...core.players import Floats
from ...engine.snapshot import Snapshot
from ..script import Script
from .expansion import Digests, Expander, Indices
from .graph import StateGraph
from .longest_path import ROUND_SECONDS
from .moves import Moves

_ROUNDING = 1e-11  # a cycle that gains less may owe it to the rounding of the potentials
_MOST_ROUNDS = 10**5  # of a certificate, whose rounds are spelled out one call at a time
_MOST_EDGES = 2.5e7  # which take about 1.6 GB
_FEWEST_STEPS = 1000  # a fraction of a second


@dataclass(frozen=True)
class Effort:
    """What a graph may cost. A step plays a batch of edges, and takes time however few they are."""

    edges: float
    steps: float = math.inf

    @classmethod
    def of(cls, seconds: float, expander: Expander) -> "Effort":
        edges = min(seconds / (2 * expander.lane_seconds), _MOST_EDGES)
        return cls(edges, max(seconds / ROUND_SECONDS, _FEWEST_STEPS))

    @property
    def lanes(self) -> int:
        return int(min(max(self.edges / 100, 64), 2048))


class ExploredGraph(StateGraph):
    """The states that are reached without leaving those that `admit` allows, breadth first.

    Edge e plays move `chosen[e]` from state `sources[e]`. The graph is `complete` unless the
    `effort` ran out first.
    """

    def __init__(
        self, expander: Expander, moves: Moves, effort: Effort, progress: Callable[[float], object]
    ) -> None:
        moves = _worth_trying(moves, expander)
        super().__init__(expander, moves, self.digests)
        self.work = steps = 0
        _, frontier = self.add(expander.start)
        edges, first = [], 0
        # Of the moves that differ only among experts that are alike, those in rising order suffice.
        falls = np.zeros(len(moves), int)
        if moves.complete:
            falls = 2 ** np.arange(len(moves.posted) - 1) @ (moves.posted[:-1] > moves.posted[1:])
        batch = max(16 * expander.lanes // len(moves), 1)
        pending = [frontier]
        while pending and self.work < effort.edges and steps < effort.steps:
            frontier = Snapshot.joined(pending) if len(pending[0]) < batch else pending[0]
            pending = [] if len(pending[0]) < batch else pending[1:]
            if len(frontier) > batch:
                pending.insert(0, frontier[np.arange(batch, len(frontier))])
                frontier = frontier[np.arange(batch)]
            ranks = expander.ranks(frontier, moves)
            ties = np.zeros(len(frontier), int) if ranks is None else expander.ties(frontier, ranks)
            parents, chosen = np.nonzero(ties[:, None] & falls == 0)
            for start in range(0, len(parents), expander.lanes):
                part = slice(start, start + expander.lanes)
                after, paid, rise = self.play(frontier, ranks, parents[part], chosen[part])
                kept = np.flatnonzero(self.admit(after))
                targets, new = self.add(after[kept])
                sources = (first + parents[part][kept]).astype(np.int32)
                edges.append(
                    (sources, chosen[part][kept].astype(np.int32), targets, paid[kept], rise[kept])
                )
                if len(new):
                    pending.append(new)
            first, self.work, steps = first + len(frontier), self.work + len(parents), steps + 1
            progress(min(max(self.work / effort.edges, steps / effort.steps), 1.0))
        self.complete = not pending
        columns = (np.concatenate(column) for column in zip(*edges, strict=True))
        self.sources, self.chosen, self.targets, self.costs, self.rises = columns

    def admit(self, states: Snapshot) -> Indices:
        """Put states into their standard form, and mark those that belong to the graph."""
        raise NotImplementedError

    def digests(self, states: Snapshot, ordered: bool = False) -> Digests:
        return self.expander.digests(states, ordered=ordered)

    def way_to(self, state: int) -> list[int]:
        """The edges of a shortest path from the start."""
        _, entries = np.unique(self.targets, return_index=True)  # the edge that found each state
        entries = np.append([0] * (self.count - len(entries)), entries).astype(int)
        way: list[int] = []
        while state:
            way.append(entries[state])
            state = self.sources[entries[state]]
        return way[::-1]

    def script_of(self, prefix: list[int], cycle: list[int]) -> Script:
        """Some edges, and then as many laps of any cycle as bring each expert back to its place."""
        expander, moves, rounds = self.expander, self.moves, []
        position, seen, lap = expander.start, {}, prefix
        while True:
            for move in self.chosen[lap]:
                ranks = expander.ranks(position, moves)
                posted = moves.posted[:, move] if ranks is None else moves.posted[ranks[:, 0], move]
                rounds.append([*posted, moves.outcomes[move]])
                position, _ = expander.play(position, posted[:, None], moves.outcomes[[move]])
                self.admit(position)
            key = self.digests(position, ordered=True).tobytes()
            if not cycle or key in seen or len(rounds) > _MOST_ROUNDS:
                break
            seen[key], lap = len(rounds), cycle
        table, in_advice = np.array(rounds), expander.target.game.name == "advice"
        repeated = len(rounds) - seen.get(key, 0) if cycle else 0
        script = Script.of(table[:, :-1], table[:, -1] if in_advice else None, repeated)
        script.losses = expander.target.losses
        return script


def _worth_trying(moves: Moves, expander: Expander) -> Moves:
    """A vote's ties go to symbol 0, so with no state outcome 1 is never better for a learner."""
    game, order = expander.target.game, np.argsort(-moves.outcomes, kind="stable")
    if not (expander.key.own or expander.target.learner.announces(game)) and game.symbols == 2:
        order = order[moves.outcomes[order] == moves.outcomes.max()]
    return replace(moves, posted=moves.posted.take(order, axis=1), outcomes=moves.outcomes[order])


class CappedGraph(ExploredGraph):
    """The states with no expert over `max_gap` behind."""

    def __init__(
        self,
        expander: Expander,
        moves: Moves,
        max_gap: int,
        effort: Effort,
        progress: Callable[[float], object],
    ) -> None:
        self.max_gap = max_gap
        super().__init__(expander, moves, effort, progress)

    def admit(self, states: Snapshot) -> Indices:
        gaps = self.expander.gaps(states).max(axis=0)
        if (scores := self.expander.scores(states)) is not None:
            scores -= scores.min(axis=0)
            gaps = np.maximum(gaps, scores.max(axis=0))
        return np.asarray(gaps <= self.max_gap)


@dataclass(frozen=True)
class WorstCycle:
    """The edges of the worst cycle, and potentials that show that none is worse."""

    ratio: float
    cycle: list[int]
    potentials: Floats


def worst_cycle(graph: CappedGraph) -> WorstCycle | None:
    """Raise the ratio to that of a cycle that gains at the present one, until none does."""
    ratio = 0.0
    cycle: Indices = np.empty(0, np.int64)
    while ratio < np.inf:
        weights = graph.costs - ratio * graph.rises
        better, potentials = gaining_cycle(
            graph.sources, graph.targets, weights, graph.count, _ROUNDING
        )
        if not len(better):
            return WorstCycle(ratio, cycle.tolist(), potentials) if len(cycle) else None
        rise, cycle = graph.rises[better].sum(), better
        ratio = float(graph.costs[cycle].sum() / rise) if rise > 0 else np.inf
    return WorstCycle(ratio, cycle.tolist(), np.empty(0))


def proves(graph: CappedGraph, worst: WorstCycle) -> bool:
    """Whether cost - ratio * rise <= potential(from) - potential(to) on every edge."""
    falls = worst.potentials[graph.sources] - worst.potentials[graph.targets]
    return bool((graph.costs - worst.ratio * graph.rises <= falls + 10 * _ROUNDING).all())


@compiled
def gaining_cycle(
    sources: Indices, targets: Indices, weights: Floats, count: int, rounding: float
) -> tuple[Indices, Floats]:
    """Bellman and Ford's method: a potential rises to the most that a path from there gains.

    A cycle among the edges that last raised each potential has a positive weight. If the potentials
    settle, there is no such cycle.
    """
    potentials, policy, visitor = np.zeros(count), np.full(count, -1), np.empty(count, np.int64)
    cycle, rising = np.empty(count, np.int64), True
    while rising:
        rising = False
        for edge in range(len(sources) - 1, -1, -1):
            gain = weights[edge] + potentials[targets[edge]]
            if gain > potentials[sources[edge]] + rounding:
                potentials[sources[edge]], policy[sources[edge]], rising = gain, edge, True
        visitor[:] = -1
        for start in range(count):
            state = start
            while visitor[state] < 0 and policy[state] >= 0:
                visitor[state] = start
                state = targets[policy[state]]
            if visitor[state] == start:
                length, cycle[0] = 1, policy[state]
                while targets[cycle[length - 1]] != state:
                    cycle[length] = policy[targets[cycle[length - 1]]]
                    length += 1
                return cycle[:length], potentials
    return cycle[:0], potentials
