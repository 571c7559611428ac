"""What is known of a player: what it reads, keeps and draws. Seats and searches all ask here."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Self, TypeVar

from ..compiled.bytecode import is_built_in
from ..core.players import Player
from .generators import seeded
from .reach import Reach, outside_generators
from .streams import stream_key

AnyPlayer = TypeVar("AnyPlayer", bound=Player)
Reads = set[tuple[str, str]]  # pairs of a move and a name that it reads
TRAITS = ("relative", "memoryless", "symmetric")  # each is of use only with those before it
_SEEDERS = {"default_rng", "Generator", "RandomState", "Random", "PRNGKey", "manual_seed"}
_SEEDERS |= {"seed", "random_state"}
NAMES_OF_SEEDS = _SEEDERS | {"jax", "rvs"}
# Code that uses one of these gets a double from the start. Other code is watched as it plays.
NAMES_OF_COINS = _SEEDERS | {"rng", "random", "secrets", "urandom", "rand", "randn", "rvs"}
_OWN_DRAWS = ("draw", "suffered")


class Knowledge(IntEnum):
    """Whether a player does something, and how we know."""

    RULED_OUT = auto()  # by its compiled code
    UNKNOWN = auto()  # not seen so far
    NAMED = auto()  # its code looks as if it might
    OBSERVED = auto()
    DECLARED = auto()


class CoinsSeen(BaseException):
    """A player drew, in play that was set up for one that does not. That play must start again."""


class Coins(Enum):
    """How a copy of a player treats its coins."""

    PRIVATE = auto()  # it is the player, and gets a double
    OTHER = auto()  # it stands in for the player in a search, with other streams
    # For matches that were stored by earlier versions:
    SHOWN = auto()  # it gets no double
    SAME_SEEDS = auto()  # its double has the seeds that its code gives


def with_coins(player: AnyPlayer, coins: Coins) -> AnyPlayer:
    marked = copy.copy(player)
    vars(marked)["_coins_are"] = coins
    return marked


@contextmanager
def searching(player: AnyPlayer) -> Iterator[AnyPlayer]:
    """The copy to search against. Its coins are none of a match's, and the same in every search."""
    others = outside_generators(player, Reach(player))
    with seeded(stream_key("search", 0, 0), others) if is_plug_in(player) else nullcontext():
        yield with_coins(player, Coins.OTHER)


def is_plug_in(player: Player) -> bool:
    """Whether any code but ours makes its moves."""
    given = filter(callable, vars(player).values())
    return not all(is_built_in(type(it)) for it in (player, *given))


@dataclass
class Profile:
    """A seat fills it in when the player sits, and goes on while it plays.

    The default is for a seat that reads nothing and draws nothing.
    """

    reads: Reads = field(default_factory=set)
    reads_more: Knowledge = Knowledge.RULED_OUT
    names: frozenset[str] = frozenset()
    """Those that a plug-in's code uses."""
    traits: frozenset[str] = frozenset()
    """What it declares about the state that it keeps, from TRAITS."""
    keeps_outside: Knowledge = Knowledge.RULED_OUT
    """State that a copy of the player does not have for itself, as in a closure."""
    draws: Knowledge = Knowledge.RULED_OUT
    """Random numbers of its own. The draws that the engine makes for it do not count."""
    draws_in_start: bool = False
    seeds_itself: bool = False
    """It has a stream that does not follow the match's seed."""
    uses_coins: bool = False
    votes: bool = False
    coins: Coins = Coins.PRIVATE
    on_trust: bool = False
    """Play goes on as if it drew nothing, so seeing it draw raises CoinsSeen."""

    @classmethod
    def of(cls, player: Player, reach: Reach | None = None) -> Self:
        """What shows before a player has played."""
        reach, uses_coins = reach or Reach(player), bool(getattr(player, "uses_coins", False))
        unseen = draws = Knowledge.UNKNOWN if is_plug_in(player) else Knowledge.RULED_OUT
        if uses_coins:
            draws = Knowledge.DECLARED
        elif reach.generators or reach.names & NAMES_OF_COINS:
            draws = Knowledge.NAMED
        return cls(
            reads_more=Knowledge.UNKNOWN,
            names=frozenset(reach.names),
            keeps_outside=unseen,
            draws=draws,
            uses_coins=uses_coins,
            coins=vars(player).get("_coins_are", Coins.PRIVATE),
        )

    def has_read(self, name: str) -> bool:
        return any(read == name for _, read in self.reads)

    def may_read(self, name: str) -> bool:
        return self.reads_more > Knowledge.RULED_OUT or self.has_read(name)

    def read_off_kernels(self, reads: Reads) -> None:
        """Compiled code reads only what it names. Its draws cannot be watched, so names count."""
        self.reads = reads
        self.reads_more = self.keeps_outside = Knowledge.RULED_OUT
        named = any(map(self.has_read, ["key", *NAMES_OF_COINS]))
        drew = named or self.draws_in_start or self.seeds_itself
        self.draws = Knowledge.OBSERVED if drew else Knowledge.RULED_OUT

    def saw_it_draw(self) -> None:
        self.draws = max(self.draws, Knowledge.OBSERVED)
        if self.on_trust:
            raise CoinsSeen

    def needs_a_double(self, can_start_again: bool) -> bool:
        """True if in doubt, unless the match can be played again once the player is seen to draw.

        The double of a player that draws nothing plays as it does, so only the cost differs.
        """
        if self.coins is Coins.SHOWN:
            return False
        if self.draws is Knowledge.UNKNOWN and can_start_again:
            self.on_trust = True
            return False
        return self.draws > Knowledge.RULED_OUT

    @property
    def draws_its_own(self) -> bool:
        return self.uses_coins or self.draws >= Knowledge.OBSERVED

    @property
    def follows_its_draws(self) -> bool:
        """Whether it has read the choices that were drawn from its announcements."""
        return not self.votes and any(map(self.has_read, _OWN_DRAWS))

    @property
    def may_be_random(self) -> bool:
        """Whether there is any sign that its announcements differ on the same losses."""
        names_draws = not self.votes and not self.names.isdisjoint(_OWN_DRAWS)
        signs = self.draws >= Knowledge.NAMED or names_draws
        return self.uses_coins or self.follows_its_draws or signs


def declared_traits(player: Player, moves: dict[str, str]) -> frozenset[str]:
    """Those of TRAITS that a class declares which knew all the player's code."""
    methods = (getattr(player, name) for name in moves.values())
    functions = [getattr(method, "__func__", method) for method in methods]

    def declares(trait: str) -> bool:
        for owner in type(player).__mro__:
            if trait in vars(owner):
                return bool(vars(owner)[trait])
            code = [value for value in vars(owner).values() if hasattr(type(value), "__get__")]
            if any(it in functions for it in code) if is_built_in(owner) else code:
                break
        return False

    traits = frozenset(it for it in TRAITS if getattr(player, it, False) and declares(it))
    return traits | {"relative"} if "memoryless" in traits else traits
