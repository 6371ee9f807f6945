"""Run a recipe of stages over the tiles of each image."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.methods.base import Outcome
from shrinkwave.methods.images.canvas import Stage
from shrinkwave.methods.images.colours import Components
from shrinkwave.methods.images.tiles import Tile, tiles
from shrinkwave.noise.field import NoiseField

_LARGEST_NOISE = 6.0  # in standard deviations


@dataclass(frozen=True)
class ImageMethod:
    """A method for images and volumes, with a recipe for each number of axes."""

    description: str
    recipes: Mapping[int, Stage]

    textbook = False

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        estimate = np.empty_like(stack)
        # Vectors run along the last axis, so the longest goes there.
        order = np.argsort(stack.shape[2:], kind="stable")
        source, target, level = (array.transpose(0, 1, *order + 2) for array in (stack, estimate, noise.level))
        noise = NoiseField(level, None if noise.correlation is None else noise.correlation.transpose(order))

        def denoise(tile: Tile) -> None:
            components = Components(source[tile.window][0], noise[tile.window])
            denoised = self.recipes[len(order)].refine(components.canvas, components.canvas.noisy)
            removed = components.removed(denoised)[tile.inner]
            target[tile.core] = source[tile.core] - _plausible(removed, noise[tile.core].level)

        with threads.serial_blas():
            threads.run(denoise, tiles(source.shape))
        return Outcome(estimate, self.description)


def _plausible(removed: Array, level: Array) -> Array:
    """Move no sample further than its own noise could have, however noisy its neighbours are."""
    bounded: Array = removed * (level / np.maximum(np.abs(removed) / _LARGEST_NOISE, level))
    return bounded
