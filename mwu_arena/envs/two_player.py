"""A PettingZoo AEC environment with both seats open."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Space

from ..errors import InputError, missing_extra
from .base import METADATA, OnCore, checked_seed
from .core import INFO
from .observations import Layout
from .setups import SEATS, two_player_core
from .single import Observation

try:
    from pettingzoo import AECEnv
except ImportError as error:
    raise missing_extra("pettingzoo", "the two-player environment") from error

LEARNER, ADVERSARY = SEATS
_TURNS = {"advice": (ADVERSARY, LEARNER, ADVERSARY), "losses": (LEARNER, ADVERSARY)}


class TwoPlayerEnv(OnCore, AECEnv):  # type: ignore[misc]
    """In `advice` the adversary advises, the learner announces, and the adversary fixes the
    outcome. In `losses` the learner announces and the adversary answers. Rewards sum to 0.
    """

    metadata = METADATA | {"name": "mwu_arena_two_player_v0", "is_parallelizable": False}

    def __init__(self, game: str = "advice", *, render_mode: str | None = None, **settings: Any):
        self._attach(partial(two_player_core, game), (), settings, render_mode)
        self.np_random = np.random.default_rng()
        self.possible_agents = [LEARNER, ADVERSARY]
        self.agents: list[str] = []
        self._order = _TURNS[game]
        seats = dict(zip(self._order, self.core.turns, strict=True))
        self.observation_spaces = {name: seat.layout.space() for name, seat in seats.items()}
        self.action_spaces = {name: seat.space for name, seat in seats.items()}
        self.state_space = self.observation_spaces[ADVERSARY]

    @property
    def layouts(self) -> dict[str, Layout]:
        return {name: seat.layout for name, seat in zip(self._order, self.core.turns, strict=True)}

    def state(self) -> Observation:
        """The adversary's observation, which holds all that the learner's does."""
        return self.observe(ADVERSARY)

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        # PettingZoo's own checker passes {"options": 1}.
        changes = {name: value for name, value in (options or {}).items() if name != "options"}
        self._begin([checked_seed(seed)], changes)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._hand_over(0)

    def _hand_over(self, turn: int) -> None:
        self._turn, self.agent_selection = turn, self._order[turn]
        totals = self.core.accounts[:-1].tolist()
        self.infos = {
            it: self.core.observed(dict(zip(INFO, totals, strict=True))) for it in self.agents
        }

    def observe(self, agent: str) -> Observation:
        turn = self._order.index(agent)
        observation = self.core.observations[turn].astype(np.float32)
        if due := self.core.turns[turn].layout.slices.get("outcome_due"):
            observation[due] = self._turn == len(self._order) - 1
        return observation

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("no episode is under way; call reset() before step()")
        agent = self.agent_selection
        if self.terminations[agent] and action is None:
            self._was_dead_step(action)
            return
        ends_round = self._turn == len(self._order) - 1
        self.core.step(action, -1 if ends_round else self._turn)
        reward = float(self.core.accounts[-1]) if ends_round else 0.0
        self._cumulative_rewards[agent] = 0.0
        self.rewards = {LEARNER: reward, ADVERSARY: -reward}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, not self.core.left)
        self._hand_over(0 if ends_round else self._turn + 1)

    def close(self) -> None:
        """There is nothing to release."""
