"""Writes learners at random, and plays each in plain Python, compiled and batched.

`python tests/roster/random_learners.py FIRST COUNT` tries so many seeds, and prints the share that
each fast form refused. It exits with 1 if a form played another learner.
"""

import random
import sys
import time
from collections import Counter

import numpy as np

from mwu_arena import Game, Learner, PlayerError, make_adversary
from mwu_arena.engine.arena import Arena

ROUNDS, REPEATS = 3000, range(1, 4)  # not repeat 0, whose every move the engine itself checks

# Each piece has lines for `start`, `weigh` and `learn`. In them `t` is the round, `w` the weights
# so far, LATE a late round, and each other capital word a choice from CHOICES.
PIECES = [
    ("self.k = 0", "w = w ** (BASE ** -self.k)", "if t >= 100 * 4**self.k: self.k += 1"),
    ("self.j = 2", "w = w + BASE ** self.j", "if t == LATE: self.j -= STEP"),
    ("self.eta = ONE", "w = w ** self.eta", "if t % LATE == LATE - 1: self.eta *= 0.8"),
    ("self.on = False", "if self.on: w = w * w", "if t % LATE == 60: self.on = not self.on"),
    ("self.hits = False", "w = w + self.hits", "if t > LATE and t % 400 == 0: self.hits += 1"),
    ("self.p = 2.0", "w = w + self.p", "if t == 10**self.p: self.p += 1; self.a[:] = 0"),
    ("self.q = 1", "w = w + self.q % 3", "if t % PERIOD == 0: self.q = self.q + self.q + 1"),
    ("self.h = 1", "w = w + self.h % 5", "self.h = (self.h * FACTOR + t) % 1000003"),
    ("self.c = None", "if self.c is not None: w = w + self.c", "if t == LATE: self.c = VALUE"),
    ("self.d = 0.5", "if self.d is not None: w = w + self.d", "if t == LATE: self.d = None"),
    ("pass", "if t > LATE: w = w + self.e", "if t == LATE: self.e = VALUE"),
    ("pass", "w = w + np.exp(-np.abs(self.a - self.b))", "if t == LATE: self.b = self.a"),
    (
        "pass",
        "w = w + np.exp(-np.abs(self.b))",
        "if t % LATE == 7: self.a, self.b = self.b, self.a",
    ),
    (
        "pass",
        "w = w + np.exp(-np.abs(self.a - self.b))",
        "if t % LATE == 9: self.b = self.a.copy()",
    ),
    ("pass", "w = w + game.totals.argsort().argsort()", "pass"),
    ("pass", "if t > LATE: w = w + np.argsort(game.totals // 4, kind='stable')", "pass"),
    ("pass", "if t > LATE: w = w + self.rng.random(game.totals.shape)", "pass"),
    ("pass", "w = w + np.floor(np.log(t + 1) / np.log(BASE)) % 2", "pass"),
    ("pass", "w = w + (t + 1) ** -0.5 + 0.99**t", "if t % 7 == 0: self.a *= 0.5"),
    ("self.mode = 'calm'", "if self.mode == 'wild': w = w * w", "if t == LATE: self.mode = MODE"),
]
CHOICES = {
    "BASE": ["2", "3", "10", "2.0", "1.5"],
    "STEP": ["1", "2", "3"],
    "ONE": ["1", "1.0"],
    "PERIOD": ["40", "70", "200"],
    "FACTOR": ["31", "999999937", "99999999977"],
    "VALUE": ["3", "0.25", "True", "game.losses * 2.0"],
    "MODE": ["'wild'"],
}
TEMPLATE = """
class Written(Learner):
    def start(self, game):
        self.a, self.b = np.zeros(game.experts), np.zeros(game.experts)
        {start}

    def weigh(self, game):
        t = {round}
        if t == 0:
            self.a, self.b = self.a + 0 * game.totals, self.b + 0 * game.totals
        w = np.exp(-0.1 * (self.a - {least}))
        {weigh}
        return w

    def learn(self, game):
        t = {round}
        self.a += game.losses
        {learn}
"""
SPELLINGS = {
    False: {"round": "game.round", "least": "self.a.min()"},
    True: {"round": "int(game.round[0])", "least": "self.a.min(axis=1, keepdims=True)"},
}


def source(seed, batched=False):
    dice, lines = random.Random(seed), {"start": [], "weigh": [], "learn": []}
    for piece in dice.sample(PIECES, dice.randint(1, 4)):
        words = {word: dice.choice(options) for word, options in CHOICES.items()}
        words["LATE"] = str(dice.randint(100, ROUNDS - 200))
        for method, line in zip(lines, piece, strict=True):
            for word, chosen in words.items():
                line = line.replace(word, chosen)
            lines[method].append(line)
    methods = {method: "\n        ".join(it) for method, it in lines.items()}
    return TEMPLATE.format(**methods, **SPELLINGS[batched])


def losses(seed, form):
    """Each repeat's loss after every hundredth round."""
    scope = {"np": np, "Learner": Learner, "__name__": "written"}
    exec(compile(source(seed, form == "batched"), f"seed{seed}.py", "exec"), scope)
    learner = type("Written", (scope["Written"],), {} if form == "plain" else {form: True})
    game = Game("losses", random.Random(seed).choice([2, 3, 5, 20]), ROUNDS)
    arena = Arena(game, learner(), make_adversary("random"), len(REPEATS))
    program, seen = arena.program(), []
    with arena.match(seed, REPEATS):
        for _ in range(ROUNDS // 100):
            program.run(100)
            seen.append(arena["loss"].copy())
    return np.array(seen)


def outcomes(seed):
    """For each fast form: "agrees", "differs", or the line with which it was refused."""
    expected, found = losses(seed, "plain"), {}
    for form in ("compiled", "batched"):
        try:
            agrees = np.allclose(losses(seed, form), expected, rtol=1e-9, atol=0)
            found[form] = "agrees" if agrees else "differs"
        except PlayerError as error:
            found[form] = str(error)
    return found


def sweep(first, count):
    tally, start = Counter(), time.perf_counter()
    for seed in range(first, first + count):
        for form, outcome in outcomes(seed).items():
            tally[form, outcome if outcome in ("agrees", "differs") else "refused"] += 1
            if outcome != "agrees":
                print(f"seed {seed}, {form}: {outcome}", flush=True)
    for form in ("compiled", "batched"):
        print(
            f"{form}: {tally[form, 'refused'] / count:.1%} refused, {tally[form, 'differs']} differ"
        )
    print(f"{count} learners, {(time.perf_counter() - start) / count:.1f} s each")
    return tally["compiled", "differs"] + tally["batched", "differs"]


if __name__ == "__main__":
    sys.exit(bool(sweep(*map(int, sys.argv[1:]))))
