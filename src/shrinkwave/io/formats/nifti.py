"""NIfTI-1 and NIfTI-2 volumes and series of them."""

import io
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from shrinkwave.io.convert import stored, to_grid
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.storage import pack, unpack

_LONGEST = 32767  # of an axis in NIfTI-1


def read(path: Path, options: ReadOptions) -> Grid:
    with path.open("rb") as file:
        image = _image(file)
        options.admit(image.shape)
        if image.dataobj.offset + np.prod(image.shape) * image.get_data_dtype().itemsize > path.stat().st_size:
            raise ValueError(CUT_SHORT)
        if image.get_data_dtype().names or image.header.get_intent()[0] in ("label", "neuroname"):
            raise ValueError("It holds colours or labels, and no measurements.")
        values = unpack(image.dataobj.get_unscaled(), image.dataobj.slope, image.dataobj.inter)
    # The volumes of a series, in time or by diffusion direction, show the same anatomy.
    series = next((axis for axis in range(3, values.ndim) if values.shape[axis] > 1), None)
    space = tuple(range(min(values.ndim, 3)))
    return Grid(
        values, axes=space, channel_axis=series, metadata={"extras": ["the orientation, voxel size and header"]}
    )


def write(document: Document, path: Path) -> None:
    grid = to_grid(document)
    values = np.asarray(stored(grid))
    values = values.T if "affine" in grid.metadata else values  # DICOM's columns come first
    kind = nibabel.Nifti2Image if max(values.shape) > _LONGEST else nibabel.Nifti1Image
    image = kind(values, grid.metadata.get("affine", np.eye(4)), dtype=values.dtype)
    image.header.set_xyzt_units("mm" if "affine" in grid.metadata else "unknown")
    _save(image, grid, path)


def patch(grid: Grid, source: Source, path: Path) -> None:
    """The values keep their type and scale, unless the grid asks for another type."""
    former = _image(io.BytesIO(source.content))
    scaling = (1, 0) if grid.dtype else (former.dataobj.slope, former.dataobj.inter)
    raw = stored(grid) if grid.dtype else pack(grid.values, former.dataobj.get_unscaled(), *scaling)
    image = type(former)(raw, None, former.header, dtype=raw.dtype)
    image.header.set_slope_inter(*scaling)
    _save(image, grid, path)


def _image(file: Any) -> Any:
    second = file.read(8)[4:7] == b"n+2"
    kind = nibabel.Nifti2Image if second else nibabel.Nifti1Image
    return kind.from_file_map(kind.make_file_map({"image": file}), mmap=False)


def _save(image: Any, grid: Grid, path: Path) -> None:
    if line := grid.metadata.get("history"):
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", line.encode()))
    with path.open("wb") as file:
        image.to_stream(file)
