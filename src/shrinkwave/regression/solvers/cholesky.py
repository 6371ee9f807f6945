"""A Cholesky factor that follows the active columns as they come and go."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shrinkwave._native.compile import jitable, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.penalties.calculus import is_free

STALE = 1e300
"""The recorded bend of a slot whose row of the factor is no longer valid."""

_LEAST_LIFT = 1e-12  # above the Gram matrix's rounding, and small enough to leave a true pivot alone
_DRIFT = 0.1  # of the least pivot: a looser factor is remade less often, and gives poorer steps


class Factor(NamedTuple):
    """`upper.T @ upper` is the Gram matrix of the slots `order[: size[0]]`, with `bends + lifts` on its diagonal.

    `bends` and `lifts` go by slot. A lift makes the matrix positive where columns are dependent or a penalty
    curves down more than the loss curves up, so that a solve always points downhill. Every row has a little:
    otherwise rounding makes a singular matrix indefinite, and the steps along its null space double without end.
    """

    upper: Array
    order: Array
    size: Array
    held: Array
    bends: Array
    lifts: Array

    @classmethod
    def empty(cls, room: int) -> "Factor":
        counts = np.zeros(room, np.intp), np.zeros(1, np.intp), np.zeros(room, np.bool_)
        return cls(np.empty((room, room)), *counts, np.zeros(room), np.zeros(room))

    def fill(self, gram: Array, slots: Array) -> None:
        """Start afresh with these slots, which LAPACK factors many times faster than they can be appended."""
        block = gram[slots][:, slots]
        block.flat[:: len(slots) + 1] += _LEAST_LIFT
        lower, failure = lapack.dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
        size = self.size[0] = failure - 1 if failure else len(slots)
        self.upper[:size, :size], self.order[:size] = lower.T[:size, :size], slots[:size]
        self.held[:], self.bends[:], self.lifts[:] = False, 0.0, _LEAST_LIFT
        self.held[slots[:size]] = True

    def enlarged(self, room: int) -> "Factor":
        larger, size = Factor.empty(room), self.size[0]
        larger.upper[:size, :size] = self.upper[:size, :size]
        for new, old in zip(larger[1:], self[1:], strict=True):
            new[: len(old)] = old
        return larger


@jitable
def subtract_row(vector: Array, times: float, matrix: Array, row: int, start: int, stop: int) -> None:
    """`vector[start:stop] -= times * matrix[row, start:stop]`."""
    for i in range(unsigned(start), unsigned(stop)):
        vector[i] -= times * matrix[unsigned(row), i]


@jitable
def _forward(upper: Array, vector: Array, size: int) -> None:
    for i in range(size):
        vector[i] /= upper[i, i]
        subtract_row(vector, vector[i], upper, i, i + 1, size)


@jitable
def solve(upper: Array, vector: Array, size: int) -> None:
    """Replace `vector` with the solution of the factored system."""
    _forward(upper, vector, size)
    for i in range(size - 1, -1, -1):
        total = 0.0
        for j in range(unsigned(i + 1), unsigned(size)):
            total += upper[unsigned(i), j] * vector[j]
        vector[i] = (vector[i] - total) / upper[i, i]


@jitable
def _append(factor: Factor, gram: Array, slot: int, bend: float, scratch: Array) -> None:
    upper, order, size = factor.upper, factor.order, factor.size[0]
    for i in range(size):
        scratch[i] = gram[slot, order[i]]
    _forward(upper, scratch, size)
    pivot = gram[slot, slot] + bend
    for i in range(size):
        upper[i, size] = scratch[i]
        pivot -= scratch[i] * scratch[i]
    lifted = max(abs(pivot), _LEAST_LIFT) + _LEAST_LIFT
    upper[size, size], order[size], factor.size[0] = math.sqrt(lifted), slot, size + 1
    factor.held[slot], factor.bends[slot], factor.lifts[slot] = True, bend, lifted - pivot


@jitable
def _remove(factor: Factor, place: int, carry: Array) -> None:
    """Close the gap, and rotate the row that left into those below it."""
    upper, order, last = factor.upper, factor.order, factor.size[0] - 1
    factor.held[order[place]], factor.size[0] = False, last
    for i in range(place + 1):
        for j in range(unsigned(place), unsigned(last)):
            carry[j] = upper[unsigned(i), j + unsigned(1)]
        for j in range(unsigned(place), unsigned(last)):
            upper[unsigned(i), j] = carry[j]
    for i in range(place, last):
        order[i] = order[i + 1]
        length = math.sqrt(carry[i] * carry[i] + upper[i + 1, i + 1] * upper[i + 1, i + 1])
        cosine, sine = carry[i] / length, upper[i + 1, i + 1] / length
        row, below = upper[i], upper[i + 1]
        for j in range(unsigned(i), unsigned(last)):
            first, second = carry[j], below[j + unsigned(1)]
            row[j], carry[j] = cosine * first + sine * second, cosine * second - sine * first


@jitable
def _leeway(upper: Array, size: int) -> float:
    """How far a bend may move before its row is made again."""
    least = 1.0
    for i in range(size):
        least = min(least, upper[i, i])
    return _DRIFT * least * least


@jitable
def _is_outdated(free: bool, drift: float, lift: float, leeway: float) -> bool:
    return not free or abs(drift) > leeway or lift > 1e3 * _LEAST_LIFT


@jitable
def backlog(factor: Factor, coefs: Array, terms: Array, bends: Array) -> tuple[int, int]:
    """The number of free coefficients, and of the rows that `refresh` would remove or append."""
    upper, order, size, _, recorded, lifts = factor
    active, outdated, leeway = 0, 0, _leeway(upper, size[0])
    for slot in range(coefs.size):
        active += is_free(coefs[slot], terms[slot])
    for place in range(size[0]):
        slot = order[place]
        free = is_free(coefs[slot], terms[slot])
        outdated += _is_outdated(free, bends[slot] - recorded[slot], lifts[slot], leeway)
    return active, active - size[0] + 2 * outdated


@jitable
def refresh(
    factor: Factor, gram: Array, coefs: Array, terms: Array, bends: Array, scratch: Array, allowance: int
) -> int:
    """Match the factor to the free coefficients and their bends. Stop at `allowance` rows, and return the count."""
    upper, order, size, held, recorded, lifts = factor
    count, leeway = 0, _leeway(upper, size[0])
    for place in range(size[0] - 1, -1, -1):
        slot = order[place]
        free = is_free(coefs[slot], terms[slot])
        if count < allowance and _is_outdated(free, bends[slot] - recorded[slot], lifts[slot], leeway):
            _remove(factor, place, scratch)
            count += 1
    # Rows that curve down go last: they are the likeliest to change, and late rows are cheap to remove.
    for curved in (False, True):
        for slot in range(coefs.size):
            missing = is_free(coefs[slot], terms[slot]) and not held[slot]
            if count < allowance and missing and (bends[slot] < 0.0) == curved:
                _append(factor, gram, slot, bends[slot], scratch)
                count += 1
    return count
