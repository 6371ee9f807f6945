"""Solve on the columns themselves, for models too large for a Gram matrix: coordinate descent with extrapolation."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.solvers.calculus import calculus
from shrinkwave.regression.solvers.penalty import optimality, penalty_change
from shrinkwave.regression.solvers.task import Stretch, Task
from shrinkwave.rules import Formulas

_MEMORY = 5  # sweeps that one Anderson step combines
_STRIDES = (16.0, 4.0)  # multiples of the latest sweeps' progress that are tried when that step fails
_OVERSHOOT = 0.8  # of a coordinate's step: more hastens the slow directions, and makes the quick ones ring
_OVERSHOT = range(40, 1000)  # sweeps at one strength: an easy solve is quicker without, and a stuck one is surer
_THIN = 0.05  # the share of stored values up to which columns seldom meet: fuller ones lose by overshooting
_NEAR = 0.9  # of its entry level: a column this near is swept, and the rest are only checked
_GAIN = 0.01  # the share of the KKT residual to reach before the other columns are checked again


def follow_columns(task: Task) -> Iterator[Stretch]:
    """Yield the path's solutions."""
    design, strengths = task.design, task.strengths
    coefs, earlier = task.start.copy(), task.start
    for index, strength in enumerate(strengths):
        latest, residual = coefs.copy(), _residual(task, coefs)
        if index > 1:
            reach = (strength - strengths[index - 1]) / (strengths[index - 1] - strengths[index - 2])
            guess = coefs + reach * (coefs - earlier)
            guess[guess * coefs <= 0] = 0.0
            guessed = _residual(task, guess)
            if _loss(guessed) - _loss(residual) + penalty_change(task.rule, task.terms, strength, coefs, guess) < 0:
                coefs, residual = guess, guessed
        earlier, sweeps = latest, 0
        while True:
            threads.checkpoint()
            gradient = design.correlate(design.level(residual[None, :-1]))[0]
            misses = abs(optimality(task.rule, task.terms, strength, coefs, gradient)[0])
            tolerance = max(task.tolerances[index], design.doubt(coefs))
            if misses.max() <= tolerance or sweeps >= task.max_iter:
                break
            near = np.flatnonzero((coefs != 0) | (abs(gradient) > _NEAR * strength * task.terms["entry"]))
            goal = max(_GAIN * misses.max(), 0.5 * tolerance)
            coefs[near], residual, spent = _descend(task, near, strength, coefs[near], residual, goal, sweeps)
            sweeps += spent
        used, worst = np.flatnonzero(coefs), (misses * task.terms["unit"]).max()
        yield Stretch(used, coefs[None, used], np.array([worst]), np.array([sweeps]))


def _residual(task: Task, coefs: Array) -> Array:
    """The residual, and then the multiple of the root weights that is still to be added to it, which is 0."""
    used = np.flatnonzero(coefs)
    return np.append(task.design.response - task.design.predict(used, coefs[None, used])[0], 0.0)


def _loss(residual: Array) -> float:
    return float(residual[:-1] @ residual[:-1] - residual[-1] ** 2) / 2


def _descend(
    task: Task, columns: Array, strength: float, coefs: Array, residual: Array, goal: float, spent: int
) -> tuple[Array, Array, int]:
    """Sweep until no coefficient moves by more than `goal`. Returns the coefficients, residual and sweeps."""
    packed, terms, sweep = task.design.pack(columns), task.terms[columns], _sweep(task.rule.formulas)
    history, residuals = np.empty((_MEMORY + 1, len(coefs))), np.empty((_MEMORY, len(residual)))
    history[0] = coefs
    loose = len(packed.values) < _THIN * len(residual) * len(columns) and not terms["ridge"].any()
    for count in range(task.max_iter - spent):
        overshoot = _OVERSHOOT if loose and spent + count in _OVERSHOT else 0.0
        if sweep(*packed, terms, strength, task.rule.shape, overshoot, coefs, residual) <= goal:
            break
        history[count % _MEMORY + 1], residuals[count % _MEMORY] = coefs, residual
        if count % _MEMORY == _MEMORY - 1:
            threads.checkpoint()
            for mix in _extrapolations(history):
                guess, guessed = mix @ history[1:], mix @ residuals
                if _loss(guessed) - _loss(residual) + penalty_change(task.rule, terms, strength, coefs, guess) < 0:
                    coefs, residual = guess, guessed
                    break
            history[0] = coefs
    return coefs, residual, count + 1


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


@cache
def _sweep(formulas: Formulas) -> Callable[..., float]:
    step, _, change = calculus(formulas)

    def sweep(
        values: Array,
        rows: Array,
        starts: Array,
        offsets: Array,
        terms: Array,
        strength: float,
        shape: float,
        overshoot: float,
        coefs: Array,
        residual: Array,
    ) -> float:
        """Step each coefficient once, and return the largest change of a gradient."""
        n, shift, largest = unsigned(residual.size - 1), residual[-1], 0.0
        for j in range(coefs.size):
            start, stop, gradient = starts[j], starts[j + 1], offsets[j] * shift
            if stop - start == n:
                for i in range(n):
                    gradient += values[start + i] * residual[i]
            else:
                i = start
                while i < stop:
                    gradient += values[i] * residual[rows[i]]
                    i += unsigned(1)
            new = step(coefs[j], gradient, terms[j], strength, shape)
            move = new - coefs[j]
            if move == 0.0:
                continue
            largest = max(largest, abs(move) * (1.0 + terms[j].ridge))
            beyond, leap = new + overshoot * move, (1.0 + overshoot) * move
            may_leap = overshoot > 0.0 and beyond * coefs[j] > 0.0
            if may_leap and change(coefs[j], beyond, terms[j], strength, shape) < leap * (gradient - 0.5 * leap):
                new, move = beyond, leap
            coefs[j] = new
            if stop - start == n:
                for i in range(n):
                    residual[i] -= move * values[start + i]
            else:
                for i in range(start, stop):
                    residual[rows[i]] -= move * values[i]
            shift += move * offsets[j]
        residual[-1] = shift
        return largest

    return kernel(sweep)
