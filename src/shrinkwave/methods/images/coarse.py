"""Take the lowest frequencies from denoised smaller copies, since a patch cannot see them.

This is the multiscale scheme of Facciolo, Pierazzo and Morel (2017), applied only where the image is smooth.
"""

from dataclasses import dataclass, replace

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.images.noisy import NoisyImage, Pass, run_passes, smooth

_SHORTEST = 24  # a shorter axis is not halved: a patch would span what is left of it
_LEAK = 1.5  # in standard deviations: the change of which half is taken
_DETAIL_SMOOTHINGS = 2  # more count coarser structure as detail
_ENERGY_SMOOTHINGS = 3  # more keep the correction further from an edge
_LEAST_VARIANCE = 1e-6  # halving can cancel blue noise altogether


@dataclass(frozen=True)
class CoarseScales:
    """A pass that corrects the pilot by running `passes` on copies of half the size, a quarter, and so on.

    Attributes
    ----------
    depth
        The number of copies. More reach smoother signals and coarser noise.
    detail
        The energy of detail, in units of a copy's noise variance, at which half of the correction is taken. A smaller
        copy blurs edges.
    """

    passes: tuple[Pass, ...]
    depth: int
    detail: float

    def refine(self, data: NoisyImage, pilot: Array) -> Array:
        """See `Pass.refine`."""
        axes = [axis for axis in range(-len(data.space), 0) if data.space[axis] >= _SHORTEST]
        if not axes or not self.depth:
            return pilot
        correlation, level = _halved_noise(data, axes)
        small = NoisyImage(_halve(data.values, axes) / level, _halve(data.variance, axes), correlation)
        estimate = run_passes((*self.passes, replace(self, depth=self.depth - 1)), small)
        detail = smooth((estimate - smooth(estimate, axes, _DETAIL_SMOOTHINGS)) ** 2, axes, _ENERGY_SMOOTHINGS)
        change = (level * estimate - _halve(pilot, axes)) / (1 + detail / (self.detail * small.variance))
        for axis in axes:
            change = smooth(np.repeat(change, 2, axis), [axis])
        change = change[tuple(map(slice, pilot.shape))]
        # A change far above a sample's own noise has leaked in from a much noisier or brighter neighbour.
        corrected: Array = pilot + change / (1 + change**2 / (_LEAK**2 * data.variance))
        return corrected


def _halved_noise(image: NoisyImage, axes: list[int]) -> tuple[Array | None, Array]:
    """The correlation of unit noise after `_halve`, and its level in each component."""
    correlation, dtype = image.correlation, image.values.dtype
    if correlation is None:
        return None, np.sqrt(0.5 ** len(axes), dtype=dtype)
    for axis in axes:
        widths = [(0, 0)] * correlation.ndim
        widths[axis] = (2 + correlation.shape[axis] // 2 % 2,) * 2  # so that lag 0 has an even index
        wide = smooth(np.pad(correlation, widths), [axis])
        correlation = np.take(wide, range(0, wide.shape[axis], 2), axis)
    centre = (slice(side // 2, side // 2 + 1) for side in correlation.shape[1:])
    variance = np.maximum(correlation[:, *centre], _LEAST_VARIANCE)
    return correlation / variance, np.sqrt(variance).astype(dtype)


def _halve(array: Array, axes: list[int]) -> Array:
    """The means of pairs of samples. An odd one out stays as it is."""
    for axis in axes:
        lines = np.moveaxis(array, axis, 0)
        halved, pairs = lines[::2].copy(order="K"), len(lines) // 2
        halved[:pairs] = (halved[:pairs] + lines[1::2]) / 2
        array = np.moveaxis(halved, 0, axis)
    return np.ascontiguousarray(array)
