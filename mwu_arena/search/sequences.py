"""Sequences that are likely to hurt a learner, and the parts of them that fit some game."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..core.players import Adversary, Floats
from ..engine.match import Transcript, play
from ..engine.seats import is_compiled
from ..errors import CannotPlay
from ..inspection.profile import Coins, with_coins
from .attack.target import Target
from .exact.expansion import SEARCH_SEED
from .exact.searcher import WorstCaseSearch
from .exact.target import SearchTarget
from .pool import opponents
from .script import Script
from .witness import script_of, sequence_fields

_MOST_LOSSES, _FEWEST_ROUNDS = 10**7, 20  # of a sequence, which then takes 80 MB
# A replay of so many rounds takes seconds: in kernels, in Python, and in many repeats with coins.
_COMPILED_ROUNDS, _PLAIN_ROUNDS, _ROUNDS_WITH_COINS = 100_000, 20_000, 2000


class Named(NamedTuple):
    name: str
    script: Script


class Played(NamedTuple):
    """A sequence, with the learner's loss and m* after each round."""

    name: str
    script: Script
    losses: Floats
    bests: Floats


class Cut(NamedTuple):
    """The opening of a sequence that does best in a game, and how well it does."""

    score: float
    rounds: int


Cutter = Callable[[Played], Cut]


def longest(target: SearchTarget) -> int:
    """The most rounds that a sequence may have."""
    rounds = _COMPILED_ROUNDS if is_compiled(target.learner) else _PLAIN_ROUNDS
    if target.findings.random:
        rounds = _ROUNDS_WITH_COINS
    return min(rounds, max(_MOST_LOSSES // target.game.experts, _FEWEST_ROUNDS))


def match_of(
    target: SearchTarget, adversary: Adversary, rounds: int, keep: list[str]
) -> Transcript:
    """On other coins than the learner's own."""
    game, learner = target.game, with_coins(target.learner, Coins.OTHER)
    return play(
        learner,
        adversary,
        game.experts,
        rounds,
        game=game.name,
        symbols=game.symbols,
        seed=SEARCH_SEED,
        keep=keep,
    )


def _played(target: SearchTarget, name: str, adversary: Adversary, rounds: int) -> Played:
    match = match_of(target, adversary, rounds, [*sequence_fields(target.game.name), "paid"])
    script = script_of(match)
    bests = script.expert_losses.cumsum(axis=0).min(axis=1)
    return Played(name, script, np.cumsum(match.paid), bests)


def of_the_pool(searcher: WorstCaseSearch, rounds: int) -> Iterator[Played]:
    """What attack's plans and the built-in adversaries play, whatever the time allowed."""
    target = searcher.target.with_horizon(rounds)
    stand_in = with_coins(target.learner, Coins.OTHER)
    attacked = Target(stand_in, target.game, searcher.report, 1.0, searcher.grid, searcher.signed)
    for name, adversary in opponents(attacked):
        with suppress(CannotPlay):
            played = _played(target, f"the adversary {name}", adversary, rounds)
            attacked.count(rounds)
            if not played.script.sleepy:
                yield played


def of_scripts(searcher: WorstCaseSearch, scripts: Iterable[Named]) -> Iterator[Played]:
    for name, script in scripts:
        script.losses = searcher.target.losses
        searcher.report(0.0)
        yield _played(searcher.target, name, script, len(script.posted))


def best_cuts(sequences: Iterable[Played], cut: Cutter, count: int) -> list[tuple[float, Named]]:
    """The best few openings with their scores. Of equal ones, the shorter comes first."""

    def opening(played: Played) -> tuple[float, Named]:
        score, rounds = cut(played)
        return score, Named(played.name, rows_of(played.script, np.arange(rounds)))

    def standing(one: tuple[float, Named]) -> tuple[float, int]:
        return one[0], -len(one[1].script.posted)

    return heapq.nlargest(count, map(opening, sequences), key=standing)


def rows_of(script: Script, rounds: Iterable[int]) -> Script:
    chosen = np.fromiter(rounds, int)
    outcomes = None if script.outcomes is None else script.outcomes[chosen]
    return Script.of(script.posted[chosen], outcomes)


def joined(first: Script, second: Script) -> Script:
    posted = np.vstack([first.posted, second.posted])
    if first.outcomes is None or second.outcomes is None:
        return Script.of(posted)
    return Script.of(posted, np.append(first.outcomes, second.outcomes))
