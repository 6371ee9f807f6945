"""MATLAB files of version 7.3, which are HDF5 with each array's axes reversed."""

from pathlib import Path

import h5py
import numpy as np

from shrinkwave._types import Array
from shrinkwave.io.documents import Document
from shrinkwave.io.formats import hdf5
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.variables import gather

_NUMERIC = (b"double", b"single", b"int", b"uint")


def read(path: Path, options: ReadOptions) -> Document:
    with h5py.File(path) as file:
        datasets = {
            place.replace("/", "."): node
            for place, node in hdf5.datasets(file).items()
            if not place.startswith("#")  # cells and objects, which others refer to by address
            and node.attrs.get("MATLAB_class", b"").startswith(_NUMERIC)
            and "MATLAB_empty" not in node.attrs
        }
        options.admit(*(dataset.shape for dataset in datasets.values()))
        arrays = {name: _joined(dataset[...]).T for name, dataset in datasets.items()}
        others = [name for name in file if isinstance(file.get(name), h5py.Dataset)]
    return gather(arrays, options, arrays.__getitem__, others)


def replace(path: Path, new: dict[str, Array]) -> None:
    """Put these arrays in the places of their names."""
    with h5py.File(path, "r+") as file:
        for name, values in new.items():
            place = name.replace(".", "/")
            fits = place in file and values.shape == (file[place].size,)
            parts = np.ascontiguousarray(values.reshape(file[place].shape) if fits else np.atleast_2d(values.T))
            real = parts.real.dtype
            hdf5.store(file, place, parts.view([("real", real), ("imag", real)]) if parts.dtype.kind == "c" else parts)
            file[place].attrs["MATLAB_class"] = np.bytes_({"f8": "double", "f4": "single"}.get(real.str[1:], real.name))


def _joined(values: Array) -> Array:
    return values["real"] + 1j * values["imag"] if values.dtype.names else values
