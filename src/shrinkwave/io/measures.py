"""Intervals and derivatives of a denoised document: further columns of a table, or further arrays."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave._ranges import between
from shrinkwave.io.denoised import Denoised
from shrinkwave.io.documents import Bundle, Grid, Table
from shrinkwave.results.fit import Fit

Measure = Callable[[Fit], Any]


def measures(interval: float | None, derivative: int | tuple[int, ...] | None, unit: float = 1) -> dict[str, Measure]:
    """What is asked for, by the suffix of its name. A derivative is an order, or an order and an axis, per `unit`."""
    asked: dict[str, Measure] = {}
    if interval is not None:
        between("interval", interval, 0, 1)
        asked = {"lower": lambda fit: fit.interval(interval)[0], "upper": lambda fit: fit.interval(interval)[1]}
    if derivative is not None:
        order, *axis = np.atleast_1d(derivative).tolist()
        asked[f"d{order}"] = lambda fit: fit.derivative(order, axis[0] if axis else fit.layout.space[-1]) * unit**order
    return asked


def with_measures(result: Denoised, asked: dict[str, Measure]) -> Denoised:
    """The result with each measure of each signal."""
    if not isinstance(result.document, Table) or not result.cells:
        grids = {
            suffix: {name: Grid(measure(fit)) for name, fit in result.fits.items()} for suffix, measure in asked.items()
        }
        beside = {
            suffix: Bundle(each) if len(each) > 1 else next(iter(each.values())) for suffix, each in grids.items()
        }
        return replace(result, beside=beside)
    frame = result.document.frame
    columns: dict[str, Any] = {}
    for label, (name, rows) in result.cells.items():
        fit = result.fits[label]
        turns = frame[name].to_numpy(na_value=np.nan)[rows] - fit.estimate  # by which angles were wrapped
        for suffix, measure in asked.items():
            if f"{name}_{suffix}" in frame:
                raise ValueError(f"It has a column {name}_{suffix} already, and that is not replaced. Rename it.")
            values = measure(fit) + turns * (suffix in ("lower", "upper"))
            columns.setdefault(f"{name}_{suffix}", np.full(len(frame), np.nan, values.dtype))[rows] = values
    return replace(result, document=replace(result.document, frame=frame.assign(**columns)))
