"""The form in which a recipe's passes see an image or a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms.sliding_blocks import fit_block

_LEAST_ROUGHNESS = 0.03  # in units of the noise variance: lower lets patches grow longer along a still axis
_ROUGHNESS_SCATTER = 4.0  # the doubt about a roughness, in units of the noise's share over the root of the size
_EVEN_ROUGHNESS = 2.0  # axes that differ by less get equal sides


@dataclass(frozen=True)
class NoisyImage:
    """Decorrelated components of shape (components, *space), strongest first, in units of their typical noise.

    Attributes
    ----------
    values, variance
        The samples, and their noise variance, which has length 1 along the space axes where it is constant.
    correlation
        Each component's noise autocorrelation, of shape (components, *lags). None for white noise.
    """

    values: Array
    variance: Array
    correlation: Array | None = None

    @property
    def space(self) -> Shape:
        return tuple(self.values.shape[1:])

    def patch(self, samples: int) -> Shape:
        """A patch that has room to slide, and is longest where the signal changes least, as along time in a film."""
        return fit_block(tuple(length // 2 + 1 for length in self.space), samples, self._roughness)

    def patch_variance(self, patch: Shape) -> Array:
        """The mean variance of the patch that starts at each sample, and 0 where no patch fits."""
        means = self.variance
        for axis, side in enumerate(patch, 1):
            if means.shape[axis] > 1:
                lines = np.moveaxis(means, axis, 0)
                shifted = (lines[shift : len(lines) - side + 1 + shift] for shift in range(side))
                means = np.moveaxis(reduce(np.add, shifted) / side, 0, axis)
        variance = np.zeros_like(self.values)
        variance[:, *(slice(length - side + 1) for length, side in zip(self.space, patch, strict=True))] = means
        return variance

    @cached_property
    def _roughness(self) -> tuple[float, ...]:
        """How much the first component changes from sample to sample along each axis, against the least."""
        image, powers = self.values[0], []
        field = NoiseField(self.variance[None], None if self.correlation is None else self.correlation[0])
        for axis, length in enumerate(self.space):
            difference = [np.array([[1.0, -1.0] if other == axis else [1.0]]) for other in range(image.ndim)]
            noise = field.atom_variance(difference).item() * float(self.variance[0].mean())
            power = float(np.mean(np.diff(image, axis=axis) ** 2)) if length > 1 else np.inf
            powers.append(max(power - noise, 0.0) + _LEAST_ROUGHNESS + _ROUGHNESS_SCATTER * noise / image.size**0.5)
        return tuple(max(1.0, power / min(powers) / _EVEN_ROUGHNESS) for power in powers)


class Pass(Protocol):
    """One row of a recipe: a `Step`, or something that is made of steps."""

    def refine(self, data: NoisyImage, pilot: Array) -> Array:
        """A new estimate, made with the help of an earlier one."""


@dataclass(frozen=True)
class Average:
    """The mean of the estimates that several passes make from one pilot."""

    passes: tuple[Pass, ...]

    def refine(self, data: NoisyImage, pilot: Array) -> Array:
        """See `Pass.refine`."""
        total: Array = reduce(np.add, (each.refine(data, pilot) for each in self.passes))
        return total / len(self.passes)


def run_passes(passes: Sequence[Pass], image: NoisyImage) -> Array:
    """The last pass's estimate, where each has the one before as its pilot."""
    estimate = image.values
    for each in passes:
        estimate = each.refine(image, estimate)
    return estimate


def smooth(array: Array, axes: list[int], times: int = 1) -> Array:
    """Apply the filter (1, 2, 1)/4, with mirrored ends."""
    for axis in axes * times:
        lines = np.moveaxis(array, axis, 0)
        quarters = lines / 4
        sums = lines / 2
        sums[:-1] += quarters[1:]
        sums[1:] += quarters[:-1]
        sums[0] += quarters[0]
        sums[-1] += quarters[-1]
        array = np.moveaxis(sums, 0, axis)
    return array
