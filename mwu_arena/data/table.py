"""The adversary that replays a table."""

import copy
from typing import Any, Self

import numpy as np

from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Adversary
from ..core.view import View
from ..engine.forecasts import CODES, cost, or_zero, slope, weighted_mean
from ..errors import CannotPlay, InputError
from ..kernels import Column, coin, helper, kernel, shared
from .dataset import ASLEEP, Dataset
from .meaning import Meaning, asks_when_in_doubt


@helper
def _row(game: View, key: float, starts: int) -> int:
    return int(coin(key, -1.0, 0) * starts + game.round) if starts > 1 else int(game.round)


class Table(Adversary, Meaning):
    """Replays the rows of a table of symbols, forecasts or losses. An empty cell is a sleeper.

    With `window`, each repeat starts at a random row; with `relabel`, it permutes the symbols.
    With `gradient`, a forecast's loss is linearised at the learner's weighted mean.

    Each round's losses are divided by the largest size of a loss so far, that round's included,
    or by `scale` if that is larger. So losses in [-1, 1] are played as they are.
    """

    name = "table"
    source = "your data"
    gradient: bool = False
    scale: Positive = 1.0
    window: bool = False
    relabel: bool = False

    data: Dataset
    row_by_row = False  # whether rows with an equal key may be played like any others

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if self.path is not None:
            self._load(self.path, self.outcome)

    @classmethod
    def of(cls, source: Any, outcome: str | int | None = None, **values: Any) -> Self:
        """A table from a path, data frame, dict of columns or array, with a row per round."""
        table = cls(**{name: it for name, it in values.items() if it is not None})
        table._load(source, outcome)
        return table

    def _load(self, source: Any, outcome: object) -> None:
        from .reader import read_dataset  # imports DuckDB

        if not isinstance(outcome, str | int | None):
            raise InputError("outcome must be a column's name or position; add it to the table")
        given = copy.copy(self)
        vars(given)["outcome"] = outcome
        if self.no_header and self.path is not None:  # a spec counts as the flags do, from 1
            for name in ("round", "together", "expert", "ignore", "keep", "by", "value"):
                if (it := getattr(self, name)) is not None:
                    setattr(given, name, [*map(str, it)] if isinstance(it, list) else str(it))
        self.data = data = read_dataset(source, given)
        self.row_by_row = data.together == 1 or not asks_when_in_doubt()
        if not isinstance(self.truth, str | None):
            self.truth = None  # a frame, which each match would copy
        for option, kind in [("gradient", "forecasts"), ("relabel", "symbols")]:
            if getattr(self, option) and data.kind != kind:
                raise InputError(f"{option} needs a table of {kind}, and this one has {data.kind}")
        if self.scale != 1 and data.kind == "symbols":
            raise InputError("scale needs a table of forecasts or losses, and this one has symbols")
        self.oblivious, self.deterministic = not self.gradient, not (self.window or self.relabel)
        self.losses = self._loss_range()

    def served_by(self, game: Game) -> dict[str, str | None]:
        if "data" not in vars(self):
            return {}
        unused = ["punish"] if self.data.kind == "symbols" else ["advise", "reveal"]
        if not any(self.data.gaps):
            unused.append("wake")
        return dict.fromkeys(unused)

    def _loss_range(self) -> str:
        data = self.data
        if data.kind != "losses":
            return "binary" if data.kind == "symbols" else "signed" if self.gradient else "unit"
        low, high = data.extremes
        if low < 0 or high > 1 or self.scale != 1:
            return "signed" if low < 0 else "unit"
        fractions = (((it > 0) & (it < 1)).any() for it in (data.values[:100], data.values))
        return "unit" if any(fractions) else "binary"

    def fingerprint(self) -> str:
        """A digest of the data, and the options that change how it is played."""
        options = (self.gradient, self.scale, self.window, self.relabel)
        return f"{self.data.fingerprint if 'data' in vars(self) else None} {options}"

    def admit(self, game: Game) -> None:
        if "data" not in vars(self):
            raise CannotPlay("it needs data, as in table:path=FILE,outcome=COLUMN")
        super().admit(game)
        if not self.row_by_row:
            raise CannotPlay(
                "rows with an equal key are forecast together, which only replay does; to play "
                "them one by one, each learning from the last, add to round what parts them"
            )
        whole = self.data.game
        if game.experts != whole.experts or (game.rounds or 0) > whole.horizon:
            raise CannotPlay(
                f"it has {whole.experts} experts and {whole.rounds} rounds; set experts to "
                f"{whole.experts} and rounds to at most {whole.rounds}"
            )
        if game.symbols < whole.symbols:
            raise CannotPlay(f"it has {whole.symbols} symbols; set symbols to {whole.symbols}")

    def start(self, game: Game) -> None:
        self.cells, self.truths = shared(self.data.values), shared(self.data.outcomes)
        self.starts = self.data.rounds - game.horizon + 1 if self.window else 1
        self.symbolic = self.data.kind == "symbols"
        self.labels = np.arange(game.symbols, dtype=float)
        self.code = CODES[self.data.loss]
        self.scaled, self.divisor = self.losses != "unbounded", self.scale

    @kernel
    def wake(self, game: View, awake: Column) -> None:
        row = _row(game, self.key, self.starts)
        for i in range(game.experts):
            cell = self.cells[row, i]
            awake[i] = cell != ASLEEP if self.symbolic else cell == cell

    @kernel
    def advise(self, game: View, advice: Column) -> None:
        if self.relabel and game.round == 0:
            for k in range(1, len(self.labels)):  # Fisher and Yates's shuffle
                other = int(coin(self.key, -1.0, k) * (k + 1))
                self.labels[k], self.labels[other] = self.labels[other], self.labels[k]
        row = _row(game, self.key, self.starts)
        for i in range(game.experts):
            advice[i] = max(self.cells[row, i], 0)
        for i in range(game.experts if self.relabel else 0):
            advice[i] = self.labels[int(advice[i])]

    @kernel
    def reveal(self, game: View, outcome: Column) -> None:
        outcome[0] = self.labels[self.truths[_row(game, self.key, self.starts)]]

    @kernel
    def punish(self, game: View, losses: Column) -> None:
        row = _row(game, self.key, self.starts)
        cells, truth = self.cells[row], self.truths[row]
        if self.gradient:
            mean = weighted_mean(game.weights, cells)
            rate = slope(self.code, mean, truth)
            for i in range(game.experts):
                losses[i] = or_zero(rate * (cells[i] - mean))
        else:
            for i in range(game.experts):
                losses[i] = or_zero(cost(self.code, cells[i], truth))
        if self.scaled:
            divisor = self.divisor
            for i in range(game.experts):
                divisor = max(abs(losses[i]), divisor)
            for i in range(game.experts):
                losses[i] /= divisor
            self.divisor = divisor
