"""A Stable-Baselines3 model as it was trained: with its state, its normalisers and its frames."""

import inspect
from hashlib import sha256
from typing import Any

import cloudpickle
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from ...errors import CannotPlay, InputError
from ...inspection.describing import described
from ..observations import Layout
from .pipeline import Array, Method, Pipeline

_STOCK_POLICY = "stable_baselines3.common.policies.ActorCriticPolicy"
_GIVE_ENV = "pass the wrapped environment that it was trained in as env="


class Network:
    """A snapshot of an SB3 policy, on the CPU. It never changes, so all matches share it."""

    def __init__(self, model: Any, greedy: bool, pipeline: Pipeline) -> None:
        policy, space = getattr(model, "policy", model), model.action_space
        if "action_masks" in inspect.signature(model.predict).parameters:
            raise InputError(
                "this model acts through action masks, which a match does not have; pass a "
                "function that works the mask out from the observation and gives it to predict"
            )
        self.inputs, self.actions, self.pipeline = model.observation_space, space, pipeline
        if not isinstance(self.inputs, Box):
            raise InputError(
                "this model's observations are not arrays; pass a function that calls it"
            )
        is_ours = not isinstance(space, Box) or ((space.low == -1) & (space.high == 1)).all()
        if not (is_ours or pipeline.actions):
            raise InputError(f"this model's actions were rescaled; {_GIVE_ENV}")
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
        for stage in (*pipeline.stages, *pipeline.actions):
            is_code = isinstance(stage, Method)
            parts.append(described(stage)[0] if is_code else cloudpickle.dumps(vars(stage)))
        self.digest = sha256(b"".join(parts)).hexdigest()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Network":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}

    def require_fit(self, layout: Layout, outputs: int) -> None:
        """Refuse a game of another size, and a model that shows that a wrapper is missing."""
        pipeline, space = self.pipeline, self.actions
        blank = np.zeros((1, layout.size), np.float32)
        inputs = pipeline.observed(blank, None, np.ones(1, bool))[0].size
        trained = self.inputs.low.size, space.n if isinstance(space, Discrete) else space.shape[0]
        if trained != (inputs, trained[1] if pipeline.actions else outputs):
            raise CannotPlay(
                "it was trained on {} inputs and {} outputs, ".format(*trained)
                + f"and this game has {inputs} and {outputs}; if frames were stacked, {_GIVE_ENV}"
            )
        if pipeline.stages:
            return
        raw: Any = layout.space()
        fits = (self.inputs.low.ravel() == raw.low).all() and (self.inputs.high == 1).all()
        if fits and self._last_seen is not None:
            last = self._last_seen.reshape(len(self._last_seen), -1)
            gaps = layout.split(last).get("gaps", np.zeros((1, 1)))
            fits = all(map(raw.contains, last)) and not gaps.min(axis=1).any()  # the leader's is 0
        if not fits:
            raise InputError(f"this model's observations were normalised or stacked; {_GIVE_ENV}")

    def __call__(self, seen: Array, state: Array) -> Array:
        """The actions or chances for a batch. A recurrent policy's `state` is updated."""
        import torch

        policy: Any = self._loaded
        if policy is None:
            policy = self._loaded = cloudpickle.loads(self._saved).cpu().eval()
        with torch.inference_mode():
            given: list[Any] = [torch.from_numpy(seen.reshape(len(seen), *self.inputs.shape))]
            if self._lstm:
                cells = torch.from_numpy(state.reshape(len(seen), 2, self._lstm[0], -1).copy())
                restarts = torch.zeros(len(seen))  # a match's state begins as zeros anyway
                given += [tuple(cells.permute(1, 2, 0, 3).contiguous()), restarts]
            if self._is_stock:  # its distribution objects take longer than its layers
                features = policy.pi_features_extractor(given[0].float())
                outputs = policy.action_net(policy.mlp_extractor.forward_actor(features))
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
        actions, space = answer.numpy(), self.actions
        if policy.squash_output:
            return np.asarray(policy.unscale_action(actions))
        return np.asarray(actions.clip(space.low, space.high))
