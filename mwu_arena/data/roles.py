"""Which columns are experts: those that are named, or else all but the labels."""

import re
import shlex
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ..errors import InDoubt, InputError
from .cells import Cells
from .meaning import Meaning, asks_when_in_doubt
from .sample import Column, sample
from .spelling import folded, is_decorated_number

_KEY = r"(?i)(.*[ _])?(id|date)|.*(?-i:[a-z]I[dD])|index|item|round|step|time|year|month|week|day"
_WITNESS = r"(expert_\d+,)+(outcome,)?(in_cycle,)?"
ROWS_COUNTED = 10**5  # enough to show keys that repeat, without another pass over a large file
_SHOWN = 50  # columns, at either end of a wide table


class Roles(NamedTuple):
    kind: str  # "symbols", "forecasts" or "losses"
    columns: list[Column]
    outcome: Column | None
    experts: list[Column]  # in a long table, the one column of values
    unnamed: list[Column]  # the experts that the user did not name
    labels: list[Column]  # left out, though not by --ignore or --round
    ids: list[Column]  # the first labels that name a row, if --round does not
    left_out: dict[int, str]
    is_witness: bool


def chosen(names: list[str], patterns: list[object], where: str) -> set[int]:
    """The positions of the names that fit a pattern. An exact name wins."""
    found = set()
    for pattern in map(str, patterns):
        glob = folded(pattern).replace("[", "[[]")
        fits = {i for i, it in enumerate(names) if it == pattern}
        fits = fits or {i for i, it in enumerate(names) if fnmatchcase(folded(it), glob)}
        if not fits:
            raise InputError(f"no expert fits {pattern!r}; {where} has {', '.join(names[:50])}")
        found |= fits
    return found


def assign(cells: Cells, given: Meaning) -> Roles:
    loss, matrix = given.loss, given.loss in ("given", "gain")
    ignored, kept, keyed = (
        {*map(cells.find, it or ())} for it in (given.ignore, given.keep, given.round)
    )
    named = {*cells.matching("outcome")} - ignored - kept if not matrix else ()
    outcome = "outcome" if given.outcome is None and named else given.outcome
    target = None
    if given.truth is not None:  # its outcome was joined as the last column
        target = len(cells.names) - 1
    elif outcome is not None:
        target = cells.find(outcome)
    if loss and (target is None) != matrix:
        fix = "takes no --outcome" if matrix else "needs --outcome COLUMN"
        raise InputError(f"--loss {loss} {fix}; {cells.title} has {', '.join(cells.names)}")
    if target in ignored | kept | keyed or (ignored | keyed) & kept:
        raise InputError("a column may be named in only one of --outcome, --ignore and --keep")
    columns = sample(cells, ignored | keyed, target, given)
    witness = cells.has_header and bool(re.fullmatch(_WITNESS, ",".join([*cells.names, ""])))
    if target is None and not (loss or witness) and asks_when_in_doubt():
        doubt = (
            "there is no outcome column; name one in --outcome. If a cell is a loss, such as an "
            "error or a cost, give --loss given. If it is a gain, such as 1 for a right answer, "
            "give --loss gain. Prices, odds and running totals are neither: convert them first"
        )
        raise refusal(cells, given, columns, doubt)
    truth = None if target is None else columns[target]
    kind = "losses" if truth is None else "symbols" if loss in (None, "zero-one") else "forecasts"
    left_out = dict.fromkeys(ignored, "ignored") | dict.fromkeys(keyed, "the key of a round")
    others = [it for it in columns if it is not truth and it.position not in left_out]

    stated = {cells.find(given.value)} if given.by is not None else set()
    for pattern in () if stated else given.expert or (["expert_*"] if witness else ()):
        stated |= {*cells.matching(pattern)} or chosen(cells.names, [pattern], cells.title)
    for it in (it for it in others if it.position not in stated | kept):
        if reason := "not named" if stated else _label(it, truth, kind, others, cells):
            left_out[it.position] = reason
    experts = [it for it in others if it.position not in left_out]
    if kind == "symbols" and not loss and truth and not truth.is_text:
        for it in (it for it in [truth, *experts] if not it.is_small):
            if it is truth or stated or not it.is_whole:
                raise needs_loss(cells, it.position)
    if not experts:
        raise refusal(cells, given, columns, "no column looks like advice; name it in --expert")
    unnamed = [it for it in experts if it.position not in stated | kept]
    labels = [it for it in others if it.position in left_out]
    ids = [it for it in labels if not it.position or it.is_dated or re.fullmatch(_KEY, it.name)]
    ids = ids[:2] if not keyed and asks_when_in_doubt() else []
    return Roles(kind, columns, truth, experts, unnamed, labels, ids, left_out, witness)


def refusal(cells: Cells, given: Meaning, columns: list[Column], doubt: str) -> InDoubt:
    """The doubt, the columns, and two commands in which the user fills in the roles."""
    shown = columns if len(columns) <= 2 * _SHOWN else columns[:_SHOWN] + columns[-_SHOWN:]
    counted = (f"count(distinct nullif(trim({cells.text(it.position)}), ''))" for it in shown)
    sql = f"select count(*), {', '.join(counted)} from (from cells limit {ROWS_COUNTED})"
    rows, *counts = (it[0] for it in cells.query(sql))
    which = "Its columns" if shown is columns else f"Its first and last {_SHOWN} columns"
    where = f" in the first {rows} rows" if rows == ROWS_COUNTED else ""
    listed = ", ".join(
        f"{it.name if cells.has_header else it.position + 1} ({it.kind}, {count} distinct)"
        for it, count in zip(shown, counts, strict=True)
    )
    start = f"mwu-arena replay {shlex.quote(cells.file)}"
    if given.outcome is None and given.loss not in ("given", "gain"):
        start += " --outcome COLUMN"
    return InDoubt(
        f"{cells.title}: {doubt}. {which}{where}: {listed}. With a column for each expert, fill in "
        f"`{start} --expert COLUMN --expert COLUMN`; with a row for each expert in each round, "
        f"`{start} --round COLUMN --by COLUMN --value COLUMN`"
    )


def needs_loss(cells: Cells, column: int) -> InputError:
    return InputError(
        f"{cells.title}, column {cells.name(column)!r} holds numbers that may be forecasts; give "
        "--loss absolute or --loss square, or --loss zero-one if they are symbols"
    )


def _label(
    it: Column, truth: Column | None, kind: str, others: list[Column], cells: Cells
) -> str | None:
    """Why a column is surely no advice."""
    own, outcomes = it.distinct, truth.distinct if truth else set()
    unnamed = re.fullmatch(r"|unnamed: \d+|__index_level_\d+__", folded(cells.names[it.position]))
    if unnamed and (not own or it.position == 0 or it.never_repeats):
        return "an unnamed index" if own else "empty"
    if truth and kind == "symbols" and own and outcomes and not own & outcomes:
        advised = (other.distinct for other in others if not outcomes.isdisjoint(other.distinct))
        unlike = it.is_text or not any(isinstance(symbol, float) for symbol in outcomes)
        unlike |= it.never_repeats and it.is_whole and not it.is_small and truth.is_small
        few = 1 < len(own) <= len(outcomes) and not (it.never_repeats or it.is_dated)
        may_be_reworded = few and not any(map(str.isdigit, truth.cells))
        if unlike and not may_be_reworded and all(map(own.isdisjoint, advised)):
            return "dates" if it.is_dated else "shares no symbol with the outcome"
    if it.is_text and kind != "symbols":
        for cell in filter(is_decorated_number, it.cells):
            raise InputError(
                f"{cells.title}, column {it.name!r}: {cell!r} is not a plain number; remove signs "
                "such as % or $, or name the column in --ignore"
            )
        return it.kind
    steps = np.diff(it.numbers)
    advises = own <= {0.0, 1.0, *(outcomes if kind == "symbols" else ())} and not it.never_repeats
    if it.is_whole and not advises and re.fullmatch(_KEY, it.name):
        return "an index, id or date, by its name"
    spread = truth.numbers.std() if truth and len(truth.numbers) else 0.0
    follows = truth and mean_error(it, truth) < spread / 2
    numbers_the_rows = it.position == 0 and it.numbers[:1].sum() < 2
    counts = (steps == 1).all() and (len(steps) > 3 or numbers_the_rows)
    rises = len(steps) > 8 and (steps > 0).all()
    if it.is_whole and len(steps) > 1 and (counts or rises) and not follows:
        return "numbers in order, as in an index or a date"
    return None


def mean_error(column: Column, truth: Column) -> float:
    errors = abs(column.values - truth.values)
    return float(errors[np.isfinite(errors)].mean()) if np.isfinite(errors).any() else np.inf
