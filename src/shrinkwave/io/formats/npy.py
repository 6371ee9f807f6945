"""One NumPy array."""

import io
import math
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.lib import format as npy

from shrinkwave._types import Array, Shape
from shrinkwave.io.convert import from_fields, stored, to_grid
from shrinkwave.io.documents import Document, Grid, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.variables import as_records, as_variables, changed_variables


def read(path: Path, options: ReadOptions) -> Document:
    with path.open("rb") as file:
        shape, _, dtype = header(file)
    if dtype.hasobject:
        raise ValueError("It holds pickled objects, which could run code when loaded. Save plain arrays instead.")
    options.admit((*shape, worth(dtype)))
    check(path)
    values = np.load(path)
    return from_fields({name: values[name] for name in dtype.names}, values.size) if dtype.names else Grid(values)


def write(document: Document, path: Path) -> None:
    records = document.metadata.get("records") and isinstance(document, Table)
    path.write_bytes(encode(as_records(as_variables(document)) if records else np.asarray(stored(to_grid(document)))))


def patch(document: Table | Grid, source: Source, path: Path) -> None:
    """A denoised field takes the type of its estimate, and the others stay as they are."""
    if isinstance(document, Grid):
        path.write_bytes(encode(np.asarray(stored(document)), header(io.BytesIO(source.content))))
        return
    former, new = np.load(io.BytesIO(source.content)), changed_variables(document, source)
    types = {name: former.dtype[name] for name in former.dtype.names}
    wider = {name: (each.dtype, types[name].shape) for name, each in new.items() if types[name].base.kind not in "fc"}
    records = former.astype(list((types | wider).items())) if wider else former
    for name, values in new.items():
        records[name] = values.reshape(records[name].shape)
    path.write_bytes(encode(records))


def check(path: Path) -> None:
    with path.open("rb") as file:
        shape, _, dtype = header(file)
        if file.tell() + math.prod(shape) * dtype.itemsize > path.stat().st_size:
            raise ValueError(CUT_SHORT)


def header(file: IO[bytes]) -> tuple[Shape, bool, np.dtype[Any]]:
    """An array's shape, whether it is in Fortran's order, and its type."""
    reader: Any = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return cast(tuple[Shape, bool, np.dtype[Any]], reader(file))


def worth(dtype: np.dtype[Any]) -> int:
    """How many values an item of this type counts as."""
    if dtype.names:
        return sum(math.prod(dtype[name].shape) * worth(dtype[name].base) for name in dtype.names)
    return max(1, dtype.itemsize // 8)


def encode(values: Array, former: tuple[Shape, bool, np.dtype[Any]] | None = None) -> bytes:
    """An array's file. It takes the byte order and the memory order of a former header, and a vector its shape."""
    if former:
        shape, fortran, dtype = former
        values = values.reshape(shape) if values.shape == (math.prod(shape),) else values
        values = values.astype(values.dtype.newbyteorder(dtype.byteorder), "F" if fortran else "C", copy=False)
    np.save(file := io.BytesIO(), values, allow_pickle=False)
    return file.getvalue()
