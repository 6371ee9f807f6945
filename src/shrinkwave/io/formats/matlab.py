"""MATLAB files. Version 7.3 is HDF5, versions 5 to 7 are a tree of elements, and version 4 is a list of matrices."""

import io
from pathlib import Path

import scipy.io
import scipy.sparse

from shrinkwave.io.documents import Document
from shrinkwave.io.formats import matlab_elements
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import Source
from shrinkwave.io.variables import as_identifiers, as_variables, changed_variables, gather, like

_MATRICES, _ELEMENTS, _HDF5 = range(3)


def read(path: Path, options: ReadOptions) -> Document:
    if (version := _version(path)) == _HDF5:
        from shrinkwave.io.formats import matlab_hdf5

        return matlab_hdf5.read(path, options)
    if version == _ELEMENTS:
        arrays, names = matlab_elements.arrays(path.read_bytes(), options)
    else:
        options.admit(*(shape for _, shape, _ in scipy.io.whosmat(path, appendmat=False)))
        names = list(loaded := scipy.io.loadmat(path, appendmat=False))
        arrays = {name: values for name, values in loaded.items() if not scipy.sparse.issparse(values)}
    return gather(arrays, options, arrays.__getitem__, names)


def write(document: Document, path: Path) -> None:
    with path.open("wb") as file:
        scipy.io.savemat(file, as_identifiers(as_variables(document, axes=True)), oned_as="column")


def patch(document: Document, source: Source, path: Path) -> None:
    source.copy(path)
    new = changed_variables(document, source)
    if (version := _version(path)) == _HDF5:
        from shrinkwave.io.formats import matlab_hdf5

        matlab_hdf5.replace(path, new)
    elif version == _ELEMENTS:
        path.write_bytes(matlab_elements.replaced(source.content, new))
    else:
        former = scipy.io.loadmat(io.BytesIO(source.content))
        new = {name: like(former.get(name), values) for name, values in new.items()}
        scipy.io.savemat(path, former | new, appendmat=False, format="4")


def check(path: Path) -> None:
    if (version := _version(path)) == _HDF5:
        import h5py

        h5py.File(path).close()
    elif version == _ELEMENTS:
        matlab_elements.check(path.read_bytes())
    else:
        scipy.io.loadmat(path, appendmat=False)


def _version(path: Path) -> int:
    return int(scipy.io.matlab.matfile_version(str(path), appendmat=False)[0])
