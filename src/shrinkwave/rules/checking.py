"""A check of a rule against what the rest of the package assumes of it."""

from collections.abc import Iterator

import numpy as np

from shrinkwave._native.compile import TypingError
from shrinkwave._types import Array
from shrinkwave.rules.base import Rule

_STEP = 1e-6
_TOLERANCE = 1e-4


def check(rule: Rule) -> None:
    """Raise a ValueError that lists what is wrong with a rule of your own, at each of its shapes.

    A rule must compile, be 0 up to the threshold, never fall, follow the units of its input and stay finite. Its slope
    must match its value, its `continuous` flag must be true to it, and its value must minimise its penalty.
    """
    if not isinstance(rule, Rule):
        raise TypeError(f"rule={rule!r} must be a Rule(name, Formulas(value, slope)).")
    try:
        faults = [fault for each in dict.fromkeys([rule, *rule.candidates()]) for fault in _faults(each)]
    except TypingError as error:
        raise ValueError(
            f"Numba cannot compile {rule}. Use only arithmetic, `math` and `numba.njit` functions in its formulas."
        ) from error
    if faults:
        raise ValueError(f"{rule} is not a sound rule: {'; '.join(dict.fromkeys(faults))}.")


def _faults(rule: Rule) -> Iterator[str]:
    magnitudes = np.linspace(0, 12, 1201) + np.pi * 1e-3  # off any knot
    values = rule(magnitudes, 1.0)
    extremes = np.array([0.0, 1e-300, 1.0, 1e300])
    if not np.isfinite(rule(extremes, extremes[:, None])).all():
        yield "its value is not finite at extreme magnitudes or thresholds"
    if rule(np.linspace(0, 1, 101), 1.0).any():
        yield "its value is not 0 up to the threshold"
    if (np.diff(values) < 0).any():
        yield "its value falls where the magnitude rises"
    if not _close(rule(7 * magnitudes, 7.0) / 7, values):
        yield "scaling the magnitude and the threshold does not scale its value"
    if not _close(rule.slope(magnitudes, 1.0), (rule(magnitudes + _STEP, 1.0) - values) / _STEP):
        yield "its slope is not the derivative of its value"
    if rule.continuous == _jumps(rule, magnitudes):
        yield f"continuous={rule.continuous} does not describe its value"
    if rule.formulas.penalty is not None:
        rivals = np.append(0.0, magnitudes)
        least = ((magnitudes[:, None] - rivals) ** 2 / 2 + rule.penalty(rivals, 1.0)).min(axis=1)
        if not ((magnitudes - values) ** 2 / 2 + rule.penalty(values, 1.0) <= least + _STEP).all():
            yield "its value does not minimise half the squared distance plus its penalty"


def _jumps(rule: Rule, magnitudes: Array) -> bool:
    """Halve each interval again and again towards its steeper side, and see whether a rise is left."""
    low, high = magnitudes[:-1], magnitudes[1:]
    for _ in range(40):
        middle = (low + high) / 2
        left = 2 * rule(middle, 1.0) > rule(low, 1.0) + rule(high, 1.0)
        low, high = np.where(left, low, middle), np.where(left, middle, high)
    return bool((rule(high, 1.0) - rule(low, 1.0)).max() > _TOLERANCE)


def _close(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=100 * _TOLERANCE, atol=_TOLERANCE)
