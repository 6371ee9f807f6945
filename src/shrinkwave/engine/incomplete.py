"""Shrinkage of samples that do not fill an even grid: blanks, and uneven positions.

The known samples are put into an estimate on the grid, that is denoised, and so on with a falling level. This is
iterative thresholding for inpainting (Guleryuz, 2006; Elad et al., 2005).
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.engine.channels import apply_where_noisy
from shrinkwave.methods.automatic import Automatic, Joint, quicker
from shrinkwave.methods.base import Method, Outcome
from shrinkwave.noise import NoiseField
from shrinkwave.repair.gaps import interpolate_stack, whittaker
from shrinkwave.repair.positions import Grid, Stretch

# See tuning/uneven.py.
ROUNDS = 8  # if nearly all cells are empty
FIRST_LEVEL = 2.2  # in the first round, over that of the last
DENSITY_POWER = 0.25  # the level falls with the share of cells that have a sample, to this power
MOMENTUM = 0.5
LINEAR_SHARE = 0.2  # of the linear smoother in the result, if nearly all cells are empty

_MOST_RESTARTS = 6
_MOST_REMOVED = 1.5  # times the noise's variance: more is signal that the grid could not hold
_FEW_BLANKS = 0.1  # up to this share, interpolation is as good a start as a smoother


def shrink_stretches(method: Method, stack: Array, noise: NoiseField, stretches: tuple[Stretch, ...]) -> Outcome:
    """Denoise each stretch of a stack of signals by itself. Even stretches of one length go together, as a batch."""
    batches = defaultdict(list)
    for span, cells in stretches:
        key = ("length", span.stop - span.start) if cells is None else ("alone", span.start)
        batches[key].append(Stretch(span, cells))
    estimate = np.empty_like(stack)

    def work(group: list[Stretch]) -> Outcome:
        spans = [stretch.span for stretch in group]
        levels = [noise[:, :, span].level for span in spans]
        level = np.concatenate([np.broadcast_to(each, (len(stack), *each.shape[1:])) for each in levels])
        pieces = np.concatenate([stack[..., span] for span in spans])
        outcome = shrink_incomplete(method, pieces, replace(noise, level=level), group[0].cells, explain=True)
        for span, piece in zip(spans, np.split(outcome.estimate, len(spans)), strict=True):
            estimate[..., span] = piece
        return outcome

    longest = max(threads.run(work, list(batches.values())), key=lambda outcome: outcome.estimate.size)
    return replace(longest, estimate=estimate, bands=longest.bands if len(stretches) == 1 else [])


def shrink_incomplete(method: Method, stack: Array, noise: NoiseField, cells: Array | None, explain: bool) -> Outcome:
    """Denoise a stack that may hold NaN, whose samples lie at these `cells` of a grid or are the grid."""
    known = ~np.isnan(stack)
    if cells is None and known.all():
        return apply_where_noisy(method, stack, noise, explain)
    if cells is None:
        return _inpaint(method, stack, noise, explain, lambda _: stack)
    # A cell holds the weighted mean of its samples, and so has less noise than each.
    grid, unit = Grid(cells), noise.level.max(axis=-1, keepdims=True)
    relative = np.divide(noise.level, unit, out=np.ones(noise.level.shape), where=unit > 0)
    weights = known / np.maximum(relative, 1e-6) ** 2
    totals = grid.sums(weights)
    variances = 1 / np.where(totals > 0, totals, np.nan)
    level = unit * interpolate_stack(np.sqrt(variances))

    def means(estimate: Array) -> Array:
        """What each cell's samples say of its centre, given the slope that the estimate has there."""
        missed = grid.sums(weights * np.where(known, stack - grid.read(estimate), 0)) * variances
        return (estimate + missed).astype(stack.dtype)

    start = means(np.zeros(totals.shape, stack.dtype))
    even = bool((level == level[..., :1]).all())
    outcome = _inpaint(method, start, replace(noise, level=level[..., :1] if even else level), explain, means)
    estimate = np.where(known & (noise.level == 0), stack, grid.read(outcome.estimate))
    if isinstance(method, Automatic | Joint):  # the grid's own error must not leave a clean signal worse than it was
        removed = np.where(known, stack - estimate, 0)
        estimate += removed * (1 - _MOST_REMOVED / np.maximum(_mean_square(removed, noise.level, known), _MOST_REMOVED))
    return replace(outcome, estimate=estimate)


def _inpaint(method: Method, stack: Array, noise: NoiseField, explain: bool, data: Callable[[Array], Array]) -> Outcome:
    """Denoise a grid with NaN in its empty cells. `data` gives the others, and is told the estimate so far."""
    holes = np.isnan(stack)
    density = _density(holes)
    smoothed = stack.ndim == 3 and stack.shape[2] > 2 and density < 1 - _FEW_BLANKS
    estimate = previous = start = _linear_start(stack, noise.level, data) if smoothed else interpolate_stack(stack)
    rounds = 1 + max(int(holes.any()), ceil(ROUNDS * (1 - density) - 0.5))
    for left in reversed(range(rounds)):  # the rounds that are left after this one
        guess = estimate + MOMENTUM * (estimate - previous) if 0 < left < rounds - 2 else estimate
        filled = np.where(holes, guess, data(guess))
        factor = density**DENSITY_POWER * FIRST_LEVEL ** (left / ROUNDS)
        field = replace(noise, level=noise.level * factor)
        outcome = apply_where_noisy(quicker(method) if left else method, filled, field, explain and not left)
        previous, estimate = estimate, outcome.estimate
    if smoothed:  # a smoother that differs by more than the noise has missed the signal, and counts for less
        change = (start - estimate) * (noise.level > 0)
        estimate += LINEAR_SHARE * (1 - density) * change / np.maximum(_mean_square(change, noise.level, ~holes), 1)
    return outcome


def _linear_start(stack: Array, level: Array, data: Callable[[Array], Array]) -> Array:
    """Whittaker's smoother of the grid. On a steep signal the cells' values depend on it, so it is repeated."""
    known = ~np.isnan(stack)
    start = whittaker(interpolate_stack(stack), known, level)
    for _ in range(_MOST_RESTARTS):
        previous, stack = stack, data(start)
        if _mean_square(stack - previous, level, known).max() <= 1:
            break
        start = whittaker(np.where(known, stack, start), known, level)
    return start


def _mean_square(change: Array, level: Array, known: Array) -> Array:
    """Of each row's known samples, in units of their noise."""
    with np.errstate(over="ignore"):
        squares = np.square(np.abs(change) / np.where(level > 0, level, np.inf)) / (1 + np.iscomplexobj(change))
        return np.asarray(squares.sum(-1, where=known, keepdims=True) / np.maximum(known.sum(-1, keepdims=True), 1))


def _density(holes: Array) -> float:
    """The share of known samples near a known sample. A long gap lowers it little."""
    lines = ~np.moveaxis(holes, 2 + int(np.argmax(holes.shape[2:])), 0)
    lags = range(1, min(17, len(lines)))
    pairs = sum(np.count_nonzero(lines[lag:] & lines[:-lag]) for lag in lags)
    return (pairs + 1) / (sum(np.count_nonzero(lines[lag:]) for lag in lags) + 1)
