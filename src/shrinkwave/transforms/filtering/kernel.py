"""Run a plan of filter passes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from shrinkwave._arrays import empty
from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.vectors import advance, keep_alive, pointer
from shrinkwave._types import Array
from shrinkwave.transforms.filtering.bank import Bank
from shrinkwave.transforms.filtering.lines import Filters, Pass, Pointer, analyse, synthesise
from shrinkwave.transforms.filtering.plan import Plan

_TASK = 1 << 18  # coefficients: enough to pay for a thread


def execute(plan: Plan, bank: Bank, taps: Array, data: Array, coefficients: Array, inverse: bool) -> None:
    """Fill `coefficients` from `data`, or the reverse. Both are flat, real and of the taps' type."""
    buffers = data, coefficients, empty(plan.approximations, taps.dtype)
    sizes = bank.stride, bank.periodic, plan.scratch, plan.line
    run = partial(_synthesis if inverse else _analysis, plan.steps, taps, *buffers, *sizes)
    if max(plan.work) < 2 * _TASK:
        run(plan.sweeps, 1, 0)
        return
    for index, work in enumerate(plan.work):
        parts = max(1, work // _TASK)
        threads.run(partial(run, plan.sweeps[index : index + 1], parts), range(parts))


@jitable
def _locate(buffers: Any, place: Pointer, block: int, row: int, slab: int) -> Pointer:
    return advance(buffers[place[0]], place[1] + block * place[2] + row * place[3] + slab * place[4])


def _make_kernel(apply: Callable[..., None], inverse: bool) -> Callable[..., None]:
    def run(
        steps: Array,
        taps: Array,
        data: Array,
        coefficients: Array,
        approximations: Array,
        stride: int,
        periodic: bool,
        scratch_size: int,
        line_size: int,
        sweeps: Array,
        parts: int,
        part: int,
    ) -> None:
        scratch, offsets = np.empty(scratch_size + line_size, taps.dtype), np.empty(taps.shape[1], np.intp)
        line = advance(pointer(scratch), scratch_size)
        filters = Filters(pointer(taps), offsets.size, stride, periodic, pointer(offsets), line)
        buffers = (pointer(data), pointer(coefficients), pointer(approximations), pointer(scratch))
        for sweep in range(len(sweeps)):
            blocks, rows, slabs = sweeps[sweep, 2], sweeps[sweep, 3], sweeps[sweep, 4]
            for task in range(blocks * slabs * part // parts, blocks * slabs * (part + 1) // parts):
                block, slab = divmod(task, slabs)
                start, stop, lines = rows * slab // slabs, rows * (slab + 1) // slabs, 0
                for index in range(sweeps[sweep, 0], sweeps[sweep, 1]):
                    step = advance(pointer(steps), index * steps.shape[1])
                    whole, half, scale = step[1], step[2], step[6]
                    outer, first, last = step[0] * lines, 0, (whole + stride - 1) // stride if inverse else half
                    if scale:
                        outer, first, last = 1, max(0, start * scale - step[7]), min(last, stop * scale + step[8])
                        lines = min(stride * last, whole) - stride * first if inverse else last - first
                    apply(
                        filters,
                        Pass(outer, whole, half, step[3], step[4], step[5], first, last),
                        _locate(buffers, advance(step, 9), block, first, start),
                        _locate(buffers, advance(step, 14), block, first, start),
                        _locate(buffers, advance(step, 19), block, first, start),
                    )
        keep_alive(scratch)
        keep_alive(offsets)

    return kernel(run)


_analysis, _synthesis = _make_kernel(analyse, False), _make_kernel(synthesise, True)
