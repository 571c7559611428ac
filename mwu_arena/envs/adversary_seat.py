"""The adversary's seat, open to an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete

from ..compiled.memory import Memory, Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.game import Game
from ..core.state import Phase, State
from ..engine.seats import OutsideAdversary
from ..errors import InputError, unknown
from ..inspection.profile import Knowledge
from ..kernels import Column, Number, first, floor, helper, largest, maximum, minimum, simd, where
from .core import Agent
from .learner_seat import is_discrete
from .observations import Layout

RANGES = ("unit", "signed")


@helper
def _symbol(entry: Number, symbols: int, discrete: bool) -> Number:
    """[-1, 1] is cut into one equal stretch for each symbol; with two, 0 and 1 mean themselves."""
    if discrete:
        return entry
    stretch = -floor(-0.5 * (entry + 1.0) * symbols) - 1.0
    return minimum(maximum(stretch, 0.0), symbols - 1.0)


@simd
def punish(agent: Any, game: State, losses: Column) -> None:
    for i in range(game.experts):
        losses[i] = minimum(maximum(agent.action[i], agent.lowest), 1.0)


@simd
def advise(agent: Any, game: State, advice: Column) -> None:
    for i in range(game.experts):
        advice[i] = _symbol(agent.action[i], game.symbols, agent.discrete)


@simd
def reveal(agent: Any, game: State, outcome: Column) -> None:
    favourite = first(game.announcement, largest(game.announcement))
    entry = agent.action[game.experts]
    for symbol in range(1, game.symbols * agent.plans):
        entry = where(favourite == symbol, agent.action[game.experts + symbol], entry)
    outcome[0] = _symbol(entry, game.symbols, agent.discrete)


class AgentAdversary(OutsideAdversary):
    """In `losses` the action is a loss for each expert. In `advice` it is a symbol for each expert,
    and then the outcome. An agent that `plans` gives an outcome for each symbol that the learner
    may turn out to favour.
    """

    trusted = True  # the environment checks the action

    def __init__(self, action: str = "continuous", losses: str = "unit", plans: bool = True):
        if losses not in RANGES:
            raise unknown("range of losses", losses, RANGES)
        self.discrete, self.plans = is_discrete(action), plans
        if self.discrete and losses == "signed":
            raise InputError("discrete losses are 0 or 1; leave out losses='signed'")
        super().__init__("binary" if self.discrete else losses)
        self.profile.reads_more = Knowledge.UNKNOWN

    def shape(self, game: Game) -> Game:
        if game.name == "advice":
            if self.losses == "signed":
                raise InputError("losses='signed' needs game='losses'")
            self.losses = "binary"
        return super().shape(game)

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        outcomes = 0 if game.name == "losses" else game.symbols if self.plans else 1
        self.action = memory.slot(rows=game.experts + outcomes)

    @property
    def reading(self) -> dict[str, Any]:
        """How the kernels are to read an action."""
        lowest = -1 if self.losses == "signed" else 0
        return {"discrete": self.discrete, "plans": self.plans, "lowest": lowest}

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        assert out is not None
        agent = self.reading | {"action": ReadOnly(self.action)}
        kernel = {"punish": punish, "advise": advise, "reveal": reveal}[move]
        return [Step(kernel, [agent, sees, out])]

    def turns(self) -> dict[Phase, Agent]:
        """The phases that begin with the agent's action."""
        game, size = self.game, len(self.action.values)
        phases: list[Phase]
        if game.name == "losses":
            phases, parts = ["reply"], ["announcement"]
        elif self.plans:
            phases, parts = ["advise"], []
        else:
            phases, parts = ["advise", "reply"], ["advice", "announcement", "outcome_due"]
        choices = (game.symbols if game.name == "advice" else 2) if self.discrete else 0
        space: Any = MultiDiscrete([choices] * size) if choices else Box(-1, 1, (size,), np.float32)
        layout = Layout(game, ["weights", *parts])
        return dict.fromkeys(phases, Agent(self.record, layout, space, self.action, choices))
