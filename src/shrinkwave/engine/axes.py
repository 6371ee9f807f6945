"""Decide from the data whether an axis is space, related channels or unrelated items.

Each role is a transform along the axis: cosine blocks, the principal axes, or none. The role whose transform leaves the
fewest coefficients above the noise has the least ideal risk (Donoho and Johnstone, 1994). That is measured on a sample.
"""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.engine.layout import Layout
from shrinkwave.transforms.sliding_blocks import cosine_atoms, fit_block

MARGIN = 0.8  # the share of an axis's risk as space that another role must fall under; see tuning/axes.py
RELATED = 0.9  # the same for channels against unrelated items

_MOST_SPACE_AXES = 3
_LINES, _BLOCKS, _BLOCK_SAMPLES, _SIDE = 64, 16, 64, 8  # the sample: blocks of space in each of some adjacent lines
_GOLDEN = 0.618034  # its multiples spread the blocks evenly, and fall in step with no period
_FEWEST_SAMPLES = 16  # that show a line's noise
_SIGNIFICANT = 3.0  # in standard deviations: a coefficient of this size counts for a half
_BY_CHANCE = 0.75 * 0.014  # most of the count that noise alone gives
_ALIKE = 0.8  # adjacent lines that differ by less than this share of what distant ones do are in order
_SQUARISH, _ISOTROPIC = 4, 10  # the most that a picture's sides, and its roughness along them, usually differ by


class Risks(NamedTuple):
    """The risk of an axis in each role, as a share of the noise's variance, and the logarithm of that variance."""

    space: float
    channels: float
    items: float
    log_variance: float

    @property
    def related(self) -> bool:
        return self.channels < RELATED * self.items

    @property
    def apart(self) -> float:
        return min(self.channels, self.items)

    @property
    def cost_of_parting(self) -> float:
        """Lowest for the axis to take from space first. Lines that look much noisier run across the signal."""
        return float(np.log(self.apart / self.space)) + self.log_variance / 4


def choose_layout(samples: Array, layout: Layout, unordered: Shape = ()) -> Layout:
    """Take from a layout's space the axes that are better treated as channels or items, and those in `unordered`."""
    space, channels = list(layout.space), list(layout.channels)
    while len(space) > 1 and (risks := _candidates(samples, space, unordered, len(layout.space))):
        chosen = min(risks, key=lambda axis: risks[axis].cost_of_parting)
        space.remove(chosen)
        if risks[chosen].related:
            channels.append(chosen)
    return layout.with_roles(space, channels)


def _candidates(samples: Array, space: list[int], unordered: Shape, first_count: int) -> dict[int, Risks]:
    """The axes that may be taken from `space`, which began with `first_count` axes, and their risks."""

    def risks(axes: list[int]) -> dict[int, Risks]:
        return {axis: axis_risks(samples, axis, [other for other in space if other != axis]) for axis in axes}

    if labelled := [axis for axis in space if axis in unordered]:
        return risks(labelled)
    kind, frames = kind_of(samples, space), len(space) == 2 < first_count
    if kind == "picture" or (frames and _is_squarish(samples, space)):
        return {}
    doubted = risks(_less_ordered(samples, space) if len(space) == 2 else space)
    return {axis: risk for axis, risk in doubted.items() if kind == "lines" or risk.apart < MARGIN * risk.space}


def kind_of(samples: Array, space: Sequence[int]) -> Literal["picture", "lines", "open"]:
    """Whether all these axes are plainly space, one plainly is not, or it is open and their risks must decide.

    Patch groups gain more on a picture than a sample can show, and separate lines must not be mixed.
    """
    if len(space) > 2:
        return "open" if len(space) <= _MOST_SPACE_AXES else "lines"
    plane = _plane(samples, space)
    (down, far_down), (across, far_across) = _log_roughness(plane), _log_roughness(plane.T)
    in_order = max(down - far_down, across - far_across) <= np.log(_ALIKE)
    if _is_squarish(samples, space):
        return "picture" if in_order else "open"
    return "open" if in_order and abs(down - across) < np.log(_ISOTROPIC) else "lines"


def _plane(samples: Array, space: Sequence[int]) -> Array:
    return samples[tuple(slice(None) if axis in space else n // 2 for axis, n in enumerate(samples.shape))]


def _less_ordered(samples: Array, space: Sequence[int]) -> list[int]:
    """Of two axes, the one along which neighbours are less alike. In doubt the longer is the signal's."""
    plane = _plane(samples, space)
    down, across = (np.subtract(*_log_roughness(lines)) for lines in (plane, plane.T))
    across_signals = 0 if down - across > np.log(_ALIKE) * np.sign(plane.shape[1] - plane.shape[0]) else 1
    return [space[across_signals]] if plane.shape[1 - across_signals] >= _FEWEST_SAMPLES else []


def _is_squarish(samples: Array, space: Sequence[int]) -> bool:
    lengths = [samples.shape[axis] for axis in space]
    return bool(max(lengths) <= _SQUARISH * min(lengths))


def axis_risks(samples: Array, axis: int, space: Sequence[int]) -> Risks:
    """The risks of an axis, when the `space` axes are in cosine blocks."""
    lines, unit = _coefficients(samples, axis, space)
    fine = np.abs(lines[..., lines.shape[-1] // 2 :]).reshape(len(lines), -1)
    levels = np.array([np.median(line[line > 1e-12]) / 0.6745 if line.max() > 1e-12 else 1.0 for line in fine])
    whitened = lines / levels[:, None, None]
    # A method for space assumes one level, and pays for neighbours that differ.
    steps = (levels[1:] / levels[:-1]) ** 2
    unevenness = float(np.mean(steps + 1 / steps)) / 2 if len(steps) else 1.0
    blocks = np.array_split(whitened.reshape(len(lines), -1), max(1, len(lines) // _SIDE))
    as_space = np.concatenate([cosine_atoms(len(block)) @ block for block in blocks])
    risks = unevenness * _risk(as_space), _risk(_principal(whitened)), _risk(whitened)
    return Risks(*risks, float(2 * (np.log(levels).mean() + np.log(unit))))


def _risk(coefficients: Array) -> float:
    """A smooth count of the coefficients that stand above unit noise."""
    energy = np.square(coefficients / _SIGNIFICANT)
    energy *= energy * energy
    return max(float(np.mean(energy / (1 + energy))) - _BY_CHANCE, _BY_CHANCE / 8)


def _principal(lines: Array) -> Array:
    """Each half of the blocks on the other half's principal axes, so that only a lasting relation counts."""
    halves = [lines[:, start::2].reshape(len(lines), -1) for start in (0, 1)]
    return np.hstack([np.linalg.eigh(a @ a.T).eigenvectors.T @ b for a, b in (halves, halves[::-1])])


def _coefficients(samples: Array, axis: int, space: Sequence[int]) -> tuple[Array, float]:
    """Shape (lines, blocks, frequencies), from low to high, and the unit that they are in."""
    moved = np.moveaxis(samples, [axis, *space], range(-1 - len(space), 0))
    moved = moved[tuple(n // 2 for n in moved.shape[: -1 - len(space)])]
    moved, lengths = moved[max(0, (len(moved) - _LINES) // 2) :][:_LINES], moved.shape[1:]
    block = fit_block(lengths, min(_BLOCK_SAMPLES, max(1, prod(lengths) // 2)))
    grid = [length // side for length, side in zip(lengths, block, strict=True)]
    count = prod(grid)
    picks = np.unique((np.arange(_BLOCKS) * _GOLDEN % 1 * count).astype(int)) if count > _BLOCKS else np.arange(count)
    corners = np.transpose(np.unravel_index(picks, grid)) * block
    cut = [moved[:, *(slice(at, at + side) for at, side in zip(corner, block, strict=True))] for corner in corners]
    blocks, unit = _centred(np.stack(cut, axis=1).reshape(len(moved), -1))
    frequency = reduce(np.add.outer, [np.arange(side) / side for side in block]).ravel()
    atoms = reduce(np.kron, [cosine_atoms(side) for side in block])[np.argsort(frequency, kind="stable")]
    return blocks.reshape(len(moved), len(cut), -1) @ atoms.T, unit


def _centred(lines: Array) -> tuple[Array, float]:
    """Real lines less their means, with 0 for what is missing, in units of the largest sample; and that unit."""
    known = np.isfinite(lines)
    values = np.where(known, lines.real, 0).astype(float)
    unit = float(np.abs(values).max()) or 1.0
    values /= unit
    means = values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return np.where(known, values - means, 0), unit


def _log_roughness(plane: Array) -> tuple[float, float]:
    """The logarithms of how much adjacent rows differ, and any two. Short means along the rows quieten the noise."""
    rows = np.arange(0, len(plane) - 1, 1 + len(plane) // _LINES)
    side = min(_SIDE // 2, plane.shape[1])
    columns = np.arange(0, plane.shape[1] - side + 1, max(side, plane.shape[1] // _LINES))[:, None] + np.arange(side)
    sample, unit = _centred(plane[np.ix_(np.r_[rows, rows + 1], columns.ravel())].reshape(1, -1))
    here, beside = sample.reshape(2, len(rows), -1, side).mean(axis=-1)
    near, far = np.log(np.maximum([np.mean((beside - here) ** 2), 2 * here.var(axis=0).mean()], 1e-300))
    return near + 2 * np.log(unit), far + 2 * np.log(unit)
