"""Users' own learners with `compiled = True`, beside plain Python and the formula in JAX."""

from collections.abc import Iterator
from itertools import product
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
from own_learners import Anytime, Discounted, Polynomial, Readme
from peers import jax_on_threads
from timing import Row, best_time

import mwu_arena
from mwu_arena.engine.batch import play_repeats
from mwu_arena.engine.machine import cores
from mwu_arena.engine.seats import translated

REPEATS, ROUNDS, JAX_ROUNDS, PLAIN_ROUNDS = 16, 10_000_000, 50_000, 20_000


IN_JAX = {
    Readme: lambda t, totals, loss, scores: 0.97 ** (totals - totals.min()),
    Anytime: lambda t, totals, loss, scores: jnp.exp(
        -jnp.sqrt(np.log(len(totals)) / (t + 1)) * (totals - totals.min())
    ),
    Polynomial: lambda t, totals, loss, scores: jnp.maximum(loss - totals, 0) ** 2 + 1e-9,
    Discounted: lambda t, totals, loss, scores: jnp.exp(-0.3 * (scores - scores.min())),
}


def jax_match(learner, n):
    """The default game against coin flips, as a JAX user would write it."""

    def step(carry, given):
        (totals, loss, realized, scores), (t, coins) = carry, given
        weights = IN_JAX[learner](t, totals, loss, scores)
        losses, outcome = (coins[2:] < 0.5).astype(float), coins[1] < 0.5
        one = weights @ ((losses > 0) != outcome).astype(float) / weights.sum()
        paid, suffered = jnp.where(outcome, 1 - one, one), (coins[0] < one) != outcome
        scores = 0.99 * scores + losses if learner is Discounted else scores
        return (totals + losses, loss + paid, realized + suffered, scores), None

    def repeat(seed):
        coins = jax.random.uniform(jax.random.key(seed), (JAX_ROUNDS, n + 2), jnp.float32)
        start = jnp.zeros(n), 0.0, 0.0, jnp.zeros(n)
        (totals, loss, realized, _), _ = jax.lax.scan(step, start, (jnp.arange(JAX_ROUNDS), coins))
        return loss, realized, totals.min()

    return jax.jit(jax.vmap(repeat))


def seconds(learner, n: int, rounds: int, turns: int = 1) -> float:
    return best_time(
        lambda: mwu_arena.run(learner, "random", experts=n, rounds=rounds, repeats=REPEATS), turns
    )


def per_round(learner, n: int, rounds: int) -> float:
    start = seconds(learner, n, 100, 2)
    return 1e9 * (seconds(learner, n, rounds) - start) / (REPEATS * rounds)


def cost_of_checks() -> Iterator[Row]:
    """Long runs on one core, with and without the plain methods that play beside them."""
    learner = type("Discounted", (Discounted,), {"compiled": True})()
    adversary = mwu_arena.make_adversary("random")
    for n, rounds, repeats in [(2, ROUNDS, 8), (16, ROUNDS, 8), (8, 10_000, 100_000)]:

        def work(n=n, rounds=rounds, repeats=repeats):
            game = mwu_arena.Game("advice", n, rounds)
            return list(play_repeats(game, learner, adversary, 0, range(repeats)))

        checked = best_time(work)
        with patch.object(translated, "MoveAudit", return_value=None):
            unchecked = best_time(work)
        name = f"Discounted, compiled, n={n}, {repeats} repeats of {rounds} rounds"
        yield Row(name, checked, "without checks", unchecked, 1 / 1.1)


def measure() -> Iterator[Row]:
    """Costs of a round leave out what either side spends once: workers' start, and compiling."""
    yield from cost_of_checks()
    for learner, n in product(IN_JAX, (2, 8, 16)):
        compiled = type(learner.__name__, (learner,), {"compiled": True})
        ours, plain = per_round(compiled, n, ROUNDS), per_round(learner, n, PLAIN_ROUNDS)
        work = f"{learner.__name__}, compiled, n={n}"
        yield Row(work, ours, "plain Python", plain, 10, "ns")
        match = jax_match(learner, n)
        peer = min(best_time(jax_on_threads(match, REPEATS, it), 2) for it in {1, cores()})
        yield Row(work, ours, "JAX", 1e9 * peer / (REPEATS * JAX_ROUNDS), 2, "ns")
    first_call = best_time(jax_on_threads(jax_match(learner, n), REPEATS, 1), 1)
    yield Row(
        "a run of one round", seconds(compiled, n, 1, 2), "JAX's first call", first_call, None
    )
