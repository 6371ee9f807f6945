"""The spectrum of the noise in images and volumes, read by a small network that `tuning/noise_images.py` fits.

The network sees how the power of a plane's patches spreads over the frequencies, from the quietest patches to the
busiest, at three scales. It gives the noise's power on a grid of bands, and the odds that the noise is not white.
"""

import math
from functools import reduce

import numpy as np

from shrinkwave._types import Array
from shrinkwave.noise.network import predict
from shrinkwave.noise.patches import coefficients, cut_patches, unclipped, white_level
from shrinkwave.noise.spectra import Spectra, faded

EDGES = np.array([0, 1, 3, 5, 9, 15, 23, 32]) / 64  # of the bands along each axis, in cycles a sample
SHARES = 2 * np.diff(EDGES)
_SIDE = 8
_MOST_PLANES = 16  # that settle a pooled spectrum, and that stand for a volume
_TAIL = 1e-3  # the share of a filter's energy that may be cut off along an axis


def image_spectrum(stack: Array, *, white: bool = False) -> Spectra:
    """The noise of each item and channel of a stack with two or more space axes, in which NaN is left out.

    Items share a spectrum, and so do the channels of a cube. Up to four channels each have their own.
    `white=True` declares that the noise is white, so that only its level is wanted.
    """
    sigma, correlations, doubt = np.empty(stack.shape[:2]), [], None
    for group in np.array_split(np.arange(stack.shape[1]), stack.shape[1] if stack.shape[1] <= 4 else 1):
        images = [item[channel] for item in stack for channel in group]
        sample = [] if white else images[:: math.ceil(len(images) / _MOST_PLANES)]
        readings = [_read(image) for image in sample]
        found = [reading for reading in readings if reading is not None]
        trust = float(np.clip(np.mean([odds for _, _, odds in found]) / 2, 0, 1)) if found else 0.0
        if trust and len(sample) < len(images):
            readings = [_read(image) for image in images]
        levels = [_level(image, readings[index] if trust else None, trust) for index, image in enumerate(images)]
        sigma[:, group] = np.reshape(levels, (len(stack), -1))
        logs = trust * np.mean([logs for _, logs, _ in found], axis=0) if trust else np.zeros(())
        correlations.append(_autocorrelation(logs, stack.ndim - 2))
        if 0 < trust < 1:
            doubt = "The grain could be noise or texture, so part of it was kept."
    shape = np.max([correlation.shape for correlation in correlations], axis=0)
    padded = np.array([np.pad(each, (shape - each.shape)[:, None] // 2) for each in correlations])
    return Spectra(sigma, None if shape.max() == 1 else padded if len(padded) > 1 else padded[0], doubt)


def features(planes: Array) -> tuple[Array, float] | None:
    """What the network sees of (planes, rows, columns), and the log power that it is relative to.

    The first row describes the planes as they are, and the second their transposes. None if there is too little to see.
    """
    cells = np.equal.outer([0, 1, 2, 2, 3, 3, 4, 4], range(5)) / [1, 1, 2, 2, 2]
    pooling, tables, counts, sides = np.kron(cells, cells)[1:].astype("f4"), [], [], np.minimum(planes.shape[1:], 32)
    for scale in range(3):
        planes = _halved(planes) if scale else planes
        patches = cut_patches(planes[None], (1, _SIDE, _SIDE), 1024)[:, 0, 0]
        patches = patches[unclipped(patches)]
        if len(patches) < (4 if scale else 30):
            return None
        rows, unit = coefficients(patches, (_SIDE, _SIDE))
        typical = np.median(np.abs(rows[:, :: _SIDE + 1]).max(axis=1)) + 1e-100
        power = np.minimum((rows / typical) ** 2, 1e20).astype("f4") @ pooling + np.float32(1e-9)
        logs = np.log(power)
        order = np.argsort(power @ np.exp(-logs.mean(axis=0)))
        ends = np.maximum((np.array([0.08, 0.25, 0.6, 1]) * len(order)).astype(int), [1, 2, 3, 4])
        means = np.add.reduceat(power[order], [0, *ends[:-1]]) / np.diff(ends, prepend=0)[:, None]
        tables.append(np.vstack([np.log(means), logs[order[: ends[2]]].mean(axis=0)]) + 2 * math.log(unit * typical))
        counts.append(math.log(len(order) / 200))
    centre = float(np.mean(tables[0][1, 1:]))
    table = np.clip(np.reshape(tables, (-1, 5, 5)) - centre, -10, 14) / 2
    table[:, 0, 0] = 0  # a patch's mean says nothing
    views = (table, np.log2(sides)), (table.swapaxes(1, 2), np.log2(sides[::-1]))
    return np.array([np.concatenate([view.ravel(), counts, lengths - 5]) for view, lengths in views]), centre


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


def _read(image: Array) -> tuple[float, Array, float] | None:
    """The noise's log variance, its log spectrum over that, and the log odds that it is not white.

    A volume's spectrum is that of its planes times one across them. Each is read from the differences between
    neighbours along another axis, which cancel whatever stands still in a film.
    """
    if image.ndim == 2:
        plane = _read_planes(image[None])
        return None if plane is None else (*_normalised(plane[0]), plane[1])
    volume = image.reshape(-1, *image.shape[-3:])[len(image) // 2 if image.ndim > 3 else 0]
    depth = int(np.argmin(volume.shape)) if min(volume.shape) < 2 * _SIDE else 0
    volume = np.moveaxis(volume, depth, 0)
    if (plane := _read_planes(_differences(volume))) is None:
        return None
    section = _read_planes(_differences(volume.swapaxes(0, 1)))
    logs, odds = section or (np.zeros_like(plane[0]), -np.inf)
    across = _normalised(np.clip(odds / 2, 0, 1) * logs @ SHARES)[1]
    variance, within = _normalised(plane[0])
    passed = np.exp(across) @ (SHARES - np.diff(np.sin(2 * np.pi * EDGES)) / np.pi)
    return variance - math.log(passed), np.moveaxis(np.add.outer(across, within), 0, depth), max(plane[1], odds)


def _differences(volume: Array) -> Array:
    """Some differences between neighbouring planes, in which white noise keeps its level."""
    count = min(len(volume) - 1, max(_MOST_PLANES, (1 << 16) // volume[0].size))
    picks = np.linspace(0, len(volume) - 2, count).astype(int)
    differences: Array = (volume[picks + 1] - volume[picks]) / math.sqrt(2) if count else volume
    return differences


def _normalised(logs: Array) -> tuple[float, Array]:
    """The log variance of a log spectrum, and its shape, which is exactly flat if it was nearly so."""
    shares = reduce(np.kron, [SHARES] * logs.ndim)
    shape = faded(logs.ravel(), shares)
    variance = shape.max() + math.log(np.exp(shape - shape.max()) @ shares)
    return variance, (shape - variance).reshape(logs.shape)


def _level(image: Array, reading: tuple[float, Array, float] | None, trust: float) -> float:
    """The level that was read, drawn towards that of white noise, which is measured more finely."""
    if reading is None:
        return white_level(image)
    return float(math.exp(trust * reading[0] / 2) * (white_level(image) ** (1 - trust) if trust < 1 else 1))


def _autocorrelation(logs: Array, axes: int) -> Array:
    """That of white noise after the shortest filter with this log spectrum, so that no power is negative."""
    if not np.ptp(logs):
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
    power = np.abs(np.fft.fftn(taps, [2 * side - 1 for side in taps.shape], range(taps.ndim))) ** 2
    covariance = np.fft.fftshift(np.fft.ifftn(power).real)
    correlation: Array = (covariance / covariance.max()).reshape((1,) * (axes - taps.ndim) + covariance.shape)
    return correlation
