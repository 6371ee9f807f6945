"""The description of a recording's noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array, Shape
from shrinkwave.noise.counts import Counts
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.profile import expand, stretch
from shrinkwave.noise.recording import measure_recording
from shrinkwave.repair.clipping import NO_LIMITS


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The noise that a fit found. Print it to read it, and pass it as `noise=` to treat other data the same way.

    Arrays are laid out as the data is for the methods: (items, channels, *space), where items are a batch.

    Attributes
    ----------
    sigma
        The typical standard deviation, in the data's units: a number, or an array of shape (items, channels).
    correlation
        The autocorrelation over the space axes, with odd lengths and 1 at the centre. None for white noise.
    counts
        How the variance follows the signal, if it does. It then sets the level, and `sigma` only reports it.
    profile
        A factor on the level that depends on the place, on a grid that spans `space` evenly.
    space
        The lengths of the space axes of the data to which `profile` belongs.
    step
        The step to which the data was coarsely rounded, or 0.
    limits
        The values at which the data was clipped, or infinity.
    parts
        One model for each item, if they are of different kinds. Only `sigma` is then set beside it.
    """

    sigma: float | Array = 0.0
    correlation: Array | None = None
    counts: Counts | None = None
    profile: Array | None = None
    space: Shape = ()
    step: float = 0.0
    limits: tuple[float, float] = NO_LIMITS
    parts: tuple["NoiseModel", ...] = ()

    @classmethod
    def from_recording(cls, recording: ArrayLike, axes: int | Sequence[int] | None = None) -> "NoiseModel":
        """Measure the level and correlation of a recording that holds only noise, such as a dark frame or a baseline.

        Everything in it but its mean counts as noise, hum and drift included.

        Parameters
        ----------
        recording
            Real or complex numbers, sampled as the data will be.
        axes
            The axes along which the data will be denoised; the others hold repeats. By default, those longer than 4.
        """
        return cls(*measure_recording(recording, axes))

    @classmethod
    def join(cls, parts: Sequence["NoiseModel"]) -> "NoiseModel":
        """The model of a batch, from those of its items."""
        sigma = np.concatenate([np.atleast_2d(part.sigma) for part in parts])
        plain = all(part.kinds == ("white",) and part.limits == NO_LIMITS for part in parts)
        return cls(sigma) if plain else cls(sigma, parts=tuple(parts))

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of what was found, as `noise=` takes them."""
        if self.parts:
            return tuple(dict.fromkeys(kind for part in self.parts for kind in part.kinds))
        found = {
            "correlated": self.correlation,
            "poisson": self.counts,
            "varying": self.profile,
            "quantized": self.step or None,
        }
        return tuple(kind for kind, value in found.items() if value is not None) or ("white",)

    @property
    def neighbour_correlations(self) -> tuple[float, ...]:
        """The correlation between adjacent samples along each space axis. It is empty for white noise."""
        if self.correlation is None:
            return ()
        padded = np.pad(self.correlation, 1)
        centre = np.array(padded.shape) // 2
        return tuple(float(padded[tuple(centre + step)]) for step in np.eye(padded.ndim, dtype=int))

    def window(self, slices: tuple[slice, ...], shape: Shape | None = None) -> "NoiseModel":
        """The noise on `stack[slices]`, for a stack of shape (items, channels, *space).

        Give the stack's `shape` if the model was fitted to a smaller likeness of it, and the profile is stretched.
        """
        if self.parts:
            return NoiseModel.join([part.window((slice(None), *slices[1:]), shape) for part in self.parts[slices[0]]])
        model = replace(self, sigma=_cut(self.sigma, slices))
        if self.counts is not None:
            gain, read_noise = _cut(self.counts.gain, slices), _cut(self.counts.read_noise, slices)
            model = replace(model, counts=Counts(gain, self.counts.offset, read_noise))
        if self.profile is not None:
            space = self.space if shape is None else shape[2:]
            parts = slices[2:] + (slice(None),) * len(space)
            spans = [range(length)[part] for length, part in zip(space, parts, strict=False)]
            positions = [np.arange(span.start, span.stop, span.step) for span in spans]
            profile = stretch(_cut(self.profile, slices[:2]), space, positions)
            model = replace(model, profile=profile, space=tuple(map(len, spans)))
        return model

    def level(self, estimate: Array) -> Array:
        """Each sample's standard deviation, as an array that broadcasts against an estimate of the clean stack."""
        if self.parts:
            items = zip(self.parts, estimate[:, None], strict=True)
            return np.concatenate([np.broadcast_to(part.level(item), item.shape) for part, item in items])
        level = self.field(estimate).level
        return level if self.counts is None else level * self.counts.level(estimate)

    def field(self, stack: Array) -> NoiseField:
        """What a method is told of the noise on a stack, once any dependence on the signal is transformed away."""
        sigma = np.asarray(self.sigma if self.counts is None else 1.0, float)
        level = sigma.reshape(sigma.shape + (1,) * (stack.ndim - sigma.ndim))
        if self.profile is not None:
            level = expand((level * self.profile).astype(stack.real.dtype, copy=False), self.space)
        return NoiseField(level, self.correlation)

    def __str__(self) -> str:
        if self.parts:
            return " ".join(f"Item {index}: {part}" for index, part in enumerate(self.parts, 1))
        if not np.any(self.sigma):
            return "No noise." if self.counts is None else f"Poisson noise: {self.counts}."
        kinds = ", ".join(self.kinds).replace("poisson", "Poisson")
        low, high = np.min(self.sigma), np.max(self.sigma)
        size = f"{low:.3g}" + (f" to {high:.3g}" if high > low else "")
        size += "" if self.counts is None and self.profile is None else " on average"
        return " ".join([f"{kinds[0].upper()}{kinds[1:]} noise of standard deviation {size}.", *self._details()])

    def _details(self) -> Iterator[str]:
        if values := [f"{value:z.2f}" for value in self.neighbour_correlations]:
            yield f"Neighbours have a correlation of {', '.join(values)}{' along the axes' * (len(values) > 1)}."
        if self.counts is not None:
            yield f"It grows with the signal, as counts do: {self.counts}."
        if self.profile is not None:
            yield f"From place to place it is {self.profile.min():.2g} to {self.profile.max():.2g} times as large."
        if self.step:
            yield f"The data is rounded to steps of {self.step:.3g}."
        if ends := [f"{limit:.6g}" for limit in self.limits if math.isfinite(limit)]:
            yield f"The data is clipped at {' and '.join(ends)}."


def _cut(values: float | Array, slices: tuple[slice, ...]) -> Array:
    """A window of values that broadcast, with their axes aligned on the left."""
    array = np.asarray(values)
    return array[tuple(part if length > 1 else slice(None) for part, length in zip(slices, array.shape, strict=False))]
