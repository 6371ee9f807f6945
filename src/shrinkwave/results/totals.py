"""Areas and fluxes. They are sums of the data itself, which shrinkage has not biased, with the noise model's error."""

from typing import Any, NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.engine.plan import Plan, mixes_channels, without_hum
from shrinkwave.noise import NoiseModel
from shrinkwave.repair.positions import Positions, Stretch

_OUTLIER = 5.5  # in standard deviations: a sample this far from the estimate was removed as a spike
_DRAWS = 400  # for an error that is good to 4%


class Total(NamedTuple):
    """An area or a flux, and its standard error."""

    value: float
    standard_error: float


def total(plan: Plan, stack: Array, estimate: Array, region: Any, background: Any) -> Total:
    """The sum over a region, less the mean of a background. `estimate` has a value wherever it can."""
    weights = _mask(plan, region, "region") * _widths(plan.positions, stack.shape[2:])
    known = ~np.isnan(stack)
    if not weights[known].any():
        raise ValueError("region holds only missing samples, or has no width.")
    if background is not None:
        around = _mask(plan, background, "background") & known
        if not around.any():
            raise ValueError("background holds only missing samples.")
        weights = weights - around * weights.sum() / around.sum()
    data = without_hum(stack, plan.positions, plan.repairs.hum)
    level = plan.noise.level(np.nan_to_num(estimate))
    used = known & (np.abs(data - estimate) < _OUTLIER * level) if plan.repairs.outliers == "remove" else known
    # What the estimate leaves at the samples that are there stands for what it would leave at the others.
    shares = weights * used
    for side in weights > 0, weights < 0:
        shares[side] *= weights[side].sum() / (shares[side].sum() or 1)
    value = np.nansum(weights * estimate) + np.nansum(shares * (data - plan.noise.expected(estimate)))
    return Total(value.item(), _deviation(plan.noise, np.nan_to_num(estimate), shares))


def _widths(positions: Positions, space: Shape) -> Array | float:
    """The length, area or volume that each sample stands for. None reaches across a long gap."""
    if len(space) > 1 or not np.ndim(positions.values):
        return positions.values ** len(space)
    along, widths = positions.along(space[0]), np.zeros(space)
    for span, _ in positions.stretches or [Stretch(slice(None))]:
        if len(along[span]) > 1:
            widths[span] = np.abs(np.gradient(along[span]))
    return widths


def _mask(plan: Plan, region: Any, name: str) -> Array:
    mask = np.zeros(plan.layout.shape, bool)
    if hasattr(region, "__array__"):
        region = np.asarray(region)
        if region.shape == mask.shape and region.dtype.kind in "iu" and len(np.unique(region)) < region.size:
            region = region != 0  # a mask of whole numbers, as a segmentation gives
    try:
        mask[region] = True
    except (IndexError, TypeError) as error:
        raise ValueError(f"{name} must be a mask, slices or indices for the shape {mask.shape}: {error}") from error
    if not mask.any():
        raise ValueError(f"{name} is empty. It needs at least one sample.")
    return plan.layout.stack(mask)


def _deviation(model: NoiseModel, clean: Array, weights: Array) -> float:
    """The standard deviation of a weighted sum of the noise."""
    from scipy.signal import fftconvolve

    if model.parts:
        items = zip(model.parts, clean[:, None], weights[:, None], strict=True)
        return float(np.hypot.reduce([_deviation(*item) for item in items if item[2].any()]))
    box = tuple(
        slice(None) if axis == 1 else slice(at.min(), at.max() + 1) for axis, at in enumerate(weights.nonzero())
    )
    model, clean, weights = model.window(box).scaled(1 / (model.strength or 1)), clean[box], weights[box]
    levels = weights * model.level(clean)
    unit = np.abs(levels).max() or 1.0
    if mixes_channels(model):
        rng = np.random.default_rng(0)
        sums = [np.sum((model.draw(clean, rng) - clean).real / unit * weights) for _ in range(_DRAWS)]
        return float(unit * np.std(sums))
    levels /= unit
    shared, correlation = levels, model.field(clean).correlation
    if correlation is not None:
        kernel = correlation.reshape((1,) * (levels.ndim - correlation.ndim) + correlation.shape)
        shared = fftconvolve(levels, kernel, "same", axes=range(2, levels.ndim)) if levels[0, 0].size > 1 else levels
    return float(unit * np.sqrt(max(np.sum(levels * shared), 0)))
