"""Measuring the noise's spectrum with a ladder of ever larger tiles, and turning it into a correlation."""

import math
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from shrinkwave._sampling import spanned_axes
from shrinkwave._types import Array, Shape
from shrinkwave.noise.colours import Bands, Scene, noise_spectrum
from shrinkwave.noise.profile import unevenness
from shrinkwave.noise.quiet import quiet_mean, standard_error, unrest
from shrinkwave.noise.survey import Survey, moving, radii

_LOWEST_BIN = 2.9  # lower bins of a tile catch the signal's trend
_MOST_UNREST = 0.3  # of a band that counts as steady noise: real instruments have some, and rough signals more
_MANY_TILES = 200  # among so many, the pauses of a signal that is mostly busy are enough to judge by
_LOUD = 2.5  # times the floor: a tile with more power holds signal, and says nothing of the floor's drift
_LEAST_TILT = 0.14  # the logarithm of the least ratio between bands that is worth a closer look
_AXIS_TILT = 0.25  # the same along an axis that counts as white, which the scene's texture tilts a little
_LONGEST_TILE = 1024  # on which a signal's spectrum is turned into a correlation
_DEEPEST = 1e-5  # the least power in a spectrum, over its mean
_NEGLIGIBLE = 2e-5  # the share of a filter's energy that its cut-off tails may hold


def looks_white(survey: Survey, variance: Array) -> bool:
    """A quick look at whether the upper frequencies all have the same power, given each tile's variance."""
    weights, dof = survey.bands((_LOWEST_BIN / min(max(survey.tile), 24), 0.26, 0.38, 1.0)[max(survey.tile) < 12 :])
    energies = (survey.power @ weights)[survey.usable] / variance[survey.usable, None]
    levels = np.log([quiet_mean(energies[:, band], dof[band]) for band in range(len(dof))])
    return bool(np.ptp(levels) < max(_LEAST_TILT, 3.0 * standard_error(dof.min(), len(energies))))


def floor_drift(survey: Survey) -> float:
    """The logarithm of how much more than by chance the quiet tiles' whitened power changes from place to place."""
    floor = _floor(survey)
    weights, dof = survey.loud_band((_LOWEST_BIN / max(survey.tile), 1.0), floor)
    ratios = survey.power @ (weights / floor)
    quiet = survey.usable & (ratios <= max(_LOUD, ratios[survey.usable].min()))
    scatter, cells = unevenness(np.where(quiet, ratios, np.inf), dof, survey)
    return math.log(max(scatter / cells, 1.0))


def find_correlation(rungs: Sequence[Survey], scene: Scene, declared: bool) -> tuple[Array, float] | None:
    """The autocorrelation and variance of coloured noise, or None if it is white.

    Each rung of the ladder has tiles twice as wide as the one before.
    """
    floors = [_floor(rung) for rung in rungs]
    main = min(1, len(rungs) - 1)
    tile, floor = rungs[main].tile, floors[main].reshape(radii(rungs[main].tile).shape)
    white = _white_axes(floor, tile)
    first = main if max(rungs[0].tile) <= 8 else 0  # smaller tiles blur a spectrum too much
    octaves = [
        _measure(rung, floors[index], edges, white)
        for index, rung in enumerate(rungs[first:], first)
        for edges in _octaves(max(side for axis, side in enumerate(rung.tile) if axis not in white), index == first)
        if rung.bands(edges, white)[0].any()
    ]
    bands = Bands(*(np.concatenate(column) for column in zip(*map(astuple, reversed(octaves)), strict=True)))
    power = noise_spectrum(bands, spanned_axes(tile) - len(white), scene, declared)
    if power is None:
        return None
    if spanned_axes(tile) == 1:
        tile = tuple(side if side == 1 else _LONGEST_TILE for side in tile)
        return autocorrelation(_between(radii(tile), bands.centre, power), tile)
    radius = radii(tile, white)
    measured = floor.mean(white, where=moving(tile, white), keepdims=True)
    measured = measured * _between(radius, bands.centre, power / bands.power)
    return autocorrelation(
        np.where(radius * max(tile) < _LOWEST_BIN, _between(radius, bands.centre, power), measured), tile
    )


def autocorrelation(spectrum: Array, tile: Shape) -> tuple[Array, float]:
    """The short autocorrelation, and the variance, of noise with a spectrum on a tile's real Fourier grid.

    It is the filter that makes the noise whose tails are cut, so that the result is still a true autocorrelation.
    """
    axes = tuple(range(len(tile)))
    floor = _DEEPEST * spectrum.mean()
    kernel = np.fft.fftshift(np.fft.irfftn(np.sqrt(spectrum), tile, axes))
    variance = float(np.sum(kernel**2))
    for axis, side in enumerate(tile):
        lags = np.abs(np.arange(side) - side // 2)
        energy = np.bincount(lags, np.moveaxis(kernel**2, axis, 0).reshape(side, -1).sum(1))
        reach = min(int(np.sum(np.cumsum(energy[::-1]) > _NEGLIGIBLE * variance)) - 1, side // 4)
        taper = np.cos(np.pi / 2 * np.clip(2 * lags / (reach + 1) - 1, 0, 1)) ** 2
        kernel = np.moveaxis((np.moveaxis(kernel, axis, -1) * taper)[..., lags <= reach], -1, axis)
    shape = tuple(2 * side - 1 for side in kernel.shape)
    correlation = np.fft.fftshift(np.fft.irfftn(np.abs(np.fft.rfftn(kernel, shape, axes)) ** 2 + floor, shape, axes))
    return correlation / correlation.max(), variance


def _floor(survey: Survey) -> Array:
    return quiet_mean(survey.power[survey.smoothest()].T, 2.0 * survey.fullness)


def _octaves(side: int, finest: bool) -> list[tuple[float, ...]]:
    """The edges of the bands that a tile measures, grouped by octave from the highest down."""
    lowest = (_LOWEST_BIN, 4.3, 5.9)
    groups: list[tuple[float, ...]] = [lowest]
    if finest and side > 16:
        groups = [(10.9, 12.9, 14.9, 16.1), (5.9, 7.9, 9.5, 10.9), lowest]
    elif finest:
        groups = [(5.9, 7.1, 8.1), lowest]
    scaled = [tuple(dict.fromkeys(min(edge, side / 2 + 0.1) / side for edge in group)) for group in groups]
    return [edges for edges in scaled if len(edges) > 1]


def _measure(survey: Survey, floor: Array, edges: tuple[float, ...], white_axes: Shape) -> Bands:
    weights, dof = survey.bands(edges, white_axes)
    octave, octave_dof = survey.loud_band((edges[0], edges[-1]), floor, white_axes)
    smooth = survey.smoothest()
    quiet = 0.3 if len(survey.tile) == 1 and smooth.sum() > _MANY_TILES else 0.7
    steady = unrest(survey.power[smooth] @ (octave / floor), octave_dof, quiet) < _MOST_UNREST
    centre, width = radii(survey.tile, white_axes).ravel() @ weights, np.diff(edges)
    power, mean = floor @ weights, survey.power[survey.usable].mean(0) @ weights
    error = standard_error(dof, smooth.sum())
    columns = (centre - width / 2, centre + width / 2, max(survey.tile), power, mean, error, steady)
    return Bands(*(column[centre > 0] for column in np.broadcast_arrays(*columns)))


def _between(radius: Array, centres: Array, values: Array) -> Array:
    spread: Array = np.exp(np.interp(radius, centres, np.log(values)))
    return spread


def _white_axes(floor: Array, tile: Shape) -> Shape:
    """The axes along which a spectrum is flat, such as time in a film, unless that is all of them."""
    flat = []
    for axis in (axis for axis, side in enumerate(tile) if side >= 8 and spanned_axes(tile) > 1):
        across = radii(tile, (axis,)) * max(tile) > 1.5  # the scene is strongest where it is slow along the others
        profile = np.moveaxis(floor * across, axis, 0)[3 : tile[axis] // 2 + 1]
        lower, upper = (half.mean() for half in np.array_split(profile, 2))
        flat += [axis] * (abs(math.log(lower / upper)) < _AXIS_TILT)
    return tuple(flat) if len(flat) < spanned_axes(tile) else ()
