"""The anytime game: the adversary may stop after any round t, for a price of c sqrt(t).

The least constant that a learner can keep to is the c at which that game is worth 0. Its worth
falls with c at a slope between 1 and sqrt(T), piece by piece in straight lines.
"""

import math
from dataclasses import replace

from .plan import Plan
from .sweep import Progress, fill_table, part_of
from .table import Table, opening_value

PRICE_ERROR = 1e-12  # A game that is worth no more is this near to its fair price.
_ROUGH_GAPS = 2.5  # Times sqrt(T): a far smaller game, whose price is right to about four digits.
_SWEEP_SHARE = 0.25  # Of the progress that is left, since the number of sweeps is not known.


def fair_price(plan: Plan, progress: Progress | None = None) -> tuple[Plan, Table]:
    """The plan at the price that makes its game worth 0, and its table."""
    root, done = math.sqrt(plan.rounds), 0.0

    def search(plan: Plan, price: float, slope: float, share: float) -> tuple[Plan, Table, float]:
        """The secant method, kept within the bracket that the limits on the slope give."""
        nonlocal done
        low, high, last = 0.0, root, None
        while True:
            plan, start, done = replace(plan, price=price), done, done + share * (1 - done)
            table = fill_table(plan, part_of(progress, start, done))
            worth = float(opening_value(table))
            if abs(worth) <= PRICE_ERROR or high - low <= PRICE_ERROR / root:
                return plan, table, slope
            near, far = price + worth / root, price + worth
            low, high = max(low, min(near, far)), min(high, max(near, far))
            if last and last[0] != price:
                slope = min(max((last[1] - worth) / (price - last[0]), 1.0), root)
            last, price = (price, worth), price + worth / slope
            if not low <= price <= high:
                price = (low + high) / 2
            del table

    price, slope = math.sqrt(math.log(plan.experts) / 2), math.sqrt(root)  # a first guess
    rough = math.ceil(_ROUGH_GAPS * root)
    if 2 * rough < plan.cap(plan.widest) and not plan.deterministic:
        start, _, slope = search(replace(plan, out_at=rough, keep=False), price, slope, 0.01)
        price = start.price
    plan, table, _ = search(plan, price, slope, _SWEEP_SHARE)
    if progress:
        progress(1000, 1000)
    return plan, table
