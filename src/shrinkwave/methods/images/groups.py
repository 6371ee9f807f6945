"""The frame of groups of similar patches, each in its own principal axes."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from shrinkwave._native.matrices import LANES, padded, workspace
from shrinkwave._native.vectors import VECTOR_BYTES
from shrinkwave._types import Array, Shape
from shrinkwave.methods.images.group_filter import MATRICES, Filter, Patch, sum_noise_of_groups
from shrinkwave.methods.images.matching import Search
from shrinkwave.methods.images.noisy import NoisyImage
from shrinkwave.methods.images.overlaps import SLACK, flat_offsets, flattened, kaiser, subtract_noise
from shrinkwave.shrinkers import Shrinker, Stein, Wiener

_TASK_GROUPS = 128  # fewer would not pay for a thread
_MATCHED_COMPONENTS = 3  # more tell patches apart better, at a cost in time
_LEAST_POWER = 1e-3  # of the noise in any direction, which keeps a band-limited noise's covariance invertible


@dataclass(frozen=True)
class Groups:
    """Groups of `count` patches of about `samples` samples, matched on the pilot in all components together.

    Attributes
    ----------
    overlap
        How many samples neighbouring reference patches share along an axis.
    candidates
        How many patches around a reference are compared with it.
    mix_patches
        Whether a patch is estimated from the group's other patches, or from its own samples. Alternating the two lets
        each remove what the other leaves. The first takes the noise to be white.
    feedback
        The share of the residual that is put back into the pilot for matching. It restores lost detail, and misleads.
    nearness
        See `Search`.
    taper
        The shape of the Kaiser window on a patch's estimate. 0 is flat.
    """

    samples: int
    count: int
    overlap: int
    candidates: int
    mix_patches: bool = False
    feedback: float = 0.0
    nearness: float = 0.01
    taper: float = 2.0

    def shrink(self, data: NoisyImage, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        shape, dtype = data.patch(self.samples), data.values.dtype
        guide = pilot[:_MATCHED_COMPONENTS]
        if self.feedback:
            guide = guide + self.feedback * (data.values[: len(guide)] - guide)
        strides = tuple(max(2, side - self.overlap) for side in shape)
        search = Search(guide, shape, strides, self.candidates, self.count, self.nearness)
        patch = _patch(shape, data.space, self.taper, dtype)
        noise_filter = _filter(shrinker, self.mix_patches)
        covariances = np.empty((len(pilot), 0), dtype)
        if data.correlation is not None and not self.mix_patches:
            covariances = _within_patch(data.correlation, shape).astype(dtype)
        images = flattened(data.values), flattened(pilot), flattened(data.patch_variance(shape))
        size = search.count if self.mix_patches else max(search.count, patch.samples)
        extent = flat_offsets([np.array([side - 1]) for side in shape], data.space).item() + 1 + SLACK

        def sum_noise(first: int, stop: int) -> tuple[int, Array]:
            groups = search.groups(first, stop)
            start = groups.min()
            groups -= start
            sums = np.zeros((2, len(pilot), groups.max() + extent), dtype)
            work = workspace(MATRICES, padded(size) * padded(max(search.count, patch.samples)) + LANES, sums)
            for c, covariance in enumerate(covariances):
                noisy, model, variance = (image[c, start:] for image in images)
                sum_noise_of_groups(noisy, model, variance, groups, patch, noise_filter, covariance, work, *sums[:, c])
            return start, sums

        return subtract_noise(data.values, sum_noise, len(search.references), _TASK_GROUPS)


def _filter(shrinker: Shrinker, mix_patches: bool) -> Filter:
    limit = shrinker.threshold**2
    if isinstance(shrinker, Stein):
        return Filter((1 + shrinker.ridge) * limit, shrinker.ridge * limit, False, mix_patches)
    if isinstance(shrinker, Wiener):
        return Filter(limit, limit, True, mix_patches)
    raise TypeError(f"Groups take the Wiener or the Stein shrinker, whose gains are linear solves, not {shrinker}.")


def _patch(shape: Shape, space: Shape, taper: float, dtype: np.dtype) -> Patch:
    lanes, samples = VECTOR_BYTES // dtype.itemsize, math.prod(shape)
    runs = [*map(np.arange, shape[:-1]), np.arange(0, shape[-1], lanes)]
    windows = [kaiser(side, taper) for side in shape]
    window = reduce(np.multiply.outer, [*windows[:-1], np.append(windows[-1], np.zeros(-shape[-1] % lanes))])
    inside = np.arange(padded(samples)) < samples
    offsets = flat_offsets(runs, space), flat_offsets(runs, shape)
    return Patch(samples, *offsets, window.ravel().astype(dtype), inside.astype(dtype))


def _within_patch(correlation: Array, shape: Shape) -> Array:
    """For each component, the covariance of unit noise between the samples of a patch, in padded rows, flattened."""
    places = np.indices(shape).reshape(len(shape), -1)
    wide = np.pad(correlation, [(0, 0), *zip(shape, shape, strict=True)])
    lags = (np.subtract.outer(at, at) + length // 2 for at, length in zip(places, wide.shape[1:], strict=True))
    powers, axes = np.linalg.eigh(wide[:, *lags])
    covariance, samples = axes * np.maximum(powers, _LEAST_POWER)[:, None] @ axes.mT, places.shape[1]
    return np.pad(covariance, [(0, 0), (0, 0), (0, padded(samples) - samples)]).reshape(len(wide), -1)
