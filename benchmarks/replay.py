"""`replay` of a large CSV file against DuckDB reading the same file into NumPy arrays."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from timing import Row, best_time

from mwu_arena.data import replay

ROWS, EXPERTS, LONG_CELLS = 10**6, 20, 10**7
LOSSES = {"symbols": [None], "forecasts": ["square", "absolute"], "losses": ["given"]}


def write_table(kind: str, rows: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    names = [f"expert_{i + 1}" for i in range(EXPERTS)] + ["outcome"]
    if kind == "symbols":
        values = rng.integers(2, size=(rows, EXPERTS + 1))
    elif kind == "forecasts":
        values = rng.normal(60000, 500, (rows, EXPERTS + 1)) + rng.normal(0, 5000, (rows, 1))
    else:
        values = rng.random((rows, EXPERTS))
    frame = pd.DataFrame(values.round(6), columns=names[: values.shape[1]])
    duckdb.from_df(frame).write_csv(str(path))


def read_alone(path: Path) -> None:
    with duckdb.connect() as database:
        database.read_csv(str(path)).fetchnumpy()


def write_long_table(path: Path) -> None:
    days = f"select range as day, random() as actual from range({LONG_CELLS // EXPERTS})"
    rows = f"""select timestamp '2000-01-01' + to_hours(day) as time, 'model ' || range as model,
        round(actual + random() - 0.5, 4) as value, round(actual, 4) as actual
        from ({days}), range({EXPERTS})"""
    duckdb.sql(rows).write_csv(str(path))


def pivot_alone(path: Path) -> None:
    with duckdb.connect() as database:
        database.read_csv(str(path)).create_view("long")
        pivot = "pivot long on model using first(value) group by time, actual order by time"
        database.sql(pivot).fetchnumpy()


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        for kind, losses in LOSSES.items():
            write_table(kind, ROWS, large)
            write_table(kind, ROWS // 10, small)
            reader = best_time(partial(read_alone, large))
            if kind == "symbols":
                ours = best_time(partial(replay, large))
                yield Row(
                    "replay symbols, eight learners", ours, "DuckDB reading alone", reader, 1 / 2
                )
            for loss in losses:
                play = partial(replay, learners="hedge", loss=loss)
                tenth = best_time(partial(play, small))
                whole = best_time(partial(play, large))
                work = f"replay {loss or kind}, hedge, {ROWS} rows x {EXPERTS}"
                yield Row(work, whole, "DuckDB reading alone", reader, 1 / 2)
                yield Row(work, whole, "a tenth of the rows", tenth, 1 / 12)
        write_long_table(large)
        flags = {"round": "time", "by": "model", "value": "value", "outcome": "actual"}
        ours = best_time(partial(replay, large, loss="square", **flags))
        peer = best_time(partial(pivot_alone, large))
        yield Row(f"replay a long table of {LONG_CELLS} cells", ours, "DuckDB's pivot", peer, 1 / 2)
