"""Apply a scalar formula to arrays."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_floating, read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array

_TASK = 1 << 19  # elements: enough to pay for a thread


def evaluate(
    formula: Callable[[float, float, float], float], u: ArrayLike, threshold: ArrayLike, shape: float, *, odd: bool
) -> Array:
    """`formula(|u|, threshold, shape)`, times the sign or phase of `u` if `odd`. NaN and a mask stay."""
    values, levels = _broadcast(as_floating(u, "The input"), threshold)
    extent, flat = values.shape, read_only(values.ravel())
    out = np.empty(flat.size, flat.dtype if odd else flat.real.dtype)
    apply = _kernel(formula, odd)

    def work(span: tuple[int, int]) -> None:
        part = slice(*span)
        level = levels if levels.size == 1 else levels[part]
        apply(flat[part], level, shape, out[part])
        if not np.isfinite(flat[part]).all():
            infinite = np.isinf(flat[part])
            if odd:
                out[part][infinite] = flat[part][infinite]
            else:
                apply(read_only(np.where(infinite, np.finfo(flat.dtype).max, flat[part])), level, shape, out[part])
            out[part][np.isnan(flat[part])] = np.nan

    threads.run(work, threads.spans(flat.size, _TASK))
    result: Array = out.reshape(extent)[()]
    if type(u) is not np.ndarray and isinstance(u, np.ma.MaskedArray):
        return np.ma.array(result, mask=np.ma.getmaskarray(u) | np.zeros(extent, bool))
    return result


def _broadcast(values: Array, threshold: ArrayLike) -> tuple[Array, Array]:
    """The values in the common shape, and the thresholds flat: one for each value, or one for all."""
    if isinstance(threshold, float | int) and 0 <= threshold < math.inf:
        return values, np.array([threshold], np.float64)
    levels = as_floating(threshold, "threshold")
    if levels.dtype.kind == "c" or not (levels >= 0).all():
        raise ValueError(f"threshold must be real and at least 0, and it is {levels.min()}.")
    try:
        extent = np.broadcast_shapes(values.shape, levels.shape)
    except ValueError:
        raise ValueError(f"threshold has shape {levels.shape}, which does not broadcast to {values.shape}.") from None
    levels = np.minimum(levels, np.finfo(np.float64).max, dtype=np.float64)
    return np.broadcast_to(values, extent), (levels if levels.size == 1 else np.broadcast_to(levels, extent)).flatten()


@jitable
def modulus(u: complex) -> float:
    """`abs(u)`, in a form that vectorises for complex numbers and cannot overflow.

    It is in double precision, because single precision divides by a quick reciprocal that fails on subnormal numbers.
    """
    real, imaginary = abs(np.float64(u.real)), abs(np.float64(u.imag))
    if u.imag == 0:
        return real
    large, small = max(real, imaginary), min(real, imaginary)
    return large * math.sqrt(1.0 + (small / large) ** 2)


@jitable
def rephase(u: complex, magnitude: float) -> complex:
    """The number of this magnitude with the sign or phase of `u`."""
    if u.imag == 0:
        return -magnitude if u.real < 0 else magnitude
    return u * (magnitude / modulus(u))


@cache
def _kernel(formula: Callable[[float, float, float], float], odd: bool) -> Callable[[Array, Array, float, Array], None]:
    jitable(formula)
    finish = jitable(rephase if odd else _unsigned)

    def apply(values: Array, levels: Array, shape: float, out: Array) -> None:
        if levels.size == 1:
            level = levels[0]
            for i in range(values.size):
                out[i] = finish(values[i], formula(modulus(values[i]), level, shape))
        else:
            for i in range(values.size):
                out[i] = finish(values[i], formula(modulus(values[i]), levels[i], shape))

    return kernel(apply)


def _unsigned(u: complex, magnitude: float) -> float:
    return magnitude
