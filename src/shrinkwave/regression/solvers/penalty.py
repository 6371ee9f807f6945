"""A penalty's calculus on whole arrays, for callers outside kernels."""

from collections.abc import Callable
from functools import cache

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.regression.solvers.calculus import calculus
from shrinkwave.rules import Formulas, Rule


def optimality(rule: Rule, terms: Array, strength: float, coefs: Array, gradient: Array) -> tuple[Array, Array]:
    """Each column's KKT residual, and the second derivative of its penalty where its coefficient is not 0."""
    misses, bends = np.zeros((2, len(coefs)))
    _measure(rule.formulas)(coefs, gradient, terms, strength, rule.shape, misses, bends)
    return misses, bends


def penalty_change(rule: Rule, terms: Array, strength: float, old: Array, new: Array) -> float:
    """What the whole penalty gains when the coefficients move."""
    return _total_change(rule.formulas)(old, new, terms, strength, rule.shape)


@cache
def _measure(formulas: Formulas) -> Callable[..., None]:
    measure = calculus(formulas).measure

    def measure_all(
        coefs: Array, gradient: Array, terms: Array, strength: float, shape: float, misses: Array, bends: Array
    ) -> None:
        measure(coefs, gradient, terms, strength, shape, misses, bends)

    return kernel(measure_all)


@cache
def _total_change(formulas: Formulas) -> Callable[..., float]:
    change = calculus(formulas).change

    def total_change(old: Array, new: Array, terms: Array, strength: float, shape: float) -> float:
        total = 0.0
        for j in range(old.size):
            if old[j] != new[j]:
                total += change(old[j], new[j], terms[j], strength, shape)
        return total

    return kernel(total_change)
