"""The rounds of a table, ready to play."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core.game import Game

ASLEEP = -1  # in a table of symbols; a table of numbers has NaN


def is_gap(cells: NDArray[Any]) -> NDArray[np.bool_]:
    return np.equal(cells, ASLEEP) if cells.dtype.kind == "i" else np.isnan(cells)


class Pending(NamedTuple):
    """The rows that have advice and no outcome."""

    places: NDArray[np.int64]
    rows: NDArray[np.int64]
    values: NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What was read. `values` has a row per round and a column per expert.

    `kind` is "symbols", "forecasts" or "losses". Symbols are stored as positions in `symbols`.
    """

    source: str
    kind: str
    loss: str
    experts: list[str]
    values: NDArray[Any]
    outcome: str | None
    outcomes: NDArray[Any]  # zeros in a matrix of losses
    rows: NDArray[np.int64]  # each round's number among the rows that are not empty, from 1
    places: NDArray[np.int64]  # and its place among them in the order of play, from 0
    firsts: NDArray[np.int64]  # for each place, the first with the same key
    pending: Pending
    symbols: list[str]
    left_out: dict[str, str]
    gaps: list[int]  # the rounds that each expert sleeps
    rows_without_outcome: int
    rows_without_advice: int
    unused_truths: int
    lines_above_header: int
    has_header: bool

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # nothing writes to it, so all matches share one

    def __repr__(self) -> str:
        return f"<Dataset of {self.kind}: {self.rounds} rounds, {len(self.experts)} experts>"

    @property
    def rounds(self) -> int:
        return len(self.values)

    @property
    def game(self) -> Game:
        """The game that plays all of it."""
        name = "advice" if self.kind == "symbols" else "losses"
        return Game(name, len(self.experts), self.rounds, max(len(self.symbols), 2))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that play depends on; names and spelling are no part of it."""
        digest = hashlib.sha256(repr((self.kind, self.loss, self.values.shape)).encode())
        digest.update(self.values.data)
        digest.update(self.outcomes.data)
        return digest.hexdigest()[:16]

    @cached_property
    def together(self) -> int:
        """The most rows that have one key, and so are forecast together."""
        return int(np.bincount(self.firsts).max())

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(np.fmin.reduce(self.values, None)), float(np.fmax.reduce(self.values, None))

    def as_dict(self) -> dict[str, Any]:
        arrays = ("values", "outcomes", "rows", "places", "firsts", "pending")
        fields = (name for name in self.__dataclass_fields__ if name not in arrays)
        return {"rounds": self.rounds} | {name: getattr(self, name) for name in fields}

    def describe(self) -> list[str]:
        """What was read, a sentence at a time."""
        kind = {
            "symbols": f"symbols ({_listed(self.symbols)})",
            "forecasts": f"forecasts under {self.loss} loss",
            "losses": "a matrix of " + ("gains, negated" if self.loss == "gain" else "losses"),
        }[self.kind]
        lines = [f"Read {_count(self.rounds, 'round')} from {self.source} as {kind}."]
        if self.kind == "symbols" and self.symbols[-1][-1].isdigit() and len(self.symbols) > 2:
            lines.append("If these numbers are forecasts, give --loss absolute or --loss square.")
        if self.outcome is not None:
            lines.append(f"Outcome: {self.outcome}.")
        lines.append(f"Experts ({len(self.experts)}): {_listed(self.experts)}.")
        if not self.has_header:
            lines.append("It has no header, so the experts are numbered.")
        if self.together > 1:
            lines.append(f"Rows with an equal key are forecast together, up to {self.together}.")
        if self.left_out:
            reasons = (f"{name} ({why})" for name, why in self.left_out.items())
            lines.append(f"Left out: {', '.join(reasons)}.")
        gaps = "Missing advice: {}. A sleeper is charged the learner's loss."
        counts = [
            (self.lines_above_header, "Skipped {} above the header.", "line"),
            (self.rows_without_outcome, "Not scored: {} with no outcome.", "row"),
            (self.unused_truths, "Not used: {} of the truth that no round matches.", "row"),
            (self.rows_without_advice, "Not scored: {} with no advice.", "row"),
            (sum(self.gaps), gaps, "cell"),
        ]
        return lines + [text.format(_count(count, noun)) for count, text, noun in counts if count]


def _count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 50 else [*names[:48], "...", names[-1]])
