"""Weighted votes with exact ties.

Floats settle almost every vote. A near-tie is recounted with equally weighted experts cancelled
first, and the rare one that even this cannot settle is recounted in rational arithmetic.
"""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.state import State
from ..kernels import (
    Number,
    anywhere,
    exp,
    floor,
    helper,
    minimum,
    one_hot,
    simd,
    total_where,
    where,
)
from .record import Record

Ballot = Any  # the fields that `vote` lists
_ROUNDING = 2.0**-52  # the gap between floats at 1


@helper
def _level(ballot: Ballot, i: int) -> Number:
    """An expert's standing: equal levels have equal weights, and the lowest weighs most."""
    return ballot.keys[i] if ballot.powers else -ballot.keys[i]


@simd
def heaviest(game: State, ballot: Ballot) -> None:
    """The vote in `losses`: the heaviest expert, ties to the smallest index."""
    top, winner = math.inf, 0.0
    for i in range(game.experts):
        level = _level(ballot, i)
        if game.sleepy:
            level = where(game.awake[i] == 1.0, level, math.inf)
        winner = where(level < top, i, winner)
        top = minimum(level, top)
    game.draw = winner
    one_hot(winner, game.announcement)


@helper
def _recount(game: State, ballot: Ballot, challenger: int, holder: Number, open: Any) -> Number:
    """The sign of challenger's weight minus holder's, in the `open` lanes; NaN if still unsure.

    Horner's rule from the heaviest level down: `lead` is in units of the current level's weight,
    so that nothing underflows, and `error` bounds its rounding.
    """
    lead = error = 0.0
    previous, level = -math.inf, -math.inf
    while anywhere(open):
        votes, below = 0.0, math.inf
        for i in range(game.experts):
            side = where(game.advice[i] == challenger, 1.0, 0.0) - (game.advice[i] == holder)
            own = _level(ballot, i)
            votes += where(own == level, side, 0.0)
            below = minimum(where((own > level) & (side != 0.0), own, math.inf), below)
        lead = where(open, lead + votes, lead)
        previous, level = level, below
        open &= level < (math.inf if ballot.powers else 0.0)
        carries = open & ((lead != 0.0) | (error > 0.0))
        if anywhere(carries):
            gap = level - previous
            growth = exp(minimum(ballot.rate * gap, 40.0)) if ballot.powers else previous / level
            growth = minimum(growth, 1e17)  # any more makes no difference to who wins
            grown = lead * growth
            # With decay p/q the true value is a multiple of p**-gap, so if that grid is coarse,
            # a value this near to a whole number is that number.
            whole = floor(grown + 0.5)
            coarse = abs(grown) * exp(ballot.log_numerator * gap) < 1e10
            exact = (error == 0.0) & (gap == floor(gap)) & coarse
            exact &= (abs(grown - whole) < 1e-12 * abs(grown)) & (ballot.log_numerator < 30.0)
            slack = 128 * _ROUNDING * (abs(grown) + game.experts)
            error = where(carries & ~exact, error * growth + slack, error)
            lead = where(carries, where(exact, whole, grown), lead)
            open &= (abs(lead) - error <= game.experts) & (error < 1e100)
    return where((error > 0.0) & (abs(lead) <= error), math.nan, lead)


@simd
def plurality(game: State, ballot: Ballot) -> bool:
    """The vote in `advice`: the symbol with the most weight, ties to the smallest."""
    doubt = (4096 + game.experts) * _ROUNDING
    winner = unsure = 0.0
    most = total_where(game.weights, game.advice, 0)
    for symbol in range(1, game.symbols):
        mass = total_where(game.weights, game.advice, symbol)
        lead = mass - most
        # Only a near-tie that could be for first place matters, and first place has 1/K or more.
        near = (abs(lead) <= doubt) & (mass * game.symbols > 0.5) & (game.round < game.rounds)
        if anywhere(near):
            lead = where(near, _recount(game, ballot, symbol, winner, near), lead)
            unsure += lead != lead
        winner = where(lead > 0.0, symbol, winner)
        most = where(lead > 0.0, mass, most)
    game.draw = winner
    one_hot(winner, game.announcement)
    ballot.unsure = unsure
    return anywhere(unsure > 0.0)


@dataclass
class _ExactVote:
    """The vote in rational arithmetic, for the lanes that `plurality` left unsure."""

    record: Record
    keys: Slot
    unsure: Slot
    decay: Fraction | None

    def __call__(self) -> None:
        for lane in self.unsure.values.nonzero()[0]:
            camps: list[Counter[float]] = [Counter() for _ in range(self.record.game.symbols)]
            advice = self.record["advice"].values[:, lane].tolist()
            for symbol, key in zip(advice, self.keys.values[:, lane].tolist(), strict=True):
                if symbol >= 0:
                    camps[int(symbol)][key] += 1
            winner = 0
            for symbol, camp in enumerate(camps):
                if symbol and camp and self._lead(camp, camps[winner]) > 0:
                    winner = symbol
            self.record["draw"].values[lane] = winner
            one_hot(winner, self.record["announcement"].values[:, lane])

    def _lead(self, challenger: Counter[float], holder: Counter[float]) -> Fraction | float:
        votes = {key: challenger[key] - holder[key] for key in sorted(challenger | holder)}
        if self.decay is None:
            return sum((Fraction(weight) * count for weight, count in votes.items()), Fraction())
        lead: Fraction | float = Fraction()
        previous, voters = 0.0, sum(map(abs, votes.values()))
        for score, count in votes.items():
            if lead:
                gap = Fraction(score - previous)
                size = _log(abs(Fraction(lead))) - gap * _log(self.decay)
                if size > math.log(voters + 1):  # the rest cannot catch up
                    break
                lead /= self.decay**gap
            lead, previous = lead + count, score
        return lead


def _log(x: Fraction) -> float:
    near_one = Fraction(1, 2) < x < 2
    return math.log1p(x - 1) if near_one else math.log(x.numerator) - math.log(x.denominator)


def vote(record: Record, keys: Slot, decay: Fraction | None) -> Step:
    """The step that announces and draws a vote. `keys` are scores if `decay`, else weights."""
    ballot: dict[str, Value] = {"keys": ReadOnly(keys), "powers": decay is not None}
    fields, memory = record.fields, record.memory
    if record.game.name == "losses":
        return Step(heaviest, [fields, ballot])
    unsure = ballot["unsure"] = memory.slot()
    ballot["rate"] = ReadOnly(memory.slot(-_log(decay) if decay else 0.0))
    ballot["log_numerator"] = ReadOnly(memory.slot(math.log(decay.numerator) if decay else 99.0))
    return Step(plurality, [fields, ballot], _ExactVote(record, keys, unsure, decay))
