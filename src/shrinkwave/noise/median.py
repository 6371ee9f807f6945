"""The textbook's noise level: the median magnitude of the finest wavelet details."""

from functools import lru_cache, reduce
from math import prod
from typing import Any

import numpy as np

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel, unsigned
from shrinkwave._native.vectors import add_product, advance, lanes, load, pointer, store, zeros
from shrinkwave._types import Array, Shape

MEDIAN_OF_UNIT_NOISE = {"f": 0.6744897501960817, "c": 1.1774100225154747}
_ROOT3 = 3**0.5
_DB2 = np.array([1 - _ROOT3, _ROOT3 - 3, 3 + _ROOT3, -1 - _ROOT3]) / 32**0.5
_HAAR = np.array([1.0, -1.0]) / 2**0.5
_RUN = 16  # details that are judged together to lie in a flat region or not
_MOST_RUNS = 1024  # a standard error of 0.9%, at a cost that does not grow with the data
_LEAST_ALIVE = 0.01  # fewer runs than this outside flat regions are the corners of clean shapes
_ROUNDING = {code: float(np.finfo(code).eps) / 2 for code in "fd"}
_TASK = 1 << 18


def median_level(stack: Array) -> Array:
    """Sigma for each item and channel of a stack. Exactly flat regions are left out, and clean shapes give 0."""
    rows = read_only(stack.reshape(stack.shape[0] * stack.shape[1], -1))
    starts, run, offsets, weights = _sample(stack.shape[2:], stack.dtype.char)

    def medians(span: tuple[int, int]) -> Array:
        details = np.empty((span[1] - span[0], starts.size * run), weights.dtype)
        sums = np.empty(2 * run * starts.size, rows.dtype)
        _details(rows[span[0] : span[1]], starts, offsets, weights, _ROUNDING[weights.dtype.char], sums, details)
        middle = details.shape[1] // 2
        details.partition(middle)
        return details[:, middle].astype(np.float64)

    if len(rows) == 1:
        middles = medians((0, 1))
    else:
        middles = np.concatenate(threads.run(medians, threads.spans(len(rows), _TASK // (starts.size * run))))
    return (middles / MEDIAN_OF_UNIT_NOISE[stack.dtype.kind]).reshape(stack.shape[:2])


@lru_cache(64)
def _sample(space: Shape, code: str) -> tuple[Array, int, Array, Array]:
    """Where the runs start, their length, and the offsets (in real numbers) and weights of one diagonal detail."""
    longest = np.argsort(space, kind="stable")[-3:]
    filters = [_HAAR if n > 1 and axis in longest else np.ones(1) for axis, n in enumerate(space)]
    if space[-1] >= _DB2.size:  # one axis that ignores slopes is enough, and the last is the cheapest
        filters[-1] = _DB2
    counts = [(n - len(taps)) // 2 + 1 for n, taps in zip(space, filters, strict=True)]
    run = min(_RUN, counts[-1])
    counts[-1] //= run
    total = prod(counts)
    # Steps of the golden ratio cover every axis evenly, where equal steps could fall in line with the rows.
    picks = np.arange(total) if total <= _MOST_RUNS else np.sort(np.arange(_MOST_RUNS) * 0.6180339887 % 1 * total)
    *leading, last = np.unravel_index(picks.astype(np.intp), counts)
    starts = np.ravel_multi_index((*(2 * index for index in leading), 2 * run * last), space)
    offsets = np.ravel_multi_index(tuple(np.indices([len(taps) for taps in filters])), space).ravel()
    weights = reduce(np.multiply.outer, filters).ravel() * (offsets.size > 1)
    return starts, run, offsets * (2 if code.isupper() else 1), weights.astype(code.lower())


@jitable
def _filter_run(row: Any, offsets: Array, weights: Array, count: int, out: Any) -> None:
    """`count` consecutive details. The first sample is taken off, so that an offset costs no precision."""
    for at in range(0, count, lanes(row)):
        total, origin = zeros(row), load(row, at, count - at)
        for tap in range(offsets.size):
            change = add_product(load(row, at + offsets[tap], count - at), -1.0, origin)
            total = add_product(total, weights[tap], change)
        store(out, at, count - at, total)


@kernel
def _details(
    rows: Array, starts: Array, offsets: Array, weights: Array, rounding: float, sums: Array, out: Array
) -> None:
    """Magnitudes of the details. Those of flat runs are set very low and very high in turn, to leave the median be."""
    run, parts = out.shape[1] // starts.size, rows.itemsize // out.itemsize
    for item in range(len(rows)):
        row, magnitudes, dead = rows[item], out[item], 0
        real_row, real_sums = pointer(row.view(out.dtype)), pointer(sums.view(out.dtype))
        for index in range(starts.size):
            source, target = advance(real_row, parts * starts[index]), advance(real_sums, 2 * parts * run * index)
            _filter_run(source, offsets, weights, parts * (2 * run - 1), target)
        for k in range(magnitudes.size):
            magnitudes[k] = abs(sums[2 * k])
        for index in range(starts.size):
            at, least, flat = index * run, rounding * abs(row[starts[index]]), 0
            for k in range(run):
                flat += magnitudes[unsigned(at + k)] <= least
            if 2 * flat > run:
                for k in range(run):
                    magnitudes[at + k] = (dead * run + k) % 2 * np.finfo(out.dtype).max
                dead += 1
        if dead >= (1 - _LEAST_ALIVE) * starts.size:
            for k in range(magnitudes.size):
                magnitudes[k] = 0
