"""A table as named columns of cells. DuckDB does the reading."""

import csv
import glob
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .spelling import folded

MAX_COLUMNS = 20_000  # a wider table most likely has its rounds as columns
CELL = "this_cell"
TEXT = f"coalesce({CELL}::varchar, '')"
DELETE_OR = "delete the row if it is a summary, or else"
_MOST_EXPRESSIONS = 100  # in one query, as DuckDB's time to plan is quadratic in them
_BLANK, _RAGGED = 1, 2


class Reading(NamedTuple):
    """An SQL expression in CELL, for each cell of a column."""

    column: int
    sql: str


class Cells:
    """The view `cells` has the columns c0, c1, ...; `names` are their headers."""

    title, file = "the table", "FILE"
    delimiter = ""
    has_header = True
    lines_above = 0
    index_runs_backwards = False
    _damaged = "false"
    _added: Mapping[int, Callable[[int, str], InputError]] = {}  # words a joined cell's error

    def __init__(self) -> None:
        # Reading a table must never download an extension or spill into the user's folder.
        settings = {"autoinstall_known_extensions": "false", "temp_directory": ""}
        self.database = duckdb.connect(config=dict(settings))
        self.database.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
        self.database.execute("set streaming_buffer_size = '256MB'")  # or its threads sit waiting
        self.names: list[str] = []
        self.numeric: list[bool] = []

    def _name_columns(self, names: Sequence[object]) -> None:
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"{self.title} has {len(names)} columns and the limit is {MAX_COLUMNS}; "
                "a row is a round and a column is an expert"
            )
        self.names = [" ".join(str(name).split()) for name in names]

    def _adopt(self, relation: Any, names: Sequence[object], keys: Sequence[object]) -> None:
        """Numbers become doubles, except in `keys`, where a large one must stay whole."""
        self._name_columns(names)
        keyed = {at for it in keys for at in self.matching(it)}
        words = ("INT", "FLOAT", "DOUBLE", "DECIMAL", "BOOLEAN")
        kinds = [str(kind).partition("(")[0] for kind in relation.types]
        self.numeric = [it.endswith(words) and at not in keyed for at, it in enumerate(kinds)]
        casts = (
            f"#{i + 1}::{'double' if numeric else 'varchar'} as c{i}"
            for i, numeric in enumerate(self.numeric)
        )
        relation.select(", ".join(casts)).create_view("cells")

    def keep_in_memory(self) -> None:
        """Parse the file once, for a table that is read in several passes."""
        self.query("create table if not exists kept as from cells")
        self.query("create or replace view cells as from kept")

    def add(self, name: str, texts: Any, fault: Callable[[int, str], InputError]) -> None:
        """Append a column from another table, with the `text` of each `row` that has one."""
        new = len(self.names)
        self.database.register("added", texts)
        self.query("alter table kept add column joined varchar")
        self.query("update kept set joined = added.text from added where added.row = kept.rowid")
        columns = f"{listed(range(new))}, joined as c{new}"
        self.query(f"create or replace view cells as select {columns} from kept")
        self._damaged, self._added = "false", {new: fault}
        self.names, self.numeric = [*self.names, name], [*self.numeric, False]

    def coded(self, column: int, spellings: str) -> Reading:
        """Each cell's position among the texts that a query gives, or -1."""
        self.query(f"create or replace type spelling{column} as enum ({spellings})")
        code = f"enum_code(try_cast({TEXT} as spelling{column}))::int"
        return Reading(column, f"coalesce({code}, -1)")

    def text(self, column: int) -> str:
        return TEXT.replace(CELL, f"c{column}")

    def query(self, sql: str, *parameters: object) -> list[NDArray[Any]]:
        with self._reading():
            columns = self.database.execute(sql, parameters).fetchnumpy()
            return list(map(np.asarray, columns.values()))

    def fetch(self, wanted: Sequence[Reading], limit: int | None = None) -> list[NDArray[Any]]:
        """The numbers of the rows that are not empty, and each reading's values in them."""
        blank = f"trim(concat({listed(range(len(self.names)))})) = ''"
        blank = f"if({self.text(0)} between '!' and '~', false, {blank})"
        state = f"case when {blank} then {_BLANK} when {self._damaged} then {_RAGGED} else 0 end"
        selected = [f"({state})::tinyint"]
        # A wide table maps each expression over a list of columns.
        wide, groups = len(wanted) > _MOST_EXPRESSIONS, defaultdict(list)
        for at, (column, sql) in enumerate(wanted):
            groups[sql, self.numeric[column] if wide else at].append(at)
        for (sql, _), members in groups.items():
            names = listed(wanted[at].column for at in members)
            each = f"list_transform([{names}], lambda {CELL}: {sql})"
            selected.append(each if wide else sql.replace(CELL, names))
        named = ", ".join(f"{sql} as e{i}" for i, sql in enumerate(selected))
        tail = "" if limit is None else f"limit {limit}"
        states, *results = self.query(f"select {named} from cells {tail}")
        found: dict[int, NDArray[Any]] = {}
        for members, result in zip(groups.values(), results, strict=True):
            parts = np.array(result.tolist()).reshape(-1, len(members)).T if wide else [result]
            found.update(zip(members, parts, strict=True))
        columns = [found[at] for at in range(len(wanted))]
        if (states == _RAGGED).any():
            raise InputError(
                f"{self.place(int(states.argmax()))} is ragged: it does not have the header's "
                f"{len(self.names)} cells; give it one for each column, and close its quotes"
            )
        if not len(rows := np.flatnonzero(states == 0)):
            raise InputError(f"{self.title} has no rows: it needs a header and a row per round")
        return [rows, *(it if len(it) == len(rows) else it[rows] for it in columns)]

    def place(self, row: int) -> str:
        return f"{self.title}, row {row + 1}"

    def fault(self, row: int, column: int, cause: str) -> InputError:
        """The error for one cell, which it quotes."""
        if column in self._added:
            return self._added[column](row, cause)
        (cell,) = self.query(f"select {self.text(column)} from cells limit 1 offset {row}")
        return InputError(
            f"{self.place(row)}, column {self.name(column)!r}: {cell[0]!r:.50} {cause}"
        )

    def name(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def matching(self, wanted: object) -> list[int]:
        """The columns with this name, or else with it in another letter case, or at this place.

        An int counts from 0, as in Python, and digits as text count from 1.
        """
        names, text = list(map(self.name, range(len(self.names) - len(self._added)))), str(wanted)
        typed = int(text) - 1 if re.fullmatch("[1-9][0-9]*", text) else len(names)
        place = wanted if isinstance(wanted, int) else typed
        if exact := [i for i, name in enumerate(names) if name == text]:
            return exact
        if alike := [i for i, name in enumerate(names) if folded(name) == folded(text)]:
            return alike
        return [place % len(names)] if -len(names) <= place < len(names) else []

    def find(self, wanted: object) -> int:
        if not (found := self.matching(wanted)):
            own = f"no header, so give --outcome and the others a place from 1 to {len(self.names)}"
            own = ", ".join(self.names) if self.has_header else own
            raise InputError(f"{self.title} has no column {wanted!r}; it has {own}")
        if len(found) > 1:
            raise InputError(f"{self.title} has {len(found)} columns named {wanted!r}; rename them")
        return found[0]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise InputError(f"{self.title} is not UTF-8 text; save it as CSV UTF-8") from None
        except (duckdb.Error, csv.Error, OSError, EOFError, zlib.error) as error:
            lines = str(error).partition("Possible")[0].splitlines()
            cause = " ".join(line[:150] for line in lines[:3])
            raise InputError(f"cannot read {self.title}: {cause}") from None


class Frame(Cells):
    """A data frame, a dict of columns, or an array with a row per round."""

    def __init__(self, data: Any, keys: Sequence[object]) -> None:
        import pandas as pd

        super().__init__()
        self.has_header = isinstance(data, Mapping) or hasattr(data, "columns")
        if hasattr(data, "columns") and not isinstance(data, pd.DataFrame):
            names = getattr(data, "column_names", data.columns)  # Arrow's, or Polars'
            data = {name: np.asarray(data[name]) for name in names}
        try:
            rectangular = self.has_header or np.ndim(data) == 2
            frame = pd.DataFrame(data) if rectangular else pd.DataFrame()
        except ValueError as error:
            raise InputError(f"the table is ragged: {error}") from None
        if frame.empty:
            raise InputError("the table is empty: give a row per round and a column per expert")
        is_dated = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
        self.index_runs_backwards = is_dated and not frame.index.dropna().is_monotonic_increasing
        names = list(frame) if self.has_header else numbered(frame.shape[1])
        frame = frame.set_axis(numbered(len(names)), axis=1)
        # DuckDB would type a column of objects from a sample, and it refuses some other kinds.
        others = [name for name, kind in frame.dtypes.items() if kind.kind not in "fiub"]
        frame = frame.astype(dict.fromkeys(others, "string"))
        with self._reading():
            self._adopt(self.database.from_df(frame), names, keys)


class Parquet(Cells):
    def __init__(self, path: Path, keys: Sequence[object]) -> None:
        super().__init__()
        self.title = self.file = str(path)
        with self._reading():
            relation = self.database.read_parquet(pattern(path), hive_partitioning=False)
            # The relation renames columns that differ only in case.
            names = self.query("select name from parquet_schema(?)", pattern(path))[0].tolist()[1:]
            is_flat = len(names) == len(relation.columns)
            self._adopt(relation, names if is_flat else relation.columns, keys)


def pattern(path: Path) -> str:
    return glob.escape(str(path.resolve()))  # DuckDB expands wildcards


def numbered(count: int) -> list[str]:
    return [f"expert_{i + 1}" for i in range(count)]


def listed(columns: Iterable[int]) -> str:
    return ", ".join(f"c{column}" for column in columns)
