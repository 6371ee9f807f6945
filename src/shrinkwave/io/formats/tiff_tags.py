"""A TIFF page's tags, for the pages that are written anew and for the other formats of pictures."""

import re
from typing import Any

from PIL import Image
from tifffile import DATATYPE, PHOTOMETRIC, RESUNIT

from shrinkwave._types import Array
from shrinkwave.io.formats import tiff_pages
from shrinkwave.io.source import dropped

ORIENTATION = 274
# The tags that say how pixels are stored, and those that other formats have too: the resolution and the like.
LAYOUT = {*range(254, 260), 262, 266, 273, 274, *range(277, 285), 296, 305, 317, 320, *range(322, 326), 338, 339}
LAYOUT |= {340, 341, 347, *range(529, 533), 34675}
# Those that point into the file, or that tifffile writes anew: the description, and ImageJ's and Micro-Manager's.
_NOT_COPIED = {270, 288, 289, 330, 513, 514, *range(33628, 33632), 34412, 34665, 34853, 40965, 50838, 50839, 51123}
_IMAGEJ_LAYOUT = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack")  # written anew from the shape


def settings(file: Any, series: list[Any], values: Array) -> tuple[dict[str, Any], list[str]]:
    """The keywords with which `tifffile.imwrite` describes pixels of a new type, and a note on what is lost."""
    page, letters = series[0].keyframe, "I" * (len(series) > 1) + series[0].axes
    letters += "S" * (values.ndim > len(letters))
    photometric = page.photometric
    if photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.YCBCR):
        photometric = PHOTOMETRIC.RGB if "S" in letters else PHOTOMETRIC.MINISBLACK
    metadata: dict[str, Any] | None = {"axes": letters} if len(letters.strip("S")) > 3 else None
    description = page.description.encode() if page.description1 or not (file.is_shaped or file.is_imagej) else None
    if file.is_ome:
        description, metadata = _retyped_ome(file, series[0], values), None
    elif file.is_imagej:
        if values.dtype.char not in "BHhf" or "S" in letters:
            raise ValueError("ImageJ's files hold only uint8, uint16, int16 and float32, and RGB only as uint8.")
        metadata = {key: value for key, value in file.imagej_metadata.items() if key not in _IMAGEJ_LAYOUT}
        metadata["axes"] = letters.replace("I", "Z").replace("Q", "Z")
    elif file.is_shaped:
        metadata = {key: value for key, value in file.shaped_metadata[0].items() if key not in ("shape", "axes")}
        metadata |= {"axes": letters} if "axes" in file.shaped_metadata[0] else {}
    described = [tag for tag in page.tags if tag.code == ORIENTATION or tag.code not in LAYOUT]
    copied = [
        tag for tag in described if tag.code not in _NOT_COPIED and tag.dtype not in (DATATYPE.IFD, DATATYPE.IFD8)
    ]
    lost = [f"the tag {tag.name}" for tag in described if tag not in copied and tag.code not in (270, 50838, 50839)]
    lost += ["the palette"] * (page.colormap is not None)
    lost += ["its overviews and other pictures"] * (len(file.series) > len(series) or series[0].is_pyramidal)
    lost += ["any tags in which later pages differ"] * (len(file.pages) > 1 and not (file.is_ome or file.is_imagej))
    return {
        "byteorder": file.byteorder,  # that of the copied tags
        "imagej": file.is_imagej and not file.is_ome,
        "ome": False,
        "metadata": metadata,
        "description": description or None,
        "software": page.software or False,
        "photometric": photometric,
        "planarconfig": page.planarconfig if "S" in letters else None,
        "extrasamples": page.extrasamples or None,
        "iccprofile": page.iccprofile,
        "resolution": tuple(page.tags.valueof(name, (1, 1)) for name in ("XResolution", "YResolution")),
        "resolutionunit": page.resolutionunit,
        "tile": page.tile,
        "compression": tiff_pages.compression(page),
        "extratags": [tag.astuple() for tag in copied],
    }, dropped(lost)


def _retyped_ome(file: Any, series: Any, values: Array) -> bytes:
    if len(file.series) > 1 or [page.index for page in series.pages] != list(range(len(series.pages))):
        raise ValueError(
            "Its OME metadata would not hold for pixels of another type. Leave out --dtype, or write .npy."
        )
    name = {"float32": "float", "float64": "double"}.get(values.dtype.name, values.dtype.name)
    xml = re.sub(r"""(Pixels\s(?:[^>]*?\s)?(?:Pixel)?Type=["'])\w+""", rf"\g<1>{name}", file.ome_metadata)
    return re.sub(r"""\sSignificantBits=["']\d+["']""", "", xml).encode()


def portable(page: Any) -> dict[str, Any]:
    """What PNG and JPEG can hold too."""
    scaled = page.resolutionunit != RESUNIT.NONE and "XResolution" in page.tags
    (exif := Image.Exif())[ORIENTATION] = int(page.tags.valueof(ORIENTATION, 1))
    tags = {
        "dpi": page.get_resolution(RESUNIT.INCH) if scaled else None,
        "icc_profile": page.iccprofile,
        "exif": exif.tobytes() if exif[ORIENTATION] != 1 else None,
    }
    return {name: value for name, value in tags.items() if value}
