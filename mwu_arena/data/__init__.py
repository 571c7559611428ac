"""Real data as an adversary: tables of symbols, forecasts or losses.

Start with `replaying`, which plays learners against a `table` and gives `results` beside the
`baselines`. `reader` turns a file into the table's `dataset`: `cells` and `delimited` open it,
`roles` finds the experts from a `sample` and the `meaning` that the user gave, `keys` puts the
rounds in an `ordering`, and `doubts` refuses what cannot be meant.
"""

from .dataset import Dataset
from .replaying import replay
from .results import Replay, Score
from .table import Table

__all__ = ["Dataset", "Replay", "Score", "Table", "replay"]
