"""Bring an array to a stack of shape (items, channels, *space) and back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from shrinkwave._arrays import as_axes
from shrinkwave._types import Array, Shape

MOST_CHANNELS = 4
"""An axis this short, other than the longest, holds channels: stereo, RGB, RGBA."""


@dataclass(frozen=True)
class Layout:
    """The role of each axis of an array of this shape.

    `sorting` puts the samples of a signal in the order of their positions, if they are not in it.
    """

    shape: Shape
    batch: Shape
    channels: Shape
    space: Shape
    sorting: Array | None = field(default=None, compare=False, repr=False)

    @cached_property
    def stack_shape(self) -> Shape:
        """The numbers of items and of channels, and the lengths of the space axes."""
        counts = (prod(self.shape[axis] for axis in group) for group in (self.batch, self.channels))
        return (*counts, *(self.shape[axis] for axis in self.space))

    @cached_property
    def _order(self) -> Shape | None:
        order = self.batch + self.channels + self.space
        return None if order == tuple(sorted(order)) else order

    def stack(self, array: Array) -> Array:
        """The array as a C-contiguous (items, channels, *space)."""
        moved = array if self._order is None else array.transpose(self._order)
        stack = np.ascontiguousarray(moved).reshape(self.stack_shape)
        return stack if self.sorting is None or stack.shape[-1] == 1 else stack.take(self.sorting, axis=-1)

    def unstack(self, stack: Array) -> Array:
        """The inverse of `stack`."""
        if self.sorting is not None:
            stack = stack.take(np.argsort(self.sorting), axis=-1)
        if self._order is None:
            return stack.reshape(self.shape)
        moved = stack.reshape([self.shape[axis] for axis in self._order])
        return np.ascontiguousarray(moved.transpose(np.argsort(self._order)))

    def aligned(self, shape: Shape, name: str) -> Shape:
        """A shape that must broadcast to the data's, given as many axes."""
        full = (1,) * (len(self.shape) - len(shape)) + shape
        if len(full) > len(self.shape) or any(m not in (1, n) for m, n in zip(full, self.shape, strict=True)):
            raise ValueError(f"{name} has shape {shape}, which does not broadcast to the data's {self.shape}.")
        return full

    def stack_broadcast(self, array: Array, name: str) -> Array:
        """Like `stack` for an array that broadcasts against the data, which stays short along constant space axes."""
        array = array.reshape(self.aligned(array.shape, name))
        short = tuple(array.shape[axis] if axis in self.space else n for axis, n in enumerate(self.shape))
        return replace(self, shape=short).stack(np.broadcast_to(array, short))

    def with_roles(self, space: Sequence[int], channels: Sequence[int]) -> "Layout":
        """The layout of the same array with these axes as space and channels, and the others as a batch."""
        batch = tuple(axis for axis in range(len(self.shape)) if axis not in (*space, *channels))
        return Layout(self.shape, batch, tuple(sorted(channels)), tuple(sorted(space)))


def find_layout(shape: Shape, axes: int | Sequence[int] | None = None, channel_axis: int | None = None) -> Layout:
    """The layout that the arguments state. Without `axes`, all the axes that are long enough are space."""
    if channel_axis is not None and shape and channel_axis not in range(-len(shape), len(shape)):
        raise ValueError(f"channel_axis={channel_axis!r} must be an integer from {-len(shape)} to {len(shape) - 1}.")
    return _find_layout(shape, None if axes is None else as_axes(axes, len(shape)), channel_axis)


@lru_cache(256)
def _find_layout(shape: Shape, axes: Shape | None, channel_axis: int | None) -> Layout:
    if not shape or 0 in shape:
        raise ValueError(f"The data is {'empty' if shape else 'a single number'}: its shape is {shape}.")
    channels: Shape = () if channel_axis is None else (channel_axis % len(shape),)
    if axes is None:
        others = [axis for axis in range(len(shape)) if axis not in channels]
        longest = max(others, key=lambda axis: shape[axis], default=None)
        axes = tuple(axis for axis in others if shape[axis] > MOST_CHANNELS or axis == longest)
        # Of several short axes the last holds the channels, and the rest are a batch.
        channels = channels or tuple(axis for axis in others if axis not in axes and shape[axis] > 1)[-1:]
    if not axes or set(axes) & set(channels):
        raise ValueError(f"channel_axis={channel_axis} leaves no axis to denoise along, or is one of axes={axes}.")
    return Layout(shape, (), (), ()).with_roles([axis for axis in axes if shape[axis] > 1] or axes[:1], channels)
