"""Solve on the columns themselves, for models too large for a Gram matrix.

Each linear predictor in turn takes a step of reweighted least squares (Friedman, Hastie and Tibshirani, 2010), by
coordinate descent with Anderson's extrapolation (Bertrand and Massias, 2021).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import Matrix, Packed
from shrinkwave.regression.penalties import GroupPenalty, Penalty
from shrinkwave.regression.solvers.sweeps import column_sweep, group_sweep, reweigh
from shrinkwave.regression.solvers.task import Fits, Task

_MEMORY = 5  # sweeps that one Anderson step combines
_STRIDES = (16.0, 4.0)  # multiples of the latest sweeps' progress that are tried when that step fails
_OVERSHOOT = 0.8  # of a coordinate's step: more hastens the slow directions, and makes the quick ones ring
_OVERSHOT = range(40, 1000)  # sweeps at one strength: an easy solve is quicker without, and a stuck one is surer
_THIN = 0.05  # the share of stored values up to which columns seldom meet: fuller ones lose by overshooting
_NEAR = 0.9  # of its entry level: a column this near is swept, and the rest are only checked
_GAIN = 0.01  # the share of the KKT residual to reach before the other columns are checked again
_FLOOR = 0.01  # of the KKT residual: the least curvature of a row, which keeps its working response finite


class _Point(NamedTuple):
    coefs: Array
    link: Array
    value: float
    residual: Array


def follow_columns(task: Task) -> Iterator[Fits]:
    """Yield the path's solutions."""
    datafit, strengths = task.datafit, task.strengths
    point, earlier = _at(task, task.start), task.start
    for index, strength in enumerate(strengths):
        latest, penalty = point.coefs, task.penalty.at(strength)
        if index > 1:
            reach = (strength - strengths[index - 1]) / (strengths[index - 1] - strengths[index - 2])
            guess = latest + reach * (latest - earlier)
            guess[guess * latest <= 0] = 0.0
            point = _better(task, penalty, strength, point, penalty.clipped(guess))
        point, worst, sweeps = _minimise(task, penalty, index, point)
        used, saturated = np.flatnonzero(point.coefs), datafit.is_saturated(point.value, point.coefs)
        yield Fits(used.astype(np.int32), point.coefs[None, used], np.array([worst]), np.array([sweeps]), saturated)
        if saturated:
            return
        earlier = latest


def _at(task: Task, coefs: Array) -> _Point:
    link = task.datafit.link(coefs)
    return _Point(coefs, link, *task.datafit.loss.evaluate(link))


def _better(task: Task, penalty: Penalty, strength: float, point: _Point, coefs: Array) -> _Point:
    """The point at `coefs`, unless its objective is higher than rounding explains."""
    trial = _at(task, coefs)
    rise = trial.value - point.value + penalty.change(strength, point.coefs, coefs)
    return trial if rise <= 1e-14 * (1 + abs(point.value) + abs(coefs).sum()) else point


def _minimise(task: Task, penalty: Penalty, index: int, point: _Point) -> tuple[_Point, float, int]:
    """The solution at one strength, its KKT residual, and the sweeps taken."""
    datafit, strength, sweeps, damping = task.datafit, task.strengths[index], 0, _FLOOR
    while True:
        threads.checkpoint()
        gradient = datafit.gradients(point.residual[None])[0]
        worst, share = penalty.residual(strength, point.coefs, gradient)
        tolerance = max(task.tolerances[index], datafit.design.doubt(point.coefs))
        if worst <= tolerance or sweeps >= task.max_iter:
            return point, share, sweeps
        near = (point.coefs != 0) | (abs(penalty.pulls(gradient)) > _NEAR * strength * penalty.terms["entry"])
        near = penalty.with_companions(np.flatnonzero(near))
        goal, coefs, link = max(_GAIN * worst, 0.5 * tolerance), point.coefs.copy(), point.link.copy()
        for k in range(len(link)):
            residual = datafit.loss.evaluate(link)[1] if k else point.residual
            members = near[(near >= k * datafit.width) & (near < k * datafit.width + datafit.design.p)]
            curvature = datafit.loss.curvature(link)[k] + damping * worst * datafit.loss.weights
            model = _Model(task, penalty.of(members), members - k * datafit.width, curvature, residual[k])
            coefs[members], intercept, move, spent = model.solve(strength, coefs[members], goal, sweeps)
            coefs[k * datafit.width + datafit.design.p : (k + 1) * datafit.width] += intercept
            link[k] += move
            del model  # or its copy of the columns would still be held while the next is made
        before, point, sweeps = point, _better(task, penalty, strength, point, coefs), sweeps + spent
        damping = max(10 * damping, 1.0) if point is before else max(0.1 * damping, _FLOOR)


class _Model:
    """Weighted least squares on some columns of one predictor, with the intercept taken out by centring them."""

    def __init__(self, task: Task, penalty: Penalty, columns: Array, curvature: Array, residual: Array) -> None:
        datafit = task.datafit
        self._task, self._penalty, self._packed = task, penalty, datafit.design.pack(columns)
        self._roots, self._mass = datafit.design.roots, 1.0
        squares, self._means = np.ones(len(columns)), np.zeros(len(columns))
        if not datafit.is_least_squares:
            self._mass = curvature.sum()
            self._roots, squares = np.sqrt(curvature / self._mass), self._reweigh(curvature)
        self._units = np.divide(1.0, self._roots * self._mass**0.5, np.zeros(len(residual)), where=self._roots > 0)
        self._intercept = residual.sum() / self._mass * datafit.design.centred
        self._residual = np.append(residual * self._units - self._intercept * self._mass**0.5 * self._roots, 0.0)
        self._basis: Matrix = datafit.basis_of(columns)
        self._arguments: tuple[Any, ...] = (penalty.terms,)
        penalty.terms["curvature"] = squares
        if isinstance(penalty, GroupPenalty):
            terms = penalty.terms[penalty.starts[:-1]]
            terms["curvature"] = np.bincount(penalty.labels, squares) / np.diff(penalty.starts)
            basis = self._basis.data, self._basis.indices.astype(np.intp), self._basis.indptr.astype(np.intp)
            self._arguments = basis, penalty.starts, squares, np.empty((3, len(columns))), terms

    def solve(self, strength: float, start: Array, goal: float, spent: int) -> tuple[Array, float, Array, int]:
        """The coefficients, the changes of the intercept and of the link, and the sweeps taken."""
        coefs, residual, count = self._descend(strength, start.copy(), self._residual.copy(), goal, spent)
        moves = coefs - start if self._basis is None else self._basis @ (coefs - start)
        fitted = self._residual[:-1] - residual[:-1] - residual[-1] * self._roots
        return coefs, self._intercept - moves @ self._means, fitted * self._units + self._intercept, count

    def _reweigh(self, curvature: Array) -> Array:
        """Put the columns under the weights `curvature`, and return their squared lengths."""
        datafit, (values, rows, starts, offsets) = self._task.datafit, self._packed
        factors, sums = np.sqrt(curvature) * datafit.unweighting, np.empty((2, len(offsets)))
        reweigh(values, rows, starts, factors, np.sqrt(curvature / self._mass), sums)
        along = sums[0] * datafit.design.centred
        self._packed, self._means = Packed(values, rows, starts, along), along / self._mass**0.5 - offsets
        squares: Array = np.maximum(sums[1] - along * along, 1e-14 * sums[1] + 1e-100)
        return squares

    def _descend(
        self, strength: float, coefs: Array, residual: Array, goal: float, spent: int
    ) -> tuple[Array, Array, int]:
        """Sweep until no gradient changes by more than `goal`. Returns the coefficients, residual and sweeps."""
        penalty, packed = self._penalty, self._packed
        sweep: Any = group_sweep if isinstance(penalty, GroupPenalty) else column_sweep
        history, residuals = np.empty((_MEMORY + 1, len(coefs))), np.empty((_MEMORY, len(residual)))
        history[0] = coefs
        loose = len(packed.values) < _THIN * len(residual) * len(coefs) and not penalty.terms["ridge"].any()
        for count in range(self._task.max_iter - spent):
            overshoot = _OVERSHOOT if loose and spent + count in _OVERSHOT else 0.0
            if sweep(packed, *self._arguments, strength, penalty.compiled, overshoot, coefs, residual) <= goal:
                break
            history[count % _MEMORY + 1], residuals[count % _MEMORY] = coefs, residual
            if count % _MEMORY == _MEMORY - 1:
                threads.checkpoint()
                for mix in _extrapolations(history):
                    guess, guessed = coefs + mix @ (history[1:] - coefs), mix @ residuals
                    rise = _loss(guessed) - _loss(residual) + penalty.change(strength, coefs, guess)
                    if rise < 0 and (not penalty.bounded or (penalty.clipped(guess) == guess).all()):
                        coefs, residual = guess, guessed
                        break
                history[0] = coefs
        return coefs, residual, count + 1


def _loss(residual: Array) -> float:
    return float(residual[:-1] @ residual[:-1] - residual[-1] ** 2) / 2


def _extrapolations(history: Array) -> Iterator[Array]:
    """Weights for the latest iterates, the boldest first."""
    yield _anderson_weights(history)
    # Anderson's step heads back to a saddle that the sweeps are leaving, so try to leave it faster.
    for stride in _STRIDES:
        yield np.array([-stride, *[0.0] * (_MEMORY - 2), 1.0 + stride])


def _anderson_weights(history: Array) -> Array:
    """The weights, summing to 1, under which the latest steps most nearly cancel."""
    steps = np.diff(history, axis=0)
    products = steps @ steps.T
    weights = np.linalg.solve(products / products.trace() + 1e-12 * np.eye(len(steps)), np.ones(len(steps)))
    mix: Array = weights / weights.sum()
    return mix
