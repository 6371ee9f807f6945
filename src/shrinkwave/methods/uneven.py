"""Even out a noise level that jumps from sample to sample, as error bars may: a patch has only one level."""

from collections.abc import Callable

import numpy as np

from shrinkwave._types import Array

_SPREAD = 3.0  # the most variance that a sample keeps, over its neighbours' harmonic mean: less discards more data
_NEIGHBOURS = np.array([1, 4, 6, 4, 1]) / 16
_SIGNIFICANT = 4.5  # a sample that stands out by more of its own standard deviations is signal, such as a star
_ROUNDS = 3  # each costs a call of the denoiser
_SHARE_OF_A_ROUND = 0.01  # if less of the data than this is replaced, the local mean is good enough


def even_out(values: Array, variance: Array, denoise: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """New values and variances, of shape (rows, *space), or the same ones if no variance stands out.

    Each sample that is far noisier than its neighbours is drawn towards the estimate `denoise(values, variance)`.
    """
    if variance[0].size == 1:
        return values, variance
    local = 1 / _local_mean(1 / variance)
    even = np.minimum(variance, _SPREAD * local)
    if np.array_equal(even, variance):
        return values, variance

    def drawn_towards(estimate: Array) -> Array:
        gap = values - estimate
        drawn: Array = estimate + np.where(gap**2 > _SIGNIFICANT**2 * variance, gap, even / variance * gap)
        return drawn

    drawn = drawn_towards(local * _local_mean(values / variance))
    for _ in range(min(_ROUNDS, int(np.mean(1 - even / variance) / _SHARE_OF_A_ROUND))):
        drawn = drawn_towards(denoise(drawn, even))
    return drawn, even


def _local_mean(array: Array) -> Array:
    from scipy.ndimage import correlate1d

    for axis in range(1, array.ndim):
        array = correlate1d(array, _NEIGHBOURS, axis)
    return array
