"""The weighted, centred products of a tall array's columns: nearly all the work of a tall regression."""

from typing import Any

import numpy as np

from shrinkwave._arrays import empty, read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import inlined, kernel, unsigned
from shrinkwave._native.vectors import AVX512, VECTOR_BYTES, add_product, advance, pointer, read, write, zeros
from shrinkwave._types import Array

_LANES = VECTOR_BYTES // 8
_WIDTH = 3 * _LANES  # of a panel: `_LANES` such rows of sums fill three quarters of the registers
_HEIGHT = 160  # rows of a panel: more repays the loading of the sums, and fewer stay in the first cache
_TASK = 1 << 19  # elements: enough to pay for a thread
_CALL = 1 << 34  # multiplications in one call, so that Ctrl-C is felt
_SMALL = 1 << 21  # multiplications that are not worth compiling a kernel for


def scatter(values: Array, roots: Array, centre: Array | None = None) -> Array:
    """`C.T @ C` for `C = roots[:, None] * (values - centre)`, which is never formed whole."""
    n, p = values.shape
    centre = np.zeros(p) if centre is None else centre
    square = _by_kernel if n * p * p > _SMALL else _by_blas
    spans = threads.spans(n, max(min(5 * p, n - n // 2), _TASK // max(p, 1)))
    total, *others = threads.run(lambda span: square(values, roots, centre, *span), spans)
    for other in others:
        total += other
    return np.ascontiguousarray(total)


def _by_blas(values: Array, roots: Array, centre: Array, start: int, stop: int) -> Array:
    sums = np.full((len(centre), len(centre)), 0.0)
    for rows in _calls(start, stop, len(centre)):
        piece = values[slice(*rows)] - centre
        piece *= roots[slice(*rows), None]
        sums += piece.T @ piece
    return sums


def _by_kernel(values: Array, roots: Array, centre: Array, start: int, stop: int) -> Array:
    """Centring while packing saves the copy that BLAS would be given, and then pack again."""
    p = len(centre)
    side = -(-p // _WIDTH) * _WIDTH
    memory = empty(side * (side + _HEIGHT), np.dtype(float))
    memory.fill(0.0)  # np.zeros would leave pages to be read and then copied, which stalls the other threads
    sums, panels = memory[: side * side].reshape(side, side), memory[side * side :].reshape(-1, _HEIGHT * _WIDTH)
    for rows in _calls(start, stop, p):
        _add_scatter(read_only(values), roots, centre, *rows, panels, sums)
    return sums[:p, :p]


def _calls(start: int, stop: int, p: int) -> list[tuple[int, int]]:
    return [(start + low, start + high) for low, high in threads.spans(stop - start, _CALL // max(p, 1) ** 2)]


@inlined
def _load_row(start: Any, offset: int) -> tuple[Any, Any, Any]:
    return read(start, offset), read(start, offset + _LANES), read(start, offset + 2 * _LANES)


@inlined
def _plus(sums: Any, factor: float, row: Any) -> tuple[Any, Any, Any]:
    return (
        add_product(sums[0], factor, row[0]),
        add_product(sums[1], factor, row[1]),
        add_product(sums[2], factor, row[2]),
    )


@inlined
def _add_block(left: Any, right: Any, height: int, sums: Any, side: int) -> None:
    """Add the products of `_LANES` columns of one panel with all of another."""
    a = b = c = d = e = f = g = h = (zeros(sums), zeros(sums), zeros(sums))
    for k in range(height):
        x, row = advance(left, k * _WIDTH), _load_row(right, k * _WIDTH)
        a, b, c, d = _plus(a, x[0], row), _plus(b, x[1], row), _plus(c, x[2], row), _plus(d, x[3], row)
        if AVX512:
            e, f, g, h = _plus(e, x[4], row), _plus(f, x[5], row), _plus(g, x[6], row), _plus(h, x[7], row)
    for i, row in enumerate((a, b, c, d, e, f, g, h)[:_LANES]):
        for part, total in enumerate(_plus(_load_row(sums, i * side), 1.0, row)):
            write(sums, i * side + part * _LANES, total)


@kernel
def _add_scatter(values: Array, roots: Array, centre: Array, start: int, stop: int, panels: Array, sums: Array) -> None:
    p, side = centre.size, len(sums)
    for top in range(start, stop, _HEIGHT):
        height = min(_HEIGHT, stop - top)
        for j in range(0, p, 4):  # columns at a time: more are too many streams for memory, and fewer store slowly
            out = advance(pointer(panels), j // _WIDTH * _WIDTH * _HEIGHT + j % _WIDTH)
            a, b, c, d = j, min(j + 1, p - 1), min(j + 2, p - 1), min(j + 3, p - 1)
            means = centre[a], centre[b], centre[c], centre[d]
            for k in range(height):
                row, root = unsigned(top + k), roots[unsigned(top + k)]
                four = values[row, a], values[row, b], values[row, c], values[row, d]
                for i in range(4):
                    out[k * _WIDTH + i] = (four[i] - means[i]) * root
        for j in range(0, p, _WIDTH):
            for i in range(j, p, _LANES):
                left = advance(pointer(panels), i // _WIDTH * _WIDTH * _HEIGHT + i % _WIDTH)
                right, corner = advance(pointer(panels), j * _HEIGHT), advance(pointer(sums), i * side + j)
                _add_block(left, right, height, corner, side)
    for i in range(p):
        for j in range(i):
            sums[j, i] = sums[i, j]
