"""BayesShrink."""

from dataclasses import dataclass

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.rules import Rule
from shrinkwave.rules.elementwise import modulus
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import Choice, Selector

_LEAST_SIGNAL = 1e-12  # in noise variances: an empty band gets a threshold that nothing passes
_LARGEST = 1e100  # in noise levels: keeps a sum of squares finite


@dataclass(frozen=True, kw_only=True)
class Bayes(Selector):
    """The noise's variance over the signal's standard deviation (Chang, Yu and Vetterli, 2000).

    It is made for the soft rule. Under a steeper one it lets far too much noise through.
    """

    per_band: bool = True

    usual_rule = "soft"

    def select(self, bands: NoisyBands, rule: Rule) -> Choice:
        def energies(start: int, stop: int) -> Array:
            found = np.empty(bands.sigma.shape)  # a kernel that returns an array takes longer to call
            _energies(bands.values, bands.bounds, bands.sigma, start, stop, found)
            return found

        first, *rest = bands.sweep(energies)
        energy, sizes, thresholds = sum(rest, first), bands.sizes, np.empty(bands.sigma.shape)
        if not self.per_band:
            energy = sizes * (energy.sum(axis=0) / sizes.sum())
        _thresholds(energy, sizes, bands.parts, bands.sigma, thresholds)
        return Choice(thresholds)

    def __str__(self) -> str:
        return "BayesShrink threshold"


@kernel
def _thresholds(energy: Array, sizes: Array, parts: int, sigma: Array, thresholds: Array) -> None:
    for band, item in np.ndindex(sigma.shape):
        signal = max(energy[band, item] / (parts * sizes[band, 0]) - 1.0, _LEAST_SIGNAL)
        thresholds[band, item] = sigma[band, item] / np.sqrt(signal)


@kernel
def _energies(values: Array, bounds: Array, sigma: Array, start: int, stop: int, energies: Array) -> None:
    """Each segment's sum of squares between `start` and `stop`, in units of its noise."""
    for segment in range(sigma.size):
        part = values[max(start, bounds[segment]) : min(stop, bounds[segment + 1])]
        scale, total = 1.0 / sigma.flat[segment], 0.0
        for i in range(part.size):
            total += min(modulus(part[i]) * scale, _LARGEST) ** 2
        energies.flat[segment] = total
