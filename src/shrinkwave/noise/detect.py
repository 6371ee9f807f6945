"""Working out the noise from the data itself. White is the default, and is left only on evidence."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from shrinkwave._sampling import cut_tiles, tile_shape
from shrinkwave._types import Array
from shrinkwave.noise.batches import are_different
from shrinkwave.noise.counts import Counts
from shrinkwave.noise.energies import Levels
from shrinkwave.noise.levels import declared_levels, evident_levels
from shrinkwave.noise.model import NoiseModel
from shrinkwave.noise.probe import FEWEST_SPECTRA, POOLED_PLANES, Probe
from shrinkwave.noise.survey import Survey, survey
from shrinkwave.noise.white import white_level
from shrinkwave.repair.clipping import NO_LIMITS, find_limits
from shrinkwave.repair.gaps import interpolate
from shrinkwave.repair.rounding import find_step, rounded_level

KINDS = ("white", "correlated", "poisson", "varying", "quantized")

_SPARSE = 0.1  # the share of rounded samples at the lowest level, above which they may be few counts
_RESTLESS = 3.5  # steps that a tile spans, above which the noise is wider than the rounding
_MOST_TIES = 0.6  # the share of equal neighbours above which data is piecewise constant
_MOST_COUNTS = 1e12  # larger numbers are whole for lack of digits
_NO_VARIANCE = 1e-28  # over the square of the largest sample: less is rounding error
_FEW_MISSING = 0.002  # a share of interpolated samples that is too small to lower a white level


def detect(stack: Array, declared: Collection[str] | None, gaps: bool) -> NoiseModel:
    """Fit the declared kinds of noise, or those for which there is evidence. `gaps` says whether there is NaN."""
    if are_different(stack):
        return NoiseModel.join([_detect_pooled(item, declared, gaps) for item in stack[:, None]])
    return _detect_pooled(stack, declared, gaps)


def _detect_pooled(stack: Array, declared: Collection[str] | None, gaps: bool) -> NoiseModel:
    space, forced, real = stack.shape[2:], declared is not None, not np.iscomplexobj(stack)
    kinds = set(KINDS if declared is None else declared) - (set() if real else {"poisson", "quantized"})
    planes = stack.reshape(-1, *space)
    sample = planes[:: -(-len(planes) // POOLED_PLANES)]
    tiles, centres = cut_tiles(sample, tile_shape(space))
    unit = float(np.fmax.reduce(np.abs(tiles), axis=None))
    if tiles[0, 0].size == 1 or not unit > 0:
        return NoiseModel(_white_levels(stack, gaps))
    step = find_step(tiles, forced) if "quantized" in kinds else 0.0
    limits = find_limits(tiles) if real and not step and kinds != {"white"} else NO_LIMITS
    first = survey(tiles, centres, limits, unit)
    if not forced:
        kinds -= _mimicked(tiles, step, first.ties)
    whole = "poisson" in kinds and 1 <= unit < _MOST_COUNTS and _whole_numbers(tiles)
    if forced:
        levels = if_white = declared_levels(first, space, kinds, whole)
    else:
        levels, if_white = evident_levels(first, space, kinds, whole)
    colour = Probe(levels, limits, unit).colour(sample, first, forced) if "correlated" in kinds else None
    levels = levels if colour else if_white
    if not colour and levels.zero is None and levels.profile is None:
        if step:
            return NoiseModel(np.reshape([rounded_level(plane, step) for plane in planes], stack.shape[:2]), step=step)
        if not gaps or first.usable.sum() < FEWEST_SPECTRA or _most_missing(planes) < _FEW_MISSING:
            return NoiseModel(_white_levels(stack, gaps), limits=limits)
    correlation, variance = colour or (None, 1.0)
    factors, means = (x.reshape(stack.shape[:2]) for x in Probe(levels, limits, unit).variances(planes, bool(colour)))
    model = _scaled_model(levels, variance * factors, means, first)
    return NoiseModel(
        model.sigma, correlation, limits=limits, step=0.0 if model.counts else step, components=model.components
    )


def _white_levels(stack: Array, gaps: bool) -> Array:
    return white_level(interpolate(stack.reshape(-1, *stack.shape[2:])).reshape(stack.shape) if gaps else stack)


def _most_missing(planes: Array) -> float:
    return float(np.isnan(planes).reshape(len(planes), -1).mean(1).max())


def _mimicked(tiles: Array, step: float, ties: float) -> set[str]:
    """The kinds of noise that data with many equal neighbours resembles without having them."""
    if step:
        # Rounded data flickers near the edge of a level and rests in its middle, and a staircase is correlated.
        sparse = np.mean(tiles == np.nanmin(tiles)) > _SPARSE
        restless = np.nanmedian(np.fmax.reduce(tiles, -1) - np.fmin.reduce(tiles, -1)) > _RESTLESS * step
        return {"varying"} | (set() if sparse else {"poisson"}) | (set() if restless else {"correlated"})
    if ties < _MOST_TIES:
        return set()
    two_valued = len(np.unique(tiles[np.isfinite(tiles)])) <= 2
    return {"varying", "correlated"} | ({"poisson"} if two_valued else set())  # labels, a mask, a train of pulses


def _scaled_model(levels: Levels, variances: Array, means: Array, first: Survey) -> NoiseModel:
    """The model of a level's shape, given each plane's factor on it and mean of it."""
    variances = np.where(variances * means > _NO_VARIANCE, variances, 0.0)
    model = NoiseModel(np.sqrt(variances * means) * first.unit)
    if levels.profile is not None:
        typical = levels.profile.mean()
        variances = variances * typical
        model = NoiseModel(model.sigma, profile=np.sqrt(levels.profile / typical)[None, None], space=levels.space)
    if levels.plain_counts:
        return replace(model, components=(*model.components, Counts()))
    if levels.zero is None or not variances.any():
        return model
    gain = np.where(variances > 0, variances, variances.max()) * first.unit
    gain = np.maximum(gain, np.finfo(float).tiny)
    offset = max(levels.zero, min(0.0, float(first.mean.min())))
    read_noise = np.sqrt(gain) * math.sqrt((offset - levels.zero) * first.unit)
    return replace(model, components=(*model.components, Counts(gain, offset * first.unit, read_noise)))


def _whole_numbers(tiles: Array) -> bool:
    return not any(np.any((part < 0) | (part > np.floor(part))) for part in (tiles[0, 0], tiles))
