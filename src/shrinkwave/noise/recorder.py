"""What the recorder did to the noisy values. A model only notes it, and the engine undoes it through `repair`."""

import math
from dataclasses import dataclass

import numpy as np

from shrinkwave._types import Array
from shrinkwave.noise.component import Component


@dataclass(frozen=True, eq=False)
class Rounding(Component):
    """Rounding to a step that is coarse beside the noise. The model's sigma includes it."""

    step: float

    role, kind = "rounding", "quantized"

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        steps = noise / self.step
        steps *= math.sqrt(1 - 1 / max(12 * float(steps.var()), 1))  # the rounding adds its own 1/12 again
        rounded: Array = np.rint(clean / self.step + steps) * self.step - clean
        return rounded

    def describe(self) -> str:
        return f"The data is rounded to steps of {self.step:.3g}."


@dataclass(frozen=True, eq=False)
class Clipping(Component):
    """The ends of the recorder's range, where values pile up. An end that was not reached is infinite."""

    low: float = -math.inf
    high: float = math.inf

    role = "clipping"

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise ValueError(f"limits={(self.low, self.high)!r} must be a lower and a higher value.")

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        return noise if np.iscomplexobj(noise) else np.clip(noise, self.low - clean, self.high - clean)

    def describe(self) -> str:
        ends = [f"{limit:.6g}" for limit in (self.low, self.high) if math.isfinite(limit)]
        return f"The data is clipped at {' and '.join(ends)}."


@dataclass(frozen=True, eq=False)
class FlatRegions(Component):
    """Padding, a mask or saturation, where the recorder wrote one value and no noise."""

    role = "flat"

    def describe(self) -> str:
        return "Regions that are exactly flat have none."
