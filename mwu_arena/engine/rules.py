"""The rules of both games, and the bridges between them. They exist only here."""

import math

from ..compiled.reductions import add_and_find_smallest
from ..core.state import State
from ..kernels import (
    Column,
    Number,
    anywhere,
    at,
    coin,
    dot,
    floor,
    one_hot,
    sample,
    simd,
    smallest_where,
    total,
    total_where,
    where,
)


@simd
def follow_leaders(game: State, weights: Column) -> None:
    """The weights shown for a learner that has none."""
    for i in range(game.experts):
        weights[i] = game.totals[i] == game.lead


@simd
def normalise(game: State, raw: Column, in_place: bool) -> None:
    """Scale the learner's weights to sum to 1. All zeros mean uniform."""
    mass = total(raw)
    if anywhere(~((mass > 1e-307) & (mass < math.inf))):
        for i in range(game.experts):
            raw[i] = where(mass == 0.0, game.awake[i], raw[i])
        mass = total(raw)
        if anywhere(~((mass > 1e-307) & (mass < math.inf)) & (game.round < game.rounds)):
            raise FloatingPointError("the weights left the range of floats; use milder parameters")
    scale = 1.0 / mass
    if in_place:  # a loop over two arrays that turn out to be one would not vectorise
        for i in range(game.experts):
            raw[i] *= scale
    else:
        for i in range(game.experts):
            game.weights[i] = raw[i] * scale


@simd
def weights_to_symbols(game: State, over_experts: Column, over_symbols: Column) -> None:
    """Give each symbol the probability of the experts that advise it."""
    mass = 0.0
    for symbol in range(game.symbols):
        over_symbols[symbol] = total_where(over_experts, game.advice, symbol)
        mass += over_symbols[symbol]
    # Dividing again makes a unanimous announcement exactly 1 and an even one exactly 1/2.
    for symbol in range(game.symbols):
        over_symbols[symbol] /= mass


@simd
def draw(game: State, key: Number) -> None:
    """Draw the learner's choice from its announcement, with its private coins."""
    game.draw = sample(game.announcement, coin(key, game.round, 0))


@simd
def copy(source: Column, target: Column) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@simd
def disclose_draw(game: State, draw: Number) -> None:
    game.draw = draw


@simd
def clear(column: Column) -> None:
    for i in range(len(column)):
        column[i] = 0.0


@simd
def commit(game: State) -> None:
    """Put the draw in place of the announcement."""
    one_hot(game.draw, game.announcement)


@simd
def losses_to_advice(game: State, losses: Column, outcome: Column, key: Number, hide: bool) -> None:
    """Turn 0/1 losses into advice: the outcome is random, and the punished share a wrong symbol."""
    truth = floor(coin(key, game.round, 0) * game.symbols)
    wrong = truth + 1.0
    if game.symbols > 2:
        wrong += floor(coin(key, game.round, 1) * (game.symbols - 1))
    wrong = where(wrong < game.symbols, wrong, wrong - game.symbols)
    if hide:
        outcome[0] = truth
    else:
        game.outcome = truth
    for i in range(game.experts):
        game.advice[i] = where(losses[i] == 0.0, truth, wrong)


@simd
def advice_to_losses(game: State, outcome: Column) -> None:
    """Turn advice into losses: 1 for each expert that was wrong."""
    truth = game.outcome = outcome[0]
    for i in range(game.experts):
        game.losses[i] = game.advice[i] != truth


@simd
def pay_for_symbol(game: State) -> None:
    paid = 0.0
    for symbol in range(game.symbols):
        paid += where(game.outcome == symbol, 0.0, game.announcement[symbol])
    game.paid = paid
    game.suffered = game.draw != game.outcome


@simd
def pay_for_expert(game: State) -> None:
    game.paid = dot(game.announcement, game.losses)
    if game.experts > 8:
        game.suffered = at(game.losses, game.draw)
    else:  # a short column is cheaper to scan than to gather from
        draw, suffered = game.draw, game.losses[0]
        for i in range(1, game.experts):
            suffered = where(draw == i, game.losses[i], suffered)
        game.suffered = suffered


@simd
def tally(game: State) -> None:
    """Add the round to the totals, and end it."""
    game.best = add_and_find_smallest(game.totals, game.losses)
    game.loss += game.paid
    game.realized_loss += game.suffered
    game.regret = game.loss - game.best
    game.round += 1.0


@simd
def find_lead(game: State) -> None:
    game.lead = smallest_where(game.totals, game.awake, 1.0)


@simd
def for_sleepers(game: State, column: Column, value: Number) -> None:
    """Overwrite sleepers' entries: no weight, no advice, and the learner's own loss."""
    for i in range(game.experts):
        column[i] = where(game.awake[i] == 1.0, column[i], value)
