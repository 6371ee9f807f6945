"""Local power spectra on a bounded grid of tiles: the evidence from which the noise is worked out."""

import math
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from shrinkwave._sampling import spanned_axes
from shrinkwave._types import Array, Shape
from shrinkwave.repair.gaps import interpolate

_EDGES = {1: (0.12, 0.24, 0.37, 1.0), 2: (0.18, 0.33, 0.46, 1.0), 3: (0.36, 0.49, 0.61, 1.0)}  # more axes, more room
_PROBE_SAMPLES = 1 << 17  # of white noise, to learn what filling the holes does to a spectrum
_LOST_SLACK = 0.06  # a tile may have lost this share of its samples more than the better tiles have
_SMOOTH = 3.0  # a smooth tile's low-frequency power, over the smoothest ones': lower resists texture, and wastes tiles
_FEWEST_SMOOTH = 13
_BENT_TILE = 64  # from this length on, a signal's slope and curvature would leak into the bins that are measured
_TINY = 1e-30  # the least power, where the largest sample is 1


@dataclass(frozen=True)
class Survey:
    """Tapered periodograms of tiles, in which unit white noise has power 1.

    Attributes
    ----------
    power
        Shape (planes, tiles, bins), in units of `unit` squared.
    mean
        Each tile's brightness, in units of `unit`, weighted as its noise is.
    usable
        Whether the tile has its noise, and is not missing, flat or clipped.
    ties
        The share of equal neighbours in the usable tiles.
    centres
        The positions of the grid's tiles along each axis.
    fullness
        The degrees of freedom in a sample: 1 for real data, 2 for complex, and less where there are holes.
    """

    power: Array
    mean: Array
    usable: Array
    ties: float
    centres: tuple[Array, ...]
    tile: Shape
    unit: float
    fullness: float

    @property
    def edges(self) -> tuple[float, ...]:
        """The radial frequencies that bound a middle band and two high ones."""
        return _EDGES[spanned_axes(self.tile)]

    def bands(self, edges: tuple[float, ...], white_axes: Shape = ()) -> tuple[Array, Array]:
        """The weights (bins, bands) that average between radial frequencies, and each band's degrees of freedom."""
        weights, dof = _bands(self.tile, edges, white_axes)
        return weights, dof * self.fullness

    def loud_band(self, edges: tuple[float, float], colour: Array, white_axes: Shape = ()) -> tuple[Array, float]:
        """The weights that average a band of whitened power, and their degrees of freedom.

        They favour the bins where noise of this `colour` is strong, since the signal shows through in the others.
        """
        weights, dof = self.bands(edges, white_axes)
        favour = colour / (colour + colour @ weights)
        favour /= favour @ weights
        return weights[:, 0] * favour, max(round(float(dof[0] / (favour**2 @ weights[:, 0])), 1), 1.0)

    def smoothest(self) -> Array:
        """The usable tiles with least power at their lowest frequencies, and so with least signal at the others.

        Along one axis there are too few such frequencies to choose by.
        """
        if spanned_axes(self.tile) == 1:
            return self.usable
        weights, _ = self.bands((0.5 / max(self.tile), 2.1 / max(self.tile)))
        guide = np.where(self.usable, self.power @ weights[:, 0], np.inf)
        most = np.maximum(_SMOOTH * _quantile(guide, self.usable, 0.08), np.sort(guide)[:, :_FEWEST_SMOOTH][:, -1:])
        smooth: Array = self.usable & (guide <= most)
        return smooth

    def relative_to(self, variance: Array) -> "Survey":
        """The survey of the data divided by a level, given as each tile's variance."""
        return replace(self, power=self.power / variance[..., None])


def survey(tiles: Array, centres: tuple[Array, ...], limits: tuple[float, float], unit: float) -> Survey:
    """Take the spectra of tiles, which may hold NaN. `limits` are the values at which the data was clipped."""
    tile = tiles.shape[2:]
    rows = tiles.reshape(*tiles.shape[:2], -1)
    holes = np.isnan(rows)
    ties = np.count_nonzero(rows[..., 1:] == rows[..., :-1], axis=-1) / rows.shape[-1]
    usable = _usable(rows, ties, holes, limits)
    scaled = np.divide(tiles, unit, dtype=np.result_type(tiles, np.float64))
    if holes.any():
        scaled = interpolate(scaled.reshape(-1, *tile)).reshape(tiles.shape)
    mean = scaled.reshape(rows.shape) @ np.square(_taper(tile)).ravel()
    scaled -= mean.reshape(mean.shape + (1,) * len(tile))
    if len(tile) == 1 and tile[0] >= _BENT_TILE:
        bends = _bends(tile)
        scaled -= scaled @ (bends * _taper(tile) ** 2).T @ bends
    power = _power(scaled, tile)
    fullness = 1.0 + np.iscomplexobj(tiles)
    if holes.any() and holes[usable].any():
        typical = holes[usable].mean()
        lost = np.sum(holes.mean(-1) * usable, 1) / np.maximum(usable.sum(1), 1)
        gain = 1 + (_filling_gain(holes[usable].reshape(-1, *tile)) - 1) * (lost / typical)[:, None, None]
        power /= np.maximum(gain, 0.01)
        fullness *= max(round((1 - lost.max()) ** 2, 2), 0.1)
    tied = float(ties[usable].mean()) if usable.any() else 1.0
    return Survey(np.maximum(power, _TINY), mean.real, usable, tied, centres, tile, unit, fullness)


@cache
def radii(tile: Shape, white_axes: Shape = ()) -> Array:
    """Each bin's distance from zero frequency, in cycles a sample, on the grid of a real Fourier transform.

    The distance along `white_axes` does not count.
    """
    squares = [np.fft.fftfreq(side) ** 2 * (axis not in white_axes) for axis, side in enumerate(tile)]
    radius: Array = np.sqrt(reduce(np.add.outer, squares))
    return radius[..., : tile[-1] // 2 + 1]


def moving(tile: Shape, axes: Shape) -> Array:
    """The bins that hold nothing of a scene that is nearly constant along these axes."""
    others = tuple(axis for axis in range(len(tile)) if axis not in axes)
    away: Array = radii(tile, others) * min((tile[axis] for axis in axes), default=1) > (2.5 if axes else -1)
    return away


def _usable(rows: Array, ties: Array, holes: Array, limits: tuple[float, float]) -> Array:
    """The tiles that are not constant, nor more tied, clipped or missing than their plane's better ones."""
    size = rows.shape[-1]
    for limit in filter(math.isfinite, limits):
        holes = holes | (rows == limit)
    if not ties.any() and not holes.any():
        return np.ones(ties.shape, bool)
    lost = np.count_nonzero(holes, axis=-1) / size
    usable: Array = ties + lost < 1 - 2.5 / size
    better = 0.25 if usable.all() else 0.1  # beside a flat region or a hole, most tiles of a small object straddle it
    for share in (ties, lost):
        usable &= share <= 2 * _quantile(share, usable, better) + max(_LOST_SLACK, 3 / size)
    return usable


def _quantile(values: Array, among: Array, share: float) -> Array:
    """A quantile of each plane's values among some of its tiles, as a column."""
    ranks = (share * among.sum(1, keepdims=True)).astype(np.intp)
    return np.take_along_axis(np.sort(np.where(among, values, np.inf)), ranks, 1)


def _power(tiles: Array, tile: Shape) -> Array:
    from scipy.fft import rfftn

    if np.iscomplexobj(tiles):
        both: Array = (_power(tiles.real, tile) + _power(tiles.imag, tile)) / 2
        return both
    spectra = rfftn(tiles * _taper(tile), axes=range(-len(tile), 0))
    power: Array = (spectra.real**2 + spectra.imag**2).reshape(*tiles.shape[: -len(tile)], -1)
    return power


def _filling_gain(holes: Array) -> Array:
    """The spectrum of unit white noise in which these holes are interpolated."""
    holes = holes[np.arange(max(_PROBE_SAMPLES // holes[0].size, len(holes))) % len(holes)]
    noise = np.random.default_rng(0).standard_normal(holes.shape)
    filled, whole = (_power(x, holes.shape[1:]).mean(0) for x in (interpolate(np.where(holes, np.nan, noise)), noise))
    gain: Array = filled / whole
    return gain


@cache
def _taper(tile: Shape) -> Array:
    taper = reduce(np.multiply.outer, [np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 2 for side in tile])
    unit_taper: Array = taper / np.linalg.norm(taper)
    return unit_taper


@cache
def _bends(tile: Shape) -> Array:
    """A line and a parabola that are orthonormal under the taper, and orthogonal to a constant."""
    powers = np.vander(np.linspace(-1, 1, tile[0]), 3, increasing=True)
    bends: Array = np.linalg.qr(powers * _taper(tile)[:, None])[0].T[1:] / _taper(tile)
    return bends


@cache
def _bands(tile: Shape, edges: tuple[float, ...], white_axes: Shape) -> tuple[Array, Array]:
    band = np.where(moving(tile, white_axes), np.digitize(radii(tile, white_axes), edges), 0) - 1
    members = np.array([band == index for index in range(len(edges) - 1)], dtype=float)
    mirrored = np.where(np.isin(np.arange(band.shape[-1]), (0, tile[-1] / 2)), 1.0, 2.0)
    sizes = np.maximum((members * mirrored).reshape(len(members), -1).sum(1), 1.0)
    weights = (members * mirrored).reshape(len(members), -1) / sizes[:, None]
    # A band's power is a quadratic form in the samples, and the taper makes neighbouring bins alike.
    axes = tuple(range(-len(tile), 0))
    kernels = np.fft.irfftn(members, tile, axes) * math.prod(tile)
    overlap = np.fft.irfftn(np.abs(np.fft.rfftn(_taper(tile) ** 2)) ** 2, tile, axes)
    spread = (kernels**2 * overlap).reshape(len(members), -1).sum(1)
    return weights.T, np.maximum(sizes**2 / np.maximum(spread, 1.0), 1.0)
