"""NetCDF files of every version. New values go into the variables of a copy, in their own type and scale."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import scipy.io

from shrinkwave.io.datasets import Variable, read_variables, with_history
from shrinkwave.io.documents import Document, grids
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.variables import as_identifiers, as_variables, changed_variables


def read(path: Path, options: ReadOptions) -> Document:
    check(path)
    with netCDF4.Dataset(path) as file:
        return read_variables(_variables(file), options)


def write(document: Document, path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, values in as_identifiers(as_variables(document, axes=True)).items():
            if values.dtype.kind == "c":
                raise ValueError("NetCDF cannot hold complex values. Write .h5, .npy or .mat.")
            dimensions = {f"axis_{axis}_of_{length}": length for axis, length in enumerate(values.shape)}
            for dimension in [each for each in dimensions if each not in file.dimensions]:
                file.createDimension(dimension, dimensions[dimension])
            dtype: Any = {"U": str, "b": "u1"}.get(values.dtype.kind, values.dtype)
            file.createVariable(name, dtype, tuple(dimensions))[...] = values
        _record(file, document)


def patch(document: Document, source: Source, path: Path) -> None:
    if any(grid.dtype for grid in grids(document).values()):
        raise ValueError("A NetCDF variable keeps its type. Leave out --dtype, or write .h5, .npz or .zarr.")
    source.copy(path)
    with netCDF4.Dataset(path, "r+") as file:
        variables = _variables(file)
        for name, values in changed_variables(document, source).items():
            variables[name].node[...] = variables[name].packed(values)
        _record(file, document)


def check(path: Path) -> None:
    """The library reads zeros past the end of a classic file, where SciPy's reader of them fails."""
    with netCDF4.Dataset(path) as file:
        model, variables = file.data_model, file.variables.values()
        least = sum(each.size * each.dtype.itemsize for each in variables) if model.startswith("NETCDF3") else 0
    if least > path.stat().st_size:
        raise ValueError(CUT_SHORT)
    if model in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"):
        scipy.io.netcdf_file(path, mmap=True).close()


def _variables(group: Any) -> dict[str, Variable]:
    group.set_auto_maskandscale(False)
    variables = {}
    for name, node in group.variables.items():
        dtype = node.datatype if isinstance(node.datatype, np.dtype) else np.dtype(object)
        attributes = {key: node.getncattr(key) for key in node.ncattrs()}
        fill = netCDF4.default_fillvals.get(dtype.str[1:]) if dtype.itemsize > 1 else None  # of what was never written
        variables[f"{group.path}/{name}".lstrip("/")] = Variable(
            node, node.shape, dtype, attributes, fill, node.dimensions
        )
    for inner in group.groups.values():
        variables |= _variables(inner)
    return variables


def _record(file: Any, document: Document) -> None:
    if line := document.metadata.get("history"):
        file.history = with_history(getattr(file, "history", ""), line)
