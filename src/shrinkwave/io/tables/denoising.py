"""Denoising a table's signals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkwave import api
from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.io.denoised import Denoised, noise_of
from shrinkwave.io.documents import Table
from shrinkwave.io.tables import roles, traits
from shrinkwave.io.tables.axis import positions
from shrinkwave.io.tables.names import without_unit, words_of
from shrinkwave.noise import RelativeBars
from shrinkwave.noise.estimate import KINDS
from shrinkwave.results.fit import Fit

_SHORT = 50_000  # rows up to which the columns share out the cores; a longer one uses them all, and heeds Ctrl-C sooner
_SECONDS = {"h": 3600, "min": 60, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
_MOST_SCATTER = 2  # times the error bars: more may be signal, such as eclipses seen once a night


def denoise_table(
    table: Table, columns: Sequence[str] | None, x: str | None, by: str | None, options: dict[str, Any]
) -> Denoised:
    """Denoise down each signal column, unless `axes` or a header of wavelengths says otherwise."""
    table = replace(table, frame=table.frame.rename(columns=str))
    axes = tuple(np.atleast_1d(options.get("axes", ())).tolist())
    options = {name: value for name, value in options.items() if name != "axes"}
    if axes in ((), (1,), (-1,)) and not (columns or x or by) and (spectral := roles.along_rows(table)):
        passed = dict.fromkeys(table.frame.columns.difference(list(spectral), sort=False), "labels or coordinates")
        return _as_matrix(table, list(spectral), passed, options | {"axes": (1,), "x": np.array([*spectral.values()])})
    found = roles.assign(table, columns, x, by, _error_bars(table.frame, options.get("noise")))
    if axes not in ((), (0,)):
        return _as_matrix(table, found.signals, found.passed, options | {"axes": axes})
    return _down_columns(table, found, options)


def _down_columns(table: Table, found: roles.Roles, options: dict[str, Any]) -> Denoised:
    frame = table.frame
    data = {name: _signals(frame[[name]], options)[:, 0] for name in found.signals}
    notes = [note for name, values in data.items() for note in _code_notes(name, frame[name], values)]
    if found.axis is not None and (found.x in table.typed or not traits.is_ordered(found.axis)):
        marked = np.isnan(found.axis)  # a marker such as "Scan 2", or a row whose place cannot be told
        data = {name: np.where(marked, np.nan, values) for name, values in data.items()}
    groups = frame.groupby(found.by, dropna=False, sort=False).indices if found.by else {"": np.arange(len(frame))}
    unit = _SECONDS.get(re.findall(r"[^\W_]+", f"s {found.x}")[-1], 1)
    places = {
        group: None if found.axis is None else positions(unit * found.axis[rows]) for group, rows in groups.items()
    }
    circles = {name: traits.circle(values) for name, values in data.items() if values.dtype.kind == "f"}
    tasks = [(name, group) for name in data for group, rows in groups.items() if np.isfinite(data[name][rows]).any()]
    labels = {(name, group): f"{name} ({found.by} {group})" if found.by else name for name, group in tasks}

    def fit(task: tuple[str, Any]) -> Fit:
        name, group = task
        values, noise = (
            data[name][groups[group]],
            _noise(frame, found, name, groups[group], noise_of(labels[task], options)),
        )
        if circle := circles.get(name):
            values[np.isfinite(values)] = np.unwrap(values[np.isfinite(values)], period=circle[1])
        own: dict[str, Any] = {"x": places[group], **options, "noise": noise}
        result: Fit = api.fit(values, **own)
        return result

    with threads.limit(options.pop("workers", None)):
        done = threads.run(fit, tasks) if len(frame) <= _SHORT else [fit(task) for task in tasks]
    estimates, fits, x = {name: values.copy() for name, values in data.items()}, {}, {}
    for (name, group), result in zip(tasks, done, strict=True):
        label = labels[name, group]
        fits[label], estimates[name][groups[group]] = result, result.estimate
        if found.axis is not None:
            x[label] = _for_plots(found.axis[groups[group]], frame[found.x])
    for name, (start, period) in ((name, circle) for name, circle in circles.items() if circle):
        estimates[name] = (estimates[name] - start) % period + start
        notes.append(f"{name} holds angles, and is denoised on the circle.")
    notes += [f"The rows of each {found.by} are denoised apart."] * bool(found.by)
    if str(options.get("noise", "auto")) == "auto":
        notes += [f"{bars} gives the error bars of {name}." for name, bars in found.bars.items()]
    document = _filled(table, pd.DataFrame(estimates, frame.index))
    cells = {label: (name, groups[group]) for (name, group), label in labels.items()}
    return Denoised(document, fits, x, found.x, found.passed, tuple(notes), cells, unit)


def _noise(frame: pd.DataFrame, found: roles.Roles, name: str, rows: Array, noise: Any) -> Any:
    """A signal's noise. Error bars that the user names are exact, and those that were recognised are relative."""
    if named := _error_bars(frame, noise):
        return _levels(frame[named])[rows]
    if isinstance(noise, str) and noise == "auto" and name in found.bars:
        power = {"var": 0.5, "variance": 0.5, "ivar": -0.5}.get(words_of(found.bars[name]).split()[-1], 1)
        return RelativeBars(_levels(frame[found.bars[name]])[rows] ** power, most=_MOST_SCATTER)
    if not isinstance(noise, list) or all(isinstance(kind, str) for kind in noise):
        return noise[rows] if isinstance(noise, np.ndarray) and noise.shape == (len(frame),) else noise
    if len(noise) != len(found.signals):
        listed = ", ".join(found.signals)
        raise ValueError(f"--noise gives {len(noise)} levels for {len(found.signals)} signals: {listed}.")
    return noise[found.signals.index(name)]


def _as_matrix(table: Table, signals: list[str], passed: dict[str, str], options: dict[str, Any]) -> Denoised:
    values = _signals(table.frame[signals], options)
    if named := _error_bars(table.frame, options.get("noise")):
        options["noise"] = _levels(table.frame[named])[:, None]
    fit = api.fit(values, **options | {"noise": noise_of("table", options)})
    notes = ["Each row is denoised as one signal."] * (len(options["axes"]) == 1)
    notes += _code_notes("The table", table.frame[signals], values)
    document = _filled(table, pd.DataFrame(fit.estimate, table.frame.index, signals))
    return Denoised(document, {"table": fit}, passed=passed, notes=tuple(notes))


def _error_bars(frame: pd.DataFrame, noise: object) -> str | None:
    """The column that `noise` names, if it does. A spectrometer's column "white" does not hide the kind of noise."""
    if not isinstance(noise, str) or noise in ("auto", *KINDS):
        return None
    return next((name for name in frame if noise in (name, without_unit(name))), None)


def _levels(column: pd.Series) -> Array:
    if column.dtype.kind not in "iuf" or not (column > 0).any():
        raise ValueError(f"--noise {column.name!r} must be a column of standard deviations.")
    levels = pd.Series(traits.without_codes(traits.numbers(column), np.inf))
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
    codes = np.unique(traits.numbers(cells)[np.isnan(values) & cells.notna().to_numpy()])
    return [f"{name}: {code:g} counts as missing." for code in codes]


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
