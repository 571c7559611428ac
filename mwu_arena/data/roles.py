"""Which columns are experts. A label is left out, and a column that may be one is asked about."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from ..core.players import Floats
from ..errors import InDoubt, InputError
from .cells import Cells
from .keys import key_codes, readings
from .meaning import Meaning, asks_when_in_doubt
from .sample import Column, sample
from .spelling import folded, is_date, is_decorated_number

_KEY = r"(.*[ _])?(id|date)|.*(?-i:[a-z]I[dD])|index|item|round|step|time|year|month|week|day"
_WITNESS = r"(expert_\d+,)+(outcome,)?(in_cycle,)?"
_ROWS_TESTED = 10**5  # enough to show keys that repeat, without another pass over a large file


class Roles(NamedTuple):
    kind: str  # "symbols", "forecasts" or "losses"
    outcome: Column | None
    experts: list[Column]  # in a long table, the one column of values
    left_out: dict[int, str]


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
        {*map(cells.find, it)} for it in (given.ignore, given.keep, given.round)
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
    columns = sample(cells, ignored | keyed, given.decimal)
    witness = cells.has_header and re.fullmatch(_WITNESS, ",".join([*cells.names, ""]))
    if target is None and not (loss or witness) and asks_when_in_doubt():
        raise given.without_outcome(cells.title, cells.names)
    truth = None if target is None else columns[target]
    kind = "losses" if truth is None else "symbols" if loss in (None, "zero-one") else "forecasts"
    left_out = dict.fromkeys(ignored, "ignored") | dict.fromkeys(keyed, "the key of a round")
    others = [it for it in columns if it is not truth and it.position not in left_out]

    stated = {cells.find(given.value)} if given.by is not None else set()
    for pattern in ["expert_*"] if witness and not given.expert else () if stated else given.expert:
        stated |= {*cells.matching(pattern)} or chosen(cells.names, [pattern], cells.title)
    for it in (it for it in others if it.position not in stated | kept):
        if reason := "not named" if stated else _label(it, truth, kind, others, cells):
            left_out[it.position] = reason
    experts = [it for it in others if it.position not in left_out]
    if kind == "symbols" and not loss and truth and not truth.is_text:
        for it in (it for it in [truth, *experts] if not it.is_small):
            if it is truth or stated or not it.is_whole:
                raise needs_loss(cells, it.position)
    if asks_when_in_doubt():
        sure, doubts = experts, dict[Column, str]()
        while not stated and (found := _doubts(sure, truth, kind, kept)):
            sure, doubts = [it for it in sure if it not in found], doubts | found
        labels = [it for it in others if it not in sure]
        if not (stated or kept):
            _refuse_long(cells, given, truth, sure, labels, sorted(keyed))
        _refuse_doubts(cells, given, doubts, None if keyed else _backwards(cells, labels))
    if not experts:
        causes = "; ".join(f"{cells.name(at)}: {why}" for at, why in sorted(left_out.items()))
        raise InputError(f"{cells.title} has no column of an expert ({causes or 'none is left'})")
    return Roles(kind, truth, experts, left_out)


def needs_loss(cells: Cells, column: int) -> InputError:
    return InputError(
        f"{cells.title}, column {cells.name(column)!r} holds numbers that may be forecasts; give "
        "--loss absolute or --loss square, or --loss zero-one if they are symbols"
    )


def _is_dated(column: Column) -> bool:
    return column.is_text and all(is_date(str(it)) for it in column.symbols)


def _label(
    it: Column, truth: Column | None, kind: str, others: list[Column], cells: Cells
) -> str | None:
    """Why a column is surely no advice."""
    own, outcomes = set(it.symbols), set(truth.symbols if truth else ())
    unnamed = re.fullmatch(r"|unnamed: \d+|__index_level_\d+__", folded(cells.names[it.position]))
    if unnamed and (not own or it.position == 0 or it.never_repeats):
        return "an unnamed index" if own else "empty"
    if truth and kind == "symbols" and own and outcomes and not own & outcomes:
        advised = (set(other.symbols) for other in others if not outcomes.isdisjoint(other.symbols))
        unlike = it.is_text or not any(isinstance(symbol, float) for symbol in outcomes)
        unlike |= it.never_repeats and it.is_whole and not it.is_small and truth.is_small
        few = 1 < len(own) <= len(outcomes) and not (it.never_repeats or _is_dated(it))
        may_be_reworded = few and not any(map(str.isdigit, truth.cells))
        if unlike and not may_be_reworded and all(map(own.isdisjoint, advised)):
            return "dates" if _is_dated(it) else "shares no symbol with the outcome"
    if it.is_text and kind != "symbols":
        for cell in filter(is_decorated_number, it.cells):
            raise InputError(
                f"{cells.title}, column {it.name!r}: {cell!r} is not a plain number; remove signs "
                "such as % or $, or name the column in --ignore"
            )
        return "dates" if _is_dated(it) else "text"
    steps = np.diff(it.numbers)
    advises = own <= {0.0, 1.0, *(outcomes if kind == "symbols" else ())} and not it.never_repeats
    if it.is_whole and not advises and re.fullmatch(_KEY, it.name, re.IGNORECASE):
        return "an index, id or date, by its name"
    spread = truth.numbers.std() if truth and len(truth.numbers) else 0.0
    follows = truth and _error(it.values, truth.values) < spread / 2
    numbers_the_rows = it.position == 0 and it.numbers[:1].sum() < 2
    counts = (steps == 1).all() and (len(steps) > 3 or numbers_the_rows)
    rises = len(steps) > 8 and (steps > 0).all()
    if it.is_whole and len(steps) > 1 and (counts or rises) and not follows:
        return "numbers in order, as in an index or a date"
    return None


def _error(values: Floats, outcomes: Floats) -> float:
    errors = abs(values - outcomes)
    return float(errors[np.isfinite(errors)].mean()) if np.isfinite(errors).any() else np.inf


def _correlation(one: Floats, other: Floats) -> float:
    both = np.array([one, other])[:, np.isfinite(one + other)]
    return float(np.corrcoef(both)[0, 1]) if both.shape[1] > 3 and np.ptp(both, 1).all() else np.nan


def _doubts(
    experts: list[Column], truth: Column | None, kind: str, kept: set[int]
) -> dict[Column, str]:
    """The columns that do not look like the outcome, or in a matrix like the others, and why."""
    doubts, numeric = {}, [it for it in experts if len(it.numbers) > 2]
    if truth and kind == "symbols":
        known = set(truth.symbols)
        if not truth.is_text:
            known |= {0.0, 1.0}
        for it in (it for it in experts if len(it.symbols) > 2):
            if 4 * sum(symbol in known for symbol in it.symbols) < len(it.symbols):
                doubts[it] = "shares few symbols with the outcome"
    elif truth and len(y := truth.numbers) > 2 and numeric:
        middle, spread = np.median(y), y.std()
        biases = {it: abs(np.median(it.numbers) - middle) for it in numeric}
        errors = {it: _error(it.values, truth.values) for it in numeric}
        large_error, flat_error = max(3 * min(errors.values()), spread), abs(y - middle).mean()
        for it in numeric:
            better = [other for other in numeric[:50] if errors[other] < errors[it]]
            is_coarse = 2 * len(set(it.numbers)) <= len(set(y))
            is_coarse &= it.is_whole or np.ptp(it.numbers) == 0
            is_unrelated = _correlation(it.values.clip(y.min(), y.max()), truth.values) < 0.1
            sums = (it.values + other.values for other in [truth, *better])
            if biases[it] > max(3 * spread, abs(middle) / 2, 3 * min(biases.values())):
                doubts[it] = "is far from the outcome"
            elif better and is_coarse and errors[it] >= flat_error:
                doubts[it] = "takes few values, and does not follow the outcome"
            elif len(y) >= 30 and is_unrelated and errors[it] > large_error:
                doubts[it] = "does not rise and fall with the outcome"
            elif any(np.ptp(total) < 1e-9 < spread for total in sums):
                doubts[it] = "is the complement of another column"
    elif not truth and len(numeric) > 2:
        usual = np.median([abs(it.numbers).max() for it in numeric])
        large = (it for it in numeric if it.is_whole and np.median(it.numbers) > 10 * usual > 0)
        doubts = dict.fromkeys(large, "is far larger than the others")
    return {it: why for it, why in doubts.items() if it.position not in kept}


def _backwards(cells: Cells, labels: list[Column]) -> Column | None:
    """The column of dates, if there is one and none is in order."""
    if cells.index_runs_backwards:
        fix = "give table.sort_index(), or table.reset_index(drop=True) to play it as it stands"
        raise InDoubt(f"the dates in the table's index do not run forwards; {fix}")
    timed = r"(?i)(.*[ _])?(date|time|timestamp)|year|day|week|round|step"
    dated = [it for it in labels if _is_dated(it) or (it.is_whole and re.fullmatch(timed, it.name))]
    dated = [it for it in dated if it.is_text or it.never_repeats or "date" in folded(it.name)]
    for column in (it.position for it in dated):
        ways = readings(cells, column, cells.fetch(key_codes(cells, [column]))[1])
        if any((np.diff(it.ranks[it.ranks >= 0]) >= 0).all() for it in ways):
            return None
    return max(dated, key=lambda it: len(set(it.symbols)), default=None)


def _refuse_doubts(
    cells: Cells, given: Meaning, doubts: dict[Column, str], dates: Column | None
) -> None:
    causes = [f"column {it.name!r} may not be an expert: it {why}" for it, why in doubts.items()]
    choices = ["to use such a column, name it in --keep"] if doubts else []
    if dates:
        causes.append(f"the dates in {dates.name!r} do not run forwards")
        choices.append("to play the rows as they stand, name the dates in --ignore")
    if causes:
        ignore = [*given.ignore, *(it.name for it in doubts if it is not dates)]
        command = given.command(ignore=ignore, round=[dates.name] if dates else given.round)
        raise InDoubt(f"{cells.title}: {'; '.join(causes)}. Run `{command}`; {'; '.join(choices)}")


def _refuse_long(
    cells: Cells,
    given: Meaning,
    truth: Column | None,
    experts: list[Column],
    labels: list[Column],
    keyed: list[int],
) -> None:
    """In a long table one label names the expert, and the others a round with several rows."""
    if len(experts) > 3 or not 1 < len(labels) + len(keyed) < 20:
        return
    rows = f"(from cells limit {_ROWS_TESTED})" if len(experts) > 1 else "cells"

    def count(*columns: int) -> int:
        key = f"distinct [{', '.join(map(cells.text, columns))}]" if columns else "*"
        return int(cells.query(f"select count({key}) from {rows} where {filled}")[0][0])

    filled = f"{cells.text(labels[0].position if labels else keyed[0])} <> ''"
    sizes, total = {at: count(at) for at in [*keyed, *(it.position for it in labels)]}, count()
    dated = {it.position for it in labels if _is_dated(it)}
    is_wide = len(experts) > 1 or (experts and any(sizes[at] == total for at in dated))
    repeating = [at for at, size in sizes.items() if 1 < size < total]
    namers = [it for it in labels if it.position in repeating]
    for by in sorted(namers, key=lambda it: (_is_dated(it), sizes[it.position], -it.position)):
        key = [at for at in repeating if count(at, by.position) > sizes[by.position]]
        if not key or 1.5 * count(*key) > total or (is_wide and not by.is_text):
            continue
        has_one_outcome = truth and count(*key, truth.position) == count(*key)
        if not experts and truth:  # what was named as the outcome is the advice
            changes = {"value": truth.name, "truth": "TRUTH.csv", "outcome": "COLUMN"}
        elif experts and (has_one_outcome if truth else len(experts) == 1):
            changes = {"value": experts[0].name}
        else:
            continue
        round = [cells.name(at) for at in sorted(key, key=lambda at: at not in dated)]
        where = "" if experts else ", where that file and column hold the right answers"
        raise InDoubt(
            f"{cells.title} looks long, with a row for each {by.name!r} in each round. Run "
            f"`{given.command(round=round, by=by.name, **changes)}`{where}; "
            "if each row is a round, name its experts in --expert"
        )
