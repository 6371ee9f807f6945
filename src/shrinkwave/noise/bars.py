"""Error bars: a level for each sample, taken as given or up to a factor."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.model import NoiseModel
from shrinkwave.repair.gaps import interpolate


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
    scale = _scale(stack, np.broadcast_to(given.level(stack), stack.shape))
    doubt = None
    if np.any(scale > relative.most):
        doubt = (
            f"The data scatters {np.nanmax(scale):.2g} times as much as its error bars say. "
            "That may be signal, so the bars were kept as given."
        )
    sigma = given.sigma * np.where(scale <= relative.most, scale, 1.0)
    return replace(given, sigma=sigma.item() if sigma.size == 1 else sigma, doubt=doubt)


def _scale(stack: Array, level: Array) -> Array:
    from shrinkwave.noise.white.median import MEDIAN_OF_UNIT_NOISE

    scale = np.full(stack.shape[:2], np.nan)
    for index in np.ndindex(scale.shape):
        known = ~np.isnan(stack[index]) & (level[index] > 0)
        y, bars = stack[index][known], level[index][known]
        if len(y) > 8:
            ratios = np.abs(np.diff(y, 2)) / np.hypot(np.hypot(bars[2:], bars[:-2]), 2 * bars[1:-1])
            scale[index] = np.median(ratios) / MEDIAN_OF_UNIT_NOISE[stack.dtype.kind]
    return scale
