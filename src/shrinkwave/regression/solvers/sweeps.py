"""One pass of coordinate descent over packed columns, singly or by groups.

`residual` ends with a shift: the true residual is the rest plus that multiple of the rows' root weights.
"""

from typing import Any

from shrinkwave._native.compile import inlined, kernel, unsigned
from shrinkwave._native.vectors import pointer
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import Packed
from shrinkwave.regression.penalties.calculus import Compiled, change, group_step, step


@inlined
def _pointers(packed: Packed, residual: Array) -> Any:
    """The values, their rows, the residual and its length. Numba would count references to arrays at every call."""
    return pointer(packed.values), pointer(packed.rows), pointer(residual), unsigned(residual.size - 1)


@inlined
def _product(pointers: Any, start: int, stop: int) -> float:
    (values, rows, residual, length), total = pointers, 0.0
    if stop - start == length:
        for i in range(length):
            total += values[start + i] * residual[i]
    else:
        while start < stop:
            total += values[start] * residual[rows[start]]
            start += unsigned(1)
    return total


@inlined
def _subtract(pointers: Any, start: int, stop: int, times: float) -> None:
    values, rows, residual, length = pointers
    if stop - start == length:
        for i in range(length):
            residual[i] -= times * values[start + i]
    else:
        for i in range(start, stop):
            residual[rows[i]] -= times * values[i]


@kernel
def reweigh(values: Array, rows: Array, starts: Array, factors: Array, roots: Array, sums: Array) -> None:
    """Multiply the columns' rows by `factors`, and fill in their products with `roots` and with themselves."""
    for j in range(starts.size - 1):
        start, stop, along, square = starts[j], starts[j + 1], 0.0, 0.0
        for i in range(start, stop):
            row = i - start if stop - start == unsigned(roots.size) else unsigned(rows[i])
            values[i] *= factors[row]
            along, square = along + values[i] * roots[row], square + values[i] * values[i]
        sums[0, j], sums[1, j] = along, square


@kernel
def column_sweep(
    packed: Packed, terms: Array, strength: float, rule: Compiled, overshoot: float, coefs: Array, residual: Array
) -> float:
    """Step each coefficient once, and return the largest change of a gradient."""
    pointers, starts, offsets = _pointers(packed, residual), packed.starts, packed.offsets
    shift, largest = residual[-1], 0.0
    for j in range(coefs.size):
        term, gradient = terms[j], offsets[j] * shift + _product(pointers, starts[j], starts[j + 1])
        new = step(coefs[j], gradient, term, strength, rule)
        move = new - coefs[j]
        if move == 0.0:
            continue
        largest = max(largest, abs(move) * (term.curvature + term.ridge))
        beyond, leap = new + overshoot * move, (1.0 + overshoot) * move
        if overshoot > 0.0 and beyond * coefs[j] > 0.0 and term.low < beyond < term.high:
            fall = leap * (gradient - 0.5 * term.curvature * leap)
            if change(coefs[j], beyond, term, strength, rule) < fall:
                new, move = beyond, leap
        coefs[j] = new
        _subtract(pointers, starts[j], starts[j + 1], move)
        shift += move * offsets[j]
    residual[-1] = shift
    return largest


@kernel
def group_sweep(
    packed: Packed,
    basis: tuple[Array, Array, Array],
    edges: Array,
    squares: Array,
    work: Array,
    terms: Array,
    strength: float,
    rule: Compiled,
    _: float,
    coefs: Array,
    residual: Array,
) -> float:
    """Step each group once. Its curvature rises to the largest that any of its steps has met.

    The basis is applied on the way, since it would fill in a sparse group's zeros.
    """
    pointers, starts, offsets = _pointers(packed, residual), packed.starts, packed.offsets
    (entries, places, firsts), largest = basis, 0.0
    products, gradient, moves = work[0], work[1], work[2]
    for group in range(terms.size):
        members, term = range(edges[group], edges[group + 1]), terms[group]
        for j in members:
            products[j] = offsets[j] * residual[-1] + _product(pointers, starts[j], starts[j + 1])
        for j in members:
            gradient[j] = 0.0
            for i in range(firsts[j], firsts[j + 1]):
                gradient[j] += entries[i] * products[places[i]]
        size = group_step(coefs, gradient, edges[group], edges[group + 1], term, strength, rule, moves)
        if size == 0.0:
            continue
        largest, length, bend = max(largest, size), 0.0, 0.0
        for j in members:
            move = 0.0
            for i in range(firsts[j], firsts[j + 1]):
                move += entries[i] * moves[places[i]]
            now = offsets[j] * residual[-1] + _product(pointers, starts[j], starts[j + 1])
            length += moves[j] * moves[j]
            bend += move * (2.0 * (products[j] - now) + move * squares[j])
            _subtract(pointers, starts[j], starts[j + 1], move)
            residual[-1] += move * offsets[j]
        if size > 1e-12 and bend > 1.01 * term.curvature * length:
            term.curvature = bend / length
    return largest
