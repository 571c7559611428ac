"""Reaches the settings of an environment's copies, whichever kind of vector holds them."""

from typing import Any

import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from ..errors import InputError
from .base import OnCore
from .disclosure import Weights
from .wrappers import layers


def setting(env: Any, name: str) -> Any:
    """The first copy's."""
    inner = layers(env)[-1]
    if isinstance(inner, OnCore):
        return getattr(inner, name)
    if not (isinstance(inner, VectorEnv) or hasattr(inner, "env_method")):
        raise InputError(f"this needs one of mwu_arena's environments, not {type(inner).__name__}")
    return inner.get_attr(name)[0]


def change(env: Any, name: str, value: Any) -> None:
    """In all the copies, from their next episode on."""
    for layer in layers(env):
        if isinstance(layer, OnCore):
            setattr(layer, name, value)
        elif isinstance(layer, VectorEnv) and hasattr(type(layer), "set_attr"):
            layer.set_attr(name, value)  # type: ignore[attr-defined]
        elif "envs" in vars(layer) or "remotes" in vars(layer):
            # Stable-Baselines3's own `set_attr` would stop at the outermost wrapper.
            layer.env_method("set_wrapper_attr", name, value)
        else:
            continue
        return


def _disclose(self: Any, announcement: Any = None, weights: Weights | None = None) -> None:
    """For copies of an mwu_arena environment: its `disclose`, with a row for each copy."""
    copies = [it.unwrapped for it in self.envs]
    for name, rows in {"announcement": announcement, "weights": weights}.items():
        if not (rows is None or callable(rows) or np.shape(rows)[:-1] == (len(copies),)):
            raise InputError(f"disclosed {name}: give a row for each of the {len(copies)} copies")
    for index, env in enumerate(copies):
        if not isinstance(env, OnCore):
            raise InputError("only mwu_arena's environments take a disclosure")
        env.disclose(_own(announcement, index), _own(weights, index))


def _own(given: Any, index: int) -> Any:
    if callable(given):
        return lambda totals: given(totals[None])[0]
    return None if given is None else given[index]


def let_sync_envs_disclose() -> None:
    """Gymnasium's `call` gives every copy the same arguments, so its class gets one more method."""
    SyncVectorEnv.disclose = _disclose  # type: ignore[attr-defined]
