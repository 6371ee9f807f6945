"""Any loss, by the proximal Newton method (Lee, Sun and Saunders, 2014), with a Gram solver as its inner step.

A Hessian costs many gradients and changes slowly along a path, so it is kept until the extra steps that its age causes
have cost as much as a new one. A step that raises the objective is taken again with a damped Hessian, which in the end
majorises the loss. So the objective falls at every step, even under a penalty that is not convex.
"""

import math
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.penalties import GroupPenalty, Penalty
from shrinkwave.regression.solvers.gram import Anchor, GramSolver
from shrinkwave.regression.solvers.groups import GroupSolver
from shrinkwave.regression.solvers.task import Fits, Task

_UNSCREENED = 1 << 15  # elements: a problem this small is solved whole
_MOST_STEPS = 500  # at one strength: tens are the most that help
_FRESH_STEPS = 2  # that even a new Hessian needs at each strength
_COLUMNS_PER_STEP = 25  # a Hessian costs about one step, and one more for this many columns
_STALLED = 0.5  # a step that keeps this share of the KKT residual calls for a new Hessian at once
_HISTORY = 3  # solutions from which the next is extrapolated
_FARTHEST = 10.0  # the largest weight in an extrapolation: an uneven grid may ask for any
_INNER = 0.2  # of the tolerance, for the quadratic model
_ROUNDING = 1e-14  # of the objective, which starts near 1


class _Point(NamedTuple):
    coefs: Array
    link: Array
    value: float
    residual: Array
    gradient: Array


class ProximalNewtonSet:
    """A `WorkingSet` for any loss, and for groups."""

    members: Array

    def __init__(self, task: Task) -> None:
        self._task, self._loss, datafit = task, task.datafit.loss, task.datafit
        self.limit = datafit.design.dense_limit
        self._solved: dict[int, tuple[Array, _Point]] = {}
        self._columns, self._damping = np.empty((0, datafit.design.rows)), 0.0
        whole = datafit.size * datafit.design.rows <= _UNSCREENED and datafit.size <= self.limit
        self._take(np.arange(datafit.size * whole))
        self.coefs = task.start[self.members]

    def admit(self, columns: Array, spare: Array) -> None:
        if columns.size:
            coefs = np.zeros(self._task.datafit.size)
            coefs[self.members] = self.coefs
            self._take(np.sort(np.append(np.delete(self.members, spare), columns)))
            self.coefs = coefs[self.members]

    def solve(self, steps: slice) -> Fits:
        self._solved = {index: self._solved[index] for index in range(max(steps.start - _HISTORY, 0), steps.start)}
        earlier, point, found = [self._recall(index) for index in self._solved], self._at(self.coefs), []
        for index in range(steps.start, steps.stop):
            point, share, count = self._minimise(index, point, earlier)
            self._solved[index], earlier = (self.members, point), [*earlier, point][-_HISTORY:]
            found.append((point.coefs, share, count))
            if saturated := self._task.datafit.is_saturated(point.value, point.coefs):
                break
        self.coefs, self._latest = point.coefs, range(steps.start, index + 1)
        coefs, residuals, counts = map(np.array, zip(*found, strict=True))
        return Fits(self.members, coefs, residuals, counts, saturated)

    def gradients(self, found: Fits, floors: Array) -> Array:
        return self._task.datafit.gradients(
            np.array([self._solved[index][1].residual for index in self._latest]), floors
        )

    def _take(self, members: Array) -> None:
        del self._columns
        self.members = self._task.penalty.with_companions(members)
        self._columns, self._parts = self._task.datafit.columns(self.members)
        self._penalty = self._task.penalty.of(self.members)
        self._solver: GramSolver | GroupSolver | None = None

    def _minimise(self, index: int, point: _Point, earlier: list[_Point]) -> tuple[_Point, float, int]:
        """The solution at one strength, its KKT residual, and the steps taken."""
        task, strength, most = self._task, self._task.strengths[index], min(self._task.max_iter, _MOST_STEPS)
        penalty, fresh, before = self._penalty.at(strength), False, np.inf
        tolerance = max(task.tolerances[index], task.datafit.design.doubt(point.coefs))
        for count in range(most + 1):
            worst, share = penalty.residual(strength, point.coefs, point.gradient)
            if worst <= tolerance or count == most:
                break
            aged = self._solver is not None and (self._credit <= 0 or worst > _STALLED * before)
            if self._solver is None or (aged and not task.datafit.is_least_squares):
                self._solver, fresh = self._quadratic_model(point, penalty), True
            self._credit -= count >= _FRESH_STEPS
            anchor = Anchor(point.coefs, point.gradient) if count else self._extrapolated(index, point, earlier)
            coefs = point.coefs.copy()
            self._solver.minimise(anchor, penalty, strength, _INNER * tolerance, coefs)
            trial = self._at(coefs)
            rise = trial.value - point.value + penalty.change(strength, point.coefs, coefs)
            if rise <= 0 or rise <= _ROUNDING * (1 + abs(point.value) + abs(coefs).sum()):
                point, fresh, before, self._damping = trial, False, worst, 0.1 * self._damping
            else:
                self._solver, self._damping = None, 4 * max(self._damping, worst) if fresh and count else self._damping
        return point, share, count

    def _quadratic_model(self, point: _Point, penalty: Penalty) -> GramSolver | GroupSolver:
        hessian = self._loss.hessian(point.link, self._columns, self._parts, self._damping)
        penalty.terms["curvature"] = self._penalty.terms["curvature"] = np.maximum(hessian.diagonal(), 1e-12)
        self._credit: int = 1 + len(hessian) // _COLUMNS_PER_STEP
        limits = self._task.datafit.design.rounding, self._task.max_iter
        if isinstance(penalty, GroupPenalty):
            return GroupSolver(hessian, *limits)
        solver = GramSolver(hessian, *limits)
        solver.factor.fill(hessian, np.flatnonzero(penalty.is_free(point.coefs)))
        return solver

    def _extrapolated(self, index: int, point: _Point, earlier: list[_Point]) -> Anchor:
        """Coefficients and their gradient at this strength, on the polynomial through the earlier solutions."""
        *nodes, strength = self._task.strengths[index - len(earlier) : index + 1].tolist()
        weights = [math.prod([(strength - b) / (a - b) for b in nodes if b != a]) for a in nodes]
        concave = self._penalty.compiled is not None  # and so may jump
        if len(earlier) < 2 or abs(point.value - earlier[-1].value) > 1e-12 or concave or max(weights) > _FARTHEST:
            return Anchor(point.coefs, point.gradient)
        return Anchor(
            np.dot(weights, [each.coefs for each in earlier]), np.dot(weights, [each.gradient for each in earlier])
        )

    def _at(self, coefs: Array) -> _Point:
        link = np.empty((len(self._parts), self._columns.shape[1]))
        for k, part in enumerate(self._parts):
            np.dot(coefs[part], self._columns[part], out=link[k])
        link += self._loss.base_link
        value, residual = self._loss.evaluate(link)
        return _Point(coefs, link, value, residual, self._gradient(residual))

    def _gradient(self, residual: Array) -> Array:
        gradient = np.empty(len(self._columns))
        for k, part in enumerate(self._parts):
            np.dot(self._columns[part], residual[k], out=gradient[part])
        return gradient

    def _recall(self, index: int) -> _Point:
        """An earlier solution, on the present members."""
        members, point = self._solved[index]
        if members is self.members:
            return point
        coefs = np.bincount(members, point.coefs, self._task.datafit.size)[self.members]
        return point._replace(coefs=coefs, gradient=self._gradient(point.residual))
