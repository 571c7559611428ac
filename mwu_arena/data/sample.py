"""A table's first rows, column by column, and the notation of its numbers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.players import Floats
from .cells import TEXT, Cells, Reading
from .meaning import Meaning
from .spelling import NOTATIONS, TRUTH_VALUES, Notation, Symbol, is_date

# Python looks at each sampled cell, so they are few. With under 30 rows a correlation says little.
_SAMPLE_CELLS, _SAMPLE_ROWS = 10_000, range(30, 1000)
SMALL_NUMBERS = set(range(-9, 10))  # without --loss, no other number is a symbol
_TIME = r"(?i)(.*[ _])?(date|time|timestamp)|year|day|week|round|step"


@dataclass(eq=False)
class Column:
    position: int
    name: str
    cells: list[str]
    notation: Notation
    abstentions: set[Symbol | None]

    @cached_property
    def meanings(self) -> list[Symbol | None]:
        meaning = {cell: self.notation.symbol(cell) for cell in set(self.cells)}
        read = (None if it in self.abstentions else it for it in map(meaning.get, self.cells))
        return [TRUTH_VALUES.get(it, it) if isinstance(it, str) else it for it in read]

    @cached_property
    def symbols(self) -> list[Symbol]:
        return [it for it in self.meanings if it is not None]

    @cached_property
    def distinct(self) -> set[Symbol]:
        return set(self.symbols)

    @cached_property
    def values(self) -> Floats:
        return np.array([it if isinstance(it, float) else np.nan for it in self.meanings])

    @cached_property
    def numbers(self) -> Floats:
        return self.values[np.isfinite(self.values)]

    @property
    def is_text(self) -> bool:
        return bool(self.symbols) and all(isinstance(it, str) for it in self.symbols)

    @property
    def is_whole(self) -> bool:
        return 0 < len(self.numbers) == len(self.symbols) and not (self.numbers % 1).any()

    @property
    def is_small(self) -> bool:
        return set(self.numbers.tolist()) <= SMALL_NUMBERS

    @property
    def never_repeats(self) -> bool:
        return len(self.distinct) == len(self.cells)

    @property
    def is_dated(self) -> bool:
        return self.is_text and all(is_date(str(it)) for it in self.distinct)

    @property
    def tells_time(self) -> bool:
        counts = re.fullmatch(_TIME, self.name)
        is_key = self.never_repeats or "date" in self.name.lower()
        return self.is_dated or bool(counts and self.is_whole and is_key)

    @property
    def kind(self) -> str:
        if self.is_text:
            return "dates" if self.is_dated else "text"
        if any(isinstance(self.notation.symbol(it), str) for it in set(self.cells)):
            return "symbols"
        return "whole numbers" if self.is_whole else "numbers" if self.symbols else "blank at first"


def sample(cells: Cells, ignored: set[int], outcome: int | None, given: Meaning) -> list[Column]:
    width = len(cells.names)
    limit = min(max(_SAMPLE_CELLS // width, _SAMPLE_ROWS.start), _SAMPLE_ROWS.stop)
    rows, *texts = cells.fetch([Reading(it, TEXT) for it in range(width)], limit)
    first: list[list[str]] = [text.tolist() for text in texts]
    written = [[] if i in ignored or cells.numeric[i] else it for i, it in enumerate(first)]
    mark, silent = given.decimal or _decimal_mark(cells, rows.tolist(), written), given.abstentions
    notations = [NOTATIONS["point" if typed else mark] for typed in cells.numeric]
    return [  # an outcome of 0 is too common to stand for none
        Column(i, cells.name(i), first[i], notations[i], silent - {0} if i == outcome else silent)
        for i in range(width)
    ]


def _decimal_mark(cells: Cells, rows: list[int], sample: list[list[str]]) -> str:
    """The notation that the cells prove or, for ones like 1,234, that the separator implies."""
    if cells.delimiter != ";" and not any("," in cell for it in sample for cell in it):
        return "point"
    proofs, doubtful = dict.fromkeys(NOTATIONS, 0), []
    for position, column in enumerate(sample):
        for row, cell in zip(rows, column, strict=False):
            if "." in cell or "," in cell:
                fits = [name for name, way in NOTATIONS.items() if way.number(cell) is not None]
                if len(fits) == 1:
                    proofs[fits[0]] += 1
                elif fits:
                    doubtful.append((row, position, "comma" if "," in cell else "point"))
    if any(proofs.values()) or not doubtful:
        return max(proofs, key=lambda name: proofs[name])
    row, position, mark = doubtful[0]
    thousands = any(re.fullmatch(r"\s*-?\d{2,3}\s*", it) for it in sample[position])  # 980, 1.234
    if thousands if cells.delimiter == ";" else mark == "comma":
        cause = "has decimals or thousands; say which with --decimal point or --decimal comma"
        raise cells.fault(row, position, cause)
    return mark
