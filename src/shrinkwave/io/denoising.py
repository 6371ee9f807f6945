"""Denoising what a file holds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave import __version__, api
from shrinkwave.io import storage
from shrinkwave.io.convert import side_by_side, to_grid
from shrinkwave.io.denoised import Denoised, noise_of
from shrinkwave.io.documents import Bundle, Document, Grid, Table
from shrinkwave.io.measures import measures, with_measures
from shrinkwave.io.options import find_all


def denoise(
    document: Document,
    method: Any = "auto",
    *,
    columns: Sequence[str] | None = None,
    x: str | float | None = None,
    by: str | None = None,
    interval: float | None = None,
    derivative: int | tuple[int, int] | None = None,
    **options: Any,
) -> Denoised:
    """Denoise the signals in a table or a grid, and leave the rest of it as it is.

    Parameters
    ----------
    document
        What `read` gave.
    method, **options
        As in `shrinkwave.denoise`. For a table, `noise` may also name a column of error bars, ``axes=1`` denoises
        each row, and ``axes=(0, 1)`` takes the signal columns for an image.
    columns
        The columns to denoise, by name or by position from 1. By default, all that hold numbers and are not an
        axis, error bars, flags or a constant.
    x
        The column that orders the rows, or ``"none"``. Nothing is smoothed across a long gap in it.
        Or the spacing of the samples, which for a table has a decimal point: ``1.0``.
    by
        A column whose values tell separate recordings apart.
    interval, derivative
        A level such as 0.95, and an order or an order and an axis. A table gains columns, and arrays go in `beside`.

    Examples
    --------
    >>> from shrinkwave import io
    >>> from shrinkwave.io.examples import spectrum
    >>> io.denoise(spectrum()).passed
    {'wavelength_nm': 'axis'}
    """
    options = {"method": method} | {name: value for name, value in options.items() if value is not None}
    columns, x = [columns] if isinstance(columns, str) else columns, None if x is None else str(x)
    named = isinstance(document, Table) and x and (x.isdecimal() or x in document.frame)
    if x and not named and re.fullmatch(r"[\d.]+(e-?\d+)?", x):
        options["x"], x = float(x), "none" if isinstance(document, Table) else None
    if isinstance(document, Table):
        from shrinkwave.io.tables.denoising import denoise_table

        result = denoise_table(document, columns, x, by, options)
    elif x or by or (columns and isinstance(document, Grid)):
        raise ValueError("--columns, --by and --x NAME are for tables, and this is an array. --axes chooses its axes.")
    elif isinstance(document, Bundle):
        result = _denoise_bundle(document, columns, options)
    else:
        result = _denoise_grid(document, options)
    noiseless = isinstance(options.get("noise"), int | float) and options["noise"] == 0
    if noiseless and options.get("missing") != "fill" and "hum" not in options:
        # Even whole numbers too long for a double come back exactly.
        result = replace(result, document=document)
    else:
        history = {"history": _history(options)}
        result = replace(result, document=replace(result.document, metadata=result.document.metadata | history))
    if asked := measures(interval, derivative, result.x_unit):
        result = with_measures(result, asked)
    return replace(result, notes=(*document.notes, *result.notes))


def _history(options: dict[str, Any]) -> str:
    """One line of ASCII, for the formats that have a place for what was done to them."""
    plain = {name: value for name, value in options.items() if np.isscalar(value) or name in ("method", "axes")}
    settings = ", ".join(f"{name}={value!a}" for name, value in plain.items())
    return f"Denoised by shrinkwave {__version__} with {settings}"


def _denoise_bundle(bundle: Bundle, columns: Sequence[str] | None, options: dict[str, Any]) -> Denoised:
    """Denoise each group of related grids together, and each other grid alone."""
    names, grids = list(bundle.grids), dict(bundle.grids)
    chosen = find_all(names, columns or (), "--columns", "signal")
    passed = {name: "not chosen" for name in names if name not in chosen} if chosen else bundle.passed
    groups = [*bundle.related, *((name,) for name in names if not any(name in group for group in bundle.related))]
    results = []
    for group in filter(None, ([name for name in group if name not in passed] for group in groups)):
        label = group[0] + f" and {len(group) - 1:,} more" * (len(group) > 1)
        joined = replace(side_by_side([grids[name] for name in group]), metadata={"name": label})
        results.append(_denoise_grid(joined, options))
        estimate = to_grid(results[-1].document).values
        for name, values in zip(group, estimate.T if group[1:] else [estimate], strict=True):
            grids[name] = replace(grids[name], values=values)
    if not results:
        raise ValueError(f"None of {', '.join(names)} seems to be a signal. Name one with --columns.")
    fits = {name: fit for result in results for name, fit in result.fits.items()}
    x = {name: places for result in results for name, places in result.x.items()}
    notes = tuple(dict.fromkeys(note for result in results for note in result.notes))
    return Denoised(replace(bundle, grids=grids), fits, x, results[0].x_label, passed, notes)


def _denoise_grid(grid: Grid, options: dict[str, Any]) -> Denoised:
    if "axes" not in options and "channel_axis" not in options:
        options = options | {"axes": grid.axes, "channel_axis": grid.channel_axis}
    if np.size(options.get("axes") or 0) == 1:  # one axis, or none that was named
        options = {"x": 1 / grid.rate if grid.rate else grid.x} | options
    name = grid.metadata.get("name", "sound" if grid.rate else "data")
    options = options | {"noise": noise_of(name, options)}
    active, notes = _active_channels(grid)
    values = grid.values if active is None else grid.values[active]
    mask = grid.mask if grid.mask is None or active is None else grid.mask[active]
    fit = api.fit(storage.without_missing(values, grid.codes, mask), **options)
    estimate = storage.with_missing(fit.estimate, values, grid.codes, mask)
    if active is not None:
        whole = grid.values.astype(estimate.dtype)
        whole[_colours(grid)] = estimate
        estimate = whole
    x = {name: np.arange(len(values)) / grid.rate} if grid.rate else {} if grid.x is None else {name: grid.x}
    x_label = "time (s)" if grid.rate else grid.x_label
    return Denoised(replace(grid, values=estimate), {name: fit}, x, x_label, notes=notes)


def _active_channels(grid: Grid) -> tuple[tuple[slice, ...] | None, tuple[str, ...]]:
    """The part of the values to denoise, or None for all."""
    if grid.channel_axis is None:
        return None, ()
    colours = grid.values[_colours(grid)]
    first = (*_colours(grid)[:-1], slice(1))
    notes = ("The alpha channel is unchanged.",) * grid.alpha
    if colours.shape != colours[first].shape and (colours == colours[first]).all():
        # Grey saved as colour, or mono as stereo. Taken for separate channels, the noise would pass for signal.
        return first, (*notes, "The channels are copies of one, and are denoised as one.")
    return _colours(grid) if grid.alpha else None, notes


def _colours(grid: Grid) -> tuple[slice, ...]:
    return (*[slice(None)] * ((grid.channel_axis or 0) % grid.values.ndim), slice(-1 if grid.alpha else None))
