"""Between tables, grids and the types that files store."""

from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.io.documents import Bundle, Document, Grid, Table, grids
from shrinkwave.io.storage import cast

_OVERSHOOT = 0.25  # of a picture's range: ringing goes this far past black or white, and data in other units go further


def to_table(document: Document) -> Table:
    """The columns of grids as a table, after their times or positions. Signals of different rates leave blanks."""
    if isinstance(document, Table):
        return document
    import pandas as pd

    columns = {}
    for name, column in to_columns(document).items():
        places = np.arange(len(column.values)) / column.rate if column.rate else column.x
        label = "time_s" if column.rate else column.x_label or "x"
        index = pd.Index(places, name=label) if np.shape(places) == column.values.shape else None
        # As doubles, since the shortest spelling of a single is read back as another number.
        columns[name] = pd.Series(column.values, index, float if column.values.dtype.kind == "f" else None)
    frame = pd.DataFrame(columns)
    return Table(frame.reset_index() if frame.index.name else frame)


def to_columns(document: Document) -> dict[str, Grid]:
    """Each column of each grid, as it is stored. A complex column becomes two."""
    columns: dict[str, Grid] = {}
    for label, grid in grids(document).items():
        values = np.asarray(stored(grid)).squeeze()
        if values.ndim > 2:
            raise ValueError(f"An array of shape {values.shape} does not fit in a table. Write .npy, .tif or .zarr.")
        values = values.reshape(len(np.atleast_1d(values)), -1)
        stem = label if isinstance(document, Bundle) else "column"
        lone = isinstance(document, Bundle) and values.shape[1] == 1
        names = grid.names or [label if lone else f"{stem}_{index + 1}" for index in range(values.shape[1])]
        for name, column in zip(names, values.T, strict=True):
            parts = {"_real": column.real, "_imag": column.imag} if column.dtype.kind == "c" else {"": column}
            columns |= {name + end: replace(grid, values=part) for end, part in parts.items()}
    return columns


def from_columns(columns: dict[str, Array]) -> Table:
    """Vectors of one length as a table. Masked cells are missing."""
    import pandas as pd

    def series(values: Array) -> pd.Series:
        plain = np.ma.getdata(values)
        plain = np.char.decode(plain, "latin-1") if plain.dtype.kind == "S" else plain
        column = pd.Series(plain.astype(plain.dtype.newbyteorder("=")))
        if not np.ma.is_masked(values):
            return column
        return (column.convert_dtypes() if plain.dtype.kind in "iu" else column).mask(np.ma.getmaskarray(values))

    return Table(pd.DataFrame({name: series(values) for name, values in columns.items()}))


def from_fields(fields: dict[str, Array], rows: int) -> Table:
    """The fields of records as a table. A lone record may hold whole columns, as archives store a spectrum."""
    length = max(field.size for field in fields.values()) if rows == 1 else rows
    flat = {name: field.ravel() for name, field in fields.items() if field.size == length and field.dtype.kind != "V"}
    if not flat:
        raise ValueError("Each of its columns holds an array in each row. Save one of them as an image or an array.")
    others = [f"the field {name!r}" for name in fields if name not in flat]
    notes = [f"Not denoised, for it has not one value in each row: {other}." for other in others]
    return replace(from_columns(flat), notes=tuple(notes), metadata={"records": True, "extras": others})


def to_grid(document: Document) -> Grid:
    """A table of numbers, or a bundle of signals, as a grid with one column for each."""
    if isinstance(document, Grid):
        return document
    if isinstance(document, Bundle):
        first, *others = document.grids.values()
        if any((each.values.shape, each.rate) != (first.values.shape[:1], first.rate) for each in others):
            raise ValueError("Its parts make no single array. Choose one with --select, or write .npz, .mat or .h5.")
        return side_by_side([first, *others])
    frame = document.frame
    for name in frame.columns.difference(frame.select_dtypes(["number", "bool"]).columns):
        raise ValueError(f"The column {name!r} is not numbers, and would be lost. Write .csv, .xlsx, .parquet or .npz.")
    values = frame.to_numpy(
        dtype=complex if any(dtype.kind == "c" for dtype in frame.dtypes) else float, na_value=np.nan
    )
    return Grid(values[:, 0] if values.shape[1] == 1 else values)


def side_by_side(signals: list[Grid]) -> Grid:
    """Signals of one length as the channels of one grid."""
    if len(signals) == 1:
        return signals[0]
    return replace(signals[0], values=np.column_stack([each.values for each in signals]), axes=(0,), channel_axis=1)


def stored(grid: Grid) -> Any:
    """The grid's values in the type that it is stored in."""
    return grid.values if grid.dtype is None else cast(grid.values, grid.dtype, grid.codes)


def to_picture(document: Document, deepest: type[np.unsignedinteger[Any]]) -> Array:
    """Rows, columns and up to four channels, in the fewest bits that hold the values.

    Fractions from 0 to 1 are taken for black to white, as is the custom. No other values are rescaled.
    """
    grid = to_grid(document)
    values = np.asarray(stored(grid))
    values = values if grid.channel_axis is None else np.moveaxis(values, grid.channel_axis, -1)
    if isinstance(document, Table) or not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)):
        raise ValueError(f"Data of shape {values.shape} are no picture. Write .tif, .npy or .csv.")
    if grid.channel_axis is not None and values.shape[-1] in (2, 4) and not grid.alpha:
        raise ValueError(f"The last of its {values.shape[-1]} channels would become transparency. Write .tif or .npy.")
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if "white" in grid.metadata:  # a negative, in which 0 is white
        values = cast(grid.metadata["white"] - values.astype(float), values.dtype)
    if values.dtype in (np.uint8, deepest):
        return values
    low, high = np.nanmin(values.real), np.nanmax(values.real)
    if values.dtype.kind in "fb" and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return np.asarray(cast(values * 255.0, np.uint8))
    for dtype, overshoot in ((np.uint8, 255 * _OVERSHOOT * (values.dtype.kind == "f")), (deepest, 0)):
        if low >= -255 * _OVERSHOOT and high <= np.iinfo(dtype).max + overshoot:
            return np.asarray(cast(values, dtype))
    raise ValueError(f"Values from {low:g} to {high:g} do not fit this format. Write .tif, or clip with --dtype uint8.")
