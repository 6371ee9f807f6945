"""Files that hold several named arrays, of which one is the data."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.io.convert import from_columns, stored
from shrinkwave.io.documents import Document, Grid, Table, grids
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import Source
from shrinkwave.io.tables.names import unique

_PROBED = 100_000  # samples that show whether a vector is an axis, so that a stored one need not be loaded whole
_LONGEST_NAME = 58  # MATLAB allows 63, and a copy needs room for its number


def gather(
    arrays: Mapping[str, Any], options: ReadOptions, load: Callable[[str], Array], others: Iterable[str] = ()
) -> Document:
    """A table, if the largest arrays are vectors of one length, such as times and readings. Otherwise one array.

    `load` gives the values of one of the `arrays`, and `others` names the rest of what the file holds.
    """
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "iufc"}
    size = max((array.size for array in numeric.values()), default=0)
    largest = {name: array for name, array in numeric.items() if array.size == size}
    vectors = all(size in array.shape and array.dtype.kind != "c" for array in largest.values())
    document: Document
    if vectors and size > 1 and len(largest) > 1 and not options.select:
        names = sorted(largest, key=lambda name: not _is_axis(largest[name]))
        document = from_columns({name: load(name).ravel() for name in names})
    else:
        name, notes = choose(arrays, options)
        names, document = [name], Grid(load(name), notes=notes, metadata={"name": name})
    extras = [f"the variable {name!r}" for name in dict.fromkeys([*arrays, *others]) if name not in names]
    return replace(document, metadata=document.metadata | {"extras": extras})


def choose(arrays: Mapping[str, Any], options: ReadOptions) -> tuple[str, tuple[str, ...]]:
    """The name of the largest array of numbers that is no axis, and a note if there was a choice."""
    sizes = {name: math.prod(array.shape) for name, array in arrays.items() if array.dtype.kind in "iufc"}
    if not any(sizes.values()):
        raise ValueError("It holds no array of numbers.")
    if options.select:
        return options.pick(list(sizes), "array"), ()
    largest = [name for name, size in sizes.items() if size == max(sizes.values())]
    if len(largest) > 1:
        largest = [name for name in largest if not _is_axis(arrays[name])] or largest
    if len(largest) > 1:
        raise ValueError(f"It holds arrays of equal size: {', '.join(largest)}. Choose one with --select.")
    return largest[0], (f"Read {largest[0]!r}. --select chooses another array.",) if len(sizes) > 1 else ()


def as_variables(document: Document, axes: bool = False) -> dict[str, Array]:
    """Each grid, or each of a table's columns, under its own name. With `axes`, also a signal's positions."""
    if not isinstance(document, Table):
        places = {grid.x_label or "x": grid.x for grid in grids(document).values() if axes and grid.x is not None}
        return places | {name: np.asarray(stored(grid)) for name, grid in grids(document).items()}
    numbers = document.frame.select_dtypes(["number", "bool"])
    return {
        str(name): column.to_numpy(float if column.hasnans and column.dtype.kind in "iub" else None)
        if name in numbers
        else column.astype("str").fillna("").to_numpy(str)
        for name, column in document.frame.items()
    }


def changed_variables(document: Document, source: Source) -> dict[str, Array]:
    """As `as_variables`, without the columns that are as they were read."""
    if isinstance(document, Table):
        document = replace(document, frame=document.frame[list(source.changes(document))])
    return as_variables(document)


def like(former: Array | None, new: Array) -> Array:
    """A column as the row or column vector that it was."""
    return new.reshape(former.shape) if former is not None and new.shape == (former.size,) else new


def as_identifiers(variables: dict[str, Array]) -> dict[str, Array]:
    """The variables under names of letters, digits and underscores, as MATLAB and FITS want them."""
    words = (re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:_LONGEST_NAME] for name in variables)
    return dict(zip(unique(re.sub(r"^(?=\d)", "x", word) for word in words), variables.values(), strict=True))


def as_records(columns: dict[str, Array]) -> Array:
    """Columns as one structured array."""
    return np.rec.fromarrays(list(columns.values()), [(name, column.dtype) for name, column in columns.items()])


def _is_axis(array: Any) -> bool:
    if max(array.shape, default=0) != math.prod(array.shape) or array.dtype.kind == "c":
        return False
    steps = np.diff(np.asarray(array[(slice(_PROBED),) * len(array.shape)], dtype=float).ravel())
    return bool((steps >= 0).all() or (steps <= 0).all())
