"""The penalty of a rule η, from its formulas alone: `P′(t) = η⁻¹(t) − t`."""

import math
from typing import Any, TypeAlias

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._native.pointers import address, call
from shrinkwave._types import Array
from shrinkwave.rules import Rule, Soft

Compiled: TypeAlias = Any
"""A rule for kernels: the addresses of its value, slope and penalty, and its shape. The LASSO's is None.

So each kernel is compiled once for the LASSO, with its formulas inside, and once for all other rules.
"""

_PANEL = 0.4  # narrower panels integrate a penalty more exactly, and cost more
_SOFT = Soft().formulas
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


def compiled(rule: Rule) -> Compiled:
    """The rule as kernels take it. A penalty with no closed form has the address 0."""
    value, slope, penalty = rule.formulas.value, rule.formulas.slope, rule.formulas.penalty
    if rule.formulas == _SOFT:
        return None
    return address(value), address(slope), address(penalty) if penalty else 0, rule.shape


@jitable
def _within(coef: float, term: Any) -> float:
    return float(min(max(coef, term.low), term.high))


@jitable
def _derivatives(size: float, threshold: float, rule: Compiled) -> tuple[float, float]:
    """P′ and P″, by Newton's method for η⁻¹ inside a bracket. It is exact where the rule is straight."""
    if rule is None:
        return threshold, 0.0
    if threshold == 0.0:
        return 0.0, 0.0
    low, high = threshold * (1.0 + 1e-15), 1e305
    guess, rate = size if size > low else low + size, 1.0
    for _ in range(100):
        miss = call(rule[0], guess, threshold, rule[3]) - size
        rate = max(call(rule[1], guess, threshold, rule[3]), 1e-12)
        if abs(miss) <= 2e-15 * guess * rate:
            break
        low, high = (low, guess) if miss > 0.0 else (guess, high)
        guess -= miss / rate
        if not low <= guess <= high:
            guess = 0.5 * (low + high)
    return guess - size, 1.0 / rate - 1.0


@jitable
def _rise(start: float, end: float, threshold: float, rule: Compiled) -> float:
    """`P(end) − P(start)`: from the penalty's closed form, or else by Simpson's rule."""
    if rule is None:
        return threshold * (end - start)
    if rule[2]:
        return float(call(rule[2], end, threshold, rule[3]) - call(rule[2], start, threshold, rule[3]))
    low, high, total = min(start, end), max(start, end), 0.0
    height, bend = _derivatives(low, threshold, rule)
    while low < high and height > 1e-16 * low:
        # A panel is short beside the length in which the height changes.
        reach = min(low + threshold, (height + 1e-6 * threshold) / (abs(bend) + 1e-100))
        stop = min(high, low + max(_PANEL * reach, 1e-3 * low))
        ends = height + 4.0 * _derivatives(0.5 * (low + stop), threshold, rule)[0]
        height, bend = _derivatives(stop, threshold, rule)
        low, total = stop, total + (ends + height) * (stop - low) / 6.0
    return total if end > start else -total


@jitable
def change(old: float, new: float, term: Any, strength: float, rule: Compiled) -> float:
    """What the penalty gains when a coefficient moves."""
    gain = _rise(abs(old), abs(new), strength * term.weight / term.steepness, rule)
    return float(term.steepness * gain + 0.5 * term.ridge * (new - old) * (new + old))


@jitable
def _uneven_step(coef: float, pull: float, term: Any, strength: float, rule: Compiled) -> float:
    """Descend on the penalty's tangent, then try the two ends, in case the coordinate is not convex."""
    slope, bend = _derivatives(abs(coef), strength * term.weight / term.steepness, rule)
    stiffness, brake = term.curvature + term.ridge, term.steepness * max(bend, 0.0)
    size = max(abs(pull + brake * coef) - term.steepness * slope, 0.0) / (stiffness + brake)
    best = _within(math.copysign(size, pull + brake * coef), term)
    if term.steepness > stiffness:
        for end in (0.0, _within(pull / stiffness, term)):
            loss = (end - best) * (0.5 * term.curvature * (end + best) - pull)
            if loss + change(best, end, term, strength, rule) < 0.0:
                best = end
    return best


@jitable
def step(coef: float, gradient: float, term: Any, strength: float, rule: Compiled) -> float:
    """A coefficient's next value with the others held. On a standardised column it is the rule itself."""
    pull = term.curvature * coef + gradient
    if rule is None:
        size = max(abs(pull) - strength * term.weight, 0.0) / (term.curvature + term.ridge)
        return _within(math.copysign(size, pull), term)
    if term.steepness == 1.0 and term.curvature == 1.0 and term.ridge == 0.0:
        return _within(math.copysign(call(rule[0], abs(pull), strength * term.weight, rule[3]), pull), term)
    if coef == 0.0 and abs(pull) <= strength * term.entry:
        return 0.0
    return _uneven_step(coef, pull, term, strength, rule)


@jitable
def measure(
    coefs: Array, gradient: Array, terms: Array, strength: float, rule: Compiled, misses: Array, bends: Array
) -> float:
    """Fill in each column's KKT residual and its penalty's second derivative, and return the worst residual."""
    worst = 0.0
    for j in range(coefs.size):
        term = terms[j]
        if coefs[j] == 0.0:
            misses[j] = max(abs(gradient[j]) - strength * term.entry, 0.0)
        else:
            slope, bend = _derivatives(abs(coefs[j]), strength * term.weight / term.steepness, rule)
            misses[j] = gradient[j] - term.ridge * coefs[j] - math.copysign(term.steepness, coefs[j]) * slope
            bends[j] = term.ridge + term.steepness * bend
        outward = misses[j] if coefs[j] != 0.0 else gradient[j]
        if coefs[j] == (term.high if outward > 0.0 else term.low):
            misses[j] = 0.0
        worst = max(worst, abs(misses[j]))
    return worst


@jitable
def group_step(
    coefs: Array, gradient: Array, start: int, stop: int, term: Any, strength: float, rule: Compiled, moves: Array
) -> float:
    """Step the norm of `coefs[start:stop]`, record their `moves`, and return the size of their gradient's change."""
    old, pull = 0.0, 0.0
    for j in range(start, stop):
        moves[j] = term.curvature * coefs[j] + gradient[j]
        old, pull = old + coefs[j] * coefs[j], pull + moves[j] * moves[j]
    old, pull = (coefs[start], moves[start]) if stop - start == 1 else (math.sqrt(old), math.sqrt(pull))
    new, total = step(old, pull - term.curvature * old, term, strength, rule), 0.0
    for j in range(start, stop):
        value = new if stop - start == 1 else moves[j] * new / max(pull, 1e-300)
        moves[j], coefs[j] = value - coefs[j], value
        total += moves[j] * moves[j]
    return float(math.sqrt(total) * (term.curvature + term.ridge))
