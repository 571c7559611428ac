"""A pickle names the module of each class and function, and stored fingerprints digest pickles.

So a fingerprint names each by the module that it had when the format was released.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

_MOVED = {
    **{
        f"core.{it}": it for it in ("comparators", "game", "parameters", "players", "state", "view")
    },
    **{f"roster.{it}": it for it in ("mixture", "registry")},
    **{f"engine.{it}": it for it in ("match", "online")},
    **{f"envs.policies.{it}": f"envs.policy_{it}" for it in ("adversary", "learner", "player")},
    **{
        f"envs.policies.{it}": f"envs.{it}"
        for it in ("best_response", "learner_policy", "networks")
    },
    "envs.policies.pipeline": "envs.networks",
    **{f"tournament.results.{it}": f"tournament.{it}" for it in ("results", "summary", "verdicts")},
    "search.attack.adversary": "search.adversary",
    "search.exact.ratio": "search.ratio",
}
FIRST_HOMES = {f"mwu_arena.{now}": f"mwu_arena.{then}" for now, then in _MOVED.items()}


@contextmanager
def rehoming(homes: Mapping[str, str]) -> Iterator[Callable[[Any], None]]:
    """A function that puts a class or function in its first home, until the block ends."""
    with ExitStack() as undo:

        def rehome(value: Any) -> None:
            if (first := homes.get(now := value.__module__)) is None:
                return
            # Pickle looks the name up again, to see that it finds the same object.
            if (standing := sys.modules.get(first)) is None:
                undo.callback(sys.modules.pop, first)
            else:
                undo.callback(sys.modules.__setitem__, first, standing)
            sys.modules[first] = sys.modules[now]
            undo.callback(setattr, value, "__module__", now)
            value.__module__ = first

        yield rehome
