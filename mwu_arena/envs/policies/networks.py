"""A Stable-Baselines3 model as it was trained: with its state, its normalisers and its frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray

from ...errors import CannotPlay, InputError
from ..observations import Layout

Array = NDArray[Any]
_HARMLESS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder", "Disclosing", "FlattenObservation")
_STOCK_POLICY = "stable_baselines3.common.policies.ActorCriticPolicy"
_GIVE_ENV = "pass the wrapped environment that it was trained in as env="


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
    repeats_first: bool  # or else it starts from zeros

    def __call__(self, seen: Array, past: Array, fresh: Array) -> Array:
        """`past` holds the earlier frames, and is updated."""
        past[fresh] = np.tile(seen[fresh], self.frames - 1) if self.repeats_first else 0.0
        stacked = np.hstack([past, seen])
        past[:] = stacked[:, seen.shape[1] :]
        return stacked


def _stages(env: Any) -> Iterator[_Normalise | _Stack]:
    """What an environment's wrappers do to an observation, from the outside in."""
    while env is not None:
        kind = type(env).__name__
        if hasattr(env, "norm_obs"):  # VecNormalize
            if env.norm_obs:
                spread = np.sqrt(env.obs_rms.var + env.epsilon)
                yield _Normalise(env.obs_rms.mean.copy(), spread, env.clip_obs)
        elif isinstance(env, wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation):
            yield _Normalise(env.obs_rms.mean.copy(), np.sqrt(env.obs_rms.var + env.epsilon))
        elif kind == "VecFrameStack":
            yield _Stack(env.stacked_obs.n_stack, False)
        elif isinstance(env, wrappers.FrameStackObservation) and env.padding_type != "_custom":
            yield _Stack(env.stack_size, env.padding_type == "reset")
        elif kind not in _HARMLESS and ("venv" in vars(env) or isinstance(env, _TRANSFORMING)):
            raise InputError(
                f"{kind} changes what the policy sees or does; pass a function with it"
            )
        inner = vars(env)
        env = inner.get("venv") or inner.get("env") or next(iter(inner.get("envs", ())), None)


_TRANSFORMING = (
    gymnasium.ObservationWrapper,
    gymnasium.ActionWrapper,
    wrappers.FrameStackObservation,
    gymnasium.vector.VectorObservationWrapper,
    gymnasium.vector.VectorActionWrapper,
)


class Pipeline:
    """From our observations to what a policy saw. A match's earlier frames are in its `memory`."""

    def __init__(self, env: Any) -> None:
        self.stages = list(_stages(env))[::-1]
        self.frames = int(np.prod([stage.frames for stage in self.stages]))
        self.normalises = any(isinstance(stage, _Normalise) for stage in self.stages)

    def __call__(self, seen: Array, memory: Array, fresh: Array) -> Array:
        used = 0
        for stage in self.stages:
            earlier = seen.shape[1] * (stage.frames - 1)
            seen, used = stage(seen, memory[:, used : used + earlier], fresh), used + earlier
        return seen

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pipeline":
        return self


class Network:
    """A snapshot of an SB3 policy, on the CPU. It never changes, so all matches share it."""

    def __init__(self, model: Any, greedy: bool, pipeline: Pipeline) -> None:
        policy, space = getattr(model, "policy", model), model.action_space
        self.inputs, self.actions, self.pipeline = model.observation_space, space, pipeline
        if isinstance(space, Box) and not ((space.low == -1).all() and (space.high == 1).all()):
            raise InputError("this model's actions were rescaled; pass a function that undoes it")
        self.discrete = isinstance(space, Discrete | MultiDiscrete)
        has_chances = isinstance(space, Discrete) and hasattr(policy, "get_distribution")
        self.categorical = has_chances and not greedy
        self._lstm = getattr(policy, "lstm_hidden_state_shape", None)  # (layers, 1, width)
        self.state_size = 2 * int(np.prod(self._lstm)) if self._lstm else 0
        self._is_stock = (
            f"{type(policy).__module__}.{type(policy).__name__}" == _STOCK_POLICY
            and not (policy.squash_output or isinstance(space, MultiDiscrete))
        )
        self._last_seen = getattr(model, "_last_obs", None)
        self._saved, self._loaded = cloudpickle.dumps(policy), None
        # That pickle holds memory addresses, so a resumed tournament compares this instead.
        parts = [repr(policy).encode(), policy.parameters_to_vector().data]
        parts += [cloudpickle.dumps(vars(stage)) for stage in pipeline.stages]
        self.digest = sha256(b"".join(parts)).hexdigest()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Network":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}

    def require_fit(self, layout: Layout, outputs: int) -> None:
        """Refuse a game of another size, and a model that shows that a wrapper is missing."""
        frames, space = self.pipeline.frames, self.actions
        trained = self.inputs.low.size, space.n if isinstance(space, Discrete) else space.shape[0]
        if trained != (frames * layout.size, outputs):
            raise CannotPlay(
                "it was trained on {} inputs and {} outputs, ".format(*trained)
                + f"and this game has {frames * layout.size} and {outputs}; if frames were "
                f"stacked, {_GIVE_ENV}"
            )
        if self.pipeline.normalises:
            return
        raw: Any = layout.space()
        fits = (self.inputs.low.reshape(frames, -1) == raw.low).all() and (
            self.inputs.high == 1
        ).all()
        if fits and self._last_seen is not None:  # the leader's gap is 0, unless it was shifted
            last = self._last_seen.reshape(len(self._last_seen), frames, -1)[:, -1]
            fits = all(map(raw.contains, last)) and not layout.split(last)["gaps"].min(axis=1).any()
        if not fits:
            raise InputError(f"this model's observations were normalised or stacked; {_GIVE_ENV}")

    def __call__(self, seen: Array, state: Array, fresh: Array) -> Array:
        """The actions or chances for a batch. A recurrent policy's `state` is updated."""
        import torch

        policy: Any = self._loaded
        if policy is None:
            policy = self._loaded = cloudpickle.loads(self._saved).cpu().eval()
        with torch.inference_mode():
            given: list[Any] = [torch.from_numpy(seen.reshape(len(seen), *self.inputs.shape))]
            if self._lstm:
                cells = torch.from_numpy(state.reshape(len(seen), 2, self._lstm[0], -1).copy())
                given += [
                    tuple(cells.permute(1, 2, 0, 3).contiguous()),
                    torch.from_numpy(fresh).float(),
                ]
            if self._is_stock:  # its distribution objects take longer than its layers
                latent = policy.mlp_extractor.forward_actor(policy.pi_features_extractor(*given))
                outputs = policy.action_net(latent)
                if self.categorical:
                    return np.asarray(outputs.double().softmax(1))
                answer = outputs.argmax(1) if self.discrete else outputs
            elif self.categorical:
                answer = policy.get_distribution(*given)
            else:  # `predict` is this, and checks that take longer
                answer = policy._predict(*given, deterministic=True)
            if self._lstm:
                answer, after = answer
                state[:] = torch.stack(after).permute(2, 0, 1, 3).reshape(len(seen), -1)
            if self.categorical:
                return np.asarray(answer.distribution.logits.double().softmax(1))
        if self.discrete:
            return np.asarray(answer)
        actions = answer.numpy()
        return np.asarray(
            policy.unscale_action(actions) if policy.squash_output else actions.clip(-1, 1)
        )
