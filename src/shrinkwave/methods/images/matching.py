"""Block matching: find the patches that are most like each reference patch, as in BM3D (Dabov and others, 2007)."""

import math
from functools import reduce

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, workspace
from shrinkwave._native.vectors import add_squared_gap, advance, lanes, lanes_up_to, lowest_bit, pointer, read, write
from shrinkwave._types import Array, Shape
from shrinkwave.methods.images.overlaps import covering, flat_offsets
from shrinkwave.transforms.sliding_blocks import fit_block

_RUN = 16  # lags along the last axis come in multiples of the widest vector, so every processor tries the same ones
_OUTSIDE = 1e17  # surrounds the guide, so that a patch that leaves it is like no other
_EXCLUDED = 1e37  # the reference's distance to itself, above that of any other patch
_BISECTIONS = 32  # enough to part any two distances in single precision
_LEAST = 1e-4  # below any distance


class Search:
    """A search of `guide`, of shape (components, *space), for the best `count` of each reference's `candidates`.

    Patches are named by the flat position of their first sample. References lie `strides` apart, and cover every
    sample. `count` is lowered to what a corner can supply. A candidate is charged `nearness` for each squared sample of
    displacement, which settles what noise alone would decide.
    """

    def __init__(
        self, guide: Array, patch: Shape, strides: Shape, candidates: int, count: int, nearness: float
    ) -> None:
        space = guide.shape[1:]
        lasts = [length - side for length, side in zip(space, patch, strict=True)]
        lags = _lags(lasts, candidates)
        margins = [-int(lag[0]) for lag in lags]
        self._guide = np.pad(guide, [(0, 0), *zip(margins, margins, strict=True)], constant_values=_OUTSIDE)
        framed = self._guide.shape[1:]

        grid = [covering(*axis) for axis in zip(space, patch, strides, strict=True)]
        self.references = flat_offsets(grid, space)
        self._framed_references = flat_offsets([g + margin for g, margin in zip(grid, margins, strict=True)], framed)
        self._samples = flat_offsets([np.arange(side) for side in (len(guide), *patch)], self._guide.shape)
        self._lags, self._framed_lags = flat_offsets(lags, space), flat_offsets(lags, framed)
        squares = reduce(np.add.outer, [lag**2 for lag in lags]).ravel()
        self._charges = np.where(squares > 0, _LEAST + nearness * squares, _EXCLUDED).astype(guide.dtype)
        self.count = min(count, math.prod(min(lag[-1], last) + 1 for lag, last in zip(lags, lasts, strict=True)))

    def groups(self, start: int, stop: int) -> Array:
        """For each of these references, itself and then its matches, in no order."""
        found = np.zeros((stop - start, self.count), np.intp)
        distances = workspace(1, len(self._lags), self._guide)[0]
        references = self._framed_references[start:stop]
        tables = self._samples, self._framed_lags, self._lags
        _search(self._guide.ravel(), references, *tables, self._charges, distances, found)
        return found + self.references[start:stop, None]


def _lags(lasts: list[int], candidates: int) -> list[Array]:
    """The displacements to try along each axis."""
    spans = tuple(2 * last + 1 for last in lasts)
    width = _RUN * max(1, round(fit_block(spans, candidates)[-1] / _RUN))
    return [np.arange(side) - side // 2 for side in (*fit_block(spans[:-1], candidates // width), width)]


@jitable
def _measure(reference: Pointer, samples: Array, lags: Array, charges: Pointer, distances: Pointer) -> None:
    """The squared distance to the patch at each lag, plus its charge. Six sums at once keep the multipliers busy."""
    n = lanes(reference)
    last = len(lags) - n
    for a in range(0, len(lags), 6 * n):
        b, c, d = min(a + n, last), min(a + 2 * n, last), min(a + 3 * n, last)
        e, f = min(a + 4 * n, last), min(a + 5 * n, last)
        sum_a, sum_b, sum_c = read(charges, a), read(charges, b), read(charges, c)
        sum_d, sum_e, sum_f = read(charges, d), read(charges, e), read(charges, f)
        at_a, at_b, at_c = advance(reference, lags[a]), advance(reference, lags[b]), advance(reference, lags[c])
        at_d, at_e, at_f = advance(reference, lags[d]), advance(reference, lags[e]), advance(reference, lags[f])
        for index in range(len(samples)):
            sample = samples[index]
            value = reference[sample]
            sum_a = add_squared_gap(sum_a, value, read(at_a, sample))
            sum_b = add_squared_gap(sum_b, value, read(at_b, sample))
            sum_c = add_squared_gap(sum_c, value, read(at_c, sample))
            sum_d = add_squared_gap(sum_d, value, read(at_d, sample))
            sum_e = add_squared_gap(sum_e, value, read(at_e, sample))
            sum_f = add_squared_gap(sum_f, value, read(at_f, sample))
        write(distances, a, sum_a)
        write(distances, b, sum_b)
        write(distances, c, sum_c)
        write(distances, d, sum_d)
        write(distances, e, sum_e)
        write(distances, f, sum_f)


@jitable
def _cutoff(distances: Array, count: int) -> float:
    """A distance that `count` candidates do not pass, and no more unless they tie. Counting vectorises; sorting not."""
    low, high = _LEAST, _EXCLUDED
    for _ in range(_BISECTIONS):
        middle = distances.dtype.type(math.sqrt(low * high))
        within = np.int32(0)
        for candidate in range(len(distances)):
            within = np.int32(within + np.int32(distances[candidate] <= middle))
        if within < count:
            low = middle
        else:
            high = middle
            if within == count:
                break
    return high


@kernel
def _search(
    guide: Array,
    references: Array,
    samples: Array,
    framed_lags: Array,
    lags: Array,
    charges: Array,
    distances: Array,
    found: Array,
) -> None:
    count, measured = found.shape[1], pointer(distances)
    for group in range(len(references)):
        _measure(advance(pointer(guide), references[group]), samples, framed_lags, pointer(charges), measured)
        cutoff = _cutoff(distances, count - 1)
        filled = 1  # the first lag stays 0: the reference itself
        for first in range(0, len(lags), lanes(measured)):
            near = lanes_up_to(cutoff, read(measured, first))
            while near and filled < count:
                found[group, filled] = lags[first + lowest_bit(near)]
                near &= near - 1
                filled += 1
