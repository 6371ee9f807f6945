"""Adaptive piecewise Chebyshev interpolation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel
from shrinkwave._types import Array

_POINTS = 12  # in each piece: more make fewer pieces, and each lookup slower
_TOLERANCE = 1e-11  # relative to the function's size on the piece, or to 1 if that is more
_ROUNDING = 1e-14  # what rounding the argument costs, relative to it: no halving gets below this
_MOST_PIECES = 4000  # a kink or a jump takes about 40
_TASK = 1 << 17

_NODES = (1.0 + chebyshev.chebpts2(_POINTS) * (1.0 - 1e-13)) / 2.0  # just inside, so that a jump at an edge is unseen
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2.0 * _NODES - 1.0, _POINTS - 1))


@dataclass(frozen=True)
class Piecewise:
    """Several functions of one variable, as Chebyshev series of shape (pieces, terms, functions)."""

    starts: Array
    widths: Array
    series: Array

    def __call__(self, points: Array) -> Array:
        """The functions' values, of shape (functions, points)."""
        out = np.empty((self.series.shape[2], points.size))

        def work(span: tuple[int, int]) -> None:
            pieces = np.searchsorted(self.starts, points[slice(*span)], side="right") - 1
            _sum_series(points, span[0], pieces, self.starts, self.widths, self.series, out)

        threads.run(work, threads.spans(points.size, _TASK))
        return out


def interpolate(function: Callable[[Array], Array], edges: Array) -> Piecewise:
    """Halve the pieces between `edges` until a polynomial fits each. Pieces crowd around every kink and jump.

    `function` maps a vector of points from 0 up to an array of shape (functions, points).
    """
    edges = np.union1d(edges, 4.0 ** np.arange(1, np.log2(edges[-1]) / 2))
    starts, widths = edges[:-1], np.diff(edges)
    settled: list[tuple[Array, Array, Array]] = []
    while starts.size:
        if starts.size + sum(len(piece[0]) for piece in settled) > _MOST_PIECES:
            raise ValueError("The rule is too rough to integrate. It must be smooth between a few kinks and jumps.")
        points = starts[:, None] + widths[:, None] * _NODES
        series = _TO_SERIES @ function(points.ravel()).T.reshape(*points.shape, -1)
        done = _fits(series, starts, widths)
        settled.append((starts[done], widths[done], series[done]))
        halves = widths[~done] / 2.0
        starts, widths = np.concatenate([starts[~done], starts[~done] + halves]), np.tile(halves, 2)
    starts, widths, series = map(np.concatenate, zip(*settled, strict=True))
    order = np.argsort(starts)
    return Piecewise(starts[order], widths[order], series[order])


def _fits(series: Array, starts: Array, widths: Array) -> Array:
    terms = np.abs(series)
    rounding = _ROUNDING * starts[:, None] * (1.0 + terms[:, 1:].max(axis=1) / widths[:, None])
    allowed = _TOLERANCE * np.maximum(terms.max(axis=1), 1.0) + rounding
    return np.asarray((terms[:, -3:].max(axis=1) <= allowed).all(axis=1) | (widths <= _TOLERANCE))


@kernel
def _sum_series(
    points: Array, first: int, pieces: Array, starts: Array, widths: Array, series: Array, out: Array
) -> None:
    for i in range(pieces.size):
        piece = pieces[i]
        x = 2.0 * (points[first + i] - starts[piece]) / widths[piece] - 1.0
        for function in range(series.shape[2]):
            later = latest = 0.0
            for term in range(_POINTS - 1, 0, -1):  # Clenshaw's recurrence
                later, latest = series[piece, term, function] + 2.0 * x * later - latest, later
            out[function, first + i] = series[piece, 0, function] + x * later - latest
