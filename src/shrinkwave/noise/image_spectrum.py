"""The spectrum of the noise in images and volumes, read by a small network that `tuning/noise_images.py` fits.

The network sees how the power of a plane's patches spreads over the frequencies, from the quietest patches to the
busiest, at four scales. It gives the noise's power on a grid of bands, and the odds that the noise is not white.
"""

import math
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array
from shrinkwave.noise.correlation import from_filter
from shrinkwave.noise.network import predict
from shrinkwave.noise.patches import coefficients, cut_patches, unclipped, white_level
from shrinkwave.noise.spectra import Spectra, faded

EDGES = np.array([0, 1, 3, 5, 9, 15, 23, 32]) / 64  # of the bands along each axis, in cycles a sample
SHARES = 2 * np.diff(EDGES)
_SIDE, _SCALES = 8, 4
_RANKS = np.array([0, 0.08, 0.25, 0.6, 1])  # the quantiles of activity that part the patches
# Averages a patch's 8 × 8 frequencies, but for the constant, into 5 × 5 cells, of which the higher hold two a side.
_CELLS = reduce(np.kron, [np.equal.outer([0, 1, 2, 2, 3, 3, 4, 4], range(5)) / [1, 1, 2, 2, 2]] * 2)[1:]
_MOST_PLANES = 16  # that settle a pooled spectrum, and that stand for a volume
_SCATTER = 1.1  # the factor within which the network reads the level of white noise
_TAIL = 1e-3  # the share of a filter's energy that may be cut off along an axis


class _Reading(NamedTuple):
    """Logarithms of the noise's variance, of each band's power over that, and of the odds that it is not white."""

    variance: float
    shape: Array
    odds: float


def image_spectrum(stack: Array, *, white: bool = False) -> Spectra:
    """The noise of each item and channel of a stack with two or more space axes, in which NaN is left out.

    Items share a spectrum, and so do the channels of a cube. Up to four channels each have their own.
    `white=True` declares that the noise is white, so that only its level is wanted.
    """
    sigma = np.array([[white_level(image) for image in item] for item in stack]).reshape(stack.shape[:2])
    if white:
        return Spectra(sigma)
    correlations, doubt = [], None
    for channels in np.array_split(np.arange(stack.shape[1]), stack.shape[1] if stack.shape[1] <= 4 else 1):
        places = [(item, channel) for item in range(len(stack)) for channel in channels if sigma[item, channel]]
        read = cache(lambda place: _read(stack[place]))
        sample = {place: reading for place in places[:: len(places) // _MOST_PLANES + 1] if (reading := read(place))}
        trust = _trust(float(np.mean([reading.odds for reading in sample.values()]))) if sample else 0.0
        # Patches measure white noise more finely than the network does, unless texture fills even the quietest.
        ratios = [math.exp(reading.variance / 2) / sigma[place] for place, reading in sample.items()]
        sigma[:, channels] *= min(_SCATTER * float(np.median(ratios)), 1) if sample else 1
        for place in places if trust else ():
            if reading := read(place):
                sigma[place] = sigma[place] ** (1 - trust) * math.exp(trust * reading.variance / 2)
        logs = trust * np.mean([reading.shape for reading in sample.values()], axis=0) if trust else np.zeros(())
        correlations.append(_autocorrelation(logs, stack.ndim - 2))
        if 0 < trust < 1 and correlations[-1].size > 1:
            doubt = "The grain could be noise or texture, so part of it was kept."
    lags = np.max([correlation.shape for correlation in correlations], axis=0)
    padded = np.array([np.pad(each, (lags - each.shape)[:, None] // 2) for each in correlations])
    return Spectra(sigma, None if lags.max() == 1 else padded if len(padded) > 1 else padded[0], doubt)


def features(planes: Array) -> tuple[Array, float] | None:
    """What the network sees of (planes, rows, columns), and the log power that it is relative to.

    The first row describes the planes as they are, and the second their transposes. None if there is too little to see.
    """
    tables: list[Array] = []
    area = np.minimum(planes.shape[1:], 256).prod()  # the network has only seen single planes, up to this long
    halvings = np.minimum(np.log2(planes.shape[1:]).astype(int) - 3, _SCALES - 1)
    for scale in range(_SCALES):
        planes = _halved(planes) if scale else planes
        patches = cut_patches(planes[None], (1, _SIDE, _SIDE), 1024)[:, 0, 0]
        patches = patches[unclipped(patches)]
        if not scale and (count := len(patches)) < _SIDE:
            return None
        tables.append(_by_activity(patches) if len(patches) else tables[-1])
    centre = float(tables[0][1, 1:].mean())
    table = np.clip(np.reshape(tables, (-1, 5, 5)) - centre, -10, 14) / 2
    table[:, 0, 0] = 0  # a patch's mean says nothing
    views = (table, halvings), (table.swapaxes(1, 2), halvings[::-1])
    sizes = math.log(area / (1 << 14)), math.log(min(count, area / 16) / 500)
    return np.array([[*view.ravel().tolist(), *sides, *sizes] for view, sides in views]), centre


def _by_activity(patches: Array) -> Array:
    """Log powers in 5 × 5 cells of frequency: four rows from the quietest patches to the busiest, then a mean log."""
    rows, unit = coefficients(patches, (_SIDE, _SIDE))
    power = (rows * rows) @ _CELLS
    logs = np.log(power + 1e-9 * np.sort(power.sum(axis=1))[len(power) // 2] + 1e-200)
    order = np.argsort(power @ np.exp(-logs.mean(axis=0)))
    below = np.clip(len(order) * _RANKS[:, None] - np.arange(len(order)), 0, 1)
    weights = (below[1:] - below[:-1]) / (len(order) * (_RANKS[1:] - _RANKS[:-1])[:, None])
    table = np.vstack([np.log(weights @ power[order] + 1e-200), below[-2] @ logs[order] / below[-2].sum()])
    return np.asarray(table + 2 * math.log(unit))


def _halved(planes: Array) -> Array:
    """The means of pairs of known samples, along the axes that then still hold a patch."""
    for _ in range(2):
        if (length := planes.shape[1]) >= 2 * _SIDE:
            first, second = planes[:, : length - 1 : 2], planes[:, 1::2]
            planes = first / 2 + second / 2
            if (gaps := np.isnan(planes)).any():
                planes[gaps] = np.where(np.isnan(first), second, first)[gaps]
        planes = planes.swapaxes(1, 2)
    return planes


def _read_planes(planes: Array) -> tuple[Array, float] | None:
    """The noise's log power in each band, and the log odds that it is not white."""
    if min(planes.shape[1:]) < _SIDE or (seen := features(planes)) is None:
        return None
    outputs = predict("images", seen[0])
    upright, turned = outputs[:, :-1].reshape(2, len(SHARES), len(SHARES))
    return (upright + turned.T) / 2 + seen[1], float(outputs[:, -1].mean())


def _read(image: Array) -> _Reading | None:
    """The noise of one image or volume, or None if it is too small or too flat.

    A volume's spectrum is that of its planes times one across them. Planes are read from the differences between
    neighbours, which cancel whatever stands still in a film. The axis that leaves least noise is taken to lie across.
    """
    if image.ndim == 2:
        plane = _read_planes(image[None])
        return None if plane is None else _Reading(*_normalised(plane[0]), plane[1])
    volume = image[tuple(length // 2 for length in image.shape[:-3])]
    planes = {axis: read for axis in range(3) if (read := _read_planes(_differences(np.moveaxis(volume, axis, 0))))}
    readings = []
    for depth, (logs, odds) in planes.items():
        # The planes across the other two axes each hold this one: as their rows if it comes first in them.
        sections = [
            _trust(chance) * (section if depth == (axis == 0) else section.T) @ SHARES
            for axis, (section, chance) in planes.items()
            if axis != depth
        ]
        across = _normalised(min(sections, key=np.ptp, default=np.zeros_like(SHARES)))[1]
        variance, within = _normalised(_trust(odds) * logs + (1 - _trust(odds)) * (SHARES @ logs @ SHARES))
        # The share of the noise's variance that is left in the differences between planes.
        passed = np.exp(across) @ (SHARES - np.diff(np.sin(2 * np.pi * EDGES)) / np.pi)
        odds = max(chance for _, chance in planes.values()) if np.ptp(across) > 1e-9 else odds
        readings.append(
            _Reading(variance - math.log(passed), np.moveaxis(np.add.outer(across, within), 0, depth), odds)
        )
    return min(readings, key=lambda reading: reading.variance, default=None)


def _trust(odds: float) -> float:
    """The weight of what was read against white noise. It rises smoothly, so that similar data gets a similar model."""
    return min(max(odds / 2.5, 0.0), 1.0)


def _differences(volume: Array) -> Array:
    """Some differences between neighbouring planes, in which white noise keeps its level."""
    count = min(len(volume) - 1, max(_MOST_PLANES, (1 << 16) // volume[0].size))
    picks = np.linspace(0, len(volume) - 2, count).astype(int)
    differences: Array = (volume[picks + 1] - volume[picks]) / math.sqrt(2) if count else volume
    return differences


def _normalised(logs: Array) -> tuple[float, Array]:
    """The log variance of a log spectrum, and its shape, which is exactly flat along each axis where it nearly was."""
    shares = reduce(np.kron, [SHARES] * logs.ndim)
    for _ in range(logs.ndim):
        mean = (logs @ SHARES)[..., None]
        logs = (mean + faded((logs - mean).ravel(), shares).reshape(logs.shape)).T
    variance = logs.max() + math.log(np.exp(logs - logs.max()).ravel() @ shares)
    return variance, logs - variance


def _autocorrelation(logs: Array, axes: int) -> Array:
    """That of white noise after the shortest filter with this log spectrum, so that no power is negative."""
    if np.ptp(logs) < 1e-9:
        return np.ones((1,) * axes)
    frequencies, centres = np.abs(np.fft.fftfreq(31)), np.append(0, (EDGES[1:-1] + EDGES[2:]) / 2)
    between = np.array([np.interp(frequencies, centres, unit) for unit in np.eye(len(centres))])
    for _ in range(logs.ndim):
        logs = np.tensordot(logs, between, (0, 0))
    taps = np.fft.fftshift(np.fft.ifftn(np.exp(logs / 2)).real)
    for axis in range(taps.ndim):
        outer = np.cumsum(np.moveaxis(taps**2, axis, 0).reshape(len(frequencies), -1).sum(axis=1))
        cut = np.searchsorted(2 * outer, _TAIL * outer[-1])
        taps = taps.take(range(cut, len(frequencies) - cut), axis)
    return from_filter(taps.reshape((1,) * (axes - taps.ndim) + taps.shape))
