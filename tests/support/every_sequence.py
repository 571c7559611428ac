"""A reference that merges nothing: it plays every sequence of moves, each in a lane of its own."""

from itertools import product

import numpy as np

from mwu_arena import Game, make_learner
from mwu_arena.engine.stepper import Stepper


def play_all(spec, experts, rounds, game="advice", levels=(0, 1)):
    """The arena at the end, with a lane for each sequence."""
    outcomes = [(0, 1)] if game == "advice" else [(0,)]
    moves = np.array(list(product(*[levels] * experts, *outcomes)), float)
    sequences = np.array(list(product(range(len(moves)), repeat=rounds)))
    losses = "binary" if levels == (0, 1) else "unit" if min(levels) == 0 else "signed"
    stepper = Stepper(Game(game, experts, rounds), make_learner(spec), len(sequences), losses)
    stepper.reset()
    for chosen in sequences.T:
        stepper.posted.values[:] = moves[chosen, :-1].T
        stepper.truth.values[:] = moves[chosen, -1]
        stepper.predict.run()
        stepper.update.run()
    return stepper.arena


def worst_regret(*arguments, **settings):
    arena = play_all(*arguments, **settings)
    return (arena["loss"] - arena["best"]).max()
