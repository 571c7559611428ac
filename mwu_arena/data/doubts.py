"""Refuses a table that cannot mean what it was read as. What it does mean, the user must say."""

import re
from collections.abc import Iterator

import numpy as np

from .cells import Cells
from .dataset import Dataset
from .keys import key_codes, readings
from .meaning import Meaning
from .roles import ROWS_COUNTED, Roles, mean_error
from .sample import Column
from .spelling import folded

_NAME_THEM = "name the experts in --expert"
_MUCH = 0.1  # of all advice; a stray answer or a rare class has less
_EXTENSION = r"(?<=[^\W_])(?!(?<=\d)[.,]\d)[\W_]+(?=[^\W_])"  # in ann-lo, but not a10 or a1.5


def about_columns(cells: Cells, given: Meaning, roles: Roles) -> Iterator[str]:
    """What the first rows call into doubt, each with the flag that settles it."""
    named, truth = roles.outcome is not None and not str(given.outcome).isdigit(), roles.outcome
    recurring = [it.name for it in roles.columns if it.name in it.cells]
    if not named and 2 * len(recurring) > len(roles.columns) and not "".join(recurring).isdigit():
        yield "its first line recurs below, as no header would; give --no-header, or mend that"
    for it, why in _unlike_advice(roles):
        yield f"column {it.name!r} {why}; {_NAME_THEM}, or the column in --keep or --ignore"
    if truth and 1 < len(roles.unnamed) == len(roles.experts) < 4 and _is_long(cells, given, roles):
        yield f"it has several rows for each outcome; give --by and --value, or {_NAME_THEM}"
    if not given.round and cells.index_runs_backwards:
        fix = "give table.sort_index(), or table.reset_index(drop=True) to play it as it stands"
        yield f"the dates in its index do not run forwards; {fix}"
    dated = [] if given.round else [it for it in roles.labels if it.tells_time]
    if dated and not any(_runs_forwards(cells, it.position) for it in dated):
        fix = "give --round to sort the rows, or --ignore the dates to play them as they stand"
        yield f"the dates in {', '.join(repr(it.name) for it in dated)} do not run forwards; {fix}"


def about_rounds(data: Dataset, given: Meaning, roles: Roles) -> Iterator[str]:
    """The same for the rounds as they were read."""
    is_long, answers = given.by is not None, data.values.size - sum(data.gaps)
    unnamed = {it.name for it in roles.unnamed}
    unnamed = {*data.experts} if is_long and not given.expert else unnamed & {*data.experts}
    if len(data.experts) == 1 and unnamed:
        yield f"{data.experts[0]!r} would be the only expert; if that is meant, name it in --expert"
    if len(data.experts) > 1 and answers == data.rounds and not roles.is_witness:
        fix = "give --round only what they share" if is_long else "give --round, --by and --value"
        yield f"no two experts ever answer in the same round; {fix}, or one alone in --expert"
    if len(data.symbols) > 2 and None not in given.abstentions and not roles.is_witness:
        yield from _never_right(data, answers)
    positions = {folded(name): at for at, name in enumerate(data.experts)}
    for name in sorted(map(folded, unnamed)):
        for stem in (name[: it.start()] for it in re.finditer(_EXTENSION, name)):
            if stem in positions:
                long, short = (data.values[:, positions[it]] for it in (name, stem))
                gaps = (long - short)[~np.isnan(long)]
                is_bound = data.kind == "forecasts" and ((gaps >= 0).all() or (gaps <= 0).all())
                if is_bound or not is_long:  # among many firms, some share a name
                    longer, shorter = (data.experts[positions[it]] for it in (name, stem))
                    yield f"{longer!r} extends the name {shorter!r}, as intervals do; {_NAME_THEM}"


def _never_right(data: Dataset, answers: int) -> Iterator[str]:
    unseen = np.bincount(data.outcomes, minlength=len(data.symbols)) == 0
    if unseen.any():
        counts = np.bincount(data.values[data.values >= 0], minlength=len(unseen))
        shares = unseen * counts / answers
        if shares.max() > max(_MUCH, 1 / data.rounds):  # few rounds may lack a symbol by chance
            yield (
                f"{shares.max():.0%} of the advice is {data.symbols[shares.argmax()]!r}, which the "
                "outcome never is; give --abstain the symbol that means no advice, or NA for none"
            )


def _unlike_advice(roles: Roles) -> Iterator[tuple[Column, str]]:
    """The columns that do not look like the outcome or, in a matrix, like the others."""
    truth, numeric = roles.outcome, [it for it in roles.unnamed if len(it.numbers) > 2]
    if truth and roles.kind == "symbols":
        known = truth.distinct if truth.is_text else truth.distinct | {0.0, 1.0}
        for it in roles.unnamed:
            if len(it.symbols) > max(2, 4 * sum(symbol in known for symbol in it.symbols)):
                yield it, "shares few symbols with the outcome; if one is no advice, give --abstain"
    elif truth and len(y := truth.numbers) > 2 and numeric:
        middle, errors = np.median(y), {it: mean_error(it, truth) for it in numeric}
        biases = {it: abs(np.median(it.numbers) - middle) for it in numeric}
        far = max(3 * y.std(), abs(middle) / 2, 3 * min(biases.values()))
        large_error = max(3 * min(errors.values()), y.std())
        for it in numeric:
            better = [other for other in numeric[:50] if errors[other] < errors[it]]
            is_coarse = 2 * len(it.distinct) <= len(truth.distinct)
            is_coarse &= it.is_whole or len(it.distinct) == 1
            if biases[it] > far:
                yield it, "is far from the outcome"
            if better and is_coarse and errors[it] >= abs(y - middle).mean():
                yield it, "takes few values, and does not follow the outcome"
            if len(y) >= 30 and errors[it] > large_error and _correlation(it, truth) < 0.1:
                yield it, "does not rise and fall with the outcome"
            if any(np.ptp(it.values + other.values) < 1e-9 < y.std() for other in [truth, *better]):
                yield it, "is the complement of another column"
    elif not truth and len(numeric) > 2:
        usual = np.median([abs(it.numbers).max() for it in numeric])
        large = (it for it in numeric if it.is_whole and np.median(it.numbers) > 10 * usual > 0)
        yield from ((it, "is far larger than the others") for it in large)


def _correlation(column: Column, truth: Column) -> float:
    one, other = column.values.clip(truth.numbers.min(), truth.numbers.max()), truth.values
    both = np.array([one, other])[:, np.isfinite(one + other)]
    return float(np.corrcoef(both)[0, 1]) if both.shape[1] > 3 and np.ptp(both, 1).all() else np.nan


def _runs_forwards(cells: Cells, column: int) -> bool:
    ways = readings(cells, column, cells.fetch(key_codes(cells, [column]))[1], None, "check")
    return any((np.diff(it.ranks[it.ranks >= 0]) >= 0).all() for it in ways)


def _is_long(cells: Cells, given: Meaning, roles: Roles) -> bool:
    """Whether rows that differ in only one text label always have the same outcome."""
    labels = [it.position for it in roles.labels] + [*map(cells.find, given.round or ())]
    texts = [it.position for it in roles.labels if it.is_text]
    if not (roles.outcome and texts and 1 < len(labels) < 20):
        return False

    def count(*columns: int) -> int:
        key = f"distinct [{', '.join(map(cells.text, columns))}]" if columns else "*"
        rows = f"(from cells limit {ROWS_COUNTED}) where {cells.text(labels[0])} <> ''"
        return int(cells.query(f"select count({key}) from {rows}")[0][0])

    total, sizes = count(), {at: count(at) for at in labels}
    repeating = [at for at in labels if 1 < sizes[at] < total]
    for by in set(texts) & set(repeating):
        key = [at for at in repeating if count(at, by) > sizes[by]]
        if key and count(*key, roles.outcome.position) == count(*key) <= total / 1.5:
            return True
    return False
