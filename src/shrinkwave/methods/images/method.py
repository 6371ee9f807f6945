"""Run a recipe over the tiles of each image or volume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.methods.base import Outcome
from shrinkwave.methods.images.channels import PrincipalComponents
from shrinkwave.methods.images.noisy import NoisyImage, Pass, run_passes
from shrinkwave.methods.images.recipes import FAST
from shrinkwave.methods.refit import refit_peaks
from shrinkwave.methods.uneven import even_out
from shrinkwave.noise.field import NoiseField
from shrinkwave.tiling import Tile, Tiling, box_sides

_TILE_SAMPLES = {2: 512**2, 3: 90**3}  # larger tiles spend less on their overlap, and take more memory on each thread
_GUARD = {2: 6, 3: 2}
_FADE = {2: 20, 3: 6}
_FULL_SIZE_CHANNELS = 16  # with more channels, tiles shrink to hold no more samples
_COARSE_GRAIN = 1.8  # in samples: here the two recipes do equally well, so the change between them is no cliff
_LARGEST_NOISE = 6.0  # in standard deviations


@dataclass(frozen=True)
class ImageMethod:
    """A method for images and volumes. It has a recipe for each number of axes, in "white" and "correlated" noise."""

    description: str
    recipes: Mapping[tuple[int, str], Sequence[Pass]]

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        kind = stack.ndim - 2, _kind_of(noise)
        order = np.argsort(stack.shape[2:], kind="stable")  # vectors run along the last axis, so the longest goes there

        def removed(tile: Tile) -> Array:
            local = noise[tile.window]
            correlation = None if local.correlation is None else _reorder(local.correlation, order)
            local = NoiseField(_reorder(local.level, order), correlation)
            components = PrincipalComponents(_reorder(stack[tile.window][0], order), local)
            image = _evened(components.image, FAST[kind])
            estimate = _refit(image, run_passes(self.recipes[kind], image))
            return _reorder(_plausible(components.removed(estimate), local.level), np.argsort(order))

        with threads.serial_blas():
            estimate = _tiling(stack.shape).run(removed, stack.dtype)
        return Outcome(np.subtract(stack, estimate, out=estimate), self.description)


def _kind_of(noise: NoiseField) -> str:
    """Which recipe suits the noise, by the size of its grain in samples: the sum of its squared correlations."""
    if noise.correlation is None:
        return "white"
    grains = np.sum(noise.correlation**2, axis=tuple(range(2 - noise.level.ndim, 0)))
    return "white" if grains.max() < _COARSE_GRAIN else "correlated"


def _evened(image: NoisyImage, passes: Sequence[Pass]) -> NoisyImage:
    def denoise(values: Array, variance: Array) -> Array:
        return run_passes(passes, NoisyImage(values, variance, image.correlation))

    return NoisyImage(*even_out(image.values, image.variance, denoise), image.correlation)


def _refit(image: NoisyImage, estimate: Array) -> Array:
    """Give stars and spots their size back, in each component."""
    for index in range(len(estimate)):
        one, correlation = slice(index, index + 1), None if image.correlation is None else image.correlation[index]
        estimate[one] = refit_peaks(image.values[one], estimate[one], image.variance[one], correlation)
    return estimate


def _tiling(shape: Shape) -> Tiling:
    """Tiles of one item with all its channels."""
    channels, axes = shape[1], len(shape) - 2
    sides = box_sides(shape[2:], _TILE_SAMPLES[axes] * min(1.0, _FULL_SIZE_CHANNELS / channels))
    return Tiling.of(shape, (1, channels, *sides), [_GUARD[axes]] * axes, [_FADE[axes]] * axes)


def _reorder(array: Array, order: Array) -> Array:
    """The array with its last axes in this order."""
    kept = array.ndim - len(order)
    return array.transpose(*range(kept), *order + kept)


def _plausible(removed: Array, level: Array) -> Array:
    """Move no sample further than its own noise could have, however noisy its neighbours are."""
    bounded: Array = removed * (level / np.maximum(np.abs(removed) / _LARGEST_NOISE, level))
    return bounded
