"""A replay's results, as objects, JSON, text and a table of rounds."""

import textwrap
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..output.files import ROUNDS
from ..output.text import PAGE_WIDTH, bound_cell, is_formula, number, table, visible
from .baselines import MAX_MIXTURE_EXPERTS, Baselines
from .dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """One learner's totals, in the data's own units.

    For forecasts, `loss` is that of following one expert drawn from the weights, and `error` is
    the typical error of the weighted mean. `divisor` is what the last losses were divided by.
    `weights`, `predictions` and `paid` have a row per round, if the replay recorded them, and
    `pending` the weights and the draw for each row with no outcome. `bound_claimed` says that the
    bounds are a plug-in's own claims.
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
    weights: NDArray[Any] | None = field(default=None, repr=False)
    predictions: NDArray[Any] | None = field(default=None, repr=False)
    paid: NDArray[Any] | None = field(default=None, repr=False)
    pending: list[Any] = field(default_factory=list, repr=False)
    bound_claimed: bool = False


@dataclass(frozen=True, repr=False)
class Replay:
    """`replay["hedge"]` is a learner's Score. `skipped` gives the reason for each one missing."""

    data: Dataset
    scores: dict[str, Score]
    skipped: dict[str, str]
    experts: dict[str, dict[str, float]]  # each one's `rounds`, `loss` and `error`
    baselines: Baselines | None
    gradient: bool

    def __getitem__(self, learner: str) -> Score:
        return self.scores[learner]

    def as_dict(self) -> dict[str, Any]:
        source, arrays = self.data.source, ("weights", "predictions", "paid", "pending")
        size = {"experts": len(self.data.experts), "rounds": self.data.rounds}
        return {
            "matches": [
                {"adversary": source, **size, "repeats": 1}
                | {name: value for name, value in vars(score).items() if name not in arrays}
                for score in self.scores.values()
            ],
            "verdicts": [
                {"learner": name, **size, "verdict": score.verdict, "witness": source}
                for name, score in self.scores.items()
            ],
            "skipped": self.skipped,
            "table": self.data.as_dict(),
            "experts": self.experts,
            "baselines": self.baselines and asdict(self.baselines),
            "gradient": self.gradient,
        }

    def __repr__(self) -> str:
        parts = [_wrapped(self.data.describe()), self._totals()]
        for spec in next(iter(self.scores.values())).measures:
            rows = [
                [it.learner, number(it.measures[spec]), _bound(it, it.measure_bounds[spec])]
                for it in self.scores.values()
            ]
            parts.append(table(["learner", f"{spec} regret", "bound"], rows, left=1))
        if any(self.data.gaps):
            ranked = sorted(self.experts.items(), key=lambda it: -it[1]["rounds"])[:50]
            rows = [[name, *(f"{figure:.7g}" for figure in it.values())] for name, it in ranked]
            header = ["expert", "rounds answered", "own loss", "own error"]
            parts.append(table(header, rows, left=1))
        if self.baselines:
            parts.append(self._errors(self.baselines))
        notes = [f"Skipped {reason}." for reason in self.skipped.values()]
        if scaled := [name for name, score in self.scores.items() if score.divisor != 1]:
            notes.append(
                f"For {', '.join(scaled)}, each round's losses were divided by the largest so far, "
                "or by --scale (default 1) if larger. All figures are in the data's own units."
            )
        if not all(score.verdict for score in self.scores.values()):
            notes.append("The losses outgrew the scale, so there is no verdict; --scale sets it.")
        return "\n\n".join(filter(None, [*parts, _wrapped(notes)]))

    def _totals(self) -> str:
        header = ["learner", "verdict", "best expert", "loss", "best loss", "regret", "bound"]
        rows = [
            [it.learner, it.verdict or "-", it.best_expert]
            + [number(value) for value in (it.loss, it.best_expert_loss, it.regret)]
            + [_bound(it, it.bound)]
            for it in self.scores.values()
        ]
        return table(header, rows, left=3)

    def _errors(self, base: Baselines) -> str:
        how = ", learnt on the gradient" if self.gradient else ""
        errors = {f"weighted mean of {name}{how}": it.error for name, it in self.scores.items()}
        mixture = "best fixed mixture, in hindsight"
        if base.best_mixture_weights is None:
            mixture = f"best fixed mixture (needs n <= {MAX_MIXTURE_EXPERTS})"
        errors[f"best expert, {base.best_expert}"] = base.best_expert_error
        errors |= {"plain mean": base.plain_mean_error, mixture: base.best_mixture_error}
        rows = [[name, "-" if it is None else f"{it:.7g}"] for name, it in errors.items()]
        return table(["forecast", base.metric], rows, left=1)

    def frame(self) -> "pd.DataFrame":
        """A row per learner and round: the prediction, its expected loss and the weights used."""
        import pandas as pd

        data, pending, frames = self.data, self.data.pending, []
        names = np.array([*(data.symbols or data.experts), "", ""], object)  # K is at least 2
        order = np.argsort(np.r_[data.places, pending.places])
        blank = np.full(len(pending.rows), np.nan)
        for score in self.scores.values():
            if score.weights is None or score.predictions is None or score.paid is None:
                raise InputError("the rounds were not kept; call replay with record=True")
            answers = [it or (np.full(len(data.experts), np.nan), -1) for it in score.pending]
            weights = np.vstack([score.weights, *(it[0] for it in answers)])
            columns: dict[str, Any] = {"row": np.r_[data.rows, pending.rows]}
            if data.kind == "forecasts":
                means = (weights[data.rounds :] * np.nan_to_num(pending.values)).sum(axis=1)
                columns["outcome"] = np.r_[data.outcomes, blank]
                columns["prediction"] = np.r_[score.predictions, means]
            else:
                if data.symbols:
                    columns["outcome"] = names[np.r_[data.outcomes, [-1] * len(blank)].astype(int)]
                draws = np.r_[score.predictions, [it[1] for it in answers]]
                columns["prediction"] = names[draws.astype(int)]
            columns["loss"] = np.r_[score.paid, blank]
            columns |= {f"weight_{k}": it for k, it in zip(data.experts, weights.T, strict=True)}
            frames.append(pd.DataFrame({"learner": score.learner} | columns).take(order))
        return pd.concat(frames, ignore_index=True)

    def write(self, path: str | Path) -> None:
        """Write `frame()` as CSV, with text that a spreadsheet would run made inert."""
        rounds = self.frame()
        for name in rounds.select_dtypes(exclude="number"):
            rounds[name] = rounds[name].map({it: _inert(it) for it in rounds[name].unique()})
        with ROUNDS.draft(path) as draft:
            rounds.to_csv(draft, index=False)


def _bound(score: Score, bound: float | None) -> str:
    return "-" if bound is None else bound_cell(bound, score.bound_claimed)


def _inert(text: str) -> str:
    risky = is_formula(text) and not text[1:].replace(".", "", 1).isdigit()
    return f"'{text}" if risky else text


def _wrapped(lines: list[str]) -> str:
    return "\n".join(
        textwrap.fill(visible(line), PAGE_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    )
