"""A wavelet's four filters, and where they sit at each level."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from shrinkwave._types import Array

_RECONSTRUCTION_ERROR = 1e-8  # PyWavelets tabulates some filters to 11 digits only


@cache
def named_filters(name: str) -> tuple[tuple[float, ...], ...]:
    """The analysis low and high pass, then the synthesis pair, of a wavelet that PyWavelets names."""
    import pywt

    try:
        filters = pywt.Wavelet(name).filter_bank
    except (ValueError, TypeError):  # the second is for an empty name
        raise ValueError(
            f'wavelet={name!r} is not a discrete wavelet. Use a name such as "haar", "db4", "sym8", "coif3" or '
            '"bior4.4"; pywt.wavelist(kind="discrete") has them all.'
        ) from None
    response = np.convolve(filters[0], filters[2]) + np.convolve(filters[1], filters[3])
    response[len(response) // 2] -= 2.0
    if np.abs(response).max() > _RECONSTRUCTION_ERROR:
        raise ValueError(f'wavelet={name!r} cannot be inverted exactly. "sym20" is as smooth, and can.')
    return tuple(map(tuple, filters))


@dataclass(frozen=True)
class Bank:
    """A named wavelet, decimated (stride 2) or stationary (stride 1), with mirrored or periodic edges."""

    name: str
    stride: int
    periodic: bool

    @cached_property
    def analysis_taps(self) -> Array:
        return np.array(named_filters(self.name)[:2])

    @cached_property
    def synthesis_taps(self) -> Array:
        """One row for each output phase: the taps on the low half, then those on the high half."""
        taps = np.array(named_filters(self.name)[2:])
        if self.stride == 1:
            return np.stack([taps.ravel() / 2, np.zeros(taps.size)])
        # An odd delay would split each pair of outputs between two sets of inputs.
        taps = np.pad(taps, ((0, 0), (self._delay(1) % 2,) * 2))
        return np.stack([taps[:, 0::2].ravel(), taps[:, 1::2].ravel()])

    @property
    def size(self) -> int:
        return int(self.analysis_taps.shape[1])

    def dilation(self, level: int) -> int:
        return 1 if self.stride == 2 else 1 << (level - 1)

    def half(self, length: int, level: int) -> int:
        """The length of each output of one analysis pass."""
        if self.periodic:
            return -(-length // self.stride)
        return (length + (self.size - 1) * self.dilation(level)) // self.stride

    def shift(self, level: int, inverse: bool) -> int:
        """The alignment that PyWavelets uses."""
        if inverse:
            return -(-self._delay(level) // self.stride)
        return self.dilation(level) * self.size // 2 if self.periodic else self.stride - 1

    def _delay(self, level: int) -> int:
        return (self.size - 1) * self.dilation(level) - self.shift(level, inverse=False)


def atom(name: str, level: int, high: bool) -> Array:
    """The filter that takes data to one band in a single step."""
    if level == 0:
        return np.ones(1)
    finer, gap = atom(name, level - 1, False), 1 << (level - 1)
    taps = named_filters(name)[high]
    result = np.zeros(finer.size + gap * (len(taps) - 1))
    for index, tap in enumerate(taps):
        result[index * gap : index * gap + finer.size] += tap * finer
    return result


def band_variances(name: str, levels: int, lags: Array) -> Array:
    """The variance of the low and the high band at each level, from the finest, for noise with this autocorrelation.

    Each level halves the autocorrelation of the one before, so it stays short however deep the level.
    """
    filters = [np.correlate(taps, taps, "full") for taps in named_filters(name)[:2]]
    variances = np.empty((levels, 2))
    for level in range(levels):
        low, high = (np.convolve(lags, overlaps) for overlaps in filters)
        centre = len(low) // 2
        variances[level], lags = (low[centre], high[centre]), low[centre % 2 :: 2]
    return variances


@cache
def atom_norm(name: str, level: int, high: bool) -> float:
    """The norm of `atom`."""
    return float(np.sqrt(band_variances(name, level, np.ones(1))[-1, int(high)])) if level else 1.0
