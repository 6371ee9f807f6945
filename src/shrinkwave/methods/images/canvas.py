"""The plain form in which the stages see a tile, and what they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms.sliding_blocks import fit_block

_LEAST_ROUGHNESS = 0.03  # in units of the noise variance: lower lets blocks grow longer along a still axis
_ROUGHNESS_SCATTER = 4.0  # the doubt about a roughness, in units of the noise's share over the root of the size
_EVEN_ROUGHNESS = 2.0  # axes that differ by less get equal sides
_MOST_TASKS = 16  # each task holds its own sums, with a margin: more tasks feed more threads, and take more memory


@dataclass(frozen=True)
class Canvas:
    """Decorrelated components of shape (components, *space), strongest first, in units of their typical noise.

    Attributes
    ----------
    noisy, variance
        The samples, and their noise variance, which has length 1 along the axes where it is constant.
    correlation
        The noise's autocorrelation, as in `NoiseField`.
    """

    noisy: Array
    variance: Array
    correlation: Array | None

    @property
    def space(self) -> Shape:
        return tuple(self.noisy.shape[1:])

    def block(self, samples: int) -> Shape:
        """A block that has room to slide, and is longest where the signal changes least, as along time in a film."""
        return fit_block(tuple(length // 2 + 1 for length in self.space), samples, self._roughness)

    def block_variance(self, block: Shape) -> Array:
        """The mean variance of the block that starts at each sample, and 0 where no block fits."""
        means = self.variance
        for axis, side in enumerate(block, 1):
            if means.shape[axis] > 1:
                lines = np.moveaxis(means, axis, 0)
                shifted = (lines[shift : len(lines) - side + 1 + shift] for shift in range(side))
                means = np.moveaxis(reduce(np.add, shifted) / side, 0, axis)
        variance = np.zeros_like(self.noisy)
        variance[:, *(slice(length - side + 1) for length, side in zip(self.space, block, strict=True))] = means
        return variance

    def variance_of(self, factors: Sequence[Array]) -> Array:
        """The variance of separable atoms' coefficients, for each unit of `variance`."""
        return NoiseField(self.variance, self.correlation).atom_variance(factors)

    @cached_property
    def _roughness(self) -> tuple[float, ...]:
        """How much the first component changes from sample to sample along each axis, against the least."""
        image, powers = self.noisy[0], []
        for axis, length in enumerate(self.space):
            difference = [np.array([[1.0, -1.0] if other == axis else [1.0]]) for other in range(image.ndim)]
            noise = self.variance_of(difference).item() * float(self.variance[0].mean())
            power = float(np.mean(np.diff(image, axis=axis) ** 2)) if length > 1 else np.inf
            powers.append(max(power - noise, 0.0) + _LEAST_ROUGHNESS + _ROUGHNESS_SCATTER * noise / image.size**0.5)
        return tuple(max(1.0, power / min(powers) / _EVEN_ROUGHNESS) for power in powers)


class Stage(Protocol):
    """One pass of shrinkage."""

    def refine(self, canvas: Canvas, pilot: Array) -> Array:
        """A new estimate, made with the help of an earlier one."""


def run_stages(stages: Sequence[Stage], canvas: Canvas, pilot: Array) -> Array:
    """The last stage's estimate, where each has the one before as its pilot."""
    for stage in stages:
        pilot = stage.refine(canvas, pilot)
    return pilot


def flat_offsets(steps: Sequence[Array], space: Shape) -> Array:
    """Where the points of a grid, given by its steps along each axis, lie in a flattened array of shape `space`."""
    offsets = np.zeros(1, np.intp)
    for along, length in zip(steps, space, strict=True):
        offsets = np.add.outer(offsets * length, along).ravel()
    return offsets


def subtract_overlaps(
    canvas: Canvas, tapers: Sequence[Array], guess: Callable[[int, int], tuple[int, Array]], count: int, batch: int
) -> Array:
    """The samples less the weighted mean of `count` overlapping guesses at their noise, made in batches.

    `guess(start, stop)` gives a flat position and, from there on, sums of shape (2, components, length): of the
    weighted guesses, and of their weights at the first sample of each block, whose window is the product of `tapers`.
    Averaging the noise, not the signal, keeps bright samples exact.
    """
    totals = np.zeros((2, len(canvas.noisy), canvas.noisy[0].size), canvas.noisy.dtype)
    spans = threads.spans(count, max(batch, -(-count // _MOST_TASKS)))
    for start, sums in threads.run(lambda span: guess(*span), spans):
        totals[..., start : start + sums.shape[-1]] += sums
    noise, weights = totals.reshape(2, *canvas.noisy.shape)
    for axis, taper in enumerate(tapers, 1):
        starts = np.moveaxis(weights, axis, 0)
        covered = taper[0] * starts
        for shift in range(1, len(taper)):
            covered[shift:] += taper[shift] * starts[:-shift]
        weights = np.moveaxis(covered, 0, axis)
    estimate: Array = canvas.noisy - noise / weights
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
