"""Shrinkers that multiply each coefficient by a gain, which follows from an energy and the noise's variance."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Protocol, TypeAlias

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave.rules import Rule
from shrinkwave.rules.base import Formula

Gain: TypeAlias = Callable[[float, float], float]
"""A scalar formula of (energy, limit) from 0 to 1, which kernels close over. Single precision stays single.

The energy is a squared magnitude, and the limit is the squared threshold times the coefficient's noise variance.
"""

_TINY = np.float32(1e-30)  # keeps 0/0 away


class Shrinker(Protocol):
    @property
    def threshold(self) -> float:
        """In standard deviations of a coefficient's noise."""

    @property
    def from_pilot(self) -> bool:
        """Whether the energy is that of an earlier estimate's coefficient, or of the data's own."""

    @property
    def gain(self) -> Gain:
        """The same function for every threshold, so that one compiled kernel serves them all."""


@dataclass(frozen=True)
class Thresholded:
    """A rule of `rules`, applied to the data's own coefficients."""

    rule: Rule
    threshold: float

    from_pilot = False

    @property
    def gain(self) -> Gain:
        return _rule_gain(self.rule.formulas.value, self.rule.shape)


@dataclass(frozen=True)
class Wiener:
    """The empirical Wiener filter of Ghael, Sayeed and Baraniuk (1997). Its gain is a half at the threshold."""

    threshold: float = 1.0

    from_pilot = True

    @property
    def gain(self) -> Gain:
        return wiener_gain


@jitable
def wiener_gain(energy: float, limit: float) -> float:
    """The gain of least squared error, if `energy` is the signal's and `limit` the noise's. Arrays will do too."""
    return energy / (energy + limit + _TINY)  # type: ignore[return-value]


@cache
def _rule_gain(value: Formula, shape: float) -> Gain:
    """A rule scales with its threshold, so its gain is its value at a magnitude of 1. The shape is compiled in."""
    jitable(value)

    def gain(energy: float, limit: float) -> float:
        real = type(limit)
        return real(value(real(1), math.sqrt(limit / max(energy, limit + _TINY)), shape))  # type: ignore[operator]

    return jitable(gain)
