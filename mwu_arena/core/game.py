"""The settings of a match, and their limits."""

from dataclasses import dataclass
from numbers import Integral

from ..errors import CannotPlay, InputError, unknown

GAMES = ("advice", "losses")
SIGHTS = ("state", "draw")
FEEDBACKS = ("full", "bandit")
# Each range holds the ones before it. Only scale-free learners meet "unbounded" losses.
LOSS_RANGES = ("binary", "unit", "signed", "unbounded")

# Far above any real study, these turn a slip into a message and not into exhausted memory or time.
MAX_EXPERTS = 10**7
MAX_ROUNDS = 10**12  # kernels count rounds in floats, which are exact to 2**53
MAX_SYMBOLS = 10**4  # a table keeps its symbols in 16 bits
MAX_DELAY = 10**6
MAX_REPEATS = 10**8


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if number < low:
        raise InputError(f"{name} must be at least {low}, not {number}")
    if high is not None and number > high:
        raise InputError(f"{name}={number} is too large for memory or time; the limit is {high}")
    return number


@dataclass(frozen=True)
class Game:
    """What is played. `rounds` is None only in the online API, when no horizon is given.

    Under `bandit` feedback the learner is told only its draw and that expert's loss. What it is
    told arrives `delay` rounds late.

    `losses` (one of LOSS_RANGES) and `sleepy` (experts may miss rounds) are not settings: the
    engine fills them in from the adversary's traits before it starts the learner.
    """

    name: str = "advice"
    experts: int = 8
    rounds: int | None = 10_000
    symbols: int = 2
    sight: str = "state"
    losses: str = "signed"
    sleepy: bool = False
    feedback: str = "full"
    delay: int = 0

    def __post_init__(self) -> None:
        if self.name not in GAMES:
            raise unknown("game", self.name, GAMES)
        if self.sight not in SIGHTS:
            raise unknown("sight", self.sight, SIGHTS)
        if self.feedback not in FEEDBACKS:
            raise unknown("feedback", self.feedback, FEEDBACKS)
        if self.is_bandit and self.name != "losses":
            raise InputError("bandit feedback is for the losses game; set game to losses")
        limits = {"experts": (1, MAX_EXPERTS), "symbols": (2, MAX_SYMBOLS)}
        limits["delay"] = (0, MAX_DELAY)
        if self.rounds is not None:
            limits["rounds"] = (1, MAX_ROUNDS)
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))

    @property
    def horizon(self) -> int:
        """The number of rounds, for a player that cannot do without it."""
        if self.rounds is None:
            raise CannotPlay("it needs the horizon: give rounds, or set its rate yourself")
        return self.rounds

    @property
    def is_bandit(self) -> bool:
        return self.feedback == "bandit"

    @property
    def tells_all(self) -> bool:
        """Whether the learner is told every loss, and at once."""
        return not (self.is_bandit or self.delay)

    @property
    def options(self) -> int:
        """How many things the learner chooses among: symbols or experts."""
        return self.symbols if self.name == "advice" else self.experts

    def losses_within(self, limit: str) -> bool:
        """Whether all losses lie in one of LOSS_RANGES, such as "unit" for [0, 1]."""
        return LOSS_RANGES.index(self.losses) <= LOSS_RANGES.index(limit)
