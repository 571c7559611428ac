"""The fixed mixture of forecasts with the least square or absolute loss, in hindsight."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.players import Floats

_BLOCK_CELLS = 2**17  # A megabyte of errors at a time, which stays in the cache.
_NEAR_ROWS = 1000  # Of the first linear program, which is then quick. They double if need be.
_NEWTON_STEPS = 6  # They only give the linear program a good start, so a few do.


class Forecasts(NamedTuple):
    values: Floats  # a row for each round
    outcomes: Floats


def best_mixture(data: Forecasts, square: bool) -> tuple[Floats, float]:
    """Its weights, and its total loss."""
    weights = _least_squares(data)
    if not square:
        weights = _least_absolute(data, weights)
    residuals = _residuals(data, weights)
    return weights, float(residuals @ residuals if square else abs(residuals).sum())


def _residuals(data: Forecasts, weights: Floats) -> Floats:
    return np.asarray(data.values @ weights - data.outcomes)


def _errors(data: Forecasts) -> Iterator[Floats]:
    size = max(_BLOCK_CELLS // data.values.shape[1], 1)
    for start in range(0, len(data.values), size):
        yield data.values[start : start + size] - data.outcomes[start : start + size, None]


def _root(gram: Floats) -> Floats:
    """A matrix R with R'R = gram."""
    sizes, axes = np.linalg.eigh(gram)
    return np.asarray(np.sqrt(np.maximum(sizes, 0.0))[:, None] * axes.T)


def _shortest_mixture(points: Floats) -> Floats:
    """The w on the simplex that minimises |points @ w|.

    The length is homogeneous in w, so a soft constraint sum w = 1 finds a multiple of it.
    """
    from scipy.optimize import nnls

    lengths = np.linalg.norm(points, axis=0)
    if not lengths.all():
        return np.asarray((lengths == 0) / np.count_nonzero(lengths == 0))
    shares = lengths.min() / lengths  # so that one wild expert costs the others no precision
    target = np.append(np.zeros(len(points)), 1.0)
    weights = (
        nnls(np.vstack([points / lengths, shares]), target, maxiter=50 * len(shares))[0] * shares
    )
    return np.asarray(weights / weights.sum())


def _least_squares(data: Forecasts) -> Floats:
    gram = np.zeros((data.values.shape[1],) * 2)
    for errors in _errors(data):
        gram += errors.T @ errors
    sizes = np.sqrt(gram.diagonal())
    units = np.where(sizes > 0, sizes, 1.0)
    return _shortest_mixture(_root(gram / np.outer(units, units)) * sizes)


def _nearest(data: Forecasts, residuals: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The errors in the rows fitted best, the other rows' signs, and their summed signed errors."""
    near = np.argpartition(abs(residuals), min(count, len(data.values)) - 1)[:count]
    signs = np.sign(residuals)
    signs[near] = 0.0
    errors = data.values[near] - data.outcomes[near, None]
    return errors, signs, signs @ data.values - signs @ data.outcomes


def _approach(data: Forecasts, weights: Floats) -> Floats:
    """Newton's method on the absolute loss, smoothed over the rows that are fitted best."""
    residuals = _residuals(data, weights)
    for _ in range(_NEWTON_STEPS):
        errors, _, pull = _nearest(data, residuals, 10 * _NEAR_ROWS)
        width = abs(errors @ weights).max()
        root = _root(errors.T @ errors)
        shift = np.linalg.lstsq(root.T, -width * pull, rcond=1e-6)[0]
        better = _shortest_mixture(root - shift[:, None])
        after = _residuals(data, better)
        gain = abs(residuals).sum() - abs(after).sum()
        if gain > 0:
            weights, residuals = better, after
        if gain <= width:
            break
    return weights


def _least_absolute(data: Forecasts, weights: Floats) -> Floats:
    """A linear program in which rows far from a near-optimal fit keep their signs.

    That underestimates the loss of every mixture, so the answer is exact once no sign changes.
    """
    from scipy.optimize import linprog

    count = _NEAR_ROWS
    if len(data.values) > 10 * count:
        weights = _approach(data, weights)
    residuals = _residuals(data, weights)
    rounding = 1e-13 * abs(data.outcomes).mean()
    while (unit := abs(residuals).mean()) > rounding:
        errors, signs, pull = _nearest(data, residuals, count)
        # The dual: choose each free row's sign in [-1, 1] to maximise the least expert's total.
        dual = linprog(
            np.append(np.zeros(len(errors)), -1.0),
            np.column_stack([-errors.T / unit, np.ones(len(pull))]),
            (pull - pull.min()) / unit,
            bounds=[(-1, 1)] * len(errors) + [(None, None)],
            options={"presolve": False},
        )
        if not dual.success:  # the fit is too near to perfect to be improved in floats
            break
        found = np.maximum(-dual.ineqlin.marginals, 0.0)
        after = _residuals(data, found := found / found.sum())
        excess = (abs(after) - signs * after).sum() - abs(errors @ found).sum()
        if len(errors) == len(data.values) or excess <= 1e-11 * unit * len(data.values):
            return np.asarray(found)
        if abs(after).mean() < unit:
            weights, residuals = found, after
        count *= 2
    return weights
