"""Shrinkage of a matrix's singular values."""

from typing import NamedTuple

import numpy as np

from shrinkwave._native import threads
from shrinkwave._ranges import between
from shrinkwave._types import Array
from shrinkwave.methods.base import Outcome, SureCaveat
from shrinkwave.noise.field import NoiseField
from shrinkwave.rules import Rule, as_rule
from shrinkwave.shrinkers.singular_values import degrees_of_freedom, median_power, optimal, optimal_hard_threshold

_TRIED = np.linspace(0.02, 1.5, 75)  # thresholds, as multiples of the largest singular value of noise


class _Fitted(NamedTuple):
    estimate: Array
    rank: int
    dof: float
    sure: float


class SingularValueShrinkage:
    """Shrink the singular values of a matrix that is of low rank but for its noise.

    The matrix is a 2-D array, or has a row for each channel if `channel_axis` is given. The order of its rows and
    columns does not matter. With `noise="auto"` the level comes from the median singular value.

    Parameters
    ----------
    rule
        "optimal" for the gain of Gavish and Donoho (2017), or any rule that `Shrinkage` takes.
    threshold
        For a rule, the threshold on the singular values, in the data's units. By default SURE chooses it, and a rule
        that jumps takes Gavish and Donoho's (2014) optimal hard threshold.

    Examples
    --------
    >>> import shrinkwave as sw
    >>> sw.denoise([[5.0, 0.0], [0.0, 0.5]], sw.SingularValueShrinkage("soft", 1.0), noise=1.0, axes=(0, 1))
    array([[4., 0.],
           [0., 0.]])
    """

    def __init__(self, rule: str | Rule = "optimal", threshold: float | None = None) -> None:
        self.rule = None if rule == "optimal" else as_rule(rule)
        self.threshold = None if threshold is None else between("threshold", threshold, 0, closed=True)
        if self.rule is None and threshold is not None:
            raise ValueError(f'threshold={threshold!r} needs a rule such as "soft". The optimal gain has its own.')

    def __repr__(self) -> str:
        return f"Shrinkage of singular values: {self.rule or 'the optimal gain'}"

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        levels = _matrices(np.broadcast_to(noise.level, stack.shape))
        with threads.serial_blas():
            fits = threads.run(lambda pair: self._fit(*pair), list(zip(_matrices(stack), levels, strict=True)))
        estimate = np.array([fit.estimate for fit in fits], stack.dtype).reshape(stack.shape)
        outcome = Outcome(estimate, repr(self), [f"Singular values kept: {max(fit.rank for fit in fits):,}."])
        if self.rule is not None and not self.rule.continuous:
            outcome.caveat = SureCaveat.JUMPS
        elif noise.correlation is not None or (levels != levels[:, :1, :1]).any():
            outcome.caveat = SureCaveat.NOT_WHITE
        else:
            outcome.dof, outcome.sure = sum(fit.dof for fit in fits), sum(fit.sure for fit in fits)
            outcome.caveat = SureCaveat.OPTIMISTIC if self.rule is not None and self.threshold is None else None
        return outcome

    def _fit(self, matrix: Array, level: Array) -> _Fitted:
        """Rows of different noise are divided by it first."""
        units, parts = level.mean(axis=1, keepdims=True), 1 + np.iscomplexobj(matrix)
        sigma = float(units.mean())
        left, values, right = np.linalg.svd(matrix / units, full_matrices=False)
        shrunk, slopes = self._candidates(values, parts * matrix.shape[0], parts * matrix.shape[1], sigma)
        dofs = degrees_of_freedom(values, shrunk, slopes, max(matrix.shape), parts)
        sures = ((values - shrunk) ** 2).sum(axis=-1) - parts * matrix.size + 2 * dofs
        best = int(sures.argmin())
        rank = np.count_nonzero(shrunk[best])
        estimate = units * (left[:, :rank] * shrunk[best, :rank] @ right[:rank])
        return _Fitted(estimate, int(rank), float(dofs[best]), float(sures[best]) * sigma * sigma)

    def _candidates(self, values: Array, rows: int, columns: int, sigma: float) -> tuple[Array, Array]:
        """The shrunk values and their slopes, with a row for each setting that SURE may choose."""
        if self.rule is None:
            return optimal(values[None], rows, columns)
        rules = self.rule.candidates() if self.threshold is None else [self.rule]
        if self.threshold is not None:
            thresholds = np.array([[self.threshold / sigma]])
        elif self.rule.continuous:
            thresholds = (rows**0.5 + columns**0.5) * _TRIED[:, None]
        else:
            thresholds = np.array([[optimal_hard_threshold(rows, columns)]])
        values = np.broadcast_to(values, (len(thresholds), len(values)))
        shrunk = np.vstack([rule(values, thresholds) for rule in rules])
        return shrunk, np.vstack([rule.slope(values, thresholds) for rule in rules])


def level_of_bulk(stack: Array) -> Array:
    """Each item's white noise, from its median singular value (Gavish and Donoho, 2014)."""
    matrices = _matrices(stack)
    shorter, longer = sorted(matrices.shape[1:])
    medians = np.median(np.linalg.svd(matrices, compute_uv=False), axis=1, keepdims=True)
    levels: Array = medians / np.sqrt(longer * median_power(shorter / longer) * (1 + np.iscomplexobj(stack)))
    return levels


def _matrices(stack: Array) -> Array:
    if stack.shape[1] == 1 and stack.ndim == 3:
        raise ValueError("Singular values need a matrix, and this is a signal. Pass a 2-D array, or a channel_axis.")
    return stack.reshape(len(stack), stack.shape[1] if stack.shape[1] > 1 else stack.shape[2], -1)
