"""The lower-bound lab: exact game values from `solver`, and learners' worst cases from `search`."""

from .search.exact.ratio import Ratio
from .search.witness import ClaimTest, Witness
from .search.worst_case import exploit
from .solver.rank import rank_regret
from .solver.size import Estimate
from .solver.solution import Solution, estimate, solve

__all__ = [
    "ClaimTest",
    "Estimate",
    "Ratio",
    "Solution",
    "Witness",
    "estimate",
    "exploit",
    "rank_regret",
    "solve",
]
