"""DICOM pictures: one file, or a folder of them as a volume or a series of volumes."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, get_decoder, pixel_array

from shrinkwave._types import Array
from shrinkwave.io import formats
from shrinkwave.io.documents import Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.storage import as_codes

_TO_RAS = np.diag([-1, -1, 1, 1])  # DICOM's axes point left and back, and NIfTI's right and forward
_GREY = ("MONOCHROME1", "MONOCHROME2")
_UNEVEN = 0.01  # of a step between slices


def read(path: Path, options: ReadOptions) -> Grid:
    headers = _series(formats.dicom_files(path) if path.is_dir() else [path], options)
    first = headers[0]
    options.admit(
        *((each.Rows, each.Columns, each.SamplesPerPixel, each.get("NumberOfFrames") or 1) for each in headers)
    )
    places = [round(float(_position(each) @ _directions(first)[2]), 3) for each in headers]
    depths, counts = np.unique(places, return_counts=True)
    if np.ptp(counts):
        raise ValueError("Its slices have not all the same number of pictures. Some files are missing from the folder.")
    # Pictures at one place are repeats of it, in time or by echo. They become the first axis.
    order = np.argsort(places, kind="stable").reshape(len(depths), -1).T
    pictures = [_pixels(headers[index].filename) for index in order.ravel()]
    values = np.stack(pictures).reshape(*(length for length in order.shape if length > 1), *pictures[0].shape)
    coloured = first.PhotometricInterpretation not in _GREY
    repeated = min(order.shape) > 1 and not coloured
    metadata: dict[str, Any] = {"extras": ["the tags of the patient and the acquisition"]}
    if (
        "ImagePositionPatient" in first
        and not coloured
        and "NumberOfFrames" not in first
        and (len(depths) > 1 or len(headers) == 1)
    ):
        metadata["affine"] = _affine([headers[index] for index in order[0]])
    if first.PhotometricInterpretation == "MONOCHROME1":
        metadata["white"] = np.nanmax(values)
    uneven = len(depths) > 2 and np.ptp(np.diff(depths)) > _UNEVEN * np.diff(depths).min()
    return Grid(
        values,
        dtype=values.dtype if coloured else None,
        axes=tuple(range(values.ndim - coloured))[-3:],
        channel_axis=values.ndim - 1 if coloured else 0 if repeated else None,
        notes=("Its slices are unevenly spaced, or some are missing. They are taken as even.",) * bool(uneven),
        metadata=metadata,
    )


def _series(files: list[Path], options: ReadOptions) -> list[Any]:
    """The headers of one series, in the order in which they were taken."""
    series: dict[Any, list[Any]] = {}
    for header in (pydicom.dcmread(str(file), stop_before_pixels=True) for file in files):
        if "Rows" in header:
            facing = tuple(np.round(_directions(header)[2], 2) + 0)
            series.setdefault((header.get("SeriesInstanceUID"), header.Rows, header.Columns, facing), []).append(header)
    found = list(series.values())
    names = [f"{count} {each[0].get('SeriesDescription', '')}".strip() for count, each in enumerate(found, 1)]
    if not found:
        raise ValueError("It holds no picture.")
    if found[1:] and not options.select:
        raise ValueError(f"It holds several series: {', '.join(names)}. Choose one with --select, or name its files.")
    chosen = found[names.index(options.pick(names, "series")) if options.select else 0]
    return sorted(chosen, key=lambda header: int(header.get("InstanceNumber") or 0))


def _pixels(name: str) -> Array:
    """Colours, or measurements in the modality's units with NaN for the padding around them."""
    file = pydicom.dcmread(name)
    raw = pixel_array(file)
    if file.PhotometricInterpretation == "PALETTE COLOR":
        raw = apply_color_lut(raw, file)
    if file.PhotometricInterpretation not in _GREY:
        return np.asarray(raw)
    values = apply_modality_lut(raw, file).astype(np.result_type(raw, np.float32))
    groups = [*file.get("SharedFunctionalGroupsSequence", ()), *file.get("PerFrameFunctionalGroupsSequence", ())]
    if scalings := [
        group.PixelValueTransformationSequence[0] for group in groups if "PixelValueTransformationSequence" in group
    ]:
        slopes, zeros = np.array([(each.RescaleSlope, each.RescaleIntercept) for each in scalings], values.dtype).T
        values = (raw.reshape(len(scalings), -1) * slopes[:, None] + zeros[:, None]).reshape(raw.shape)
    if codes := as_codes(raw.dtype, [file.get("PixelPaddingValue"), file.get("PixelPaddingRangeLimit")]):
        values[(raw >= min(codes)) & (raw <= max(codes))] = np.nan
    return np.asarray(values)


def is_available(syntax: str) -> bool:
    """With `decode_frame`, this lends pydicom the kinds of JPEG that hospitals' archives use and Pillow lacks."""
    return True


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    """One frame's pixels."""
    pixels: Any = (
        imagecodecs.jpegls_decode if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes else imagecodecs.jpeg8_decode
    )(encoded)
    runner.set_option("planar_configuration", 0)
    return bytes(pixels.astype(f"<u{runner.bits_allocated // 8}").tobytes())


def _position(header: Any) -> Array:
    return np.array(header.get("ImagePositionPatient") or (0, 0, 0), float)


def _directions(header: Any) -> Array:
    """Those along a row, down a column, and across the slice."""
    along, down = np.array(header.get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0), float).reshape(2, 3)
    return np.array([along, down, np.cross(along, down)])


def _affine(slices: list[Any]) -> Array:
    """From column, row and slice to NIfTI's millimetres."""
    first, affine = slices[0], np.eye(4)
    down, along = first.get("PixelSpacing") or (1, 1)
    affine[:3, :3] = _directions(first).T * [along, down, float(first.get("SliceThickness") or 1)]
    if slices[1:]:
        affine[:3, 2] = (_position(slices[-1]) - _position(first)) / (len(slices) - 1)
    affine[:3, 3] = _position(first)
    return np.asarray(_TO_RAS @ affine)


for _syntax in (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes):
    if "shrinkwave" not in get_decoder(_syntax).available_plugins:
        get_decoder(_syntax).add_plugin("shrinkwave", (__name__, "decode_frame"))
