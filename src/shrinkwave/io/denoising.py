"""Denoising what a file holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave import __version__, api
from shrinkwave.io import storage
from shrinkwave.io.denoised import Denoised
from shrinkwave.io.documents import Document, Grid, Table


def denoise(
    document: Document,
    method: Any = "auto",
    *,
    columns: Sequence[str] | None = None,
    x: str | None = None,
    by: str | None = None,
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
    by
        A column whose values tell separate recordings apart.

    Examples
    --------
    >>> from shrinkwave import io
    >>> from shrinkwave.io.examples import spectrum
    >>> io.denoise(spectrum()).passed
    {'wavelength_nm': 'axis'}
    """
    options = {"method": method} | {name: value for name, value in options.items() if value is not None}
    if isinstance(document, Table):
        from shrinkwave.io.tables.denoising import denoise_table

        result = denoise_table(document, [columns] if isinstance(columns, str) else columns, x, by, options)
    elif columns or x or by:
        raise ValueError("--columns, --x and --by are for tables, and this is an array. --axes chooses its axes.")
    else:
        result = _denoise_grid(document, options)
    noiseless = isinstance(options.get("noise"), int | float) and options["noise"] == 0
    if noiseless and options.get("missing") != "fill":  # even whole numbers too long for a double come back exactly
        result = replace(result, document=document)
    else:
        history = {"history": _history(options)}
        result = replace(result, document=replace(result.document, metadata=result.document.metadata | history))
    return replace(result, notes=(*document.notes, *result.notes))


def _history(options: dict[str, Any]) -> str:
    """One line of ASCII, for the formats that have a place for what was done to them."""
    plain = {name: value for name, value in options.items() if np.isscalar(value) or name in ("method", "axes")}
    settings = ", ".join(f"{name}={value!a}" for name, value in plain.items())
    return f"Denoised by shrinkwave {__version__} with {settings}"


def _denoise_grid(grid: Grid, options: dict[str, Any]) -> Denoised:
    if "axes" not in options and "channel_axis" not in options:
        options = options | {"axes": grid.axes, "channel_axis": grid.channel_axis}
    active, notes = _active_channels(grid)
    values = grid.values if active is None else grid.values[active]
    mask = grid.mask if grid.mask is None or active is None else grid.mask[active]
    fit = api.fit(storage.without_missing(values, grid.codes, mask), **options)
    estimate = storage.with_missing(fit.estimate, values, grid.codes, mask)
    if active is not None:
        whole = grid.values.astype(estimate.dtype)
        whole[_colours(grid)] = estimate
        estimate = whole
    if values.ndim == len(fit.layout.space) == 2 and grid.dtype is None and options.get("axes") is None:
        notes += ("It is taken for an image. If its rows are separate signals, pass --axes -1.",)
    name = grid.metadata.get("name", "sound" if grid.rate else "data")
    x = {name: np.arange(len(values)) / grid.rate} if grid.rate else {}
    return Denoised(replace(grid, values=estimate), {name: fit}, x, "time (s)" if x else None, notes=notes)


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
