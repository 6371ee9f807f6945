"""The penalty of a rule η, from its formulas alone: `P′(t) = η⁻¹(t) − t`."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._types import Array
from shrinkwave.rules import Formulas, Soft

_PANEL = 0.4  # narrower panels integrate a penalty more exactly, and cost more
_FIELDS = ("weight", "entry", "steepness", "ridge", "low", "high", "curvature", "unit")

TERM = np.dtype([(name, np.float64) for name in _FIELDS])
"""One column's penalty, `steepness · P(|b|; strength · weight/steepness) + ridge · b²/2` for b from `low` to `high`.

Its slope at 0 is `strength · weight`, and the column enters when its gradient passes `strength · entry`.
`curvature` is the loss's second derivative, and `unit` turns a gradient into a share of the largest alpha.
"""


@jitable
def is_free(coef: float, term: Any) -> bool:
    """Whether the penalty is smooth at this coefficient."""
    return bool(coef != 0.0 and term.low < coef < term.high)


class Calculus(NamedTuple):
    """Functions of one rule that kernels can call."""

    step: Callable[[float, float, Any, float, float], float]
    measure: Callable[[Array, Array, Array, float, float, Array, Array], float]
    change: Callable[[float, float, Any, float, float], float]


@cache
def calculus(formulas: Formulas) -> Calculus:
    """The coordinate step, the optimality conditions and the changes of this rule's penalty."""
    value = jitable(formulas.value)
    derivatives = _derivatives(formulas)
    rise = _rise(formulas)

    @jitable
    def change(old: float, new: float, term: Any, strength: float, shape: float) -> float:
        """What the penalty gains when a coefficient moves."""
        gain = rise(abs(old), abs(new), strength * term.weight / term.steepness, shape)
        return float(term.steepness * gain + 0.5 * term.ridge * (new - old) * (new + old))

    @jitable
    def uneven_step(coef: float, pull: float, term: Any, strength: float, shape: float) -> float:
        """Descend on the penalty's tangent, then try the two ends, in case the coordinate is not convex."""
        slope, bend = derivatives(abs(coef), strength * term.weight / term.steepness, shape)
        stiffness, brake = term.curvature + term.ridge, term.steepness * max(bend, 0.0)
        size = max(abs(pull + brake * coef) - term.steepness * slope, 0.0) / (stiffness + brake)
        best = min(max(math.copysign(size, pull + brake * coef), term.low), term.high)
        if term.steepness > stiffness:
            for end in (0.0, min(max(pull / stiffness, term.low), term.high)):
                loss = (end - best) * (0.5 * term.curvature * (end + best) - pull)
                if loss + change(best, end, term, strength, shape) < 0.0:
                    best = end
        return best

    @jitable
    def step(coef: float, gradient: float, term: Any, strength: float, shape: float) -> float:
        """A coefficient's next value with the others held. On a standardised column it is the rule itself."""
        pull = term.curvature * coef + gradient
        if term.steepness == 1.0 and term.curvature == 1.0 and term.ridge == 0.0:
            size = value(abs(pull), strength * term.weight, shape)
            return float(min(max(math.copysign(size, pull), term.low), term.high))
        if coef == 0.0 and abs(pull) <= strength * term.entry:
            return 0.0
        return uneven_step(coef, pull, term, strength, shape)

    @jitable
    def soft_step(coef: float, gradient: float, term: Any, strength: float, shape: float) -> float:
        pull = term.curvature * coef + gradient
        size = max(abs(pull) - strength * term.weight, 0.0) / (term.curvature + term.ridge)
        return float(min(max(math.copysign(size, pull), term.low), term.high))

    @jitable
    def measure(
        coefs: Array, gradient: Array, terms: Array, strength: float, shape: float, misses: Array, bends: Array
    ) -> float:
        """Fill in each column's KKT residual and its penalty's second derivative, and return the worst residual."""
        worst = 0.0
        for j in range(coefs.size):
            term = terms[j]
            if coefs[j] == 0.0:
                misses[j] = max(abs(gradient[j]) - strength * term.entry, 0.0)
            else:
                slope, bend = derivatives(abs(coefs[j]), strength * term.weight / term.steepness, shape)
                misses[j] = gradient[j] - term.ridge * coefs[j] - math.copysign(term.steepness, coefs[j]) * slope
                bends[j] = term.ridge + term.steepness * bend
            outward = misses[j] if coefs[j] != 0.0 else gradient[j]
            if coefs[j] == (term.high if outward > 0.0 else term.low):
                misses[j] = 0.0
            worst = max(worst, abs(misses[j]))
        return worst

    return Calculus(soft_step if formulas == Soft().formulas else step, measure, change)


@cache
def group_step(formulas: Formulas) -> Callable[..., float]:
    """The step of a group, which is the coordinate step applied to its norm."""
    step = calculus(formulas).step

    @jitable
    def advance(
        coefs: Array, gradient: Array, start: int, stop: int, term: Any, strength: float, shape: float, moves: Array
    ) -> float:
        """Move `coefs[start:stop]`, record their `moves`, and return the size of the change of their gradient."""
        old, pull = 0.0, 0.0
        for j in range(start, stop):
            moves[j] = term.curvature * coefs[j] + gradient[j]
            old, pull = old + coefs[j] * coefs[j], pull + moves[j] * moves[j]
        old, pull = (coefs[start], moves[start]) if stop - start == 1 else (math.sqrt(old), math.sqrt(pull))
        new, total = step(old, pull - term.curvature * old, term, strength, shape), 0.0
        for j in range(start, stop):
            value = new if stop - start == 1 else moves[j] * new / max(pull, 1e-300)
            moves[j], coefs[j] = value - coefs[j], value
            total += moves[j] * moves[j]
        return float(math.sqrt(total) * (term.curvature + term.ridge))

    return advance


@jitable
def _soft_derivatives(size: float, threshold: float, shape: float) -> tuple[float, float]:
    return threshold, 0.0


@cache
def _derivatives(formulas: Formulas) -> Callable[[float, float, float], tuple[float, float]]:
    if formulas == Soft().formulas:
        return _soft_derivatives
    value, slope = jitable(formulas.value), jitable(formulas.slope)

    @jitable
    def derivatives(size: float, threshold: float, shape: float) -> tuple[float, float]:
        """P′ and P″, by Newton's method for η⁻¹ inside a bracket. It is exact where the rule is straight."""
        if threshold == 0.0:
            return 0.0, 0.0
        low, high = threshold * (1.0 + 1e-15), 1e305
        guess, rate = size if size > low else low + size, 1.0
        for _ in range(100):
            miss, rate = value(guess, threshold, shape) - size, max(slope(guess, threshold, shape), 1e-12)
            if abs(miss) <= 2e-15 * guess * rate:
                break
            low, high = (low, guess) if miss > 0.0 else (guess, high)
            guess -= miss / rate
            if not low <= guess <= high:
                guess = 0.5 * (low + high)
        return guess - size, 1.0 / rate - 1.0

    return derivatives


def _rise(formulas: Formulas) -> Callable[[float, float, float, float], float]:
    """`P(end) − P(start)`: from the penalty's closed form, or else by Simpson's rule."""
    derivatives, penalty = _derivatives(formulas), formulas.penalty

    def integral(start: float, end: float, threshold: float, shape: float) -> float:
        low, high, total = min(start, end), max(start, end), 0.0
        height, bend = derivatives(low, threshold, shape)
        while low < high and height > 1e-16 * low:
            # A panel is short beside the length in which the height changes.
            reach = min(low + threshold, (height + 1e-6 * threshold) / (abs(bend) + 1e-100))
            stop = min(high, low + max(_PANEL * reach, 1e-3 * low))
            ends = height + 4.0 * derivatives(0.5 * (low + stop), threshold, shape)[0]
            height, bend = derivatives(stop, threshold, shape)
            low, total = stop, total + (ends + height) * (stop - low) / 6.0
        return total if end > start else -total

    if penalty is None:
        return jitable(integral)
    jitable(penalty)

    def difference(start: float, end: float, threshold: float, shape: float) -> float:
        return penalty(end, threshold, shape) - penalty(start, threshold, shape)

    return jitable(difference)
