"""What the axes of a stack are, and the smaller copies of it that a pyramid holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shrinkwave._types import Shape

_LETTERS = {
    "S": ("rgb", "rgba", "color", "colour"),
    "X": ("space", "x", "y", "z", "lat", "lon", "latitude", "longitude"),
    "C": ("c", "ch", "channel", "channels", "band", "bands", "lead", "station", "member", "ensemble", "realization"),
}


def letters(names: Sequence[Any]) -> str:
    """Dimensions in TIFF's letters: S for colours, C for separate channels, X for space, Q for the rest."""
    return "".join(next((key for key, known in _LETTERS.items() if str(name).lower() in known), "Q") for name in names)


def roles(letters: str) -> dict[str, Any]:
    """A grid's `axes` and `channel_axis`. Channels, and times beside depths, are separate pictures."""
    space = [index for index, letter in enumerate(letters) if letter not in "SC"][-3:]
    unknown = not space or letters in ("Q", "QQ", "QQQ")  # the denoiser then tells from the data
    return {"axes": None if unknown else tuple(space), "channel_axis": letters.find("S") if "S" in letters else None}


def reduced(values: Any, shape: Shape) -> Any:
    """The means of the blocks that bring a NumPy or dask array to a smaller shape. NaN counts for nothing."""
    for axis, (former, length) in enumerate(zip(values.shape, shape, strict=True)):
        if length != former:
            factor = max(1, round(former / length))
            step = factor if abs(former - factor * length) < factor else former / length
            starts = (np.arange(length) * step).astype(int)
            parts = [np.take(values, np.minimum(starts + shift, former - 1), axis) for shift in range(factor)]
            count = sum(np.isfinite(part).astype(np.float32) for part in parts)
            values = sum(np.where(np.isfinite(part), part, 0) * 1.0 for part in parts) / np.where(count, count, np.nan)
    return values
