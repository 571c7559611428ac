"""A policy that was trained in `Adversary-v0` or in `TwoPlayerEnv`, as an adversary anywhere."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...core.game import Game
from ...core.players import Adversary, Floats
from ...engine.seats.base import put
from ...errors import names_typos
from ...inspection.generators import seeded
from .. import adversary_seat
from ..observations import Layout
from .networks import Network
from .player import Missing, PolicyPlayer
from .trial import understudy, views

_IN_TWO_TURNS = ["weights", "advice", "announcement", "outcome_due"]


class PolicyAdversary(PolicyPlayer, Adversary):
    """A model, a module or a function from an adversary's observation to its action.

    `action` and `losses` are the arguments of its environment, and by default those of `env`. A
    model plays its likeliest action. In `advice`, a policy whose action has n + 1 entries moves
    twice a round, as in `TwoPlayerEnv`. The other arguments are as for `PolicyLearner`.
    """

    deterministic = True

    @names_typos
    def __init__(
        self,
        policy: Any,
        name: str | None = None,
        *,
        game: str | None = None,
        action: str | None = None,
        losses: str | None = None,
        batched: bool = False,
        env: Any = None,
        state: Any = Missing.STATE,
    ) -> None:
        self._policy = self._adopt(policy, name, game, True, batched, env)
        self._begin_with(state)
        action = action or self._known.of_adversary.get("action", "continuous")
        losses = losses or self._known.of_adversary.get("losses", "unit")
        if isinstance(network := self._policy, Network):
            action = "discrete" if network.discrete and not network.pipeline.actions else action
            self._losses_given = losses
        seat = adversary_seat.AgentAdversary(action, losses)
        self.losses, self._reading = seat.losses, seat.reading

    def usual_settings(self) -> dict[str, str]:
        return {k: it for k, it in super().usual_settings().items() if k == "game"}

    def start(self, game: Game) -> None:
        self._choices = game.symbols if game.name == "advice" else 2
        if game.name == "losses":
            self._sit(game, ["weights", "announcement"], game.experts)
        elif self._takes_two_turns(game):
            self._reading = self._reading | {"plans": False}
            self._sit(game, _IN_TWO_TURNS, game.experts + 1)
        else:
            self._sit(game, ["weights"], game.experts + game.symbols)

    def _sit(self, game: Game, parts: list[str], outputs: int) -> None:
        self._outputs = outputs
        self._prepare(Layout(game, parts), outputs)

    def _takes_two_turns(self, game: Game) -> bool:
        """Its environment tells, or else the size of its action."""
        known, size = self._known, (game.experts, game.symbols)
        if known.layouts:
            return any("outcome_due" in it.slices for it in known.layouts)
        if isinstance(self._policy, Network):
            return bool(self._policy.actions.shape == (game.experts + 1,))
        if size not in known.takes_two_turns:
            known.takes_two_turns[size] = False
            with suppress(Exception), seeded(0):  # one that raises was written for the other env
                twin = understudy(self)
                twin._look_at(Layout(game, _IN_TWO_TURNS))
                answer = twin._act(next(views(twin, game, 1)))
                known.takes_two_turns[size] = np.shape(answer)[-1] == game.experts + 1
        return known.takes_two_turns[size]

    def _agent(self, game: Any, outcome_due: bool = False) -> dict[str, Any]:
        seen = self._observation(game)
        if outcome_due:
            seen[..., self._starts["outcome_due"]] = 1.0
        answer, wrappers = self._act(game, seen), self._wrappers
        if wrappers and wrappers.actions:
            answer = [*map(wrappers.acted, answer)] if self.batched else wrappers.acted(answer)
        put(action := self._zeros(game, self._outputs), answer)
        legal = (
            np.isin(action, range(self._choices))
            if self._reading["discrete"]
            else np.isfinite(action)
        )
        if not legal.all():
            raise ValueError(f"the policy returned {action}, which is not in its action space")
        return self._reading | {"action": action}

    def punish(self, game: Any) -> Floats:
        out = self._zeros(game, game.experts)
        return self._apply(adversary_seat.punish, self._agent(game), self._state(game), out)

    def advise(self, game: Any) -> Floats:
        agent, out = self._agent(game), self._zeros(game, game.experts)
        self._plan = agent["action"]
        return self._apply(adversary_seat.advise, agent, self._state(game), out)

    def reveal(self, game: Any) -> Floats:
        agent, fields = self._reading | {"action": self._plan}, self._state(game, "announcement")
        if not self._reading["plans"]:
            agent = self._agent(game, outcome_due=True)
        return self._apply(adversary_seat.reveal, agent, fields, self._zeros(game, 1))[..., 0]
