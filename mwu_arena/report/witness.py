"""A picture of one sequence."""

import numpy as np
from matplotlib.figure import Figure

from ..core.players import Floats
from ..errors import names_typos
from ..search.witness import Witness
from .style import BLUE, MUTED, VERMILION, Chart, folded, in_house_style

_MOST_COLUMNS = 1000  # more than the picture has pixels across


@in_house_style
@names_typos
def plot_witness(witness: Witness) -> Figure:
    """Each expert's losses and weights over the rounds, and m against m* and 2m*."""
    match, n, rounds = witness.transcript(), witness.experts, witness.rounds
    title = f"{folded(witness.learner, 80)}; n = {n}, T = {rounds}, regret {match.regret:.5g}"
    if unusual := witness.unusual_settings():
        title += f"\n{unusual}"
    chart = Chart(title, 5.5, layout="constrained")
    *strips, totals = chart.subplots(3, sharex=True, height_ratios=(1, 1, 1.6))
    shown = [("loss", match.losses, "Oranges"), ("weight", match.weights, "Blues")]
    for axes, (name, values, colours) in zip(strips, shown, strict=True):
        scale = {"vmin": min(values.min(), 0), "vmax": 1, "cmap": colours}
        extent = (0, rounds, n - 0.5, -0.5)
        image = axes.imshow(
            _thinned(values).T, aspect="auto", interpolation="none", extent=extent, **scale
        )
        chart.colorbar(image, label=name, aspect=8, pad=0.01)
        axes.set_ylabel("expert")
        axes.locator_params(axis="y", integer=True)
    best = np.append(0, match.losses.cumsum(axis=0).min(axis=1))
    totals.plot(np.append(0, match.paid.cumsum()), color=VERMILION, label="m")
    totals.plot(best, color=BLUE, label="m*")
    totals.plot(2 * best, color=MUTED, dashes=(5, 3), linewidth=0.9, label="2m*")
    totals.set(xlabel="round", ylabel="total loss")
    totals.legend()
    return chart


def _thinned(rows: Floats) -> Floats:
    """The means of runs of rounds, where there are more rounds than pixels."""
    starts = np.arange(0, len(rows), -(-len(rows) // _MOST_COLUMNS))
    return np.asarray(np.add.reduceat(rows, starts) / np.diff(starts, append=len(rows))[:, None])
