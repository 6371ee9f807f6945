"""Putting new pixels into the pages of a TIFF file, whose tags and other pages stay where they are."""

import io
import os
from typing import Any

import tifffile
from tifffile import COMPRESSION, DATATYPE, PHOTOMETRIC, PREDICTOR

from shrinkwave._types import Array

_LOSSLESS = ("NONE", "LZW", "PACKBITS", "ZSTD", "LZMA", "DEFLATE", "ADOBE_DEFLATE")


def compression(page: Any) -> Any:
    """The page's own, unless that would add new artefacts."""
    return page.compression if COMPRESSION(page.compression).name in _LOSSLESS else COMPRESSION.ADOBE_DEFLATE


def refill(series: Any, values: Array) -> None:
    """Replace the pixels of a series, in a file that is open for writing."""
    file, key = series.parent, series.keyframe
    if series.dataoffset is not None and key.photometric != PHOTOMETRIC.YCBCR:  # a long stack may have only one page
        file.filehandle.seek(series.dataoffset)
        file.filehandle.write_array(values.astype(values.dtype.newbyteorder(file.byteorder), "C", copy=False))
        return
    for page, pixels in zip(series.pages, values.reshape(-1, *key.shape), strict=True):
        _refill_page(page.aspage(), pixels)


def _refill_page(page: Any, pixels: Array) -> None:
    """Each strip or tile takes its former place if it fits there, and otherwise goes to the end of the file."""
    handle, offsets, counts = page.parent.filehandle, [], []
    for segment, offset, room in zip(_segments(page, pixels), page.dataoffsets, page.databytecounts, strict=True):
        handle.seek(offset)
        handle.write(bytes(room))
        offsets.append(handle.seek(offset) if len(segment) <= room else handle.seek(0, os.SEEK_END))
        counts.append(len(segment))
        handle.write(segment)
    unit, wide = "Tile" if page.is_tiled else "Strip", DATATYPE.LONG8 if page.parent.is_bigtiff else DATATYPE.LONG
    for name, numbers, former in (("Offsets", offsets, page.dataoffsets), ("ByteCounts", counts, page.databytecounts)):
        if tuple(numbers) != tuple(former):
            page.tags[unit + name].overwrite(numbers, dtype=wide)
    colours = PHOTOMETRIC.RGB if page.photometric == PHOTOMETRIC.YCBCR else page.photometric
    for name, value in (("Compression", compression(page)), ("PhotometricInterpretation", colours), ("FillOrder", 1)):
        if page.tags.valueof(name, value) != value:
            page.tags[name].overwrite(value)


def _segments(page: Any, pixels: Array) -> list[bytes]:
    """The strips or tiles of a page with these pixels and the same layout."""
    differenced = page.predictor == PREDICTOR.HORIZONTAL and pixels.dtype.kind == "f"  # GDAL does it to their bits
    tifffile.imwrite(
        encoded := io.BytesIO(),
        pixels.view(f"u{pixels.itemsize}") if differenced else pixels,
        byteorder=page.parent.byteorder,
        photometric="minisblack",
        planarconfig=page.planarconfig if page.samplesperpixel > 1 else None,
        volumetric=page.is_volumetric,
        tile=page.tile,
        rowsperstrip=page.rowsperstrip or None,
        compression=compression(page),
        predictor=page.predictor,
        metadata=None,
    )
    encoded.seek(0)
    with tifffile.TiffFile(encoded) as file:
        places = zip(file.pages.first.dataoffsets, file.pages.first.databytecounts, strict=True)
        return [bytes(encoded.getbuffer()[offset : offset + count]) for offset, count in places]
