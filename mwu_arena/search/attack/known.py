"""Adversaries that need no search: the splitter, and the solved game where that is cheap."""

from collections.abc import Iterator

from ...core.plan import Plan
from ...solver.solution import estimate
from .strategies import BySpec
from .target import Target

_SOLVE_SECONDS = 0.3  # estimated from the work, not measured; about the cost of a match
_LONGEST_SOLVED = 10**5  # no longer game is solved in that time, so none is estimated


def known_adversaries(target: Target) -> Iterator[Plan]:
    game, specs = target.game, ["splitter"]
    votes = game.name == "advice" and (target.learner.deterministic or game.sight == "draw")
    if target.exact and game.horizon < _LONGEST_SOLVED:
        size = estimate(game.experts, game=game.name, rounds=game.horizon, deterministic=votes)
        if size.fits and size.seconds <= _SOLVE_SECONDS:
            specs.append("minimax:decide=vote" if votes else "minimax")
    for spec in specs:
        yield Plan(BySpec(spec), f"as {spec} does")
