"""A folder of pictures as one film."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from shrinkwave.io import formats
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions

_PICTURES = (*formats.PICTURES, "fits", "npy")


def find(folder: Path) -> list[Path]:
    """The pictures in a folder, in the order of the numbers in their names: 2 comes before 10."""
    files = [file for file in folder.iterdir() if formats.of(file) in _PICTURES and not file.name.startswith(".")]
    if len(kinds := Counter(formats.of(file) for file in files)) != 1:
        raise ValueError(
            f"--stack needs pictures of one format, and {folder} has {', '.join(map(str, kinds)) or 'none'}."
        )
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def join(folder: Path, read: Callable[[Path], Document], options: ReadOptions) -> Grid:
    """The frames along a new first axis."""
    files, frames = find(folder), dict[str, Grid]()
    for file in files:
        try:
            frame = read(file)
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}") from error
        first = next(iter(frames.values()), frame)
        if not (isinstance(frame, Grid) and isinstance(first, Grid) and _kind(frame) == _kind(first)):
            raise ValueError(f"{file.name} differs from {files[0].name} in its size, its type or its missing value.")
        options.admit((len(files), *frame.values.shape))
        frames[file.name] = frame
    first = frames[files[0].name]
    space = [0, *(axis + 1 for axis in first.axes or range(first.values.ndim) if axis != first.channel_axis)]
    masks = [np.zeros(first.values.shape, bool) if each.mask is None else each.mask for each in frames.values()]
    return replace(
        first,
        values=np.stack([frame.values for frame in frames.values()]),
        axes=tuple(space[-3:]),
        channel_axis=None if first.channel_axis is None else first.channel_axis + 1,
        mask=np.stack(masks) if any(each.mask is not None for each in frames.values()) else None,
        notes=(f"Read {len(files):,} frames, from {files[0].name} to {files[-1].name}.",),
        metadata={key: first.metadata[key] for key in ("tags", "white", "extras") if key in first.metadata}
        | {"frames": frames},
    )


def split(film: Grid) -> dict[str, Grid]:
    """The film's frames by their files' names, each with what its own file had."""
    history = {key: film.metadata[key] for key in {"history"} & set(film.metadata)}
    return {
        name: replace(frame, values=values, dtype=film.dtype, metadata=frame.metadata | history)
        for (name, frame), values in zip(film.metadata["frames"].items(), film.values, strict=True)
    }


def _kind(grid: Grid) -> tuple[object, ...]:
    return grid.values.shape, grid.values.dtype, grid.codes
