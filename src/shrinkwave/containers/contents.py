"""What each kind of container does: give up its plain arrays, and take others back in their place."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.request import Request
from shrinkwave.results.display import Labels


@dataclass(frozen=True)
class Contents:
    """One NumPy or dask array, the request with its names made into numbers, and the way back into the container."""

    values: Any
    request: Request
    wrap: Callable[[Any], Any]
    labels: Labels = field(default_factory=Labels)


@dataclass(frozen=True)
class Parts:
    """Columns or variables that are denoised apart, and the way to put the container together from them, in order."""

    contents: dict[Hashable, Contents]
    gather: Callable[[Sequence[Any]], Any]


def axis_numbers(request: Request, names: Sequence[Hashable]) -> Request:
    """The request with the names in `axes` and `channel_axis` replaced by their positions."""

    def number(axis: Any, argument: str) -> Any:
        if not isinstance(axis, str):
            return axis
        if axis not in names:
            raise ValueError(f"{argument} names {axis!r}, and the dimensions are {', '.join(map(repr, names))}.")
        return names.index(axis)

    axes = None if request.axes is None else [number(axis, "axes") for axis in listed(request.axes)]
    return replace(request, axes=axes, channel_axis=number(request.channel_axis, "channel_axis"))


def listed(axes: Any) -> list[Any]:
    """One axis or several, as a list."""
    return list(axes) if hasattr(axes, "__len__") and not isinstance(axes, str) else [axes]


def are_positions(labels: Array, kinds: str) -> bool:
    """Whether labels are numbers or times of these NumPy kinds, with none missing."""
    return labels.dtype.kind in kinds and bool(np.isfinite(labels).all())


def named_noise(noise: Mapping[Hashable, Any], name: Hashable) -> Any:
    """One column's or variable's entry in a mapping."""
    if name not in noise:
        raise ValueError(
            f'noise has no entry for {name!r}. Give it one: "auto" finds its noise, and 0 keeps it as it is.'
        )
    return noise[name]
