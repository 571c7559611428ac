"""What a learner is compared with: each expert, the mean forecast, and the best fixed mixture."""

import numpy as np

from ..compiled.jit import compiled
from ..core.players import Floats
from ..engine.forecasts import CODES, ZERO_ONE, cost, typical_error
from ..output.replay import MAX_MIXTURE_EXPERTS, Baselines
from ..solver.best_mixture import Forecasts, best_mixture
from .dataset import ASLEEP, Dataset


@compiled
def _add_up(values: Floats, outcomes: Floats, code: int, own: Floats, means: Floats) -> float:
    """Write each expert's loss and each round's plain mean. Return that mean's loss."""
    plain = 0.0
    for t in range(len(values)):
        total, awake = 0.0, 0
        for i, value in enumerate(values[t]):
            if value != ASLEEP if code == ZERO_ONE else value == value:
                own[i] += cost(code, value, outcomes[t])
                total, awake = total + value, awake + 1
        means[t] = total / awake
        plain += cost(code, means[t], outcomes[t])
    return plain


def compare(data: Dataset) -> tuple[dict[str, dict[str, float]], Baselines | None]:
    """Each expert's `rounds`, `loss` and `error` where it answered, and any baselines."""
    own, means = np.zeros(len(data.experts)), np.empty(data.rounds)
    plain = _add_up(data.values, data.outcomes, CODES[data.loss], own, means)
    counts = [data.rounds - missed for missed in data.gaps]
    records = {
        name: {"rounds": count, "loss": total, "error": typical_error(data.loss, total, count)}
        for name, total, count in zip(data.experts, own.tolist(), counts, strict=True)
    }
    if data.kind != "forecasts":
        return records, None
    errors, least = {name: it["error"] for name, it in records.items()}, max(counts) / 2
    best = min((it for it in errors if records[it]["rounds"] >= least), key=errors.__getitem__)
    weights = error = None
    if len(own) <= MAX_MIXTURE_EXPERTS:
        values = data.values
        values = np.where(np.isnan(values), means[:, None], values) if any(data.gaps) else values
        mixture, total = best_mixture(Forecasts(values, data.outcomes), data.loss == "square")
        weights, error = mixture.tolist(), typical_error(data.loss, total, data.rounds)
    metric = "RMSE" if data.loss == "square" else "MAE"
    plain = typical_error(data.loss, plain, data.rounds)
    return records, Baselines(metric, errors, best, errors[best], plain, error, weights)
