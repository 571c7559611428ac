"""Reads all the rows of a table into a Dataset."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.game import MAX_SYMBOLS
from ..errors import InputError
from .cells import CELL, DELETE_OR, TEXT, Cells, Frame, Parquet, Reading
from .dataset import ASLEEP, Dataset, Pending, is_gap
from .delimited import Delimited, Workbook
from .doubts import about_columns, about_rounds
from .keys import Keys, combined, join, key_codes, keys
from .meaning import Meaning, asks_when_in_doubt
from .roles import Roles, assign, chosen, needs_loss, refusal
from .sample import SMALL_NUMBERS, Column
from .spelling import SPACES, Symbol, folded, merge_truth_values

LARGEST_VALUE = 1e60  # learners square the square losses
_BLOCK_CELLS = 2**16  # half a megabyte of floats, which stays in the cache
_MOST_CELLS = 3 * 10**8  # 2.4 GB of floats, which a small but sparse long table could ask for
_SUMMARY = r"(?i)(grand )?(totals?|sum|mean|average)\W*"

Columns = list[NDArray[Any]]


def read_dataset(source: Any, given: Meaning) -> Dataset:
    is_long = given.by is not None or given.value is not None or given.repeated
    if is_long and (given.by is None or given.value is None or not given.round):
        raise InputError("a long table needs all of --round, --by and --value, as does --repeated")
    if given.together and not given.round:
        raise InputError("--together parts the rows that share a key; name that key in --round")
    given.round = round = [*(given.round or ()), *(given.together or ())]
    named = (given.value, given.outcome if given.truth is None else None, *round)
    naming, joined = next((it for it in named if it is not None), None), None
    cells = _open(source, naming, [*round, given.by] if is_long else round, given.no_header)
    with cells.database, ExitStack() as stack:
        if given.truth is not None:
            cells.keep_in_memory()
            outcome = "outcome" if given.outcome is None else given.outcome
            keyed = range(len(round) + 1) if given.no_header else round
            truth = _open(given.truth, outcome, keyed, given.no_header)
            stack.enter_context(truth.database)
            joined = join(cells, truth, outcome, given)
        roles = assign(cells, given)

        def refuse(doubts: Iterator[str]) -> None:
            if asks_when_in_doubt() and (doubt := next(doubts, None)):
                raise refusal(cells, given, roles.columns, doubt)

        refuse(about_columns(cells, given, roles))
        data = _read(cells, given, roles, *joined or (0, None))
        refuse(about_rounds(data, given, roles))
        return data


def _open(source: Any, naming: object, keyed: Sequence[object], no_header: bool) -> Cells:
    keyed = keyed if asks_when_in_doubt() else ()  # a stored study read its keys as doubles
    if not isinstance(source, str | os.PathLike):
        return Frame(source, keyed)
    path = Path(os.path.expanduser(source))  # which, unlike Path's, leaves "~x.csv" alone
    if not path.is_file():
        raise InputError(f"no file {source}; check the path")
    if path.suffix.lower() in (".parquet", ".pq"):
        return Parquet(path, keyed)
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    return (Workbook if is_workbook else Delimited)(path, naming, no_header)


def _read(cells: Cells, given: Meaning, roles: Roles, unused: int, joined_on: Any) -> Dataset:
    used = [*roles.experts, *filter(None, [roles.outcome])]
    labels = sorted(at for at in roles.left_out if not cells.numeric[at])[:1]
    summary = f"if({TEXT} >= 'A', regexp_full_match({TEXT}, '{_SUMMARY}'), false)"
    round = [*map(cells.find, given.round or ())]
    keyed = round if given.by is None else [*round, cells.find(given.by)]
    more = key_codes(cells, keyed) + [Reading(at, summary) for at in labels]
    more += [Reading(it.position, f"trim({TEXT}) = ''") for it in roles.ids]
    if roles.kind == "symbols":
        rows, columns, symbols = _symbols(cells, used, more, declared=given.loss is not None)
    else:
        (rows, columns), symbols = _numbers(cells, used, more), []
    blanks = [columns.pop() for _ in roles.ids][::-1]
    if labels and (marked := columns.pop())[-1] and marked.sum() == 1:
        raise cells.fault(rows[-1], labels[0], "marks a summary, not a round; delete that row")
    columns, codes = columns[: len(used)], dict(zip(keyed, columns[len(used) :], strict=True))
    outcomes = columns.pop() if roles.outcome else np.zeros(len(rows))
    keyless = (it & ~is_gap(outcomes) & (it.mean() < 0.5) for it in blanks)  # notes are sparser
    if fault := _first(rows, roles.ids, keyless):
        raise cells.fault(*fault, f"is an empty key; {DELETE_OR} fill it in or --ignore the column")
    left_out = {cells.name(at): why for at, why in sorted(roles.left_out.items())}
    ranks = [keys(cells, it, rows, codes[it], given.decimal, "sort")[0].ranks for it in round]
    rounds = combined(ranks) if ranks else np.arange(len(rows))
    in_turn = len(round) - len(given.together or ())
    times = combined(ranks[:in_turn]) if given.together else rounds
    if given.by is not None:
        (who,) = keys(cells, by := keyed[-1], rows, codes[by], None, "name")
        values = _pivot(cells, by, rows, rounds, who, columns[0], given.repeated)
        outcomes = _by_round(cells, used[-1].position, rows, rounds, outcomes)
        kept = sorted(chosen(everyone := who.names.tolist(), given.expert or ["*"], cells.title))
        names, values = [everyone[i] for i in kept], _taken(values, kept, 1)
        numbers = np.arange(1, len(values) + 1)
        times = times[np.unique(rounds, return_index=True)[1]] if given.together else numbers
        left_out |= dict.fromkeys(sorted({*everyone} - {*names}), "not named")
        del left_out[cells.name(by)]
    else:
        order = np.argsort(rounds, kind="stable") if ranks else slice(None)
        values, outcomes, times = _side_by_side(columns)[order], outcomes[order], times[order]
        names, numbers = [it.name for it in roles.experts], np.arange(1, len(rows) + 1)[order]
    firsts = times.searchsorted(times) if ranks else rounds
    outcome = roles.outcome.name if roles.outcome else None
    name, uses = Counter(map(folded, [*names, outcome or ""])).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{cells.title} has {uses} columns named {name!r}; rename them")

    missing, unknown = is_gap(values), is_gap(outcomes)
    has_gaps = bool(missing.any())
    silent = missing.all(axis=1) if has_gaps else np.zeros(len(values), bool)
    scored, pending = np.flatnonzero(~(unknown | silent)), np.flatnonzero(unknown & ~silent)
    if not len(scored):
        what = f"outcome in column {outcome!r}" if unknown.all() else "advice"
        raise InputError(f"{cells.title} has no round to score: no row has any {what}")
    gaps = _taken(missing, scored).sum(axis=0) if has_gaps else np.zeros(len(names), int)
    active = np.flatnonzero(gaps < len(scored))
    values = _taken(0.0 - values if given.loss == "gain" else values, active, 1)
    return Dataset(
        rounds=len(scored),
        source=cells.title,
        kind=roles.kind,
        loss=given.loss or ("zero-one" if symbols else "given"),
        experts=[names[i] for i in active],
        values=_taken(values, scored),
        outcome=outcome,
        outcomes=_taken(outcomes, scored),
        rows=numbers[scored],
        places=scored,
        firsts=firsts,
        pending=Pending(pending, numbers[pending], values[pending]),
        symbols=symbols,
        left_out=left_out | {names[i]: "empty" for i in np.flatnonzero(gaps == len(scored))},
        gaps=gaps[active].tolist(),
        together=int(np.bincount(firsts).max()),
        rows_without_outcome=int(unknown.sum()),
        rows_without_advice=int((silent & ~unknown).sum()),
        unused_truths=unused,
        key=[*map(cells.name, round)],
        joined_on=joined_on,
        first_key_repeats=in_turn > 1 and len(np.unique(firsts)) > int(ranks[0].max()) + 1,
        lines_above_header=cells.lines_above,
        has_header=cells.has_header,
    )


def _taken(values: NDArray[Any], chosen: Any, axis: int = 0) -> NDArray[Any]:
    return values if len(chosen) == values.shape[axis] else values.take(chosen, axis)


def _gaps(shape: Any, like: NDArray[Any]) -> NDArray[Any]:
    return np.full(shape, ASLEEP if like.dtype.kind == "i" else np.nan, like.dtype)


def _pivot(
    cells: Cells, by: int, rows: Any, rounds: Any, who: Keys, advice: Any, repeated: str | None
) -> NDArray[Any]:
    """A long table's advice, with a row for each round."""
    count, n = int(rounds.max()) + 1, len(who.names)
    if count * n > _MOST_CELLS:
        raise InputError(f"{count} rounds of {n} experts pass the limit of {_MOST_CELLS} cells")
    values, taken, places = _gaps(count * n, advice), np.zeros(count * n, bool), rounds * n
    places += who.ranks
    if repeated:
        if advice.dtype.kind == "i" and repeated == "mean":
            raise InputError("symbols have no mean; give --repeated last, or --loss for forecasts")
        backwards = np.flatnonzero(~is_gap(advice))[::-1]  # a gap is no answer
        places, last, which = np.unique(places[backwards], return_index=True, return_inverse=True)
        means = np.bincount(which, advice[backwards]) / np.bincount(which)
        advice = advice[backwards[last]] if repeated == "last" else means
    values[places], taken[places] = advice, True
    if np.count_nonzero(taken) < len(places):
        fix = (
            "name what parts the rows, such as a shop, in --together, since with a second --round "
            "one learns from the other's outcome. Only for revised answers give --repeated last or "
            "--repeated mean, which score one number for all. Of quantiles, keep the rows of one"
        )
        again = np.delete(rows, np.unique(places, return_index=True)[1])[0]
        raise cells.fault(again, by, f"answers its round again; {fix}")
    return values.reshape(count, n)


def _by_round(cells: Cells, column: int, rows: Any, rounds: Any, truths: Any) -> NDArray[Any]:
    """Each round's outcome, which some or all of its rows give."""
    outcomes = _gaps(rounds.max() + 1, truths)
    if not (known := ~is_gap(truths)).all():
        rows, rounds, truths = rows[known], rounds[known], truths[known]
    outcomes[rounds] = truths
    if (clash := outcomes[rounds] != truths).any():
        cause = "is not the outcome of its round's other rows; name what parts them in --together"
        raise cells.fault(rows[clash.argmax()], column, cause)
    return outcomes


def _numbers(cells: Cells, used: Sequence[Column], more: list[Reading]) -> tuple[Any, Columns]:
    wanted, words = [], [it for it in used[0].abstentions if isinstance(it, str)]
    cells.query("set variable words = ?::varchar[]", words)
    for it in used:
        sql = f"coalesce({CELL}, 'nan')" if cells.numeric[it.position] else it.notation.sql(CELL)
        codes = [repr(code) for code in it.abstentions if isinstance(code, float)]
        is_word = f"lower(trim({TEXT}, '{SPACES}')) in getvariable('words')"
        silenced = f"if({is_word} or {sql} in {codes}::double[], 'nan', {sql})"
        wanted.append(Reading(it.position, silenced if it.abstentions else sql))
    rows, *columns = cells.fetch(wanted + more)
    if fault := _first(rows, used, (abs(it) > LARGEST_VALUE for it in columns)):
        cause = f"is not a finite number below {LARGEST_VALUE:g}; {DELETE_OR} correct the cell"
        raise cells.fault(*fault, cause)
    return rows, columns


def _first(rows: Any, used: Sequence[Column], marks: Iterable[Any]) -> tuple[int, int] | None:
    """The row and the column of the first cell that is marked."""
    marked = zip(used, marks, strict=False)
    return min(((rows[it.argmax()], c.position) for c, it in marked if it.any()), default=None)


def _encode(cells: Cells, used: list[Column], more: list[Reading], spellings: list[str]) -> Columns:
    """Each cell's position among the spellings, or -1."""
    if all(len(it.encode()) <= 1 for it in spellings):  # twice as fast as DuckDB's enum
        byte = f"if(strlen({TEXT}) <= 1, ascii({TEXT}), 255)::utinyint"
        rows, *columns = cells.fetch([Reading(it.position, byte) for it in used] + more)
        codes = np.full(256, -1, np.int16)
        codes[[ord(it or "\0") for it in spellings]] = range(len(spellings))
        return [rows, *map(codes.take, columns[: len(used)]), *columns[len(used) :]]
    cells.query("set variable spellings = ?", spellings)
    code = cells.coded(len(cells.names), "select unnest(getvariable('spellings'))").sql
    return cells.fetch([Reading(it.position, f"{code}::smallint") for it in used] + more)


def _abstain(columns: Columns, experts: int, meanings: list[Any], silent: set[Any]) -> list[Any]:
    """The spellings' meanings, without those that abstain. Code 0 is an empty cell's."""
    meanings = [None if it in silent - {0} else it for it in meanings]
    outcomes = {meanings[code] for code in np.unique(columns[experts])}
    if 0 not in silent or -1 in outcomes or {*meanings} - {None, -1, 0, 1}:
        return [None if it in silent else it for it in meanings]
    zeros = [code for code, it in enumerate(meanings) if it == 0]  # votes of -1 and 1 on 0 and 1
    columns[:experts] = [np.where(np.isin(it, zeros), 0, it) for it in columns[:experts]]
    return [0.0 if it == -1 else it for it in meanings]


def _symbols(
    cells: Cells, used: list[Column], more: list[Reading], declared: bool
) -> tuple[NDArray[Any], Columns, list[str]]:
    """The rows, the columns as symbols' numbers, and the symbols' names."""
    spellings = sorted({""}.union(*(it.cells for it in used)))
    rows, *columns = _encode(cells, used, more, spellings)
    if any(codes.min() < 0 for codes in columns[: len(used)]):  # the first rows lack some
        everything = ", ".join(cells.text(it.position) for it in used)
        sql = f"select distinct unnest([{everything}]) from cells limit {MAX_SYMBOLS + 1}"
        spellings = sorted(cells.query(sql)[0].tolist())
        if len(spellings) > MAX_SYMBOLS:
            raise InputError(
                f"{cells.title} has over {MAX_SYMBOLS} different symbols; for forecasts, give "
                "--loss absolute or --loss square"
            )
        rows, *columns = _encode(cells, used, more, spellings)

    meanings = [used[-1].notation.symbol(spelling) for spelling in spellings]
    if silent := used[0].abstentions - {None}:
        meanings = _abstain(columns, len(used) - 1, meanings, silent)
    merged = merge_truth_values({it for it in meanings if it is not None})

    def refuse(symbols: Collection[Symbol], cause: str | None) -> None:
        codes = [code for code, meaning in enumerate(meanings) if meaning in symbols]
        if codes and (at := _first(rows, used, (np.isin(it, codes) for it in columns))):
            raise cells.fault(*at, cause) if cause else needs_loss(cells, at[1])

    numbers = {it for it in merged if isinstance(it, float)}
    texts = {it for it in merged.values() if isinstance(it, str)}
    refuse({it for it in numbers if np.isinf(it)}, "is not finite; correct it, or leave it empty")
    headers = {folded(it.name) for it in used}
    if headers <= texts:
        fix = "give --no-header if the first line is a round, or else delete that row"
        refuse({folded(used[-1].name)}, f"repeats the header; {fix}")
    broken = {it for it, raw in zip(meanings, spellings, strict=True) if it and "\n" in raw.strip()}
    refuse(broken, "runs over several lines; close its quotes")
    if not declared:
        if numbers and texts:  # the outcome's first rows say which of the two belong
            is_text = numbers.isdisjoint(map(used[-1].notation.symbol, used[-1].cells))
            words = "a number among text" if is_text else "text among numbers"
            fix = f"{DELETE_OR} correct it, or give --loss zero-one if it is a symbol"
            refuse(numbers if is_text else texts, f"is {words}; {fix}")
        refuse(numbers - SMALL_NUMBERS, None)

    # The order of any two symbols never depends on the others, so no tie looks ahead.
    present = set(merged.values())
    present |= {0.0, 1.0} if present <= {0.0, 1.0} else set()
    order = sorted(present, key=lambda it: (isinstance(it, str), it))
    position = {symbol: number for number, symbol in enumerate(order)}
    names = {merged[it]: it for it in sorted(merged, key=str)}
    recode = np.array([ASLEEP if it is None else position[merged[it]] for it in meanings], np.int16)
    recoded = [recode.take(codes) for codes in columns[: len(used)]]
    shown = [names.get(symbol, symbol) for symbol in order]
    shown = [str(it).removesuffix(".0") if isinstance(it, float) else it for it in shown]
    return rows, recoded + columns[len(used) :], list(map(str, shown))


def _side_by_side(columns: Columns) -> NDArray[Any]:
    """`np.column_stack`, in blocks that stay in the cache."""
    stacked = np.empty((len(columns[0]), len(columns)), columns[0].dtype)
    size = max(_BLOCK_CELLS // len(columns), 1024)
    for start in range(0, len(stacked), size):
        stacked[start : start + size] = np.array([it[start : start + size] for it in columns]).T
    return stacked
