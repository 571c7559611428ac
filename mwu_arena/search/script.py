"""A fixed sequence of rounds as an adversary, and its CSV file."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import __version__
from ..core.game import LOSS_RANGES, Game
from ..core.players import Adversary, Floats
from ..core.view import View
from ..errors import CannotPlay, InputError
from ..kernels import Column, helper, kernel, shared
from ..output.files import DESCRIPTION, WITNESS, FilePath


@helper
def _row(self: Any, game: View) -> int:
    row, rows = int(game.round), len(self.posted)
    return row if row < rows else rows - self.cycle + (row - rows) % max(self.cycle, 1)


class Script(Adversary):
    """Plays a witness that `exploit` saved. A cycle repeats for any number of rounds.

    A witness of `advice` also plays `losses`, and one with 0/1 losses also plays `advice`. A cell
    that holds nan is a sleeping expert. `loss_range` is the range that the learner is told, which
    is otherwise the narrowest that holds the losses.
    """

    name = "witness"
    source = "mwu-arena exploit --witness"
    oblivious = deterministic = True
    path: str | None = None
    loss_range: Literal["binary", "unit", "signed"] | None = None
    sleepy = False

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if self.path is not None:
            self._read(self.path)

    @classmethod
    def of(cls, posted: ArrayLike, outcomes: ArrayLike | None = None, cycle: int = 0) -> Self:
        """Rows of losses, or of advice with outcomes. The last `cycle` rows repeat for ever."""
        script = cls()
        script._hold(posted, outcomes, cycle)
        return script

    def _hold(self, posted: ArrayLike, outcomes: ArrayLike | None, cycle: int) -> None:
        self.posted, self.cycle = shared(posted, float), cycle
        self.outcomes = None if outcomes is None else shared(outcomes, float)
        self.sleepy = bool(np.isnan(self.posted).any())
        losses = np.nan_to_num(self.expert_losses)
        binary = np.isin(losses, (0, 1)).all()
        self.losses = "binary" if binary else "unit" if losses.min() >= 0 else "signed"
        if self.loss_range:
            if LOSS_RANGES.index(self.loss_range) < LOSS_RANGES.index(self.losses):
                raise InputError(f"its losses are {self.losses}; widen loss_range, or leave it out")
            self.losses = self.loss_range

    def _read(self, path: str) -> None:
        try:
            with open(path, encoding="utf-8-sig") as file:
                names = file.readline().strip().split(",")
                cells = np.loadtxt(file, delimiter=",", ndmin=2)
            columns = dict(zip(names, cells.T, strict=True))
            outcomes, repeated = columns.pop("outcome", None), columns.pop("in_cycle", np.zeros(1))
            if list(columns) != [f"expert_{i + 1}" for i in range(len(columns))]:
                raise ValueError("its columns are not expert_1, expert_2 and so on")
            asleep = np.isnan(np.column_stack(list(columns.values())))
            if asleep.all(axis=1).any() or np.isnan(cells).sum() > asleep.sum():
                raise ValueError("nan is for a sleeping expert, and some expert must be awake")
            cells = np.nan_to_num(cells)
            symbols = (cells >= 0) & (cells == cells.round())
            if not (symbols if outcomes is not None else abs(cells) <= 1).all():
                raise ValueError("a cell is neither a symbol nor a loss in [-1, 1]")
            if (np.diff(repeated) < 0).any() or not np.isin(repeated, (0, 1)).all():
                raise ValueError("in_cycle must be 0 and then 1")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read it as a witness ({error}); try table:path=") from None
        self._hold(np.column_stack(list(columns.values())), outcomes, int(repeated.sum()))

    def save(self, path: FilePath, about: Mapping[str, Any] | None = None) -> None:
        """Write a CSV table that `replay` and `witness:path=` read.

        FILE.csv.json gets the version, the table's digest and what is known `about` it.
        """
        columns = {f"expert_{i + 1}": column for i, column in enumerate(self.posted.T)}
        if self.outcomes is not None:
            columns["outcome"] = self.outcomes
        if self.cycle:
            columns["in_cycle"] = np.arange(len(self.posted))[::-1] < self.cycle
        with WITNESS.draft(path) as draft, DESCRIPTION.draft(DESCRIPTION.beside(path)) as beside:
            rows = np.column_stack(list(columns.values()))
            np.savetxt(draft, rows, "%.17g", ",", header=",".join(columns), comments="")
            with draft.open("rb") as table:
                digest = hashlib.file_digest(table, "sha256").hexdigest()
            described = {"version": __version__, "sha256": digest, **(about or {})}
            beside.write_text(json.dumps(described, indent=1) + "\n", "utf-8")

    def fingerprint(self) -> Any:
        arrays = (vars(self).get(name) for name in ("posted", "outcomes"))
        rounds = [np.asarray(it).tolist() for it in arrays], vars(self).get("cycle")
        return (*rounds, self.loss_range) if self.loss_range else rounds

    @property
    def expert_losses(self) -> Floats:
        """A row for each round, with nan for a sleeper."""
        if self.outcomes is None:
            return self.posted
        return np.where(np.isnan(self.posted), np.nan, self.posted != self.outcomes[:, None])

    def served_by(self, game: Game) -> dict[str, str | None]:
        advises = vars(self).get("outcomes") is not None
        unused = ["punish"] if advises else ["advise", "reveal"]
        return dict.fromkeys(unused if self.sleepy else [*unused, "wake"])

    def admit(self, game: Game) -> None:
        if "posted" not in vars(self):
            raise CannotPlay("it needs a file, as in witness:path=FILE.csv")
        super().admit(game)
        rounds, experts = self.posted.shape
        if game.experts != experts or not (self.cycle or game.horizon <= rounds):
            limit = "" if self.cycle else f" and at most {rounds} rounds"
            raise CannotPlay(f"it plays {experts} experts{limit}")
        if (
            self.outcomes is not None
            and max(np.nanmax(self.posted), self.outcomes.max()) >= game.symbols
        ):
            raise CannotPlay(f"it has more than {game.symbols} symbols; raise symbols")

    @kernel
    def wake(self, game: View, awake: Column) -> None:
        row = self.posted[_row(self, game)]
        for i in range(game.experts):
            awake[i] = not np.isnan(row[i])

    @kernel
    def punish(self, game: View, out: Column) -> None:
        row = self.posted[_row(self, game)]
        for i in range(game.experts):
            out[i] = 0.0 if np.isnan(row[i]) else row[i]

    advise = punish

    @kernel
    def reveal(self, game: View, outcome: Column) -> None:
        outcome[0] = self.outcomes[_row(self, game)]  # type: ignore[index]
