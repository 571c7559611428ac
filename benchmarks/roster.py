"""Every learner's cost per round, and what the engine adds to a plain-Python plug-in."""

from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
from timing import Row, best_time

from mwu_arena import CannotPlay, Game, Learner, make_adversary, make_learner
from mwu_arena.engine.batch import play_repeats
from mwu_arena.roster.registry import roster

REPEATS = 64
ROUNDS = {2: 10_000, 16: 2000, 1024: 100}
PLAIN_ROUNDS = 10_000


class PlainHedge(Learner):
    def start(self, game):
        self.scores = np.zeros(game.experts)

    def weigh(self, game):
        return np.exp(-0.05 * (self.scores - self.scores.min()))

    def learn(self, game):
        self.scores += game.losses


def in_the_engine(learner, game: Game, repeats: int) -> float:
    """Nanoseconds per round of one match against coin flips."""
    players = make_learner(learner), make_adversary("random")
    seconds = best_time(lambda: list(play_repeats(game, *players, 0, range(repeats))))
    return 1e9 * seconds / (repeats * game.horizon)


def by_hand(experts: int) -> float:
    """The least loop that measures regret: no draw, no checks, and all coins flipped at once."""

    def match() -> float:
        game, learner, loss = SimpleNamespace(experts=experts), PlainHedge(), 0.0
        learner.start(game)
        table = np.random.default_rng(0).integers(2, size=(PLAIN_ROUNDS, experts)).astype(float)
        for game.losses in table:
            weights = learner.weigh(game)
            loss += weights @ game.losses / weights.sum()
            learner.learn(game)
        return loss - table.sum(axis=0).min()

    return 1e9 * best_time(match) / PLAIN_ROUNDS


def plug_in() -> Iterator[Row]:
    for experts in ROUNDS:
        ours = in_the_engine(PlainHedge, Game("losses", experts, PLAIN_ROUNDS), 1)
        work = f"plain-Python plug-in, a round at n={experts}"
        yield Row(work, ours, "a hand-written loop", by_hand(experts), 1 / 1.5, "ns")


def measure() -> Iterator[Row]:
    for experts, rounds in ROUNDS.items():
        game = Game("advice", experts, rounds)
        hedge = in_the_engine("hedge", game, REPEATS)
        for name in sorted(roster(Learner)):
            with suppress(CannotPlay):
                ours = hedge if name == "hedge" else in_the_engine(name, game, REPEATS)
                yield Row(f"{name}, a round at n={experts}", ours, "hedge", hedge, None, "ns")
    yield from plug_in()
