"""Overlapping patches of a flattened image: where they lie, and the weighted mean of their estimates."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape

SLACK = 16
"""Zeros after a flattened image, so that a kernel can run whole vectors past the last sample."""

_MOST_TASKS = 8  # each task holds its own sums, with a margin: more tasks feed more threads, and take more memory


def flattened(components: Array) -> Array:
    """One row for each component, followed by the slack."""
    rows = np.zeros((len(components), components[0].size + SLACK), components.dtype)
    rows[:, :-SLACK] = components.reshape(len(rows), -1)
    return rows


def flat_offsets(steps: Sequence[Array], space: Shape) -> Array:
    """Where the points of a grid, given by its steps along each axis, lie in a flattened array of shape `space`."""
    offsets = np.zeros(1, np.intp)
    for along, length in zip(steps, space, strict=True):
        offsets = np.add.outer(offsets * length, along).ravel()
    return offsets


def covering(length: int, side: int, stride: int) -> Array:
    """Starts along an axis, at most `stride` apart, of patches that leave no sample out."""
    return np.append(np.arange(0, length - side, min(stride, side)), length - side)


@cache
def kaiser(side: int, taper: float) -> Array:
    """The window on a patch's estimate, which is least sure at its border."""
    return np.kaiser(side, taper)


def subtract_noise(values: Array, sum_noise: Callable[[int, int], tuple[int, Array]], count: int, batch: int) -> Array:
    """The samples less the weighted mean of `count` overlapping estimates of their noise, made in batches.

    `sum_noise(start, stop)` gives a flat position and, from there on, sums of shape (2, components, length): of the
    weighted estimates, and of their weights. Averaging the noise, not the signal, keeps bright samples exact.
    """
    totals = np.zeros((2, len(values), values[0].size + SLACK), values.dtype)
    spans = threads.spans(count, max(batch, -(-count // _MOST_TASKS)))
    for start, sums in threads.run(lambda span: sum_noise(*span), spans):
        totals[..., start : start + sums.shape[-1]] += sums
    noise, weights = totals[..., :-SLACK]
    estimate: Array = values - (noise / weights).reshape(values.shape)
    return estimate
