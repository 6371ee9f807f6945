"""Noise whose variance grows in step with the signal, as that of counted photons does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, against, cut

_ZERO_COUNTS = 2 * (3 / 8) ** 0.5  # where no counts at all lie after stabilising
_FEWEST_COUNTS = 20.0  # that a correction of the dim values rests on; with fewer it is held back
_REACH = 3.0  # in counts: read noise takes no sample this far under the zero of the variance
_SPAN = 1 << 20


@dataclass(frozen=True, eq=False)
class Counts(Component):
    """Noise of variance `gain * (value - offset) + read_noise**2`.

    One recording fixes the gain and the line, but not how its height divides between offset and read noise.

    Attributes
    ----------
    gain
        The data's units for each count: a number, or an array of shape (items, channels).
    offset
        The value at no counts.
    read_noise
        The standard deviation at no counts.

    Examples
    --------
    >>> str(Counts(gain=4.0, offset=1000.0, read_noise=5.0))
    'gain 4, offset 1000, read noise 5'
    """

    gain: float | Array = 1.0
    offset: float = 0.0
    read_noise: float | Array = 0.0

    role, kind, transforms = "law", "poisson", True

    def __post_init__(self) -> None:
        if not (np.all(np.greater(self.gain, 0)) and np.isfinite(self.gain + self.offset + self.read_noise).all()):
            raise ValueError(f"gain={self.gain!r} must be above 0, and gain, offset and read_noise must be finite.")

    def counted(self, stack: Array) -> Array:
        """A stack of shape (items, channels, *space) in the units in which its variance equals its mean."""
        gain, zero = self._line(stack)
        counted: Array = stack - zero
        counted /= gain
        return counted

    def level(self, stack: Array) -> Array:
        """The standard deviation of samples that have these means, taken as at least that of a tenth of a count."""
        level: Array = self._line(stack)[0] * np.sqrt(np.maximum(self.counted(stack), 0.1))
        return level

    def stabilise(self, stack: Array) -> Array:
        """The generalised Anscombe transform, after which the noise has a standard deviation close to 1.

        Values far under the offset are no counts, but a dead column or padding. They go on in a straight line.
        """
        result = self.counted(stack)
        result += 3 / 8
        under = np.flatnonzero(result < -_REACH)
        depths = result.flat[under] + _REACH
        np.sqrt(np.maximum(result, 0, out=result), out=result)
        result *= 2
        result.flat[under] = depths
        return result

    def restore(self, estimate: Array, stack: Array) -> Array:
        """The values whose stabilised counts have this mean, by Mäkitalo and Foi's form of the unbiased inverse.

        The estimate is overwritten. Below one count a small drift of a method's mean is a large share of the signal,
        so those values are scaled to hold the counts that the data `stack` has there.
        """
        root, rows = 1.5**0.5, estimate.reshape(*stack.shape[:2], -1)
        gain, zero = self._line(rows)
        under = (stack.reshape(rows.shape) < zero - gain * (_REACH + 3 / 8)) & (rows < 0)
        depths = rows[under] - _REACH - 3 / 8
        pieces = [rows[..., slice(*span)] for span in threads.spans(rows.shape[2], _SPAN * rows.shape[2] // rows.size)]
        for piece in pieces:
            mean = np.maximum(piece, _ZERO_COUNTS)
            piece[:] = mean**2 / 4 - 1 / 8 + (root / 4 + (5 * root / 8 / mean - 11 / 8) / mean) / mean
        if rows.min() < 1:
            sample = np.s_[..., :: 1 + rows.shape[2] // _SPAN]
            shortfall = _shortfall(rows[sample], self.counted(stack.reshape(rows.shape)[sample]))
            for piece in pieces:
                piece *= 1 + shortfall * np.maximum(1 - piece, 0)
        rows[under] = depths
        rows *= gain
        rows += zero
        return rows.reshape(stack.shape)

    def calibrated(self, measured: Array) -> Self:
        """The law under which the noise has the level 1, where this one leaves these levels (items, channels)."""
        return type(self)(self.gain * measured**2, self.offset, self.read_noise * measured)

    def restore_level(self, level: Array, clean: Array) -> Array:
        scaled: Array = level * self.level(clean)
        return scaled

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        mean = self.counted(clean)
        drawn: Array = self._line(clean)[0] * (_poisson_quantile(np.maximum(mean, 0), noise) - np.maximum(mean, 0))
        return drawn

    def window(self, slices: Window, shape: Shape | None) -> Self:
        return type(self)(cut(self.gain, slices), self.offset, cut(self.read_noise, slices))

    def mismatch(self, stack: Array) -> str | None:
        return "is of counts, and the data is complex" if np.iscomplexobj(stack) else None

    def describe(self) -> str:
        return f"It grows with the signal, as counts do: {self}."

    def _line(self, stack: Array) -> tuple[Array, Array]:
        """The gain and the value at which the variance would be 0, shaped and typed for a stack."""
        zero = self.offset - self.read_noise * (self.read_noise / self.gain)
        return against(self.gain, stack).astype(stack.dtype), against(zero, stack).astype(stack.dtype)

    def __str__(self) -> str:
        return f"gain {np.median(self.gain):.3g}, offset {self.offset:.4g}, read noise {np.median(self.read_noise):.3g}"


def _poisson_quantile(mean: Array, normal: Array) -> Array:
    """The counts that lie as far out as these standard normal values, so that they keep their correlation."""
    from scipy.special import ndtr

    counts: Array = np.maximum(np.rint(mean + np.sqrt(mean) * normal + (normal**2 - 1) / 6), 0)  # Cornish and Fisher
    few = mean < 3  # where that expansion fails, the probabilities are added up
    rate, left, steps = mean[few], ndtr(normal[few]), np.zeros(np.count_nonzero(few))
    chance = np.exp(-rate)
    for count in range(1, 16):
        left -= chance
        steps += left > 0
        chance *= rate / count
    counts[few] = steps
    return counts


def _shortfall(estimate: Array, counts: Array) -> Array:
    """The share by which each row's dimmest values must grow, and the others less, to add up as the counts do.

    All values under one count weigh the same in that sum: weights that followed the estimate would follow its noise.
    """
    dim = np.clip(2 - estimate, 0, 1) * (counts > -_REACH)
    lost = np.nansum(dim * (counts - estimate), -1, keepdims=True)
    held = np.sum(dim * np.maximum(1 - estimate, 0) * estimate, -1, keepdims=True)
    share: Array = np.clip(lost / np.hypot(held, _FEWEST_COUNTS), -0.5, 2.0)
    return share
