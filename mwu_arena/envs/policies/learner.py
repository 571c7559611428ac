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
from .player import Missing, PolicyPlayer


class PolicyLearner(PolicyPlayer, Learner):
    """A policy for `Advice-v0` or `Losses-v0`. It gets the observations that it would get there.

    `policy` is a Stable-Baselines3 model, a torch module, or a function from an observation to an
    action: a vector, which is projected on the simplex, or one choice. It is copied as it stands.
    The adversary sees the announcement, so a policy randomizes by returning its probabilities.
    `greedy` plays the likeliest choice instead.

    If a function draws coins itself, set `uses_coins`, and if it takes a batch, `batched`. With
    `state`, it is `policy(observation, state) -> (action, state)`, and each match begins with that
    state. The wrappers of `env`, by default a model's own, are followed or else refused.
    """

    relative = True
    _is_greedy = False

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
        state: Any = Missing.STATE,
    ) -> None:
        adopted = self._adopt(policy, name, game, greedy, batched, env)
        self.uses_coins, self._policy = uses_coins, adopted
        self._begin_with(state)
        if isinstance(network := self._policy, Network):
            chooses = network.discrete and not (network.categorical or network.pipeline.actions)
            self.decide = "vote" if chooses else "sample"
        elif greedy:
            self._is_greedy = True
            if not (self._wrappers and self._wrappers.choices):
                self.decide = "vote"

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
        answer, wrappers = self._act(game), self._wrappers
        if wrappers and wrappers.choices:  # each choice stands for an action of the game
            chances = self._distribution(game, answer, wrappers.choices, self._is_greedy)
            return chances @ self._meanings(chances)
        if wrappers and wrappers.actions:
            answer = [*map(wrappers.acted, answer)] if self.batched else wrappers.acted(answer)
        return self._distribution(game, answer, self._options, self._is_greedy)

    def _meanings(self, chances: Floats) -> Floats:
        """A row for each of the wrapped choices, with what it announces."""
        assert self._wrappers
        actions = np.array([*map(self._wrappers.acted, np.arange(self._wrappers.choices))])
        if actions.ndim == 1:
            return np.asarray(actions[:, None] == np.arange(self._options), float)
        if (chances.max(axis=-1) < 1).any():
            raise ValueError("its wrappers turn a choice into a vector; choose one, or set greedy")
        meanings = np.zeros(actions.shape)
        for action, meaning in zip(actions.astype(float), meanings, strict=True):
            to_distribution(action, meaning)
        return meanings

    def _distribution(self, game: Any, answer: Any, options: int, greedy: bool) -> Floats:
        distribution, is_vector = self._zeros(game, options), np.ndim(answer) > self.batched
        action = np.zeros(distribution.shape if is_vector else distribution.shape[:-1])
        put(action, answer)
        if is_vector and np.isfinite(action).all():
            if not greedy:
                return self._apply(to_distribution, action, distribution)
            action, is_vector = np.asarray(action.argmax(axis=-1)), False
        chosen = action[..., None] == np.arange(options)
        if is_vector or not chosen.any(axis=-1).all():
            wanted = "finite numbers" if is_vector else f"a choice from 0 to {options - 1}"
            raise ValueError(f"the policy returned {action}, not {wanted}")
        return np.asarray(chosen, float)
