"""The arguments of one call of the front door."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_floating
from shrinkwave._ranges import between
from shrinkwave._types import Array, Shape
from shrinkwave.engine.layout import Layout
from shrinkwave.methods.base import Method
from shrinkwave.noise import NoiseModel, RelativeBars
from shrinkwave.noise.resolve import Noise

NoiseLike = str | tuple[str, ...] | ArrayLike | RelativeBars | NoiseModel


@dataclass(frozen=True)
class Request:
    """The arguments of `sw.denoise`, and what a container's labels add to them.

    Attributes
    ----------
    coordinates
        The labels along each axis that has some. They serve as `x` where that is not given.
    unordered
        The axes whose labels show that they are not space.
    """

    method: Method
    noise: Any = "auto"
    axes: Any = None
    channel_axis: Any = None
    x: Any = None
    hum: float | None = None
    strength: float = 1.0
    missing: str = "keep"
    outliers: str = "keep"
    coordinates: Mapping[int, Array] = field(default_factory=dict)
    unordered: Shape = ()

    def __post_init__(self) -> None:
        if self.missing not in ("keep", "fill"):
            raise ValueError(f'missing={self.missing!r} must be "keep" or "fill".')
        if self.outliers not in ("keep", "remove"):
            raise ValueError(f'outliers={self.outliers!r} must be "keep" or "remove".')
        if self.strength != 1:
            between("strength", self.strength, 0, closed=True)
        if self.hum is not None:
            between("hum", self.hum, 0)


def stack_noise(noise: NoiseLike, layout: Layout) -> Noise:
    """The `noise` argument, with any numbers checked and brought to the stack's axes."""
    if isinstance(noise, str | NoiseModel):
        return noise
    if isinstance(noise, RelativeBars):
        return replace(noise, bars=_stack_levels(noise.bars, layout))
    if isinstance(noise, tuple | list) and all(isinstance(kind, str) for kind in noise):
        return tuple(map(str, noise))
    if noise is None or isinstance(noise, dict):
        raise ValueError(
            f'noise={noise!r} must be "auto", a kind, a standard deviation or a model. '
            "A mapping is for the columns of a DataFrame or the variables of a Dataset."
        )
    return _stack_levels(noise, layout)


def _stack_levels(noise: Any, layout: Layout) -> Array:
    level = as_floating(noise, "noise")
    if level.dtype.kind == "c" or (level < 0).any() or np.isinf(level).any() or np.isnan(level).all():
        raise ValueError(f"noise must be a real, finite standard deviation of at least 0, and it is {level}.")
    level = level.astype(np.float64, copy=False)
    return level.reshape((1,) * len(layout.stack_shape)) if level.size == 1 else layout.stack_broadcast(level, "noise")
