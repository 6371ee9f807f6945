"""The positions of a plan: from `x` or from a container's labels, and whether they need a grid."""

from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.layout import Layout
from shrinkwave.engine.request import Request
from shrinkwave.repair.positions import (
    Positions,
    Stretch,
    as_numbers,
    distances,
    grid_cells,
    in_sweeps,
    is_even,
    is_monotonic,
    scatter,
    split_at_gaps,
)

ROUGHER = 1.15  # the ratio between two measures of the scatter that chance seldom gives

_ROUNDED = 0.9  # of a step: a clock with few digits moves a sample by less than this
_SCRAMBLED = 1.5  # times the mean step between samples, which chance seldom changes so much
_COMPARED_ROWS = 4
_UNIT_STEPS = Positions()


def locate(request: Request, layout: Layout) -> tuple[Positions, Layout]:
    """The positions of the samples, and the layout that puts the samples in their order."""
    signal, length = len(layout.space) == 1, layout.shape[layout.space[0]]
    if not signal and (np.ndim(request.x) or request.hum is not None):
        raise ValueError(f"x and hum are for signals, and the axes {layout.space} are denoised together. Pass axes=-1.")
    labels = request.coordinates.get(layout.space[0]) if signal else None
    if request.x is None and labels is None:
        if request.hum is not None:
            raise ValueError(f"hum={request.hum!r} needs the times of the samples. Pass x, in seconds or as dates.")
        return _UNIT_STEPS, layout
    if isinstance(request.x, str):
        raise ValueError(f"x={request.x!r} is a name, and the data has no such column or coordinate. Pass its values.")
    values, epoch = as_numbers(labels if request.x is None else request.x, "x")
    if values.ndim == 0:
        if not values > 0:
            raise ValueError(
                f"x={request.x!r} is one number, and so the spacing of the samples, which must be above 0."
            )
        return Positions(float(values), epoch), layout
    if values.shape != (length,):
        raise ValueError(f"x has shape {values.shape}, and must have one position for each of the {length:,} samples.")
    # Labels that sweep to and fro are separate scans. Such an `x` asks for them to be folded.
    if is_monotonic(values) or (request.x is None and in_sweeps(values)):
        return Positions(values, epoch), layout
    sorting = np.argsort(values, kind="stable")
    return Positions(values[sorting], epoch), replace(layout, sorting=sorting)


def is_scrambled(stack: Array, sorting: Array) -> bool:
    """Whether sorting made a stack of signals far rougher, which shows that its labels were not its positions."""
    as_sorted, as_stored = (np.abs(np.diff(each)) for each in (stack, stack.take(np.argsort(sorting), axis=-1)))
    if np.isnan(as_sorted).all() or np.isnan(as_stored).all():
        return False
    return bool(np.nanmean(as_sorted, dtype=float) > _SCRAMBLED * np.nanmean(as_stored, dtype=float))


def lay_on_grids(positions: Positions, stack: Array, gaps: bool) -> Positions:
    """The positions with their stretches, unless the samples are even and at least half of them are there."""
    if stack.ndim > 3 or not (gaps or isinstance(positions.values, np.ndarray)):
        return positions
    present: Any = ~np.isnan(stack).all(axis=(0, 1)) if gaps else np.ones(stack.shape[-1], bool)
    sparse = 2 * present.sum() <= len(present)
    values = positions.along(stack.shape[-1])
    if not sparse and is_even(np.abs(np.diff(values))):
        return positions
    distance = distances(values)
    spans = split_at_gaps(distance)
    longest = max(spans, key=lambda span: span.stop - span.start)
    if not sparse and _is_rounded(stack[..., longest], distance[longest]):
        stretches = tuple(map(Stretch, spans))
    else:
        stretches = tuple(Stretch(span, grid_cells(distance[span], present[span] | (not sparse))) for span in spans)
    return replace(positions, stretches=stretches if len(spans) > 1 or stretches[0].cells is not None else ())


def roughening(stack: Array, distance: Array) -> float:
    """By what factor the scatter about a smooth curve grows if the known samples are taken as evenly spaced."""
    rows = stack.reshape(-1, stack.shape[-1])
    rows = rows[:: 1 + len(rows) // _COMPARED_ROWS]
    closed = [row[~np.isnan(row)] for row in rows]
    as_even = np.concatenate([scatter(row[None], np.arange(len(row), dtype=float)) for row in closed])
    placed = scatter(rows, distance)
    usable = np.isfinite(placed) & (placed > 0) & (as_even > 0)
    return float(np.median(as_even[usable] / placed[usable])) if usable.any() else 1.0


def _is_rounded(stack: Array, distance: Array) -> bool:
    """Whether uneven positions are the readings of a coarse clock, and the data was sampled evenly."""
    steps = np.diff(distance)
    if len(steps) == 0 or not steps.any():
        return True
    if steps.all():
        return is_even(steps, _ROUNDED) and roughening(stack, distance) < ROUGHER
    return is_even(np.diff(np.unique(distance))) and roughening(stack, distance) < 1 / ROUGHER
