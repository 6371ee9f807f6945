"""Stand-ins for missing samples, since transforms need a value everywhere."""

import numpy as np

from shrinkwave._types import Array

_SWEEPS = 2  # of averaging neighbours: more follow a slope better, and spread the noise of a gap's edge further in


def interpolate(planes: Array) -> Array:
    """A copy of (planes, *space) in which each NaN is replaced smoothly, from further away the deeper it lies in a gap.

    A plane with no sample at all becomes 0.
    """
    return _fill(planes.copy())


def interpolate_stack(stack: Array, holes: Array) -> Array:
    """A stack of shape (items, channels, *space) with the samples at these flat indices interpolated."""
    if not len(holes):
        return stack
    planes = stack.reshape(-1, *stack.shape[2:]).copy()
    planes.flat[holes] = np.nan
    touched = np.unique(holes // planes[0].size)
    if len(touched) == len(planes):
        return _fill(planes).reshape(stack.shape)
    planes[touched] = _fill(planes[touched])
    return planes.reshape(stack.shape)


def _fill(planes: Array) -> Array:
    holes = np.unravel_index(np.flatnonzero(np.isnan(planes)), planes.shape)
    if planes[0].size == 1:
        planes[holes] = 0
    elif len(holes[0]):
        planes[holes] = _fill(_halve(planes))[(holes[0], *(index // 2 for index in holes[1:]))]
        moves = [(axis, step) for axis in range(1, planes.ndim) if planes.shape[axis] > 1 for step in (-1, 1)]
        for _ in range(_SWEEPS):
            planes[holes] = sum(planes[_shifted(holes, *move, planes.shape[move[0]])] / len(moves) for move in moves)
    return planes


def _halve(planes: Array) -> Array:
    """The mean of the samples that are there in each cell of two along every axis."""
    for axis in range(1, planes.ndim):
        lines = np.moveaxis(planes, axis, 0)
        first, second = lines[::2].copy(), lines[1::2]
        paired = first[: len(second)]
        np.copyto(paired, second, where=np.isnan(paired))
        np.add(paired, second, out=paired, where=(there := ~np.isnan(second)))
        np.multiply(paired, 0.5, out=paired, where=there)
        planes = np.moveaxis(first, 0, axis)
    return planes


def _shifted(index: tuple[Array, ...], axis: int, step: int, length: int) -> tuple[Array, ...]:
    """The neighbours along an axis, mirrored at its ends."""
    moved = length - 1 - np.abs(length - 1 - np.abs(index[axis] + step))
    return (*index[:axis], moved, *index[axis + 1 :])
