"""A level that changes slowly along a record or across an image, held on a coarse grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, cut
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.quiet import capped
from shrinkwave.noise.survey import Survey
from shrinkwave.repair.gaps import interpolate

_SIGNAL_CELLS, _IMAGE_CELLS = (24, 6), (8, 3)  # for the quick look: the most along an axis, and their fewest tiles
_HARMLESS = 0.04  # the relative change of variance between cells that the quick look lets pass
_MOST_SWINGS = 100  # along an axis: a level that changes faster is a signal's
_MOST_DECLARED_SWINGS = 400
_LEAST_DOF = 100  # behind each value of a profile: fewer follow a step better, with more scatter
_ROUNDS = 3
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


def looks_even(ratios: Array, dof: float, survey: Survey) -> bool:
    """A quick look at whether tiles' ratios of power to noise are the same in all the cells of a coarse grid."""
    scatter, cells = unevenness(ratios, dof, survey)
    return scatter < cells + 3 * math.sqrt(2 * cells)


def unevenness(ratios: Array, dof: float, survey: Survey) -> tuple[float, int]:
    """The chi-square of those ratios between the cells, and the number of cells."""
    ratios = ratios.reshape(-1, *map(len, survey.centres))
    kept = np.isfinite(ratios)
    sums = np.stack([np.where(kept, np.clip(np.log(ratios), -2.0, 1.5), 0.0).sum(0), kept.sum(0)])
    most, tiles = _SIGNAL_CELLS if sums.ndim == 2 else _IMAGE_CELLS
    for axis, length in enumerate(sums.shape[1:], start=1):
        cells = max(1, min(length // tiles, most))
        sums = np.add.reduceat(sums, np.arange(cells) * length // cells, axis)
    total, count = sums[:, sums[1] > 0]
    scatter = np.sum((total / count - total.sum() / count.sum()) ** 2 / (2 / (dof - 0.9) / count + _HARMLESS**2))
    return float(scatter), len(count)


def fit_profile(ratios: Array, dof: float, survey: Survey, declared: bool) -> Array:
    """The smooth variance, on the survey's grid, that tiles' ratios of power to noise suggest."""
    ratios = ratios.reshape(-1, *map(len, survey.centres))
    logs, kept = np.log(ratios), np.isfinite(ratios)
    width = _best_width(logs, kept, dof, _MOST_DECLARED_SWINGS if declared else _MOST_SWINGS)
    profile: Array = np.exp(_smooth(logs, kept, width))
    for _ in range(_ROUNDS):
        profile *= _smooth(capped(ratios / profile, dof), kept, width)
    return profile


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


def _best_width(logs: Array, kept: Array, dof: float, swings: int) -> Array:
    """The width of smoothing at which half of the tiles predict the others best."""
    grid = logs.shape[1:]
    taught = kept & (np.indices(grid).sum(0) % 2 == 0)
    narrowest = (_LEAST_DOF / dof / len(logs)) ** (1 / len(grid)) / (2 * math.sqrt(math.pi))
    widths = [np.maximum(np.divide(grid, swings), max(narrowest, 0.7)) * 1.7**step for step in range(6)]
    best: Array = min(widths, key=lambda width: np.abs((logs - _smooth(logs, taught, width))[kept & ~taught]).sum())
    return best


def _smooth(values: Array, kept: Array, width: Array) -> Array:
    """A Gaussian mean over the kept tiles of all planes, carried across places that have none."""
    from scipy.ndimage import gaussian_filter

    total = gaussian_filter(np.where(kept, values, 0).sum(0), width, truncate=3)
    weight = gaussian_filter(kept.sum(0, dtype=float), width, truncate=3)
    smooth: Array = interpolate((total / np.where(weight > 0.02 * weight.max(), weight, np.nan))[None])[0]
    return smooth
