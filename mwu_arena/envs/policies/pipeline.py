"""Our own version of what an environment's wrappers do, for many matches at once."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import vector, wrappers
from numpy.typing import NDArray

from ...inspection.deep_copies import deep_copy
from ..wrappers import Silent, is_env, layers

Array = NDArray[Any]


@dataclass
class _Normalise:
    mean: Array
    spread: Array
    clip: float = np.inf
    frames = 1

    def __call__(self, seen: Array, past: Array, fresh: Array) -> Array:
        normalised = (seen - self.mean.ravel()) / self.spread.ravel()
        return np.asarray(np.clip(normalised, -self.clip, self.clip), np.float32)


@dataclass
class _Stack:
    frames: int
    repeats_first: bool  # or else it starts from the padding
    padding = np.zeros(1)

    def __call__(self, seen: Array, past: Array, fresh: Array) -> Array:
        """`past` holds the earlier frames, and is updated."""
        first = seen[fresh] if self.repeats_first else np.resize(self.padding, seen.shape[1])
        past[fresh] = np.tile(first, self.frames - 1)
        stacked = np.hstack([past, seen], dtype=seen.dtype)
        past[:] = stacked[:, seen.shape[1] :]
        return stacked


class Method:
    """A wrapper's own `observation` or `action`, on a copy that has no environment behind it."""

    frames = 1

    def __init__(self, wrapper: Any, name: str, on_batch: bool = False) -> None:
        def detached(part: Any) -> Any:
            if isinstance(part, gymnasium.Space):  # its generator would change the fingerprint
                part = copy.copy(part)
                part._np_random = None
                return part
            if is_env(part) and part is not wrapper:
                return _Settings(part, self)
            return NotImplemented if id(part) not in specs else None

        specs = {id(vars(wrapper).get("_cached_spec"))}
        self.reads_the_game = False
        self.wrapper = deep_copy(wrapper, detached, lambda it: Silent())
        self.name, self.on_batch, self.shape = name, on_batch, (-1,)

    def of_one(self, value: Any) -> Any:
        method = getattr(self.wrapper, self.name)
        return method(np.array([value]))[0] if self.on_batch else method(copy.copy(value))

    def __call__(self, seen: Array, past: Array, fresh: Array) -> Array:
        return np.array([np.ravel(self.of_one(row.reshape(self.shape))) for row in seen])


class _Settings:
    """All that such a copy finds of the environment: the spaces, the layout and the game."""

    def __init__(self, env: Any, reader: Method) -> None:
        self._reader, self._game = reader, {}
        for name in ("observation_space", "action_space"):
            for spelling in (name, f"single_{name}"):
                if (space := copy.copy(getattr(env, spelling, None))) is not None:
                    space._np_random = None
                    setattr(self, spelling, space)
        for name in ("layout", "game", "experts", "rounds", "symbols"):
            self._game[name] = copy.copy(getattr(layers(env)[-1], name, None))

    @property
    def unwrapped(self) -> Self:
        return self

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_game", ()):
            raise AttributeError(f"it reads {name} of the environment, which a match does not have")
        self._reader.reads_the_game = True
        return self._game[name]


Stage = _Normalise | _Stack | Method


def _space(env: Any, name: str) -> Any:
    """That of one copy."""
    return getattr(env, f"single_{name}" if isinstance(env, vector.VectorEnv) else name)


def _observing(layer: Any, inner: Any) -> Iterator[Stage]:
    held, method = vars(layer), None
    if "norm_obs" in held:  # VecNormalize
        if layer.norm_obs:
            spread = np.sqrt(layer.obs_rms.var + layer.epsilon)
            yield _Normalise(layer.obs_rms.mean.copy(), spread, layer.clip_obs)
    elif isinstance(layer, wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation):
        yield _Normalise(layer.obs_rms.mean.copy(), np.sqrt(layer.obs_rms.var + layer.epsilon))
    elif "venv" in held and hasattr(held.get("stacked_obs"), "n_stack"):  # VecFrameStack
        yield _Stack(layer.stacked_obs.n_stack, False)
    elif isinstance(layer, wrappers.FrameStackObservation):
        yield (stack := _Stack(layer.stack_size, layer.padding_type == "reset"))
        if layer.padding_type == "_custom":
            stack.padding = np.ravel(layer.padding_value)
    elif isinstance(layer, wrappers.vector.VectorizeTransformObservation):
        method = Method(layer.wrapper, "observation")
    elif isinstance(layer, vector.VectorObservationWrapper):
        method = Method(layer, "observations", on_batch=True)
    elif isinstance(layer, gymnasium.ObservationWrapper):
        is_flat_already = type(layer) is wrappers.FlattenObservation
        method = None if is_flat_already else Method(layer, "observation")
    if method:
        method.shape = _space(inner, "observation_space").shape
        yield method


def _acting(layer: Any) -> Iterator[Method]:
    if isinstance(layer, wrappers.vector.VectorizeTransformAction):
        yield Method(layer.wrapper, "action")
    elif isinstance(layer, vector.VectorActionWrapper):
        yield Method(layer, "actions", on_batch=True)
    elif isinstance(layer, gymnasium.ActionWrapper):
        yield Method(layer, "action")


class Pipeline:
    """From our observations to what a policy saw, and from its actions to ours.

    Any wrapper that it has no stage for is taken to change nothing. `following` checks that.
    """

    # Stored fingerprints digest the instance, so these stay on the class unless they differ.
    actions: tuple[Method, ...] = ()
    choices: int = 0  # how many the policy has, if `actions` map a choice to our action
    shape: tuple[int, ...] = (-1,)
    dtype: Any = np.float32

    def __init__(self, env: Any = None) -> None:
        stack = layers(env)
        pairs = list(pairwise(stack))
        self.stages = [it for pair in reversed(pairs) for it in _observing(*pair)]
        self.frames = int(np.prod([stage.frames for stage in self.stages]))
        self.normalises = any(isinstance(stage, _Normalise) for stage in self.stages)
        if actions := tuple(it for layer in stack[:-1] for it in _acting(layer)):
            self.actions, space = actions, _space(env, "action_space")
            self.choices = int(space.n) if isinstance(space, gymnasium.spaces.Discrete) else 0

    @property
    def methods(self) -> list[Method]:
        return [it for it in (*self.stages, *self.actions) if isinstance(it, Method)]

    def give_as(self, observation: Array) -> None:
        """Have observations come in the shape and the type of this one."""
        if observation.ndim != 1:
            self.shape = observation.shape
        if observation.dtype != self.dtype:
            self.dtype = observation.dtype

    def observed(self, seen: Array, past: Array | None, fresh: Array) -> tuple[Array, Array]:
        """A batch as the policy sees it, and the earlier frames to pass on to the next call."""
        kept, used = [np.zeros((len(seen), 0))], 0
        for stage in self.stages:
            size = seen.shape[1] * (stage.frames - 1)
            frames = np.zeros((len(seen), size)) if past is None else past[:, used : used + size]
            seen, used = stage(seen, frames, fresh), used + size
            kept.append(frames)
        shape = self.shape if math.prod(self.shape) >= 0 else seen.shape[1:]
        return seen.astype(self.dtype, copy=False).reshape(len(seen), *shape), np.hstack(kept)

    def acted(self, action: Any) -> Any:
        """One action as it reaches the game."""
        for method in self.actions:
            action = method.of_one(action)
        return action

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
