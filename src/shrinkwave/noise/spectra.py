"""What a spectrum estimator finds, and the way from the power in a few bands to an autocorrelation."""

from dataclasses import dataclass

import numpy as np

from shrinkwave._types import Array

_FLAT = 0.08  # a log spectrum with a smaller standard deviation costs under 1% of the error if it is called white
_GRID = 2048  # frequencies around the circle: the longest memory is half as many samples
_TAIL = 1e-4  # the share of a filter's energy that may be cut off


@dataclass(frozen=True)
class Spectra:
    """The noise of several rows, or of several items' channels.

    Attributes
    ----------
    sigma
        The standard deviation in each row or (item, channel), or that of each part of complex data. 0 if it is clean.
    correlation
        The autocorrelation, with odd lengths and 1 at the centre, or None if all is white. Where the rows or channels
        have their own, a leading axis counts them, and the shorter ones are padded with zeros.
    doubt
        A sentence for the summary if signal and noise were hard to tell apart.
    """

    sigma: Array
    correlation: Array | None = None
    doubt: str | None = None


def faded(logs: Array, shares: Array) -> Array:
    """Log spectra, along the last axis, shrunk towards flat: those that are nearly flat become exactly so.

    `shares` holds each band's share of all frequencies.
    """
    mean = (logs @ shares)[..., None]
    spread = ((logs - mean) ** 2 @ shares)[..., None]
    kept: Array = 1 - (_FLAT**2 / np.maximum(spread, _FLAT**2)) ** 2
    shrunk: Array = mean + kept * (logs - mean)
    return shrunk


def autocorrelation(logs: Array, centres: Array, length: int) -> Array:
    """The autocorrelations, padded alike with zeros, for signals of this length with these log powers at `centres`.

    `logs` has the shape (rows, bands). Each result belongs to a finite filter, so its spectrum is nowhere negative.
    """
    grid = min(max(1 << length.bit_length(), 128), _GRID)
    place = np.interp(np.fft.rfftfreq(grid), centres, np.arange(len(centres)))
    between = np.maximum(1 - np.abs(place - np.arange(len(centres))[:, None]), 0)
    taps = np.fft.irfft(np.exp((logs - logs.max(-1, keepdims=True)) @ between / 2))
    beyond = np.cumsum(taps[:, grid // 2 :: -1] ** 2, -1)[:, ::-1]
    reach = np.minimum((beyond[:, 1:] > _TAIL * beyond[:, :1]).sum(-1, keepdims=True), grid // 4 - 1)
    lags = np.minimum(np.arange(grid), np.arange(grid, 0, -1))
    covariance = np.fft.irfft(np.fft.rfft(taps * (lags <= reach)).real ** 2) * (lags <= 2 * reach)
    longest = 2 * reach.max()
    correlation: Array = covariance[:, np.abs(np.arange(-longest, longest + 1))] / covariance[:, :1]
    return correlation
