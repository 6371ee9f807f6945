"""Solve on a Gram matrix. Coordinate descent finds which columns are active, and Newton's method finds their values.

That is exact for the LASSO, MCP and SCAD once the active columns are the right ones.
"""

from typing import Any, NamedTuple

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array
from shrinkwave.regression.penalties import Penalty
from shrinkwave.regression.penalties.calculus import Compiled, change, measure, step
from shrinkwave.regression.solvers.cholesky import Factor, backlog, refresh, solve, subtract_row

_CALL_WORK = 1e9  # multiplications in one call of the kernel, so that Ctrl-C is felt
_PASSES = 4  # of coordinate descent between two looks at the KKT residual
_WORTHWHILE = 0.25  # the share of the largest step below which a coordinate's step is not worth its update
_CREDIT = 4.0  # the work that Newton's method may spend for each unit that coordinate descent has spent
_NEWTON_STEPS = 50  # in a row, before other columns get a chance to enter
_HALVINGS = 8  # a step that must be shorter than this allows is left to coordinate descent
_ROUNDING = 1e-15  # of the objective, which starts at 1/2


class Anchor(NamedTuple):
    """Any coefficients, and minus a quadratic's derivative there."""

    coefs: Array
    gradient: Array


class GramSolver:
    """Minimises a quadratic plus a penalty. The quadratic's Hessian is the top left corner of `gram`."""

    def __init__(self, gram: Array, rounding: float, max_iter: int) -> None:
        self.gram, self.factor = gram, Factor.empty(len(gram))
        self._limits, self._credit = (rounding, max_iter, _CALL_WORK), np.zeros(1)

    def solve(
        self, anchor: Anchor, penalty: Penalty, strengths: Array, tolerances: Array, coefs: Array
    ) -> tuple[Array, Array, Array]:
        """Move `coefs` through these strengths, and return each one's solution, KKT residual and iterations."""
        count, done, work = len(strengths), 0, np.zeros((4, len(coefs)))
        found = np.empty((count, len(coefs))), np.empty(count), np.zeros(count, np.intp)
        while done < count:
            threads.checkpoint()
            stop, terms = count if penalty.elastic is None else done + 1, penalty.at(strengths[done]).terms
            problem = self.gram, anchor, terms, penalty.compiled, strengths[:stop], tolerances
            done = _follow(*problem, self._limits, coefs, self.factor, self._credit, work, found, done)
        return found

    def minimise(self, anchor: Anchor, penalty: Penalty, strength: float, tolerance: float, coefs: Array) -> None:
        """Move `coefs` to the solution at one strength."""
        self.solve(anchor, penalty, np.array([strength]), np.array([tolerance]), coefs)


@jitable
def _find_gradient(gram: Array, anchor: Anchor, coefs: Array, gradient: Array) -> float:
    """Fill in the gradient afresh, and return the size of the terms that it sums."""
    total = 1.0
    for j in range(coefs.size):
        gradient[j], total = anchor.gradient[j], total + abs(coefs[j])
    for j in range(coefs.size):
        if coefs[j] != anchor.coefs[j]:
            subtract_row(gradient, coefs[j] - anchor.coefs[j], gram, j, 0, coefs.size)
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


@jitable
def _first_stop(order: Array, size: int, coefs: Array, direction: Array, terms: Array) -> tuple[float, int, float]:
    """How much of the step keeps every coefficient's sign and bounds, which one stops it, and where."""
    length, blocker, stop = 1.0, -1, 0.0
    for i in range(size):
        coef, term = coefs[order[i]], terms[order[i]]
        end = 0.0 if coef * direction[i] < 0.0 and term.weight > 0.0 else term.high if direction[i] > 0.0 else term.low
        if abs(end - coef) < length * abs(direction[i]):
            length, blocker, stop = (end - coef) / direction[i], i, end
    return length, blocker, stop


@jitable
def _newton_step(
    factor: Factor,
    coefs: Array,
    gradient: Array,
    misses: Array,
    direction: Array,
    terms: Array,
    strength: float,
    rule: Compiled,
) -> bool:
    """Take a step that lowers the objective, if there is one. Only the factor's own gradients are kept up."""
    upper, order, size = factor.upper, factor.order, factor.size[0]
    for i in range(size):
        direction[i] = misses[order[i]]
    solve(upper, direction, size)
    slope, curvature = 0.0, 0.0
    for i in range(size):
        slot = order[i]
        # What is left of the right-hand side is the Gram matrix times the direction.
        misses[slot] -= (factor.bends[slot] + factor.lifts[slot]) * direction[i]
        slope += gradient[slot] * direction[i]
        curvature += misses[slot] * direction[i]
    length, blocker, stop = _first_stop(order, size, coefs, direction, terms)
    for _ in range(_HALVINGS):
        gain = length * (0.5 * length * curvature - slope)
        for i in range(size):
            gain += change(coefs[order[i]], coefs[order[i]] + length * direction[i], terms[order[i]], strength, rule)
        if gain <= _ROUNDING:
            for i in range(size):
                coefs[order[i]] = stop if i == blocker else coefs[order[i]] + length * direction[i]
                gradient[order[i]] -= length * misses[order[i]]
            return True
        length, blocker = 0.5 * length, -1
    return False


@kernel
def _follow(
    gram: Array,
    anchor: Anchor,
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
    size, work = _find_gradient(gram, anchor, coefs, gradient), 0.0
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
                if rows == allowance:
                    break
                if not _newton_step(factor, coefs, gradient, misses, scratch, terms, strength, rule):
                    break
                measure(coefs, gradient, terms, strength, rule, misses, bends)
                if _worst_active(coefs, misses) <= 0.1 * tolerance:
                    break
            size, polished = _find_gradient(gram, anchor, coefs, gradient), True
            work += active * coefs.size
            credit[0] = 0.0 if work <= budget else credit[0] - rows * row_work
        residuals[index] = 0.0
        for j in range(coefs.size):
            path[index, j] = coefs[j]
            residuals[index] = max(residuals[index], abs(misses[j]) * terms[j].unit)
    return int(strengths.size)
