"""Starts copies of a player, and finds out from that where its coins come from."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

from numpy.random import PCG64, Generator, SeedSequence

from ..core.game import Game
from ..core.players import Player
from .copies import clone
from .generators import seeded, watch
from .profile import NAMES_OF_SEEDS, Coins, Knowledge, Profile
from .reach import Reach, outside_generators
from .reseeding import Reseeding
from .streams import stream_key


class Starter:
    """It serves one seat, and makes that seat's `profile`."""

    def __init__(self, player: Player, game: Game, stream: str) -> None:
        self._player, self._game, self._stream = player, game, stream
        self.profile = Profile.of(player, self._reach)
        self.reseeds = self.profile.coins is Coins.OTHER and self._may_seed
        self._seeds_in_start = False

    def __getstate__(self) -> dict[str, Any]:
        """Without what belongs to this process."""
        return {k: it for k, it in vars(self).items() if not hasattr(Starter, k)}

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._player)

    @cached_property
    def _reseeding(self) -> Reseeding:
        return Reseeding(self._reach)

    @cached_property
    def outside_generators(self) -> list[Any]:
        return outside_generators(self._player, self._reach)

    @property
    def _may_seed(self) -> bool:
        return not self.profile.names.isdisjoint(NAMES_OF_SEEDS)

    def first(self) -> Any:
        """The copy that shows what `start` does."""
        profile = self.profile
        if profile.draws is Knowledge.RULED_OUT:
            player = self._started(0)
            profile.draws_in_start = has_drawn(player, 0)
            return player
        if "torch" in profile.names:  # its generator must be there to be seeded
            with suppress(ImportError):
                import_module("torch")
        with self._seeded(0):
            drew_outside = watch(self.outside_generators)
            player = self._started(0)
            profile.draws_in_start = drew_outside() or has_drawn(player, 0)
        if any(map(_is_made_in_start, vars(player).values())):
            profile.keeps_outside = Knowledge.NAMED
        held = self.held_generators(player)
        if held or self._may_seed:
            seeds = self._seeds_of_a_start(1)
            self._seeds_in_start = bool(seeds and seeds & self._seeds_of_a_start(2))
        profile.seeds_itself = self._seeds_in_start
        if held or profile.draws_in_start or profile.seeds_itself or vars(player).get("uses_coins"):
            profile.saw_it_draw()
        return self.apart(0) if self._seeds_in_start else player

    def held_generators(self, player: Player) -> list[Any]:
        """A started copy's own, apart from the `rng` that it was given."""
        shared = self.outside_generators
        return [it for it in Reach(player).generators if it not in shared and not _is_given(it)]

    def _seeds_of_a_start(self, key: int) -> set[bytes]:
        with self._seeded(key), Reseeding(self._reach) as noting:
            player = self._started(key)
        for generator in self.held_generators(player):
            noting.stir(generator)
        return noting.seeds

    def _seeded(self, key: int) -> Any:
        return seeded(stream_key(self._salt(key), 0, 0), self.outside_generators)

    def _salt(self, key: int) -> str:
        return f"{self._stream} {self.profile.coins is Coins.OTHER} {key}"

    def _started(self, key: int, prepare: Callable[[Player], None] | None = None) -> Any:
        self._player.admit(self._game)
        player = clone(self._player)
        if prepare:
            prepare(player)
        player.rng = Generator(PCG64(_Key(key)))
        player.start(self._game)
        return player

    def started(self, key: int, salt_key: int | None = None) -> Any:
        """A copy whose `rng` has this key."""
        if not (self._seeds_in_start and self.profile.coins is Coins.OTHER):
            return self._started(key)

        def stir(player: Player) -> None:
            for generator in self.held_generators(player):
                self._reseeding.stir(generator)

        self._reseeding.salt = self._salt(key if salt_key is None else salt_key)
        with self._reseeding:
            player = self._started(key, stir)
        stir(player)  # a library may have seeded one in a way of its own
        return player

    def apart(self, key: int) -> Any:
        """The same for a seat that cannot give each match the global generators in play."""
        if not (self.profile.draws_in_start or self._seeds_in_start):
            return self._started(key)
        with self._seeded(key):
            return self.started(key, salt_key=0)

    def reseeded(self, key: int, move: Callable[..., Any], *arguments: Any) -> Any:
        """Make a move, in which any generator that is seeded gets another stream."""
        reseeding = self._reseeding
        reseeding.salt = self._salt(key)
        reseeding.seeds.clear()
        with reseeding:
            result = move(*arguments)
        if reseeding.seeds:
            self.profile.seeds_itself = True
            self.profile.saw_it_draw()
        return result


def _is_made_in_start(value: Any) -> bool:
    """Whether it is a closure over one start's variables, which copies of the player share."""
    return (
        inspect.isfunction(value)
        and bool(value.__closure__)
        and "start.<locals>" in value.__qualname__
    )


class _Key(SeedSequence):
    """The seed of an `rng` that a seat gave. A player may put another in its place."""


def _is_given(generator: Any) -> bool:
    return isinstance(generator, Generator) and type(generator.bit_generator.seed_seq) is _Key


@lru_cache(1024)
def _unused(key: int) -> Any:
    return PCG64(key).state


def has_drawn(player: Player, key: int) -> bool:
    """Whether a player that was started with this key has used its `rng`, or replaced it."""
    if not _is_given(player.rng):
        return True
    bits: Any = player.rng.bit_generator
    return bool(bits.state != _unused(key) or bits.seed_seq.n_children_spawned)
