"""One two-channel filter pass along one axis of an (outer, length, inner) block, on raw pointers.

Analysis is `half[k] = Σ taps[t] · whole[stride·k + shift − dilation·t]` for the low and the high half.
Synthesis is `whole[stride·k + p] = Σ taps[p, t] · low[k + shift − dilation·t]` plus the same sum over the high half.
"""

from typing import Any, NamedTuple, TypeAlias

from shrinkwave._native.compile import inlined, jitable
from shrinkwave._native.vectors import add_product, advance, distance, lanes, load, store, unzip, zeros, zip_lanes

Pointer: TypeAlias = Any


class Filters(NamedTuple):
    """Two rows of `size` taps each, with room for their offsets and for one extended line."""

    taps: Pointer
    size: int
    stride: int
    periodic: bool
    offsets: Pointer
    line: Pointer


class Pass(NamedTuple):
    """The block's geometry, and the range of `k` to compute."""

    outer: int
    whole: int
    half: int
    inner: int
    dilation: int
    shift: int
    start: int
    stop: int


@inlined
def fold(index: int, length: int, period: int) -> int:
    """The sample that stands at `index` on an axis that repeats with `period`, or is mirrored if that is 0."""
    if 0 <= index < length:
        return index
    if period:
        return min(index % period, length - 1)
    index = -1 - index if index < 0 else index
    index = index % (2 * length) if index >= 2 * length else index
    return min(index, 2 * length - 1 - index)


@inlined
def _sums(filters: Filters, source: Pointer, at: int, count: int) -> Any:
    """Both filters' outputs for two consecutive vectors."""
    width = lanes(source)
    first = first_next = second = second_next = zeros(source)
    for t in range(filters.size):
        offset = at + filters.offsets[t]
        vector, vector_next = load(source, offset, count), load(source, offset + width, count - width)
        tap, other = filters.taps[t], filters.taps[filters.size + t]
        first, first_next = add_product(first, tap, vector), add_product(first_next, tap, vector_next)
        second, second_next = add_product(second, other, vector), add_product(second_next, other, vector_next)
    return first, first_next, second, second_next


@inlined
def _store_pair(out: Pointer, at: int, count: int, vector: Any, vector_next: Any) -> None:
    store(out, at, count, vector)
    store(out, at + lanes(out), count - lanes(out), vector_next)


@inlined
def _filter_step(
    filters: Filters, source: Pointer, at: int, count: int, out: Pointer, other: Pointer, woven: int, both: bool
) -> None:
    first, first_next, second, second_next = _sums(filters, source, at, count)
    if woven:
        left, right = zip_lanes(first, second)
        _store_pair(out, 2 * at, woven, left, right)
        left, right = zip_lanes(first_next, second_next)
        _store_pair(out, 2 * (at + lanes(out)), woven - 2 * lanes(out), left, right)
    else:
        _store_pair(out, at, count, first, first_next)
        if both:
            _store_pair(other, at, count, second, second_next)


@jitable
def _filter(filters: Filters, source: Pointer, count: int, out: Pointer, other: Pointer, both: bool) -> None:
    """Write `count` outputs of the first filter to `out` and, if `both`, of the second to `other`."""
    step = 2 * lanes(source)
    full = count - count % step
    # Two loops, so that the compiler drops the second filter's sums from one.
    for at in range(0, full if both else 0, step):
        _filter_step(filters, source, at, step, out, other, 0, True)
    for at in range(0, 0 if both else full, step):
        _filter_step(filters, source, at, step, out, other, 0, False)
    if full < count:
        _filter_step(filters, source, full, count - full, out, other, 0, both)


@jitable
def _filter_woven(filters: Filters, source: Pointer, count: int, out: Pointer) -> None:
    """Write `count` outputs, from the two filters in turn."""
    step = 2 * lanes(source)
    full = count // (2 * step) * step
    for at in range(0, full, step):
        _filter_step(filters, source, at, step, out, out, 2 * step, True)
    if 2 * full < count:
        _filter_step(filters, source, full, (count + 1) // 2 - full, out, out, count - 2 * full, True)


@inlined
def _copy_step(source: Pointer, count: int, stride: int, line: Pointer, gap: int) -> None:
    if stride == 1:
        store(line, 0, count, load(source, 0, count))
    else:
        even, odd = unzip(load(source, 0, 2 * count), load(source, lanes(source), 2 * count - lanes(source)))
        store(line, 0, count, even)
        store(line, gap, count, odd)


@jitable
def _extend(source: Pointer, length: int, period: int, first: int, count: int, stride: int, line: Pointer) -> None:
    """Copy `count` groups of `stride` samples from index `first` on, each phase to its own stretch of `line`."""
    width, bits = lanes(source), stride - 1
    inside = min(count, max(0, (bits - first) >> bits))
    beyond = max(inside, min(count, (length - first) >> bits))
    full = beyond - (beyond - inside) % width
    for k in range(inside, full, width):
        _copy_step(advance(source, first + stride * k), width, stride, advance(line, k), count)
    _copy_step(advance(source, first + stride * full), beyond - full, stride, advance(line, full), count)
    for edge in range(inside + count - beyond):
        k = edge if edge < inside else edge - inside + beyond
        line[bits * count + k] = source[fold(first + stride * k + bits, length, period)]
        line[k] = source[fold(first + stride * k, length, period)]


@jitable
def analyse(filters: Filters, job: Pass, whole: Pointer, low: Pointer, high: Pointer) -> None:
    """Split `whole` into halves, which start at `job.start`."""
    stride, count, inner = filters.stride, job.stop - job.start, job.inner
    period = stride * job.half if filters.periodic else 0
    span = job.dilation * (filters.size - 1)
    groups = count + span // stride
    for t in range(filters.size):
        back = span - job.dilation * t
        filters.offsets[t] = back if stride == 1 else (back & 1) * groups + (back >> 1)
    for block in range(job.outer):
        source, out = advance(whole, block * job.whole * inner), block * count * inner
        if inner == 1:
            _extend(source, job.whole, period, stride * job.start + job.shift - span, groups, stride, filters.line)
            _filter(filters, filters.line, count, advance(low, out), advance(high, out), True)
            continue
        for k in range(job.start, job.stop):
            for t in range(filters.size):
                filters.offsets[t] = inner * fold(stride * k + job.shift - job.dilation * t, job.whole, period)
            row = out + (k - job.start) * inner
            _filter(filters, source, inner, advance(low, row), advance(high, row), True)


@jitable
def synthesise(filters: Filters, job: Pass, whole: Pointer, low: Pointer, high: Pointer) -> None:
    """Join the halves into `whole`, which starts at `stride · job.start`."""
    stride, inner, taps = filters.stride, job.inner, filters.size // 2
    count = min(stride * job.stop, job.whole) - stride * job.start
    period = job.half if filters.periodic else 0
    span = job.dilation * (taps - 1)
    groups = job.stop - job.start + span
    for t in range(taps):
        filters.offsets[t] = span - job.dilation * t
        filters.offsets[taps + t] = filters.offsets[t] + groups
    for block in range(job.outer):
        source, out = block * job.half * inner, advance(whole, block * count * inner)
        if inner == 1:
            first = job.start + job.shift - span
            _extend(advance(low, source), job.half, period, first, groups, 1, filters.line)
            _extend(advance(high, source), job.half, period, first, groups, 1, advance(filters.line, groups))
            if stride == 2:
                _filter_woven(filters, filters.line, count, out)
            else:
                _filter(filters, filters.line, count, out, out, False)
            continue
        for k in range(job.start, job.stop):
            for t in range(taps):
                filters.offsets[t] = inner * fold(k + job.shift - job.dilation * t, job.half, period)
                filters.offsets[taps + t] = filters.offsets[t] + distance(low, high)
            row = stride * (k - job.start)
            pair = stride == 2 and row + 1 < count
            _filter(
                filters, advance(low, source), inner, advance(out, row * inner), advance(out, (row + 1) * inner), pair
            )
