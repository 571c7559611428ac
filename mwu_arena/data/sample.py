"""A table's first rows, column by column, and the notation of its numbers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.players import Floats
from .cells import TEXT, Cells, Reading
from .spelling import NOTATIONS, TRUTH_VALUES, Notation, Symbol

# Python looks at each sampled cell, so they are few. With under 30 rows a correlation says little.
_SAMPLE_CELLS, _SAMPLE_ROWS = 10_000, range(30, 1000)
SMALL_NUMBERS = set(range(-9, 10))  # without --loss, no other number is a symbol


@dataclass(eq=False)
class Column:
    position: int
    name: str
    cells: list[str]
    notation: Notation

    @cached_property
    def meanings(self) -> list[Symbol | None]:
        meaning = {cell: self.notation.symbol(cell) for cell in set(self.cells)}
        return [
            TRUTH_VALUES.get(it, it) if isinstance(it, str) else it
            for it in map(meaning.get, self.cells)
        ]

    @cached_property
    def symbols(self) -> list[Symbol]:
        return [it for it in self.meanings if it is not None]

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
        return len(set(self.symbols)) == len(self.cells)


def sample(cells: Cells, ignored: set[int], decimal: str | None) -> list[Column]:
    width = len(cells.names)
    limit = min(max(_SAMPLE_CELLS // width, _SAMPLE_ROWS.start), _SAMPLE_ROWS.stop)
    rows, *texts = cells.fetch([Reading(it, TEXT) for it in range(width)], limit)
    first: list[list[str]] = [text.tolist() for text in texts]
    written: list[list[str]] = [
        [] if i in ignored or cells.numeric[i] else it for i, it in enumerate(first)
    ]
    notation = NOTATIONS[decimal or _decimal_mark(cells, rows.tolist(), written)]
    return [
        Column(i, cells.name(i), first[i], NOTATIONS["point"] if cells.numeric[i] else notation)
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
    if cells.delimiter == ";":  # 980 beside 1.234 suggests thousands
        safe = not any(re.fullmatch(r"\s*-?\d{2,3}\s*", cell) for cell in sample[position])
    else:
        safe = mark == "point"
    if not safe:
        cause = "has decimals or thousands; say which with --decimal point or --decimal comma"
        raise cells.fault(row, position, cause)
    return mark
