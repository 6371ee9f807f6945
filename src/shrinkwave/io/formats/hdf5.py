"""HDF5 files. New values go into the datasets of a copy, so that groups, links and attributes stay."""

from pathlib import Path

import h5py
import numpy as np

from shrinkwave._types import Array
from shrinkwave.io.datasets import Variable, read_variables, with_history
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import Source
from shrinkwave.io.variables import as_variables, changed_variables

_PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "valid_range", "valid_min", "valid_max")


def read(path: Path, options: ReadOptions) -> Document:
    with h5py.File(path) as file:
        return read_variables(_variables(file), options)


def write(document: Document, path: Path) -> None:
    with h5py.File(path, "w") as file:
        for name, values in as_variables(document, axes=True).items():
            words = values.dtype.kind == "U"
            file[name.replace("/", "_")] = values.astype(h5py.string_dtype()) if words else values
        file.attrs.update({key: document.metadata[key] for key in {"history"} & set(document.metadata)})


def patch(document: Document, source: Source, path: Path) -> None:
    """A dataset keeps its type, unless the grid asks for another."""
    source.copy(path)
    with h5py.File(path, "r+") as file:
        variables = _variables(file)
        for name, values in changed_variables(document, source).items():
            place, field = (name, []) if name in file else (name.rpartition("/")[0], name.split("/")[-1:])
            if isinstance(document, Grid) and document.dtype and not field:
                store(file, name, values)
                for key in set(_PACKING) & set(file[name].attrs):
                    del file[name].attrs[key]
            else:
                file[place][(..., *field)] = variables[name].packed(values)
            if line := document.metadata.get("history"):
                file[place].attrs["history"] = with_history(file[place].attrs.get("history", ""), line)


def check(path: Path) -> None:
    h5py.File(path).close()  # its first block gives its length


def _variables(file: h5py.File) -> dict[str, Variable]:
    """Each dataset, and each field of one that is a table."""
    variables = {}
    for place, node in datasets(file).items():
        for field in node.dtype.names or ():
            if not node.dtype[field].shape:
                variables[f"{place}/{field}"] = Variable(node.fields(field), node.shape, node.dtype[field], {})
        if not node.dtype.names:
            dtype = np.dtype(object) if h5py.check_enum_dtype(node.dtype) else node.dtype
            fill = (node.fillvalue or None) if dtype.kind in "iuf" else None  # 0 is what any dataset has
            labels = tuple(axis.label for axis in node.dims)
            variables[place] = Variable(node, node.shape, dtype, node.attrs, fill, labels if all(labels) else ())
    return variables


def datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    """The datasets whose values are in this file. Writing to any other would change another file."""
    places: list[str] = []
    file.visit(places.append)
    nodes = {place: node for place in places if isinstance(node := file[place], h5py.Dataset)}
    return {place: node for place, node in nodes.items() if node.shape and not (node.is_virtual or node.external)}


def store(file: h5py.File, place: str, values: Array) -> None:
    """Write into a dataset, or make it anew with its attributes and compression if the values do not fit it."""
    former = file.get(place)
    alike = former is not None and former.shape == values.shape
    if alike and np.can_cast(former.dtype, values.dtype, "equiv"):
        former[...] = values
        return
    file.pop(place, None)
    if alike:
        file.create_dataset_like(place, former, dtype=values.dtype, data=values, fillvalue=None, scaleoffset=None)
    else:
        file[place] = values
    file[place].attrs.update({} if former is None else former.attrs)
