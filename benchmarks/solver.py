"""`solve` against a memoised recursion that calls `scipy.optimize.linprog` at every state."""

import math
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import linprog
from timing import Row, best_time

from mwu_arena.lab import solve

SAME_GAME = [(3, 40), (4, 20), (5, 14)]
REACH = [
    ("losses", 2, 10000),
    ("losses", 3, 1000),
    ("losses", 4, 200),
    ("losses", 5, 100),
    ("losses", 6, 30),
    ("advice", 6, 100),
    ("advice", 8, 30),
]
ANYTIME_GAME = (3, 20)
# Only the last is small enough for the learner's side too. The others take a second or more.
CERTIFIED = [("advice", 3, 3000), ("advice", 6, 90), ("losses", 5, 120), ("losses", 5, 90)]
ALLOWED_STATES = 60000
ALLOWED_GB = 2


def one_round(experts: int) -> tuple[np.ndarray, Callable[..., Any]]:
    """The moves, and the learner's linear program, which lacks only its right-hand side."""
    vectors = np.array(list(product((0, 1), repeat=experts)))
    return vectors, partial(
        linprog,
        c=[0] * experts + [1],
        A_ub=np.column_stack((vectors, -np.ones(len(vectors)))),
        A_eq=[[1] * experts + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * experts + [(None, None)],
    )


def linprog_recursion(experts: int, rounds: int) -> tuple[float, int]:
    """The value of `losses`, and the programs solved. It merges states just as `solve` does."""
    vectors, program = one_round(experts)

    @cache
    def value(gaps: tuple[int, ...], left: int) -> float:
        after = np.sort(gaps + vectors)
        rises = after[:, :1]
        states = np.minimum(after - rises, left - 1).tolist()
        later = [value(tuple(state), left - 1) if left > 1 else 0.0 for state in states]
        return float(program(b_ub=rises[:, 0] - later).fun)

    return value((0,) * experts, rounds), value.cache_info().currsize


def anytime_recursion(experts: int, rounds: int) -> float:
    """The anytime constant of `losses`, by Newton's method on the price of stopping."""
    vectors, program = one_round(experts)

    @cache
    def value(gaps: tuple[int, ...], t: int, price: float) -> tuple[float, float]:
        """The game's worth, and the expected root of the round in which it stops."""
        stopped = -price * math.sqrt(t), math.sqrt(t)
        if t == rounds:
            return stopped
        after = np.sort(gaps + vectors)
        states = np.minimum(after - after[:, :1], rounds - t - 1).tolist()
        later, roots = np.array([value(tuple(state), t + 1, price) for state in states]).T
        solved = program(b_ub=after[:, 0] - later)
        played = float(solved.fun), float(-solved.ineqlin.marginals @ roots)
        return max(played, stopped) if t else played

    price = 0.5
    while abs((root := value((0,) * experts, 0, price))[0]) > 1e-9:
        price += root[0] / root[1]
    return price


def anytime() -> Iterator[Row]:
    experts, rounds = ANYTIME_GAME
    start = time.perf_counter()
    expected = anytime_recursion(experts, rounds)
    peer = time.perf_counter() - start
    ours = partial(solve, experts, game="losses", rounds=rounds, anytime=True)
    np.testing.assert_allclose(ours().value, expected, rtol=0, atol=1e-6)
    work = f"solve losses --anytime, n={experts}, T={rounds}"
    yield Row(work, best_time(ours), "linprog recursion", peer, 500)
    for game in ("advice", "losses"):
        plain = partial(solve, 3, game=game, rounds=1000)
        seconds = best_time(partial(plain, anytime=True), repeats=2)
        yield Row(f"solve {game} --anytime, n=3, T=1000", seconds, "solve", best_time(plain), 0.1)


def certificates() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for game, experts, rounds in CERTIFIED:
            plain = partial(solve, experts, game=game, rounds=rounds)
            seconds = best_time(partial(plain, certificate=Path(folder, "proof.json")), repeats=2)
            work = f"solve {game} --certificate, n={experts}, T={rounds}"
            yield Row(work, seconds, "solve", best_time(plain, repeats=2), 1 / 3)


@cache
def timed_recursion(experts: int, rounds: int) -> tuple[float, int, float]:
    """The recursion's value, states and seconds."""
    start = time.perf_counter()
    value, states = linprog_recursion(experts, rounds)
    return value, states, time.perf_counter() - start


def seconds_and_peak_gb(job: Callable[..., object], rounds: int) -> tuple[float, float]:
    job(rounds=2)
    seconds = best_time(partial(job, rounds=rounds), repeats=1)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


def reach(work: str, job: Callable[..., object], rounds: int) -> Iterator[Row]:
    """The time and memory of `job(rounds=rounds)`, beside the allowance."""
    runs = (timed_recursion(*size) for size in SAME_GAME)
    allowed = ALLOWED_STATES * min(seconds / states for _, states, seconds in runs)
    # A fresh process, so that the job has its own peak of memory.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, peak = pool.submit(seconds_and_peak_gb, job, rounds).result()
    yield Row(work, seconds, f"linprog recursion, {ALLOWED_STATES} states", allowed, 1)
    yield Row(f"{work}: peak memory", peak, "limit", ALLOWED_GB, 1, unit="GB")


def measure() -> Iterator[Row]:
    for experts, rounds in SAME_GAME:
        expected, _, peer = timed_recursion(experts, rounds)
        ours = partial(solve, experts, game="losses", rounds=rounds)
        np.testing.assert_allclose(ours().value, expected, rtol=0, atol=1e-6)
        work = f"solve losses, n={experts}, T={rounds}"
        yield Row(work, best_time(ours), "linprog recursion", peer, 500)

    for game, experts, rounds in REACH:
        job = partial(solve, experts, game=game)
        yield from reach(f"solve {game}, n={experts}, T={rounds}", job, rounds)

    yield from anytime()
    yield from certificates()
