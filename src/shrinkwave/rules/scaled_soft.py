"""Scaled soft thresholding, and its special case the garrote."""

import math

from shrinkwave._native.compile import inlined, jitable
from shrinkwave._ranges import between
from shrinkwave.rules.base import Formulas, Rule, ShapedRule

_DEFAULT_ORDER = 3.0  # higher leaves less bias on large coefficients, and more variance near the threshold
_OPEN_ORDERS = (0.0, 1.0, 2.0, 3.0, 5.0, 7.0, 11.0)


@inlined
def _power(ratio: float, exponent: float) -> float:
    """`ratio ** exponent`. Whole exponents go by squaring, which vectorises where the library's power does not."""
    whole = int(min(exponent, 31.0))
    if whole != exponent:
        return math.pow(ratio, exponent)
    result = one = type(ratio)(1)  # single precision stays single, and fills twice the lanes
    for bit in range(5):
        result *= ratio if whole >> bit & 1 else one
        ratio *= ratio
    return result


@jitable
def scaled_soft(magnitude: float, threshold: float, order: float) -> float:
    """Soft thresholding at order 0, the garrote at 1, and hard thresholding in the limit."""
    if magnitude <= threshold:
        return 0.0
    return magnitude * (1.0 - _power(threshold / magnitude, order + 1.0))


@jitable
def scaled_soft_slope(magnitude: float, threshold: float, order: float) -> float:
    if magnitude <= threshold:
        return 0.0
    return 1.0 + order * _power(threshold / magnitude, order + 1.0)


def garrote(magnitude: float, threshold: float, _: float) -> float:
    return scaled_soft(magnitude, threshold, 1.0)


def garrote_slope(magnitude: float, threshold: float, _: float) -> float:
    return scaled_soft_slope(magnitude, threshold, 1.0)


class ScaledSoft(ShapedRule):
    """The bridge from soft to hard thresholding, `u(1 − (λ/|u|)^(m+1))₊`, of Hagiwara (2021).

    Parameters
    ----------
    m
        The order, any real number from 0 up. Left open, SURE chooses it, and other thresholds use 3.
    """

    def __init__(self, m: float | None = None) -> None:
        super().__init__(
            "scaled-soft",
            Formulas(scaled_soft, scaled_soft_slope),
            _DEFAULT_ORDER if m is None else between("The order m", m, 0, closed=True),
            open_shapes=_OPEN_ORDERS if m is None else (),
        )

    @classmethod
    def from_adaptive_lasso(cls, weight: float, gamma: float) -> tuple["ScaledSoft", float]:
        """The rule and threshold that give the adaptive LASSO's `(|u| − weight/|u|^gamma)₊`."""
        order = between("gamma", gamma, 0, closed=True)
        return cls(order), math.pow(between("weight", weight, 0, closed=True), 1.0 / (order + 1.0))


class Garrote(Rule):
    """Breiman's non-negative garrote, `u(1 − λ²/|u|²)₊`."""

    def __init__(self) -> None:
        super().__init__("garrote", Formulas(garrote, garrote_slope))
