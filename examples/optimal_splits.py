"""In which states of advice is it optimal to set these ranks against the rest, for n = 5 and 6?"""

from functools import cache
from itertools import combinations, combinations_with_replacement

import matplotlib.pyplot as plt
import numpy as np

from mwu_arena import solve

LEFT, WIDEST, SHOWN = 20, 4, 6  # rounds left, the widest gap, and the splits that are drawn


def optimal_splits(experts):
    """For each split, named by the ranks on the leader's side, the states where it is optimal."""
    game = solve(experts, rounds=LEFT + WIDEST, keep=True)
    value = cache(lambda totals, left: game.value_at(totals, left) - totals[0])
    states = [(0, *it) for it in combinations_with_replacement(range(WIDEST + 1), experts - 1)]
    others = (it for size in range(experts - 1) for it in combinations(range(2, experts + 1), size))

    def is_optimal(ranks, gaps):
        side = np.isin(np.arange(1, experts + 1), ranks)
        worths = [value(tuple(sorted(gaps + it)), LEFT - 1) for it in (side, ~side)]
        return abs((1 + sum(worths)) / 2 - value(gaps, LEFT)) < 1e-12

    return states, {(1, *it): [is_optimal((1, *it), gaps) for gaps in states] for it in others}


figure, rows = plt.subplots(2, figsize=(11, 6), layout="constrained")
for axes, experts in zip(rows, (5, 6), strict=True):
    states, optimal = optimal_splits(experts)
    comb = tuple(range(1, experts + 1, 2))
    best = sorted(optimal, key=lambda it: -sum(optimal[it]))[:SHOWN]
    shown = best if comb in best else [*best, comb]
    for ranks in shown:
        share = f"{sum(optimal[ranks])} of {len(states)} states"
        print(f"n={experts}: ranks {set(ranks)} are optimal in {share}")
    axes.imshow([optimal[it] for it in shown], aspect="auto", cmap="Blues", vmin=0, vmax=1.3)
    axes.set_yticks(range(len(shown)), [str(set(it)) for it in shown])
    ticks = range(0, len(states), experts - 3)
    axes.set_xticks(ticks, ["".join(map(str, states[it])) for it in ticks], rotation=90, size=7)
    axes.set_title(f"Where each split is optimal (dark): n = {experts}, {LEFT} rounds left")
rows[-1].set_xlabel("the gaps behind the leader")
figure.savefig("optimal_splits.png", dpi=150)
