"""Denoising a table's signals."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from shrinkwave import api
from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.engine.fit import Fit
from shrinkwave.io.denoised import Denoised
from shrinkwave.io.documents import Table
from shrinkwave.io.tables import roles, traits
from shrinkwave.io.tables.names import without_unit
from shrinkwave.io.tables.order import Order, arrange
from shrinkwave.noise.detect import KINDS

_SENTINELS = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -99999, -32768, 9.9e37, -9.9e37, 9.91e37)
_SHORT = 50_000  # rows up to which the columns share out the cores; a longer one uses them all, and heeds Ctrl-C sooner
_LISTED = 8  # columns that a message spells out


def denoise_table(
    table: Table, columns: Sequence[str] | None, x: str | None, by: str | None, options: dict[str, Any]
) -> Denoised:
    """Denoise down each signal column, unless `axes` or a header of wavelengths says otherwise."""
    table = replace(table, frame=table.frame.rename(columns=str))
    axes = tuple(np.atleast_1d(options.get("axes", ())).tolist())
    options = {name: value for name, value in options.items() if name != "axes"}
    if not axes and not (columns or x or by) and (spectral := roles.along_rows(table)):
        columns, x, axes = spectral, "none", (1,)
    found = roles.assign(table, columns, x, by)
    error_bars = isinstance(options.get("noise"), str) and _error_bars(table.frame, options["noise"])
    if error_bars:
        signals = [name for name in found.signals if name != error_bars]
        found = replace(found, signals=signals, passed=found.passed | {error_bars: "error bars"})
        options["noise"] = _levels(table.frame[error_bars])
    if not found.signals:
        why = ", ".join(f"{name} ({reason})" for name, reason in list(found.passed.items())[:_LISTED])
        raise ValueError(f"It has no column to denoise: {why}. Name one with --columns.")
    return _down_columns(table, found, options) if axes in ((), (0,)) else _as_matrix(table, found, axes, options)


def _down_columns(table: Table, found: roles.Roles, options: dict[str, Any]) -> Denoised:
    orders = arrange(table.frame, found)
    data = {name: _signal(table.frame[name]) for name in found.signals}
    tasks = [(name, order) for name in data for order in orders if np.isfinite(data[name][order.rows]).any()]

    noises = _noise_of_each(options.get("noise", "auto"), found.signals)

    def fit(task: tuple[str, Order]) -> Fit:
        return _fit_pieces(data[task[0]], task[1], options | {"noise": noises[task[0]]})

    with threads.limit(options.pop("workers", None)):
        done = threads.run(fit, tasks) if len(table.frame) <= _SHORT else [fit(task) for task in tasks]
    estimates = {name: values.copy() for name, values in data.items()}
    fits, x = {}, {}
    for (name, order), result in zip(tasks, done, strict=True):
        estimates[name][order.rows] = result.estimate
        label = f"{name} ({found.by} {table.frame[found.by].iloc[order.rows[0]]})" if found.by else name
        fits[label] = result
        if found.axis is not None:
            x[label] = _for_plots(found.axis[order.rows], table.frame[found.x])
    notes = [f"The rows of each {found.by} are denoised apart."] * bool(found.by)
    notes += [*next((order.notes for order in orders if order.notes), ()), *_sentinel_notes(table, data)]
    return Denoised(_filled(table, estimates), fits, x, found.x, found.passed, tuple(notes))


def _noise_of_each(noise: Any, signals: list[str]) -> dict[str, Any]:
    """A list of numbers has one for each signal. Anything else holds for all."""
    if not isinstance(noise, list) or all(isinstance(kind, str) for kind in noise):
        return dict.fromkeys(signals, noise)
    if len(noise) != len(signals):
        raise ValueError(f"--noise gives {len(noise)} levels for {len(signals)} signals: {', '.join(signals)}.")
    return dict(zip(signals, noise, strict=True))


def _fit_pieces(column: Array, order: Order, options: dict[str, Any]) -> Fit:
    """The whole column gives the noise, which a short piece could not, and each piece is then denoised alone."""
    values, noise = column[order.rows], options.get("noise")
    if isinstance(noise, np.ndarray) and noise.shape == column.shape:
        options = options | {"noise": noise[order.rows]}
    fit: Fit = api.fit(values, **options)
    if not len(order.cuts):
        return fit
    estimate = fit.estimate.copy()
    for start, stop in pairwise([0, *order.cuts, len(values)]):
        if np.isfinite(values[start:stop]).any():
            options = {**options, "noise": fit.noise.window((slice(None), slice(None), slice(start, stop)))}
            estimate[start:stop] = api.denoise(values[start:stop], **options)
    return replace(fit, estimate=estimate)


def _as_matrix(table: Table, found: roles.Roles, axes: tuple[int, ...], options: dict[str, Any]) -> Denoised:
    data = {name: _signal(table.frame[name]) for name in found.signals}
    fit = api.fit(np.column_stack(list(data.values())), axes=axes, **options)
    notes = ["Each row is denoised as one signal."] * (len(axes) == 1) + _sentinel_notes(table, data)
    document = _filled(table, dict(zip(data, fit.estimate.T, strict=True)))
    return Denoised(document, {"table": fit}, passed=found.passed, notes=tuple(notes))


def _error_bars(frame: pd.DataFrame, noise: str) -> str | None:
    """The column that `noise` names, if it does. A spectrometer's column "white" does not hide the kind of noise."""
    if noise in ("auto", *KINDS):
        return None
    return next((name for name in frame if noise in (name, without_unit(name))), None)


def _levels(column: pd.Series) -> Array:
    if column.dtype.kind not in "iuf" or not (column > 0).any():
        raise ValueError(f"--noise {column.name!r} must be a column of standard deviations.")
    return traits.numbers(column.where(column > 0).astype(float).ffill().bfill())


def _signal(column: pd.Series) -> Array:
    """The column's numbers, with NaN for a logger's code for a missing one, where that is far from all the rest."""
    values = traits.numbers(column)
    if np.isinf(values).any():
        row = np.isinf(values).argmax()
        raise ValueError(
            f"{column.name} is infinite in data row {row + 1:,}. Pass --na={values[row]} to skip such cells."
        )
    coded = np.isin(values, _SENTINELS)
    rest = values[~coded & ~np.isnan(values)] if coded.any() else values[:0]
    if len(rest) and values.dtype.kind == "f":
        low, high = rest.min(), rest.max()
        return np.where(
            coded & ((values < low - (high - low) / 2) | (values > high + (high - low) / 2)), np.nan, values
        )
    return values


def _sentinel_notes(table: Table, data: dict[str, Array]) -> list[str]:
    coded = {name: table.frame[name][np.isnan(values)].dropna() for name, values in data.items()}
    return [f"{name}: {codes.iloc[0]:g} counts as missing." for name, codes in coded.items() if len(codes)]


def _filled(table: Table, estimates: dict[str, Array]) -> Table:
    """The table with the estimates in place. A cell that has none stays as it was."""
    columns, typed = dict(table.frame.items()), dict(table.typed)
    for name, estimate in estimates.items():
        columns[name] = pd.Series(
            np.where(np.isnan(estimate), traits.numbers(columns[name]), estimate), table.frame.index
        )
        if name in typed:
            typed[name] = typed[name][np.isnan(estimate[typed[name].index])]
    return replace(table, frame=pd.DataFrame(columns, copy=False), typed=typed)


def _for_plots(axis: Array, column: pd.Series) -> Array:
    """Dates as dates. Times of day and durations stay in seconds."""
    dated = column.dtype.kind not in "iufm" and np.nanmax(np.abs(axis)) > 1e7
    return np.asarray(pd.to_datetime(axis, unit="s")) if dated else axis
