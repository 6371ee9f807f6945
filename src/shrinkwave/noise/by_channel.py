"""One model for the channels of a signal, each of which has a noise of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, against, cut
from shrinkwave.noise.correlation import Correlation
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.model import NoiseModel
from shrinkwave.noise.profile import Profile, stretch
from shrinkwave.repair.clipping import NO_LIMITS


def join_channels(models: Sequence[NoiseModel], stack: Array) -> NoiseModel:
    """The model of a signal's channels, from one for each. They may have different units, spectra and laws."""
    sigma = np.hstack([np.broadcast_to(model.sigma, (len(stack), 1)) for model in models])
    laws = [next((each for each in model.components if each.transforms), None) for model in models]
    components: list[Component] = []
    if any(laws):
        components.append(LawByChannel(tuple(laws), np.where([law is None for law in laws], sigma, 1.0)))
    if cells := max(0 if model.profile is None else model.profile.size for model in models):
        grids = [np.ones((1, 1, 1)) if model.profile is None else model.profile for model in models]
        components.append(
            Profile(np.hstack([stretch(grid, (cells,), [np.arange(cells)]) for grid in grids]), stack.shape[2:])
        )
    correlations = [np.ones(1) if model.correlation is None else model.correlation for model in models]
    if (lags := max(map(len, correlations))) > 1:
        components.append(Correlation(np.array([np.pad(each, (lags - len(each)) // 2) for each in correlations]), True))
    steps, limits = {model.step for model in models}, {model.limits for model in models}
    return NoiseModel(
        sigma,
        step=steps.pop() if len(steps) == 1 else 0.0,
        limits=limits.pop() if len(limits) == 1 else NO_LIMITS,
        components=components,
        doubt=next((model.doubt for model in models if model.doubt), None),
    )


@dataclass(frozen=True, eq=False)
class LawByChannel(Component):
    """A variance law, or None, for each channel. `levels` (items, channels) holds the noise of those with none."""

    laws: tuple[Component | None, ...]
    levels: Array

    role, transforms = "law", True

    def __post_init__(self) -> None:
        if np.shape(self.levels)[1:] != (len(self.laws),):
            raise ValueError("laws and levels must have an entry for each channel.")

    @property
    def kind(self) -> str | None:  # type: ignore[override]
        kinds = {law.kind for law in self.laws if law}
        return "signal-dependent" if len(kinds) > 1 else next(iter(kinds), None)

    def stabilise(self, stack: Array) -> Array:
        return self._each(lambda law, data: law.stabilise(data), stack)

    def restore(self, estimate: Array, stack: Array) -> Array:
        return self._each(lambda law, *arrays: law.restore(*arrays), estimate, stack)

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        level = field.level * against(self.levels, stack)
        return NoiseField(self._each(lambda law, own: law.field(NoiseField(own), stack).level, level))

    def restore_level(self, level: Array, clean: Array) -> Array:
        return self._each(lambda law, *arrays: law.restore_level(*arrays), np.broadcast_to(level, clean.shape), clean)

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        return self._each(lambda law, own, values: law.restore_noise(own, values, rng), noise, clean)

    def expected(self, clean: Array) -> Array:
        return self._each(lambda law, values: law.expected(values), clean)

    def window(self, slices: Window, shape: Shape | None) -> Self:
        laws = tuple(law and law.window(slices[:1], shape) for law in self.laws[(*slices, slice(None))[1]])
        return type(self)(laws, cut(self.levels, slices))

    def mismatch(self, stack: Array) -> str | None:
        if len(self.laws) != stack.shape[1]:
            return f"has a law for each of {len(self.laws)} channels, and the data has {stack.shape[1]}"
        return next((problem for law in self.laws if law and (problem := law.mismatch(stack))), None)

    def describe(self) -> str:
        return f"It follows the signal in {sum(map(bool, self.laws))} of {len(self.laws)} channels."

    def _each(self, apply: Callable[..., Array], *stacks: Array) -> Array:
        """`apply(law, *channels)` for each channel that has a law. The others are those of the first stack."""
        channels = ([stack[:, [index]] for stack in stacks] for index in range(len(self.laws)))
        return np.hstack([apply(law, *own) if law else own[0] for law, own in zip(self.laws, channels, strict=True)])
