"""Error bars: a level for each sample, taken as given or up to a factor."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.model import NoiseModel
from shrinkwave.repair.gaps import interpolate

_FEWEST_SAMPLES = 16  # fewer fix the scale no better than to a quarter
_MOST_SAMPLES = 1 << 15


@dataclass(frozen=True, eq=False)
class RelativeBars:
    """Error bars that are right up to one factor, which is fitted to the scatter of the data. Pass it as `noise=`.

    Attributes
    ----------
    bars
        Any array that broadcasts against the data.
    most
        The largest factor that is believed. More scatter than that is taken for signal: the bars are then kept as
        given, and the model's `doubt` says so.
    """

    bars: Array
    most: float = math.inf

    def __post_init__(self) -> None:
        if not self.most > 0:
            raise ValueError(f"most={self.most!r} must be above 0.")


def from_bars(bars: Array, space: Shape) -> NoiseModel:
    """The model of standard deviations that have a stack's axes. NaN among them is interpolated."""
    if bars.size == 1:
        return NoiseModel(bars.item())
    planes = interpolate(bars.reshape(-1, *bars.shape[2:]))
    rows = planes.reshape(len(planes), -1)
    sigma = (rows / rows.shape[1]).sum(1, keepdims=True)
    if rows.shape[1] == 1:
        return NoiseModel(sigma.reshape(bars.shape[:2]))
    profile = (rows / np.where(sigma > 0, sigma, 1.0)).reshape(bars.shape)
    return NoiseModel(sigma.item() if sigma.size == 1 else sigma.reshape(bars.shape[:2]), profile=profile, space=space)


def from_relative_bars(relative: RelativeBars, stack: Array) -> NoiseModel:
    """The model of the bars, times the factor that each item's channel shows."""
    given = from_bars(np.asarray(relative.bars, float), stack.shape[2:])
    level, factors, doubt = np.broadcast_to(given.level(stack), stack.shape), np.ones(stack.shape[:2]), None
    for plane in np.ndindex(factors.shape):
        values, bars = stack[plane].ravel(), level[plane].ravel()
        known = np.flatnonzero(~np.isnan(values) & (bars > 0))
        if len(known) < _FEWEST_SAMPLES:
            continue
        # A high order sees less of a busy signal, and is less precise.
        low, high = (_scatter(values, bars, known, order, stack.shape[-1]) for order in (2, 6))
        core, whole = high if high[0] * (1 + 2 / math.sqrt(len(known))) < low[0] else low
        if whole <= relative.most:
            factors[plane] = core
        else:
            doubt = (
                f"The data scatters {whole:.2g} times as much as its error bars say. "
                "That may be signal, so the bars were kept as given."
            )
    sigma = given.sigma * factors
    return replace(given, sigma=sigma.item() if sigma.size == 1 else sigma, doubt=doubt)


def _scatter(values: Array, bars: Array, known: Array, order: int, width: int) -> tuple[float, float]:
    """The root mean square of differences over their own bars (Gasser and others, 1986).

    The first leaves out those beyond 3.4 standard deviations, which are jumps and peaks. The second counts them, up
    to 5.4 each, so that many eclipses show in it and one spike does not.
    """
    taps = np.poly(np.ones(order))[:, None]
    around = known[np.arange(0, len(known) - order, 1 + len(known) // _MOST_SAMPLES) + np.arange(order + 1)[:, None]]
    if (in_one_row := around[0] // width == around[-1] // width).sum() >= _FEWEST_SAMPLES:
        around = around[:, in_one_row]
    sizes = np.abs((taps * values[around]).sum(0)) / np.hypot.reduce(taps * bars[around])
    typical, parts = np.median(sizes), 1 + np.iscomplexobj(values)
    core, whole = sizes[sizes <= 5 * typical], np.minimum(sizes, 8 * typical)
    return math.sqrt(np.mean(core**2) / parts), math.sqrt(np.mean(whole**2) / parts)
