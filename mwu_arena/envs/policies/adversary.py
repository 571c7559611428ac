"""A policy that was trained in `Adversary-v0`, as an adversary anywhere."""

from typing import Any

import numpy as np

from ...core.game import Game
from ...core.players import Adversary, Floats
from ...engine.seats.base import put
from ...errors import names_typos
from .. import adversary_seat
from ..observations import Layout
from .networks import Network
from .player import PolicyPlayer


class PolicyAdversary(PolicyPlayer, Adversary):
    """A Stable-Baselines3 model, or a function from an observation of `Adversary-v0` to an action.

    `action` and `losses` are that environment's arguments; a model shows its own `action`, and
    plays its likeliest one. The other arguments are as for `PolicyLearner`.
    """

    deterministic = True

    @names_typos
    def __init__(
        self,
        policy: Any,
        name: str | None = None,
        *,
        game: str | None = None,
        action: str = "continuous",
        losses: str = "unit",
        batched: bool = False,
        env: Any = None,
    ) -> None:
        self._policy = self._adopt(policy, name, game, True, batched, env)
        if isinstance(self._policy, Network):
            action = "discrete" if self._policy.discrete else "continuous"
            self.fingerprint += (losses,)
        seat = adversary_seat.AgentAdversary(action, losses)
        self.losses, self._reading = seat.losses, seat.reading

    def start(self, game: Game) -> None:
        in_advice = game.name == "advice"
        self._outputs = game.experts + game.symbols if in_advice else game.experts
        self._choices = game.symbols if in_advice else 2
        parts = ["weights"] if in_advice else ["weights", "announcement"]
        self._prepare(Layout(game, parts), self._outputs)

    def _agent(self, game: Any) -> dict[str, Any]:
        put(action := self._zeros(game, self._outputs), self._act(game))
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
        return self._apply(adversary_seat.reveal, agent, fields, self._zeros(game, 1))[..., 0]
