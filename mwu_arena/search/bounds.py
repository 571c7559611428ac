"""What no adversary can do to a built-in learner, by its proven bound."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..core.evidence import Evidence, Proof
from ..core.game import Game
from ..core.ladder import LADDER, allowance, rung
from ..core.players import Learner
from ..engine.arena import Arena
from ..engine.seats import OutsideAdversary


class Limit(NamedTuple):
    """The most regret and the highest rung that are possible, for losses mapped to [0, 1]."""

    regret: float | None = None
    rung: int = len(LADDER) - 1
    evidence: Evidence = Evidence(Proof.THEOREM)  # by default, that the ladder has a top


def shows_its_coins(learner: Learner, game: Game) -> bool:
    """Whether the adversary sees a draw that chance has a part in, which no limit allows for."""
    return game.sight == "draw" and (learner.uses_coins or not learner.is_one_hot(game))


def limit_of_bound(learner: Learner, game: Game, losses: str) -> Limit:
    if game.delay:
        return Limit()
    if shows_its_coins(learner, game):
        return Limit()
    if learner.bound_if_oblivious:
        return Limit()
    arena = Arena(game, learner, OutsideAdversary(losses))
    rounds, slack, signed = game.horizon, allowance(game), losses == "signed"

    def most_loss(best: float) -> float:
        total = np.array([2 * best - rounds if signed else best], float)
        # A bound that depends on the sizes of the losses is largest where each is 1.
        final = {"best": total, "totals": total[None], "sizes": np.full((1, 1), float(rounds))}
        bound = arena.learner.player.bounds(arena.game, final)[0]
        return float(np.fmin((bound + rounds) / 2 if signed else bound, rounds))

    # Each bound is affine in m* until it reaches T, so the extremes lie at these values of m*.
    steps = 1 if losses == "binary" else 2**20
    kink = bisect_left(range(rounds * steps), True, key=lambda it: most_loss(it / steps) >= rounds)
    corners = {0, max(kink - 1, 0), kink, min(int(slack * steps) + 1, rounds * steps)}
    regrets = {it / steps: most_loss(it / steps) - it / steps for it in corners}
    if max(regrets.values()) >= rounds - 1 / steps:  # which says nothing
        return Limit()
    rungs = (rung(best, regret, regret - best, slack)[0] for best, regret in regrets.items())
    return Limit(max(regrets.values()), max(rungs))
