"""Find the patches that are most like each reference patch."""

import math
from functools import reduce

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, padded, workspace
from shrinkwave._native.vectors import add_squared_gap, advance, lanes, load, pointer, store
from shrinkwave._types import Array, Shape
from shrinkwave.methods.images.canvas import flat_offsets
from shrinkwave.transforms.sliding_blocks import fit_block

_NEARNESS = 0.01  # the distance charged per squared sample of displacement: it settles what noise alone would decide
_OUTSIDE = 1e17  # surrounds the guide, so that a patch that leaves it is like no other
_EXCLUDED = 1e37  # the reference's distance to itself, above that of any other patch
_BISECTIONS = 32  # enough to part any two distances in single precision


class Search:
    """A search of `guide`, of shape (components, *space), for the best `count` of each reference's `candidates`.

    Patches are named by the flat position of their first sample. References lie on a grid of the given steps, and
    cover every sample. `count` is lowered to what a corner can supply.
    """

    def __init__(self, guide: Array, patch: Shape, steps: Shape, candidates: int, count: int) -> None:
        space = guide.shape[1:]
        lasts = [length - side for length, side in zip(space, patch, strict=True)]
        lags = _lags(lasts, candidates)
        margins = [-int(lag[0]) for lag in lags]
        self._guide = np.pad(guide, [(0, 0), *zip(margins, margins, strict=True)], constant_values=_OUTSIDE)
        framed = self._guide.shape[1:]

        grid = [np.append(np.arange(0, last, step), last) for last, step in zip(lasts, steps, strict=True)]
        self.references = flat_offsets(grid, space)
        self._framed_references = flat_offsets([g + margin for g, margin in zip(grid, margins, strict=True)], framed)
        self._samples = flat_offsets([np.arange(side) for side in (len(guide), *patch)], self._guide.shape)
        self._lags, self._framed_lags = flat_offsets(lags, space), flat_offsets(lags, framed)
        squares = reduce(np.add.outer, [lag**2 for lag in lags]).ravel()
        self._charges = np.where(squares > 0, _NEARNESS * squares, _EXCLUDED).astype(guide.dtype)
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
    """The displacements to try along each axis, in whole vectors along the last."""
    spans = tuple(2 * last + 1 for last in lasts)
    width = padded(max(1, fit_block(spans, candidates)[-1] - padded(1) // 2 + 1))  # the nearest, not the next
    return [np.arange(side) - side // 2 for side in (*fit_block(spans[:-1], candidates // width), width)]


@jitable
def _measure(reference: Pointer, samples: Array, lags: Array, charges: Pointer, distances: Pointer) -> None:
    """The squared distance to the patch at each lag, plus its charge. Lags come in runs of whole vectors."""
    n = lanes(reference)
    last = len(lags) - n
    for a in range(0, len(lags), 4 * n):  # four sums at once keep the multipliers busy
        b, c, d = min(a + n, last), min(a + 2 * n, last), min(a + 3 * n, last)
        sum_a, sum_b, sum_c, sum_d = load(charges, a, n), load(charges, b, n), load(charges, c, n), load(charges, d, n)
        lag_a, lag_b, lag_c, lag_d = lags[a], lags[b], lags[c], lags[d]
        for sample in range(len(samples)):
            here = advance(reference, samples[sample])
            sum_a = add_squared_gap(sum_a, here[0], load(here, lag_a, n))
            sum_b = add_squared_gap(sum_b, here[0], load(here, lag_b, n))
            sum_c = add_squared_gap(sum_c, here[0], load(here, lag_c, n))
            sum_d = add_squared_gap(sum_d, here[0], load(here, lag_d, n))
        store(distances, a, n, sum_a)
        store(distances, b, n, sum_b)
        store(distances, c, n, sum_c)
        store(distances, d, n, sum_d)


@jitable
def _cutoff(distances: Array, count: int) -> float:
    """A distance that `count` candidates do not pass, and no more unless they tie. Counting vectorises; sorting not."""
    low, high = _NEARNESS / 2, _EXCLUDED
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
    count = found.shape[1]
    for group in range(len(references)):
        _measure(advance(pointer(guide), references[group]), samples, framed_lags, pointer(charges), pointer(distances))
        cutoff = distances.dtype.type(_cutoff(distances, count - 1))
        filled = 1  # the first lag stays 0: the reference itself
        for candidate in range(len(lags)):
            if distances[candidate] <= cutoff and filled < count:
                found[group, filled] = lags[candidate]
                filled += 1
