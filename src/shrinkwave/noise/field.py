"""What a method is told about the noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shrinkwave._types import Array
from shrinkwave.transforms.base import LEAST_VARIANCE


@dataclass(frozen=True)
class NoiseField:
    """Gaussian noise on a stack of shape (items, channels, *space): a level times a stationary unit process.

    Attributes
    ----------
    level
        The standard deviation of each sample, or of each part of a complex one. It is above 0, and has as many
        axes as the stack, with length 1 along those where it is constant.
    correlation
        The unit process's autocorrelation over the space axes, with odd lengths and 1 at the centre.
        None for white noise. It may have one more, leading, axis with an autocorrelation for each channel.
        Items and channels are independent of each other.
    """

    level: Array
    correlation: Array | None = None

    @property
    def varies(self) -> bool:
        """Whether the level changes within an item's channel."""
        return any(length > 1 for length in self.level.shape[2:])

    @property
    def by_channel(self) -> bool:
        """Whether each channel has its own correlation. `field[:, c : c + 1]` is then a plain field."""
        return self.correlation is not None and self.correlation.ndim == self.level.ndim - 1

    def __getitem__(self, window: tuple[slice, ...]) -> "NoiseField":
        """The noise on `stack[window]`."""
        kept = tuple(
            part if length > 1 else slice(None) for part, length in zip(window, self.level.shape, strict=False)
        )
        if self.correlation is None or not self.by_channel or len(window) < 2:
            return NoiseField(self.level[kept], self.correlation)
        correlation = self.correlation[window[1]]
        return NoiseField(self.level[kept], correlation if len(correlation) > 1 else correlation[0])

    def draw(self, like: Array, rng: np.random.Generator) -> Array:
        """Such noise, in the shape and precision of a stack. It is correlated by circulant embedding."""
        if np.iscomplexobj(like):
            both: Array = self.draw(like.real, rng) + 1j * self.draw(like.real, rng)
            return both
        dtype, space = np.result_type(like, np.float32), like.shape[2:]
        if self.correlation is None:
            unit = rng.standard_normal(like.shape, dtype)
        else:
            from scipy import fft

            lags, axes = self.correlation.shape[-len(space) :], range(-len(space), 0)
            padded = [fft.next_fast_len(max(n + m // 2, m), True) for n, m in zip(space, lags, strict=True)]
            spectrum = fft.rfftn(rng.standard_normal((*like.shape[:2], *padded), dtype), axes=axes)
            spectrum *= np.sqrt(np.abs(fft.rfftn(self.correlation, padded, axes)))
            unit = fft.irfftn(spectrum, padded, axes)[..., *map(slice, space)]
        noise: Array = (unit * self.level).astype(dtype, copy=False)
        return noise

    def atom_variance(self, factors: Sequence[Array]) -> Array:
        """The variance of coefficients where the level is 1.

        `factors` has one (atoms, taps) array for each space axis. An atom is the outer product of one row of each,
        and the result has one axis for each space axis, with one entry for each row.
        """
        correlation = np.ones((1,) * len(factors)) if self.correlation is None else self.correlation
        for rows in factors:
            correlation = np.tensordot(correlation, _overlaps(rows, len(correlation) // 2), axes=(0, 1))
        variance: Array = np.maximum(correlation, LEAST_VARIANCE * correlation.max())
        return variance


def _overlaps(rows: Array, reach: int) -> Array:
    """Each row's product with itself at the lags from -reach to reach."""
    size = rows.shape[1] + reach
    circular = np.fft.ifft(np.abs(np.fft.fft(rows, size)) ** 2).real
    return circular[:, np.arange(-reach, reach + 1) % size]
