"""Shrinkage in stationary wavelet frames (Coifman and Donoho, 1995).

The kernel shrinks each band while it is in the cache.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from shrinkwave._native.compile import inlined, kernel
from shrinkwave._native.matrices import Pointer, workspace
from shrinkwave._native.vectors import add_product, advance, lanes, pointer, read, write, zeros
from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.methods.signals.iteration import ONCE, Passes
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
    names
        The passes use them in turn, and each faces the other way when its turn comes again.
    crowded
        If given, a band's threshold falls as large coefficients grow common in it: the lower this is, the sooner.
    """

    names: tuple[str, ...]
    passes: Passes = ONCE
    crowded: float | None = None

    @property
    def name(self) -> str:
        return " + ".join(self.names)

    def fits(self, length: int) -> bool:
        return True

    def shrink(self, data: Block, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        circle, levels = _circle(data.data), max(1, data.length.bit_length() - 3)
        (_, rows, size), dtype = circle.shape, circle.dtype
        variance = np.ones((1, 1), dtype) if data.variance is None else _circle(data.variance)
        work, sweep = workspace(levels + 4, size + 2 * _SLACK, circle), _sweep_kernel(shrinker.gain)
        energies = np.empty((2 * rows, levels), dtype)
        squares = np.tile(shrinker.threshold**2 * (1 - DEPTH_DISCOUNT * np.arange(levels, dtype=dtype)), (2 * rows, 1))

        def noise_in(values: Array, number: int, factor: float) -> Array:
            turn, which = divmod(number, len(self.names))
            name, removed = self.names[which], np.empty_like(values)
            bands = _band_variances(data.noise, name, levels, dtype)
            taps = _taps(name, (turn + which) % 2 == 1, dtype)
            sweep(values, variance, taps, bands, squares * factor**2, work, removed, energies)
            return removed

        if self.crowded is not None:
            noise_in(circle, 0, 1.0)
            large = (energies / size - _SMALL) / (_LARGE - _SMALL) - _LARGE_BY_CHANCE
            lowered = self.crowded - CROWD_DISCOUNT * np.log(np.maximum(large, 1e-9))
            squares = np.minimum(squares, np.maximum(lowered, LEAST_SQUARE))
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


@inlined
def _filter(taps: Pointer, count: int, gap: int, source: Pointer, size: int, out: Pointer, add: bool) -> None:
    """`out[i] = Σ taps[t] · source[i + t·gap]` on a circle. A line repeats its start after its end."""
    n = lanes(out)
    for at in range(0, size, 4 * n):
        a = b = c = d = zeros(out)
        if add:
            a, b, c, d = read(out, at), read(out, at + n), read(out, at + 2 * n), read(out, at + 3 * n)
        place = at
        for t in range(count):
            a, b = add_product(a, taps[t], read(source, place)), add_product(b, taps[t], read(source, place + n))
            c = add_product(c, taps[t], read(source, place + 2 * n))
            d = add_product(d, taps[t], read(source, place + 3 * n))
            place += gap - size if place + gap >= size else gap
        write(out, at, a)
        write(out, at + n, b)
        write(out, at + 2 * n, c)
        write(out, at + 3 * n, d)
    for i in range(_SLACK):
        out[size + i] = out[i]


@cache
def _sweep_kernel(gain: Gain) -> Callable[..., None]:
    def sweep(
        values: Array,
        variance: Array,
        taps: Array,
        bands: Array,
        squares: Array,
        work: Array,
        removed: Array,
        energies: Array,
    ) -> None:
        """Write what shrinkage removes from each row, and each band's sum of energies, held between small and large."""
        size, pitch, count, real = values.shape[2], work.shape[1], taps.shape[1], taps.dtype.type
        varies, filters = variance.size > 1, pointer(taps)
        for row in range(len(squares)):
            low, spare = pointer(work), advance(pointer(work), pitch)
            low_noise, noise = advance(low, 2 * pitch), advance(low, 3 * pitch)
            source, given = advance(pointer(values), row * size), advance(pointer(variance), row * size % variance.size)
            for i in range(size):
                low[i], low_noise[i], noise[i] = source[i], given[i] if varies else real(1), real(1)
            for i in range(_SLACK):
                low[size + i], low_noise[size + i] = low[i], low_noise[i]
            for level in range(len(bands)):
                band, gap = advance(pointer(work), (4 + level) * pitch), 1 << level
                if varies:
                    _filter(advance(filters, 5 * count), count, gap, low_noise, size, noise, False)
                    _filter(advance(filters, 4 * count), count, gap, low_noise, size, spare, False)
                    low_noise, spare = spare, low_noise
                _filter(advance(filters, count), count, gap, low, size, band, False)
                _filter(filters, count, gap, low, size, spare, False)
                low, spare = spare, low
                scale, square, total = real(1) / bands[level], squares[row, level], real(0)
                for i in range(size):
                    energy = scale * band[i] * band[i] / noise[i]
                    total += min(max(energy, real(_SMALL)), real(_LARGE))
                    band[i] -= band[i] * gain(energy, square)
                energies[row, level] = total
                for i in range(_SLACK):
                    band[size + i] = band[i]
            for level in range(len(bands) - 1, -1, -1):
                band, gap = advance(pointer(work), (4 + level) * pitch), size - (1 << level)
                _filter(advance(filters, 3 * count), count, gap, band, size, spare, False)
                if level < len(bands) - 1:
                    _filter(advance(filters, 2 * count), count, gap, low, size, spare, True)
                low, spare = spare, low
            target = advance(pointer(removed), row * size)
            for i in range(size):
                target[i] = low[i]

    return kernel(sweep)
