"""An estimate as a curve: its values between the samples, and its derivatives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.channels import apply_where_noisy
from shrinkwave.engine.plan import Plan
from shrinkwave.engine.run import run
from shrinkwave.methods.shrinkage import Shrinkage
from shrinkwave.noise import NoiseField
from shrinkwave.repair.gaps import interpolate_stack
from shrinkwave.repair.positions import Stretch, as_numbers, is_monotonic
from shrinkwave.rules import Rule
from shrinkwave.thresholds import Choice, NoisyBands, Selector
from shrinkwave.transforms import StationaryWavelet

_THRESHOLDS = (0.25, 0.5, 1.0, 2.0)  # in standard deviations of the noise, for each order of the derivative
_REACH = 5  # mean steps beyond its ends at which a stretch between long gaps still has a value


def values_at(plan: Plan, estimate: Array, positions: Any) -> Array:
    """A stack of signals at other positions, in the data's order of axes."""
    if estimate.ndim > 3:
        raise ValueError("at evaluates signals, and this is an image or a volume. Use scipy.ndimage.map_coordinates.")
    wanted, epoch = as_numbers(positions, "positions", plan.positions.epoch)
    if epoch is not plan.positions.epoch:
        raise TypeError("positions must be of the same kind as the x of the fit: numbers, dates or durations.")
    own = plan.positions.along(estimate.shape[-1])
    if not is_monotonic(own):
        raise ValueError("The positions of this fit sweep to and fro, so one position has several values.")
    spans = [stretch.span for stretch in plan.positions.stretches] or [slice(None)]
    reach = _REACH * sum(np.ptp(own[span]) for span in spans) / len(own)
    places, nearest = wanted.ravel(), np.full(wanted.size, np.inf)
    values = np.full((*estimate.shape[:-1], wanted.size), np.nan, estimate.dtype)
    for span in spans:
        outside = np.abs(places - places.clip(own[span].min(), own[span].max()))
        if (here := (outside <= reach) & (outside < nearest)).any():
            values[..., here], nearest[here] = _resample(estimate[..., span], own[span], places[here]), outside[here]
    (axis,), shape = plan.layout.space, plan.layout.shape
    layout = replace(plan.layout, shape=(*shape[:axis], wanted.size, *shape[axis + 1 :]), sorting=None)
    result: Array = layout.unstack(values).reshape(shape[:axis] + wanted.shape + shape[axis + 1 :])[()]
    return result


def derivative(plan: Plan, stack: Array, estimate: Array, order: int, axis: int, along: Array) -> Array:
    """The derivative of a stack's estimate along one of its axes, whose samples lie at `along`.

    Differences magnify the small wiggles that an estimate keeps, so it is first shrunk again in a smooth wavelet frame.
    The threshold is the one that gives the best derivative on a simulated copy of the data.
    """
    truth = np.nan_to_num(_smoothed(plan, estimate, _THRESHOLDS[2] * order, axis, along, 0))
    noisy = plan.noise.draw(truth, np.random.default_rng(0)).astype(stack.dtype, copy=False)
    again = run(plan, np.where(np.isnan(stack), np.nan, noisy)).estimate
    wanted = _smoothed(plan, truth, 0, axis, along, order)

    def risk(threshold: float) -> float:
        misses = np.abs(_smoothed(plan, again, threshold * order, axis, along, order) - wanted)
        return float(np.hypot.reduce(np.nan_to_num(misses), axis=None))

    return _smoothed(plan, estimate, min(_THRESHOLDS, key=risk) * order, axis, along, order)


def _smoothed(plan: Plan, estimate: Array, threshold: float, axis: int, along: Array, order: int) -> Array:
    """A derivative of the estimate after shrinking it at this threshold, stretch by stretch."""
    blank = np.isnan(estimate)
    filled = interpolate_stack(estimate)
    level = np.broadcast_to(plan.noise.level(filled), estimate.shape)
    result = np.empty_like(estimate)
    for span, cells in plan.positions.stretches or [Stretch(slice(None))]:
        values, sigma, places = filled[..., span], level[..., span], along[span]
        if cells is not None:
            grid = np.arange(round(cells[-1]) + 1.0)
            values, sigma = _resample(estimate[..., span], cells, grid), _resample(sigma, cells, grid)
            values, places = np.nan_to_num(values), np.interp(grid, cells, places)
        values = _shrink(values, np.abs(sigma) * threshold, plan.noise.correlation if cells is None else None, axis)
        lines, steps = np.moveaxis(values, axis, -1), _steps(places)
        for _ in range(order):
            lines = _differences(lines) / steps
        values = np.moveaxis(lines, -1, axis)
        result[..., span] = values if cells is None else _resample(values, grid, cells)
    result[blank] = np.nan
    return result


@dataclass(frozen=True)
class _AtTheNoise(Selector):
    def select(self, bands: NoisyBands, rule: Rule) -> Choice:
        return Choice(bands.sigma)


def _shrink(values: Array, level: Array, correlation: Array | None, axis: int) -> Array:
    """The garrote at each coefficient's noise. The ends are reflected through their values, which keeps their slope."""
    widths = [(0, 0)] * values.ndim
    rim = min(values.shape[axis] - 1, 512 if values.ndim == 3 else 16)
    widths[axis] = rim, rim
    flat = bool((level == level[..., :1]).all()) and values.ndim == 3
    field = NoiseField(level[..., :1] if flat else np.pad(level, widths, "edge"), correlation)
    method = Shrinkage(StationaryWavelet("sym8" if values.ndim == 3 else "sym4"), "garrote", _AtTheNoise())
    smooth = apply_where_noisy(method, np.pad(values, widths, "reflect", reflect_type="odd"), field, False).estimate
    return smooth.take(range(rim, rim + values.shape[axis]), axis)


def _differences(lines: Array) -> Array:
    """Central differences along the last axis, of the fourth order where there is room."""
    if lines.shape[-1] < 2:
        return np.full_like(lines, np.nan)
    slopes: Array = np.gradient(lines, axis=-1, edge_order=2 if lines.shape[-1] > 2 else 1)
    slopes[..., 2:-2] += (slopes[..., 2:-2] - (lines[..., 4:] - lines[..., :-4]) / 4) / 3
    return slopes


def _steps(places: Array) -> Array:
    """The spacing at each sample, averaged over a few, since a clock may have rounded the positions."""
    from scipy.signal import savgol_filter

    span = np.ptp(places) or 1.0
    shares = (places - places[0]) / span
    steps = span * (savgol_filter(shares, 33, 3, deriv=1) if len(places) >= 33 else _differences(shares))
    return np.where(steps != 0, steps, np.nan)


def _resample(rows: Array, own: Array, wanted: Array) -> Array:
    """Each row's known samples, joined by Akima's curve, which rings less than a spline. The ends are held."""
    from scipy.interpolate import Akima1DInterpolator

    if np.iscomplexobj(rows):
        both: Array = _resample(rows.real, own, wanted) + 1j * _resample(rows.imag, own, wanted)
        return both
    values = np.full((*rows.shape[:-1], len(wanted)), np.nan, rows.dtype)
    for index in np.ndindex(rows.shape[:-1]):
        known = ~np.isnan(rows[index])
        places, firsts = np.unique(own[known], return_index=True)
        samples = rows[index][known][firsts].astype(float)
        if len(places) > 2:
            unit, span = np.abs(samples).max() or 1.0, np.ptp(places)
            curve = Akima1DInterpolator(places / span, samples / unit, method="makima")
            values[index] = unit * curve(wanted.clip(places[0], places[-1]) / span)
        elif len(places):
            values[index] = np.interp(wanted, places, samples)
    return values
