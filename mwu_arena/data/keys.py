"""A column as keys: DuckDB finds which rows are alike in it, and their order."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .cells import TEXT, Cells, Reading
from .spelling import SPACES, is_date

_INVISIBLE = r"[\x00\p{Cf}]|\x1b\[[\d;]*m"  # padding, zero-width marks and colour codes
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_NAMED = ("%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %b %d", "%b %Y", "%d %b", "%b")


def _dated(*days: str) -> str:
    formats = [day + time for day in days for time in _TIMES]
    return f"epoch(try_strptime(regexp_replace(k, '[-./, ]+', ' ', 'g'), {formats}))"


# The first group in which some reading fits every key decides.
_NUMBER = ["try_cast(k as decimal(38, 12))"]
_ISO = [r"epoch(try_cast(if(regexp_matches(k, '^\d{4}\D'), k, null) as timestamptz))"]
_NAMES = [_dated(*_NAMED, *(it.replace("%b", "%B") for it in _NAMED), "%m %Y")]
_DIGITS = [_dated("%d %m %y", "%d %m %Y"), _dated("%m %d %y", "%m %d %Y")]
_TEXT = [  # with each run of digits padded, so that q10 comes after q9
    r"""array_to_string([if(part ~ '\d+', lpad(part, 40, '0'), part)
    for part in regexp_extract_all(k, '\d+|\D+')], '') || ' ' || k"""
]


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
    cells: Cells, column: int, codes: NDArray[Any], dates: bool = True, named: bool = False
) -> list[Keys]:
    """One reading, or two if day and month may be either way round. If `named`, with their text."""
    visible = f"regexp_replace(nfc_normalize(c{column}), '{_INVISIBLE}', '', 'g')"
    name = f"rtrim(trim({visible}, '{SPACES}'), '.,;') as name"
    spelt = f"select row_number() over (order by rowid) - 1 as code, {name}, upper(name) as k"
    spelt += f" from written where c{column} is not null"
    cells.query(f"create or replace table spelt as from ({spelt}) where k <> ''")
    for group in (_NUMBER, _ISO, _NAMES, _DIGITS, _TEXT) if dates else (_NUMBER, _TEXT):
        misfit = "select 1 from spelt where {} is null limit 1"
        if fits := [it for it in group if not len(cells.query(misfit.format(it))[0])]:
            break
    first = "".join(cells.query("select min(name) from spelt having count(*) > 0")[0])
    if dates and group is _TEXT and is_date(first) and not re.match(r"\d{4}|\d+:", first):
        raise _unclear(cells, column, "cannot be put in order")
    found = []
    for way in fits:
        texts = f"({way})::varchar, name" if named else "0, 1"
        sql = f"select code, dense_rank() over (order by {way}) - 1, {texts} from spelt"
        if named:
            sql += " order by name"
        code, rank, values, names = cells.query(sql)
        rank_of = np.full(max(codes.max(), code.max(initial=0)) + np.int64(1), -1, np.int32)
        rank_of[code], firsts = rank, np.unique(rank, return_index=True)[1]
        found.append(Keys(rank_of[codes], values[firsts], names[firsts]))
    return found


def keys(cells: Cells, column: int, rows: Any, codes: Any, **options: bool) -> list[Keys]:
    """The `readings` of these rows, if none is empty and all give one order."""
    first, *others = found = readings(cells, column, codes, **options)
    if first.ranks.min() < 0:
        raise cells.fault(rows[first.ranks.argmin()], column, "is an empty key; fill it in")
    if any((first.ranks != it.ranks).any() for it in others):
        raise _unclear(cells, column, "may have the day or the month first")
    return found


def _unclear(cells: Cells, column: int, cause: str) -> InputError:
    return InputError(
        f"{cells.title}: the dates in {cells.name(column)!r} {cause}; write 2030-01-31"
    )


def combined(ranks: list[NDArray[Any]]) -> NDArray[Any]:
    """Ranks by the first key, then by the second, and so on."""
    result = ranks[0]
    for rank in ranks[1:]:
        result = np.unique(result * np.int64(rank.max() + 1) + rank, return_inverse=True)[1]
    return result


def join(cells: Cells, truth: Cells, outcome: Any, round: list[Any]) -> int:
    """Add the truth's outcome to `cells` as its last column. Give the number of unused rows."""
    from pandas import Index

    column = truth.find(outcome)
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
        own = keys(cells, here, rows, ours, named=True)
        other = keys(truth, there, theirs, others, named=True)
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
        truth.names[column],
        {"row": rows[matched], "text": texts[source[asked[matched]]]},
        lambda row, cause: truth.fault(origins[row], column, cause),
    )
    return int(np.count_nonzero(~np.isin(offered, asked)))
