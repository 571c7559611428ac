"""The least c for which some learner keeps its regret under c sqrt(t) in every round t <= T."""

import matplotlib.pyplot as plt
import numpy as np

from mwu_arena import solve

LONGEST = {2: 2000, 3: 500, 4: 100}
HARVEY = 0.653465  # the limit for two experts: Harvey, Liaw, Perkins and Randhawa (2020)

figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
for experts, longest in LONGEST.items():
    lengths = np.unique(np.geomspace(1, longest, 16).round().astype(int))
    bounds = [solve(experts, rounds=it, anytime=True).value for it in lengths]
    axes.plot(lengths, bounds, ".-", label=f"n = {experts}")
    print(f"n={experts}: the anytime constant is at least {bounds[-1]:.6f}, from T={longest}")
axes.axhline(HARVEY, color="C0", linestyle="--", linewidth=1, label="the limit for n = 2")
axes.set(xscale="log", xlabel="last round T", ylabel="minimax regret / √t over t ≤ T")
axes.set_title("Lower bounds on the anytime constant in advice")
axes.legend()
figure.savefig("anytime.png", dpi=150)
