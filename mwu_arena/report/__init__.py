"""A tournament's report: one HTML page, and each of its plots as a Matplotlib figure.

Start with `page`, which fills in page.html. `plots` draws a `selection` of the matches in one
`style`, and `witness` draws a single sequence.
"""

from .page import write_report
from .plots import plot_heatmap, plot_regret, plot_verdicts, plot_weights
from .witness import plot_witness

__all__ = [
    "plot_heatmap",
    "plot_regret",
    "plot_verdicts",
    "plot_weights",
    "plot_witness",
    "write_report",
]
