"""The noise in a recording that holds nothing else."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_axes, as_floating
from shrinkwave._sampling import cut_tiles, spanned_axes, tile_shape
from shrinkwave._types import Array
from shrinkwave.noise.spectrum import autocorrelation
from shrinkwave.noise.survey import Survey, radii, survey
from shrinkwave.repair.clipping import NO_LIMITS

_LEAST_TILES = 24  # averaged for the spectrum: fewer may be larger, which resolves more and scatters more
_MOST_DOUBLINGS = (6, 2, 2)  # of a tile's sides, by number of axes
_FEWEST_SAMPLES = 16


def measure_recording(recording: ArrayLike, axes: int | Sequence[int] | None) -> tuple[float, Array | None]:
    """The standard deviation, and the autocorrelation along `axes` unless the noise is white."""
    array = as_floating(recording, "recording")
    array = np.where(np.ma.getmask(np.ma.asanyarray(recording)), np.nan, array)
    if np.isfinite(array).sum() < _FEWEST_SAMPLES or np.isinf(array).any():
        raise ValueError(f"recording must hold at least {_FEWEST_SAMPLES} numbers, and no infinite one.")
    space = [axis for axis, n in enumerate(array.shape) if n > 4] if axes is None else sorted(as_axes(axes, array.ndim))
    planes = np.moveaxis(array, space, range(-len(space), 0)).reshape(-1, *(array.shape[axis] for axis in space))
    unit = float(np.nanmax(np.abs(planes))) or 1.0
    rows = planes.reshape(len(planes), -1) / unit
    rows = rows[np.isfinite(rows).any(1)]
    sigma = unit * math.sqrt(np.nanvar(rows, axis=1).mean() / (1 + np.iscomplexobj(rows)))
    if not sigma or max(tile_shape(planes.shape[1:])) == 1:
        return sigma, None
    found = _finest_survey(planes, unit)
    if not found.usable.any():
        return sigma, None
    spectrum = found.power[found.usable].mean(0).reshape(radii(found.tile).shape)
    lowest = radii(found.tile) * max(found.tile)
    spectrum[lowest < 1.5] = spectrum[(lowest > 1.5) & (lowest < 2.5)].mean()  # each tile's mean was taken off
    correlation = autocorrelation(spectrum, found.tile)[0]
    chance = 5 / math.sqrt(min(np.isfinite(rows).sum(), found.power.size))
    return sigma, correlation if np.count_nonzero(np.abs(correlation) > chance) > 1 else None


def _finest_survey(planes: Array, unit: float) -> Survey:
    space = planes.shape[1:]
    doublings = _MOST_DOUBLINGS[spanned_axes(tile_shape(space)) - 1]
    while True:
        found = survey(*cut_tiles(planes[: _LEAST_TILES * 8], tile_shape(space, doublings)), NO_LIMITS, unit)
        if found.usable.sum() >= _LEAST_TILES or not doublings:
            return found
        doublings -= 1
