"""Where the samples of a signal lie: its long gaps, and an even grid for each stretch between them."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from shrinkwave._types import Array

CELLS = 3  # of a grid, for each sample. See tuning/uneven.py.

_NO_DATE = np.datetime64("NaT", "s")
_GAP = 5.0  # times a long step nearby: fewer would cut at weekends
_NEARBY, _LONG = 32, 0.8  # the steps over which the rate is steady, and the quantile of them that is long
_SHORTEST_SWEEP = 8  # an axis that turns back more often than this is in no order
_EVEN = 0.02  # of a step: how far a sample may lie from the line through its neighbours
_SPARSEST_LATTICE = 16  # cells for each sample
_FEWEST_UNEVEN = 8  # fewer samples are taken as they come
_SIGNIFICANT = 2.5  # standard errors


class Stretch(NamedTuple):
    """Samples with no long gap among them. `cells` places each on an even grid, unless they are one already."""

    span: slice
    cells: Array | None = None


@dataclass(frozen=True)
class Positions:
    """The positions along a signal, in the order of its stack.

    Attributes
    ----------
    values
        Numbers, or seconds since `epoch`. One number is the spacing of samples that start at 0.
    epoch
        The date or duration at 0, if the positions are times.
    stretches
        What lies between the long gaps. It is empty if the samples are one even stretch.
    """

    values: Array | float = 1.0
    epoch: Any = None
    stretches: tuple[Stretch, ...] = ()

    def along(self, length: int) -> Array:
        """The position of each sample of a signal of this length."""
        return self.values if isinstance(self.values, np.ndarray) else self.values * np.arange(length)


def as_numbers(x: Any, name: str, epoch: Any = None) -> tuple[Array, Any]:
    """Positions as floats, and the date or duration from which they count in seconds if they are times.

    That is the given `epoch` if it is of their kind.
    """
    values = np.asarray(x)
    if values.dtype.kind == "O":
        import pandas as pd

        index = pd.Index(values.ravel()).infer_objects()
        if index.inferred_type in ("period", "date", "datetime", "datetime64"):
            index = index.to_timestamp() if index.inferred_type == "period" else index
            index = pd.to_datetime(index, utc=True).tz_localize(None)
        values = index.to_numpy().reshape(values.shape)
    if values.dtype.kind not in "iufmM":
        held = "text" if values.dtype.kind in "OSU" else f"{values.dtype} values"
        raise TypeError(f"{name} must hold real numbers or dates, and holds {held}.")
    if values.dtype.kind in "mM":
        values = values.astype("M8[D]") if values.dtype in ("M8[Y]", "M8[M]") else values
        if epoch is None or epoch.dtype.kind != values.dtype.kind:
            epoch = np.timedelta64(0, "s") if values.dtype.kind == "m" else values.flat[0] if values.size else _NO_DATE
        values = _seconds_since(values, epoch)
    else:
        epoch = None
    if isinstance(x, np.ma.MaskedArray):
        values = np.where(x.mask, np.nan, values)
    if not (known := np.isfinite(values)).all():
        raise ValueError(
            f"{name} is NaN, infinite or no date at index {known.argmin()}. Give each sample a position, or drop it."
        )
    return values.astype(float, copy=False), epoch


def _seconds_since(times: Array, epoch: Any) -> Array:
    """Whole seconds are counted apart, since a difference in nanoseconds overflows at 292 years."""
    unit, second = f"{times.dtype.kind}8[s]", np.timedelta64(1, "s")
    whole, start = times.astype(unit), np.asarray(epoch).astype(unit)
    return np.asarray((whole - start) / second + ((times - whole) - (epoch - start)) / second)


def is_monotonic(values: Array) -> bool:
    """Whether the values never fall, or never rise."""
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def in_sweeps(values: Array) -> bool:
    """Whether the values rise or fall for long, and turn back now and then, as in repeated scans."""
    steps = np.diff(values)
    signs = np.sign(steps[steps != 0])
    turns = np.count_nonzero(np.diff(signs))  # a jump back to the start makes two
    return len(signs) > 2 * _SHORTEST_SWEEP and int(turns) * _SHORTEST_SWEEP <= 2 * len(signs)


def distances(values: Array) -> Array:
    """How far from the first each sample lies along the record, whichever direction the positions take."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(values)))])


def is_even(steps: Array, tolerance: float = _EVEN) -> bool:
    """Whether each sample lies on the line through its neighbours, as on an even or a logarithmic axis."""
    if len(steps) < _FEWEST_UNEVEN or (steps.min() > 0 and np.ptp(steps) <= tolerance / 4 * steps.min()):
        return True
    # Adjacent runs of four steps are compared, which forgives the rounding of single positions.
    sums = np.cumsum(steps)
    fours = sums[4:] - sums[:-4]
    return bool((np.abs(fours[4:] - fours[:-4]) * 4 < tolerance * (fours[4:] + fours[:-4])).all() and steps.all())


def split_at_gaps(distance: Array) -> list[slice]:
    """The stretches between the long gaps of rising positions."""
    steps = np.diff(distance)
    moving = np.flatnonzero(steps)
    sizes = steps[moving]
    if len(sizes) < 3 or sizes.max() <= _GAP * sizes.min():
        return [slice(0, len(distance))]
    ratios = sizes / _long_steps(sizes)
    # Where the ordinary steps differ much among themselves, chance makes longer ones too.
    least = _GAP * max(1.0, np.quantile(ratios[ratios <= _GAP], 0.95, method="lower")) ** 2.5
    cuts = (moving[ratios > least] + 1).tolist()
    return [slice(*span) for span in pairwise([0, *cuts, len(distance)])]


def grid_cells(distance: Array, present: Array) -> Array | None:
    """Where rising positions lie on the even grid that suits the samples `present`. None if they are that grid."""
    places = np.unique(distance[present])
    steps = np.diff(places)
    if len(steps) < _FEWEST_UNEVEN or (present.all() and is_even(np.diff(distance))):
        tied = 2 <= len(places) < present.sum()
        return np.interp(distance, places, range(len(places))) if tied else None
    # Steps that are whole multiples of the shortest, as where rows were dropped, keep that lattice.
    lattice = np.rint(steps / steps.min())
    if lattice.sum() < _SPARSEST_LATTICE * len(places) and np.abs(steps / steps.min() - lattice).max() < _EVEN:
        widths = lattice
    elif is_even(steps):
        widths = np.ones(len(steps))
    else:
        # Where the rate is far from its mean the grid follows it, and elsewhere it keeps the shape of a tone.
        local = _long_steps(steps)
        widths = steps / np.clip(steps.mean(), local / CELLS, local * CELLS / 2) * CELLS
    cells: Array = np.interp(distance, places, np.append(0, np.cumsum(widths)))
    return cells


def _long_steps(sizes: Array) -> Array:
    """For each step, a long one among those just before it or those just after it, whichever is longer."""
    width = min(_NEARBY, len(sizes))
    starts = np.minimum(np.arange(0, len(sizes), width), len(sizes) - width)
    blocks = np.lib.stride_tricks.sliding_window_view(sizes, width)[starts]
    levels = np.pad(np.quantile(blocks, _LONG, axis=1, method="lower"), 1, mode="edge")
    return np.repeat(np.max([levels[:-2], levels[1:-1], levels[2:]], axis=0), width)[: len(sizes)]


class Grid:
    """An even grid under samples that lie at rising, fractional `cells`. Both are along the last axis."""

    def __init__(self, cells: Array) -> None:
        nearest = np.rint(cells).astype(np.intp)
        self.size = max(2, int(nearest[-1]) + 1)
        self._firsts = np.flatnonzero(np.diff(nearest, prepend=-1))
        self._occupied = nearest[self._firsts]
        self._before = np.minimum(cells.astype(np.intp), self.size - 2)
        u = cells - self._before
        self._taps = np.array([-u * (1 - u) ** 2, 2 + u * u * (3 * u - 5), u * (1 + u * (4 - 3 * u)), u * u * (u - 1)])

    def sums(self, values: Array) -> Array:
        """The sum of the samples in each cell."""
        sums = np.zeros((*values.shape[:-1], self.size), values.dtype)
        sums[..., self._occupied] = np.add.reduceat(values, self._firsts, axis=-1)
        return sums

    def read(self, grid: Array) -> Array:
        """The values at the samples, by Keys's (1981) cubic convolution."""
        padded = np.pad(grid, [(0, 0)] * (grid.ndim - 1) + [(1, 1)], "reflect", reflect_type="odd")
        values = sum(tap / 2 * padded[..., self._before + shift] for shift, tap in enumerate(self._taps))
        return np.asarray(values, grid.dtype)


def scatter(rows: Array, distance: Array) -> Array:
    """The level of white noise in each row, from the divided differences of its known samples (Gasser et al., 1986).

    Samples that lie close together hold least of the signal, so their level is taken where it is significantly lower.
    """
    return np.array([_scatter(row[known], distance[known]) for row, known in zip(rows, ~np.isnan(rows), strict=True)])


def _scatter(values: Array, distance: Array) -> float:
    unit = float(np.abs(values).max(initial=0)) or 1.0
    found = {order: _differences(values / unit, distance, order) for order in (1, 2, 4) if len(values) > 2 * order}
    best = np.inf
    for share, (order, (sizes, spans)) in product((1, 0.3, 0.1), found.items()):
        close = sizes[:, spans <= np.quantile(spans, share)].ravel()
        sigma, error = _trimmed_deviation(close), np.sqrt(order / close.size)
        if share == 1 or sigma < best * (1 - _SIGNIFICANT * error):
            best = min(best, sigma * (1 + error / 2))  # the least of several is too low
    return best * unit


def _differences(values: Array, distance: Array, order: int) -> tuple[Array, Array]:
    """The sizes of divided differences that have the noise's variance, a row for each part, and what each spans."""
    runs = np.arange(0, len(values) - order, 1 + len(values) // 8192)[:, None] + np.arange(order + 1)
    spans = distance[runs[:, -1]] - distance[runs[:, 0]]
    places = (distance[runs] - distance[runs[:, :1]]) / np.where(spans > 0, spans, 1)[:, None]
    places += 1e-9 * np.arange(order + 1)  # parts ties
    weights = 1 / (places[:, :, None] - places[:, None] + np.eye(order + 1)).prod(axis=-1)
    residuals = ((values[runs] - values[runs[:, :1]]) * weights).sum(axis=1) / np.linalg.norm(weights, axis=1)
    return np.abs([residuals.real, residuals.imag][: 1 + np.iscomplexobj(values)]), spans


def _trimmed_deviation(sizes: Array) -> float:
    """The standard deviation of Gaussian values of these sizes, without those beyond 2.5 of it."""
    sigma = float(np.median(sizes)) / 0.6745
    for _ in range(3):
        sigma = float(np.sqrt(np.mean(sizes[sizes <= 2.5 * sigma] ** 2))) / 0.9546  # what trimming leaves of it
    return sigma
