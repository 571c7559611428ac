"""Runs a study into a folder, or with "replay" plays its first study's transcripts again.

It prints each match's total loss over the repeats.
"""

import gc
import json
import sys

import numpy as np

import mwu_arena
from mwu_arena.envs import PolicyLearner

gc.set_threshold(200_000, 20, 100)  # as in the tests themselves, for quicker compiling


class Given(mwu_arena.Learner):
    def start(self, game):
        self.dice = self.rng

    def weigh(self, game):
        return np.arange(2) == self.dice.integers(2)


class Derived(Given):
    def start(self, game):
        self.dice = np.random.default_rng(self.rng.integers(2**32))


class OwnSeed(Given):
    def start(self, game):
        self.dice = np.random.default_rng(7)


def policy(observation):
    return -observation[:2]


learners = {"given": Given(), "derived": Derived(), "own seed": OwnSeed()}
learners |= {"policy": PolicyLearner(policy), "hedge": "hedge"}
adversaries, totals = ["punish-favourite", "attack:budget=0.05"], {}
if sys.argv[1] == "replay":
    results = mwu_arena.load(sys.argv[2], 1)
    for match in results.matches:
        name = match.learner.removesuffix(" (coins known)")
        players = (match.learner, learners[name]), match.adversary
        losses = [results.transcript(*players, repeat=it).loss for it in range(match.repeats)]
        totals[f"{name}, {match.adversary.removesuffix(' (earlier)')}"] = round(sum(losses), 9)
else:
    size = {"experts": 2, "rounds": 60, "game": "losses", "repeats": int(sys.argv[1])}
    for match in mwu_arena.run(learners, adversaries, out=sys.argv[2], **size).matches:
        totals[f"{match.learner}, {match.adversary}"] = round(match.loss * match.repeats, 9)
print(json.dumps(totals))
