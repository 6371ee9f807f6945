"""Denoising a table's signals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from shrinkwave import api
from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.io.denoised import Denoised, noise_of
from shrinkwave.io.documents import Table
from shrinkwave.io.storage import without_missing
from shrinkwave.io.tables import roles, traits
from shrinkwave.io.tables.axis import positions
from shrinkwave.io.tables.names import without_unit, words_of
from shrinkwave.noise import RelativeBars
from shrinkwave.noise.estimate import KINDS

_SHORT = 50_000  # rows up to which the columns share out the cores; a longer one uses them all, and heeds Ctrl-C sooner
_SECONDS = {"h": 3600, "min": 60, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
_MOST_SCATTER = 2  # times the error bars: more may be signal, such as eclipses seen once a night


def denoise_table(
    table: Table, columns: Sequence[str] | None, x: str | None, by: str | None, options: dict[str, Any]
) -> Denoised:
    """Denoise down each signal column, unless `axes` or a header of wavelengths says otherwise."""
    table, options = replace(table, frame=table.frame.rename(columns=str)), dict(options)
    axes, noise = tuple(np.atleast_1d(options.pop("axes", ())).tolist()), options.get("noise")
    named = isinstance(noise, str) and noise not in ("auto", *KINDS)  # a spectrometer's column "white" hides no kind
    if bars := next((name for name in table.frame if named and noise in (name, without_unit(name))), None):
        options["noise"] = _levels(table.frame[bars])[:, None]
    if axes in ((), (1,), (-1,)) and not (columns or x or by) and (spectral := roles.along_rows(table)):
        passed = dict.fromkeys(table.frame.columns.difference(list(spectral), sort=False), "labels or coordinates")
        return _as_matrix(table, list(spectral), passed, options | {"axes": (1,), "x": np.array([*spectral.values()])})
    found = roles.assign(table, columns, x, by, bars)
    if axes not in ((), (0,)):
        return _as_matrix(table, found.signals, found.passed, options | {"axes": axes})
    return _down_columns(table, found, options)


def _down_columns(table: Table, found: roles.Roles, options: dict[str, Any]) -> Denoised:
    frame, notes = table.frame, list[str]()
    data = {name: _signals(name, frame[[name]], options, notes)[:, 0].copy() for name in found.signals}
    if found.axis is not None and (found.x in table.typed or not traits.is_ordered(found.axis)):
        marked = np.isnan(found.axis)  # a marker such as "Scan 2", or a row whose place cannot be told
        data = {name: np.where(marked, np.nan, values) for name, values in data.items()}
    groups = frame.groupby(found.by, dropna=False, sort=False).indices if found.by else {"": np.arange(len(frame))}
    cells = {
        f"{name} ({found.by} {group})" if found.by else name: (name, rows)
        for (name, values), (group, rows) in product(data.items(), groups.items())
        if np.isfinite(values[rows]).any()
    }
    unit = _SECONDS.get(re.findall(r"[^\W_]+", f"s {found.x}")[-1], 1)
    places = {rows[0]: None if found.axis is None else positions(unit * found.axis[rows]) for rows in groups.values()}
    circles = {name: turn for name, values in data.items() if np.isrealobj(values) and (turn := traits.circle(values))}

    def fit(label: str) -> Any:
        name, rows = cells[label]
        values, noise = data[name][rows], _noise(frame, found, name, rows, noise_of(label, options))
        if name in circles:
            values[np.isfinite(values)] = np.unwrap(values[np.isfinite(values)], period=circles[name][1])
        own: dict[str, Any] = {"x": places[rows[0]], **options, "noise": noise}
        return api.fit(values, **own)

    with threads.limit(options.pop("workers", None)):
        fits = dict(zip(cells, threads.run(fit, [*cells]) if len(frame) <= _SHORT else map(fit, cells), strict=True))
    for label, (name, rows) in cells.items():
        data[name][rows] = fits[label].estimate
    for name, (start, period) in circles.items():
        data[name] = (data[name] - start) % period + start
        notes.append(f"{name} holds angles, and is denoised on the circle.")
    notes += [f"The rows of each {found.by} are denoised apart."] * bool(found.by)
    if str(options.get("noise", "auto")) == "auto":
        notes += [f"{bars} gives the error bars of {name}." for name, bars in found.bars.items()]
    x = {
        label: _for_plots(found.axis[rows], frame[found.x])
        for label, (_, rows) in cells.items()
        if found.axis is not None
    }
    document = _filled(table, pd.DataFrame(data, frame.index))
    return Denoised(document, fits, x, found.x, found.passed, tuple(notes), cells, unit)


def _noise(frame: pd.DataFrame, found: roles.Roles, name: str, rows: Array, noise: Any) -> Any:
    """A signal's noise. Error bars that were recognised, and not named by the user, are relative."""
    if isinstance(noise, str) and noise == "auto" and name in found.bars:
        power = {"var": 0.5, "variance": 0.5, "ivar": -0.5}.get(words_of(found.bars[name]).split()[-1], 1)
        return RelativeBars(_levels(frame[found.bars[name]])[rows] ** power, most=_MOST_SCATTER)
    if not isinstance(noise, list) or all(isinstance(kind, str) for kind in noise):
        return noise.ravel()[rows] if isinstance(noise, np.ndarray) and noise.size == len(frame) else noise
    if len(noise) != len(found.signals):
        listed = ", ".join(found.signals)
        raise ValueError(f"--noise gives {len(noise)} levels for {len(found.signals)} signals: {listed}.")
    return noise[found.signals.index(name)]


def _as_matrix(table: Table, signals: list[str], passed: dict[str, str], options: dict[str, Any]) -> Denoised:
    notes = ["Each row is denoised as one signal."] * (len(options["axes"]) == 1)
    values = _signals("The table", table.frame[signals], options, notes)
    fit = api.fit(values, **options | {"noise": noise_of("table", options)})
    document = _filled(table, pd.DataFrame(fit.estimate, table.frame.index, signals))
    return Denoised(document, {"table": fit}, passed=passed, notes=tuple(notes))


def _levels(column: pd.Series) -> Array:
    if column.dtype.kind not in "iuf" or not (column > 0).any():
        raise ValueError(f"--noise {column.name!r} must be a column of standard deviations.")
    levels = pd.Series(traits.readings(column, np.inf))
    return np.asarray(levels.where((levels > 0) & np.isfinite(levels)).ffill().bfill())


def _signals(name: str, columns: pd.DataFrame, options: dict[str, Any], notes: list[str]) -> Array:
    """The columns' numbers, with NaN for the missing-value codes, which are added to the notes."""
    kept = set(columns.dtypes) <= {np.dtype(code) for code in "fFD"}  # single precision, and complex numbers
    values = columns.to_numpy(None if kept else float, na_value=np.nan)
    for row, column in np.argwhere(np.isinf(values))[:1]:
        where = f"{columns.columns[column]} is infinite in data row {row + 1:,}"
        raise ValueError(f"{where}. Pass --na={values[row, column]} to skip such cells.")
    # A flat-topped glitch repeats one value too, and whoever removes outliers wants it gone.
    codes = traits.find_codes(values, 3 + (options.get("outliers") == "remove") * values.size / 20)
    notes += [f"{name}: {code:g} counts as missing." for code in codes]
    return np.asarray(without_missing(values, codes))


def _filled(table: Table, estimates: pd.DataFrame) -> Table:
    """The table with the estimates in place. A cell that has none stays as it was."""
    frame, missing = table.frame, estimates.isna()
    if missing.any(axis=None):
        estimates = estimates.mask(missing, frame[estimates.columns].astype(estimates.dtypes))
    kept = {name: cells[missing[name][cells.index]] for name, cells in table.typed.items() if name in estimates}
    frame = pd.concat([frame.drop(columns=estimates.columns), estimates], axis=1)[frame.columns]
    return replace(table, frame=frame, typed=table.typed | kept)


def _for_plots(axis: Array, column: pd.Series) -> Array:
    """Dates as dates. Times of day and durations stay in seconds."""
    dated = column.dtype.kind not in "iufm" and np.nanmax(np.abs(axis)) > 1e7
    return np.asarray(pd.to_datetime(axis, unit="s")) if dated else axis
