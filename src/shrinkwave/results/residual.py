"""Checks of what was removed against the noise that should have been."""

import math
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.model import NoiseModel

_MOST_SAMPLES = 1 << 18
_FEWEST_PAIRS = 32
_OUTLIER = 6.0  # in standard deviations: a larger residual is an outlier that was removed
_LEAST_SIZE, _MOST_SIZE = 0.3, 1.15  # of the residual over the noise: more has taken signal with it
_MOST_EXTRA = 0.15  # correlation between neighbours, beyond the noise's own
_LEAST_REMOVED = 0.04  # the share of the variance over a few samples that counts as more than nothing
_FEW = 4  # samples
_WARNINGS = {
    "size": "so some signal was removed with it",
    "structure": "so it still shows structure",
    "removal": "which is almost nothing",
}


class Check(NamedTuple):
    """One check of a residual, with its finding in a sentence."""

    name: str
    passed: bool
    text: str


def check_residual(stack: Array, estimate: Array, model: NoiseModel) -> list[Check]:
    """Compare what was removed from a stack of shape (items, channels, *space) with a model of its noise.

    A large stack is judged by its middle. There are no checks if there is no noise, or next to no data.
    """
    window, axis = _middle(stack.shape), int(np.argmax(stack.shape[2:]))
    stack, estimate, model = stack[window], estimate[window], model.window(window)
    level = model.level(estimate)
    level = np.where(level > 0, level, np.nan)
    residual, lines, level = (
        np.moveaxis(x.real, 2 + axis, 0).astype(float)
        for x in np.broadcast_arrays((stack - model.expected(estimate)).real / level, stack, level)
    )
    residual[np.abs(residual) > _OUTLIER] = np.nan
    pairs = residual[1:] * residual[:-1]
    bends = np.abs(lines[2 * _FEW :] - 2 * lines[_FEW:-_FEW] + lines[: -2 * _FEW]) / level[_FEW:-_FEW]
    residual, pairs, bends = residual[np.abs(residual) > 0], pairs[np.abs(pairs) > 0], bends[bends > 0]
    if len(pairs) < _FEWEST_PAIRS or not len(bends):
        return []
    size, chance = math.sqrt(np.mean(residual**2)), 3 / math.sqrt(len(pairs))
    extra = pairs.mean() / size**2 - _expected_correlation(model, axis)
    # The noise's variance that was removed, over that which the second differences of the data show.
    removed = min(size * 0.6745 * math.sqrt(6) / np.median(bends), 1.0) ** 2
    plain = extra < _MOST_EXTRA + chance or "quantized" in model.kinds  # rounding leaves a sawtooth, rightly
    removed = removed if size > _LEAST_SIZE else min(removed, size**2)
    enough = removed > _LEAST_REMOVED and size > _LEAST_SIZE
    return [
        _check("size", size < _MOST_SIZE + chance, f"The residual is {size:.2f} times the size of the noise"),
        _check("structure", plain, f"Neighbours in the residual correlate by {extra:+.2f} more than the noise's"),
        _check("removal", enough, f"{removed:.0%} of the variation over a few samples was removed"),
    ]


def _check(name: str, passed: bool, finding: str) -> Check:
    return Check(name, bool(passed), f"{finding}." if passed else f"{finding}, {_WARNINGS[name]}.")


def _middle(shape: Shape) -> tuple[slice, ...]:
    sides = list(shape)
    while math.prod(sides) > _MOST_SAMPLES:
        sides[sides.index(max(sides))] = max(sides) * 3 // 4
    return tuple(slice((n - side) // 2, (n + side) // 2) for n, side in zip(shape, sides, strict=True))


def _expected_correlation(model: NoiseModel, axis: int) -> float:
    parts = model.parts or (model,)
    return max(0.0 if part.correlation is None else part.neighbour_correlations[axis] for part in parts)
