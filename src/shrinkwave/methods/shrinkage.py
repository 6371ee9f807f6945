"""The textbook estimator of Donoho and Johnstone (1994): transform, shrink each band, transform back.

It is a single step. Its frame is any transform, and its shrinker may choose each band's threshold from the data.
"""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.methods.base import Outcome
from shrinkwave.methods.diagnostics import Diagnostics, add_diagnostics, diagnose
from shrinkwave.noise.field import NoiseField
from shrinkwave.rules import Rule, as_rule
from shrinkwave.thresholds import BandEstimator, NoisyBands, Selector, Shrunk, as_estimator, as_selector
from shrinkwave.thresholds.thresholding import Thresholding
from shrinkwave.tiling import Tile, Tiling
from shrinkwave.transforms import BandLayout, Transform, as_transform
from shrinkwave.transforms.coefficients import split_bands

_TILE = 1 << 17  # samples of a batch that go through all the steps together, while they are in the cache
_BAND_COST = 16  # a selector's tables make each band of each item weigh about as much as this many samples
_LEAST_SIGMA = np.finfo(float).tiny  # the kernels multiply by its reciprocal, which must be finite


class Shrinkage:
    """Shrink the coefficients of one transform. A wavelet's approximation and a cosine's mean are kept as they are.

    Parameters
    ----------
    basis
        A wavelet's name, "cosine", "fourier", "identity", or an object of `sw.transforms`.
    rule
        "hard", "soft", "garrote", "firm", "scad", "scaled-soft", or an object of `sw.rules`. The default is
        "scaled-soft", or "soft" under BayesShrink.
    threshold
        "universal", "confidence", "bayes", "sure", "hybrid", "minimax", "fdr", "cv", a number, a number for each band,
        or an object of `sw.thresholds`. The default is "sure", or "universal" for a rule that jumps.
    estimator
        In place of `rule` and `threshold`: "james-stein", "block-james-stein", "posterior-median", or an object of
        `sw.thresholds`.

    Examples
    --------
    >>> import shrinkwave as sw
    >>> sw.denoise([0.2, -3.0, 0.4, 5.0], sw.Shrinkage("identity", "soft", threshold=1.0), noise=1.0)
    array([ 0., -2.,  0.,  4.])
    """

    def __init__(
        self,
        basis: str | Transform = "sym8",
        rule: str | Rule | None = None,
        threshold: str | Selector | ArrayLike | None = None,
        *,
        estimator: str | BandEstimator | None = None,
    ) -> None:
        self.basis = as_transform(basis)
        if estimator is None:
            if threshold is None:
                threshold = "sure" if rule is None or as_rule(rule).continuous else "universal"
            selector = as_selector(threshold)
            estimator = Thresholding(as_rule(selector.usual_rule if rule is None else rule), selector)
        elif rule is not None or threshold is not None:
            raise ValueError("estimator takes the place of rule and threshold. Pass one or the other.")
        self.estimator = as_estimator(estimator)

    def __repr__(self) -> str:
        return f"Shrinkage in {self.basis}: {self.estimator}"

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        rows = stack.reshape(-1, *stack.shape[2:])
        level = noise.level
        if level.shape[:2] != stack.shape[:2]:
            level = np.broadcast_to(level, stack.shape[:2] + level.shape[2:])
        level = level.reshape(len(rows), *level.shape[2:])
        gains = None if noise.correlation is None else self.basis.noise_gains(rows.shape[1:], noise)
        if len(rows) == 1:
            estimate, report = self._shrink(rows, level, gains, explain)
            reports = [report]
        else:
            by_place = {}

            def work(tile: Tile) -> Array:
                estimate, by_place[tile.place] = self._shrink(rows[tile.window], level[tile.window[0]], gains, explain)
                return estimate

            # Thresholds are chosen from whole bands, so a tile holds whole items.
            cost = max(rows[0].size, _BAND_COST * len(self.basis.layout(rows.shape[1:])))
            estimate = Tiling.of(rows.shape, (_TILE // cost, *rows.shape[1:])).run(work, rows.dtype)
            reports = [by_place[place] for place in sorted(by_place)]
        if not explain:
            return Outcome(estimate.reshape(stack.shape), "Shrinkage")
        outcome = Outcome(estimate.reshape(stack.shape), repr(self))
        add_diagnostics(outcome, stack, noise, [report for report in reports if report], self.estimator.adapts)
        return outcome

    def _shrink(
        self, rows: Array, level: Array, gains: list[Array] | None, explain: bool
    ) -> tuple[Array, Diagnostics | None]:
        space = rows.shape[1:]
        segments = _segment(self.basis.layout(space), len(rows))
        values = self.basis.analyse(rows)
        if gains is None and level.size == len(rows):
            sigma, relative = segments.gains * level.ravel(), None
        else:
            sigma, relative = _uneven_noise(self.basis, rows, level, gains)
            values /= relative
        bands = NoisyBands(
            values,
            segments.bounds,
            np.maximum(sigma[segments.kept :], _LEAST_SIGMA),
            segments.sizes,
            segments.independent,
            prod(space),
            self.basis,
            rows,
        )
        if not len(segments.sizes):
            shrunk = Shrunk(np.zeros(values.size))
        elif self.basis.starts_with_mean:  # hidden from the estimator, and then put back
            firsts = segments.bounds[:-1]
            means, values[firsts] = values[firsts], 0
            shrunk = self.estimator.shrink(bands, explain)
            values[firsts] = means
            if shrunk.slopes is not None:
                shrunk.slopes[firsts] = bands.parts
        else:
            shrunk = self.estimator.shrink(bands, explain)
        report = diagnose(self.basis, space, bands, shrunk) if explain else None
        if relative is not None:
            values *= relative
        return self.basis.synthesise(values, space), report


class _Segments(NamedTuple):
    """The fields of `NoisyBands` that follow from the layout, the noise gain of every band, and how many are kept."""

    bounds: Array
    sizes: Array
    independent: Array
    gains: Array
    kept: int


@lru_cache(256)
def _segment(layout: tuple[BandLayout, ...], items: int) -> _Segments:
    kept = int(layout[0].is_approximation)
    sizes = np.array([[band.size] for band in layout])
    independent = np.maximum(sizes / [[band.redundancy] for band in layout], 1)
    bounds = np.append(0, np.cumsum(np.repeat(sizes, items)))[kept * items :]
    return _Segments(bounds, sizes[kept:], independent[kept:], np.array([[band.gain] for band in layout]), kept)


def _uneven_noise(basis: Transform, rows: Array, level: Array, gains: list[Array] | None) -> tuple[Array, Array]:
    """The typical noise of each band and item, and each coefficient's noise relative to that."""
    layout, space_axes = basis.layout(rows.shape[1:]), tuple(range(1, rows.ndim))
    scale = level.max(axis=space_axes, keepdims=True)
    if level.size > len(rows):
        faintest = np.finfo(rows.dtype).tiny ** 0.4  # its square does not vanish, and data can be divided by it
        local = np.square(np.maximum(np.broadcast_to(level, rows.shape) / scale, faintest), dtype=np.float64)
        relative = np.sqrt(basis.local_mean(local))
    else:
        relative = np.ones(len(rows) * sum(band.size for band in layout))
    sigma = []
    for band, gain in zip(
        split_bands(relative, layout), gains or [np.array(band.gain) for band in layout], strict=True
    ):
        band *= gain
        typical = band.mean(axis=space_axes, keepdims=True)
        band /= typical
        sigma.append((typical * scale).ravel())
    return np.array(sigma), relative
