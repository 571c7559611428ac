"""The adversary `attack`."""

from collections.abc import Callable
from dataclasses import replace

from ...core.game import Game
from ...core.parameters import Positive
from ...core.plan import Plan
from ...core.players import Adversary, Learner
from ...errors import CannotPlay


class Attack(Adversary):
    """Searches for the worst sequence against this very learner, and then plays it.

    It aims at the highest verdict, and then at regret. It tries the exact search and the solved
    game where they are cheap (unless `exact=false`), patterns, cycles, leaks of Hedge's potential,
    teams of experts, and loops of outcomes. `budget` multiplies the work allowed. The search is
    the same for every seed.
    """

    name = "attack"
    source = "a search"
    deterministic = needs_rounds = True
    budget: Positive = 1.0
    exact: bool = True

    def admit(self, game: Game) -> None:
        """It plays every game."""

    def shape(self, game: Game) -> Game:
        return super().shape(game) if game.name == "advice" else replace(game, losses="binary")

    def start(self, game: Game) -> None:
        raise CannotPlay("it searches against a learner that it can copy; use play or run")

    def plan_against(
        self, learner: Learner, game: Game, on_progress: Callable[[float], object]
    ) -> Plan:
        from .planning import plan_attack  # the registry loads this module at every start

        return plan_attack(learner, game, on_progress, self.budget, self.exact)
