"""The learner's seat, open to an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from ..compiled.memory import Memory, Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.game import Game
from ..core.state import Phase, State
from ..engine import rules
from ..engine.referee import TOLERANCE
from ..engine.seats import Seat
from ..errors import unknown
from ..kernels import Column, anywhere, one_hot, project, simd, smallest, total, total_where, where
from .core import Agent
from .disclosure import ROUNDING, Disclosure
from .honesty import Honesty
from .observations import Layout

ACTIONS = ("continuous", "discrete")


def is_discrete(action: str) -> bool:
    if action not in ACTIONS:
        raise unknown("action", action, ACTIONS)
    return action == "discrete"


@simd
def to_distribution(action: Column, out: Column) -> None:
    """Project on the simplex. A probability vector is only rescaled, so its zeros stay zeros."""
    mass = total(action)
    stray = (smallest(action) < 0.0) | (abs(mass - 1.0) > TOLERANCE)
    if anywhere(stray):
        project(action, out)
    if anywhere(~stray):
        divisor = where(abs(mass - 1.0) <= ROUNDING, 1.0, mass)
        for i in range(len(out)):
            out[i] = where(stray, out[i], action[i] / divisor)


@simd
def spread_over_awake(game: State, distribution: Column) -> None:
    """Share the probability of the sleepers equally among the other experts."""
    awake = game.awake
    share = total_where(distribution, awake, 0.0) / total(awake)
    for i in range(game.experts):
        distribution[i] = where(awake[i] == 1.0, distribution[i] + share, 0.0)


@simd
def _to_one_hot(action: Column, out: Column) -> None:
    one_hot(action[0], out)


class AgentLearner(Seat):
    """The action is the announcement. A discrete one is the draw, and is announced as certain
    unless the agent discloses the distribution that it was drawn from.
    """

    trusted = reports_totals = True

    def __init__(self, action: str, copies: int | None, rendered: bool) -> None:
        super().__init__("learner", "agent")
        self.discrete = is_discrete(action)
        self.disclosure = Disclosure(self, self.discrete, copies)
        self.moves = dict.fromkeys(["announce", "draw"], "action")
        self.profile.reads = {("render", "weights")} if rendered else set()

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.action = memory.slot(rows=1 if self.discrete else game.options)
        if self.discrete:
            self.disclosure.honesty = Honesty(game.options, memory.lanes)

    def _read_action(self, out: Slot) -> list[Step]:
        steps = [
            Step(_to_one_hot if self.discrete else to_distribution, [ReadOnly(self.action), out])
        ]
        if self.game.sleepy and self.game.name == "losses":
            steps.append(Step(spread_over_awake, [self.record.fields, out]))
        return steps

    def weighing(self, steps: list[Step], are_read: bool) -> list[Step]:
        """An agent has no weights, and those shown for it are worked out only for a reader."""
        if self.game.name == "advice":
            return [*(steps if are_read else []), self.disclosure.before_advice]
        announcement = self.record["announcement"]  # over the experts, so it serves as weights
        acting = self._read_action(announcement)
        if are_read:
            acting.append(Step(rules.copy, [announcement, self.raw_weights]))
        return [*acting, self.disclosure.before_reply]

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        if move == "draw":
            return [self.disclosure.before_draw, *self._draw(sees)]
        if self.game.name == "losses":
            return []  # the announcement was made in `weighing`
        return [*self._read_action(self.record["announcement"]), self.disclosure.before_reply]

    def _draw(self, fields: Mapping[str, Value]) -> list[Step]:
        """A discrete action is left to chance only if its expert sleeps."""
        key = ReadOnly(self.key)
        if not self.discrete:
            return [Step(rules.draw, [fields, key])]
        chosen = self.memory.slot(rows=self.game.options)
        draw = Step(rules.draw, [{**fields, "announcement": chosen}, key])
        return [*self._read_action(chosen), draw]

    def turns(self) -> dict[Phase, Agent]:
        """The phase that begins with the agent's action."""
        game, choices = self.game, self.game.options if self.discrete else 0
        space: Any = Discrete(choices) if choices else Box(-1, 1, (game.options,), np.float32)
        agent = Agent(self.record, Layout.of_learner(game), space, self.action, choices)
        return {"announce" if game.name == "advice" else "weigh": agent}
