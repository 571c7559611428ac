"""Plays episodes in a copy of a wrapped environment, and compares them with our own version."""

import copy
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces, vector, wrappers

from ...compiled.diagnosis import brief
from ...errors import InputError
from ...inspection.describing import described
from ...inspection.generators import seeded
from ..adversary_seat import AgentAdversary
from ..base import OnCore
from ..observations import Layout
from ..wrappers import layers, local_copy
from .pipeline import Array, Pipeline

# Enough steps to meet a wrapper that acts in one of a hundred, but fewer where copies are stepped
# one by one. A longer episode than the last figure is played only in part.
_STEPS, _STEPS_OF_ALL_COPIES, _LONGEST = 600, 4000, 20_000
_ROUNDING = 1e-5  # of float32, after a normaliser has divided by a small spread
_FIX = (
    "we follow normalisers, frame stacks, and an ObservationWrapper or ActionWrapper that keeps "
    "no state; do anything else in the policy, with state= for what it remembers"
)


class Followed(NamedTuple):
    pipeline: Pipeline
    layouts: list[Layout]
    """What each of the environment's agents observes, under all the wrappers."""
    of_adversary: dict[str, str]
    """Its arguments `action` and `losses`, if an agent is its adversary."""


class _Differs(Exception):
    """Its message ends a sentence that begins with a wrapper's name."""


def follow(env: Any) -> Followed:
    """Our version of the wrappers, once episodes have shown that it does what they do."""
    if isinstance(env, OnCore):
        return _followed(Pipeline(), env)
    with seeded(0), warnings.catch_warnings():  # a wrapper may draw, or warn of made-up input
        warnings.simplefilter("ignore")
        stack = layers(_frozen_copy(env))
        if not (isinstance(stack[-1], OnCore) and len(stack[-1].core.turns) == 1):
            name = type(stack[-1]).__name__
            raise InputError(
                f"env= must be one of mwu_arena's environments, and this one is a {name}"
                if not isinstance(stack[-1], OnCore)
                else f"the wrappers of a {name} cannot be followed; apply them in the policy"
            )
        try:
            return _followed(_checked(stack[0]), stack[-1])
        except _Differs as difference:
            raise _blame(env, len(stack), difference) from difference.__cause__


def _followed(pipeline: Pipeline, env: OnCore) -> Followed:
    layouts, seat = [copy.copy(it.layout) for it in env.core.turns], env.core.arena.adversary
    if not isinstance(seat, AgentAdversary):
        return Followed(pipeline, layouts, {})
    action = "discrete" if seat.discrete else "continuous"
    losses = "signed" if seat.losses == "signed" else "unit"
    return Followed(pipeline, layouts, {"action": action, "losses": losses})


def _blame(env: Any, depth: int, difference: _Differs) -> InputError:
    """The innermost layer that differs is the cause."""
    layer = env
    for level in range(depth - 2, 0, -1):
        try:
            _checked(inner := layers(_frozen_copy(env))[level])
        except _Differs as earlier:
            layer, difference = inner, earlier
            break
    name = type(layer).__name__
    if transform := getattr(layer, "transform", None) if _is_torchrl(layer) else None:
        name += f" with {', '.join(type(it).__name__ for it in _each(transform))}"
    return InputError(f"{name} in env= {difference}; {_FIX}")


def _frozen_copy(env: Any) -> Any:
    """Its normalisers stay as they stand, and it records no video."""
    try:
        twin = local_copy(env)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"env= cannot be copied, to check its wrappers: {brief(error)}") from error
    for layer in layers(twin):
        if "norm_obs" in vars(layer):
            layer.training = False
        if isinstance(layer, wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation):
            layer.update_running_mean = False
        for trigger in ("episode_trigger", "step_trigger", "record_video_trigger"):
            if trigger in vars(layer):
                vars(layer).update({trigger: lambda number: False, "recording": False})
        if "disclosing" in vars(layer):  # ours, which would speak for another policy
            layer.disclosing = False
    return twin


class _Round(NamedTuple):
    """Of the first copy: what the game gave and got, and what the policy got and gave."""

    raw: Array
    played: Any
    seen: Any
    action: Any


def _checked(env: Any) -> Pipeline:
    try:
        pipeline, tap = Pipeline(env), _Tap(layers(env)[-1])
        one_by_one = max(len(vars(it).get("envs", [it])) for it in layers(env))
        steps = min(_STEPS, _STEPS_OF_ALL_COPIES / one_by_one)
        count = max(math.ceil(steps / tap.env.game.horizon), 2)
        # Made-up observations reach corners that an attack may reach, and a random agent does not.
        episodes = [_episode(env, tap, made_up=index % 2 == 1) for index in range(count)]
        _compare(pipeline, episodes)
    except _Differs:
        raise
    except Exception as error:
        raise _Differs(f"cannot be followed, as it raised {brief(error)}") from error
    return pipeline


class _Tap:
    """Sits on the innermost environment, and notes what goes in and out of its first copy."""

    def __init__(self, env: Any) -> None:
        self.env, self.made_up, self.coins = env, False, np.random.default_rng(0)
        self.space, self._is_vector = env.layout.space(), isinstance(env, vector.VectorEnv)
        self.observations: list[Array] = []
        self.actions: list[Any] = []
        self._reset, self._step = env.reset, env.step
        env.reset, env.step = self.reset, self.step

    def _first(self, values: Any) -> Any:
        return np.array(values[0] if self._is_vector else values)

    def _noted(self, observation: Array, *rest: Any) -> tuple[Any, ...]:
        if self.made_up:
            wide = self.coins.uniform(self.space.low - 0.2, 1.2, observation.shape)
            observation = wide.clip(self.space.low, 1).astype(np.float32)
        self.observations.append(self._first(observation))
        return observation, *rest

    def reset(self, **options: Any) -> tuple[Any, ...]:
        return self._noted(*self._reset(**options))

    def step(self, action: Any) -> tuple[Any, ...]:
        self.actions.append(self._first(action))
        return self._noted(*self._step(action))


def _episode(env: Any, tap: _Tap, made_up: bool) -> list[_Round]:
    tap.made_up, tap.actions = made_up, []
    reset, step, space, copies = _driver(env)
    seen, rounds = reset(), []
    horizon = tap.env.game.horizon
    for played in range(min(horizon, _LONGEST)):
        if len(tap.actions) != played:
            raise _Differs(f"had played {len(tap.actions)} rounds after {played} actions")
        if not isinstance(seen, np.ndarray | np.generic):
            raise _Differs(f"gives a {type(seen).__name__}, and not an array, as an observation")
        raw, action = tap.observations[-1], _sample(space, tap.coins)
        shown = np.array(seen)[0 if copies else ...]
        seen, has_ended = step(np.array([action] * copies) if copies else action.copy())
        if len(tap.actions) != played + 1:
            raise _Differs(f"played {len(tap.actions) - played} rounds on action {played + 1}")
        if has_ended and played + 1 < horizon:
            raise _Differs(f"ends the episode after {played + 1} of {horizon} rounds")
        rounds.append(_Round(raw, tap.actions[-1], shown, action))
    return rounds


def _sample(space: Any, coins: np.random.Generator) -> Any:
    if isinstance(space, spaces.Box):  # a policy's actions may lie outside it
        low, high = np.maximum(space.low, -3), np.minimum(space.high, 3)
        reach = (high - low) * (coins.random() < 0.25)
        return coins.uniform(low - reach, high + reach).astype(space.dtype)
    space.seed(int(coins.integers(2**31)))
    return np.asarray(space.sample())[()]


Driver = tuple[Callable[[], Any], Callable[[Any], tuple[Any, bool]], Any, int]


def _driver(env: Any) -> Driver:
    """How to reset and to step it, one copy's action space, and its copies, or 0 for no batch."""
    if _is_torchrl(env):
        return _torchrl_driver(env)
    is_sb3 = hasattr(type(env), "step_wait") and not isinstance(env, vector.VectorEnv)
    copies = env.num_envs if is_sb3 or isinstance(env, vector.VectorEnv) else 0

    def step(action: Any) -> tuple[Any, bool]:
        seen, _, *endings, _ = env.step(action)
        return seen, any(np.ravel(it)[0] for it in endings)

    space = env.single_action_space if copies and not is_sb3 else env.action_space
    return env.reset if is_sb3 else lambda: env.reset()[0], step, space, copies


def _is_torchrl(env: Any) -> bool:
    return any(it.__module__.startswith("torchrl.") for it in type(env).__mro__)


def _each(transform: Any) -> list[Any]:
    inner = getattr(transform, "transforms", None)
    return [transform] if inner is None else [it for one in inner for it in _each(one)]


def _torchrl_driver(env: Any) -> Driver:
    for it in _each(env.transform) if hasattr(type(env), "transform") else ():
        if "observation" in (it.in_keys or ()) and it.out_keys != it.in_keys:
            raise _Differs(f"gives the policy {it.out_keys} to see")
    latest: list[Any] = []

    def seen(data: Any) -> Any:
        latest[:] = [data]
        return data["observation"].numpy()

    def step(action: Any) -> tuple[Any, bool]:
        action = sys.modules["torch"].as_tensor(env.action_spec.encode(action))
        data = env.step_mdp(env.step(latest[0].set("action", action)))
        return seen(data), bool(data["done"].any())

    return lambda: seen(env.reset()), step, layers(env)[-1].action_space, 0


def _compare(pipeline: Pipeline, episodes: list[list[_Round]]) -> None:
    """The episodes go through our version side by side, as matches do."""
    pipeline.give_as(episodes[0][0].seen)
    past = None
    before: list[bytes] = []
    for index, rounds in enumerate(zip(*episodes, strict=False)):
        raw, fresh = np.array([it.raw for it in rounds]), np.full(len(rounds), index == 0)
        if raw.size != np.size([it.seen for it in rounds]) and not pipeline.stages:
            raise _Differs(f"gives {rounds[0].seen.size} numbers where the game has {raw[0].size}")
        ours, past = pipeline.observed(raw, past, fresh)
        for it, expected in zip(rounds, ours, strict=True):
            _require_same(f"what the policy sees: in round {index + 1}", it.seen, expected)
            acted = pipeline.acted(it.action)
            _require_same(f"what an action does: in round {index + 1}", it.played, acted)
        before = before or [described(it.wrapper)[0] for it in pipeline.methods]
    if before != [described(it.wrapper)[0] for it in pipeline.methods]:
        raise _Differs("keeps state from one call to the next")


def _require_same(what: str, real: Array, ours: Any) -> None:
    real, ours = np.ravel(real), np.ravel(ours)
    if real.size != ours.size:
        raise _Differs(f"changes {what} it has {real.size} numbers, and we expect {ours.size}")
    if (wrong := np.flatnonzero(~(abs(1.0 * real - ours) <= _ROUNDING * (1 + abs(ours))))).size:
        at = wrong[0]
        raise _Differs(f"changes {what} entry {at} is {real[at]:g}, and we expect {ours[at]:g}")
