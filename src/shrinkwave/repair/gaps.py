"""Stand-ins for missing samples, since transforms need a value everywhere."""

import numpy as np

from shrinkwave._types import Array

_SWEEPS = 2  # of averaging neighbours: more follow a slope better, and spread the noise of a gap's edge further in
_PENALTIES = np.geomspace(0.03, 1e6, 16)
_TRIED = 1 << 14  # samples on which the penalty is chosen


def interpolate(planes: Array) -> Array:
    """A copy of (planes, *space) in which each NaN is replaced smoothly, from further away the deeper it lies in a gap.

    A plane with no sample at all becomes 0.
    """
    return _fill(planes.copy())


def interpolate_stack(stack: Array) -> Array:
    """`interpolate` for a stack of shape (items, channels, *space)."""
    return interpolate(stack.reshape(-1, *stack.shape[2:])).reshape(stack.shape)


def interpolate_at(stack: Array, holes: Array) -> Array:
    """A stack with the samples at these flat indices interpolated. NaN stays."""
    if not len(holes):
        return stack
    size = stack[0, 0].size
    touched, among = np.unique(holes // size, return_inverse=True)
    planes, within = stack.reshape(-1, *stack.shape[2:])[touched], among * size + holes % size
    planes.flat[within] = np.nan
    values = _fill(planes).flat[within]
    del planes  # it may be as large as the copy
    mended = stack.copy()
    mended.flat[holes] = values
    return mended


def whittaker(rows: Array, known: Array, level: Array) -> Array:
    """Whittaker's smoother of the `known` samples along the last axis (Eilers, 2003), with its penalty by SURE.

    `rows` is finite, and `level` broadcasts against it. All rows share one penalty, in units of their noise.
    """
    length, unit = rows.shape[-1], np.maximum(level.mean(axis=-1, keepdims=True), np.finfo(float).tiny)
    origin = rows[..., :1]
    with np.errstate(over="ignore"):
        values = np.clip(np.divide(rows - origin, unit).view(float), -1e100, 1e100).view(np.result_type(rows, float))
    # The slight weight of the unknown samples holds a long gap near its interpolation.
    weights = (known / np.maximum(level / unit, 1e-3) ** 2 + 1e-7).reshape(-1, length)
    values = values.reshape(-1, length)
    some = np.s_[:: 1 + values.size // _TRIED, max(0, (length - _TRIED) // 2) : (length + _TRIED) // 2]
    y, w = values[some], weights[some]
    probe = np.random.default_rng(0).choice([-1.0, 1.0], y.shape) / np.sqrt(w) * (w > 1e-6)

    def sure(penalty: float) -> float:
        fitted, response = _penalised(np.stack([y, probe]), w, penalty)
        return float(np.sum(w * (np.abs(y - fitted) ** 2 / (1 + np.iscomplexobj(y)) + 2 * probe * response.real)))

    smooth = _penalised(values[None], weights, min(_PENALTIES, key=sure)).reshape(rows.shape)
    return np.asarray(origin + unit * smooth, rows.dtype)


def _penalised(values: Array, weights: Array, penalty: float) -> Array:
    """Minimise `Σ weights · (x − values)² + penalty · Σ (second difference of x)²` in each row of each of `values`."""
    from scipy.linalg import solveh_banded

    bends = np.full(weights.shape[1] - 2, penalty)
    bands = np.array([np.convolve(bends, taps) for taps in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands = np.tile(bands, len(weights))
    bands[0] += weights.ravel()
    solved = solveh_banded(bands, (values * weights).reshape(len(values), -1).T, lower=True, check_finite=False)
    return np.asarray(solved.T.reshape(values.shape))


def _fill(planes: Array) -> Array:
    """In place: each hole starts from a filled copy of half the size, and is then averaged with its neighbours."""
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
