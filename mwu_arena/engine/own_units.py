"""Scores a match again in the data's own units: the learner may have seen other losses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled.program import Step
from ..core.players import Floats
from ..core.state import State
from ..kernels import dot, kernel, shared
from . import rules
from .forecasts import CODES, GIVEN, cost, or_zero, weighted_mean
from .measures import Measure
from .record import Record


@kernel
def _pay(game: State, table: Any) -> None:
    t = int(game.round)
    cells, truth, peak = table.cells[t], table.truths[t], table.peak
    for i in range(game.experts):
        game.losses[i] = or_zero(cost(table.code, cells[i], truth))
        peak = max(abs(game.losses[i]), peak)
    game.paid, game.suffered = dot(game.announcement, game.losses), game.losses[int(game.draw)]
    table.peak, table.paid[t] = peak, game.paid
    if table.forecasts:
        mean = table.means[t] = weighted_mean(game.weights, cells)
        table.mean_loss += cost(table.code, mean, truth)


class OwnUnits(Measure):
    """`record` is the match with the losses of `values`, and `peak` their largest size or `scale`.

    `values`, `outcomes`, `paid` and `means` have a row a round.
    """

    def __init__(
        self, values: Floats, outcomes: Floats, loss: str, scale: float, measures: Sequence[Measure]
    ) -> None:
        self.values, self.outcomes, self.code = values, outcomes, CODES[loss]
        self.scale, self.measures = scale, measures
        self.paid, self.means = np.empty((2, len(values)))

    def steps(self, truth: Record) -> list[Step]:
        slot = truth.memory.slot
        moves = {name: truth[name] for name in ("awake", "weights", "announcement", "draw")}
        self.record = own = Record.blank(truth.game, truth.memory).replace(**moves)
        self.peak, self.mean_loss = slot(self.scale), slot()
        fields: dict[str, Any] = {"cells": shared(self.values), "truths": shared(self.outcomes)}
        fields |= {"code": self.code, "forecasts": self.code != GIVEN}
        fields |= {"paid": self.paid, "means": self.means}
        fields |= {"peak": self.peak, "mean_loss": self.mean_loss}
        sleepers = Step(rules.for_sleepers, [own.fields, own["losses"], own["paid"]])
        charge = [sleepers] if own.game.sleepy else []
        measured = [step for measure in self.measures for step in measure.steps(own)]
        return [
            Step(_pay, [own.fields, fields]),
            *charge,
            *measured,
            Step(rules.tally, [own.fields]),
        ]
