"""Solve on a Gram matrix. Coordinate descent finds which columns are active, and Newton's method finds their values."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array
from shrinkwave.regression.solvers.calculus import calculus
from shrinkwave.regression.solvers.cholesky import Factor, backlog, refresh, subtract_row
from shrinkwave.regression.solvers.newton import newton_step
from shrinkwave.regression.solvers.task import Stretch, Task
from shrinkwave.rules import Formulas

_CALL_WORK = 1e9  # multiplications in one call of the kernel, so that Ctrl-C is felt
_PASSES = 4  # of coordinate descent between two looks at the KKT residual
_WORTHWHILE = 0.25  # the share of the largest step below which a coordinate's step is not worth its update
_CREDIT = 4.0  # the work that Newton's method may spend for each unit that coordinate descent has spent
_NEWTON_STEPS = 50  # in a row, before other columns get a chance to enter


class GramSolver:
    """The problem on the columns `members`, whose products fill the top left corner of `gram`."""

    def __init__(self, task: Task, members: Array, gram: Array) -> None:
        self.task, self.members, self.gram = task, members, gram
        self.coefs = task.start[members]
        self.factor = Factor.empty(len(gram))
        self._credit = np.zeros(1)

    def solve(self, steps: slice) -> Stretch:
        """Solve at these of the task's strengths in turn, starting from `coefs`."""
        task, terms = self.task, self.task.terms[self.members]
        strengths, tolerances = task.strengths[steps], task.tolerances[steps]
        count, done = len(strengths), 0
        found = Stretch(self.members, np.empty((count, len(terms))), np.empty(count), np.zeros(count, np.intp))
        correlations = task.design.correlations[self.members]
        limits = (tolerances, task.design.rounding, task.max_iter, _CALL_WORK)
        problem = (self.gram, correlations, terms, task.rule.shape, strengths, *limits)
        work = np.zeros((4, len(terms)))
        while done < count:
            threads.checkpoint()
            done = _kernel(task.rule.formulas)(*problem, self.coefs, self.factor, self._credit, *work, *found[1:], done)
        return found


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


@cache
def _kernel(formulas: Formulas) -> Callable[..., int]:
    step, measure, _ = calculus(formulas)
    advance = newton_step(formulas)

    @jitable
    def descend(
        gram: Array, coefs: Array, gradient: Array, terms: Array, strength: float, shape: float, largest: float
    ) -> float:
        """A few passes of coordinate descent. Returns the work done."""
        updates = 0
        for _ in range(_PASSES):
            least, largest = _WORTHWHILE * largest, 0.0
            for j in range(coefs.size):
                new = step(coefs[j], gradient[j], terms[j], strength, shape)
                move = abs(new - coefs[j]) * (1.0 + terms[j].ridge)
                largest = max(largest, move)
                if move > least or (move > 0.0 and new == 0.0):
                    subtract_row(gradient, new - coefs[j], gram, j, 0, coefs.size)
                    coefs[j] = new
                    updates += 1
        return float((updates + 16 * _PASSES) * coefs.size)

    def follow(
        gram: Array,
        correlations: Array,
        terms: Any,
        shape: float,
        strengths: Array,
        tolerances: Array,
        rounding: float,
        max_iter: int,
        budget: float,
        coefs: Array,
        factor: Factor,
        credit: Array,
        gradient: Array,
        misses: Array,
        bends: Array,
        scratch: Array,
        path: Array,
        residuals: Array,
        iterations: Array,
        first: int,
    ) -> int:
        """Solve from the strength `first` on, and return where to go on from."""
        size, work = _find_gradient(gram, correlations, coefs, gradient), 0.0
        for index in range(first, strengths.size):
            strength, polished = strengths[index], False
            while True:
                worst = measure(coefs, gradient, terms, strength, shape, misses, bends)
                tolerance = max(tolerances[index], rounding * size)
                if worst <= tolerance or iterations[index] >= max_iter:
                    break
                if work > budget and not polished:
                    return index
                active, rows = backlog(factor, coefs, bends)
                row_work = 0.5 * active * active + 1.0
                if polished or active == 0 or rows * row_work > credit[0]:
                    spent = descend(gram, coefs, gradient, terms, strength, shape, worst)
                    work, credit[0], polished = work + spent, credit[0] + _CREDIT * spent, False
                    iterations[index] += 1
                    continue
                for _ in range(min(_NEWTON_STEPS, max_iter - iterations[index])):
                    iterations[index] += 1
                    allowance = 1 + int(max(budget - work, 0.0) / row_work)
                    rows = refresh(factor, gram, coefs, bends, scratch, allowance)
                    work += (rows + 2) * row_work
                    if rows == allowance or not advance(
                        factor, coefs, gradient, misses, scratch, terms, strength, shape
                    ):
                        break
                    measure(coefs, gradient, terms, strength, shape, misses, bends)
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

    return kernel(follow)
