"""A column as keys: DuckDB finds which rows are alike in it, and their order."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InDoubt, InputError
from .cells import DELETE_OR, TEXT, Cells, Reading
from .meaning import STORED_WAYS, Meaning, asks_when_in_doubt
from .ordering import Use, strict_ways
from .spelling import SPACES, folded

_INVISIBLE = r"[\x00\p{Cf}]|\x1b\[[\d;]*m"  # padding, zero-width marks and colour codes
_WIDE = "".join(map(chr, range(0xFF21, 0xFF3B)))  # A to Z in full width
_AS_READ = f"""coalesce(try_cast({TEXT} as double)::varchar,
    try_cast({TEXT} as timestamp)::varchar, lower(trim({TEXT})))"""


class Keys(NamedTuple):
    ranks: NDArray[Any]  # of each row, or -1 for an empty cell
    values: NDArray[Any]  # for each rank: its key in one spelling, and as it was written
    names: NDArray[Any]
    twins: list[str]  # two spellings of one key, if there are such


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


def readings(cells: Cells, column: int, codes: Any, decimal: Any, use: Use) -> list[Keys]:
    """One for each way to read the whole column. Only to join or to name do they hold the text."""
    visible = f"regexp_replace(nfc_normalize(c{column}), '{_INVISIBLE}', '', 'g')"
    name = f"rtrim(trim({visible}, '{SPACES}'), '.,;') as name"
    spelt = f"select row_number() over (order by rowid) - 1 as code, {name}, upper(name) as k"
    rows = f"from ({spelt} from written where c{column} is not null) where k <> ''"
    narrow = f"if(strlen(k) > length(k), translate(k, '{_WIDE}', '{folded(_WIDE).upper()}'), k)"
    k = narrow if asks_when_in_doubt() else "k"
    cells.query(f"create or replace table spelt as select code, name, {k} as k {rows}")
    found, has_text = [], use in ("join", "name")
    texts, order = ("key::varchar, name", "order by name") if has_text else ("0, 1", "")
    for way in (STORED_WAYS.get() or strict_ways)(cells, decimal, use):
        sql = f"select code, dense_rank() over (order by key) - 1, {texts}"
        sql += f" from (select *, {way} as key from spelt) {order}"
        code, rank, values, written = cells.query(sql)
        rank_of = np.full(max(codes.max(), code.max(initial=0)) + np.int64(1), -1, np.int32)
        rank_of[code], firsts = rank, np.unique(rank, return_index=True)[1]
        pair = "[min(k), max(k)]" if use == "name" else "[min(name), max(name)]"  # Ann is ann
        sql = f"select {pair} as it from (select *, {way} as key from spelt) group by key"
        sql = f"select unnest(it) from ({sql} having it[1] <> it[2] order by it limit 1)"
        twins = cells.query(sql)[0].tolist() if len(firsts) < len(code) else []
        found.append(Keys(rank_of[codes], values[firsts], written[firsts], twins))
    return found


def keys(cells: Cells, column: int, rows: Any, codes: Any, decimal: Any, use: Use) -> list[Keys]:
    """The `readings` of these rows, if there is one, no key is empty and all give one order."""
    if not (found := readings(cells, column, codes, decimal, use)):
        raise _unclear(cells, column, "look like dates, times or numbers, but fit no one format")
    if (ranks := found[0].ranks).min() < 0:
        raise cells.fault(rows[ranks.argmin()], column, f"is an empty key; {DELETE_OR} fill it in")
    if any((ranks != it.ranks).any() for it in found[1:]):
        if len(cells.query(r"from spelt where k ~ '.*[.,]\d{3}'")[0]):
            raise _unclear(cells, column, "have decimals or thousands, which --decimal must say")
        raise _unclear(cells, column, "may be numbers, or have the day, month or year first")
    if (twins := found[0].twins) and asks_when_in_doubt():
        cause = f"spell one key in two ways, or two keys alike, as {twins[0]!r} and {twins[1]!r}"
        raise InputError(f"{cells.title}: the cells of {cells.name(column)!r} {cause}; rename one")
    return found


def _unclear(cells: Cells, column: int, cause: str) -> InDoubt:
    fix = "write them like 2030-01-31 13:00, 2030-W05, 0.25 or id_1_10, or give another --round"
    return InDoubt(f"{cells.title}: the keys in {cells.name(column)!r} {cause}; {fix}")


def combined(ranks: list[NDArray[Any]]) -> NDArray[Any]:
    """Ranks by the first key, then by the second, and so on."""
    result = ranks[0]
    for rank in ranks[1:]:
        result = np.unique(result * np.int64(rank.max() + 1) + rank, return_inverse=True)[1]
    return result


def _pair_off(cells: Cells, truth: Cells, rest: list[int], given: Meaning) -> None:
    """Refuse to pair rows one by one if a column that both files have disagrees."""
    ours = {folded(cells.name(at)): at for at in range(len(cells.names))}
    for there in rest if cells.has_header and truth.has_header else ():
        here = ours.get(name := folded(truth.name(there)), 0)  # or the first, under another name
        rows, own = cells.fetch([Reading(here, _AS_READ)])
        other = truth.fetch([Reading(there, _AS_READ)])[1]
        is_shared = name in ours or (len({*other}) == len(own) and {*own} == {*other})
        if is_shared and here not in map(cells.find, given.ignore or ()) and (own != other).any():
            fix = "give --round a key that has one name in both, or --ignore this to pair the rows"
            cause = f"is not the {truth.name(there)!r} of that row in {truth.title}; {fix}"
            raise cells.fault(rows[(own != other).argmax()], here, cause)


def join(cells: Cells, truth: Cells, outcome: Any, given: Meaning) -> tuple[int, list[str]]:
    """Add the truth's outcome to `cells` as its last column. Give the unused rows, and the key."""
    from pandas import Index

    column, round = truth.find(outcome), given.round or []
    rest = [at for at in range(len(truth.names)) if at != column]
    if given.no_header:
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
        fix = "name a key that both have, under one name, in --round, or pair as many rows"
        raise InputError(f"{truth.title} has {len(theirs)} rows for {len(rows)}, and no key; {fix}")
    ranks, key = [], [cells.name(here) for here, _ in shared]
    if not shared:
        _pair_off(cells, truth, rest if asks_when_in_doubt() else [], given)
        ranks.append(np.r_[: len(rows), : len(rows)])
    for (here, there), ours, others in zip(shared, our_codes, their_codes, strict=True):
        own = keys(cells, here, rows, ours, given.decimal, "join")
        other = keys(truth, there, theirs, others, given.decimal, "join")
        if len(own) != len(other) and not own[0].names[0].isdigit():  # those join as numbers
            raise _unclear(*((cells, here) if len(own) > 1 else (truth, there)), "are ambiguous")
        codes = Index(np.r_[own[0].values, other[0].values]).factorize()[0]
        ranks.append(codes[np.r_[own[0].ranks, other[0].ranks + len(own[0].values)]])
    asked, offered = np.split(combined(ranks), [len(rows)])
    source = np.full(len(rows) + len(theirs), -1)
    source[offered] = np.arange(len(theirs))
    if (clash := texts[source[offered]] != texts).any():
        fix = "each column of its key must be in --round, under one name in both files"
        cause = f"differs from a later row with the same {' and '.join(key)}; {fix}"
        raise truth.fault(theirs[clash.argmax()], column, cause)
    matched, origins = source[asked] >= 0, np.full(rows[-1] + 1, -1)
    origins[rows[matched]] = theirs[source[asked[matched]]]
    cells.add(
        truth.names[column] if truth.has_header else "outcome",
        {"row": rows[matched], "text": texts[source[asked[matched]]]},
        lambda row, cause: truth.fault(origins[row], column, cause),
    )
    return int(np.count_nonzero(~np.isin(offered, asked))), key
