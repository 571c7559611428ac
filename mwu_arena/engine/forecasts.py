"""The loss functions of forecasts, their slopes, and a learner's weighted mean."""

import math

from ..kernels import Column, helper

GIVEN, ABSOLUTE, SQUARE, ZERO_ONE = range(4)
CODES = {
    "given": GIVEN,
    "gain": GIVEN,
    "absolute": ABSOLUTE,
    "square": SQUARE,
    "zero-one": ZERO_ONE,
}


@helper
def cost(code: int, value: float, outcome: float) -> float:
    """The loss of a cell. A matrix of losses has outcomes of 0."""
    error = 1.0 * (value != outcome) if code == ZERO_ONE else value - outcome
    return error * error if code == SQUARE else abs(error) if code == ABSOLUTE else error


@helper
def slope(code: int, value: float, outcome: float) -> float:
    """The derivative of a forecast's cost."""
    error = value - outcome
    return 2.0 * error if code == SQUARE else 1.0 * (error > 0.0) - (error < 0.0)


@helper
def or_zero(value: float) -> float:
    return value if value == value else 0.0


@helper
def weighted_mean(weights: Column, forecasts: Column) -> float:
    """Sleepers have no weight."""
    mean = 0.0
    for i in range(len(weights)):
        mean += weights[i] * or_zero(forecasts[i])
    return mean


def typical_error(loss: str, total: float, rounds: int) -> float:
    """A total loss as the mean absolute error, or as the root mean square error."""
    return math.sqrt(total / rounds) if loss == "square" else total / rounds
