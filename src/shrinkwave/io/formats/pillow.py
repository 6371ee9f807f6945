"""The other pictures that Pillow knows. An animation is a film."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, ImageSequence

from shrinkwave.io import formats
from shrinkwave.io.convert import to_grid, to_picture
from shrinkwave.io.documents import Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.pictures import opaque, picture
from shrinkwave.io.source import Source, dropped

_ANIMATED = ("GIF", "WEBP", "AVIF")
_OPAQUE = ("BMP", "DIB", "PPM", "PCX")
_DEEP = ("PPM", "JPEG2000")  # they hold 16 bits of grey
_SETTINGS = {"lossless": True, "exact": True, "quality": 100}
_KEPT = ("xmp", "comment", "loop")


def read(path: Path, options: ReadOptions) -> Grid:
    known = {Image.registered_extensions().get(suffix) for suffix in formats.SUFFIXES["pillow"]}
    with Image.open(path, formats=[name for name in known if name]) as image:  # EPS would run another program
        count = getattr(image, "n_frames", 1)
        film = count > 1 and image.format in _ANIMATED
        options.admit((*image.size, len(image.getbands()), count if film else 1))
        if image.mode.startswith("RGB") and _is_deep(image, path):
            raise ValueError("Its colours have more than 8 bits, and the rest would be lost. Save it as PNG or TIFF.")
        mode = _mode(image)
        frames = [
            (np.asarray(frame.convert(mode)), frame.info.get("duration"))
            for frame in (ImageSequence.Iterator(image) if film else [image])
        ]
        extras = ["its layers or other pictures"] * (count > 1 and not film)
        grid = picture(frames[0][0], image, extras + [f"the {name}" for name in _KEPT[:2] if image.info.get(name)])
        grid.metadata["settings"] = {name: image.info[name] for name in _KEPT if name in image.info}
    if not film:
        return grid
    grid.metadata["settings"] |= {"save_all": True, "duration": [duration or 0 for _, duration in frames]}
    values = np.stack([pixels for pixels, _ in frames])
    return replace(grid, values=values, axes=(0, 1, 2), channel_axis=grid.channel_axis and 3)


def write(document: Document, path: Path, **settings: object) -> list[str]:
    format, grid = Image.registered_extensions()[path.suffix.lower()], to_grid(document)
    film = format in _ANIMATED and grid.axes == (0, 1, 2)
    shots = (
        [replace(grid, values=each, channel_axis=grid.channel_axis and 2) for each in grid.values]
        if film
        else [document]
    )
    frames = [
        to_picture(shot, np.uint16 if format in _DEEP and grid.channel_axis is None else np.uint8) for shot in shots
    ]
    first, *rest = (Image.fromarray(opaque(frame, format) if format in _OPAQUE else frame) for frame in frames)
    settings = _SETTINGS | grid.metadata.get("tags", {}) | settings | {"save_all": film, "append_images": rest}
    first.save(encoded := io.BytesIO(), format, subsampling="4:0:0" if first.mode == "L" else "4:4:4", **settings)
    path.write_bytes(encoded.getvalue())
    with Image.open(encoded) as written:
        if written.size != first.size:
            raise ValueError(f"{format} cannot hold a picture of this size. Write .png or .tif.")
        rounded = not np.array_equal(np.asarray(written.convert(first.mode)), np.asarray(first))
        lost = [f"the {tag}" for tag in ("icc_profile", "exif") if tag in settings and not written.info.get(tag)]
    return [f"{format} rounds the colours. PNG and TIFF keep them."] * rounded + dropped(lost)


def patch(grid: Grid, source: Source, path: Path) -> list[str]:
    alike = formats.is_alike(source.suffix, path.suffix)
    lost = [each for each in grid.metadata["extras"] if not alike or "layers" in each]
    return write(grid, path, **grid.metadata["settings"]) + dropped(lost)


def _mode(image: Image.Image) -> str:
    """Grey or RGB, with alpha if there is any."""
    if image.mode in ("I", "I;16", "I;16B", "F"):
        return "I;16" if image.mode != "F" and image.format in _DEEP else image.mode
    grey = image.mode in ("1", "L", "LA") and getattr(image, "n_frames", 1) == 1
    return ("L" if grey else "RGB") + "A" * image.has_transparency_data


def _is_deep(image: Image.Image, path: Path) -> bool:
    """Whether Pillow would cut the colours to 8 bits."""
    if image.format in ("JPEG2000", "AVIF"):
        decode: Any = imagecodecs.avif_decode if image.format == "AVIF" else imagecodecs.jpeg2k_decode
        return bool(decode(path.read_bytes()).itemsize > 1)
    codec, _, _, arguments = (getattr(image, "tile", None) or [("", 0, 0, "")])[0]
    return codec == "SGI16" or ";16B" in str(arguments) or (codec.startswith("ppm") and arguments[-1] > 255)
