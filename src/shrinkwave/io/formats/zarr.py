"""Zarr stores, also those of xarray and OME, read and written in pieces through dask."""

import base64
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import dask
import dask.array as da
import numpy as np
import zarr

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.io import axes
from shrinkwave.io.convert import stored, to_grid
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import Source
from shrinkwave.io.storage import Codes, as_codes, cast, with_missing, without_missing
from shrinkwave.io.variables import choose

_CHUNK_COST = 500  # each chunk is several of dask's tasks, which take some kilobytes each


def read(path: Path, options: ReadOptions) -> Grid:
    root = zarr.open(path.resolve(), mode="r")  # a cluster's workers have another working folder
    members = [("", root)] if isinstance(root, zarr.Array) else root.members(max_depth=None)
    arrays: dict[str, Any] = {name: node for name, node in members if isinstance(node, zarr.Array)}
    images = {name: node for name, node in arrays.items() if options.select or "labels" not in name.split("/")[:-1]}
    name, notes = choose(images or arrays, options)
    array = arrays[name]
    options.admit(np.minimum(array.chunks, array.shape).tolist())
    options.admit(
        [-(-length // size) for length, size in zip(array.shape, array.chunks, strict=True)],
        what="chunks",
        cost=_CHUNK_COST,
    )
    levels, letters = _pyramid(root, name)
    names = array.attrs.get("_ARRAY_DIMENSIONS") or getattr(array.metadata, "dimension_names", None) or ()
    extras = ["the attributes"] * bool(array.attrs or root.attrs) + [
        f"the array {each!r}" for each in arrays if each != name
    ]
    return Grid(
        da.from_zarr(array),
        **axes.roles(letters or axes.letters(names)),
        blank=_codes(array) or None,
        notes=notes * (len(arrays) > len(levels)),
        metadata={"name": name or "data", "levels": {level: arrays[level] for level in levels}, "extras": extras},
    )


def write(document: Document, path: Path) -> None:
    values = da.asarray(stored(to_grid(document)))
    _store(values, zarr.create_array(path, shape=values.shape, dtype=values.dtype), path)


def patch(grid: Grid, source: Source, path: Path) -> None:
    """The array keeps its layout and the rest of its group. A pyramid's lower levels are made from the new values."""
    levels, values = grid.metadata["levels"], da.asarray(stored(grid))
    folders = {source.path / name for name in levels}
    source.copy(path, ignore=lambda folder, names: names if Path(folder) in folders else [])
    for count, (name, former) in enumerate(levels.items()):
        if count:
            means = axes.reduced(without_missing(values, grid.codes), former.shape)
            values = cast(with_missing(means, da.from_zarr(former), grid.codes), values.dtype, grid.codes)
        target = zarr.create_array(path / name, shape=values.shape, dtype=values.dtype, **_layout(former, values.dtype))
        _store(values, target, path)
        values = da.from_zarr(target)
    if "" not in levels and zarr.open_group(source.path, mode="r").metadata.consolidated_metadata:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that version 3 does not define it
            zarr.consolidate_metadata(path)


def check(path: Path) -> None:
    zarr.open(path, mode="r")  # a chunk is written whole or raises


def _pyramid(root: Any, name: str) -> tuple[list[str], str]:
    """The array and the levels below it, and the letters of its axes, if a group above it is an OME image."""
    for parent in PurePosixPath(name).parents:
        attributes = (root[str(parent)] if parent.name else root).attrs
        for scales in attributes.get("ome", attributes).get("multiscales", ()):
            levels = [str(parent / level["path"]) for level in scales["datasets"]]
            if name in levels:
                described = scales.get("axes", "tczyx"[-root[name].ndim :])
                kinds = [axis if isinstance(axis, str) else axis.get("type") or axis["name"] for axis in described]
                return levels[levels.index(name) :], axes.letters(kinds)
    return [name], ""


def _codes(array: Any) -> Codes:
    """xarray marks missing samples by attributes, or in version 2 by the fill value."""
    fill = array.fill_value if "_ARRAY_DIMENSIONS" in array.attrs else None
    declared = [array.attrs.get(name) for name in ("_FillValue", "missing_value")]
    return as_codes(array.dtype, [fill, *map(_decoded, declared)])


def _decoded(code: Any) -> Any:
    """xarray spells a fraction in base 64, and others as text."""
    if not isinstance(code, str):
        return code
    return struct.unpack("<d", base64.b64decode(code))[0] if code.endswith("=") else float(code)


def _layout(former: Any, dtype: np.dtype[Any]) -> dict[str, Any]:
    attributes, metadata, same = dict(former.attrs), former.metadata, former.dtype == dtype
    if not same and metadata.zarr_format == 3 and (code := attributes.pop("_FillValue", None)) is not None:
        code = _decoded(code)
        if dtype.kind == "f":
            attributes["_FillValue"] = base64.b64encode(struct.pack("<d", code)).decode()
        elif as_codes(dtype, [code]):
            attributes["_FillValue"] = int(code)
    fill = former.fill_value
    layout = {
        "chunks": former.chunks,
        "shards": former.shards,
        "compressors": former.compressors or None,
        "filters": (former.filters or None) if same else None,  # they are made for one type
        "fill_value": fill if dtype.kind in "fc" or as_codes(dtype, [fill]) else None,
        "attributes": attributes,
        "zarr_format": metadata.zarr_format,
    }
    if metadata.zarr_format == 2:
        return layout | {
            "order": metadata.order,
            "chunk_key_encoding": {"name": "v2", "separator": metadata.dimension_separator},
        }
    return layout | {"chunk_key_encoding": metadata.chunk_key_encoding, "dimension_names": metadata.dimension_names}


def _store(values: Any, target: Any, path: Path) -> None:
    """Each task writes whole chunks, so that none needs a lock."""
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
