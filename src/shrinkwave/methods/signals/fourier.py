"""Shrinkage in the short-time Fourier frame, of each cell alone or with its neighbours (Yu, Mallat and Bacry, 2008)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._native.vectors import pointer
from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.methods.signals.iteration import ONCE, Passes
from shrinkwave.methods.signals.smoothing import smooth
from shrinkwave.shrinkers import Gain, Shrinker
from shrinkwave.transforms import ShortTimeFourier

_OVERLAP = 3  # windows over each sample: the fewest with which Hann windows invert
_SHORT_REACH = 2  # up to here neighbours lie in frequency too, and beyond it only in time


@dataclass(frozen=True)
class Fourier:
    """The spectra of overlapping windows. The two rows of a complex signal hold the two signs of frequency.

    Attributes
    ----------
    own, reach
        The share of a cell's own energy in its test, and how many windows away the neighbours lie that give the rest.
    """

    window: int
    passes: Passes = ONCE
    own: float = 1.0
    reach: int = 0

    @property
    def name(self) -> str:
        return f"Fourier {self.window}"

    def fits(self, length: int) -> bool:
        return self.window <= max(64, 3 * length)

    def shrink(self, data: Block, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        transform, keep_noise = _transform(self.window), _keep_noise_kernel(shrinker.gain)
        variance, real = _spectrum(data.noise, transform, data.data.dtype), data.data.dtype.type
        if data.varies:
            variance = transform.window_means(data.variance)[..., None] * variance

        def noise_in(values: Array, _: int, factor: float) -> Array:
            spectra = transform.spectra(values)
            if data.paired:
                _exchange(spectra)
            energy = np.abs(spectra)
            energy *= energy
            energy /= variance
            if self.own < 1:
                energy += self._nearby((1 / self.own - 1) * energy)
            keep_noise(spectra.view(real).ravel(), energy.ravel(), real((factor * shrinker.threshold) ** 2 / self.own))
            if data.paired:
                _exchange(spectra)
            return transform.from_spectra(spectra, data.length)

        return self.passes.run(data.data, noise_in)

    def _nearby(self, energy: Array) -> Array:
        bins = energy.shape[-1]
        if self.reach <= _SHORT_REACH:
            smooth(energy, 1, 1)
        return smooth(energy.reshape(*energy.shape[:2], -1), bins, self.reach * bins).reshape(energy.shape)


@lru_cache
def _transform(window: int) -> ShortTimeFourier:
    return ShortTimeFourier(window, _OVERLAP)


@lru_cache(64)
def _spectrum(noise: UnitNoise, transform: ShortTimeFourier, dtype: np.dtype[np.floating]) -> Array:
    return transform.noise_spectrum(noise).astype(dtype)


def _exchange(spectra: Array) -> None:
    """Exchange the spectra of two parts with those of two signs of frequency. It is its own inverse."""
    first, second = spectra[:, 0::2] * 0.5**0.5, spectra[:, 1::2] * 0.5**0.5
    spectra[:, 0::2], spectra[:, 1::2] = first + 1j * second, -1j * first - second


@cache
def _keep_noise_kernel(gain: Gain) -> Callable[[Array, Array, float], None]:
    def keep_noise(parts: Array, energies: Array, limit: float) -> None:
        """Leave what shrinkage removes from each pair of a real and an imaginary part."""
        cells, energy = pointer(parts), pointer(energies)
        for i in range(energies.size):
            kept = gain(energy[i], limit)
            cells[2 * i] -= kept * cells[2 * i]
            cells[2 * i + 1] -= kept * cells[2 * i + 1]

    return kernel(keep_noise)
