"""Runs two studies into a folder, or with "replay" plays the second one's transcripts again.

The second has the repeats that are given. The last line has each match's total loss.
"""

import gc
import json
import sys

import mwu_arena
from mwu_arena.envs import PolicyLearner

gc.set_threshold(200_000, 20, 100)  # as in the tests themselves, for quicker compiling


class InScript(mwu_arena.Learner):
    def weigh(self, game):
        return 0.8 ** (game.totals - game.best)


def policy(observation):
    return -observation[:2]


objects = {"optimal": mwu_arena.make_learner("minimax"), "policy": PolicyLearner(policy)}
objects |= {"vote": mwu_arena.make_learner("weighted-majority:eta=0.5"), "script": InScript()}
specs = {it: it for it in ["hedge", "mine.py:Plain", "mine.py:Late", "mine.py:Compiled"]}
learners, by_match = objects | specs, {}
if sys.argv[1] == "replay":
    results = mwu_arena.load(sys.argv[2])
    for match in results.matches:
        players = (match.learner, learners[match.learner]), match.adversary
        losses = [results.transcript(*players, repeat=it).loss for it in range(match.repeats)]
        by_match[f"{match.learner}, {match.adversary}"] = round(sum(losses), 9)
else:
    size = {"experts": 3, "rounds": 20, "out": sys.argv[2]}
    mwu_arena.run("mwu", ["splitter", "rank"], repeats=2, **size)
    results = mwu_arena.run(learners, ["random", "minimax"], repeats=int(sys.argv[1]), **size)
    print(results.matches)
    for match in results.matches:
        by_match[f"{match.learner}, {match.adversary}"] = round(match.loss * match.repeats, 9)
print(json.dumps(by_match))
