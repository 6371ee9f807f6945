"""Variance laws that are stabilised from a table: any smooth curve, speckle, and Rician magnitudes.

The transform is the integral of 1/sigma(level) (Bartlett, 1947). Its inverse is tabulated from the mean that noisy
values have after it, and so is unbiased (Mäkitalo and Foi, 2011).
"""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, against, cut, span
from shrinkwave.noise.field import NoiseField

_KNOTS = 256
_SPAN = 1 << 18


@dataclass(frozen=True, eq=False)
class TabulatedLaw(Component):
    """A standard deviation that follows the clean value. `scale` is each item's and channel's factor on it."""

    _: KW_ONLY
    scale: float | Array = 1.0

    transforms = True

    def table(self) -> tuple[Array, Array]:
        """Rising clean values, and the standard deviation at each. It is constant beyond them."""
        raise NotImplementedError

    def times(self, factor: float) -> Self:
        """The law of so many times as much noise."""
        raise NotImplementedError

    def calibrated(self, measured: Array) -> Self:
        """The law under which the noise has the level 1, where this one leaves these levels (items, channels)."""
        typical = float(np.median(measured))
        return replace(self.times(typical), scale=measured / typical)

    def level(self, clean: Array) -> Array:
        """The standard deviation of samples that have these clean values."""
        return np.interp(clean, *self.table()).astype(clean.dtype, copy=False)

    def noisy(self, clean: Array, first: Array, second: Array) -> Array:
        """The values that two standard normal variables make of clean ones.

        The skewness is twice the slope of sigma, as in the Poisson and gamma families (Wilson and Hilferty, 1931).
        """
        values, sigmas = self.table()
        third = np.interp(clean, values, np.gradient(sigmas, values)).clip(-0.5, 0.5) / 3
        root = first - third
        noisy: Array = clean + self.level(clean) * (root + third * root**2 + third**2 * root**3 / 3)
        return noisy

    def stabilise(self, stack: Array) -> Array:
        return _look_up(stack, *self._transform[:2])

    def restore(self, estimate: Array, stack: Array) -> Array:
        return _look_up(estimate, self._transform[2], self._transform[0])

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        return NoiseField(field.level * against(self.scale, stack), field.correlation)

    def restore_level(self, level: Array, clean: Array) -> Array:
        scaled: Array = level * self.level(clean)
        return scaled

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        second = rng.standard_normal(noise.shape) * against(self.scale, clean)
        return (self.noisy(clean, noise, second) - clean).astype(noise.dtype)

    def window(self, slices: Window, shape: Shape | None) -> Self:
        return replace(self, scale=cut(self.scale, slices))

    def mismatch(self, stack: Array) -> str | None:
        return "follows the signal's level, and the data is complex" if np.iscomplexobj(stack) else None

    @cached_property
    def _transform(self) -> tuple[Array, Array, Array]:
        """The table's values, their stabilised ones, and the mean of those under the noise."""
        (values, sigmas), (nodes, weights) = self.table(), hermegauss(16)
        noisy = self.noisy(values[:, None, None], nodes[:, None], nodes)
        noisy, weights = noisy.reshape(len(values), -1), np.outer(weights, weights[: noisy.shape[-1]]).ravel()
        weights /= weights.sum()
        stable = _integral(values, sigmas)
        outcomes = _look_up(noisy, values, stable)
        spread = np.sqrt((outcomes - (outcomes @ weights)[:, None]) ** 2 @ weights)  # 1, but for the law's curvature
        stable = _integral(values, sigmas * np.interp(values, noisy @ weights, np.maximum(spread, 0.8)))
        return values, stable, np.maximum.accumulate(_look_up(noisy, values, stable) @ weights)


@dataclass(frozen=True, eq=False)
class Curve(TabulatedLaw):
    """Any smooth law, such as that of a camera's counts behind its tone curve, given at some rising values."""

    values: Array
    sigmas: Array

    role, kind = "law", "signal-dependent"

    def __post_init__(self) -> None:
        super().__post_init__()
        paired = np.ndim(self.values) == 1 and np.shape(self.sigmas) == np.shape(self.values) != (1,)
        if not (paired and np.all(np.diff(self.values) > 0) and np.all(np.greater(self.sigmas, 0))):
            raise ValueError("values must rise, and sigmas must hold a number above 0 for each of them.")

    def table(self) -> tuple[Array, Array]:
        # The knots go on past the ends until the noise no longer reaches the curve.
        values = np.r_[self.values[0] - 8 * self.sigmas[0], self.values, self.values[-1] + 8 * self.sigmas[-1]]
        fine = np.interp(np.linspace(0, 1, _KNOTS), np.linspace(0, 1, len(values)), values)
        return fine, np.interp(fine, self.values, self.sigmas)

    def times(self, factor: float) -> Self:
        return replace(self, sigmas=self.sigmas * factor)

    def describe(self) -> str:
        loudest = self.values[self.sigmas.argmax()]
        return f"It follows the signal, from {span(self.sigmas)}, and is largest at {loudest:.4g}."


@dataclass(frozen=True, eq=False)
class Speckle(TabulatedLaw):
    """Noise of standard deviation `contrast * hypot(value, floor)`: radar, ultrasound and laser images."""

    contrast: float
    floor: float

    role, kind = "law", "speckle"

    def __post_init__(self) -> None:
        if not (0 < self.contrast < np.inf and 0 < self.floor < np.inf):
            raise ValueError(f"contrast={self.contrast!r} and floor={self.floor!r} must be finite and above 0.")

    def table(self) -> tuple[Array, Array]:
        values = self.floor * np.sinh(np.linspace(-1, 16, _KNOTS))
        return values, self.contrast * np.hypot(np.maximum(values, 0), self.floor)

    def times(self, factor: float) -> Self:
        return replace(self, contrast=self.contrast * factor)

    def noisy(self, clean: Array, first: Array, second: Array) -> Array:
        """Goodman's gamma factor of mean 1, which Wilson and Hilferty's cube follows badly under two looks."""
        from scipy.special import gammaincinv, ndtr

        normal, looks = np.linspace(-7, 7, _KNOTS), self.contrast**-2
        noisy: Array = clean * np.interp(first, normal, gammaincinv(looks, ndtr(normal)) / looks)
        return noisy

    def restore(self, estimate: Array, stack: Array) -> Array:
        """The bias that is undone grows fast with the contrast, so the data's mean ratio to the result corrects it."""
        restored, space = super().restore(estimate, stack), tuple(range(2, stack.ndim))
        known = ~np.isnan(stack) & (restored > 2 * self.floor)
        ratios = np.divide(stack, restored, out=np.zeros_like(restored), where=known)
        factor = (ratios.sum(space, keepdims=True) + 1) / (known.sum(space, keepdims=True) + 1)
        restored *= factor.astype(restored.dtype)
        return restored

    def describe(self) -> str:
        return f"It is {self.contrast:.1%} of the signal."


@dataclass(frozen=True, eq=False)
class Rician(TabulatedLaw):
    """The magnitude of a complex value with Gaussian noise of `sigma` in each part, as in MRI (Rice, 1945).

    Noise lifts a magnitude, so that no signal at all reads 1.25 sigma. `restore` takes that floor away.
    """

    sigma: float

    role, kind = "law", "rician"

    def __post_init__(self) -> None:
        if not 0 < self.sigma < np.inf:
            raise ValueError(f"sigma={self.sigma!r} must be finite and above 0.")

    def table(self) -> tuple[Array, Array]:
        values = np.sinh(np.linspace(0, 7, _KNOTS))
        return self.sigma * values, self.sigma * rice_moments(values)[1]

    def times(self, factor: float) -> Self:
        return replace(self, sigma=self.sigma * factor)

    def noisy(self, clean: Array, first: Array, second: Array) -> Array:
        magnitude: Array = np.hypot(clean + self.sigma * first, self.sigma * second)
        return magnitude

    def restore(self, estimate: Array, stack: Array) -> Array:
        restored = super().restore(estimate, stack)
        return np.maximum(restored, 0, out=restored)

    def expected(self, clean: Array) -> Array:
        mean: Array = self.sigma * rice_moments(clean.astype(float) / self.sigma)[0]
        return mean

    def describe(self) -> str:
        return f"The data is a magnitude, with {self.sigma:.3g} in each part. Its floor is removed."


def rice_moments(amplitudes: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of the magnitude, where each part has the noise 1."""
    from scipy.special import i0e, i1e

    quarter = amplitudes**2 / 4
    mean = np.sqrt(np.pi / 2) * ((1 + 2 * quarter) * i0e(quarter) + 2 * quarter * i1e(quarter))
    return mean, np.sqrt(np.clip(2 + amplitudes**2 - mean**2, 0, 1))


def _integral(values: Array, sigmas: Array) -> Array:
    return np.append(0, np.cumsum(np.diff(values) / (sigmas[1:] / 2 + sigmas[:-1] / 2)))


def _look_up(stack: Array, knots: Array, values: Array) -> Array:
    """Linear interpolation in a table, which goes on straight past its ends."""
    flat, result = stack.reshape(-1), np.empty(stack.size, stack.dtype)
    slopes = [(values[a] - values[b]) / (knots[a] - knots[b]) for a, b in ((0, _KNOTS // 16), (-1, -2))]
    for start, stop in threads.spans(stack.size, _SPAN):
        piece = flat[start:stop]
        beyond = slopes[0] * np.minimum(piece - knots[0], 0) + slopes[1] * np.maximum(piece - knots[-1], 0)
        result[start:stop] = np.interp(piece, knots, values) + beyond
    return result.reshape(stack.shape)
