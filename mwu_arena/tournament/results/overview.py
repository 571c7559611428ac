"""A study of several sizes as one table, learners by sizes, and how to read it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ...output.text import PAGE_WIDTH, listing, table, visible
from .scores import Score, SizeScore, scored_sizes
from .standings import Standings
from .summary import Size, grouped
from .verdicts import Verdict

_LEAST_LABEL_WIDTH = 16  # a label folded narrower is hard to read
_GAP = 2  # between the columns of a `table`


class _Column(NamedTuple):
    above: str
    heading: str
    cells: list[str]

    @property
    def width(self) -> int:
        return _GAP + max(map(len, [self.above, self.heading, *self.cells]))


def sizes(results: Standings) -> list[Size]:
    return list(product(results.study.experts, results.study.rounds))


def _figure(score: Score | SizeScore | None, decimals: int) -> str:
    if score is None or score.value is None:
        return "-"
    return f"{'~' if score.sampled else ''}{score.value:.{decimals}f}"


def _marked(verdict: Verdict | None, initial: bool) -> str:
    if verdict is None:
        return ""
    word = verdict.verdict[0] if initial else verdict.verdict
    if verdict.could_be:
        return f"{word}?"
    return f"{word}*" if verdict.evidence == "proved" else word


def _columns(results: Standings, initials: bool = False) -> list[_Column]:
    """The labels, the scores, and a column for each size."""
    scores = results.scores
    judged = {(it.learner, it.experts, it.rounds): it for it in results.verdicts}
    columns = [
        _Column("", "learner", [visible(it.learner, keep="") for it in scores]),
        _Column("", "score", [_figure(it, 3) for it in scores]),
    ]
    for n, rounds in sizes(results):
        words = [_marked(judged.get((it.learner, n, rounds)), initials) for it in scores]
        figures = [_figure(it.by_size.get((n, rounds)), 2) for it in scores]
        width = max(map(len, words))
        cells = [f"{it} {word:{width}}" for it, word in zip(figures, words, strict=True)]
        columns.append(_Column(f"n={n}", f"T={rounds}", cells))
    return columns


def score_table(results: Standings) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, for a page of any width."""
    columns = _columns(results)
    header = [f"{it.above} {it.heading}".strip() for it in columns]
    return header, [list(map(str.strip, row)) for row in _rows(columns)]


def _rows(columns: list[_Column]) -> list[tuple[str, ...]]:
    return list(zip(*(it.cells for it in columns), strict=True))


def score_text(results: Standings) -> Iterator[str]:
    """The table. If the page is too narrow, verdicts are initials, and then sizes go on below."""
    initials = sum(it.width for it in _columns(results)) - _GAP > PAGE_WIDTH
    labels, *others = _columns(results, initials)
    room = PAGE_WIDTH - min(labels.width - _GAP, _LEAST_LABEL_WIDTH)
    blocks: list[list[_Column]] = [[]]
    for column in others:
        if sum(it.width for it in [*blocks[-1], column]) > room:
            blocks.append([])
        blocks[-1].append(column)
    for block in blocks:
        shown = [labels, *block]
        header, above = [it.heading for it in shown], [it.above for it in shown]
        yield table(header, _rows(shown), left=1, above=above)
    if initials:
        words = sorted({it.verdict for it in results.verdicts})
        yield f"Verdicts: {', '.join(f'{word[0]} = {word}' for word in words)}."


def notes(results: Standings) -> Iterator[str]:
    """All that a reader of the table must know, once for all sizes."""
    is_usual = results.study.sight == "state" and results.study.game_of(1, 1).tells_all
    yardstick = ", and tuned Hedge's bound is 1" if is_usual else ""
    yield (
        "A cell has the worst regret found over B/sqrt(8), and the verdict. The score is the "
        f"geometric mean over sizes. Less is better{yardstick}."
    )
    yield from _evidence(results.verdicts)
    if any(it.sampled for it in results.scores):
        yield "~ This regret depends on the learner's coins, so it is an estimate and no bound."
    if any(match.signed for match in results.matches):
        yield "Signed losses are mapped to [0, 1] in this table."
    scored = scored_sizes(results.matches)
    if scored and len(scored) < len(sizes(results)):
        yield "The score leaves out n=1, where B is 0, and any size at which nothing was played."
    for obstacle, scores in grouped(results.scores, lambda it: it.obstacle).items():
        if obstacle:
            yield f"No score for {listing(it.learner for it in scores)}: {obstacle}."


def _evidence(verdicts: list[Verdict]) -> Iterator[str]:
    def learners(evidence: str) -> str:
        return listing(it.learner for it in graded if it.evidence == evidence)

    graded = [it for it in verdicts if it.verdict not in ("too-short", "incomplete")]
    if learners("proved"):
        yield "* It is proved that no adversary gives a worse verdict."
    if learners("attacked"):
        yield "Where attack played, a verdict with no * is the worst it found, which is no proof."
    if names := learners("pool"):
        yield (
            f"For {names}, a verdict with no * holds against the listed adversaries only, "
            "as attack did not play."
        )
    if any(it.could_be for it in verdicts):
        yield "? A 95% interval straddles a threshold of the verdict; more repeats narrow it."
    unproved = [it for it in graded if it.evidence != "proved"]
    if names := listing(it.learner for it in unproved if it.match and it.match.sampled):
        yield f"For {names}, a verdict with no * rests on a sample of the learner's coins."
    if any(it.verdict == "too-short" for it in verdicts):
        yield "A match is too short to tell m* from 2m* unless n > 1 and T > 2B."
    yield from dict.fromkeys(it.proviso for it in verdicts if it.declared_traits)
