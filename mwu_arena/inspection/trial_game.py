"""A short made-up game, on which a seat finds out what a player keeps, and checks it."""

from collections.abc import Iterator

import numpy as np

from ..compiled.from_numpy.forms import Fields
from ..core.state import FIELDS
from .seated import Seated

_ORDER = ("wake", "weigh", "advise", "announce", "punish", "reveal", "learn")
_ROUNDS = 48  # enough for most attributes to take their final type, and quick in Python
_MOST_LOSSES = 10**6  # with very many experts, fewer rounds keep it as quick


def trial_game(seat: Seated, matches: int, rounds: int = _ROUNDS) -> Iterator[tuple[str, Fields]]:
    """Each move in turn with what it sees. The matches lie along the first axis."""
    game, moves = seat.game, seat.moves
    coins, n, each = np.random.default_rng(0), game.experts, np.arange(matches)
    totals, loss = np.zeros((matches, n)), np.zeros(matches)
    for round in range(min(game.rounds or rounds, rounds, max(_MOST_LOSSES // n, 2))):
        outcome = coins.integers(game.symbols, size=matches)
        advice = coins.integers(game.symbols, size=(matches, n))
        losses = (advice != outcome[:, None]) * 1.0
        if game.losses != "binary" and round % 2:
            lowest = 0 if game.losses_within("unit") else -8
            losses = coins.integers(lowest, 9, (matches, n)) / 8
        weights = coins.dirichlet(np.ones(n), matches)
        draw, paid = coins.integers(game.options, size=matches), (weights * losses).sum(axis=1)
        seen: Fields = {"awake": np.ones_like(totals), "weights": weights, "advice": advice}
        seen |= {"losses": losses, "outcome": outcome, "draw": draw, "paid": paid, "loss": loss}
        seen |= {"totals": totals, "best": totals.min(axis=1), "lead": totals.min(axis=1)}
        seen |= {"round": np.full(matches, round), "suffered": losses[each, draw % n]}
        for move in (it for it in _ORDER if it in moves):
            options = {"punish": n, "advise": game.symbols, "reveal": game.symbols}
            size = options.get(move, game.options)
            fields = seen | {"announcement": coins.dirichlet(np.ones(size), matches)}
            observed = fields.keys() - seat.withheld
            yield move, {k: it.astype(FIELDS[k].kind) for k, it in fields.items() if k in observed}
        totals, loss = totals + losses, loss + paid
