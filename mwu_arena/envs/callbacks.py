"""Callbacks for Stable-Baselines3's `learn`."""

from typing import Any

from gymnasium.spaces import Discrete

from ..errors import InputError, missing_extra
from .policies.best_response import BestResponse
from .policies.learner import PolicyLearner
from .sb3 import SB3VecEnv

try:
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecEnvWrapper
except ImportError as error:
    raise missing_extra("sb3", "the Stable-Baselines3 callbacks") from error


class Disclosing(VecEnvWrapper):  # type: ignore[misc]
    """Discloses the distribution that a policy has just drawn its actions from."""

    def __init__(self, venv: Any, policy: Any) -> None:
        super().__init__(venv)
        self.policy, self.disclosing = policy, True

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: Any) -> None:
        if self.disclosing:
            self._disclose()
        self.venv.step_async(actions)

    def _disclose(self) -> None:
        chances = self.policy.action_dist.distribution.logits.double().softmax(1).cpu().numpy()
        if isinstance(self.unwrapped, SB3VecEnv):
            self.venv.env_method("disclose", chances)
        else:
            for index, announcement in enumerate(chances):
                self.venv.env_method("disclose", announcement, indices=index)

    def step_wait(self) -> Any:
        return self.venv.step_wait()


class DiscloseCallback(BaseCallback):  # type: ignore[misc]
    """While a categorical policy trains, its adversary sees its probabilities and not its draws."""

    def _on_training_start(self) -> None:
        model = self.model
        if not (isinstance(model.action_space, Discrete) and hasattr(model.policy, "action_dist")):
            raise InputError(
                "only a categorical policy, such as PPO's with a discrete action, discloses"
            )
        model.env = Disclosing(model.env, model.policy)

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        self.model.env = self.model.env.venv


class BestResponseCallback(BaseCallback):  # type: ignore[misc]
    """`BestResponse`, every `every` steps and when training ends. It takes the same `options`.

    `best` is then the snapshot with the least worst-case regret, and `history` has every one's.
    """

    def __init__(self, every: int = 10_000, **options: Any) -> None:
        super().__init__()
        self.every, self.options = every, options
        self._trainer: BestResponse | None = None

    @property
    def best(self) -> Any:
        return self._trainer and self._trainer.best

    @property
    def history(self) -> list[float]:
        return self._trainer.history if self._trainer else []

    def _on_training_start(self) -> None:
        self._trainer = self._trainer or BestResponse(self.training_env, **self.options)
        self._last = self.model.num_timesteps

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._last >= self.every:
            self._challenge()

    def _on_training_end(self) -> None:
        self._challenge()

    def _challenge(self) -> None:
        assert self._trainer
        self._last = self.model.num_timesteps
        found = self._trainer.challenge(PolicyLearner(self.model))
        self.logger.record("arena/worst_case_regret", found.value)
