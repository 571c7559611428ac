"""The layers of a wrapped environment, whichever library made them, and copies of the whole."""

import gc
import pickle
import re
import sys
from collections.abc import Callable
from typing import Any, Self

import cloudpickle
import gymnasium
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from ..errors import InputError
from ..inspection.deep_copies import deep_copy, is_bare_env

_OURS = re.compile(r"<(Advice|Losses|Adversary)Env\b")  # in the text of a wrapped environment
_INNER = ("venv", "env", "base_env", "_env")  # of Stable-Baselines3, Gymnasium and TorchRL


def is_env(value: Any) -> bool:
    return all(hasattr(type(value), it) for it in ("step", "reset", "close"))


def layers(env: Any) -> list[Any]:
    """From the outermost wrapper to the environment itself, through the first of its copies."""
    held = getattr(env, "__dict__", {})
    held = held | held.get("_modules", {})  # TorchRL's environments are torch modules
    inner = (*map(held.get, _INNER), *held.get("envs", ())[:1])
    return [env, *next((layers(it) for it in inner if is_env(it)), [])]


def copy_without_envs(value: Any) -> Any:
    """A deep copy that shares the environments, though not their wrappers."""
    return deep_copy(value, lambda it: it if is_bare_env(it) else NotImplemented)


class Silent:
    """Stands in a copy for a log file, a writer or a lock, and does nothing."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Self:
        return self

    __enter__ = __call__

    def __exit__(self, *error: object) -> None:
        return None

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):
            raise AttributeError(name)
        return self


def local_copy(env: Any) -> Any:
    """A copy in this process, which can be played without a trace in the original."""
    stand_ins: dict[int, Any] = {}
    for layer in reversed(layers(env)):
        if isinstance(layer, AsyncVectorEnv):
            mode = layer.autoreset_mode
            copies = _fetched(layer.call)
            stand_ins[id(layer)] = SyncVectorEnv(copies, autoreset_mode=mode)
        elif "remotes" in vars(layer):  # Stable-Baselines3's SubprocVecEnv
            in_process = sys.modules["stable_baselines3.common.vec_env"].DummyVecEnv
            stand_ins[id(layer)] = in_process(_fetched(layer.env_method))
    return deep_copy(env, lambda it: stand_ins.get(id(it), NotImplemented), lambda it: Silent())


def _fetched(ask: Any) -> list[Callable[[], Any]]:
    """A process ends if it lacks a method or cannot pickle its answer, so names are asked first."""
    for name in ask("__str__"):
        if not _OURS.search(name):
            raise InputError(f"env= must be one of mwu_arena's environments, and not {name}")
    answers = ask(_METHOD)
    if failure := next((it for it in answers if isinstance(it, str)), None):
        raise InputError(f"the wrappers in env= cannot be copied from their process: {failure}")
    return [lambda it=it: pickle.loads(it) for it in answers]  # type: ignore[misc]


def pickled_with_wrappers(env: gymnasium.Env[Any, Any]) -> bytes | str:
    """A copy of the outermost wrapper around an environment, or else why there is none.

    A worker of a vector environment calls a method of the innermost, and gives it nothing else.
    """
    try:
        wrappers = (it for it in gc.get_objects() if issubclass(type(it), gymnasium.Wrapper))
        around = (stack for stack in map(layers, wrappers) if stack[-1] is env)
        return bytes(cloudpickle.dumps(local_copy(max(around, key=len, default=[env])[0])))
    except Exception as error:  # raising would end the worker
        return repr(error)


_METHOD = pickled_with_wrappers.__name__
