"""Zarr stores, read and written in pieces through dask."""

import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import zarr

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.io.convert import stored, to_grid
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.variables import choose


def read(path: Path, options: ReadOptions) -> Grid:
    root = zarr.open(path.resolve(), mode="r")  # a cluster's workers have another working folder
    members = [("", root)] if isinstance(root, zarr.Array) else root.members(max_depth=None)
    arrays: dict[str, Any] = {name: node for name, node in members if isinstance(node, zarr.Array)}
    name, notes = choose(arrays, options)
    array = arrays[name]
    options.admit(np.minimum(array.chunks, array.shape).tolist())
    # xarray marks missing whole numbers by an attribute, or in version 2 by the fill value.
    blank = array.fill_value if "_ARRAY_DIMENSIONS" in array.attrs else array.attrs.get("_FillValue")
    return Grid(
        da.from_zarr(array),
        blank=float(blank) if isinstance(blank, int | float | np.number) else None,
        notes=notes,
        metadata={"name": name or "data", "zarr": (path.resolve(), name, array)},
    )


def write(document: Document, path: Path) -> None:
    """An array from a store keeps its chunks, compression and attributes, and the rest of its group."""
    grid = to_grid(document)
    values = da.asarray(stored(grid))
    source, name, former = grid.metadata.get("zarr", (None, "", None))
    if former is None or former.shape != values.shape:
        target = zarr.create_array(path, shape=values.shape, dtype=values.dtype)
    else:
        if name:
            shutil.copytree(source, path, ignore=lambda folder, names: names if Path(folder) == source / name else [])
        target = zarr.create_array(path / name, shape=values.shape, dtype=values.dtype, **_layout(former, values.dtype))
        if name and zarr.open_group(source, mode="r").metadata.consolidated_metadata:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # that version 3 does not define it
                zarr.consolidate_metadata(path)
    # Each task writes whole chunks, so that none needs a lock.
    unit = target.shards or target.chunks
    whole = [max(1, length // size) * size for length, size in zip(values.chunksize, unit, strict=True)]
    with dask.config.set(num_workers=threads.available()):
        values.rechunk(tuple(whole)).store(_Sink(target, path.resolve()), lock=False)


@dataclass(frozen=True)
class _Sink:
    """Zarr would make a missing store anew: on a worker's own disk, or after a stopped run has removed its draft."""

    array: Any
    path: Path

    def __setitem__(self, window: tuple[slice, ...], values: Array) -> None:
        if not self.path.exists():
            raise ValueError("A worker cannot see the output's folder. Put it on a file system that all of them share.")
        self.array[window] = values


def _layout(former: Any, dtype: np.dtype[Any]) -> dict[str, Any]:
    attributes = dict(former.attrs)
    if dtype.kind == "f" and isinstance(attributes.get("_FillValue"), int):  # xarray spells a fraction's in base 64
        attributes["missing_value"] = attributes.pop("_FillValue")
    return {
        "chunks": former.chunks,
        "shards": former.shards,
        "compressors": former.compressors or None,
        "fill_value": former.fill_value,
        "attributes": attributes,
        "zarr_format": former.metadata.zarr_format,
        "dimension_names": getattr(former.metadata, "dimension_names", None),
    }
