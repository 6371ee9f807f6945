"""TIFF pictures and stacks, with ImageJ's, OME's and GeoTIFF's metadata."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from shrinkwave._types import Array
from shrinkwave.io import axes
from shrinkwave.io.convert import stored, to_grid
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.formats import tiff_pages, tiff_tags
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source, dropped
from shrinkwave.io.storage import as_codes, cast, with_missing, without_missing

_NO_DATA = 42113
_FULL_RANGE = (0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1)  # black and white of Y, Cb and Cr, as fractions
_INCOMPLETE = re.compile("invalid (page |value )?offset|corrupted (file|tag list)|(series|Stack) (is missing|failed)")


def read(path: Path, options: ReadOptions) -> Grid:
    with _open(path) as file:
        indices = _choose(file.series, options)
        series = [file.series[index] for index in indices]
        options.admit(*(part.shape for part in series))
        _check_segments(file)
        values = series[0].asarray() if len(series) == 1 else np.stack([part.asarray() for part in series])
        page = series[0].keyframe
        values, letters = _as_seen(values, "I" * (len(series) > 1) + series[0].axes, page)
        masks = [
            part for part in file.series if part.keyframe.is_mask and part.shape == (page.imagelength, page.imagewidth)
        ]
        mask = masks[0].asarray()[(..., *[None] * letters.endswith("S"))] == 0 if masks else None
        extras = [f"the tag {tag.name}" for tag in page.tags if tag.code not in tiff_tags.LAYOUT]
        metadata = {
            "series": indices,
            "tags": tiff_tags.portable(page),
            "extras": extras + ["its other pictures"] * (len(file.series) > len(series)),
        }
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            metadata["white"] = 2**page.bitspersample - 1 if values.dtype.kind in "ub" else values.max()
        return Grid(
            values,
            dtype=values.dtype,
            **axes.roles(letters),
            alpha=bool(page.extrasamples) and page.extrasamples[-1] != EXTRASAMPLE.UNSPECIFIED,
            blank=_no_data(page),
            mask=None if mask is None else np.broadcast_to(mask, values.shape),
            metadata=metadata,
        )


def write(document: Document, path: Path) -> list[str]:
    grid = to_grid(document)
    values, tags = np.asarray(stored(grid)), grid.metadata.get("tags", {})
    if values.ndim < 2:
        raise ValueError(f"Data of shape {values.shape} are no picture. Write .npy or .csv.")
    coloured = values.ndim == 3 or grid.channel_axis in (-1, values.ndim - 1)
    channels = values.shape[-1] if coloured and values.shape[-1] <= 4 else 0
    (exif := Image.Exif()).load(tags.get("exif", b""))
    tifffile.imwrite(
        path,
        values,
        photometric="rgb" if channels > 2 else "miniswhite" if "white" in grid.metadata else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=["unassalpha" if grid.alpha else "unspecified"] if channels in (2, 4) else None,
        resolution=(float(tags["dpi"][0]), float(tags["dpi"][1])) if "dpi" in tags else None,
        iccprofile=tags.get("icc_profile"),
        extratags=[(tiff_tags.ORIENTATION, "H", 1, exif[tiff_tags.ORIENTATION], True)]
        if tiff_tags.ORIENTATION in exif
        else None,
    )
    return dropped(["the EXIF tags, but for the orientation"] * bool(set(exif) - {tiff_tags.ORIENTATION}))


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    """The pixels go into the file's own pages. Only a change of their type calls for new ones."""
    source.copy(path)
    values = np.asarray(stored(grid))
    with _open(path, "r+b") as file:
        series = [file.series[index] for index in grid.metadata["series"]]
        page = series[0].keyframe
        whole = page.bitspersample == 8 * values.itemsize and not (_is_indexed(page) or series[0].transform)
        if in_place := whole and series[0].dtype == values.dtype:
            notes = _refill(file, series, values, grid)
        else:
            settings, notes = tiff_tags.settings(file, series, values)
    if not in_place:
        tifffile.imwrite(path, values, **settings)
    _rename(path)
    return notes


def check(path: Path) -> None:
    with _open(path) as file:
        _check_segments(file)


@contextmanager
def _open(path: Path, mode: Any = "rb") -> Iterator[Any]:
    """tifffile logs what is missing from a file, and goes on with the rest."""
    messages: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    tifffile.logger().addFilter(note)
    try:
        with tifffile.TiffFile(path, mode=mode) as file:
            if _is_spread(file):
                raise ValueError("Its planes are in several files. Save them as one, as Bio-Formats' bfconvert does.")
            if not (len(file.pages) and file.series) or any(map(_INCOMPLETE.search, messages)):
                raise ValueError(CUT_SHORT)
            yield file
    finally:
        tifffile.logger().removeFilter(note)


def _is_spread(file: Any) -> bool:
    """Whether the file is one of a set that OME's XML describes as a whole."""
    if not file.is_ome:
        return False
    root = ElementTree.fromstring(file.ome_metadata)
    files = {each.text for each in root.iterfind(".//{*}UUID")} | {root.get("UUID")}
    return len(files - {None}) > 1 or root.find("{*}BinaryOnly") is not None


def _check_segments(file: Any) -> None:
    for level in (level for series in file.series for level in series.levels):
        pages = [level.keyframe] if level.dataoffset else level.pages
        ends = [
            offset + count
            for page in pages
            for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True)
        ]
        if max(*ends, level.dataoffset + level.nbytes if level.dataoffset else 0) > file.filehandle.size:
            raise ValueError(CUT_SHORT)


def _choose(series: list[Any], options: ReadOptions) -> list[int]:
    """The series to read: all, if they are the frames of one stack, and otherwise the one that is no thumbnail."""
    if options.select:
        return [int(options.pick([str(count + 1) for count in range(len(series))], "series")) - 1]
    full = {at: part for at, part in enumerate(series) if not (part.keyframe.is_reduced or part.keyframe.is_mask)}
    full = full or dict(enumerate(series))
    if len({(part.shape, part.dtype) for part in full.values()}) == 1 and (len(full) == 1 or series[0].kind != "ome"):
        return list(full)
    shapes = ", ".join(f"{count + 1} {part.shape}" for count, part in enumerate(series))
    raise ValueError(f"It holds separate series: {shapes}. Choose one with --select.")


def _is_indexed(page: Any) -> bool:
    """Whether pixels are places in a palette. ImageJ's palette only colours measurements for display."""
    return bool(page.photometric == PHOTOMETRIC.PALETTE and not page.parent.is_imagej)


def _as_seen(values: Array, letters: str, page: Any) -> tuple[Array, str]:
    """Grey or RGB, and the letters of its axes, for the pixels that a file stores as indices or as YCbCr."""
    if _is_indexed(page):
        if _NO_DATA in page.tags:
            raise ValueError("It is a map of classes, with a palette and a no-data value. Such numbers have no noise.")
        palette = page.colormap.T
        deep = values.itemsize > 1 and palette.max() > 255
        palette = palette if deep else (palette >> 8 * bool(palette.max() > 255)).astype(np.uint8)
        grey = not np.ptp(palette, axis=1).any()
        return (palette[:, 0] if grey else palette)[values.view(f"u{values.itemsize}")], letters + "S" * (not grey)
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7):  # JPEG's decoder does this itself
        black, white = np.divide(*np.reshape(page.tags.valueof(532, _FULL_RANGE), (3, 2, 2)).T)
        luma, blue, red = np.moveaxis((np.moveaxis(values, letters.index("S"), -1) - black) / (white - black), -1, 0)
        luma, blue, red = 255 * luma, 127 * blue, 127 * red
        colours = [luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue]  # ITU-R BT.601
        return cast(np.stack(colours, letters.index("S")), values.dtype), letters
    if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB, PHOTOMETRIC.CFA):
        raise ValueError(f"Its colours are stored as {page.photometric.name}. Save it as RGB or grey.")
    return values, letters


def _no_data(page: Any) -> Any:
    text = page.tags.valueof(_NO_DATA, "").strip().replace(",", ".")
    codes = as_codes(page.dtype, [float(text)]) if re.fullmatch(r"[-+\d.eE]+|-?inf", text) else ()
    return codes[0] if len(codes) == 1 else codes or None


def _refill(file: Any, series: list[Any], values: Array, grid: Grid) -> list[str]:
    """Replace the pixels, and those of the overviews with means of them."""
    first, page = series[0], series[0].keyframe
    for part, pixels in zip(series, values if series[1:] else [values], strict=True):
        tiff_pages.refill(part, pixels)
    small = [
        part for part in file.series if part.keyframe.is_reduced and not part.keyframe.is_mask and part is not first
    ]
    alike = [
        part
        for part in small
        if (part.axes, part.dtype) == (first.axes, first.dtype) and not _is_indexed(part.keyframe)
    ]
    means = without_missing(values, grid.codes, grid.mask)
    for level in [*first.levels[1:], *alike] if len(series) == 1 else ():
        means = axes.reduced(means, level.shape)
        tiff_pages.refill(level, cast(with_missing(means, level.asarray(), grid.codes, True), level.dtype, grid.codes))
    file.filehandle.seek(0)
    edition = file.filehandle.read(256).find(b"INCOMPATIBLE_EDITION=NO\n ")  # GDAL's promise of tiles in order
    if edition > 0:
        file.filehandle.seek(edition)
        file.filehandle.write(b"INCOMPATIBLE_EDITION=YES\n")
    notes = ["Its thumbnails are not denoised."] * (len(small) > len(alike) * (len(series) == 1))
    lossy = tiff_pages.compression(page) != page.compression
    return notes + dropped([f"its {COMPRESSION(page.compression).name} compression, for deflate"] * lossy)


def _rename(path: Path) -> None:
    """OME's XML names the file that holds the planes, which is now this one."""
    with _open(path, "r+b") as file:
        if file.is_ome and "FileName=" in file.ome_metadata:
            name = quoteattr(path.name)
            xml = re.sub(r"""(UUID\s+FileName=)("[^"]*"|'[^']*')""", lambda found: found[1] + name, file.ome_metadata)
            file.pages.first.tags["ImageDescription"].overwrite(xml.encode())
