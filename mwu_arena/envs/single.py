"""The Gymnasium environments. `setups` lists their keyword arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .base import METADATA, OnCore, checked_seed
from .core import INFO, Core
from .observations import Layout
from .setups import adversary_core, learner_core
from .wrappers import pickled_with_wrappers

Observation = NDArray[np.float32]


class ArenaEnv(OnCore, gymnasium.Env[Observation, Any]):
    """One step is one round. `layout` names the parts of an observation."""

    metadata = METADATA
    setup: Callable[..., Core]
    sign = 1.0  # of the agent's reward, against the learner's

    def __init__(self, *players: Any, render_mode: str | None = None, **settings: Any) -> None:
        setup = partial(type(self).setup, None, bool(render_mode))
        self._attach(setup, players, settings, render_mode)
        self.observation_space, self.action_space = self.layout.space(), self.core.turns[0].space

    @property
    def layout(self) -> Layout:
        return self.core.turns[0].layout

    def pickled_with_wrappers(self) -> bytes | str:
        """How a copy of this env and its wrappers gets out of a vector env's worker."""
        return pickled_with_wrappers(self)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Play repeat 0 of a seed or, without one, the next repeat of the last seed.

        `options` changes settings, such as `adversary` and `rounds`, from this episode on.
        """
        seed = checked_seed(seed)
        super().reset(seed=seed)
        self._begin(None if seed is None else [seed], options)
        info = self.core.observed(dict.fromkeys(INFO, 0.0))
        return self.core.observations[0].astype(np.float32), info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        core = self.core
        core.step(action)
        loss, realized, best, regret, reward = core.accounts.tolist()
        # Spelled out, since zipping with INFO is slower.
        info = {"loss": loss, "realized_loss": realized, "best_expert_loss": best, "regret": regret}
        observation = core.observations[0].astype(np.float32)
        if core.withheld:
            info = core.observed(info)
        return observation, self.sign * reward, not core.left, False, info


class AdviceEnv(ArenaEnv):
    """The agent sees the experts' advice and predicts the outcome."""

    setup = partial(learner_core, "advice")


class LossesEnv(ArenaEnv):
    """The agent spreads its trust over the experts, and pays their weighted loss."""

    setup = partial(learner_core, "losses")


class AdversaryEnv(ArenaEnv):
    """The agent sees a learner's weights, plays against it, and is paid its regret."""

    setup = adversary_core
    sign = -1.0
