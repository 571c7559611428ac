"""`exploit --ratio` beside one linear program on the same graph, and its reach."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array
from solver import reach
from timing import Row, best_time

from mwu_arena import Game, exploit, make_learner
from mwu_arena.search.exact.cycles import Effort
from mwu_arena.search.exact.moves import all_moves
from mwu_arena.search.exact.open_ended import endless_target
from mwu_arena.search.exact.ratio_search import capped_graph

LEARNERS = ("weighted-majority:eta=0.5", "randomized-weighted-majority:eta=0.5")


def ratio(spec: str, experts: int, rounds: int) -> float:
    """`reach` calls a job's size `rounds`. Here that is the cap on gaps."""
    found = exploit(spec, experts, ratio=True, max_gap=rounds)
    if not found.exact:
        raise AssertionError(f"not exact: {found}")
    return found.value


def by_linear_program(spec: str, experts: int, gap: int) -> tuple[float, float]:
    """The least ratio that has potentials, and HiGHS's time alone: it is handed the graph."""
    target = endless_target(make_learner(spec), spec, Game("advice", experts))
    graph = capped_graph(
        target, spec, all_moves(target.game, 1, False), gap, Effort(1e9), lambda _: None
    )
    edges, ones = np.arange(len(graph.sources)), np.ones(len(graph.sources))
    columns = np.concatenate([graph.targets, graph.sources, np.full_like(edges, graph.count)])
    rows = coo_array((np.concatenate([ones, -ones, -graph.rises]), (np.tile(edges, 3), columns)))
    solve = partial(linprog, np.arange(graph.count + 1) == graph.count, rows, -graph.costs)
    return solve().fun, best_time(solve, 2)


def measure() -> Iterator[Row]:
    for spec in LEARNERS:
        value, seconds = by_linear_program(spec, 6, 8)
        np.testing.assert_allclose(ratio(spec, 6, 8), value, rtol=1e-6)
        ours = best_time(partial(ratio, spec, 6, 8), 5)
        yield Row(f"ratio of {spec}, n=6, gaps to 8", ours, "HiGHS", seconds, 20)
    for experts, gap in [(8, 10), (12, 4)]:
        job = partial(ratio, LEARNERS[0], experts)
        yield from reach(f"ratio of {LEARNERS[0]}, n={experts}, gaps to {gap}", job, gap)
