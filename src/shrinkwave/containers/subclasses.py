"""Masked arrays, arrays with units, other subclasses of NumPy's array, and Astropy's `NDData`."""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.containers.contents import Contents
from shrinkwave.engine.request import Request
from shrinkwave.engine.values import as_samples
from shrinkwave.results.display import Labels


def unpack(array: Any, request: Request) -> Contents:
    unit = getattr(array, "unit", None)
    if unit is not None and hasattr(request.noise, "to_value"):
        request = replace(request, noise=request.noise.to_value(unit))
    values, mask = np.asarray(array if isinstance(array, np.ndarray) else array.data), getattr(array, "mask", None)
    masked = None if mask is None else np.ma.MaskedArray(values, mask)
    samples = as_samples(values if masked is None else masked)
    return Contents(samples, request, partial(_like, array, masked), Labels(unit=str(unit or "")))


def _like(array: Any, masked: Any, values: Array) -> Any:
    """Samples that stay missing keep their mask, and the value beneath it."""
    mask: Any = None if masked is None else np.ma.getmaskarray(masked) & np.isnan(values)
    if mask is not None:
        values = np.where(mask, np.asarray(masked.data, values.dtype), values)
    if np.ma.isMaskedArray(array):
        return np.ma.MaskedArray(values, mask, fill_value=array.fill_value, hard_mask=array.hardmask)
    if hasattr(array, "unmasked"):
        return array.from_unmasked(array.unmasked.__array_wrap__(values), mask)
    if isinstance(array, np.ndarray):
        return array.__array_wrap__(values)
    # The uncertainty is that of the input, and so is not carried over.
    return type(array)(values, mask=mask, unit=array.unit, wcs=array.wcs, meta=deepcopy(array.meta))
