"""Each match's random streams, which follow from the seed and the repeat alone."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..compiled.scalars import scramble
from ..core.players import Floats


@lru_cache(maxsize=12)  # a vector env restarts with the same thousands of seeds every episode
def _hashed(stream: str, seeds: tuple[int, ...]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(f"{stream} {seed}".encode(), digest_size=8) for seed in seeds)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")


def stream_keys(stream: str, seeds: Sequence[int], repeats: NDArray[np.int64]) -> Floats:
    """The keys of a named random stream, for one seed or for a seed per repeat."""
    words = scramble(_hashed(stream, tuple(seeds)) + scramble(repeats.astype(np.uint64)))
    keys: Floats = (words >> np.uint64(11)).astype(float)
    return keys


def stream_key(stream: str, seed: int, repeat: int) -> int:
    return int(stream_keys(stream, [seed], np.array([repeat]))[0])
