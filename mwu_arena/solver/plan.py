"""Which game is to be solved, and which of its states a table has to hold."""

import math
import sys
from bisect import bisect_left
from dataclasses import dataclass
from numbers import Real

from ..core.game import GAMES, MAX_EXPERTS, MAX_ROUNDS, whole_number
from ..errors import InputError, unknown

DEFAULT_ERROR = 1e-7  # Six good decimals; rounding allows it for any stop of 2e-5 or more.
ROUNDING = 1e-12  # Well above what one round of float arithmetic adds to a value.
UNSEEN = 1e-14  # An error that is lost in the rounding of the value itself.
_LEAST_STOP = 1e-15  # below it, 1 - stop is hardly a float of its own


@dataclass(frozen=True)
class Plan:
    """The states of a table: a layer for each number of rounds left, from 0 to `rounds`.

    A state is the experts' gaps behind the leader, sorted. With a `budget` it is their sorted
    totals instead, and there is a single layer.
    """

    game: str
    experts: int
    deterministic: bool = False
    rounds: int = 0
    spread: int = 0
    """The widest gap in the top layer."""
    out_at: int = 0
    """An expert this far behind is out of the game, however many rounds are left."""
    budget: bool = False
    stop: float = 0.0
    fractions: bool = False
    keep: bool = False
    """Whether every layer is kept, or only the top two."""
    symbols: int = 2
    anytime: bool = False
    """Whether the adversary may stop after any round t, for `price` times sqrt(t)."""
    price: float = 0.0
    stride: int = 0
    """If not 0, every layer with a multiple of so many rounds left is kept, and the last block."""

    @property
    def camps(self) -> int:
        """The most camps worth making. A third never gains against a one-hot announcement."""
        return 2 if self.deterministic else max(min(self.symbols, self.experts), 2)

    def cap(self, left: int) -> int:
        """The largest entry of a state. A gap of `left` already puts an expert out."""
        if self.budget:
            return self.out_at
        return min(left, self.out_at, self.spread + self.rounds - left)

    @property
    def widest(self) -> int:
        """The number of the layer with the most states."""
        return min(self.rounds, (self.rounds + self.spread) // 2)

    @property
    def error(self) -> float:
        """How far below the truth the values can be, at any state, if far experts are dropped.

        An optimal adversary is balanced, so the difference of two experts' totals is a martingale
        with steps of at most 1. Dropping an expert g behind thus costs at most what a simple random
        walk gains beyond g before the stop, and at most n - 1 experts are dropped. With g = 0 the
        same bounds the value itself, and so what the rounds after the last layer can add.
        """
        if self.anytime and self.out_at <= self.rounds / 2:
            return _cost_of_dropping(self.experts, self.rounds, self.out_at)
        if not self.stop:
            return 0.0
        gain, decay = _random_walk(self.stop)
        cut_off = decay**self.out_at + (1 - self.stop) ** self.rounds
        return (self.experts - 1) * gain * cut_off + ROUNDING / self.stop


def make_plan(
    experts: int,
    game: str,
    rounds: int | None,
    budget: int | None,
    stop: float | None,
    deterministic: bool,
    fractions: bool,
    keep: bool,
    error: float,
    symbols: int,
    anytime: bool,
    max_gap: int | None,
) -> Plan:
    """Check the arguments of `solve` and choose the states that its answer needs."""
    experts = whole_number("experts", experts, 1)
    if game not in GAMES:
        raise unknown("game", game, GAMES)
    if sum(end is not None for end in (rounds, budget, stop)) != 1:
        raise InputError("say how the game ends: give exactly one of rounds, budget and stop")
    if deterministic and (game == "losses" or stop is not None):
        raise InputError(
            "deterministic learners are solved in the advice game with rounds or a budget; "
            "choose that, or leave out deterministic"
        )
    if whole_number("symbols", symbols, 2) > 2 and game == "losses":
        raise InputError("the losses game has no symbols; leave them out")
    if anytime and rounds is None:
        raise InputError("anytime compares the regret with sqrt(t) up to a last round; give rounds")
    if anytime and fractions:
        raise InputError("the anytime game has an irrational value; leave out fractions")
    if max_gap is not None and (deterministic or not anytime):
        raise InputError("max_gap goes with anytime, and not with deterministic; leave it out")
    spread = 0
    if rounds is not None:
        layers = out_at = whole_number("rounds", rounds, 1 if anytime else 0)
        if anytime and not deterministic and layers <= MAX_ROUNDS and experts <= MAX_EXPERTS:
            out_at = widest_gap(experts, layers)
        if max_gap is not None:
            out_at = min(out_at, whole_number("max_gap", max_gap, 1))
    elif budget is not None:
        layers, out_at = 0, whole_number("budget", budget, 0) + 1
    else:
        if fractions:
            raise InputError("a geometric horizon has an irrational value; leave out fractions")
        layers, out_at = _truncation(whole_number("experts", experts, 1, MAX_EXPERTS), stop, error)
        spread = out_at
    return Plan(
        game=game,
        experts=experts,
        deterministic=bool(deterministic),
        rounds=layers,
        spread=spread,
        out_at=out_at,
        budget=budget is not None,
        stop=float(stop or 0),
        fractions=bool(fractions),
        keep=bool(keep) and stop is None,
        symbols=int(symbols),
        anytime=bool(anytime),
    )


def _cost_of_dropping(experts: int, rounds: int, gap: int) -> float:
    """As in `Plan.error`, with Chernoff's bound on what a walk of known length gains beyond g."""
    return (experts - 1) * rounds / (math.e * gap) * math.exp(-(gap**2) / (2 * rounds))


def widest_gap(experts: int, rounds: int) -> int:
    """The least gap at which dropping an expert changes no digit, in so many rounds."""

    def is_enough(gap: int) -> bool:
        return _cost_of_dropping(experts, rounds, gap) <= UNSEEN

    return 1 + bisect_left(range(1, rounds), True, key=is_enough)


def _random_walk(stop: float) -> tuple[float, float]:
    """A stopped simple random walk S has E max(S - g, 0) = gain * decay**g."""
    root = math.sqrt(stop * (2 - stop))
    return (1 - stop) / (2 * root), (1 - stop) / (1 + root)


def _truncation(experts: int, stop: object, error: object) -> tuple[int, int]:
    """The rounds and the gap at which cutting the game off costs at most `error`."""
    if isinstance(stop, bool) or not isinstance(stop, Real) or stop <= 0 or not stop <= 1:
        raise InputError(f"stop is a probability above 0 and at most 1, not {stop!r}")
    if stop < _LEAST_STOP:
        raise InputError(f"rounding would swamp the value; raise stop to {_LEAST_STOP:g} or more")
    chance = float(stop)
    floor = 2 * ROUNDING / chance
    if not isinstance(error, Real) or error < floor or not error <= sys.float_info.max:
        raise InputError(
            f"with stop={chance:g}, rounding allows an error of {floor:.2g} or more, "
            f"not {error!r}; raise error or stop"
        )
    gain, decay = _random_walk(chance)
    allowed = float(error) / 4
    if (experts - 1) * gain <= allowed:
        return 1, 1
    shrink = math.log(allowed / ((experts - 1) * gain))
    return math.ceil(shrink / math.log1p(-chance)), math.ceil(shrink / math.log(decay))
