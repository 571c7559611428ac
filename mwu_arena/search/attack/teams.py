"""Moves the experts in a few teams, a stride of rounds at a time, along a graph's longest path.

For three experts or more, weights that follow the gaps have a potential only if they are
exponential. Any other shape loses regret around some loop through the teams' gaps, for ever. For a
learner with more state the graph is only a model, which is safe, since the path is then played.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...core.ladder import allowance
from ...core.plan import Plan
from ...core.players import Floats
from ...engine.snapshot import Snapshot
from ..exact.graph import Edges
from ..exact.longest_path import relax
from .lookahead import Lookahead
from .schedules import Schedule, TeamMove, Teams
from .target import Target

_WIDEST_GAP = 8  # in strides: about 200 states for three teams, and 2500 for four
_STRIDES = (1 / 3, 2 / 3, 1 / 6)  # of the gap that costs an expert a factor of e in its odds
_MOST_STEPS = 4000  # of a path; each keeps a number for every state
_LANES, _MOST_CELLS = 512, 2**22
_PROMISE = 0.5  # of the allowance. Hedge gives 0.35, so more is a leak, and a fourth team may add.
_LEAST_BUDGET = 0.25  # the graphs of three teams cost up to this share of the default work


class _Graph(NamedTuple):
    """With k moves, edge e is move e % k from state e // k."""

    teams: Teams
    stride: int
    moves: list[TeamMove]
    targets: Edges
    paid: Floats
    rises: Floats


def teams_and_strides(target: Target) -> Iterator[Plan]:
    game, n = target.game, target.game.experts
    if target.is_noisy or n < 3 or target.budget < _LEAST_BUDGET or n * _LANES > _MOST_CELLS:
        return
    lookahead = Lookahead(target, three := Teams((1, 1, n - 2)), _LANES)
    scale, shortest = _scale(lookahead), math.ceil(game.horizon / _MOST_STEPS)
    strides = dict.fromkeys(max(round(scale * it), shortest) for it in _STRIDES)
    graphs = [_graph(lookahead, three, it) for it in strides if 2 * it <= game.horizon]
    paths = [_longest_path(graph, target, 1.0) for graph in graphs]
    if not paths:
        return
    best = max(range(len(paths)), key=lambda it: paths[it][0])
    graph, found = graphs[best], [paths[best][1]]
    if paths[best][0] > _PROMISE * allowance(game):
        if n > 3:
            four = Teams((1, 1, 1, n - 3))
            graph = _graph(Lookahead(target, four, _LANES), four, graph.stride)
            found.append(_longest_path(graph, target, 1.0)[1])
        found.append(_longest_path(graph, target, 2.0)[1])
    for schedule in found:
        yield Plan(schedule, schedule.in_words(game.horizon))


def _scale(lookahead: Lookahead) -> float:
    """About how far an expert must fall behind for its odds to fall by a factor of e."""
    game = lookahead.target.game
    position, step = lookahead.start, max(math.isqrt(game.horizon) // 32, 1)
    for gap in range(step, min(4 * math.isqrt(game.horizon), game.horizon - 1), step):
        lookahead.play(position, [TeamMove((1.0, 0.0, 0.0), gap // step % 2)], step)
        trust, position = lookahead.trust([0])[0], lookahead.positions([0])
        if trust * (game.experts - 1) * math.e <= 1 - trust:
            return gap
    return math.sqrt(game.horizon)


def _graph(lookahead: Lookahead, teams: Teams, stride: int) -> _Graph:
    """Breadth first. The first position to reach some gaps stands for all that have them."""
    count = len(teams.sizes)
    splits = [it for it in product((0.0, 1.0), repeat=count) if 0 < sum(it) < count]
    moves = [TeamMove(it, index % 2) for index, it in enumerate(splits)]
    numbers, level, positions = {(0.0,) * count: 0}, [(0.0,) * count], lookahead.start
    targets, paid, rises = [], [], []
    while level:
        edges = [(index, gaps, move) for index, gaps in enumerate(level) for move in moves]
        level, found = [], []
        for first in range(0, len(edges), lookahead.lanes):
            batch, new = edges[first : first + lookahead.lanes], []
            origins = positions[np.array([index for index, *_ in batch])]
            losses = lookahead.play(origins, [move for *_, move in batch], stride)
            for lane, (_, gaps, move) in enumerate(batch):
                totals = [gap + lost for gap, lost in zip(gaps, move.losses, strict=True)]
                after = tuple(it - min(totals) for it in totals)
                inside = max(after) <= _WIDEST_GAP
                if inside and after not in numbers:
                    numbers[after] = len(numbers)
                    level.append(after)
                    new.append(lane)
                targets.append(numbers[after if inside else gaps])
                paid.append(losses[lane] if inside else -math.inf)
                rises.append(min(totals) * stride)
            found.append(lookahead.positions(new))
        positions = Snapshot.joined(found)
    return _Graph(
        teams, stride, moves, np.array(targets, np.int32), np.array(paid), np.array(rises)
    )


def _longest_path(graph: _Graph, target: Target, price: float) -> tuple[float, Schedule]:
    """The most of m - price * m* that the graph gives within the horizon, and its schedule."""
    states, gains = len(graph.targets) // len(graph.moves), graph.paid - price * graph.rises
    values, trail = np.where(np.arange(states) == 0, 0.0, -math.inf), []
    top = -math.inf, 0, 0  # a value, its step and its state
    for step in range(1, target.game.horizon // graph.stride + 1):
        values, edges = relax(values, graph.targets, gains, 1.0, states)
        trail.append(edges)
        top = max(top, (float(values.max()), step, int(values.argmax())))
    value, length, state = top
    steps = [TeamMove((0.0,) * len(graph.teams.sizes))]
    for edges in reversed(trail[:length]):
        state, move = divmod(int(edges[state]), len(graph.moves))
        steps.append(graph.moves[move])
    return value, Schedule.of(graph.teams, steps[::-1], target.losses, graph.stride, 1)
