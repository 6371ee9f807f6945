"""The one interface of the components that a noise model is made of."""

from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.field import NoiseField

Window = tuple[slice, ...]

ROLES = ("flat", "clipping", "rounding", "law", "channels", "profile", "spectrum")
"""A model has at most one component in each role, and undoes them in this order."""


@dataclass(frozen=True, eq=False)
class Component:
    """One way in which noise departs from being white, additive and of one level.

    A new kind of noise is a frozen dataclass of numbers and arrays that overrides the methods it needs. Each default
    does nothing. Stacks have the shape (items, channels, *space).
    """

    role: ClassVar[str]
    kind: ClassVar[str | None] = None
    """Its name in `noise=` and in `NoiseModel.kinds`, if it has one."""
    transforms: ClassVar[bool] = False
    """Whether `stabilise` changes the data. The noise then has the level 1, times what `field` makes of it."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if not np.all(np.isfinite(value := getattr(self, entry.name))):
                raise ValueError(f"{entry.name}={value!r} must be finite.")

    def stabilise(self, stack: Array) -> Array:
        """The data in units in which this component is gone from the noise."""
        return stack

    def restore(self, estimate: Array, stack: Array) -> Array:
        """The clean values that `stabilise(stack)` has this estimate of. The estimate may be overwritten."""
        return estimate

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        """What a method is told of the noise on the stabilised stack, with this component added."""
        return field

    def restore_level(self, level: Array, clean: Array) -> Array:
        """A standard deviation after `stabilise`, in the units before it."""
        return level

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        """Gaussian noise after `stabilise`, as what it adds to the clean values before it."""
        return noise

    def expected(self, clean: Array) -> Array:
        """The mean of the noisy values."""
        return clean

    def window(self, slices: Window, shape: Shape | None) -> Self:
        """The component on `stack[slices]`."""
        return self

    def mismatch(self, stack: Array) -> str | None:
        """Why this component cannot describe the stack, as words that follow "The noise model"."""
        return None

    def describe(self) -> str:
        """One sentence for a summary."""
        raise NotImplementedError


def cut(values: float | Array, slices: Window) -> Array:
    """A window of values that broadcast, with their axes aligned on the left."""
    array = np.asarray(values)
    return array[tuple(part if length > 1 else slice(None) for part, length in zip(slices, array.shape, strict=False))]


def against(values: float | Array, stack: Array) -> Array:
    """A number, or an array of shape (items, channels), shaped to broadcast against a stack."""
    array = np.asarray(values)
    return array.reshape(array.shape + (1,) * (stack.ndim - array.ndim))


def span(values: float | Array) -> str:
    """The range of some values, in words."""
    low, high = f"{np.min(values):z.3g}", f"{np.max(values):z.3g}"
    return low if low == high else f"{low} to {high}"
