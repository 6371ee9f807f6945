"""What the formats of pictures share: their tags, and their channels."""

from typing import Any

from PIL import Image

from shrinkwave._types import Array
from shrinkwave.io.documents import Grid

_TAGS = ("dpi", "icc_profile", "exif")  # as Pillow names them, when it reads and when it saves


def picture(values: Array, image: Image.Image, extras: list[str], notes: tuple[str, ...] = ()) -> Grid:
    """The pixels, with the image's tags."""
    channels = values.shape[2] if values.ndim == 3 else 0
    tags: dict[str, Any] = {tag: image.info[tag] for tag in _TAGS if image.info.get(tag)}
    return Grid(
        values,
        dtype=values.dtype,
        axes=(0, 1),
        channel_axis=2 if channels else None,
        alpha=channels in (2, 4),
        notes=notes,
        metadata={"tags": tags, "extras": extras},
    )


def opaque(values: Array, format: str) -> Array:
    """The pixels without an alpha channel, for a format that has none."""
    if values.shape[2:] not in ((2,), (4,)):
        return values
    if (values[..., -1] < 255).any():
        raise ValueError(f"{format} cannot hold transparency. Write .png or .tif.")
    return values[..., :3] if values.shape[2] == 4 else values[..., 0]
