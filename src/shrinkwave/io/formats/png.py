"""PNG pictures. The pixels go through libpng, because Pillow would cut 16-bit colour to 8 bits."""

import io
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from shrinkwave.io.convert import to_picture
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.pictures import picture
from shrinkwave.io.source import CUT_SHORT, Source, dropped

_SIGNATURE, _HEADER = 8, 33  # bytes up to the IHDR chunk, and up to its end
_DEPTH_AND_COLOUR = slice(24, 26)
_PIXELS = ("IHDR", "PLTE", "tRNS", "IDAT", "IEND", "iDOT")
_IN_PIXEL_UNITS = ("bKGD", "sBIT", "hIST")
_TAGGED = ("pHYs", "iCCP", "eXIf")


def read(path: Path, options: ReadOptions) -> Grid:
    with PngImagePlugin.PngImageFile(path) as image:
        options.admit((*image.size, 4 if image.mode == "P" else len(image.getbands())))
        if getattr(image, "n_frames", 1) > 1:
            raise ValueError("It is an animation, of which only one frame would be kept. Save it as a TIFF stack.")
        content = path.read_bytes()
        chunks = _chunks(content)
        if exif := dict(chunks).get("eXIf"):  # Pillow has not seen one that follows the pixels
            image.info["exif"] = b"Exif\0\0" + exif[8:-4]
        extras = dict.fromkeys(f"the {name} chunk" for name, _ in chunks if name not in _PIXELS + _TAGGED)
        return picture(imagecodecs.png_decode(content), image, list(extras))


def write(document: Document, path: Path) -> None:
    Image.new("L", (1, 1)).save(tagged := io.BytesIO(), "PNG", **document.metadata.get("tags", {}))
    _save(document, tagged.getvalue(), path)


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    return dropped(_save(grid, source.content, path))


def _save(document: Document, former: bytes, path: Path) -> list[str]:
    """Write the pixels with the other chunks of a former PNG, and name what no longer applies."""
    encoded = bytes(imagecodecs.png_encode(np.ascontiguousarray(to_picture(document, np.uint16))))
    retyped = encoded[_DEPTH_AND_COLOUR] != former[_DEPTH_AND_COLOUR]
    chunks, stale = _chunks(former), _IN_PIXEL_UNITS * retyped
    kept = b"".join(chunk for name, chunk in chunks if name not in _PIXELS + stale)
    path.write_bytes(encoded[:_HEADER] + kept + encoded[_HEADER:])
    return ["its palette or bit depth"] * retyped + [f"the {name} chunk" for name, _ in chunks if name in stale]


def _chunks(content: bytes) -> list[tuple[str, bytes]]:
    chunks: list[tuple[str, bytes]] = []
    start = _SIGNATURE
    while not chunks or chunks[-1][0] != "IEND":
        stop = start + 12 + int.from_bytes(content[start : start + 4])
        if stop > len(content):
            raise ValueError(CUT_SHORT)
        chunks.append((content[start + 4 : start + 8].decode("ascii"), content[start:stop]))
        start = stop
    return chunks
