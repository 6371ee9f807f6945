"""The short-time Fourier transform."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_floating, windows
from shrinkwave._types import Array, Shape
from shrinkwave.transforms.base import LEAST_VARIANCE, StationaryNoise, Transform
from shrinkwave.transforms.bases import Fourier
from shrinkwave.transforms.coefficients import BandLayout

_LONGEST_WINDOW = 1 << 16  # there is a band for each sample of the window
_MOST_OVERLAP = 64


@dataclass(frozen=True)
class ShortTimeFourier(Transform):
    """The spectra of overlapping Hann windows along one axis, which suit tones, chirps and speech.

    The coefficients are real for real data, with one band for each wave and one value in it for each window.
    "cos5" and "sin5" have five cycles in a window. "a0" has two values for each window, from the two slowest cosines:
    they hold the local mean, which `Shrinkage` keeps. The edges are mirrored, and any length works.

    Parameters
    ----------
    window
        The samples in a window, a multiple of `overlap`.
    overlap
        The number of windows over each sample, at least 3.

    Examples
    --------
    >>> frame = ShortTimeFourier(window=64)
    >>> tone = np.sin(2 * np.pi * np.arange(1000) / 8)
    >>> int(abs(frame.spectra(tone)[20]).argmax())
    8
    >>> np.allclose(frame.inverse(frame.forward(tone)), tone)
    True
    """

    window: int = 256
    overlap: int = 4

    def __post_init__(self) -> None:
        if not (isinstance(self.overlap, Integral) and 3 <= self.overlap <= _MOST_OVERLAP):
            raise ValueError(f"overlap={self.overlap!r} must be an integer from 3 to {_MOST_OVERLAP}.")
        if not (isinstance(self.window, Integral) and 0 < self.window <= _LONGEST_WINDOW) or self.window % self.overlap:
            raise ValueError(
                f"window={self.window!r} must be a positive multiple of overlap={self.overlap}, "
                f"and at most {_LONGEST_WINDOW}."
            )

    @property
    def hop(self) -> int:
        """The samples from one window to the next. Window `t` ends just before sample `(t + 1) · hop`."""
        return self.window // self.overlap

    @cached_property
    def taper(self) -> Array:
        """The Hann window, of norm 1."""
        taper: Array = np.sin(np.pi * np.arange(self.window) / self.window) ** 2 / np.sqrt(0.375 * self.window)
        return taper

    def spectra(self, data: ArrayLike) -> Array:
        """The complex spectra of real data along its last axis, of shape (..., windows, window // 2 + 1).

        White noise has its variance as the mean power of every cell.
        """
        rows = as_floating(data, "The data")
        if rows.dtype.kind == "c":
            raise TypeError("spectra takes real data. Use forward, or take each of the two parts in turn.")
        if rows.size == 0 or rows.ndim == 0:
            raise ValueError(f"The data has shape {rows.shape}. A spectrum needs at least one sample along an axis.")
        return np.fft.rfft(self._tapered(rows), norm="ortho")  # without a norm NumPy leaves single precision, slowly

    def from_spectra(self, spectra: Array, length: int) -> Array:
        """The inverse of `spectra`, for data of this length."""
        expected = self._count(length), self.window // 2 + 1
        if spectra.shape[-2:] != expected:
            raise ValueError(f"spectra has shape {spectra.shape}, and length={length} needs it to end in {expected}.")
        return self._overlap_add(np.fft.irfft(spectra, self.window, norm="ortho"), length)

    def noise_spectrum(self, noise: StationaryNoise) -> Array:
        """The mean power of each frequency of `spectra`, under noise of level 1."""
        if noise.correlation is None:
            return np.ones(self.window // 2 + 1)
        lags = noise.correlation[len(noise.correlation) // 2 :][: self.window]
        overlaps = np.fft.irfft(np.abs(np.fft.rfft(self.taper, 2 * self.window)) ** 2)[: len(lags)]
        return np.maximum(2 * np.fft.rfft(lags * overlaps, self.window).real - 1, LEAST_VARIANCE)

    def analyse(self, rows: Array) -> Array:
        self.layout(rows.shape[1:])
        values = Fourier().analyse(self._tapered(rows).reshape(-1, self.window))
        return self._by_band(values)

    def synthesise(self, values: Array, space: Shape) -> Array:
        waves = values.reshape(self.window, -1)
        frames = Fourier().synthesise(np.hstack([waves[:2].reshape(-1, 2), waves[2:].T]).ravel(), (self.window,))
        return self._overlap_add(frames.reshape(-1, self._count(space[0]), self.window), space[0])

    def layout(self, space: Shape) -> tuple[BandLayout, ...]:
        if len(space) != 1:
            raise ValueError(f"{self} works along one axis, and was given {len(space)}. Pass axes=-1, or another.")
        count, gains = self._count(space[0]), np.sqrt(self._wave_sums(0, 2 * np.arange(self.window), self.taper**2))
        waves = [
            BandLayout("cos" if wave % 2 else "sin", (wave + 1) // 2, (count,), float(gains[wave]), self.overlap)
            for wave in range(2, self.window)
        ]
        return (BandLayout("a", 0, (2 * count,), 1.0, self.overlap), *waves)

    def leverages(self, space: Shape) -> list[Array]:
        (length,), steps, count = space, np.arange(self.window), self._count(space[0])
        sources = self._pad(np.arange(length))
        leverages = np.repeat(self._wave_sums(0, 2 * steps, self.taper**2)[:, None], count, axis=1)
        for frame in {*range(self.overlap - 1), *range(length // self.hop, count)}:
            # A mirrored sample counts where the window also covers its original.
            origin = sources[frame * self.hop + steps] + self.window - (frame + 1) * self.hop
            covered = (origin >= 0) & (origin < self.window)
            read, written = steps[covered], origin[covered]
            products = self.taper[read] * self.taper[written]
            leverages[:, frame] = self._wave_sums(read - written, read + written, products)
        leverages /= self.overlap
        return [leverages[:2].T.ravel(), *leverages[2:]]

    def noise_gains(self, space: Shape, noise: StationaryNoise) -> list[Array]:
        levels = np.sqrt(self.noise_spectrum(noise))
        return [np.asarray(band.gain * levels[band.level]) for band in self.layout(space)]

    def local_mean(self, rows: Array) -> Array:
        return self._by_band(np.repeat(self.window_means(rows), self.window))

    def window_means(self, rows: Array) -> Array:
        """Each window's mean of `rows`, weighted by the taper's square."""
        return np.asarray(np.einsum("...i,i", self._windows(rows), (self.taper**2).astype(rows.dtype)))

    def _by_band(self, values: Array) -> Array:
        waves = values.reshape(-1, self.window)
        return np.concatenate([waves[:, :2].ravel(), waves[:, 2:].T.ravel()])

    def _count(self, length: int) -> int:
        return -(-length // self.hop) + self.overlap - 1

    def _pad(self, rows: Array) -> Array:
        length = rows.shape[-1]
        before, after = self.window - self.hop, self._count(length) * self.hop - length
        if max(before, after) > length:
            return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(before, after)], "symmetric")
        return np.concatenate([rows[..., :before][..., ::-1], rows, rows[..., ::-1][..., :after]], axis=-1)

    def _windows(self, rows: Array) -> Array:
        return windows(self._pad(rows), self.window, self.hop)

    def _tapered(self, rows: Array) -> Array:
        tapered: Array = self._windows(rows) * (self.window**0.5 * self.taper).astype(rows.real.dtype)
        return tapered

    def _overlap_add(self, frames: Array, length: int) -> Array:
        frames *= (self.hop / self.window**0.5 * self.taper).astype(frames.real.dtype)
        pieces = frames.reshape(*frames.shape[:-1], self.overlap, self.hop)
        last, count = self.overlap - 1, frames.shape[-2]
        total = pieces[..., last:, 0, :].copy()
        for piece in range(1, self.overlap):
            total += pieces[..., last - piece : count - piece, piece, :]
        return np.ascontiguousarray(total.reshape(*frames.shape[:-2], -1)[..., :length])

    def _wave_sums(self, differences: Array | int, sums: Array, weights: Array) -> Array:
        """For each wave f, of mean square 1: Σ weight · f(i) · f(j), given i − j and i + j."""
        waves = np.arange(self.window)
        cycles = (waves + 1) // 2
        even, odd = (
            np.fft.rfft(np.bincount(np.broadcast_to(lags, sums.shape) % self.window, weights, self.window)).real[cycles]
            for lags in (differences, sums)
        )
        return np.where(2 * cycles % self.window == 0, even, np.where(waves % 2, even + odd, even - odd))
