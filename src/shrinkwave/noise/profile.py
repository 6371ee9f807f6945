"""A level that changes slowly along a record or across an image, held on a coarse grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, against, cut
from shrinkwave.noise.field import NoiseField

_SPAN = 1 << 18


@dataclass(frozen=True, eq=False)
class Profile(Component):
    """A factor on the level, on a grid of shape (items, channels, *cells) whose cells divide `space` evenly."""

    grid: Array
    space: Shape

    role, kind = "profile", "varying"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "space", tuple(map(int, self.space)))

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        level = (field.level * self.grid).astype(stack.real.dtype, copy=False)
        return NoiseField(expand(level, self.space), field.correlation)

    def divide_out(self, stack: Array) -> Array:
        """A likeness of the stack whose noise is even, for measuring it. The signal is bent a little."""
        rows = stack.reshape(*stack.shape[:2], -1)
        mean = np.ma.masked_invalid(rows[..., :: 1 + rows.shape[2] // 4096]).mean(2).filled(0).astype(stack.dtype)
        even: Array = (stack - against(mean, stack)) / expand(self.grid.astype(stack.real.dtype), self.space)
        return even

    def window(self, slices: Window, shape: Shape | None) -> Self:
        space = self.space if shape is None else shape[2:]
        parts = slices[2:] + (slice(None),) * len(space)
        positions = [np.arange(*part.indices(length)) for length, part in zip(space, parts, strict=False)]
        return type(self)(stretch(cut(self.grid, slices[:2]), space, positions), tuple(map(len, positions)))

    def mismatch(self, stack: Array) -> str | None:
        if self.space != stack.shape[2:] or self.grid.ndim != stack.ndim:
            return f"has a level for each place in shape {self.space}, and the data has shape {stack.shape[2:]}"
        return None

    def describe(self) -> str:
        return f"From place to place it is {self.grid.min():.2g} to {self.grid.max():.2g} times as large."


def stretch(grid: Array, space: Shape, positions: Sequence[Array]) -> Array:
    """Interpolate at these positions along its last axes a grid whose cells divide `space` evenly."""
    for axis, (length, position) in enumerate(zip(space, positions, strict=True), start=grid.ndim - len(space)):
        cells = grid.shape[axis]
        place = np.clip((position + 0.5) * (cells / length) - 0.5, 0, cells - 1)
        before = place.astype(np.intp)
        share = (place - before).astype(grid.dtype).reshape(-1, *(1,) * (grid.ndim - axis - 1))
        grid = grid.take(before, axis) * (1 - share) + grid.take(np.minimum(before + 1, cells - 1), axis) * share
    return grid


def expand(profile: Array, space: Shape) -> Array:
    """A profile of shape (items, channels, *grid) at every sample of `space`, except along axes of one cell."""
    space = tuple(1 if cells == 1 else length for cells, length in zip(profile.shape[2:], space, strict=True))
    if profile.shape[2:] == space:
        return profile
    full = np.empty(profile.shape[:2] + space, profile.dtype)
    for start, stop in threads.spans(space[0], _SPAN * space[0] // full.size):
        full[:, :, start:stop] = stretch(profile, space, [np.arange(start, stop), *map(np.arange, space[1:])])
    return full
