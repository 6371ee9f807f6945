"""Solve on a Gram matrix. Coordinate descent finds which columns are active, and Newton's method finds their values."""

from typing import Any

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array
from shrinkwave.regression.penalties import Penalty
from shrinkwave.regression.penalties.calculus import Compiled, measure, step
from shrinkwave.regression.solvers.cholesky import Factor, backlog, refresh, subtract_row
from shrinkwave.regression.solvers.newton import newton_step

_CALL_WORK = 1e9  # multiplications in one call of the kernel, so that Ctrl-C is felt
_PASSES = 4  # of coordinate descent between two looks at the KKT residual
_WORTHWHILE = 0.25  # the share of the largest step below which a coordinate's step is not worth its update
_CREDIT = 4.0  # the work that Newton's method may spend for each unit that coordinate descent has spent
_NEWTON_STEPS = 50  # in a row, before other columns get a chance to enter


class GramSolver:
    """Minimises `bᵀGb/2 − cᵀb` plus a penalty, where G is the top left corner of `gram` and c are correlations."""

    def __init__(self, gram: Array, rounding: float, max_iter: int) -> None:
        self.gram, self.factor = gram, Factor.empty(len(gram))
        self._limits, self._credit = (rounding, max_iter, _CALL_WORK), np.zeros(1)

    def solve(
        self, correlations: Array, penalty: Penalty, strengths: Array, tolerances: Array, coefs: Array
    ) -> tuple[Array, Array, Array]:
        """Move `coefs` through these strengths, and return each one's solution, KKT residual and iterations."""
        count, done, work = len(strengths), 0, np.zeros((4, len(coefs)))
        found = np.empty((count, len(coefs))), np.empty(count), np.zeros(count, np.intp)
        while done < count:
            threads.checkpoint()
            stop, terms = count if penalty.elastic is None else done + 1, penalty.at(strengths[done]).terms
            problem = self.gram, correlations, terms, penalty.compiled, strengths[:stop], tolerances
            done = _follow(*problem, self._limits, coefs, self.factor, self._credit, work, found, done)
        return found

    def minimise(self, correlations: Array, penalty: Penalty, strength: float, tolerance: float, coefs: Array) -> None:
        """Move `coefs` to the solution at one strength."""
        self.solve(correlations, penalty, np.array([strength]), np.array([tolerance]), coefs)


@jitable
def _find_gradient(gram: Array, correlations: Array, coefs: Array, gradient: Array) -> float:
    """Fill in the gradient afresh, and return the size of the terms that it sums."""
    total = 1.0
    for j in range(coefs.size):
        gradient[j] = correlations[j]
    for j in range(coefs.size):
        if coefs[j] != 0.0:
            subtract_row(gradient, coefs[j], gram, j, 0, coefs.size)
            total += abs(coefs[j])
    return total


@jitable
def _worst_active(coefs: Array, misses: Array) -> float:
    worst = 0.0
    for j in range(coefs.size):
        worst = max(worst, abs(misses[j]) if coefs[j] != 0.0 else 0.0)
    return worst


@jitable
def _descend(
    gram: Array, coefs: Array, gradient: Array, terms: Array, strength: float, rule: Compiled, largest: float
) -> float:
    """A few passes of coordinate descent. Returns the work done."""
    updates = 0
    for _ in range(_PASSES):
        least, largest = _WORTHWHILE * largest, 0.0
        for j in range(coefs.size):
            new = step(coefs[j], gradient[j], terms[j], strength, rule)
            move = abs(new - coefs[j]) * (terms[j].curvature + terms[j].ridge)
            largest = max(largest, move)
            if move > least or (move > 0.0 and new == 0.0):
                subtract_row(gradient, new - coefs[j], gram, j, 0, coefs.size)
                coefs[j] = new
                updates += 1
    return float((updates + 16 * _PASSES) * coefs.size)


@kernel
def _follow(
    gram: Array,
    correlations: Array,
    terms: Any,
    rule: Compiled,
    strengths: Array,
    tolerances: Array,
    limits: tuple[float, int, float],
    coefs: Array,
    factor: Factor,
    credit: Array,
    vectors: Array,
    found: tuple[Array, Array, Array],
    first: int,
) -> int:
    """Solve from the strength `first` on, and return where to go on from."""
    (rounding, max_iter, budget), (path, residuals, iterations) = limits, found
    gradient, misses, bends, scratch = vectors[0], vectors[1], vectors[2], vectors[3]
    size, work = _find_gradient(gram, correlations, coefs, gradient), 0.0
    for index in range(first, strengths.size):
        strength, polished = strengths[index], False
        while True:
            worst = measure(coefs, gradient, terms, strength, rule, misses, bends)
            tolerance = max(tolerances[index], rounding * size)
            if worst <= tolerance or iterations[index] >= max_iter:
                break
            if work > budget and not polished:
                return index
            active, rows = backlog(factor, coefs, terms, bends)
            row_work = 0.5 * active * active + 1.0
            if polished or active == 0 or rows * row_work > credit[0]:
                spent = _descend(gram, coefs, gradient, terms, strength, rule, worst)
                work, credit[0], polished = work + spent, credit[0] + _CREDIT * spent, False
                iterations[index] += 1
                continue
            for _ in range(min(_NEWTON_STEPS, max_iter - iterations[index])):
                iterations[index] += 1
                allowance = 1 + int(max(budget - work, 0.0) / row_work)
                rows = refresh(factor, gram, coefs, terms, bends, scratch, allowance)
                work += (rows + 2) * row_work
                if rows == allowance or not newton_step(
                    factor, coefs, gradient, misses, scratch, terms, strength, rule
                ):
                    break
                measure(coefs, gradient, terms, strength, rule, misses, bends)
                if _worst_active(coefs, misses) <= 0.1 * tolerance:
                    break
            size, polished = _find_gradient(gram, correlations, coefs, gradient), True
            work += active * coefs.size
            credit[0] = 0.0 if work <= budget else credit[0] - rows * row_work
        residuals[index] = 0.0
        for j in range(coefs.size):
            path[index, j] = coefs[j]
            residuals[index] = max(residuals[index], abs(misses[j]) * terms[j].unit)
    return int(strengths.size)
