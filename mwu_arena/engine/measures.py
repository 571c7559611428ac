"""Measures: what is accumulated as a match runs.

Each is a kernel, since threads would queue for the GIL.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..compiled.program import ReadOnly, Step, Value
from ..core.players import Floats
from ..core.state import FIELDS, State
from ..errors import InputError
from ..kernels import Column, anywhere, kernel, shared, simd
from .record import Record

EXPERTS_TRACED = 8  # as many lines as a plot can tell apart
MAX_LOGGED = 5 * 10**8  # numbers, which take 4 GB
Heaviest = list[tuple[int, float]]  # experts and their weights


class Measure:
    """It serves one arena."""

    after_tally = False

    def steps(self, truth: Record) -> list[Step]:
        """What to run in each round: once it is paid for or, if `after_tally`, once it is over."""
        raise NotImplementedError


@simd
def _sample(game: State, curves: Any) -> bool:
    if not anywhere(game.round == curves.due):
        return False
    k = 0
    while not anywhere(curves.due == curves.stops[k]):
        k += 1
    curves.regrets[k], curves.due = game.regret, curves.stops[k + 1]
    if game.experts > EXPERTS_TRACED:  # Python picks the heaviest
        return anywhere(curves.traced == 1.0)
    for i in range(game.experts):
        curves.weights[k * game.experts + i] = game.weights[i]
    return False


def _heaviest(weights: Floats) -> Heaviest:
    cut = np.partition(weights, -EXPERTS_TRACED)[-EXPERTS_TRACED]
    above, level = np.flatnonzero(weights > cut), np.flatnonzero(weights == cut)
    chosen = np.concatenate([above, level[: EXPERTS_TRACED - len(above)]])
    return list(zip(chosen.tolist(), weights[chosen].tolist(), strict=True))


class Curves(Measure):
    """Every lane's regret at checkpoints, and lane 0's weights there."""

    after_tally = True

    def __init__(self, checkpoints: Sequence[int]) -> None:
        self.checkpoints = checkpoints

    def steps(self, truth: Record) -> list[Step]:
        stops, slot, n = (
            shared([*self.checkpoints, -1], float),
            truth.memory.slot,
            truth.game.experts,
        )
        self._truth, self._traced = truth, slot()
        self._regrets = slot(rows=len(self.checkpoints))
        self._weights = slot(rows=len(self.checkpoints) * n if n <= EXPERTS_TRACED else 0)
        fields: dict[str, Value] = {"stops": stops, "due": slot(stops[0]), "traced": self._traced}
        fields |= {"regrets": self._regrets, "weights": self._weights}
        return [Step(_sample, [truth.fields, fields], self._pick)]

    def begin(self, trace_weights: bool) -> None:
        self._picked: list[Heaviest] = []
        self._traced.values[0] = trace_weights

    def _pick(self) -> None:
        self._picked.append(_heaviest(self._truth["weights"].values[:, 0]))

    def regrets(self) -> dict[int, Floats]:
        return dict(zip(self.checkpoints, self._regrets.values.copy(), strict=True))

    def weights(self) -> list[Heaviest]:
        """The heaviest experts at each checkpoint, if they were traced."""
        rows = self._weights.values[:, 0].reshape(-1, self._truth.game.experts).tolist()
        whole = [list(enumerate(row)) for row in rows] if self._traced.values[0] else []
        return self._picked or whole


@kernel
def _log_column(game: State, column: Column, log: Column) -> None:
    for i in range(len(column)):
        log[int(game.round), i] = column[i]


@kernel
def _log_number(game: State, number: float, log: Column) -> None:
    log[int(game.round)] = number


class Log(Measure):
    """Keeps some fields of a lone match in `rows`, a row for each round."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.rows: dict[str, Any] = {}

    def steps(self, truth: Record) -> list[Step]:
        shapes = {it: (truth.game.horizon, *truth[it].values.shape[:-1]) for it in self.names}
        cells = sum(int(np.prod(shape, dtype=float)) for shape in shapes.values())
        if cells > MAX_LOGGED:
            raise InputError(
                f"this transcript needs {cells * 8 / 2**30:.0f} GiB of memory and the limit is "
                f"{MAX_LOGGED:.0e} numbers; record fewer fields, or use fewer rounds"
            )
        self.rows = {name: np.empty(shape, FIELDS[name].kind) for name, shape in shapes.items()}
        return [
            Step(
                _log_column if log.ndim == 2 else _log_number,
                [truth.fields, ReadOnly(truth[name]), log],
            )
            for name, log in self.rows.items()
        ]
