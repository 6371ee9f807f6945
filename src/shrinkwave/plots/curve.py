"""A curve of any length, drawn in bounded time with every peak and every gap in place."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from shrinkwave._types import Array

_COLUMNS = 1500  # of an envelope: more than a chart has pixels, and few enough to draw at once
_GAP = 10  # a step along the axis this many times the usual one is not bridged by the line


def draw_curve(axes: Axes, x: Array, y: Array, **look: Any) -> None:
    """Draw y along a monotonic x: as a line, or as the band between each column's least and greatest value."""
    if len(y) <= 2 * _COLUMNS:
        x, y = _broken(x, y)
        axes.plot(x, y, marker=".", markersize=3, markevery=list(_isolated(y)), **look)
    else:
        x, low, high = _broken(*envelope(x, y))
        axes.fill_between(x, low, high, zorder=2, joinstyle="round", **look)


def draw_band(axes: Axes, x: Array, lower: Array, upper: Array, **look: Any) -> None:
    """Shade the band between two curves along a monotonic x."""
    if len(x) > 2 * _COLUMNS:
        (_, lower, _), (x, _, upper) = envelope(x, lower), envelope(x, upper)
    x, lower, upper = _broken(x, lower, upper)
    axes.fill_between(x, lower, upper, zorder=2, linewidth=0, **look)


def envelope(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Cut a monotonic x into equal columns, and give each one's middle and the least and greatest y in it."""
    rising = x if x[-1] >= x[0] else -x
    starts = np.unique(np.searchsorted(rising, np.linspace(rising[0], rising[-1], _COLUMNS, endpoint=False)))
    ends = np.append(starts[1:], len(x)) - 1
    return x[starts] / 2 + x[ends] / 2, np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)


def _broken(*series: Array) -> list[Array]:
    """The series, of which the first is the axis, with NaN put into each long gap of the axis."""
    steps = np.abs(np.diff(series[0]))
    usual = np.quantile(steps[steps > 0], 0.9, method="lower") if steps.any() else 0.0
    gaps = np.flatnonzero(steps > _GAP * usual) + 1
    return [np.insert(values.astype(float), gaps, np.nan) for values in series]


def _isolated(y: Array) -> Array:
    """Where a sample has no neighbour to be joined to."""
    present = np.pad(~np.isnan(y), 1)
    return np.flatnonzero(present[1:-1] & ~present[:-2] & ~present[2:])
