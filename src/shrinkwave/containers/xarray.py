"""A DataArray's dimensions go by name, and a Dataset's variables are denoised apart."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from shrinkwave.containers.contents import Contents, Parts, are_positions, axis_numbers, listed, named_noise
from shrinkwave.engine.request import Request
from shrinkwave.results.display import Labels

# Saving would otherwise pack the estimate into the input's integers again, and round or wrap it.
_PACKING = (
    "dtype",
    "scale_factor",
    "add_offset",
    "_FillValue",
    "missing_value",
    "_Unsigned",
    "fill_value",
    "serializer",
)
_CHANNELS = {"channel", "lead", "electrode", "sensor", "band", "sweep", "trial", "repeat"}


def unpack(data: Any, request: Request) -> Contents | Parts:
    if isinstance(data, xr.Dataset):
        return _unpack_dataset(data, request)
    if isinstance(data, xr.DataArray):
        return _unpack_array(data, request)
    raise TypeError(f"The data is an xarray {type(data).__name__}. Pass a DataArray or a Dataset.")


def _unpack_array(array: xr.DataArray, request: Request) -> Contents:
    request = axis_numbers(request, array.dims)
    if isinstance(request.noise, xr.DataArray):
        request = replace(request, noise=_aligned(request.noise, array))
    along = {axis: array[name] for axis, name in enumerate(array.dims) if name in array.coords}
    values = {axis: labels.to_numpy() for axis, labels in along.items()}
    unordered = [axis for axis, name in enumerate(array.dims) if str(name).lower().rstrip("s") in _CHANNELS]
    x = array.coords.get(request.x, request.x) if isinstance(request.x, str) else request.x
    if isinstance(x, xr.DataArray) and x.ndim == 1 and x.dims[0] in array.dims:  # it names the axis of the signals
        unordered += [axis for axis, name in enumerate(array.dims) if name != x.dims[0]]
    request = replace(
        request,
        x=x,
        coordinates={axis: labels for axis, labels in values.items() if are_positions(labels, "iufmM")},
        unordered=(*unordered, *(axis for axis, labels in values.items() if _are_names(labels))),
    )
    units = {axis: f" ({labels.attrs['units']})" for axis, labels in along.items() if "units" in labels.attrs}
    labels = Labels(
        name=str(array.attrs.get("long_name", "" if array.name is None else array.name)),
        unit=str(array.attrs.get("units", "")),
        axes={axis: (values.get(axis), f"{name}{units.get(axis, '')}") for axis, name in enumerate(array.dims)},
        dimensions=array.dims,
    )
    return Contents(array.data, request, partial(_like, array), labels)


def _like(array: xr.DataArray, values: Any) -> xr.DataArray:
    result = array.copy(data=values)
    if np.dtype(array.encoding.get("dtype", array.dtype)).kind not in "fc":
        result.encoding = {key: value for key, value in result.encoding.items() if key not in _PACKING}
    return result


def _are_names(labels: Any) -> bool:
    return labels.dtype.kind in "OSTU" and isinstance(labels[0], str | bytes)


def _unpack_dataset(dataset: xr.Dataset, request: Request) -> Parts:
    needed = [] if request.axes is None else listed(request.axes)
    for axis in [*needed, request.channel_axis]:
        if axis is not None and axis not in dataset.dims:
            raise ValueError(f"The axes of a Dataset go by name, and {axis!r} is none of {list(dataset.dims)}.")
    spared = {variable.attrs.get("bounds") for variable in dataset.variables.values()}
    if isinstance(request.x, str) and request.x in dataset.variables:
        x = dataset[request.x]
        request, needed, spared = replace(request, x=x), [*needed, *x.dims], {*spared, x.name}
    variables: dict[Hashable, Contents] = {}
    for name, array in dataset.data_vars.items():
        if name not in spared and set(needed) <= set(array.dims) and _is_measured(array):
            by_name = isinstance(request.noise, Mapping)
            own = replace(
                request,
                noise=named_noise(request.noise, name) if by_name else request.noise,
                channel_axis=request.channel_axis if request.channel_axis in array.dims and array.ndim > 1 else None,
            )
            variables[name] = _unpack_array(array, own)
    if not variables:
        raise ValueError(f"The Dataset has no numeric variable along {needed or 'any dimension'}.")
    return Parts(variables, partial(_assign, dataset, list(variables)))


def _assign(dataset: xr.Dataset, names: list[Hashable], arrays: Sequence[xr.DataArray]) -> xr.Dataset:
    return dataset.assign({name: array.variable for name, array in zip(names, arrays, strict=True)})


def _is_measured(array: xr.DataArray) -> bool:
    """Whether a variable holds measurements, as against text, dates, flags, one number or nothing at all."""
    if array.dtype.kind not in "iufc" or array.size < 2 or {"flag_values", "flag_masks"} & set(array.attrs):
        return False
    return array.chunks is not None or bool(array.notnull().any())


def _aligned(noise: xr.DataArray, array: xr.DataArray) -> Any:
    """Levels that broadcast by name, as an array that broadcasts by position."""
    if not set(noise.dims) <= set(array.dims):
        raise ValueError(f"noise has the dimensions {noise.dims}, and the data has only {array.dims}.")
    try:
        xr.align(noise, array, join="exact", copy=False)
    except ValueError as error:
        raise ValueError("noise has other coordinates than the data. Align it with reindex_like.") from error
    return noise.variable.set_dims(array.dims).data  # type: ignore[no-untyped-call]
