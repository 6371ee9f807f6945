"""The exponential and the logarithm as polynomials, which vectorise in a kernel's loop where the library's do not."""

import math

import numpy as np

from shrinkwave._native.compile import inlined

_EXP = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ARTANH = tuple(2 / power for power in range(21, 0, -2))
_LN2 = math.log(2)
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp(x: float) -> float:
    """`e^x`, for x held between −700 and 700."""
    x = min(max(x, -700.0), 700.0)
    twos = np.rint(x * (1 / _LN2))
    rest, total = x - twos * _LN2, 0.0
    for coefficient in _EXP:
        total = total * rest + coefficient
    return float(total * np.int64((np.int32(twos) + 1023) << 52).view(np.float64))


@inlined
def log(x: float) -> float:
    """`ln x`, for a positive x that is neither infinite nor subnormal."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> 52
    rest = np.int64(bits - (twos << 52)).view(np.float64)
    ratio, total = (rest - 1.0) / (rest + 1.0), 0.0
    for coefficient in _ARTANH:
        total = total * (ratio * ratio) + coefficient
    return float(total * ratio + np.int32(twos) * _LN2)
