"""Decide from the data whether an axis is space, related channels or unrelated items.

Each role is a transform along the axis: cosine blocks, the principal axes, or none. The role whose transform leaves the
fewest coefficients above the noise has the least ideal risk (Donoho and Johnstone, 1994). That is measured on a sample.
"""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.engine.layout import Layout
from shrinkwave.transforms.sliding_blocks import cosine_atoms, fit_block

# The share of an axis's risk as space that another role must fall under. See tuning/axes.py.
MARGINS = {"strip": 1.0, "picture": 0.8, "volume": 0.6}
RELATED = 0.95  # the same for channels against unrelated items

_MOST_SPACE_AXES = 3
_LINES, _BLOCKS, _BLOCK_SAMPLES, _SIDE = 64, 16, 64, 8  # the sample: blocks of space in each of some adjacent lines
_FEWEST_SAMPLES = 32  # in a line; fewer do not show its noise
_WIDEST_PICTURE = 4  # the ratio of its sides
_ALIKE = 0.8  # adjacent lines that differ by less than this share of what distant ones do are in order
_SIGNIFICANT = 3.0  # in standard deviations: a coefficient of this size counts for a half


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


def choose_layout(samples: Array, layout: Layout, unordered: Shape = ()) -> Layout:
    """Take from a layout's space the axes that are better treated as channels or items, and those in `unordered`."""
    space, channels = list(layout.space), list(layout.channels)
    while len(space) > 1:
        labelled = [axis for axis in space if axis in unordered]
        if not labelled and _is_picture(samples, space):
            break
        size = prod(samples.shape[axis] for axis in space)
        candidates = labelled or [axis for axis in space if size // samples.shape[axis] >= _FEWEST_SAMPLES]
        risks = {axis: axis_risks(samples, axis, [other for other in space if other != axis]) for axis in candidates}
        if not labelled and len(space) <= _MOST_SPACE_AXES:
            margin = MARGINS[_kind([samples.shape[axis] for axis in space])]
            risks = {axis: risk for axis, risk in risks.items() if risk.apart < margin * risk.space}
        if not risks:
            break
        chosen = min(risks, key=lambda axis: np.log(risks[axis].apart) + risks[axis].log_variance)
        space.remove(chosen)
        channels += [chosen] * risks[chosen].related
    return layout.with_roles(space, channels)


def axis_risks(samples: Array, axis: int, space: Sequence[int]) -> Risks:
    """The risks of an axis, when the `space` axes are in cosine blocks."""
    lines = _coefficients(samples, axis, space)
    fine = np.abs(lines[..., lines.shape[-1] // 2 :]).reshape(len(lines), -1)
    levels = np.array([np.median(line[line > 1e-12]) / 0.6745 if line.max() > 1e-12 else 1.0 for line in fine])
    whitened = lines / levels[:, None, None]
    # A method for space assumes one level, and pays for neighbours that differ.
    steps = (levels[1:] / levels[:-1]) ** 2
    unevenness = float(np.mean(steps + 1 / steps)) / 2 if len(steps) else 1.0
    blocks = np.array_split(whitened.reshape(len(lines), -1), max(1, len(lines) // _SIDE))
    as_space = np.concatenate([cosine_atoms(len(block)) @ block for block in blocks])
    risks = unevenness * _risk(as_space), _risk(_principal(whitened)), _risk(whitened)
    return Risks(*risks, float(2 * np.log(levels).mean()))


def _risk(coefficients: Array) -> float:
    """A smooth count of the coefficients that stand above unit noise."""
    energy = np.square(coefficients / _SIGNIFICANT)
    energy *= energy * energy
    return float(np.mean(energy / (1 + energy))) + 1e-9


def _principal(lines: Array) -> Array:
    """Each half of the coefficients on the other half's principal axes, so that no axis is fitted to its own noise."""
    chequer = np.indices(lines.shape[1:]).sum(axis=0) % 2 == 0
    halves = lines[:, chequer], lines[:, ~chequer]
    return np.hstack([np.linalg.eigh(a @ a.T).eigenvectors.T @ b for a, b in (halves, halves[::-1])])


def _coefficients(samples: Array, axis: int, space: Sequence[int]) -> Array:
    """Shape (lines, blocks, frequencies), from low to high, where the largest sample is 1."""
    moved = np.moveaxis(samples, [axis, *space], range(-1 - len(space), 0))
    moved = moved[tuple(n // 2 for n in moved.shape[: -1 - len(space)])]
    moved, lengths = moved[max(0, (len(moved) - _LINES) // 2) :][:_LINES], moved.shape[1:]
    block = fit_block(lengths, min(_BLOCK_SAMPLES, max(1, prod(lengths) // 2)))
    grid = [length // side for length, side in zip(lengths, block, strict=True)]
    picks = np.unique((np.arange(_BLOCKS) * 0.618034 % 1 * prod(grid)).astype(int)) if prod(grid) > _BLOCKS else None
    corners = np.transpose(np.unravel_index(np.arange(prod(grid)) if picks is None else picks, grid)) * block
    cut = [moved[:, *(slice(at, at + side) for at, side in zip(corner, block, strict=True))] for corner in corners]
    blocks = _centred(np.stack(cut, axis=1).reshape(len(moved), -1)).reshape(len(moved), len(cut), -1)
    frequency = reduce(np.add.outer, [np.arange(side) / side for side in block]).ravel()
    atoms = reduce(np.kron, [cosine_atoms(side) for side in block])[np.argsort(frequency, kind="stable")]
    coefficients: Array = blocks @ atoms.T
    return coefficients


def _centred(lines: Array) -> Array:
    """Real lines less their means, with 0 for what is missing."""
    known = np.isfinite(lines)
    values = np.where(known, lines.real, 0).astype(float)
    values /= np.abs(values).max() or 1.0
    means = values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return np.where(known, values - means, 0)


def _kind(lengths: Sequence[int]) -> str:
    return "volume" if len(lengths) > 2 else "picture" if max(lengths) <= _WIDEST_PICTURE * min(lengths) else "strip"


def _is_picture(samples: Array, space: Sequence[int]) -> bool:
    """Whether two axes of like lengths are both in order. Patch groups then gain more than a sample can show."""
    if _kind([samples.shape[axis] for axis in space]) != "picture":
        return False
    plane = samples[tuple(slice(None) if axis in space else n // 2 for axis, n in enumerate(samples.shape))]
    return _in_order(plane) and _in_order(plane.T)


def _in_order(plane: Array) -> bool:
    rows = np.arange(0, len(plane) - 1, 1 + len(plane) // _LINES)
    side = min(_SIDE, plane.shape[1])
    columns = np.arange(0, plane.shape[1] - side + 1, max(side, plane.shape[1] // _BLOCKS))[:, None] + np.arange(side)
    sample = _centred(plane[np.ix_(np.r_[rows, rows + 1], columns.ravel())].reshape(1, -1))
    here, beside = sample.reshape(2, len(rows), -1, side).mean(axis=-1)
    return bool(np.mean((beside - here) ** 2) <= _ALIKE * 2 * here.var(axis=0).mean())
