"""What `replay` reports, as records of plain figures and as text."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from .text import PAGE_WIDTH, bound_cell, number, table, visible

MAX_MIXTURE_EXPERTS = 500  # the time to find the best mixture grows much faster than n


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What was read. `kind` is "symbols", "forecasts" or "losses"."""

    rounds: int
    source: str
    kind: str
    loss: str
    experts: list[str]
    outcome: str | None
    symbols: list[str]
    left_out: dict[str, str]
    gaps: list[int]  # the rounds that each expert sleeps
    together: int  # the most rows that have one key, and so are forecast together
    key: list[str]  # the columns of --round, then those of --together
    first_key_repeats: bool  # whether rounds with one value in the first are played in turn
    joined_on: list[str] | None  # the truth file's share of the key; empty if it pairs row by row
    rows_without_outcome: int
    rows_without_advice: int
    unused_truths: int
    lines_above_header: int
    has_header: bool

    def describe(self) -> list[str]:
        """What was read, a sentence at a time."""
        kind = {
            "symbols": f"symbols ({_listed(self.symbols)})",
            "forecasts": f"forecasts under {self.loss} loss",
            "losses": "a matrix of " + ("gains, negated" if self.loss == "gain" else "losses"),
        }[self.kind]
        lines = [f"Read {_count(self.rounds, 'round')} from {self.source} as {kind}."]
        if self.kind == "symbols" and self.symbols[-1][-1].isdigit() and len(self.symbols) > 2:
            lines.append("If these numbers are forecasts, give --loss absolute or --loss square.")
        if self.outcome is not None:
            lines.append(f"Outcome: {self.outcome}.")
        if self.joined_on is not None:
            how = f"on {_listed(self.joined_on)}" if self.joined_on else "row by row"
            lacking = " and ".join(it for it in self.key if it not in self.joined_on)
            copied = f"It has no column {lacking}, so every {lacking} gets the same outcome."
            lines.append(f"The truth is joined {how}. {copied if lacking else ''}".strip())
        lines.append(f"Experts ({len(self.experts)}): {_listed(self.experts)}.")
        if not self.has_header:
            lines.append("It has no header, so the experts are numbered.")
        if self.together > 1:
            lines.append(f"Rows with an equal key are forecast together, up to {self.together}.")
        if self.first_key_repeats:
            lines.append(
                f"Rounds are played by {', then '.join(self.key)}. Each learns from the outcomes "
                f"of all before it, even those with the same {self.key[0]}. To forecast those "
                f"together, give --together {self.key[1]} in place of --round {self.key[1]}."
            )
        if self.left_out:
            reasons = (f"{name} ({why})" for name, why in self.left_out.items())
            lines.append(f"Left out: {', '.join(reasons)}.")
        gaps = "Missing advice: {}. A sleeper is charged the learner's loss."
        counts = [
            (self.lines_above_header, "Skipped {} above the header.", "line"),
            (self.rows_without_outcome, "Not scored: {} with no outcome.", "row"),
            (self.unused_truths, "Not used: {} of the truth that no round matches.", "row"),
            (self.rows_without_advice, "Not scored: {} with no advice.", "row"),
            (sum(self.gaps), gaps, "cell"),
        ]
        return lines + [text.format(_count(count, noun)) for count, text, noun in counts if count]


@dataclass(frozen=True)
class Totals:
    """One learner's totals, in the data's own units.

    For forecasts, `loss` is that of following one expert drawn from the weights, and `error` is
    the typical error of the weighted mean. `divisor` is what the last losses were divided by.
    `bound_claimed` says that the bounds are a plug-in's own claims.
    """

    learner: str
    loss: float
    realized_loss: float
    best_expert: str
    best_expert_loss: float
    regret: float
    bound: float | None
    measures: dict[str, float]
    measure_bounds: dict[str, float | None]
    verdict: str | None
    error: float | None
    divisor: float
    final_weights: list[float] | None
    bound_claimed: bool


@dataclass(frozen=True)
class Baselines:
    """Root mean square errors under square loss, and mean absolute errors under absolute loss.

    `experts` holds each one's error in the rounds that it answered. The best has the least of those
    that answered at least half as often as any. In the mixture, the plain mean fills each gap.
    """

    metric: str
    experts: dict[str, float]
    best_expert: str
    best_expert_error: float
    plain_mean_error: float
    best_mixture_error: float | None
    best_mixture_weights: list[float] | None


def replay_text(
    data: Summary,
    scores: Mapping[str, Totals],
    skipped: dict[str, str],
    experts: dict[str, dict[str, float]],
    baselines: Baselines | None,
    gradient: bool,
) -> str:
    parts = [_wrapped(data.describe()), _totals(scores)]
    for spec in next(iter(scores.values())).measures:
        rows = [
            [it.learner, number(it.measures[spec]), _bound(it, it.measure_bounds[spec])]
            for it in scores.values()
        ]
        parts.append(table(["learner", f"{spec} regret", "bound"], rows, left=1))
    if any(data.gaps):
        ranked = sorted(experts.items(), key=lambda it: -it[1]["rounds"])[:50]
        rows = [[name, *(f"{figure:.7g}" for figure in it.values())] for name, it in ranked]
        header = ["expert", "rounds answered", "own loss", "own error"]
        parts.append(table(header, rows, left=1))
    if baselines:
        parts.append(_errors(scores, baselines, gradient))
    notes = [f"Skipped {reason}." for reason in skipped.values()]
    if scaled := [name for name, score in scores.items() if score.divisor != 1]:
        notes.append(
            f"For {', '.join(scaled)}, each round's losses were divided by the largest so far, "
            "or by --scale (default 1) if larger. All figures are in the data's own units."
        )
    if not all(score.verdict for score in scores.values()):
        notes.append("The losses outgrew the scale, so there is no verdict; --scale sets it.")
    return "\n\n".join(filter(None, [*parts, _wrapped(notes)]))


def _totals(scores: Mapping[str, Totals]) -> str:
    header = ["learner", "verdict", "best expert", "loss", "best loss", "regret", "bound"]
    rows = [
        [it.learner, it.verdict or "-", it.best_expert]
        + [number(value) for value in (it.loss, it.best_expert_loss, it.regret)]
        + [_bound(it, it.bound)]
        for it in scores.values()
    ]
    return table(header, rows, left=3)


def _errors(scores: Mapping[str, Totals], base: Baselines, gradient: bool) -> str:
    how = ", learnt on the gradient" if gradient else ""
    errors = {f"weighted mean of {name}{how}": it.error for name, it in scores.items()}
    mixture = "best fixed mixture, in hindsight"
    if base.best_mixture_weights is None:
        mixture = f"best fixed mixture (needs n <= {MAX_MIXTURE_EXPERTS})"
    errors[f"best expert, {base.best_expert}"] = base.best_expert_error
    errors |= {"plain mean": base.plain_mean_error, mixture: base.best_mixture_error}
    rows = [[name, "-" if it is None else f"{it:.7g}"] for name, it in errors.items()]
    return table(["forecast", base.metric], rows, left=1)


def _bound(score: Totals, bound: float | None) -> str:
    return "-" if bound is None else bound_cell(bound, score.bound_claimed)


def _wrapped(lines: list[str]) -> str:
    return "\n".join(
        textwrap.fill(visible(line), PAGE_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    )


def _count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 50 else [*names[:48], "...", names[-1]])
