"""The environments against Gymnasium's CartPole, single and vectorised, resets included."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium
from timing import Row, best_time

PEER = "CartPole-v1"
NAMES = ("Advice", "Losses", "Adversary")
COPIES = (16, 256, 4096)
SINGLE_STEPS = 10_000
VECTOR_STEPS = 603  # three whole episodes of ours, each with the step that resets it
TURNS = 5


def random_actions(env: Any, count: int) -> list[Any]:
    """Samples of the action space. Ours lie off the simplex, which is the slower case."""
    env.action_space.seed(0)
    env.reset(seed=0)
    samples = [env.action_space.sample() for _ in range(20)]
    return [samples[step % len(samples)] for step in range(count)]


def single_loop(name: str) -> Callable[[], None]:
    env = gymnasium.make(name)
    actions = random_actions(env, SINGLE_STEPS)

    def loop() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return loop


def vector_loop(name: str, copies: int, **settings: Any) -> Callable[[], None]:
    env = gymnasium.make_vec(name, copies, **{} if name == PEER else settings)
    actions = random_actions(env, VECTOR_STEPS)

    def loop() -> None:
        for action in actions:
            env.step(action)

    return loop


def compare(
    build: Callable[[str], Callable[[], None]], steps: int, how: str, names: tuple[str, ...] = NAMES
) -> Iterator[Row]:
    """The loops take turns, so that a busy moment of the machine does not fall on one alone."""
    loops = [build(PEER), *(build(f"mwu_arena:mwu_arena/{name}-v0") for name in names)]
    turns = [[best_time(loop, repeats=1) for loop in loops] for _ in range(TURNS)]
    peer, *ours = (1e6 * min(seconds) / steps for seconds in zip(*turns, strict=True))
    for name, cost in zip(names, ours, strict=True):
        yield Row(f"{name}-v0 step, n=8, {how}", cost, PEER, peer, 2, unit="µs")


def measure() -> Iterator[Row]:
    yield from compare(single_loop, SINGLE_STEPS, "single")
    for copies in COPIES:
        yield from compare(partial(vector_loop, copies=copies), VECTOR_STEPS, f"{copies} copies")
    for adversary in ("two-experts", "correlated"):
        build = partial(vector_loop, copies=COPIES[-1], adversary=adversary)
        yield from compare(build, VECTOR_STEPS, f"{COPIES[-1]} copies, {adversary}", NAMES[:2])
