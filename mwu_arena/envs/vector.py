"""Gymnasium vector environments: each copy is one lane of the engine."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..core.game import MAX_REPEATS, whole_number
from ..core.players import Floats
from ..errors import InputError, unknown
from .base import METADATA, OnCore, checked_seed
from .core import INFO, BadAction
from .grouping import Grouping
from .observations import Layout
from .single import AdversaryEnv, AdviceEnv, ArenaEnv, LossesEnv, Observation

Mask = NDArray[np.bool_]
_KEYS = [(key, f"_{key}") for key in INFO]


class ArenaVectorEnv(OnCore, VectorEnv[Observation, Any, Any]):
    """`num_envs` copies of `single`. After `reset(seed=s)`, copy i is the single env seeded s+i."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    single: type[ArenaEnv]
    _grouping: Grouping | None = None
    _may_group = True

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_REPEATS)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        setup = partial(self.single.setup, self.num_envs, bool(render_mode))
        self._attach(setup, (), settings, render_mode)
        self.max_episode_steps = max_episode_steps
        self._require_whole_episodes(self.rounds)
        (agent,) = self.core.turns
        self.single_observation_space, self.single_action_space = agent.layout.space(), agent.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def layout(self) -> Layout:
        return self.core.turns[0].layout

    def _require_whole_episodes(self, rounds: Any) -> None:
        limit = self.max_episode_steps
        if limit is not None and whole_number("max_episode_steps", limit, 1) < rounds:
            raise InputError(
                f"max_episode_steps={limit} would cut episodes of {rounds} rounds short; "
                f"set rounds={limit}, or vectorization_mode='sync' to truncate them"
            )

    def _change(self, changes: Mapping[str, Any], now: bool = False) -> None:
        self._require_whole_episodes(whole_number("rounds", changes.get("rounds", 1), 1))
        super()._change(changes, now)

    def _begin(
        self,
        seeds: Sequence[int | None] | None,
        changes: Mapping[str, Any] | None = None,
        lanes: Mask | None = None,
    ) -> None:
        is_whole = lanes is None or lanes.all()
        if not is_whole:
            self._ungroup()
        super()._begin(seeds, changes, lanes)
        is_grouped = is_whole and self._may_group and Grouping.pays(self.core)
        self._grouping = Grouping(self.core) if is_grouped else None

    def _ungroup(self) -> None:
        if self._grouping:
            self._grouping.undo()
        self._grouping = None

    def keep_in_order(self) -> None:
        self._may_group = False
        self._ungroup()

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """Change a setting from the next episode on. A list has one value for each copy."""
        if isinstance(values, list | tuple):
            if len(values) != self.num_envs or any(each != values[0] for each in values):
                raise InputError(
                    f"the copies share their {name}, so give one value; "
                    "for several adversaries, give a dict of their weights"
                )
            values = values[0]
        self._change({name: values})

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Reset all copies, or those in `options["reset_mask"]`. `seed` may list one for each.

        Other options change settings, such as `adversary` and `rounds`, from this episode on.
        """
        changes = dict(options or {})
        mask = changes.pop("reset_mask", None)
        if mask is not None:
            mask = np.asarray(mask)
            if mask.dtype != bool or mask.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be an array of {self.num_envs} booleans")
        self._begin(self._seeds(seed), changes, mask)
        return self._observations(), self._info(self._accounts(), mask)

    def _seeds(self, seed: Any) -> Sequence[int | None] | None:
        if seed is None:
            return None
        if np.ndim(seed) == 0:
            first = whole_number("seed", seed, 0)
            super().reset(seed=first)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"got {len(seed)} seeds for {self.num_envs} copies; give one for each")
        return [checked_seed(each) for each in seed]

    def step(self, actions: Any) -> tuple[Observation, Floats, Mask, Mask, dict[str, Any]]:
        core, mode = self.core, self.autoreset_mode
        if core.left or core.broken or mode is not AutoresetMode.NEXT_STEP:
            self._play(actions)
        else:  # the copies that ended in the last step ignore their actions
            over = core.over
            core.step(actions, lanes=~over)
            self._begin(None, lanes=over)
            core = self.core
        accounts = self._accounts()
        rewards = accounts[-1] if self.single.sign > 0 else -accounts[-1]
        ended = np.zeros(self.num_envs, bool) if core.left else core.over
        if core.left or mode is not AutoresetMode.SAME_STEP:
            info = self._info(accounts)
        else:
            info = self._restart(ended, accounts)
        return self._observations(), rewards, ended, np.zeros(self.num_envs, bool), info

    def _play(self, actions: Any) -> None:
        if (
            self._grouping
            and isinstance(actions, np.ndarray)
            and actions.shape[:1] == (self.num_envs,)
        ):
            with suppress(BadAction):  # it is refused again below, with the number of its copy
                self.core.step(self._grouping.by_lane(actions))
                return
        self._ungroup()
        self.core.step(actions)

    def _accounts(self) -> Floats:
        if self._grouping:
            return self._grouping.by_copy(self.core.ledger, float)
        return self.core.accounts.copy()

    def _restart(self, ended: Mask, accounts: Floats) -> dict[str, Any]:
        last = np.fromiter(np.ascontiguousarray(self._observations()), object, self.num_envs)
        last[~ended] = None
        final = {"final_obs": last, "final_info": self._info(accounts, ended)}
        masks = {f"_{key}": ended.copy() for key in final}
        self._begin(None, lanes=ended)
        return final | masks | self._info(self._accounts())

    def _observations(self) -> Observation:
        if self._grouping:
            return self._grouping.by_copy(self.core.turns[0].observation, np.float32).T
        return self.core.observations[0].astype(np.float32)

    def _info(self, accounts: Floats, only: Mask | None = None) -> dict[str, Any]:
        masks = np.full((len(INFO), self.num_envs), True if only is None else only)
        values = accounts if only is None else np.where(only, accounts, 0.0)
        info = {}
        for row, (key, mask_key) in enumerate(_KEYS):
            info[key], info[mask_key] = values[row], masks[row]
        for key in self.core.withheld:
            info[f"_{key}"] &= self.core.over
            if not info[f"_{key}"].any():
                del info[key], info[f"_{key}"]
        return info

    def render(self) -> Any:
        self._ungroup()
        return self.render_mode and tuple(self._frame(lane) for lane in range(self.num_envs))


class AdviceVectorEnv(ArenaVectorEnv):
    single = AdviceEnv


class LossesVectorEnv(ArenaVectorEnv):
    single = LossesEnv


class AdversaryVectorEnv(ArenaVectorEnv):
    single = AdversaryEnv
