"""Named NumPy arrays in one archive."""

import io
import zipfile
from pathlib import Path

import numpy as np

from shrinkwave.io.documents import Document
from shrinkwave.io.formats import npy
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.packing import check_archive, patch_archive
from shrinkwave.io.source import Source
from shrinkwave.io.variables import as_variables, changed_variables, gather

check = check_archive


def read(path: Path, options: ReadOptions) -> Document:
    with zipfile.ZipFile(path) as archive:
        headers = {name[:-4]: npy.header(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}
        options.admit(*((*shape, npy.worth(dtype)) for shape, _, dtype in headers.values()))
        options.admit_packed(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    with np.load(path) as loaded:  # pickled objects are never loaded, only copied
        arrays = {name: loaded[name] for name, (_, _, dtype) in headers.items() if dtype.kind in "iufc"}
        return gather(arrays, options, arrays.__getitem__, loaded.files)


def write(document: Document, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:  # np.savez keeps some names, such as "file", for itself
        for name, values in as_variables(document, axes=True).items():
            archive.writestr(f"{name}.npy", npy.encode(values))


def patch(document: Document, source: Source, path: Path) -> None:
    new = {f"{name}.npy": values for name, values in changed_variables(document, source).items()}
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        headers = {name: npy.header(archive.open(name)) for name in new.keys() & archive.namelist()}
    patch_archive(source.content, path, {name: npy.encode(new[name], headers.get(name)) for name in new})
