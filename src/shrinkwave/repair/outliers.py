"""Lone samples far outside their surroundings: cosmic rays, hot pixels, glitches.

A peak with sloping sides, an edge and a line are not outliers.
"""

import itertools
import math
from functools import cache

import numpy as np

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel, unsigned
from shrinkwave._types import Array, Shape
from shrinkwave.repair.gaps import interpolate_stack

_LEAST_HEIGHT = 5.5  # in standard deviations; it is more where a plane is large enough for noise to reach that
_CLEAR = 0.8  # the share of its height by which an outlier clears the ring of samples around it
_SHARP = 0.75  # the share of its height that it falls in one step
_OVER_ROUGHNESS, _LINE = 4.5, 20  # its height over the roughness of so many samples each way: a busy signal has none
_FRINGE = 3.0  # in standard deviations above the ring, of a sample that touches an outlier and is part of it
_SEARCHES = 3
_SPAN = 1 << 20


def find_outliers(stack: Array, level: Array, thorough: bool) -> Array:
    """The flat indices of the outliers in a finite stack, given standard deviations that broadcast against it.

    A `thorough` search looks again for those that others hid. Only it looks at complex data, one part at a time.
    """
    if np.iscomplexobj(stack):
        if not thorough:
            return np.zeros(0, np.intp)
        return np.union1d(*(find_outliers(part.copy(), level, thorough) for part in (stack.real, stack.imag)))
    found = _search(stack, level)
    for _ in range(_SEARCHES - 1 if thorough and len(found) else 0):
        found = np.union1d(found, _search(interpolate_stack(stack, found), level))
    return found


def _search(stack: Array, level: Array) -> Array:
    size = math.prod(stack.shape[2:])
    touching, ring = _neighbours(stack.shape[2:])
    if not len(ring) or size <= 2 * ring.max():
        return np.zeros(0, np.intp)
    level = np.broadcast_to(level, stack.shape if math.prod(level.shape[2:]) > 1 else stack.shape[:2] + level.shape[2:])
    rows = read_only(stack.reshape(-1, size))
    levels = read_only(np.ascontiguousarray(level, stack.dtype).reshape(len(rows), -1))
    found, height = np.zeros(rows.shape, bool), max(_LEAST_HEIGHT, math.sqrt(2 * math.log(size)) + 1)
    tasks = list(itertools.product(threads.spans(len(rows), _SPAN // size), threads.spans(size, _SPAN)))
    threads.run(lambda task: _mark(rows, levels, height, touching, ring, task, found), tasks)
    return np.flatnonzero(found)


@cache
def _neighbours(space: Shape) -> tuple[Array, Array]:
    """Flat offsets to the samples that touch one, and to a ring around those, in the plane of the two longest axes."""
    axes = [axis for axis in np.argsort(space, kind="stable")[::-1][:2] if space[axis] > 4]
    strides = [math.prod(space[axis + 1 :]) for axis in axes]
    reach = 2 if len(axes) > 1 else 5
    steps = list(itertools.product(range(-reach, reach + 1), repeat=len(axes)))
    offsets, distance = np.array([np.dot(step, strides) for step in steps], np.intp), np.abs(steps).max(1, initial=0)
    return offsets[distance == 1], offsets[distance > 1]


@jitable
def _beside(y: Array, i: int, offset: int) -> float:
    """A neighbour, or the opposite one where it would lie outside."""
    return float(y[unsigned(i + offset if 0 <= i + offset < len(y) else i - offset)])


@jitable
def _roughness(y: Array, i: int, step: int) -> float:
    """The standard deviation of white noise that is as rough as the line of samples on either side."""
    total, count = 0.0, 0
    for place in range(-_LINE, _LINE + 1):
        j = i + place * step
        if abs(place) > 3 and step <= j < len(y) - step:
            total += abs(y[j - step] - 2 * y[j] + y[j + step])
            count += 1
    return total / max(count, 1) / 1.95


@jitable
def _judge(y: Array, i: int, sign: float, least: float, sigma: float, touching: Array, ring: Array, out: Array) -> None:
    """Mark a sample and its fringe if it stands out in the direction of `sign` by more than `least`."""
    value = sign * y[i]
    # The second highest and lowest bound the ring, so that one more outlier in it hides nothing.
    highest, high, low, lowest = -1e308, -1e308, 1e308, 1e308
    for offset in ring:
        near = sign * _beside(y, i, offset)
        high, highest = max(high, min(near, highest)), max(highest, near)
        low, lowest = min(low, max(near, lowest)), min(lowest, near)
        if high > value - _CLEAR * least:
            return
    height, fall, rise = value - (high + low) / 2, 0.0, 0.0
    for offset in touching:
        near = sign * _beside(y, i, offset)
        fall, rise = max(fall, value - near), max(rise, near - value)
    sharp = value - high > _CLEAR * height and fall > _SHARP * height and rise < height / 2
    if sharp and height > max(least, _OVER_ROUGHNESS * _roughness(y, i, touching[len(touching) // 2])):
        out[i] = True
        for offset in touching:
            if 0 <= i + offset < len(y) and sign * y[i + offset] > high + _FRINGE * sigma:
                out[i + offset] = True


@kernel
def _mark(
    rows: Array, levels: Array, height: float, touching: Array, ring: Array, task: tuple[Shape, Shape], found: Array
) -> None:
    (first, last), (start, stop) = task
    step, varies = ring[len(ring) // 2], levels.shape[1] > 1
    for row in range(first, last):
        y, sigmas = rows[row], levels[row]
        for i in range(start, stop):
            sigma = sigmas[unsigned(i * varies)]
            before, after = y[unsigned(i)] - _beside(y, i, -step), y[unsigned(i)] - _beside(y, i, step)
            if max(abs(before), abs(after)) > _CLEAR * height * sigma > 0:
                _judge(y, i, 1.0 if before + after > 0 else -1.0, height * sigma, sigma, touching, ring, found[row])
