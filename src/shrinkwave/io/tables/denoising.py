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
from shrinkwave.io.denoised import Denoised
from shrinkwave.io.documents import Table
from shrinkwave.io.tables import roles, runs, traits
from shrinkwave.io.tables.axis import positions
from shrinkwave.io.tables.names import without_unit
from shrinkwave.noise.detect import KINDS
from shrinkwave.results.fit import Fit

_SHORT = 50_000  # rows up to which the columns share out the cores; a longer one uses them all, and heeds Ctrl-C sooner
_LISTED = 8  # columns that a message spells out


def denoise_table(
    table: Table, columns: Sequence[str] | None, x: str | None, by: str | None, options: dict[str, Any]
) -> Denoised:
    """Denoise down each signal column, unless `axes` or a header of wavelengths says otherwise."""
    table = replace(table, frame=table.frame.rename(columns=str))
    axes = tuple(np.atleast_1d(options.get("axes", ())).tolist())
    options = {name: value for name, value in options.items() if name != "axes"}
    if axes in ((), (1,), (-1,)) and not (columns or x or by) and (spectral := roles.along_rows(table)):
        passed = dict.fromkeys(table.frame.columns.difference(spectral, sort=False), "labels or coordinates")
        return _as_matrix(table, spectral, passed, (1,), options)
    found = roles.assign(table, columns, x, by)
    error_bars = isinstance(options.get("noise"), str) and _error_bars(table.frame, options["noise"])
    if error_bars:
        signals = [name for name in found.signals if name != error_bars]
        found = replace(found, signals=signals, passed=found.passed | {error_bars: "error bars"})
        options["noise"] = _levels(table.frame[error_bars])
    if not found.signals:
        why = ", ".join(f"{name} ({reason})" for name, reason in list(found.passed.items())[:_LISTED])
        raise ValueError(f"It has no column to denoise: {why}. Name one with --columns.")
    if axes in ((), (0,)):
        return _down_columns(table, found, options)
    return _as_matrix(table, found.signals, found.passed, axes, options)


def _down_columns(table: Table, found: roles.Roles, options: dict[str, Any]) -> Denoised:
    frame = table.frame
    groups = frame.groupby(found.by, dropna=False, sort=False).indices if found.by else {"": np.arange(len(frame))}
    places = {group: None if found.axis is None else positions(found.axis[rows]) for group, rows in groups.items()}
    data = {name: _signals(frame[[name]], options)[:, 0] for name in found.signals}
    if found.x in table.typed:  # a word in place of the position makes the row a marker, such as "Scan 2"
        marked = frame.index.isin(table.typed[found.x].index) & frame[found.x].isna()
        data = {name: np.where(marked, np.nan, values) for name, values in data.items()}
    noises = _noise_of_each(options.get("noise", "auto"), found.signals)
    circles = {name: traits.circle(values) for name, values in data.items() if values.dtype.kind == "f"}
    tasks = [(name, group) for name in data for group, rows in groups.items() if np.isfinite(data[name][rows]).any()]

    def fit(task: tuple[str, Any]) -> Fit:
        name, rows = task[0], groups[task[1]]
        values, noise = data[name][rows], noises[name]
        if circle := circles.get(name):
            values[np.isfinite(values)] = np.unwrap(values[np.isfinite(values)], period=circle[1])
        return _fit(
            values, places[task[1]], options | {"noise": noise[rows] if np.shape(noise) == (len(frame),) else noise}
        )

    with threads.limit(options.pop("workers", None)):
        done = threads.run(fit, tasks) if len(frame) <= _SHORT else [fit(task) for task in tasks]
    estimates = {name: values.copy() for name, values in data.items()}
    fits, x = {}, {}
    for (name, group), result in zip(tasks, done, strict=True):
        circle, label = circles.get(name), f"{name} ({found.by} {group})" if found.by else name
        estimates[name][groups[group]] = (
            (result.estimate - circle[0]) % circle[1] + circle[0] if circle else result.estimate
        )
        fits[label] = result
        if found.axis is not None:
            x[label] = _for_plots(found.axis[groups[group]], frame[found.x])
    notes = [f"The rows of each {found.by} are denoised apart."] * bool(found.by)
    notes += [f"{name} holds angles, and is denoised on the circle." for name, circle in circles.items() if circle]
    notes += [note for name, values in data.items() for note in _code_notes(name, frame[name], values)]
    return Denoised(_filled(table, pd.DataFrame(estimates, frame.index)), fits, x, found.x, found.passed, tuple(notes))


def _noise_of_each(noise: Any, signals: list[str]) -> dict[str, Any]:
    """A list of numbers has one for each signal. Anything else holds for all."""
    if not isinstance(noise, list) or all(isinstance(kind, str) for kind in noise):
        return dict.fromkeys(signals, noise)
    if len(noise) != len(signals):
        raise ValueError(f"--noise gives {len(noise)} levels for {len(signals)} signals: {', '.join(signals)}.")
    return dict(zip(signals, noise, strict=True))


def _fit(values: Array, x: Array | None, options: dict[str, Any]) -> Fit:
    """The whole column gives the noise, which a short piece could not, and each piece is then denoised alone."""
    rows = np.arange(len(values)) if x is None or traits.is_ordered(x) else np.argsort(x, kind="stable")
    if np.shape(options["noise"]) == values.shape:
        options = options | {"noise": options["noise"][rows]}
    fit: Fit = api.fit(values[rows], **options)
    cuts = [] if x is None else runs.find_breaks(x[rows])
    estimate = np.empty_like(fit.estimate)
    estimate[rows] = fit.estimate
    for start, stop in pairwise([0, *cuts, len(values)] if len(cuts) else []):
        if np.isfinite(values[rows[start:stop]]).any():
            options = {**options, "noise": fit.noise.window((slice(None), slice(None), slice(start, stop)))}
            estimate[rows[start:stop]] = api.denoise(values[rows[start:stop]], **options)
    return replace(fit, data=values, estimate=estimate)


def _as_matrix(
    table: Table, signals: list[str], passed: dict[str, str], axes: tuple[int, ...], options: dict[str, Any]
) -> Denoised:
    values = _signals(table.frame[signals], options)
    fit = api.fit(values, axes=axes, **options)
    notes = ["Each row is denoised as one signal."] * (len(axes) == 1)
    notes += _code_notes("The table", table.frame[signals], values)
    document = _filled(table, pd.DataFrame(fit.estimate, table.frame.index, signals))
    return Denoised(document, {"table": fit}, passed=passed, notes=tuple(notes))


def _error_bars(frame: pd.DataFrame, noise: str) -> str | None:
    """The column that `noise` names, if it does. A spectrometer's column "white" does not hide the kind of noise."""
    if noise in ("auto", *KINDS):
        return None
    return next((name for name in frame if noise in (name, without_unit(name))), None)


def _levels(column: pd.Series) -> Array:
    if column.dtype.kind not in "iuf" or not (column > 0).any():
        raise ValueError(f"--noise {column.name!r} must be a column of standard deviations.")
    levels = pd.Series(traits.without_codes(traits.numbers(column)))
    return traits.numbers(levels.where((levels > 0) & np.isfinite(levels)).ffill().bfill())


def _signals(columns: pd.DataFrame, options: dict[str, Any]) -> Array:
    """The columns' numbers, with NaN for the missing-value codes."""
    values = traits.numbers(columns)
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise ValueError(
            f"{columns.columns[column]} is infinite in data row {row + 1:,}. "
            f"Pass --na={values[row, column]} to skip such cells."
        )
    # A flat-topped glitch repeats one value too, and whoever removes outliers wants it gone.
    return traits.without_codes(values, 3 + (options.get("outliers") == "remove") * values.size / 20)


def _code_notes(name: str, cells: pd.Series | pd.DataFrame, values: Array) -> list[str]:
    codes, counts = np.unique(traits.numbers(cells)[np.isnan(values) & cells.notna().to_numpy()], return_counts=True)
    return [
        f"{name}: {code:g} counts as missing, in {count:,} cells." for code, count in zip(codes, counts, strict=True)
    ]


def _filled(table: Table, estimates: pd.DataFrame) -> Table:
    """The table with the estimates in place. A cell that has none stays as it was."""
    frame, missing = table.frame, estimates.isna()
    if missing.any(axis=None):
        estimates = estimates.mask(missing, traits.numbers(frame[estimates.columns])).astype(estimates.dtypes)
    kept = {name: cells[missing[name][cells.index]] for name, cells in table.typed.items() if name in estimates}
    frame = pd.concat([frame.drop(columns=estimates.columns), estimates], axis=1)[frame.columns]
    return replace(table, frame=frame, typed=table.typed | kept)


def _for_plots(axis: Array, column: pd.Series) -> Array:
    """Dates as dates. Times of day and durations stay in seconds."""
    dated = column.dtype.kind not in "iufm" and np.nanmax(np.abs(axis)) > 1e7
    return np.asarray(pd.to_datetime(axis, unit="s")) if dated else axis
