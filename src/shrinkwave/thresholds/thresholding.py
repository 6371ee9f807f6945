"""The usual band estimator: a rule at a selected threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array
from shrinkwave.rules import Formulas, Rule
from shrinkwave.rules.elementwise import modulus, rephase
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import BandEstimator, Selector, Shrunk
from shrinkwave.thresholds.levels import Fixed


@dataclass(frozen=True)
class Thresholding(BandEstimator):
    """Apply `rule` at the thresholds that `selector` chooses."""

    rule: Rule
    selector: Selector

    def __post_init__(self) -> None:
        self.selector.check(self.rule)

    @property
    def adapts(self) -> bool:  # type: ignore[override]
        return self.selector.adapts

    @property
    def fixed(self) -> bool:  # type: ignore[override]
        return type(self.selector) is Fixed

    def shrink(self, bands: NoisyBands, explain: bool) -> Shrunk:
        choice = self.selector.select(bands, self.rule)
        values, thresholds = bands.values, choice.threshold.ravel()
        shapes = np.array([self.rule.shape]) if choice.shape is None else choice.shape.ravel()
        slopes = None
        if explain and self.rule.continuous:
            slopes, measure = np.zeros(values.size, values.real.dtype), _slope_kernel(self.rule.formulas, bands.parts)
            bands.sweep(lambda start, stop: measure(values, bands.bounds, thresholds, shapes, slopes, start, stop))
        apply = _value_kernel(self.rule.formulas.value)
        bands.sweep(lambda start, stop: apply(values, bands.bounds, thresholds, shapes, start, stop))
        return Shrunk(slopes, choice)

    def __str__(self) -> str:
        return f"{self.rule} rule, {self.selector}"


@cache
def _value_kernel(value: Callable[[float, float, float], float]) -> Callable[..., None]:
    jitable(value)

    def sweep(values: Array, bounds: Array, thresholds: Array, shapes: Array, start: int, stop: int) -> None:
        for segment in range(thresholds.size):
            part = values[max(start, bounds[segment]) : min(stop, bounds[segment + 1])]
            threshold, shape = thresholds[segment], shapes[segment % shapes.size]
            for i in range(part.size):
                part[i] = rephase(part[i], value(modulus(part[i]), threshold, shape))

    return kernel(sweep)


@cache
def _slope_kernel(formulas: Formulas, parts: int) -> Callable[..., None]:
    value, slope = jitable(formulas.value), jitable(formulas.slope)

    def sweep(
        values: Array, bounds: Array, thresholds: Array, shapes: Array, out: Array, start: int, stop: int
    ) -> None:
        for segment in range(thresholds.size):
            threshold, shape = thresholds[segment], shapes[segment % shapes.size]
            for i in range(max(start, bounds[segment]), min(stop, bounds[segment + 1])):
                magnitude = modulus(values[i])
                out[i] = slope(magnitude, threshold, shape) if threshold > 0 else 1.0
                if parts == 2:
                    out[i] += value(magnitude, threshold, shape) / magnitude if magnitude > 0 else out[i]

    return kernel(sweep)
