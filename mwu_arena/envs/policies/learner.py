"""Any policy as a learner, for `play`, tournaments and `exploit`."""

from typing import Any

import numpy as np

from ...core.game import Game
from ...core.players import Floats, Learner
from ...engine.seats.base import put
from ...errors import names_typos
from ..learner_seat import spread_over_awake, to_distribution
from ..observations import Layout
from .networks import Network
from .player import PolicyPlayer


class PolicyLearner(PolicyPlayer, Learner):
    """A policy for `Advice-v0` or `Losses-v0`. It gets the observations that it would get there.

    `policy` is a Stable-Baselines3 model, or a function from an observation to an action: a vector,
    which is projected on the simplex, or one choice. The adversary sees the announcement, so a
    policy randomizes by returning its probabilities. If it draws coins itself, set `uses_coins`.
    If it takes a batch of observations, set `batched`.

    An SB3 model with a Box action plays its mean action. A categorical one announces its
    probabilities, or with `greedy` its likeliest choice; a DQN is always greedy. The normalisers
    and frame stacks of `env`, by default the model's own, are applied as they now stand.
    """

    relative = True

    @names_typos
    def __init__(
        self,
        policy: Any,
        name: str | None = None,
        *,
        game: str | None = None,
        greedy: bool = False,
        uses_coins: bool = False,
        batched: bool = False,
        env: Any = None,
    ) -> None:
        adopted = self._adopt(policy, name, game, greedy, batched, env)
        self.uses_coins, self._policy = uses_coins, adopted
        if isinstance(network := self._policy, Network):
            self.decide = "vote" if network.discrete and not network.categorical else "sample"

    def is_one_hot(self, game: Game) -> bool:
        return self.decide == "vote" and not game.sleepy  # a sleeper's share is spread

    def served_by(self, game: Game) -> dict[str, str | None]:
        # In `advice` it has no weights, so the adversary is shown the leaders.
        return {"weigh": None} if game.name == "advice" else {}

    def start(self, game: Game) -> None:
        self._options = game.options
        self._prepare(Layout.of_learner(game), game.options)

    def weigh(self, game: Any) -> Floats:
        distribution = self.announce(game)
        if game.sleepy:
            return self._apply(spread_over_awake, self._state(game, "awake"), distribution)
        return distribution

    def announce(self, game: Any) -> Floats:
        answer, distribution = self._act(game), self._zeros(game, self._options)
        is_vector = np.ndim(answer) > self.batched
        action = np.zeros(distribution.shape if is_vector else distribution.shape[:-1])
        put(action, answer)
        if is_vector and np.isfinite(action).all():
            return self._apply(to_distribution, action, distribution)
        chosen = action[..., None] == np.arange(self._options)
        if is_vector or not chosen.any(axis=-1).all():
            wanted = "finite numbers" if is_vector else f"a choice from 0 to {self._options - 1}"
            raise ValueError(f"the policy returned {action}, not {wanted}")
        return np.asarray(chosen, float)
