"""Lone samples far outside their surroundings: cosmic rays, hot pixels, glitches.

A peak with sloping sides, a star, an edge and a line are not outliers.
"""

import itertools
import math
from functools import cache

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.repair.gaps import interpolate_at

_LEAST_HEIGHT = 5.5  # in standard deviations; it is more where a plane is large enough for noise to reach that
_CLEAR = 0.8  # the share of its height by which an outlier clears the ring of samples around it
_SHARP = 0.75  # the share of its height that it falls in one step
_WINGS = 0.04  # the share of its height that a star still has on its fainter sides
_OVER_ROUGHNESS, _LINE = 4.5, 20  # its height over the roughness of so many samples each way: a busy signal has none
_FRINGE = 3.0  # in standard deviations above the ring, of a sample that touches an outlier and is part of it
_MEAN_BEND = 1.95  # the mean size of a second difference of unit noise
_WIDEST_GLITCH = 16  # samples
_SEARCHES = 3
_SPAN = 1 << 17


def find_outliers(stack: Array, level: Array, thorough: bool) -> Array:
    """The flat indices of the outliers in a finite stack, given standard deviations that broadcast against it.

    A `thorough` search also finds those that others hid, a signal's flat-topped glitches, and those of complex data.
    """
    if np.iscomplexobj(stack):
        if not thorough:
            return np.zeros(0, np.intp)
        return np.union1d(*(find_outliers(part.copy(), level, thorough) for part in (stack.real, stack.imag)))
    found = _spikes(stack, level)
    if thorough and stack.ndim == 3:
        found = np.union1d(found, _glitches(stack, level))
    for _ in range(_SEARCHES - 1 if thorough and len(found) else 0):
        found = np.union1d(found, _spikes(interpolate_at(stack, found), level))
    return found


def _spikes(stack: Array, level: Array) -> Array:
    """Spikes in the plane of the two longest space axes, or along the only one."""
    axes = [axis for axis in sorted(range(2, stack.ndim), key=stack.shape.__getitem__)[-2:] if stack.shape[axis] > 4]
    if not axes or stack.shape[axes[-1]] <= 10:
        return np.zeros(0, np.intp)
    least = max(_LEAST_HEIGHT, math.sqrt(2 * math.log(stack[0, 0].size)) + 1)
    strides = np.array([math.prod(stack.shape[axis + 1 :]) for axis in axes])
    values, sigmas = stack.reshape(-1), np.broadcast_to(level, stack.shape)
    lowest = level.min(where=level > 0, initial=np.inf)

    def search(span: tuple[int, int]) -> Array:
        at = _suspects(values, span, strides[-1] * (2 if len(axes) > 1 else 3), _CLEAR * least * lowest)
        if not len(at):
            return at
        places = np.unravel_index(at, stack.shape)
        return _judge(
            values, at, [places[axis] for axis in axes], np.take(stack.shape, axes), strides, sigmas[places], least
        )

    found = np.concatenate(threads.run(search, threads.spans(stack.size, _SPAN)))
    return np.unique(found) if len(found) else found


def _suspects(values: Array, span: tuple[int, int], step: int, least: float) -> Array:
    """A quick sieve for the samples that differ by more than `least` from one that is `step` away."""
    start, stop = max(span[0] - step, 0), min(span[1], len(values) - step)
    jumps = np.flatnonzero(np.abs(values[start + step : stop + step] - values[start:stop]) > least) + start
    at = np.concatenate([jumps, jumps + step])
    return at[(at >= span[0]) & (at < span[1])]


def _judge(
    values: Array, at: Array, places: list[Array], lengths: Array, strides: Array, sigma: Array, least: float
) -> Array:
    """Those suspects that are outliers, and their fringes."""

    def around(chosen: Array, steps: Array) -> Array:
        """The flat indices of neighbours, with the opposite one for each that would lie outside."""
        index = at[chosen, None]
        for place, length, stride, step in zip(places, lengths, strides, steps.T, strict=True):
            moved = place[chosen, None] + step
            index = index + stride * np.where((moved >= 0) & (moved < length), step, -step)
        return index % len(values)

    touching, ring, beside = _neighbours(len(places))
    # Most suspects fail to stand out from four samples of the ring. `sign` turns the dips among the rest into peaks.
    chosen = np.flatnonzero(sigma > 0)
    rises = values[at[chosen], None] - values[around(chosen, beside)]
    sign = np.sign(rises.sum(axis=1, keepdims=True))
    stands = ((sign * rises > _CLEAR * least * sigma[chosen, None]).sum(axis=1) >= len(beside) - 1).nonzero()[0]
    if not len(stands):
        return at[:0]
    chosen, sign = chosen[stands], sign[stands]
    value, sigma = sign[:, 0] * values[at[chosen]], sigma[chosen]
    # The second highest and lowest bound the ring, so that one more outlier in it hides nothing.
    low, high = np.sort(sign * values[around(chosen, ring)])[:, [1, -2]].T
    fringe = around(chosen, touching)
    near, base = sign * values[fringe], low / 2 + high / 2
    height = value - base
    sharp = (value - high > _CLEAR * height) & (value - near.min(axis=1) > _SHARP * height)
    sharp &= (near.max(axis=1) - value < height / 2) & (height > least * sigma)
    if len(places) > 1:  # a star has wings on all four sides
        sides = np.sort(near[:, np.abs(touching).sum(axis=1) == 1])
        sharp &= sides[:, :2].mean(axis=1) - base < _WINGS * height + sigma / 2
    # The roughness along a line through the suspect, without the part that it bends itself.
    steps = np.zeros((2 * _LINE + 1, len(places)), np.intp)
    steps[:, -1] = np.arange(-_LINE, _LINE + 1)
    bends = np.abs(np.diff(values[around(chosen[sharp], np.clip(steps, -(lengths // 2), lengths // 2))], 2))
    roughness = np.delete(bends, range(_LINE - 4, _LINE + 3), axis=1).mean(axis=1) / _MEAN_BEND
    sharp[sharp] = height[sharp] > _OVER_ROUGHNESS * roughness
    return np.append(at[chosen[sharp]], fringe[sharp[:, None] & (near > (high + _FRINGE * sigma)[:, None])])


@cache
def _neighbours(axes: int) -> tuple[Array, Array, Array]:
    """Steps to the samples that touch one, to a ring around those, and to four of the ring that are looked at first."""
    reach = 2 if axes > 1 else 5
    steps = np.array(list(itertools.product(range(-reach, reach + 1), repeat=axes)))
    distance = np.abs(steps).max(axis=1)
    beside = [[0, 2], [0, -2], [2, 0], [-2, 0]] if axes > 1 else [[3], [-3], [5], [-5]]
    return steps[distance == 1], steps[distance > 1], np.array(beside)


def _glitches(stack: Array, level: Array) -> Array:
    """Short stretches that a signal jumps to and straight back from, with no other such jump nearby."""
    length = stack.shape[-1]
    steps = np.diff(stack, prepend=stack[..., :1])
    jumps = np.flatnonzero((np.abs(steps) > _LEAST_HEIGHT * math.sqrt(2) * level) & (level > 0))
    spaces = np.diff(jumps, prepend=-stack.size, append=2 * stack.size)
    up, down, width = steps.flat[jumps[:-1]], steps.flat[jumps[1:]], spaces[1:-1]
    lone = np.minimum(spaces[:-2], spaces[2:]) > _LINE + 4 * width
    back = (np.abs(up + down) < (1 - _SHARP) * np.abs(up - down)) & (jumps[:-1] // length == jumps[1:] // length)
    starts = np.flatnonzero(lone & back & (width > 2) & (width <= _WIDEST_GLITCH))
    return np.concatenate([jumps[:0], *(np.arange(jumps[start], jumps[start + 1]) for start in starts)])
