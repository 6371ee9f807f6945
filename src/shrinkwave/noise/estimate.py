"""The one estimator of the noise in signals, images and volumes."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from shrinkwave._sampling import cut_tiles, tile_shape
from shrinkwave._types import Array
from shrinkwave.noise.batches import are_different
from shrinkwave.noise.by_channel import join_channels
from shrinkwave.noise.channels import SharedNoise, find_shared
from shrinkwave.noise.correlation import Correlation
from shrinkwave.noise.image_spectrum import image_spectrum
from shrinkwave.noise.model import NoiseModel, reporting
from shrinkwave.noise.recorder import Rounding
from shrinkwave.noise.related import are_related, related_noise
from shrinkwave.noise.signal_spectrum import signal_spectrum
from shrinkwave.noise.spectra import Spectra
from shrinkwave.noise.survey import Survey, Tiles, sample_tiles
from shrinkwave.noise.unevenness import LAWS, Law, Unevenness, exact_counts, fit_unevenness
from shrinkwave.repair.clipping import NO_LIMITS, find_limits, flat_regions
from shrinkwave.repair.rounding import find_step, rounded_level

KINDS = ("white", "correlated", *LAWS, "varying", "quantized")
REAL_KINDS = (*LAWS, "quantized")

_MOST_PLANES = 48  # of a large batch, that settle its law and profile
_MOST_CHANNELS = 64  # of a signal, that are each given a model


def estimate_noise(stack: Array, declared: Collection[str] | None, gaps: bool) -> NoiseModel:
    """Fit the declared kinds of noise, or whatever the data shows. `gaps` says whether there is NaN."""
    if are_different(stack):
        return NoiseModel.join([estimate_noise(item, declared, gaps) for item in stack[:, None]])
    if stack.ndim == 3 and 1 < stack.shape[1] <= _MOST_CHANNELS and not are_related(stack):
        channels = range(stack.shape[1])
        return join_channels([_estimate(stack[:, [channel]], declared, gaps) for channel in channels], stack)
    return _estimate(stack, declared, gaps)


def _estimate(stack: Array, declared: Collection[str] | None, gaps: bool) -> NoiseModel:
    """One model for all the items and channels, each with a level of its own."""
    kinds = set(declared or KINDS).difference(REAL_KINDS if np.iscomplexobj(stack) else ())
    planes = stack.reshape(-1, *stack.shape[2:])
    sample = planes[:: -(-len(planes) // _MOST_PLANES)]
    survey = Survey(sample_tiles(sample))

    if "poisson" in kinds and (counts := exact_counts(survey, bool(declared))):
        return reporting(NoiseModel(counts=counts), stack)
    had_tiles = len(survey.tiles) > 0
    step, limits, survey = _find_repairs(sample, survey, kinds, bool(declared))
    if step:
        return _rounded(stack, step, kinds, gaps)
    only_flat_shapes = had_tiles and not len(survey.tiles)
    white = "correlated" not in kinds or only_flat_shapes
    unevenness = fit_unevenness(survey, stack.shape[2:], kinds, bool(declared))
    return _with_spectrum(stack, unevenness, limits, white, gaps)


def _with_spectrum(
    stack: Array, unevenness: Unevenness, limits: tuple[float, float], white: bool, gaps: bool
) -> NoiseModel:
    """The whole model: what the channels share and the spectrum are read once the level has been made even."""
    law, profile = unevenness.law, unevenness.profile
    even = law.stabilise(stack) if law else stack
    even = profile.divide_out(even) if profile else even
    if limits != NO_LIMITS:
        even, gaps = np.where(_much_clipped(stack, limits), np.nan, even), True
    shared = None if white else find_shared(even)
    if shared:
        found = shared.measure(even)
    elif not white and are_related(even):
        shared, found = related_noise(even, partial(measure_spectra, gaps=gaps))
    else:
        found = measure_spectra(even, white, gaps)

    if not found.sigma.any():
        return reporting(NoiseModel(found.sigma), stack)
    shared = shared and shared.with_levels(found.sigma)
    values = found.correlation
    correlation = None if values is None else Correlation(values, by_channel=values.ndim > stack.ndim - 2)
    if law and unevenness.levels is not None:
        blue = correlation is not None and min(correlation.neighbours) < 0
        law, shared = _calibrated(law, shared, found.sigma, unevenness.levels, 1 if blue else unevenness.span)
    components = law, shared, profile, correlation
    return reporting(NoiseModel(found.sigma, limits=limits, components=components, doubt=found.doubt), stack)


def _calibrated(
    law: Law, shared: SharedNoise | None, sigma: Array, fine: Array, most: float
) -> tuple[Law, SharedNoise | None]:
    """The law at the size that the spectrum found. If the channels share the noise, its axes hold the levels.

    The spectrum is read where the data is quietest, and that is where a law is furthest off, as with under a count.
    So the size is raised to what the tiles' `fine` bands show, since only blue noise has more there than in all.
    They may also show texture, so it is raised by no more than the factor `most`, by which the law can be off.
    """
    measured = sigma if shared is None else shared.restore_level(np.asarray(shared.levels), sigma)
    typical = float(np.median(measured[measured > 0]))
    size = float(np.clip(np.median(fine), typical, most * typical))
    if shared is not None:
        return law.calibrated(np.full((1, 1), size)), shared.with_levels(sigma / typical)
    own = fine.size == sigma.size
    levels = np.clip(fine.reshape(sigma.shape), sigma, most * sigma) if own else sigma * (size / typical)
    return law.calibrated(np.where(levels > 0, levels, size)), None


def _find_repairs(
    planes: Array, survey: Survey, kinds: Collection[str], declared: bool
) -> tuple[float, tuple[float, float], Survey]:
    """The step of coarse rounding, the limits of clipping, and the survey without its flat and clipped tiles."""
    tiles, rows = survey.tiles, survey.tiles.rows
    ties = np.count_nonzero(rows[:, 1:] == rows[:, :-1])
    step = 0.0
    if "quantized" in kinds and (declared or 4 * ties >= rows.size):
        step = find_step(cut_tiles(planes, tile_shape(planes.shape[1:]))[0], declared)
    if step or not ties or np.iscomplexobj(rows):
        return step, NO_LIMITS, survey
    limits = find_limits(rows) if kinds != {"white"} else NO_LIMITS
    kept = _unspoilt(tiles, limits)
    return step, limits, survey if kept.all() else Survey(tiles[kept])


def _unspoilt(tiles: Tiles, limits: tuple[float, float]) -> Array:
    """Which tiles have no flat region, and are not much more clipped than the better ones."""
    flat = flat_regions(tiles.samples[:, None])
    kept = np.ones(len(tiles), bool) if flat is None else np.asarray(~flat.reshape(len(tiles), -1).any(1))
    if limits != NO_LIMITS and kept.any():
        clipped = np.mean((tiles.rows == limits[0]) | (tiles.rows == limits[1]), 1)
        kept &= clipped <= 2 * np.quantile(clipped[kept], 1 / 4) + 1 / 16
    return kept


def _much_clipped(stack: Array, limits: tuple[float, float]) -> Array:
    """The places that have lost much more of their noise to clipping than the better ones."""
    from scipy.ndimage import uniform_filter

    axes, clipped = tuple(range(2, stack.ndim)), (stack == limits[0]) | (stack == limits[1])
    share = uniform_filter(clipped.astype(np.float32), round(64 ** (1 / len(axes))), axes=axes)
    spoilt: Array = share > 2 * np.quantile(share[..., ::8], 1 / 4, axis=axes, keepdims=True) + 1 / 16
    return spoilt


def _rounded(stack: Array, step: float, kinds: set[str], gaps: bool) -> NoiseModel:
    """A staircase looks correlated, so only noise that spans several steps is given a spectrum."""
    if "correlated" in kinds:
        model = _with_spectrum(stack, Unevenness(), NO_LIMITS, False, gaps)
        if model.correlation is not None and np.min(model.sigma) > step:
            return replace(model, components=(*model.components, Rounding(step)))
    levels = [rounded_level(plane, step) for plane in stack.reshape(-1, *stack.shape[2:])]
    return reporting(NoiseModel(np.reshape(levels, stack.shape[:2]), step=step), stack)


def measure_spectra(stack: Array, white: bool, gaps: bool) -> Spectra:
    """The spectrum and each plane's level. A signal's known samples are closed up: no blank is taken for data."""
    if stack.ndim > 3:
        return image_spectrum(stack, white=white)
    rows = stack.reshape(-1, stack.shape[2])
    found = signal_spectrum(_closed_up(rows) if gaps else rows, pooled=True, white=white)
    return Spectra(found.sigma.reshape(stack.shape[:2]), found.correlation, found.doubt)


def _closed_up(rows: Array) -> Array:
    """Each row's known samples. Rows with fewer than the others are continued by their mirror image."""
    known = ~np.isnan(rows)
    counts = known.sum(1, keepdims=True)
    if not counts.any():
        return np.zeros_like(rows)
    place = np.arange(counts.max()) % np.maximum(2 * counts - 2, 1)
    index = np.cumsum(counts)[:, None] - counts + np.minimum(place, 2 * counts - 2 - place)
    return np.where(counts > 0, rows[known].take(index, mode="clip"), 0)
