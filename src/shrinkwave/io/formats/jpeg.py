"""JPEG pictures."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from shrinkwave.io.convert import to_picture
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.pictures import opaque, picture
from shrinkwave.io.source import Source, dropped

_QUALITY = 95  # higher only makes the file larger, and lower puts artefacts where the noise was
_TAGGED = (b"JFIF", b"Exif", b"ICC_PROFILE", b"Adobe")  # the segments that other formats have as tags, or do not need


def read(path: Path, options: ReadOptions) -> Grid:
    with JpegImageFile(path) as image:
        options.admit((*image.size, len(image.getbands())))
        if inks := image.mode == "CMYK":
            image.info.pop("icc_profile", None)
        extras = [f"the {name} segment" for name, body in image.applist if not body.startswith(_TAGGED)]
        values = np.asarray(image.convert("RGB") if inks else image)
        return picture(values, image, extras, ("Its CMYK is read as RGB, without its colour profile.",) * inks)


def write(document: Document, path: Path) -> None:
    path.write_bytes(_encoded(document, **document.metadata.get("tags", {})))


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    """The former segments go before the new pixels, but for those that tell how the former pixels were stored."""
    content, encoded = source.content, _encoded(grid)
    with JpegImageFile(io.BytesIO(content)) as image:
        stale = (b"Adobe", b"MPF\0", *[b"ICC_PROFILE"] * (image.mode == "CMYK"))
        segments = b"".join(
            bytes([0xFF, 0xFE if name == "COM" else 0xE0 + int(name[3:])]) + (len(body) + 2).to_bytes(2) + body
            for name, body in image.applist
            if not body.startswith(stale)
        )
        attached = "mp" in image.info or not content.rstrip(b"\0").endswith(b"\xff\xd9")
    path.write_bytes(encoded[:2] + segments + encoded[4 + int.from_bytes(encoded[4:6]) :])
    return dropped(["the previews, films or other data attached after the picture"] * attached)


def _encoded(document: Document, **tags: Any) -> bytes:
    image = Image.fromarray(opaque(to_picture(document, np.uint8), "JPEG"))
    image.save(encoded := io.BytesIO(), "JPEG", quality=_QUALITY, subsampling=0, **tags)
    return encoded.getvalue()
