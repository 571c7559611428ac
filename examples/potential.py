"""The lecture notes' proof for weighted majority: (1 - eta)^m* <= W <= n (1 - eta/2)^m.

W is the experts' total weight. The upper bound falls with each mistake of the learner, and the
lower one with each mistake of the best expert, so the first cannot outrun the second for long.
"""

import matplotlib.pyplot as plt
import numpy as np

from mwu_arena import play

EXPERTS, ROUNDS, ETA = 8, 60, 0.5

figure, panels = plt.subplots(1, 2, figsize=(10, 4.5), sharey=True, layout="constrained")
for axes, adversary in zip(panels, ("splitter", "random"), strict=True):
    match = play(f"weighted-majority:eta={ETA}", adversary, EXPERTS, ROUNDS)
    totals, mistakes = match.losses.cumsum(axis=0), match.paid.cumsum()
    curves = {
        "n (1 - η/2)^m": EXPERTS * (1 - ETA / 2) ** mistakes,
        "W": ((1 - ETA) ** totals).sum(axis=1),
        "(1 - η)^m*": (1 - ETA) ** totals.min(axis=1),
    }
    for name, curve in curves.items():
        axes.semilogy(np.arange(1, ROUNDS + 1), curve, label=name)
    upper, potential, lower = (it[-1] for it in curves.values())
    print(f"against {adversary}: {lower:.3g} <= W = {potential:.3g} <= {upper:.3g}")
    axes.set(xlabel="round", title=f"Weighted majority against {adversary}")
panels[0].legend()
figure.savefig("potential.png", dpi=150)
