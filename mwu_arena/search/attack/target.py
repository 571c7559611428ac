"""What the methods of attack share: the learner, the game, the budget and what has been found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...core.game import Game
from ...core.plan import Plan
from ...core.players import Learner

OnProgress = Callable[[int], None]


@dataclass
class Target:
    learner: Learner
    game: Game
    on_progress: OnProgress
    budget: float
    """A multiple of the default work."""
    grid: int | None
    """Losses are multiples of 1/grid, or with None any fractions."""
    signed: bool = False
    exact: bool = True
    """Whether the exhaustive search and the solved game may be used."""
    is_noisy: bool = False
    """Whether coins blur what a strategy is worth. The first method finds out."""
    most_regret: float = 0.0

    @property
    def losses(self) -> str:
        return "signed" if self.signed else "binary" if self.grid == 1 else "unit"


Method = Callable[[Target], Iterable[Plan]]
