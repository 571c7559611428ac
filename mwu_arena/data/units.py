"""Scores a match again in a table's own units: the learner may have seen other losses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled.program import Step
from ..core.state import State
from ..engine import rules
from ..engine.measures import Measure
from ..engine.record import Record
from ..kernels import dot, kernel, shared
from .losses import CODES, cost, or_zero
from .table import Table, weighted_mean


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
    """`record` is the match with the table's losses. `paid` and `means` have a row a round."""

    def __init__(self, table: Table, measures: Sequence[Measure]) -> None:
        self.table, self.measures = table, measures
        self.paid, self.means = np.empty((2, table.data.rounds))

    def steps(self, truth: Record) -> list[Step]:
        data, slot = self.table.data, truth.memory.slot
        moves = {name: truth[name] for name in ("awake", "weights", "announcement", "draw")}
        self.record = own = Record.blank(truth.game, truth.memory).replace(**moves)
        self.peak, self.mean_loss = slot(self.table.scale), slot()
        fields: dict[str, Any] = {"cells": shared(data.values), "truths": shared(data.outcomes)}
        fields |= {"code": CODES[data.loss], "forecasts": data.kind == "forecasts"}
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
