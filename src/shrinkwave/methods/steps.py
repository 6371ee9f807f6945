"""The unit of every recipe: a frame to transform in, and a shrinker for its coefficients."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from shrinkwave._types import Array
from shrinkwave.shrinkers import Shrinker

Data = TypeVar("Data", contravariant=True)
"""A tile with its noise, in the form that the frames of one method take."""


class Frame(Protocol[Data]):
    """A redundant transform. It runs the shrinker itself, so that it can do so while coefficients are in the cache."""

    def shrink(self, data: Data, shrinker: Shrinker, pilot: Array) -> Array:
        """Transform the data, shrink its coefficients, and transform back. `pilot` is an earlier estimate."""


@dataclass(frozen=True)
class Step(Generic[Data]):
    """One row of a recipe."""

    frame: Frame[Data]
    shrinker: Shrinker

    def refine(self, data: Data, pilot: Array) -> Array:
        """A new estimate, made with the help of an earlier one."""
        return self.frame.shrink(data, self.shrinker, pilot)
