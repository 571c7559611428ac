"""What the methods of attack share: the learner, the game, the budget and what has been found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...core.game import Game
from ...core.plan import Plan
from ...core.players import Learner
from ...engine.seats import cost_of, is_compiled

# The default work for a method: about two seconds in Python, and a tenth of one in kernels,
_PLAIN_ROUNDS, _COMPILED_LOSSES = 2e5, 2e7
# but no less than the patterns and some pairs take, and no more than still finds anything.
_FEWEST_MATCHES, _MOST_MATCHES = 120, 1500
_WIDEST = 10**4  # with more experts a match is slow however short it is, so fewer are played
_USUAL_METHODS = 1.5  # the work of a whole attack, in that of one method


@dataclass
class Target:
    learner: Learner
    game: Game
    on_progress: Callable[[float], object]
    """It hears of the share of the work that is done, and may raise."""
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
    played: float = 0.0

    @property
    def losses(self) -> str:
        return "signed" if self.signed else "binary" if self.grid == 1 else "unit"

    @property
    def default_rounds(self) -> float:
        """How many rounds a method may play on the default budget."""
        return _default_rounds(self.learner, self.game)

    @property
    def has_cheap_lanes(self) -> bool:
        """Whether many matches side by side cost little more than one."""
        return is_compiled(self.learner) or cost_of(self.learner).shares_calls

    def count(self, rounds: float) -> None:
        """Note some rounds of play. The end is not known, so the share only nears 1."""
        self.played += rounds
        expected = usual_rounds(self.learner, self.game, self.budget)
        self.on_progress(self.played / (self.played + expected))


def usual_rounds(learner: Learner, game: Game, budget: float) -> float:
    """About how many a whole attack plays."""
    return _USUAL_METHODS * budget * _default_rounds(learner, game)


def _default_rounds(learner: Learner, game: Game) -> float:
    n, rounds = game.experts, game.horizon
    work = _COMPILED_LOSSES / (n + 2) if is_compiled(learner) else _PLAIN_ROUNDS
    matches = min(max(work / rounds, _FEWEST_MATCHES), _MOST_MATCHES)
    return matches * rounds * min(_WIDEST / n, 1.0)


Method = Callable[[Target], Iterable[Plan]]
"""It proposes plans. With more budget it must propose them all again, or better ones."""
