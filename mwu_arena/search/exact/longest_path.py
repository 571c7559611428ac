"""Forward dynamic programming over merged states: the most regret with which each is reached.

If the learner does not look at the round, states also merge across rounds. The engine then plays
each state's moves once, and later rounds only add numbers along the stored edges.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...compiled.jit import compiled
from ...compiled.scalars import scramble
from ...core.players import Floats
from ...engine.snapshot import Snapshot
from .expansion import Digests, Expander, Indices, best_of
from .graph import TABLE_BYTES, Edges, StateGraph, TooLarge
from .moves import Moves

# What to maximise, from the number of rounds and each state's best total and regret.
Score = Callable[[int, Floats, Floats], Floats]

ROUND_SECONDS = 3e-4  # what a round costs however few its states
EDGE_SECONDS = 1.5e-9  # an addition and a comparison in `relax`
_EDGE_BYTES = 24  # a target and a gain, twice over while their arrays are extended
_ROUNDING = 1e-13  # a longer path must gain more than this, so that the shortest wins a tie


@dataclass(frozen=True)
class Path:
    moves: list[int]
    regret: float
    states: int
    pruned: bool
    covered: int  # the rounds that were searched
    score: float


class _End(NamedTuple):
    """Where a path ends."""

    score: float
    regret: float
    length: int
    state: int


@dataclass(frozen=True)
class Goal:
    """What a search is for. By default, the most regret after exactly so many rounds."""

    rounds: int
    score: Score | None = None
    survival: float = 1.0
    """Round t's regret counts survival**t times."""
    most_best: float = math.inf
    """A state with a larger m* leads nowhere."""
    open_ended: bool = False
    """Whether longer paths count too, so that no search by rounds is complete."""
    is_met: Callable[[int, int, float], bool] | None = None
    """If given, a path may be shorter, and a search that grows too large keeps what it has. It ends
    early once this holds of the rounds searched and of the top path's length and score."""
    anytime: bool = False
    """Whether a path may end after any round t, and scores its regret over sqrt(t)."""


@compiled
def relax(
    values: Floats, targets: Edges, gains: Floats, weight: float, count: int
) -> tuple[Floats, Edges]:
    """The states' values a round later, and the edge by which each gets its value."""
    after, edges = np.full(count, -np.inf), np.zeros(count, np.int32)
    moves = len(targets) // len(values)
    for state in range(len(values)):
        for edge in range(state * moves, (state + 1) * moves):
            value, target = (
                values[state] + weight * gains[np.uint64(edge)],
                np.uint32(targets[edge]),
            )
            if value > after[target]:
                after[target], edges[target] = value, edge
    return after, edges


@dataclass
class LongestPath:
    """With a `width`, a beam search. Without, exhaustive, or TooLarge as soon as that is plain."""

    expander: Expander
    moves: Moves
    goal: Goal
    seconds: float
    bytes: float
    progress: Callable[[float], object]
    width: int | None = None

    def run(self) -> Path:
        """The moves with the highest score."""
        goal, frontier = self.goal, self.expander.start
        lasting = not (self.width or self.expander.key.round or (goal.score and not goal.is_met))
        identify = self._identify
        graph = StateGraph(self.expander, self.moves, identify)
        graph.add(frontier)
        values, bests, states, pruned = np.zeros(1), best_of(frontier), 0, False
        trail: list[Edges] = []
        top = _End(score=-math.inf, regret=0.0, length=0, state=0)
        for played in range(goal.rounds):
            if not lasting:
                graph, bests = StateGraph(self.expander, self.moves, identify), bests[:0]
            if played + 1 == goal.rounds:
                graph.identify = _by_best_total
            try:
                left = 1 if goal.is_met else goal.rounds - played
                spare = self._spare_bytes(len(frontier), len(values), left)
                states += len(frontier)
                if len(frontier):
                    frontier = graph.expand(frontier, partial(self._report, played), spare)
                    bests = np.append(bests, best_of(frontier)) if goal.score else bests
            except TooLarge:
                if goal.is_met and played:
                    break
                raise
            weight = goal.survival ** (played + 1)
            values, edges = relax(values, graph.targets, graph.gains, weight, graph.count)
            if self.width and len(values) > self.width and played + 1 < goal.rounds:
                kept = self._most_promising(frontier, values, goal.rounds - played - 1)
                pruned = True
                frontier, values, edges = frontier[kept], values[kept], edges[kept]
                bests = bests[kept] if goal.score else bests
            trail.append(edges)
            self._report(played, 1.0)
            if goal.is_met or goal.anytime or played + 1 == goal.rounds:
                scores = goal.score(played + 1, bests, values) if goal.score else values
                scores = scores / math.sqrt(played + 1) if goal.anytime else scores
                if scores[state := int(scores.argmax())] > top.score + _ROUNDING:
                    top = _End(scores[state], float(values[state]), played + 1, state)
                if goal.is_met and goal.is_met(played + 1, top.length, top.score):
                    break

        state, chosen = top.state, []
        for edges in reversed(trail[: top.length]):
            state, move = divmod(int(edges[state]), len(self.moves))
            chosen.append(move)
        return Path(chosen[::-1], top.regret, states, pruned, len(trail), top.score)

    def _identify(self, states: Snapshot) -> Digests:
        goal = self.goal
        digests = self.expander.digests(states, totals=goal.score is not None)
        if goal.most_best < math.inf:  # all such states are one, which leads only to itself
            digests[:, best_of(states) > goal.most_best] = 1
        return digests

    def _report(self, played: int, share: float) -> None:
        self.progress((played + share) / self.goal.rounds)

    def _spare_bytes(self, new: int, active: int, left: int) -> float:
        """Charge a round to the limits. The rounds `left` are taken to be no smaller."""
        if self.width:
            return math.inf
        per_state = new * self.expander.lane_seconds + active * EDGE_SECONDS
        seconds = ROUND_SECONDS + len(self.moves) * per_state
        spare = self.bytes - active * (4 * left + len(self.moves) * _EDGE_BYTES + TABLE_BYTES)
        if seconds * left > self.seconds or spare < 0:
            raise TooLarge
        self.seconds -= seconds
        self.bytes -= 4 * active
        return spare - new * self.expander.state_bytes

    def _most_promising(self, states: Snapshot, values: Floats, left: int) -> Indices:
        """The states that rank highest by any of a few guesses at the final regret.

        Experts that are close behind are the adversary's means to more regret, so a guess adds
        their soft maximum, at the rate of Hedge tuned to some horizon.
        """
        gaps, score, rounds = self.expander.gaps(states), self.goal.score, self.goal.rounds
        guesses = [score(rounds, best_of(states), values) if score else values]
        for horizon in (left, rounds, 16 * rounds):
            rate = math.sqrt(8 * math.log(len(gaps) + 1) / horizon)
            guesses.append(values + np.log(np.exp(-rate * gaps).sum(axis=0)) / rate)
        by_turns = np.argsort(-np.array(guesses), axis=1, kind="stable")[:, : self.width].T.ravel()
        return by_turns[np.sort(np.unique(by_turns, return_index=True)[1])[: self.width]]


def _by_best_total(states: Snapshot) -> Digests:
    """At the end, nothing else tells states apart."""
    words = best_of(states).view(np.uint64)
    return np.array([scramble(words), words])
