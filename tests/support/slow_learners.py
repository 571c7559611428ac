"""The learners as their formulas. A reference yields a distribution and is sent the losses.

The losses are fractions, and rational rules keep them so: a weight of 0 must be exactly 0, since
restricting to the experts awake would blow a residue of 1e-16 up to 1.
"""

import math
from fractions import Fraction

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import erfi, hyp1f1, logsumexp, softmax

exact = np.frompyfunc(Fraction, 1, 1)
GRID = 2**256


def normalised(weights):
    weights = np.asarray(weights, float)
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def shares(weights):
    """`normalised` in fractions.

    Denominators can double in length each round, so long ones are cut to 256 bits. Zeros, ties
    and the sum of 1 stay exact.
    """
    weights = exact(weights if any(weights) else np.ones(len(weights)))
    p = weights / weights.sum()
    if max(it.denominator for it in p) > GRID:
        p = exact([math.ceil(it * GRID) for it in p])
        p /= p.sum()
    return p


def anytime_hedge(n, rounds, scale=2):
    totals = np.zeros(n)
    for t in range(1, rounds + 1):
        totals += (yield softmax(-scale * math.sqrt(math.log(n) / t) * totals)).astype(float)


def harvey(n, rounds):
    gamma = brentq(lambda x: hyp1f1(-0.5, 0.5, x * x / 2), 1, 2, xtol=1e-15)
    kappa = 1 / (math.sqrt(2 * math.pi) * erfi(gamma / math.sqrt(2)))

    def potential(t, gap):
        if gap >= gamma * math.sqrt(t):
            return gamma * math.sqrt(t) / 2
        return gap / 2 + kappa * math.sqrt(t) * hyp1f1(-0.5, 0.5, gap * gap / (2 * t))

    lead = 0
    for t in range(1, rounds + 1):
        gap = float(abs(lead))
        share = (potential(t, gap + 1) - potential(t, gap - 1)) / 2 if gap else 0.5
        losses = yield np.array([1 - share, share] if lead > 0 else [share, 1 - share])
        lead += losses[1] - losses[0]


def _mix(eta, totals):
    if eta == math.inf:
        return shares((totals == totals.min()).astype(float)), totals.min()
    exponents = -eta * totals.astype(float)
    return softmax(exponents), -logsumexp(exponents) / eta


def flipflop(n, rounds, flips=True):
    totals, gaps = exact(np.zeros(n)), {"leader": 0, "hedge": 0}
    regime = "leader" if flips else "hedge"
    while True:
        eta = math.log(n) / gaps["hedge"] if regime == "hedge" and gaps["hedge"] else math.inf
        p, before = _mix(eta, totals)
        losses = yield p
        totals = totals + losses
        gaps[regime] += p @ losses - (_mix(eta, totals)[1] - before)
        if regime == "leader" and gaps["leader"] > 2.37 / 1.243 * gaps["hedge"]:
            regime = "hedge"
        elif flips and regime == "hedge" and gaps["hedge"] > 1.243 * gaps["leader"]:
            regime = "leader"


def adahedge(n, rounds):
    return flipflop(n, rounds, flips=False)


def _from_regrets(weigh):
    """A learner whose weights are a function of all the past regrets, one column per expert."""

    def reference(n, rounds):
        past = np.zeros((1, n))
        while True:
            p = normalised(weigh(past))
            losses = (yield p).astype(float)
            past = np.vstack([past, (losses - losses[:, None]) @ p])

    return reference


@_from_regrets
def adanormalhedge(past):
    def potential(regret, size):
        return np.exp(np.maximum(regret, 0) ** 2 / (3 * size))

    regret, size = past.sum(axis=0), abs(past).sum(axis=0)
    return potential(regret + 1, size + 1) - potential(regret - 1, size + 1)


@_from_regrets
def squint(past):
    def integrand(eta, r):
        return math.exp(eta * r.sum() - eta**2 * (r @ r))

    return [quad(integrand, 0, 0.5, (r,), epsabs=0, epsrel=1e-12)[0] for r in past.T]


def ml_poly(n, rounds):
    regrets, squares, largest = exact(np.zeros(n)), 0, 0
    while True:
        p = shares(np.maximum(regrets, 0) / (squares + (largest or 1)))
        losses = yield p
        # A grid keeps the sums short. Rounding towards 0 leaves a regret of 0 as it is.
        r = exact([math.trunc(it * GRID) for it in p @ losses - losses]) / GRID
        regrets, squares, largest = regrets + r, squares + r**2, max(largest, *r**2)


def regret_matching(n, rounds, plus=False):
    regrets = exact(np.zeros(n))
    while True:
        p = shares(np.maximum(regrets, 0))
        losses = yield p
        regrets = regrets + (p @ losses - losses)
        if plus:
            regrets = np.maximum(regrets, 0)


def gradient_descent(n, rounds, eta=None):
    p, eta = shares(np.ones(n)), Fraction(eta or 2 / math.sqrt(n * rounds))
    while True:
        point = p - eta * (yield p)
        # The projection lowers all by one level, at which the k largest sum to 1 for some k.
        sums = np.sort(point)[::-1].cumsum()
        level = max((total - 1) / k for k, total in enumerate(sums, 1))
        p = np.maximum(point - level, 0)
        assert p.sum() == 1


def fixed_share(n, rounds, eta=None, alpha=None):
    alpha = 3 / rounds if alpha is None else alpha
    if eta is None:
        cost = math.log(n) + 3 * math.log(n / alpha) - (rounds - 4) * math.log(1 - alpha)
        eta = math.sqrt(8 * cost / rounds)
    p = np.full(n, 1 / n)
    while True:
        losses = (yield p).astype(float)
        p = (1 - alpha) * normalised(p * np.exp(-eta * losses)) + alpha / n


def cover(n, rounds):
    def share(gap, steps):
        ends = {2 * up - steps: math.comb(steps, up) for up in range(steps + 1)}
        ways = sum(count for end, count in ends.items() if end > gap)
        return Fraction(2 * ways + ends.get(gap, 0), 2 ** (steps + 1))

    gap = 0
    for left in reversed(range(rounds)):
        whole, part = math.floor(gap), gap % 1
        second = (1 - part) * share(whole, left) + part * share(whole + 1, left)
        losses = yield np.array([1 - second, second])
        gap += losses[1] - losses[0]


def weights_of(reference, rows):
    player = reference(rows.shape[1], len(rows))
    return np.array([next(player), *(player.send(losses) for losses in exact(rows[:-1]))], float)


def with_sleepers(reference, rows, awake, wake_leaders=False):
    """Who was awake, the weights restricted to them, and the losses with the sleepers' charge."""
    player = reference(rows.shape[1], len(rows))
    played, totals, charged = [], exact(np.zeros(rows.shape[1])), None
    for losses, up in zip(exact(rows), awake, strict=True):
        up = up | wake_leaders & (totals == totals.min())
        p = np.where(up, player.send(charged), 0)
        p = shares(p if p.any() else up.astype(float))
        charged = np.where(up, losses, p @ losses)
        totals += charged
        played.append((up, p, charged))
    return np.array(played, float).swapaxes(0, 1)


def ways(q, spare):
    """C(q, <= spare)."""
    return sum(math.comb(q, j) for j in range(spare + 1))


def most_mistakes(n, budget):
    q = budget
    while 2 ** (q + 1) <= n * ways(q + 1, budget):
        q += 1
    return q


def binomial_votes(advice, outcomes, budget):
    """In whole numbers: predict the outcome that leaves more ways for some expert to survive."""
    n = advice.shape[1]
    totals, limit, q = np.zeros(n, int), budget, most_mistakes(n, budget)
    for row, outcome in zip(advice, outcomes, strict=True):
        if totals.min() > limit:
            limit, q = int(totals.min()) + budget, most_mistakes(n, budget)
        left = [sum(ways(q, limit - m) for m in (totals + (row != y)).tolist()) for y in (0, 1)]
        vote = int(left[1] > left[0])
        yield vote
        totals += row != outcome
        q -= int(vote != outcome)
