"""What the games with no horizon share, and the one with a chance of stopping."""

import math
from dataclasses import replace

from ...core.game import Game
from ...core.players import Learner
from ...engine.arena import Arena
from ...engine.seats import OutsideAdversary
from ...errors import CannotPlay, InputError
from ..witness import Witness, worse_of
from .longest_path import Goal
from .searcher import PATIENCE_SECONDS, WorstCaseSearch
from .target import Findings, SearchTarget
from .traits import ignores_horizon

MOST_ROUNDS = 10**6  # of a search that goes round by round: five minutes at ROUND_SECONDS
_ERROR = 1e-9  # that the rounds left out may add: what a replay may differ by in any case


def endless_target(learner: Learner, label: str, game: Game, grid: int = 1) -> SearchTarget:
    """A learner in a game with no horizon."""
    game, losses = replace(game, rounds=None), "unit" if grid > 1 else "binary"
    seat = Arena(replace(game, rounds=100), learner, OutsideAdversary(losses)).learner
    if not ignores_horizon(learner, game):
        unset = [name for name in learner.parameters() if getattr(learner, name, 0) is None]
        fix = f"set {' and '.join(unset)}" if unset else "give --rounds in place of this"
        raise CannotPlay(f"{label} depends on the number of rounds; {fix}")
    findings = Findings(random=seat.profile.may_be_random)
    return SearchTarget(game, learner, losses, exact_sums=grid.bit_count() == 1, findings=findings)


def rounds_that_matter(stop: float) -> float:
    """A round changes the regret by at most 2, so the later ones are worth less than the error."""
    return 1.0 if stop == 1 else (math.log(_ERROR / 2) + math.log(stop)) / math.log1p(-stop)


def worst_when_stopped(searcher: WorstCaseSearch, stop: float, seconds: float) -> Witness | None:
    """The most expected regret, if the game stops with this chance before every round."""
    if rounds_that_matter(stop) > MOST_ROUNDS:
        raise InputError(f"stop={stop:.3g} needs a search of over {MOST_ROUNDS} rounds; raise stop")
    rounds = math.ceil(rounds_that_matter(stop))
    goal = Goal(rounds, survival=1 - stop)
    found = searcher.exhaust(seconds, goal)
    if not found and searcher.affords_a_beam(rounds, max(seconds, PATIENCE_SECONDS)):
        guessing = searcher.on_inferred_traits(rounds)
        found = guessing.exhaust(seconds / 2, goal) if guessing else None
        found = worse_of(found, (guessing or searcher).beam(seconds, goal))
    return found and replace(found, objective="expected regret")
