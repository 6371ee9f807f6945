"""The description of a recording's noise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array, Shape
from shrinkwave.noise import storage
from shrinkwave.noise.component import ROLES, Component, Window, against, cut, span
from shrinkwave.noise.correlation import Correlation
from shrinkwave.noise.counts import Counts
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.profile import Profile
from shrinkwave.noise.recorder import Clipping, Rounding
from shrinkwave.noise.recording import measure_recording
from shrinkwave.repair.clipping import NO_LIMITS

Kind = TypeVar("Kind", bound=Component)

_MOST_LISTED = 3  # items that a description takes one by one


@dataclass(frozen=True, eq=False, init=False)
class NoiseModel:
    """The noise that a fit found. Print it to read it, and pass it as `noise=` to treat other data the same way.

    Arrays are laid out as the data is for the methods: (items, channels, *space), where items are a batch.
    `correlation`, `counts`, `profile` with `space`, `step` and `limits` each make a component, and read it back.

    Attributes
    ----------
    sigma
        The typical standard deviation, in the data's units: a number, or an array of shape (items, channels).
        Under a variance law or noise shared between channels, those set the level and `sigma` only reports it.
    components
        The ways in which the noise departs from white: a variance law, a profile, a spectrum and so on.
    parts
        One model for each item, if they are of different kinds. Only `sigma` and `doubt` are then set beside it.
    strength
        The factor by which `scaled` has changed the level. `sigma` includes it.
    doubt
        None, or a sentence that says why the record was ambiguous.
    """

    sigma: float | Array
    components: tuple[Component, ...]
    parts: tuple["NoiseModel", ...]
    strength: float
    doubt: str | None

    def __init__(
        self,
        sigma: float | Array = 0.0,
        correlation: Array | None = None,
        counts: Counts | None = None,
        profile: Array | None = None,
        space: Shape = (),
        step: float = 0.0,
        limits: tuple[float, float] = NO_LIMITS,
        parts: tuple["NoiseModel", ...] = (),
        *,
        components: Iterable[Component | None] = (),
        strength: float = 1.0,
        doubt: str | None = None,
    ) -> None:
        named = (
            None if correlation is None else Correlation(np.asarray(correlation)),
            counts,
            None if profile is None else Profile(np.asarray(profile), space),
            Rounding(step) if step else None,
            None if tuple(limits) == NO_LIMITS else Clipping(*limits),
        )
        by_role = {each.role: each for each in (*components, *named) if each is not None}
        ordered = tuple(map(by_role.get, sorted(by_role, key=ROLES.index)))
        vars(self).update(sigma=sigma, components=ordered, parts=tuple(parts), strength=strength, doubt=doubt)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle holds keywords of the constructor. Those of version 0.1.0 become components there."""
        NoiseModel.__init__(self, **state)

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
        sigma = np.concatenate(np.broadcast_arrays(*(np.atleast_2d(part.sigma) for part in parts)))
        doubt = next((part.doubt for part in parts if part.doubt), None)
        return cls(sigma, parts=tuple(parts) if any(part.components for part in parts) else (), doubt=doubt)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "NoiseModel":
        """Read a model that `save` wrote."""
        return storage.read(cls, path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, with a version number."""
        storage.write(self, path)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of what was found, as `noise=` takes them."""
        if self.parts:
            return tuple(dict.fromkeys(kind for part in self.parts for kind in part.kinds))
        return tuple(sorted({each.kind for each in self.components if each.kind})) or ("white",)

    @property
    def correlation(self) -> Array | None:
        """The autocorrelation over the space axes, with odd lengths and 1 at the centre. None for white noise."""
        return found.values if (found := self._component(Correlation)) else None

    @property
    def neighbour_correlations(self) -> tuple[float, ...]:
        """The correlation between adjacent samples along each space axis. It is empty for white noise."""
        return found.neighbours if (found := self._component(Correlation)) else ()

    @property
    def counts(self) -> Counts | None:
        """The gain, offset and read noise, if the variance follows the signal as that of counts does."""
        return self._component(Counts)

    @property
    def profile(self) -> Array | None:
        """A factor on the level that depends on the place, on a grid that spans `space` evenly, or None."""
        return found.grid if (found := self._component(Profile)) else None

    @property
    def space(self) -> Shape:
        """The lengths of the space axes of the data to which `profile` belongs."""
        return found.space if (found := self._component(Profile)) else ()

    @property
    def step(self) -> float:
        """The step to which the data was coarsely rounded, or 0."""
        return found.step if (found := self._component(Rounding)) else 0.0

    @property
    def limits(self) -> tuple[float, float]:
        """The values at which the data was clipped, or infinity."""
        return (found.low, found.high) if (found := self._component(Clipping)) else NO_LIMITS

    @property
    def is_additive(self) -> bool:
        """Whether the noise is Gaussian on independent channels as it is, so that `stabilise` has nothing to do."""
        if self.parts:
            return all(part.is_additive for part in self.parts)
        return not (self.components and any(each.transforms for each in self.components))

    def stabilise(self, stack: Array) -> Array:
        """The stack in units in which its noise is what `field` describes. NaN stays NaN."""
        if self.parts and not self.is_additive:
            return np.concatenate([part.stabilise(item) for part, item in self._items(stack)])
        for component in self.components:
            stack = component.stabilise(stack)
        return stack

    def restore(self, estimate: Array, stack: Array) -> Array:
        """The unbiased way back, for an estimate of the mean of `stabilise(stack)`. The estimate may be overwritten."""
        if self.parts and not self.is_additive:
            return np.concatenate([part.restore(*arrays) for part, *arrays in self._items(estimate, stack)])
        for component, before in self._backwards(stack):
            estimate = component.restore(estimate, before)
        return estimate

    def field(self, stack: Array) -> NoiseField:
        """What a method is told of the noise on a stack, once any dependence on the signal is transformed away."""
        level = self.sigma if self.parts or self.is_additive else self.strength
        field = NoiseField(against(np.asarray(level, float), stack))
        for component in self.components:
            field = component.field(field, stack)
        return field

    def level(self, estimate: Array) -> Array:
        """Each sample's standard deviation, as an array that broadcasts against an estimate of the clean stack."""
        if self.parts:
            levels = [np.broadcast_to(part.level(item), item.shape) for part, item in self._items(estimate)]
            return np.concatenate(levels)
        level = self.field(estimate).level
        for component, before in self._backwards(estimate):
            level = component.restore_level(level, before)
        return level

    def expected(self, clean: Array) -> Array:
        """The mean of noisy copies of a clean stack. Only a floor, such as that of magnitudes, sets them apart."""
        if self.parts:
            return np.concatenate([part.expected(item) for part, item in self._items(clean)])
        for component in self.components:
            clean = component.expected(clean)
        return clean

    def draw(self, clean: Array, rng: np.random.Generator) -> Array:
        """A clean stack with simulated noise of this model."""
        if self.parts:
            return np.concatenate([part.draw(item, rng) for part, item in self._items(clean)])
        noise = self.field(clean).draw(clean, rng)
        for component, before in self._backwards(clean):
            noise = component.restore_noise(noise, before, rng)
        noisy: Array = (clean + noise).astype(noise.dtype, copy=False)
        return noisy

    def scaled(self, factor: float) -> "NoiseModel":
        """The model that tells a method of `factor` times as much noise."""
        parts = tuple(part.scaled(factor) for part in self.parts)
        return replace(self, sigma=self.sigma * factor, strength=self.strength * factor, parts=parts)

    def window(self, slices: Window, shape: Shape | None = None) -> "NoiseModel":
        """The noise on `stack[slices]`, for a stack of shape (items, channels, *space).

        Give the stack's `shape` if the model was fitted to a smaller likeness of it, and the profile is stretched.
        """
        if self.parts:
            return NoiseModel.join([part.window((slice(None), *slices[1:]), shape) for part in self.parts[slices[0]]])
        components = tuple(each.window(slices, shape) for each in self.components)
        return replace(self, sigma=cut(self.sigma, slices), components=components)

    def __str__(self) -> str:
        if len(self.parts) > _MOST_LISTED:
            groups = defaultdict(list)
            for part in self.parts:
                groups[part.kinds].append(np.ravel(part.sigma))
            return " ".join(
                f"{len(sigmas):,} of {len(self.parts):,} items: {_headline(kinds, np.concatenate(sigmas))}."
                for kinds, sigmas in groups.items()
            )
        if self.parts:
            return " ".join(f"Item {index}: {part}" for index, part in enumerate(self.parts, 1))
        if self.is_additive and not np.any(self.sigma):
            return "No noise."
        uneven = any(each.role in ("law", "profile") for each in self.components) and np.any(self.sigma)
        headline = _headline(self.kinds, self.sigma) + (" on average." if uneven else ".")
        return " ".join([headline, *(each.describe() for each in reversed(self.components))])

    def _component(self, kind: type[Kind]) -> Kind | None:
        for each in self.components:
            if isinstance(each, kind):
                return each
        return None

    def _items(self, *stacks: Array) -> Iterator[tuple[Any, ...]]:
        return zip(self.parts, *(stack[:, None] for stack in stacks), strict=True)

    def _backwards(self, stack: Array) -> Iterator[tuple[Component, Array]]:
        """The components from last to first. One that transforms comes with the stack as it reaches it."""
        inputs = [stack]
        for index, component in enumerate(self.components, 1):
            needed = any(later.transforms for later in self.components[index:])
            inputs.append(component.stabilise(inputs[-1]) if needed else stack)
        return reversed(list(zip(self.components, inputs, strict=False)))


def reporting(model: NoiseModel, stack: Array) -> NoiseModel:
    """The model with `sigma` as the mean level on this stack, where the components set that level."""
    sigma = np.asarray(model.sigma)
    if not model.is_additive:
        strides = [1 + length // round(4096 ** (1 / (stack.ndim - 2))) for length in stack.shape[2:]]
        window = np.s_[:, :, *(slice(None, None, stride) for stride in strides)]
        part, sample = model.window(window), stack[window]
        unlifted = sample - (part.expected(sample) - sample)  # a magnitude's floor is no signal
        level = np.broadcast_to(part.level(unlifted), sample.shape)
        sigma = np.ma.masked_invalid(level.reshape(*stack.shape[:2], -1)).mean(2, dtype=float).filled(0)
    return replace(model, sigma=sigma.item() if sigma.size == 1 else sigma)


def _headline(kinds: Sequence[str], sigma: float | Array) -> str:
    names = ", ".join(kinds).replace("poisson", "Poisson").replace("rician", "Rician")
    return f"{names[0].upper()}{names[1:]} noise" + (f" of standard deviation {span(sigma)}" if np.any(sigma) else "")
