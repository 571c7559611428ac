"""Tournaments: every learner against every adversary, and a verdict for each learner.

Start with `runner`, which is `run` and `load`. It resolves a `study`, has `running` play it into a
`tally` for each match, keeps those in the `store`, and reads them as `results`.
"""

from .results.results import Results
from .results.summary import Match
from .results.verdicts import Verdict
from .runner import load, run

__all__ = ["Match", "Results", "Verdict", "load", "run"]
