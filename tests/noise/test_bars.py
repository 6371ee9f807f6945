"""Relative error bars are scaled to the scatter of the data."""

import numpy as np
import pytest

from shrinkwave.noise import RelativeBars
from shrinkwave.noise.resolve import find_noise


@pytest.mark.parametrize("shape", [(3000,), (200, 200)])
@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize("factor", [0.3, 1.5])
def test_the_scale_is_fitted(factor, ragged, shape, wave, rng):
    bars = rng.uniform(0.1, 1, shape) if ragged else np.linspace(0.1, 1, shape[-1]) * np.ones(shape)
    y = 1e3 + 5 * wave(*shape) + factor * bars * rng.standard_normal(shape)
    y.flat[::17] = np.nan
    model = find_noise(y[None, None], RelativeBars(bars[None, None], most=2))
    assert model.level(y[None, None])[0, 0] == pytest.approx(factor * bars, rel=0.08)
    assert model.doubt is None


def test_scatter_far_beyond_the_bars_is_signal(rng):
    eclipses = 0.4 * (rng.random(800) < 0.3)
    stack = (eclipses + 0.02 * rng.standard_normal(800))[None, None]
    model = find_noise(stack, RelativeBars(np.full((1, 1, 1), 0.02), most=2))
    assert model.sigma == 0.02
    assert "kept as given" in model.doubt


def test_too_few_samples_leave_the_bars_alone(rng):
    assert find_noise(rng.standard_normal((1, 1, 9)), RelativeBars(np.full((1, 1, 9), 0.1))).sigma == pytest.approx(0.1)


def test_the_largest_factor_must_be_positive():
    with pytest.raises(ValueError, match="most=0"):
        RelativeBars(np.ones(3), most=0)
