"""Data cut off at the ends of an instrument's range, and regions that are exactly flat."""

import math
from statistics import NormalDist

import numpy as np

from shrinkwave._types import Array

NO_LIMITS = (-math.inf, math.inf)

_LEAST_PILE = 0.002  # the share of samples at an extreme value that shows clipping
_MOST_GAP = 0.07  # the share of the range between that value and the next
_FLAT_SIDES = (16, 4, 3)  # by number of axes, the side of a box of equal samples that noise would not leave
_DEPTHS = np.linspace(0, 3.5, 36)  # of a true value inside a limit, in standard deviations
_CLIPPED_MEANS = [z * NormalDist().cdf(z) + NormalDist().pdf(z) for z in _DEPTHS]


def find_limits(sample: Array) -> tuple[float, float]:
    """The lowest and highest value if samples pile up there, and infinity if not."""
    limits, ends = list(NO_LIMITS), (np.fmin.reduce(sample, axis=None), np.fmax.reduce(sample, axis=None))
    for side, (limit, extreme) in enumerate(zip(ends, (np.fmin, np.fmax), strict=True)):
        pile = np.count_nonzero(sample == limit)
        if max(_LEAST_PILE * sample.size, 12) <= pile < sample.size:
            following = extreme.reduce(sample[sample != limit])
            reached = abs(following - limit) < _MOST_GAP * (ends[1] - ends[0])  # a flat background is not
            if reached and pile > 2 * np.count_nonzero(sample == following):
                limits[side] = float(limit)
    return limits[0], limits[1]


def unclip(estimate: Array, stack: Array, level: Array | None, limits: tuple[float, float]) -> bool:
    """Keep an estimate within those limits that the data respects, in place, and say whether there are any.

    Clipping pulls the mean of Gaussian noise towards the middle. Given its `level`, that is undone.
    """
    clipped = False
    for limit, inward, within, extreme in ((limits[0], 1, np.maximum, np.fmin), (limits[1], -1, np.minimum, np.fmax)):
        if math.isinf(limit) or np.iscomplexobj(stack) or inward * extreme.reduce(stack, axis=None) < inward * limit:
            continue
        clipped = True
        within(estimate, limit, out=estimate)
        if level is not None:
            reach = limit + inward * _DEPTHS[-1] * level
            near = estimate < reach if inward > 0 else estimate > reach
            sigma = inward * np.broadcast_to(level, estimate.shape)[near]
            estimate[near] = limit + sigma * np.interp((estimate[near] - limit) / sigma, _CLIPPED_MEANS, _DEPTHS)
    return clipped


def flat_regions(stack: Array) -> Array | None:
    """Where a stack of shape (items, channels, *space) is exactly constant, or None if it is nowhere."""
    axes = [axis for axis in range(stack.ndim - 1, 1, -1) if stack.shape[axis] > 2]
    side = _FLAT_SIDES[min(len(axes), 3) - 1]
    if not axes or min(stack.shape[axis] for axis in axes) < side:
        return None
    corners = np.ones((1,) * stack.ndim, bool)
    for axis in axes:
        lines = np.moveaxis(stack, axis, 0)
        flat = lines[1:] == lines[:-1]
        if not flat.any():
            return None
        if corners.size > 1:
            flat &= np.moveaxis(corners, axis, 0)[1:] & np.moveaxis(corners, axis, 0)[:-1]
        corners = np.moveaxis(_runs(flat, side - 1), 0, axis)
        stack = np.moveaxis(lines[: 1 - side], 0, axis)
    if not corners.any():
        return None
    for axis in axes:
        outside = np.pad(
            np.moveaxis(~corners, axis, 0), [(side - 1, side - 1)] + [(0, 0)] * (stack.ndim - 1), constant_values=True
        )
        corners = ~np.moveaxis(_runs(outside, side), 0, axis)
    return corners


def _runs(flags: Array, length: int) -> Array:
    """Where `length` flags in a row begin along the first axis."""
    covered = 1
    while covered < length:
        shift = min(covered, length - covered)
        flags, covered = flags[shift:] & flags[:-shift], covered + shift
    return flags
