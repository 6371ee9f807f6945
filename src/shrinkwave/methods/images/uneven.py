"""Even out a noise level that jumps from sample to sample, as error bars may: a patch has only one level."""

from collections.abc import Sequence

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.images.noisy import NoisyImage, Pass, run_passes, smooth

_SPREAD = 3.0  # the most variance that a sample keeps, over its neighbours' harmonic mean: less discards more data
_SMOOTHINGS = 2  # set the size of the neighbourhood
_SIGNIFICANT = 4.5  # a sample that stands out by more of its own standard deviations is signal, such as a star
_ROUNDS = 3  # each costs a run of the passes


def even_out(image: NoisyImage, passes: Sequence[Pass]) -> NoisyImage:
    """The image with each sample that is far noisier than its neighbours drawn towards the estimate of `passes`."""
    axes = list(range(-len(image.space), 0))
    local = 1 / smooth(1 / image.variance, axes, _SMOOTHINGS)
    variance = np.minimum(image.variance, _SPREAD * local)
    if np.array_equal(variance, image.variance):
        return image

    def drawn_towards(estimate: Array) -> NoisyImage:
        gap = image.values - estimate
        kept = np.where(gap**2 > _SIGNIFICANT**2 * image.variance, gap, variance / image.variance * gap)
        return NoisyImage(estimate + kept, variance, image.correlation)

    even = drawn_towards(local * smooth(image.values / image.variance, axes, _SMOOTHINGS))
    for _ in range(_ROUNDS):
        even = drawn_towards(run_passes(passes, even))
    return even
