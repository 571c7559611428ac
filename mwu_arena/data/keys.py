"""A column as keys: DuckDB finds which rows are alike in it, and their order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InDoubt, InputError
from .cells import TEXT, Cells, Reading
from .meaning import STORED_WAYS, Meaning
from .ordering import strict_ways
from .spelling import SPACES

_INVISIBLE = r"[\x00\p{Cf}]|\x1b\[[\d;]*m"  # padding, zero-width marks and colour codes


class Keys(NamedTuple):
    ranks: NDArray[Any]  # of each row, or -1 for an empty cell
    values: NDArray[Any]  # for each rank: its key in one spelling, and as it was written
    names: NDArray[Any]


def key_codes(cells: Cells, columns: list[int]) -> list[Reading]:
    """Number each column's spellings, in one pass over the table. Give the cells' numbers."""
    if texts := list(dict.fromkeys(map(cells.text, columns))):
        named = ", ".join(f"{cells.text(it)} as c{it}" for it in dict.fromkeys(columns))
        groups = f"grouping sets ({', '.join(texts)})"
        cells.query(
            f"create or replace table written as select {named} from cells group by {groups}"
        )
    own = "select c{0} from written where c{0} is not null order by rowid"
    return [cells.coded(it, own.format(it)) for it in columns]


def readings(
    cells: Cells,
    column: int,
    codes: NDArray[Any],
    decimal: str | None = None,
    names: bool = False,
    loose: bool = False,
    spelt_out: bool = False,
) -> list[Keys]:
    """One for each way to read the whole column. Only if `spelt_out` do they hold the text."""
    visible = f"regexp_replace(nfc_normalize(c{column}), '{_INVISIBLE}', '', 'g')"
    name = f"rtrim(trim({visible}, '{SPACES}'), '.,;') as name"
    spelt = f"select row_number() over (order by rowid) - 1 as code, {name}, upper(name) as k"
    spelt += f" from written where c{column} is not null"
    cells.query(f"create or replace table spelt as from ({spelt}) where k <> ''")
    found = []
    texts, order = ("key::varchar, name", "order by name") if spelt_out else ("0, 1", "")
    for way in (STORED_WAYS.get() or strict_ways)(cells, decimal, names, loose):
        sql = f"select code, dense_rank() over (order by key) - 1, {texts}"
        sql += f" from (select *, {way} as key from spelt) {order}"
        code, rank, values, written = cells.query(sql)
        rank_of = np.full(max(codes.max(), code.max(initial=0)) + np.int64(1), -1, np.int32)
        rank_of[code], firsts = rank, np.unique(rank, return_index=True)[1]
        found.append(Keys(rank_of[codes], values[firsts], written[firsts]))
    return found


def keys(cells: Cells, column: int, rows: Any, codes: Any, **options: Any) -> list[Keys]:
    """The `readings` of these rows, if there is one, no key is empty and all give one order."""
    if not (found := readings(cells, column, codes, **options)):
        raise _unclear(cells, column, "look like dates, times or numbers, but fit no one format")
    first, *others = found
    if first.ranks.min() < 0:
        raise cells.fault(rows[first.ranks.argmin()], column, "is an empty key; fill it in")
    if any((first.ranks != it.ranks).any() for it in others):
        cause = "may have the day, month or year first, or a decimal mark that --decimal must name"
        raise _unclear(cells, column, cause)
    return found


def _unclear(cells: Cells, column: int, cause: str) -> InDoubt:
    fix = "write them like 2030-01-31 13:00, 2030-Q1 or 0.25, or give another --round"
    return InDoubt(f"{cells.title}: the keys in {cells.name(column)!r} {cause}; {fix}")


def combined(ranks: list[NDArray[Any]]) -> NDArray[Any]:
    """Ranks by the first key, then by the second, and so on."""
    result = ranks[0]
    for rank in ranks[1:]:
        result = np.unique(result * np.int64(rank.max() + 1) + rank, return_inverse=True)[1]
    return result


def join(cells: Cells, truth: Cells, outcome: Any, given: Meaning) -> int:
    """Add the truth's outcome to `cells` as its last column. Give the number of unused rows."""
    from pandas import Index

    column, round = truth.find(outcome), given.round or []
    if given.no_header:
        rest = [at for at in range(len(truth.names)) if at != column]
        if len(rest) != len(round):
            fix = "beside the outcome it needs one column for each --round, in their order"
            raise InputError(f"{truth.title} has {len(truth.names)} columns and no header; {fix}")
        shared = list(zip(map(cells.find, round), rest, strict=True))
    else:
        shared = [(cells.find(it), truth.find(it)) for it in round if truth.matching(it)]
    rows, *our_codes = cells.fetch(key_codes(cells, [here for here, _ in shared]))
    wanted = [Reading(column, TEXT), *key_codes(truth, [there for _, there in shared])]
    theirs, texts, *their_codes = truth.fetch(wanted)
    if not shared and (round or len(rows) != len(theirs)):
        raise InputError(
            f"{cells.title} has {len(rows)} rows and {truth.title} has {len(theirs)}; "
            "name a key that both have in --round, or none to pair as many rows one by one"
        )
    ranks = []
    if not shared:  # the rows pair off one by one
        ranks.append(np.r_[: len(rows), : len(rows)])
    for (here, there), ours, others in zip(shared, our_codes, their_codes, strict=True):
        own = keys(cells, here, rows, ours, decimal=given.decimal, spelt_out=True)
        other = keys(truth, there, theirs, others, decimal=given.decimal, spelt_out=True)
        if len(own) != len(other):
            raise _unclear(*((cells, here) if len(own) > 1 else (truth, there)), "are ambiguous")
        codes = Index(np.r_[own[0].values, other[0].values]).factorize()[0]
        ranks.append(codes[np.r_[own[0].ranks, other[0].ranks + len(own[0].values)]])
    asked, offered = np.split(combined(ranks), [len(rows)])
    source = np.full(len(rows) + len(theirs), -1)
    source[offered] = np.arange(len(theirs))
    if (clash := texts[source[offered]] != texts).any():
        raise truth.fault(theirs[clash.argmax()], column, "differs from a later row with its key")
    matched, origins = source[asked] >= 0, np.full(rows[-1] + 1, -1)
    origins[rows[matched]] = theirs[source[asked[matched]]]
    cells.add(
        truth.names[column] if truth.has_header else "outcome",
        {"row": rows[matched], "text": texts[source[asked[matched]]]},
        lambda row, cause: truth.fault(origins[row], column, cause),
    )
    return int(np.count_nonzero(~np.isin(offered, asked)))
