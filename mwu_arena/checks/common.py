"""What the checks of both roles share: the games to try, and matches to compare."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..core.game import GAMES, Game
from ..core.players import Adversary, Floats, Learner, Player
from ..engine.arena import Arena
from ..engine.seats import is_compiled
from ..errors import CannotPlay, CheckFailed, PlayerError
from ..inspection.streams import stream_keys

_SIZES = ((2, 24, 2), (3, 16, 2), (1, 8, 2), (8, 24, 3))  # n, T and K: short, for speed
_OTHER_SEED = 2**32  # far from any that a trial plays with
_FIELDS = ("weights", "announcement", "advice", "outcome", "losses", "awake", "draw")
Rounds = dict[str, Floats]  # a row of each field for each round
Checks = Mapping[str, Callable[["Trial"], object]]


class Broken(Exception):
    """What a check found. The caller adds the player and the game."""


@dataclass(frozen=True)
class Trial:
    """A match, which a check varies with `replace`."""

    game: Game
    learner: Learner
    adversary: Adversary
    seed: int = 0

    def arena(self, lanes: int = 1) -> Arena:
        arena = Arena(self.game, self.learner, self.adversary, lanes, strict=True)
        with arena.seeded(self.seed, 0):
            arena.reset([self.seed], range(lanes))
        return arena

    def play(self, new_coins: str = "") -> Rounds:
        """The whole match, with other coins than the seed's for the role `new_coins`."""
        arena, seed = self.arena(), self.seed
        if new_coins:
            seat, lane = getattr(arena, new_coins), np.zeros(1, np.int64)
            seed = seed if seat.compiled else _OTHER_SEED  # of the global generators
            with arena.seeded(seed, 0):
                seat.reset(stream_keys("other", [self.seed], lane), lane)
        return watch(arena, self.game.horizon, seed)

    @cached_property
    def played(self) -> Rounds:
        """The first playing, which the variations are compared with."""
        return self.play()


def watch(arena: Arena, rounds: int, seed: int = 0) -> Rounds:
    """Play on for some rounds. The global generators follow the seed, as in a tournament."""
    program = arena.program()
    seen = {name: np.empty((rounds, *arena[name].shape[:-1])) for name in _FIELDS}
    for index in range(rounds):
        with arena.seeded(seed, 1 + int(arena["round"][0])):
            program.run()
        for name, rows in seen.items():
            rows[index] = arena[name][..., 0]
    return seen


def expect_same(
    first: Rounds, second: Rounds, fields: tuple[str, ...], when: str, tolerance: float = 0.0
) -> None:
    """Raise Broken if the fields differ in a round that both matches have."""
    for name in fields:
        for index, (one, other) in enumerate(zip(first[name], second[name], strict=False)):
            if not (abs(one - other) <= tolerance).all():
                raise Broken(f"{when}, the {name} in round {index + 1} changed")


def same_seed_same_play(trial: Trial) -> None:
    when = "in a rerun (take random numbers from self.rng, and set up state in start)"
    expect_same(trial.play(), trial.play(), _FIELDS, when)


def no_state_left(trial: Trial) -> None:
    arena = trial.arena()
    before = watch(arena, trial.game.horizon)
    for seed in (1, 2, 3):
        replace(trial, seed=seed).play()
        with arena.seeded(trial.seed, 0):
            arena.reset([trial.seed], 0)
        when = "after another match (set up state in start, on self)"
        expect_same(before, watch(arena, trial.game.horizon), _FIELDS, when)


def same_in_batches(trial: Trial) -> None:
    if not (is_compiled(trial.learner) and is_compiled(trial.adversary)):
        return
    alone, batch = trial.arena(), trial.arena(lanes=9)
    batch.program().run(trial.game.horizon)
    for repeat in (0, 8):
        alone.reset([trial.seed], repeat)
        alone.program().run(trial.game.horizon)
        if any((alone[it][..., 0] != batch[it][..., repeat]).any() for it in ("loss", "totals")):
            raise Broken(f"repeat {repeat} went otherwise beside other repeats than alone")


def expect_no_horizon(trial: Trial, fields: tuple[str, ...]) -> None:
    longer = replace(trial, game=replace(trial.game, rounds=3 * trial.game.horizon + 1))
    shown = watch(longer.arena(), trial.game.horizon)
    expect_same(trial.played, shown, fields, "with a longer horizon")


def run_checks(
    player: Player,
    trials_in: Callable[[Game], list[Trial]],
    checks: Checks,
    experts: int | None,
    rounds: int | None,
) -> list[Game]:
    """Run each check on each trial that can be played, and return the games of those."""
    played: list[Game] = []
    refusals: list[str] = []
    for games in _candidates(player, experts, rounds):
        for trial in (trial for game in games for trial in trials_in(game)):
            try:
                with _reported("legal moves", player, trial):
                    _ = trial.played
            except CannotPlay as error:
                refusals.append(str(error))
                continue
            for name in filter(partial(_applies, player), checks):
                # A variation of the trial, such as a longer one, may be refused.
                with suppress(CannotPlay), _reported(name, player, trial):
                    checks[name](trial)
            played.append(trial.game)
        if played:
            return list(dict.fromkeys(played))
    message = f"{player.label} plays no game that was tried ({refusals[0]}); give experts=N"
    raise CheckFailed(message, "some game")


def _applies(player: Player, check: str) -> bool:
    """A check named after a trait is for the players that promise something by that trait."""
    if check == "uses_coins":  # coins need no declaring, so only a denial is a promise
        classes = (it for it in type(player).__mro__ if it is not Learner)
        return not player.uses_coins and any("uses_coins" in vars(it) for it in classes)
    promising = check != "needs_rounds"
    return bool(getattr(player, check, True)) == promising


def _candidates(player: Player, experts: int | None, rounds: int | None) -> Iterator[list[Game]]:
    """The usual games, and then others for a player that takes none of those."""
    sizes = [(experts or max(n, player.min_experts), rounds or t, k) for n, t, k in _SIZES]
    yield list(dict.fromkeys(Game(name, *size) for size in sizes for name in GAMES))
    yield [Game("losses", *size, feedback="bandit") for size in dict.fromkeys(sizes)]
    for horizon in [rounds] if rounds else [16, 4, 1]:
        for count in [experts] if experts else range(1, 65):
            yield [Game(name, count, horizon) for name in GAMES]


@contextmanager
def _reported(check: str, player: Player, trial: Trial) -> Iterator[None]:
    try:
        yield
    except (Broken, PlayerError) as error:
        check = check if isinstance(error, Broken) else "legal moves"
        game = trial.game
        place = f"{game.name}, n={game.experts}, T={game.rounds}"
        cause = str(error)
        if game.name == "advice" and game.symbols > 2:
            place += f", {game.symbols} symbols"
            if isinstance(error, PlayerError):
                cause += "; if it needs two, raise CannotPlay in start when game.symbols > 2"
        message = f"{player.label} fails {check!r} in {place}: {cause}"
        raise CheckFailed(message, check) from error.__cause__
