"""The learner's worst cycles, for one that has shown more regret than the allowance."""

from collections.abc import Iterator

from ...core.ladder import allowance
from ...core.plan import Plan
from ..exact.ratio_search import cycles_to_play
from ..words import cycle_in_words
from .strategies import InRounds
from .target import Target


def worst_cycles(target: Target) -> Iterator[Plan]:
    game = target.game
    if target.most_regret > allowance(game) and game.tells_all and not target.is_noisy:
        for cycle in cycles_to_play(target.learner, game, target.budget, target.count):
            yield Plan(InRounds.of(cycle), cycle_in_words(cycle))
