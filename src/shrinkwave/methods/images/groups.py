"""Shrinkage of groups of similar patches."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from shrinkwave._native.matrices import padded, workspace
from shrinkwave._native.vectors import VECTOR_BYTES
from shrinkwave._types import Array, Shape
from shrinkwave.methods.images.canvas import Canvas, flat_offsets, subtract_overlaps
from shrinkwave.methods.images.matching import Search
from shrinkwave.methods.images.wiener import MATRICES, Filter, add_noise_of_groups

_TASK_GROUPS = 128  # fewer would not pay for a thread
_GUIDE_NOISE = 0.4  # the share of the residual put back for matching: it restores lost detail, and misleads
_TAPER = 2.0  # of the Kaiser window on a patch: more hides its border, and averages less
_MATCHED_COMPONENTS = 3  # more tell patches apart better, at a cost in time
_LEAST_POWER = 1e-3  # of the noise in any direction, which keeps a band-limited noise's covariance invertible


@dataclass(frozen=True)
class Groups:
    """A pass over groups of `count` patches of about `samples` samples.

    Attributes
    ----------
    overlap
        How many samples neighbouring reference patches share along an axis.
    candidates
        How many patches around a reference are compared with it.
    mix_patches
        Whether a patch is estimated from the group's other patches, or from its own samples. The first needs white
        noise. Alternating the two lets each remove what the other leaves.
    from_data
        Whether the Gram matrix is the noisy patches' own, and the pilot serves only for matching. That keeps the
        detail which the pilot has lost, with much noise: it makes a good pilot, and a poor result.
    """

    samples: int
    count: int
    overlap: int
    candidates: int
    mix_patches: bool = False
    from_data: bool = False

    def refine(self, canvas: Canvas, pilot: Array) -> Array:
        patch = canvas.block(self.samples)
        tapers = [np.kaiser(side, _TAPER).astype(pilot.dtype) for side in patch]
        search, plan = self._search(canvas, pilot, patch), self._plan(canvas, tapers)
        images = [array.reshape(len(array), -1) for array in (canvas.noisy, pilot, canvas.block_variance(patch))]
        extent = plan.runs[-1, 0] + plan.runs[-1, 2]

        def guess(first: int, stop: int) -> tuple[int, Array]:
            groups = search.groups(first, stop)
            start = groups.min()
            groups -= start
            sums = np.zeros((2, len(pilot), groups.max() + extent), pilot.dtype)
            work = workspace(MATRICES, padded(max(search.count, plan.samples)) ** 2, sums)
            for noisy, model, variance, noise, weights in zip(*images, *sums, strict=True):
                add_noise_of_groups(noisy[start:], model[start:], variance[start:], groups, plan, work, noise, weights)
            return start, sums

        return subtract_overlaps(canvas, tapers, guess, len(search.references), _TASK_GROUPS)

    def _search(self, canvas: Canvas, pilot: Array, patch: Shape) -> Search:
        steps = tuple(max(min(2, side), side - self.overlap) for side in patch)
        guide = pilot[:_MATCHED_COMPONENTS]
        if self.mix_patches:
            guide = guide + _GUIDE_NOISE * (canvas.noisy[: len(guide)] - guide)
        return Search(guide, patch, steps, self.candidates, self.count)

    def _plan(self, canvas: Canvas, tapers: list[Array]) -> Filter:
        patch, width = tuple(map(len, tapers)), VECTOR_BYTES // canvas.noisy.itemsize
        steps = [*map(np.arange, patch[:-1]), np.arange(0, patch[-1], width)]
        columns = flat_offsets(steps, patch)
        samples = math.prod(patch)
        runs = np.column_stack([flat_offsets(steps, canvas.space), columns, np.diff(columns, append=samples)])
        windows = np.zeros((self.count, padded(samples)), canvas.noisy.dtype)
        windows[:, :samples] = reduce(np.kron, tapers)
        covariance = np.empty((0, 0)) if canvas.correlation is None else _covariance(canvas.correlation, patch)
        return Filter(samples, runs, windows, covariance.astype(windows.dtype), self.mix_patches, self.from_data)


def _covariance(correlation: Array, patch: Shape) -> Array:
    """The covariance of unit noise between the samples of a patch, in padded rows."""
    places = np.indices(patch).reshape(len(patch), -1)
    wide = np.pad(correlation, [(side, side) for side in patch])
    entries = wide[tuple(np.subtract.outer(at, at) + n // 2 for at, n in zip(places, wide.shape, strict=True))]
    powers, axes = np.linalg.eigh(entries)
    return np.pad(axes * np.maximum(powers, _LEAST_POWER) @ axes.T, [(0, 0), (0, padded(len(axes)) - len(axes))])
