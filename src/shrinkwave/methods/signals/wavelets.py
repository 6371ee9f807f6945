"""Shrinkage in stationary wavelet frames (Coifman and Donoho, 1995).

The filters run in a kernel of their own, which shrinks each band while it is in the cache. `StationaryWavelet`, which
serves any dimension and edge, takes twice as long over a pass.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from shrinkwave._native.compile import inlined, jitable, kernel
from shrinkwave._native.matrices import Pointer, workspace
from shrinkwave._native.vectors import add_product, advance, lanes, pointer, read, write, zeros
from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.methods.signals.iteration import Passes
from shrinkwave.shrinkers import Gain, Shrinker
from shrinkwave.transforms.base import LEAST_VARIANCE
from shrinkwave.transforms.filtering.bank import band_variances, named_filters

DEPTH_DISCOUNT = 0.04  # of the squared threshold for each coarser level, which has half as many chances of a fluke
CROWD_DISCOUNT = 1.5  # the fall of the squared threshold with the logarithm of the share of large coefficients
LEAST_SQUARE = 1.5  # the squared threshold of a band that is full of signal
_SMALL, _LARGE = 4.0, 12.0  # between these energies a coefficient counts more and more as large
_LARGE_BY_CHANCE = 0.009  # the share that pure noise gives
_MIRROR = 1024  # samples beyond each end: more serve only the coarsest bands
_SLACK = 64  # four of the widest vectors


@dataclass(frozen=True)
class Wavelets:
    """The stationary transforms of some orthogonal wavelets.

    Attributes
    ----------
    name
        The wavelets' names, joined by " + ". The passes use them in turn, facing forwards and backwards alternately.
    crowded
        If given, a band in which the first pass finds many large coefficients gets a lower threshold in the others.
        The lower this is, the fewer it takes.
    """

    name: str
    passes: Passes
    crowded: float | None = None

    def fits(self, length: int) -> bool:
        return True

    def shrink(self, data: Block, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        circle, levels, names = _circle(data.data), max(1, data.length.bit_length() - 3), self.name.split(" + ")
        (_, rows, size), dtype = circle.shape, circle.dtype
        variance = _circle(data.variance) if data.varies else data.variance
        work, sweep = workspace(levels + 4, size + 2 * _SLACK, circle), _sweep_kernel(shrinker.gain)
        limits, energies = np.empty((2, 2 * rows, levels), dtype)
        limits[:] = shrinker.threshold**2 * (1 - DEPTH_DISCOUNT * np.arange(levels))

        def noise_in(values: Array, number: int, factor: float) -> Array:
            turn, which = divmod(number, len(names))
            taps, removed = _taps(names[which], (turn + which) % 2 == 1, dtype), values.copy()
            bands = _band_variances(data.noise, names[which], levels, dtype)
            sweep(removed, variance, taps, bands, limits * factor**2, work, energies)
            if number == 0 and self.crowded is not None:
                large = (energies / size - _SMALL) / (_LARGE - _SMALL) - _LARGE_BY_CHANCE
                lowered = self.crowded - CROWD_DISCOUNT * np.log(np.maximum(large, 1e-9))
                np.minimum(limits, np.maximum(lowered, LEAST_SQUARE), out=limits)
            return removed

        return self.passes.run(circle, noise_in)[..., : data.length]


def _circle(rows: Array) -> Array:
    """Each row, then the mirror images of its end and of its start, which close it into a circle."""
    backwards, length = rows[..., ::-1], rows.shape[-1]
    return np.concatenate([rows, backwards[..., :_MIRROR], backwards[..., max(_MIRROR, length - _MIRROR) :]], axis=-1)


@cache
def _taps(name: str, backwards: bool, dtype: np.dtype[np.floating]) -> Array:
    """The low and the high pass of analysis, of synthesis, and of the noise's variance."""
    pair = np.array(named_filters(name)[:2])[:, :: -1 if backwards else 1]
    return np.concatenate([pair, pair / 2, pair**2], dtype=dtype)


@lru_cache(64)
def _band_variances(noise: UnitNoise, name: str, levels: int, dtype: np.dtype[np.floating]) -> Array:
    variances = band_variances(name, levels, np.ones(1) if noise.correlation is None else noise.correlation)[:, 1]
    return np.maximum(variances, LEAST_VARIANCE).astype(dtype)


@cache
def _sweep_kernel(gain: Gain) -> Callable[..., None]:
    def sweep(
        values: Array, variance: Array, taps: Array, bands: Array, limits: Array, work: Array, energies: Array
    ) -> None:
        """Replace each row by what shrinkage removes from it, and sum each band's energies, held within two bounds."""
        size, pitch, count, real = values.shape[2], work.shape[1], taps.shape[1], taps.dtype.type
        varies, filters = variance.size > 1, pointer(taps)
        # `work` has two rows for the low pass, two for the noise's variance, and then one for each band.
        for row in range(len(limits)):
            line, low = advance(pointer(values), row * size), pointer(work)
            spare, low_noise, noise = advance(low, pitch), advance(low, 2 * pitch), advance(low, 3 * pitch)
            given = advance(pointer(variance), row * size % variance.size)
            for i in range(size):
                low[i] = line[i]
            for i in range(size if varies else 0):
                low_noise[i] = given[i]
            for level in range(len(bands)):
                band, gap = advance(pointer(work), (4 + level) * pitch), 1 << level
                if varies:
                    _split(advance(filters, 4 * count), count, gap, size, low_noise, spare, noise)
                    low_noise, spare = spare, low_noise
                _split(filters, count, gap, size, low, spare, band)
                low, spare = spare, low
                scale, limit, total = real(1) / bands[level], limits[row, level], real(0)
                for i in range(size):
                    energy = scale * band[i] * band[i]
                    energy = energy / noise[i] if varies else energy
                    total += min(max(energy, real(_SMALL)), real(_LARGE))
                    band[i] -= band[i] * gain(energy, limit)
                energies[row, level] = total
            for i in range(size):
                low[i] = 0
            for level in range(len(bands) - 1, -1, -1):
                band = advance(pointer(work), (4 + level) * pitch)
                _merge(advance(filters, 2 * count), count, 1 << level, size, spare, low, band)
                low, spare = spare, low
            for i in range(size):
                line[i] = low[i]

    return kernel(sweep)


@jitable
def _split(taps: Pointer, count: int, gap: int, size: int, whole: Pointer, low: Pointer, high: Pointer) -> None:
    """`low[i] = Σ taps[t] · whole[i + t·gap]` on a circle, and `high` likewise with the next `count` taps."""
    _wrap(whole, size)
    zero = zeros(whole)
    for at in range(0, size, 4 * lanes(whole)):
        lows = highs = zero, zero, zero, zero
        place = at
        for t in range(count):
            lows, highs = _add(lows, taps[t], whole, place), _add(highs, taps[count + t], whole, place)
            place += gap if place + gap < size else gap - size
        _write(low, at, lows)
        _write(high, at, highs)


@jitable
def _merge(taps: Pointer, count: int, gap: int, size: int, whole: Pointer, low: Pointer, high: Pointer) -> None:
    """The adjoint of `_split`."""
    _wrap(low, size)
    _wrap(high, size)
    zero = zeros(whole)
    for at in range(0, size, 4 * lanes(whole)):
        sums, place = (zero, zero, zero, zero), at
        for t in range(count):
            sums = _add(_add(sums, taps[t], low, place), taps[count + t], high, place)
            place -= gap if place >= gap else gap - size
        _write(whole, at, sums)


@jitable
def _wrap(line: Pointer, size: int) -> None:
    """Repeat a line's start after its end, where vectors that begin inside it reach."""
    for i in range(_SLACK):
        line[size + i] = line[i]


@inlined
def _add(sums: Any, tap: float, line: Pointer, at: int) -> Any:
    """Four sums at once keep the multipliers busy."""
    n = lanes(line)
    a, b = add_product(sums[0], tap, read(line, at)), add_product(sums[1], tap, read(line, at + n))
    return a, b, add_product(sums[2], tap, read(line, at + 2 * n)), add_product(sums[3], tap, read(line, at + 3 * n))


@inlined
def _write(line: Pointer, at: int, sums: Any) -> None:
    n = lanes(line)
    write(line, at, sums[0])
    write(line, at + n, sums[1])
    write(line, at + 2 * n, sums[2])
    write(line, at + 3 * n, sums[3])
