"""Between measurements and the numbers that a file stores: their type, their scale, and the codes for missing ones.

A code is a stored number that means "no sample". It is never denoised, and no estimate is stored as one.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from shrinkwave._types import Array

Codes: TypeAlias = tuple[float, ...]


def as_codes(dtype: Any, declared: Iterable[Any]) -> Codes:
    """The numbers that a file declares, as its type holds them. Those that it cannot hold mark nothing."""
    dtype = np.dtype(dtype)
    numbers = [number for each in declared for number in np.ravel(each).tolist() if isinstance(number, int | float)]
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return tuple(dict.fromkeys(int(n) for n in numbers if limits.min <= n <= limits.max and n % 1 == 0))
    if dtype.kind != "f":
        return ()
    largest = float(np.finfo(dtype).max)
    # Programs print the type's lowest or highest number with too few digits, which may even put it out of range.
    numbers += [np.copysign(largest, n) for n in numbers if abs(abs(n) / largest - 1) < 1e-5]
    return tuple(dict.fromkeys(float(dtype.type(n)) for n in numbers if abs(n) <= largest or np.isinf(n)))


def without_missing(values: Any, codes: Codes, mask: Any = None) -> Any:
    """A NumPy or dask array with NaN for its codes and its masked samples."""
    for code in codes:
        mask = values == code if mask is None else mask | (values == code)
    return values if mask is None else np.where(mask, np.nan, values)


def with_missing(estimate: Any, values: Any, codes: Codes, mask: Any = None) -> Any:
    """The estimate, with what `values` had wherever a sample is still missing, and with a code nowhere else."""
    for code in codes:
        estimate = np.where(estimate == code, _beside(code, estimate.dtype, codes)[1], estimate)
    return np.where(np.isnan(estimate), values, estimate) if codes or mask is not None else estimate


def unpack(raw: Array, scale: float = 1, zero: float = 0, codes: Codes = ()) -> Array:
    """Stored numbers as measurements, with NaN for the codes."""
    if _is_unsigned(raw, scale, zero):
        return unpack(_flipped(raw, "u"), codes=tuple(code + int(zero) for code in codes))
    values = without_missing(raw.astype(raw.dtype.newbyteorder("=")), tuple(code for code in codes if code in raw))
    return np.asarray(
        values if (scale, zero) == (1, 0) else values.astype(np.result_type(values, float)) * scale + zero
    )


def pack(values: Array, raw: Array, scale: float = 1, zero: float = 0, codes: Codes = ()) -> Array:
    """The inverse of `unpack`. Samples that have not changed keep the very numbers that they had in `raw`."""
    if _is_unsigned(raw, scale, zero):
        return _flipped(pack(values, _flipped(raw, "u"), codes=tuple(code + int(zero) for code in codes)), "i")
    former, values, packed = unpack(raw, scale, zero, codes), np.asarray(values).reshape(raw.shape), raw.copy()
    changed = (values != former) & ~(np.isnan(values) & np.isnan(former))
    new = values[changed]
    new = new if (scale, zero) == (1, 0) else (new.astype(np.result_type(new, float)) - zero) / scale
    if codes:
        new = with_missing(new.astype(float), codes[0], codes)
    packed[changed] = cast(new, raw.dtype, codes)
    return packed


def cast(values: Any, dtype: Any, codes: Codes = ()) -> Any:
    """Convert a NumPy or dask array. Whole numbers are rounded and clipped, never wrapped, and never onto a code."""
    dtype = np.dtype(dtype).newbyteorder("=")
    if values.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError(f"Complex values cannot be stored as {dtype}. Write .npy, .mat or .csv.")
    if dtype.kind == "b":
        return values > 0.5
    if np.can_cast(values.dtype, dtype):
        return values.astype(dtype, copy=False)
    if hasattr(values, "map_blocks"):
        return values.map_blocks(_narrow, dtype, codes, dtype=dtype)
    return _narrow(values, dtype, codes)


def _is_unsigned(raw: Array, scale: float, zero: float) -> bool:
    """FITS stores unsigned numbers as signed ones less half their range, which a double cannot add to 64 bits."""
    return raw.dtype.kind == "i" and (scale, zero) == (1, 2 ** (8 * raw.itemsize - 1))


def _flipped(raw: Array, kind: str) -> Array:
    """Whole numbers with their highest bit flipped, as signed or unsigned ones in the same byte order."""
    bits = raw.astype(f"u{raw.itemsize}") ^ 2 ** (8 * raw.itemsize - 1)
    return np.asarray(bits).astype(f"{raw.dtype.str[0]}{kind}{raw.itemsize}")


def _narrow(values: Array, dtype: np.dtype[Any], codes: Codes) -> Array:
    for code in codes:
        if not as_codes(dtype, [code]) and (values == code).any():
            raise ValueError(f"{code:g} marks its missing samples, and {dtype} cannot hold it. Pass --missing fill.")
    narrow = _round(values, dtype) if dtype.kind in "iu" else values.astype(dtype)
    for code in codes:
        for held in as_codes(dtype, [code])[:1]:
            below, above = _beside(held, dtype, codes)
            landed = (narrow == held) & (values != code)
            narrow[landed] = np.where(values[landed] < code, below, above)
            narrow[values == code] = held
    return narrow


def _round(values: Array, dtype: np.dtype[Any]) -> Array:
    if np.isnan(values).any():
        raise ValueError(f"Missing samples cannot be stored as {dtype}. Pass --missing fill, or --dtype float32.")
    limits = np.iinfo(dtype)
    highest = np.nextafter(float(limits.max), 0) if dtype.itemsize == 8 else limits.max  # 2**63 - 1 is no double
    exact = values.astype(float) if dtype.itemsize > 2 or values.dtype.itemsize < 4 else values
    rounded: Array = np.clip(np.rint(exact), float(limits.min), float(highest)).astype(dtype)
    return rounded


def _beside(code: float, dtype: np.dtype[Any], codes: Codes) -> tuple[Any, Any]:
    """The nearest numbers below and above a code that are no codes. At an end of the type's range they are the same."""
    whole, found = dtype.kind in "iu", []
    limits: Any = np.iinfo(dtype) if whole else np.finfo(dtype)
    for end in (limits.min, limits.max):
        number = dtype.type(code)
        while (number == code or number in codes) and number != end:
            number = dtype.type(int(number) + (1 if end > code else -1)) if whole else np.nextafter(number, end)
        found += [number] * bool(number != code and number not in codes)
    return found[0], found[-1]
