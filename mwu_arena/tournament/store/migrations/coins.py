"""Earlier formats let some adversaries know a learner's coins. Such matches are kept apart."""

from typing import Any

from ....compiled.bytecode import mentions, users_code
from ....core.game import Game
from ....core.players import Player
from ....engine.arena import Arena
from ....engine.seats import is_compiled
from ....errors import InputError, PlayerError
from ....inspection.generators import is_generator
from ....inspection.profile import Coins, Profile, is_plug_in, searching
from ....roster.registry import make_adversary
from .formats import FORMAT_1_PREFIX, FORMAT_2_PREFIX

_ROUNDS_TO_SHOW_COINS = 1000  # a fraction of a second, once for each learner with coins


def coins_as_stored(stored: str, player: Player, game: Game) -> Coins:
    """How a learner's stored matches treated its coins, if they would go otherwise today."""
    if not (stored.startswith((FORMAT_1_PREFIX, FORMAT_2_PREFIX)) and is_plug_in(player)):
        return Coins.PRIVATE
    profile, had_a_double = Profile.of(player), _named_coins_for_format_2(player)
    if stored.startswith(FORMAT_1_PREFIX) and had_a_double:
        return Coins.SHOWN
    refused = False
    if profile.may_be_random:
        try:
            profile = _profile_in_play(player, game)
        except (InputError, PlayerError):  # such as a bandit rule in the advice game
            refused = "draw" in profile.names
    if not (had_a_double or (is_compiled(player) and not profile.seeds_itself)):
        return Coins.SHOWN if refused or profile.draws_its_own else Coins.PRIVATE
    return Coins.SAME_SEEDS if refused or profile.seeds_itself else Coins.PRIVATE


def _profile_in_play(player: Any, game: Game) -> Profile:
    with searching(player) as stand_in:
        arena = Arena(game, stand_in, make_adversary("random"))
        with arena.match(0, range(1)):
            arena.program().run(min(game.horizon, _ROUNDS_TO_SHOW_COINS))
    return arena.learner.profile


def _named_coins_for_format_2(player: Player) -> bool:
    """Format 2 gave a plain learner a double only if this held."""
    named = [it for value in [type(player), *vars(player).values()] for it in users_code(value)]
    generators = any(is_generator(getattr(it, "__self__", it)) for it in named)
    names = {"rng", "random", "default_rng", "secrets", "rand", "randn", "multinomial"}
    return bool(player.uses_coins) or generators or mentions(named, names)
