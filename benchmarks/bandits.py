"""Exp3 and Exp3-IX beside a JAX scan, and the online API beside river's Exp3."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import jax
import jax.numpy as jnp
import numpy as np
from peers import jax_on_threads, uniform
from release import unpack_release
from river import bandit
from timing import Row, best_time

import mwu_arena
from mwu_arena.engine.machine import cores

REPEATS = 256
ROUNDS = {2: 100_000, 16: 20_000, 128: 2500}
TIMED = """
import timeit, mwu_arena
def play():
    mwu_arena.run("hedge", ["random", "two-experts"], experts={}, repeats={}, rounds={})
print(min(timeit.repeat(play, number=1, repeat=6)))
"""


def jax_match(learner: str, n: int):
    rate, experts = math.sqrt(2 * math.log(n) / (n * ROUNDS[n])), jnp.arange(n)
    offset = rate / 2 if learner == "exp3-ix" else 0.0

    def repeat(key):
        def step(carry, t):
            estimates, totals, loss, realized = carry
            w = jnp.exp(rate * (estimates.min() - estimates))
            p, losses = w / w.sum(), (uniform(key, t, experts + 2) < 0.5).astype(float)
            drawn = jnp.minimum((jnp.cumsum(p) <= uniform(key, t, jnp.int64(0))).sum(), n - 1)
            estimates += (experts == drawn) * (losses[drawn] / (p[drawn] + offset))
            return (estimates, totals + losses, loss + p @ losses, realized + losses[drawn]), None

        start = jnp.zeros(n), jnp.zeros(n), 0.0, 0.0
        (_, totals, loss, realized), _ = jax.lax.scan(step, start, jnp.arange(ROUNDS[n]))
        return loss, realized, totals.min()

    return jax.jit(jax.vmap(repeat))


def cell(learner: str, n: int) -> Row:
    size = {"experts": n, "rounds": ROUNDS[n], "repeats": REPEATS}
    ours = best_time(lambda: mwu_arena.run(learner, "random", feedback="bandit", **size))
    match, scale = jax_match(learner, n), 1e9 / (REPEATS * ROUNDS[n])
    peer = min(best_time(jax_on_threads(match, REPEATS, it), 2) for it in {1, cores()})
    return Row(f"{learner} vs random, n={n}", ours * scale, "JAX", peer * scale, 2, "ns")


def online(n: int, rounds: int = 50_000) -> Row:
    """Setting the learner up, which takes a few milliseconds, is included."""
    rows, arms = np.random.default_rng(0).random((rounds, n)).tolist(), list(range(n))

    def ours() -> None:
        learner = mwu_arena.Online("exp3", n, rounds, game="losses", feedback="bandit")
        for row in rows:
            learner.update(row[learner.predict()])

    def river() -> None:
        policy = bandit.Exp3(0.05, seed=0)
        for row in rows:
            arm = policy.pull(arms)
            policy.update(arm, 1 - row[arm])

    costs = [1e6 * best_time(it) / rounds for it in (ours, river)]
    return Row(f"online bandit round, n={n}", costs[0], "river", costs[1], 3, "µs")


def without_bandits() -> Iterator[Row]:
    """Runs with full feedback, no delay and no measure, beside release 0.1.0."""
    with TemporaryDirectory() as folder:
        release = os.environ | {"PYTHONPATH": unpack_release(Path(folder, "release"))}
        for n, repeats, rounds in [(3, 1, 10**6), (8, 16, 10**6), (100, 64, 20_000)]:
            script = [sys.executable, "-P", "-c", TIMED.format(n, repeats, rounds)]
            costs = [float(subprocess.check_output(script, env=it)) for it in (None, release)]
            yield Row(f"hedge, n={n}, {repeats} repeats", costs[0], "release 0.1.0", costs[1], 1)


def measure() -> Iterator[Row]:
    for learner, n in product(["exp3", "exp3-ix"], ROUNDS):
        yield cell(learner, n)
    yield from map(online, ROUNDS)
    yield from without_bandits()
