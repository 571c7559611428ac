"""The most that a learner loses, however long the game, while some expert stays within a budget.

The states are the totals and what the learner holds. An expert beyond the budget may go on losing,
so the graph closes only if its total can be held at a ceiling: because the learner
does not read the totals, or by a theorem in `ceilings`.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from ...core.evidence import Doubt, Evidence
from ...core.players import Floats
from ...engine.snapshot import Snapshot
from ...inspection.profile import is_plug_in
from ..script import Script
from ..witness import Witness
from .ceilings import Ceiling, proven_ceiling
from .cycles import Effort, ExploredGraph, gaining_cycle
from .expansion import Digests, Expander, Indices, MergeKeyChanged, best_of
from .laps import loss_after_a_pause
from .longest_path import Goal
from .moves import Moves
from .open_ended import MOST_ROUNDS
from .replay import replay
from .searcher import WorstCaseSearch
from .traits import evidence_of
from .unbounded import endless_loss, keeps_losing

Mask = NDArray[np.bool_]

_VISIBLE = 1e-12  # a loss in a cycle that is less may be the rounding of a weight of 0
_ROUNDING = 1e-6  # of a loss; a network's varies with its batch
_GRAPH_SHARE = 0.25  # of the time, for a graph that may not close: the search by rounds follows
_MOST_TURNS = 64  # more experts lose in groups, which keeps a beam short
_BRIEF_SHARE = 0.02  # if the learner reads the totals, so that its graph hardly can close


class BudgetGraph(ExploredGraph):
    """The states in which some expert is within the budget."""

    def __init__(
        self,
        expander: Expander,
        moves: Moves,
        budget: int,
        ceiling: Ceiling,
        effort: Effort,
        progress: Callable[[float], object],
    ) -> None:
        self.budget, self.ceiling = budget, ceiling
        super().__init__(expander, moves, effort, progress)
        self.costs[self.costs <= ceiling.negligible] = 0.0
        parts = connected_components(self._matrix(self.costs >= 0), connection="strong")[1]
        self.in_cycle: Mask = parts[self.sources] == parts[self.targets]

    def admit(self, states: Snapshot) -> Indices:
        self.ceiling.hold(self.expander, states)
        return np.asarray(best_of(states) <= self.budget)

    def digests(self, states: Snapshot, ordered: bool = False) -> Digests:
        return self.expander.digests(states, totals=True, ordered=ordered)

    def losing_cycle(self) -> Script | None:
        """A cycle through the dearest edge that lies on one, if that costs anything."""
        edge = int(np.where(self.in_cycle, self.costs, 0.0).argmax())
        if not (self.in_cycle[edge] and self.costs[edge] > _VISIBLE):
            return None
        source = self.sources[edge]
        back = self._shortest(self.in_cycle, self.targets[edge], np.arange(self.count) == source)
        return self.script_of(self.way_to(source), [edge, *back])

    def dearest_path(self) -> tuple[float, Script]:
        """The most loss if cycles are free, and a shortest sequence that gives it."""
        costs = np.where(self.in_cycle, 0.0, self.costs)
        _, to_come = gaining_cycle(self.sources, self.targets, costs, self.count, 0.0)
        tight = costs + to_come[self.targets] >= to_come[self.sources]
        edges = self._shortest(tight, 0, to_come == 0) or [0]  # a witness has at least one round
        return float(to_come[0]), self.script_of(edges, [])

    def _matrix(self, edges: Mask) -> csr_array:
        ends = self.sources[edges], self.targets[edges]
        return csr_array((np.ones(len(ends[0])), ends), shape=(self.count, self.count))

    def _shortest(self, edges: Mask, start: int, goals: Mask) -> list[int]:
        """A path along some edges, from a state to the nearest goal."""
        order, parents = breadth_first_order(self._matrix(edges), start)
        used = np.flatnonzero(edges & (parents[self.targets] == self.sources))
        entries = np.empty(self.count, int)
        entries[self.targets[used]] = used
        state, path = order[goals[order].argmax()], []
        while state != start:
            path.append(int(entries[state]))
            state = parents[state]
        return path[::-1]


def worst_within_budget(searcher: WorstCaseSearch, budget: int, seconds: float) -> Witness | None:
    """Exact if the graph closes or has a cycle. Otherwise, the worst of ever longer sequences."""
    if is_plug_in(searcher.target.learner):
        searcher.ignore_traits()  # none of them says what an expert beyond the budget is worth
    target = searcher.target
    proven = proven_ceiling(target, budget)
    if not proven and (endless := endless_loss(target, may_all_lose=budget > 0)):
        return _unbounded(searcher, endless.script, endless.evidence, 0)
    if proven:
        share = 1.0
    elif target.findings.has_read("totals"):
        share = _BRIEF_SHARE
    else:
        share = _GRAPH_SHARE
    moves = searcher.all_moves
    in_graph = moves and _from_the_graph(searcher, moves, budget, proven, share * seconds)
    if in_graph and (in_graph.exact or in_graph.value == math.inf):
        return in_graph
    by_rounds = _by_rounds(searcher, budget, max(1 - share, _GRAPH_SHARE) * seconds)
    found = [*by_rounds, in_graph] if in_graph else by_rounds
    return max(found, key=lambda it: it.mean_value, default=None)


def _from_the_graph(
    searcher: WorstCaseSearch, moves: Moves, budget: int, proven: Ceiling | None, seconds: float
) -> Witness | None:
    """None for a learner that reads the round or uses coins, since it has no such graph."""
    target = searcher.target
    effort = Effort.of(seconds, Expander(target, 1))
    while True:
        reads_totals = target.findings.has_read("totals")
        ceiling = proven or Ceiling(math.inf if reads_totals else budget + 1)
        expander = Expander(target, effort.lanes)
        if expander.key.round or target.findings.random:
            return None
        try:
            graph = BudgetGraph(expander, moves, budget, ceiling, effort, searcher.report)
        except MergeKeyChanged:
            continue
        if target.findings.random or reads_totals != target.findings.has_read("totals"):
            continue
        if not proven and (cycle := graph.losing_cycle()) and keeps_losing(target, cycle):
            return _unbounded(searcher, cycle, evidence_of(expander, closed=True), graph.count)
        most, script = graph.dearest_path()
        played = replay(searcher.target, script)
        agrees = searcher.agrees(played.loss, most, len(script.posted))
        if graph.complete and (higher := ceiling.raised(most, agrees)):
            proven = higher
            continue
        closed = graph.complete and not graph.costs[graph.in_cycle].any()
        if closed and agrees and is_plug_in(target.learner):  # which may count rounds in a global
            agrees = loss_after_a_pause(target, script) <= most + _ROUNDING * (1 + most)
        # Under a ceiling that may be too low, a graph that was cut short need not replay.
        differed = not agrees and (closed or not proven)
        evidence = evidence_of(expander, closed).despite(Doubt.REPLAY_DIFFERED, differed)
        method = "the longest path in a graph that " + ("closed" if closed else "did not close")
        witness = searcher.witness(script, played, evidence, moves.name, method, graph.count)
        return replace(witness, value=played.loss, objective="loss")


def _by_rounds(searcher: WorstCaseSearch, budget: int, seconds: float) -> list[Witness]:
    """Ever longer sequences, all and in a beam, until half as many rounds again add nothing."""
    experts = searcher.target.game.experts

    def loss(rounds: int, bests: Floats, regrets: Floats) -> Floats:
        return np.where(bests <= budget, bests + regrets, -math.inf)

    def has_settled(searched: int, length: int, score: float) -> bool:
        return searched >= length + max(length // 2, experts + 2)

    goal = Goal(MOST_ROUNDS, loss, most_best=budget, open_ended=True, is_met=has_settled)
    found = (searcher.on_inferred_traits(0) or searcher).exhaust(seconds, goal)
    rounds = (budget + 1) * (min(experts, _MOST_TURNS) + 2)  # for the experts to lose in turn
    in_a_beam = None
    if searcher.affords_a_beam(rounds, seconds):
        in_a_beam = searcher.beam(seconds, replace(goal, rounds=rounds))
    return [replace(it, value=it.loss, objective="loss") for it in (found, in_a_beam) if it]


def _unbounded(
    searcher: WorstCaseSearch, script: Script, evidence: Evidence, states: int
) -> Witness:
    played = replay(searcher.target, script)
    moves = searcher.all_moves.name if searcher.all_moves else "one expert alone is right"
    last = f"{script.cycle} rounds are" if script.cycle > 1 else "round is"
    method = f"it loses for ever if the last {last} repeated"
    evidence = evidence.despite(Doubt.COINS, searcher.target.findings.random)
    witness = searcher.witness(script, played, evidence, moves, method, states)
    return replace(witness, value=math.inf, objective="loss")
