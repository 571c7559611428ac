"""A replay's results, as objects, JSON, text and a table of rounds."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..errors import InputError
from ..output.files import ROUNDS
from ..output.replay import Baselines, Summary, Totals, replay_text
from ..output.text import is_formula
from .dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score(Totals):
    """One learner's totals and, if the replay recorded them, its rounds.

    `weights`, `predictions` and `paid` have a row per round, and `pending` the weights and the draw
    for each row with no outcome.
    """

    weights: NDArray[Any] | None = field(default=None, repr=False)
    predictions: NDArray[Any] | None = field(default=None, repr=False)
    paid: NDArray[Any] | None = field(default=None, repr=False)
    pending: list[Any] = field(default_factory=list, repr=False)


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
        source = self.data.source
        size = {"experts": len(self.data.experts), "rounds": self.data.rounds}
        return {
            "matches": [
                {"adversary": source, **size, "repeats": 1} | _part(score, Totals)
                for score in self.scores.values()
            ],
            "verdicts": [
                {"learner": name, **size, "verdict": score.verdict, "witness": source}
                for name, score in self.scores.items()
            ],
            "skipped": self.skipped,
            "table": _part(self.data, Summary),
            "experts": self.experts,
            "baselines": self.baselines and asdict(self.baselines),
            "gradient": self.gradient,
            "version": __version__,
        }

    def __repr__(self) -> str:
        return replay_text(
            self.data, self.scores, self.skipped, self.experts, self.baselines, self.gradient
        )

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
        rounds = pd.concat(frames, ignore_index=True)
        rounds.attrs["version"] = __version__
        return rounds

    def write(self, path: str | Path) -> None:
        """Write `frame()` and the version as CSV. Text that a spreadsheet would run is inert."""
        rounds = self.frame().assign(version=__version__)
        for name in rounds.select_dtypes(exclude="number"):
            risky = (it for it in rounds[name].unique() if is_formula(it))
            inert = {it: f"'{it}" for it in risky if not it[1:].replace(".", "", 1).isdigit()}
            rounds[name] = rounds[name].replace(inert)
        with ROUNDS.draft(path) as draft:
            rounds.to_csv(draft, index=False)


def _part(record: object, base: Any) -> dict[str, Any]:
    return {it.name: getattr(record, it.name) for it in fields(base)}
