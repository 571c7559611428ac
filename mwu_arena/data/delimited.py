"""CSV and TSV: finds the header below any title, and has DuckDB read the rows under it."""

import csv
import gzip
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .cells import Cells, numbered, pattern
from .spelling import NOTATIONS, folded

_HEAD_LINES = 60  # the header must lie within these, which leaves room for a page of notes
_CHUNK_BYTES = 2**22  # large enough for NumPy to pay, and small beside the memory
_NEVER = "\x01"  # DuckDB's text for NULL, so that NULL means only "the row ended early"


class Record(NamedTuple):
    position: int
    line: int
    cells: list[str]


class Delimited(Cells):
    """A text file, gzipped or not. Its header is the line that names `outcome`, if one does."""

    def __init__(self, path: Path, outcome: object, no_header: bool, title: str = "") -> None:
        super().__init__()
        self.path, self.file, self.title = path, str(path), title or str(path)
        self.zipped = path.suffix.lower() == ".gz"
        self.opened: Any = partial(gzip.open if self.zipped else open, path)
        with self._reading():
            self.delimiter = self.delimiter or self._sniff()
            head = [it for it in islice(self._records(), _HEAD_LINES) if _filled(it.cells)]
            if not head:
                raise InputError(f"{self.title} is empty: it needs a header and a row per round")
            wanted = "outcome" if outcome is None or _numbers([str(outcome)]) else str(outcome)
            if no_header:  # a line with no separator may still be a title
                top, self.has_header = next((it for it in head if it.cells[1:]), head[0]), False
            else:
                top, *below = head[_find_header([it.cells for it in head], folded(wanted)) :]
                is_header = _is_header(top.cells, [it.cells for it in below])
                if is_header is None and folded(wanted) not in map(folded, top.cells):
                    raise InputError(
                        f"{self.title}, line {top.line} could be a header or a round; give "
                        "--no-header, or a header whose names are not numbers"
                    )
                self.has_header = is_header is not False
            self.lines_above, self.skipped = top.line - 1, top.position + self.has_header
            self._name_columns(top.cells if self.has_header else numbered(len(top.cells)))
            if breaks := self._has_open_quotes():  # DuckDB would let one swallow the later rows
                deque(self._records(strict_from=top.line), 0)
            self._open(parallel=not breaks)  # it pads rows in parallel only without line breaks

    def _has_open_quotes(self) -> bool:
        """Whether a line ends within quotes. Unlike DuckDB, it also tests gzip's checksum."""
        found = False
        with self.opened("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES) + stream.readline():
                if b'"' in chunk:
                    codes = np.frombuffer(chunk + b"\n", "u1")
                    quotes, ends = (np.flatnonzero(codes == it) for it in b'"\n')
                    found |= bool((quotes.searchsorted(ends) % 2).any())
        return found

    def _sniff(self) -> str:
        with self.opened("rt", encoding="utf-8-sig") as stream:
            lines = [line for line in islice(stream, _HEAD_LINES) if line.strip()]
        # The sniffer would take a title, a quote cut in two or decimal commas at their word.
        text = re.sub(r'(?<=\d),(?=\d)|(?<!\w)"[^"]*"|"', "x", "".join(lines)).splitlines(True)
        sample = "".join(text[len(text) // 2 :])
        with TemporaryDirectory() as folder:
            (copy := Path(folder, "sample.csv")).write_text(sample or "x", "utf-8")
            sql = "select Delimiter from sniff_csv(?, null_padding=true, all_varchar=true)"
            return str(self.query(sql, pattern(copy))[0][0])

    def _records(self, strict_from: int = 0) -> Iterator[Record]:
        line = first = strict_from or 1
        form: Any = {"delimiter": self.delimiter, "strict": strict_from > 0}
        with self.opened("rt", encoding="utf-8-sig") as stream:
            reader = csv.reader(islice(stream, first - 1, None), skipinitialspace=True, **form)
            try:
                for position, cells in enumerate(reader):
                    yield Record(position, line, cells)
                    line = reader.line_num + first
            except csv.Error:
                raise InputError(f"{self.title}, line {line}: close its quotes") from None

    def _open(self, parallel: bool) -> None:
        width = len(self.names)
        self.numeric = [False] * width
        self._damaged = f"c{width - 1} is null or c{width} is not null"
        self.database.read_csv(
            pattern(self.path),
            auto_detect=False,
            columns={f"c{i}": "varchar" for i in range(width + 1)},  # one spare, for long rows
            header=False,
            skiprows=self.skipped,
            delimiter=self.delimiter,
            quotechar='"',
            escapechar='"',
            na_values=_NEVER,
            null_padding=True,
            strict_mode=False,
            parallel=parallel,
            hive_partitioning=False,
            compression="gzip" if self.zipped else "none",
        ).create_view("cells")

    def place(self, row: int) -> str:
        with self._reading():
            lines = (it.line for it in islice(self._records(), self.skipped, None) if it.cells)
            line = next(islice(lines, row, None), None)
        return f"{self.title}, line {line}" if line else super().place(row)


class Workbook(Delimited):
    """The only sheet that has cells, or else the only one that names `outcome`."""

    def __init__(self, path: Path, outcome: object, no_header: bool) -> None:
        from pandas import read_excel

        as_typed: Any = {"header": None, "dtype": str, "na_filter": False}
        try:
            sheets = read_excel(path, None, engine="calamine", **as_typed)
        except Exception as error:  # each format fails in a way of its own
            raise InputError(f"cannot read {path} as a workbook: {error}") from None
        heads = {name: it[:_HEAD_LINES].values.flat for name, it in sheets.items() if it.size}
        wanted = folded(str(outcome or "outcome"))
        naming = [name for name, head in heads.items() if wanted in map(folded, head)]
        if len(chosen := naming or list(heads)) != 1:
            raise InputError(f"{path} has {len(chosen)} sheets that may be the table; keep one")
        with TemporaryDirectory() as folder:
            sheets[chosen[0]].to_csv(copy := Path(folder, "sheet.csv"), header=False, index=False)
            self.delimiter = ","
            super().__init__(copy, outcome, no_header, f"{path}, sheet {chosen[0]}")
            self.keep_in_memory()
        self.file = str(path)

    def place(self, row: int) -> str:
        return super(Delimited, self).place(row + self.skipped)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _numbers(row: list[str]) -> list[float]:
    point, comma = NOTATIONS.values()
    read = (comma.number(cell) if (it := point.number(cell)) is None else it for cell in row)
    return [it for it in read if it is not None]


def _find_header(rows: list[list[str]], outcome: str) -> int:
    """The header's position, or the first round's if there is none. Above it lies a title."""
    naming = [at for at, row in enumerate(rows) if outcome in map(folded, row)]
    if naming:
        fullest = max(_filled(rows[at]) for at in naming)  # less one, for an unnamed index
        return next(at for at in naming if _filled(rows[at]) >= fullest - 1)
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    for at, row in enumerate(rows):
        if 2 * len(_numbers(row)) > _filled(row):
            return max(at - 1, 0)
        if len(row) >= width and _filled(row) >= max(width - 1, min(width, 2)):
            return at
    return 0


def _is_header(row: list[str], below: list[list[str]]) -> bool | None:
    """Whether a first line holds names, which may be numbers. None if that is ambiguous."""
    numbers = _numbers(row)
    whole = all(it.is_integer() for it in numbers)
    if len(numbers) < _filled(row):
        ids = whole and len(set(numbers)) == len(numbers) and any(map(str.isalpha, row))
        return True if ids or 2 * len(numbers) < len(row) else None
    rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
    if not (rising and all(cell.strip().isdigit() for cell in row if cell.strip())):
        return False
    rest = [it for cells in below for it in _numbers(cells[-len(numbers) :])]
    fractions = [not it.is_integer() for it in rest]
    unlike = numbers[-1] > max(rest, default=0) or (numbers[-1] > 1 and any(fractions))
    counts = numbers[-1] - numbers[0] == len(numbers) - 1
    if counts and (not row[0].strip() or (len(numbers) > 2 and unlike)):  # as pandas writes them
        return True
    if numbers[-1] > 1:
        return None if (counts and len(numbers) > 2) or (unlike and any(fractions)) else False
    return None if rest and all(fractions) else False
