"""What white noise does to the singular values of a matrix, and how to shrink them.

The matrix has unit noise and `ratio` times as many rows as columns. A `power` is a squared singular value over the
number of columns, so that those of pure noise reach `(1 + √ratio)²` (Marchenko and Pastur, 1967).
"""

import math

import numpy as np

from shrinkwave._types import Array


def spike(powers: Array, ratio: float) -> tuple[Array, Array, Array]:
    """For each component: the signal's power, that of the noise in its row, and the factor that undoes its swelling.

    Noise swells a singular value and tilts its vectors (Benaych-Georges and Nadakuditi, 2012).
    """
    above = powers > (1 + ratio**0.5) ** 2
    excess = np.where(above, powers - 1 - ratio, 2 * ratio**0.5)
    signal = excess * (1 + np.sqrt(np.maximum(1 - 4 * ratio / excess**2, 0))) / 2
    tilt = (1 / signal + ratio / signal**2) / (1 + 1 / signal)
    return signal * above, np.maximum(powers * np.where(above, tilt, 1), 1), signal / (signal + ratio) * above


def optimal(values: Array, rows: int, columns: int) -> tuple[Array, Array]:
    """Gavish and Donoho's (2017) shrunk singular values for squared error, and their slopes."""
    edge, inner = rows**0.5 + columns**0.5, rows**0.5 - columns**0.5
    above = values > edge
    safe = np.where(above, values, 2 * edge)
    outer, under = (edge / safe) ** 2, (inner / safe) ** 2
    gain = np.sqrt((1 - outer) * (1 - under))
    return safe * gain * above, (1 - outer * under) / gain * above


def optimal_hard_threshold(rows: int, columns: int) -> float:
    """Gavish and Donoho's (2014) threshold for the hard rule, which is 4/√3 · √rows for a square matrix."""
    total = rows + columns
    return math.sqrt(2 * total + 8 * rows * columns / (total + math.sqrt(total**2 + 12 * rows * columns)))


def degrees_of_freedom(values: Array, shrunk: Array, slopes: Array, longer: int, parts: int) -> Array:
    """The divergence of shrinking singular values (Candès, Sing-Long and Trzasko, 2013), along the last axis.

    `longer` is the matrix's longer side, and `parts` is 2 if it is complex.
    """
    gaps = np.subtract.outer(values**2, values**2)
    repulsion = np.divide(1, gaps, out=np.zeros_like(gaps), where=gaps != 0).sum(axis=1)
    gains = shrunk / np.maximum(values, np.finfo(float).tiny)
    terms = slopes + (parts * (longer - len(values) + 1) - 1) * gains + 2 * parts * values * shrunk * repulsion
    dof: Array = terms.sum(axis=-1)
    return dof


def median_power(ratio: float) -> float:
    """The median of the powers of pure noise, for a `ratio` of at most 1."""
    angles = (np.arange(2048) + 0.5) * np.pi / 2048
    powers = 1 + ratio - 2 * ratio**0.5 * np.cos(angles)
    density = np.sin(angles) ** 2 / powers
    return float(np.interp(density.sum() / 2, np.cumsum(density) - density / 2, powers))
