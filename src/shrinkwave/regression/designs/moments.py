"""Weighted means and standard deviations of dense columns, in any units."""

from typing import NamedTuple

import numpy as np

from shrinkwave._arrays import read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array

_TASK = 1 << 20  # elements: enough to pay for a thread
_SAFE_OFFSET = 1e3  # a mean of this many deviations costs three digits when it is taken out after a product

SAFE_SIZE = 1e80
"""Values within this factor of 1 can be squared."""
CONSTANT = 1e-15
"""A column that varies by less than this share of its mean is constant."""


class Conditioned(NamedTuple):
    """`values * unit + origin` are the original columns, and `values` have this `mean` and `deviation`."""

    values: Array
    mean: Array
    deviation: Array
    unit: Array | float
    origin: Array | float

    def user_moments(self) -> tuple[Array, Array]:
        """The original columns' means and standard deviations."""
        return self.mean * self.unit + self.origin, self.deviation * self.unit


def condition(values: Array, weights: Array, centred: bool) -> Conditioned:
    """Find the columns' moments. They are copied only if their size or their offset would cost accuracy."""
    unit: Array | float = 1.0
    origin: Array | float = 0.0
    mean, deviation = _moments(values, weights, centred)
    if _is_extreme(values, deviation):
        require_finite(values, "X")
        values = np.where(weights[:, None] > 0, values, 0.0)
        unit = np.ldexp(0.5, np.frexp(_peaks(values))[1])  # a power of two rounds nothing
        values /= unit
        mean, deviation = _moments(values, weights, centred)
    deviation = np.where(deviation > CONSTANT * abs(mean), deviation, 0.0)
    if ((abs(mean) > _SAFE_OFFSET * deviation) & (deviation > 0)).any():
        values, origin = values - mean, mean * unit
        mean = weights @ values
    return Conditioned(values, mean, deviation, unit, origin)


def require_finite(values: Array, name: str) -> None:
    """Refuse NaN and infinity."""
    flat = values.ravel(order="K")
    with np.errstate(over="ignore", invalid="ignore"):
        suspect = not np.isfinite(flat @ flat)  # one quick pass, which overflow can fail but no NaN can get by
    if suspect and not np.isfinite(flat).all():
        cause = "NaN" if np.isnan(flat).any() else "infinity"
        raise ValueError(f"{name} contains {cause}. Drop those rows, or fill them in.")


def _is_extreme(values: Array, deviation: Array) -> bool:
    """Whether squares may have overflowed, or have vanished in a column that is not simply constant."""
    if not deviation.max() < SAFE_SIZE or deviation.min() >= 1 / SAFE_SIZE:
        return not deviation.max() < SAFE_SIZE
    peaks = _peaks(values[:, deviation < 1 / SAFE_SIZE])
    return bool(((peaks > 0) & (peaks < 1e20 / SAFE_SIZE)).any())


def _peaks(values: Array) -> Array:
    peaks: Array = np.maximum(values.max(axis=0), -values.min(axis=0))
    return peaks


@kernel
def _add_powers(
    lines: Array, by_column: bool, weights: Array, pivot: Array, start: int, stop: int, sums: Array
) -> None:
    """The weighted sums of the gaps from `pivot`, and of their squares. `lines` holds a column or a row in each row."""
    if by_column:
        for j in range(start, stop):
            first, second = 0.0, 0.0
            for i in range(weights.size):
                gap = lines[j, i] - pivot[j]
                first, second = first + weights[i] * gap, second + weights[i] * gap * gap
            sums[0, j], sums[1, j] = first, second
    else:
        for i in range(weights.size):
            weight = weights[i]
            for j in range(unsigned(start), unsigned(stop)):
                gap = lines[i, j] - pivot[j]
                sums[0, j] += weight * gap
                sums[1, j] += weight * gap * gap


def _moments(values: Array, weights: Array, centred: bool) -> tuple[Array, Array]:
    # Measured from one of its own values, a column loses no digits in one pass, and a constant one is exactly 0.
    (n, p), by_column = values.shape, values.flags.f_contiguous
    pivot, sums = values[weights.argmax()] * centred, np.full((2, p), 0.0)
    lines = read_only(values.T if by_column else values)
    threads.run(
        lambda span: _add_powers(lines, by_column, weights, pivot, *span, sums),
        threads.spans(p, max(1 if by_column else 512, _TASK // n)),
    )
    with np.errstate(over="ignore", invalid="ignore"):
        shift = sums[0] * centred
        return pivot + shift, np.sqrt(np.maximum(sums[1] - shift**2, 0.0))
