"""The noise in a recording that holds nothing else."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_axes, as_floating
from shrinkwave._sampling import cut_tiles, spanned_axes, tile_shape
from shrinkwave._types import Array
from shrinkwave.noise.correlation import from_filter

_LEAST_TILES = 16  # averaged for the spectrum: fewer could be larger, which resolves more and scatters more
_MOST_DOUBLINGS = (8, 2, 2)  # of a tile's sides, by number of axes: a signal's memory reaches 4,096 samples
_FEWEST_SAMPLES = 16


def measure_recording(recording: ArrayLike, axes: int | Sequence[int] | None) -> tuple[float, Array | None]:
    """The standard deviation, and the autocorrelation along `axes` unless the noise is white."""
    array = as_floating(recording, "recording")
    array = np.where(np.ma.getmask(np.ma.asanyarray(recording)), np.nan, array)
    if np.isfinite(array).sum() < _FEWEST_SAMPLES or np.isinf(array).any():
        raise ValueError(f"recording must hold at least {_FEWEST_SAMPLES} numbers, and no infinite one.")
    space = [axis for axis, n in enumerate(array.shape) if n > 4] if axes is None else sorted(as_axes(axes, array.ndim))
    shape = tuple(array.shape[axis] for axis in space)
    unit = float(np.nanmax(np.abs(array))) or 1.0
    rows = np.moveaxis(array, space, range(-len(space), 0)).reshape(-1, math.prod(shape)) / unit
    rows = rows[np.isfinite(rows).any(1)]
    rows -= np.nanmean(rows, 1, keepdims=True)
    sigma = unit * math.sqrt(np.nanmean(np.abs(rows) ** 2) / (1 + np.iscomplexobj(rows)))
    if not sigma or max(tile_shape(shape), default=1) == 1:
        return sigma, None
    return sigma, _correlation(_largest_tiles(rows[: 8 * _LEAST_TILES].reshape(-1, *shape)))


def _largest_tiles(planes: Array) -> Array:
    """Real tiles without blanks, as large as leaves enough of them. If none do, blanks count as 0."""
    space = planes.shape[1:]
    for doublings in range(_MOST_DOUBLINGS[spanned_axes(tile_shape(space)) - 1], -1, -1):
        tiles = np.concatenate(cut_tiles(planes, tile_shape(space, doublings))[0])
        whole = tiles[np.isfinite(tiles).reshape(len(tiles), -1).all(1)]
        if len(whole) >= _LEAST_TILES:
            tiles = whole
            break
    real: Array = np.nan_to_num(np.concatenate([tiles.real, tiles.imag]) if np.iscomplexobj(tiles) else tiles)
    return real


def _correlation(tiles: Array) -> Array | None:
    """The autocorrelation from Welch's spectrum (1967), or None if it is white but for chance.

    It is the filter that makes the noise whose tails are cut, where they sink into their own error. So the result is
    a true autocorrelation, and as long as the recording shows it to be.
    """
    tile, axes = tiles.shape[1:], tuple(range(1 - tiles.ndim, 0))
    window = reduce(np.multiply.outer, [np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 2 for side in tile])
    power = np.mean(np.abs(np.fft.rfftn(tiles * window, axes=axes)) ** 2, 0)
    taps = np.fft.fftshift(np.fft.irfftn(np.sqrt(power), tile, axes))
    for axis, side in enumerate(tile):
        lags = np.abs(np.arange(side) - side // 2)
        energy = np.bincount(lags, np.moveaxis(taps**2, axis, 0).reshape(side, -1).sum(1)) / np.sum(taps**2)
        error = 1 / (len(tiles) * side)  # the energy that chance gives a lag
        # Penalised as in model selection: each lag must bring 3 times what chance does, and the first 12 times more.
        # The taps go on to 4 times the lag that this finds, since a tail is faint and long.
        reach = int(np.argmax(np.cumsum(energy - 3 * error) - 12 * error * (np.arange(len(energy)) > 0)))
        reach = min(4 * reach, (side - 1) // 2)
        taper = np.cos(np.pi / 2 * np.clip(2 * lags / (reach + 1) - 1, 0, 1)) ** 2
        taps = np.moveaxis((np.moveaxis(taps, axis, -1) * taper)[..., lags <= reach], -1, axis)
    return from_filter(taps) if taps.size > 1 and taps.any() else None
