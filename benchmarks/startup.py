"""Whole processes beside importing the libraries that they need, and beside the last release."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from release import SECOND, unpack_release
from timing import Row, best_time

COMMAND = str(Path(sys.executable).with_name("mwu-arena"))
ENV_STEP = """
import gymnasium, mwu_arena
env = gymnasium.make("mwu_arena/Losses-v0")
env.reset(seed=0)
env.step(env.action_space.sample())
"""
# The work, its command, and how many times as fast as the last release it should be.
FIRST_USES = [
    ("run", [COMMAND, "run"], 2),
    ("exploit", [COMMAND, "exploit", "hedge", "--experts", "3", "--rounds", "20"], 1),
    ("solve", [COMMAND, "solve", "--experts", "3", "--rounds", "20"], 1),
    ("env step", [sys.executable, "-P", "-c", ENV_STEP], 1),
]


def seconds(*command: str, repeats: int, **variables: str) -> float:
    env = os.environ | variables
    return best_time(
        lambda: subprocess.run(command, check=True, capture_output=True, env=env), repeats
    )


def cold_seconds(command: list[str], **variables: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds(*command, repeats=1, NUMBA_CACHE_DIR=empty, **variables)


def first_uses() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_release(Path(folder, "release"), SECOND)
        for work, command, target in FIRST_USES:
            pairs = [
                (cold_seconds(command), cold_seconds(command, PYTHONPATH=release)) for _ in range(3)
            ]
            ours, theirs = map(min, zip(*pairs, strict=True))
            yield Row(f"first {work}, with no cache", ours, "the last release", theirs, target)


def measure() -> Iterator[Row]:
    imports = seconds(sys.executable, "-c", "import numba, gymnasium, scipy.special", repeats=7)
    with tempfile.TemporaryDirectory() as empty:
        first = seconds(COMMAND, "run", repeats=1, NUMBA_CACHE_DIR=empty)
        second = seconds(COMMAND, "run", repeats=7, NUMBA_CACHE_DIR=empty)
    yield Row("first `mwu-arena run`, compiling", first, "the import", imports, 1 / 20)
    yield Row("second `mwu-arena run`", second, "the import", imports, 1 / 2)
    yield Row("`mwu-arena --help`", seconds(COMMAND, "--help", repeats=7), "the import", imports, 4)
    yield from first_uses()
