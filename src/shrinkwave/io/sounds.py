"""What WAV and FLAC share: samples, their depth and their rate."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from shrinkwave.io.convert import stored, to_grid
from shrinkwave.io.documents import Document, Grid, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT
from shrinkwave.io.storage import cast

_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_SUBTYPES = {"int16": "PCM_16", "int32": "PCM_32", "float32": "FLOAT", "float64": "DOUBLE"}
_LOUDEST = 2  # further past full scale than ringing goes, and less than any sound stored as whole numbers


def read_sound(path: Path, options: ReadOptions, extras: list[str]) -> Grid:
    """Samples from -1 to 1, with one column for each channel if there are several."""
    with soundfile.SoundFile(path) as file:
        options.admit((file.frames, file.channels))
        if len(values := file.read(file.frames)) < file.frames:
            raise ValueError(CUT_SHORT)
        return Grid(
            values,
            axes=(0,),
            channel_axis=1 if file.channels > 1 else None,
            rate=file.samplerate,
            metadata={"sound": (file.format, file.subtype, file.copy_metadata()), "extras": extras},
        )


def encode(document: Document, container: str, endian: str = "FILE") -> bytes:
    """A file at the former depth, or else at the nearest that the container has."""
    if isinstance(document, Table):
        raise ValueError("A table is no sound. Write .csv or .npy.")
    grid = to_grid(document)
    _, subtype, tags = grid.metadata.get("sound", (None, None, {}))
    values = np.asarray(grid.values if subtype else stored(grid))
    values = values.T if values.ndim == 2 and len(values) < values.shape[1] and not subtype else values
    if values.ndim > 2 or values.dtype.kind == "c":
        raise ValueError(f"Data of shape {values.shape} and type {values.dtype} are no sound. Write .npy.")
    if not grid.rate:
        raise ValueError("Sound needs a sample rate, and the input has none. Pass --rate.")
    if grid.dtype or not subtype:
        subtype = _SUBTYPES.get(np.dtype(grid.dtype or values.dtype).name, "PCM_16")
    if values.dtype.kind in "iu":
        values = values / 2.0 ** (8 * values.itemsize - 1) - (values.dtype.kind == "u")
    elif "sound" not in grid.metadata and not grid.dtype and (peak := np.abs(values).max()) > _LOUDEST:
        raise ValueError(f"Values up to {peak:g} are past sound's full scale of 1. Pass --dtype int16 or int32.")
    if not soundfile.check_format(container, subtype):
        subtype = "PCM_16" if _BITS.get(subtype, 24) < 16 else "PCM_24"
    if subtype not in ("FLOAT", "DOUBLE"):
        # The encoders of µ-law and A-law wrap the lowest number round to the highest.
        values = _whole(values if subtype in _BITS else np.maximum(values, 2.0**-15 - 1), _BITS.get(subtype, 16))
    encoded = io.BytesIO()
    with soundfile.SoundFile(encoded, "w", round(grid.rate), values[:1].size, subtype, endian, container) as file:
        for name, text in tags.items():
            setattr(file, name, text)
        file.write(values)
    return encoded.getvalue()


def _whole(values: Any, bits: int) -> Any:
    """Round to the depth and shift into 32 bits, which libsndfile then stores without a rounding of its own."""
    half = 2.0 ** (bits - 1)
    return cast(np.clip(values * half, -half, half - 1), np.int32) << (32 - bits)
