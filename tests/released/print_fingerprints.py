"""Prints the fingerprint of a plug-in that holds each public name, and of some other players."""

import json
from importlib import import_module

import numpy as np

from mwu_arena import Game, Learner, make_adversary, make_learner
from mwu_arena.envs import PolicyAdversary, PolicyLearner

try:
    from mwu_arena.tournament.store.identity import fingerprint
except ImportError:  # in the second release
    from mwu_arena.tournament.identity import fingerprint


def holding(value):
    class Holds(Learner):
        def weigh(self, game):
            return value

    return Holds()


def policy(observation):
    return observation


players = {"a policy": PolicyLearner(policy), "an adversary's policy": PolicyAdversary(policy)}
objects = {"a game": Game(), "an array": np.zeros(20_000)}
for make, names in [(make_learner, ["hedge", "minimax"]), (make_adversary, ["mixed", "attack"])]:
    for name in names:
        players[name] = objects[f"holding {name}"] = make(name)
for part in ("", ".kernels", ".lab", ".envs", ".data", ".report", ".tournament"):
    module = import_module(f"mwu_arena{part}")
    objects |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
players |= {name: holding(value) for name, value in objects.items()}
print(json.dumps({name: fingerprint(player) for name, player in players.items()}))
