"""A new kind of noise is one class, and needs no line anywhere else."""

from dataclasses import dataclass

import numpy as np
import pytest

import shrinkwave as sw
from shrinkwave.noise import NoiseModel
from shrinkwave.noise.component import Component


@dataclass(frozen=True, eq=False)
class LogNormal(Component):
    spread: float

    role, kind, transforms = "law", "log-normal", True

    def stabilise(self, stack):
        return np.log(stack) / self.spread

    def restore(self, estimate, stack):
        return np.exp(estimate * self.spread)

    def restore_level(self, level, clean):
        return level * self.spread * clean

    def describe(self):
        return f"Its logarithm scatters by {self.spread}."


@pytest.mark.parametrize("shape", [(4096,), (96, 96)])
def test_a_new_kind_is_removed_described_and_saved(shape, wave, rng, error, tmp_path):
    x = np.exp(wave(*shape) / 2)
    y = x * rng.lognormal(0, 0.2, shape)
    NoiseModel(components=[LogNormal(0.2)]).save(tmp_path / "noise.json")
    fit = sw.fit(y, "fast", noise=NoiseModel.load(tmp_path / "noise.json"))
    assert fit.noise.kinds == ("log-normal",)
    assert "scatters by 0.2" in str(fit.noise)
    assert error(fit.estimate, x) < 0.15 * error(y, x)
