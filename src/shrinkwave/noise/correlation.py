"""Noise whose neighbouring samples are alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window
from shrinkwave.noise.field import NoiseField


@dataclass(frozen=True, eq=False)
class Correlation(Component):
    """The noise's spectrum, held as its autocorrelation over the space axes, with odd lengths and 1 at the centre.

    If it is `by_channel`, a leading axis holds one for each channel of the stabilised data.
    """

    values: Array
    by_channel: bool = False

    role, kind = "spectrum", "correlated"

    @property
    def neighbours(self) -> tuple[float, ...]:
        """The correlation between adjacent samples along each space axis, averaged over the channels."""
        padded = np.pad(self.values.mean(0) if self.by_channel else self.values, 1)
        centre = np.array(padded.shape) // 2
        return tuple(float(padded[tuple(centre + step)]) for step in np.eye(padded.ndim, dtype=int))

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        return NoiseField(field.level, self.values)

    def window(self, slices: Window, shape: Shape | None) -> Self:
        if not self.by_channel or len(slices) < 2:
            return self
        values = self.values[slices[1]]
        return type(self)(values, by_channel=True) if len(values) > 1 else type(self)(values[0])

    def mismatch(self, stack: Array) -> str | None:
        if (axes := self.values.ndim - self.by_channel) != stack.ndim - 2:
            return f"is correlated along {axes} axes, and the data is denoised along {stack.ndim - 2}"
        if self.by_channel and len(self.values) != stack.shape[1]:
            return f"has a spectrum for each of {len(self.values)} channels, and the data has {stack.shape[1]}"
        return None

    def describe(self) -> str:
        values = [f"{value:z.2f}" for value in self.neighbours]
        return f"Neighbours have a correlation of {', '.join(values)}{' along the axes' * (len(values) > 1)}."


def from_filter(taps: Array) -> Array:
    """The autocorrelation of white noise after this filter."""
    shape, axes = [2 * side - 1 for side in taps.shape], range(taps.ndim)
    covariance = np.fft.fftshift(np.fft.irfftn(np.abs(np.fft.rfftn(taps, shape, axes)) ** 2, shape, axes))
    correlation: Array = covariance / covariance.max()
    return correlation
