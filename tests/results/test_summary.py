"""A summary gives a hint only where following it could help."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import shrinkwave as sw

T = np.linspace(0, 1, 1000)


@pytest.mark.parametrize("method", ["fast", sw.Shrinkage()], ids=["fast", "shrinkage"])
@pytest.mark.parametrize(
    ("clean", "sigma"), [(np.sin(900 * T), 0), (np.sin(900 * T), 0.1), (np.exp(-(((T - 0.5) / 0.02) ** 2)), 0)]
)
def test_clean_data_is_not_said_to_have_smooth_noise(clean, sigma, method, rng):
    assert 'noise="correlated"' not in sw.fit(rng.normal(clean, sigma), method).summary()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"strength": 30}, "A lower strength"),
        ({"noise": 3.0}, 'noise="auto"'),
        ({"method": sw.Shrinkage("haar", "soft", 3.0)}, "threshold keeps more"),
    ],
)
def test_the_hint_names_the_argument_that_did_the_harm(arguments, hint, rng):
    assert hint in sw.fit(rng.normal(np.sin(200 * T), 0.1), **{"method": "fast"} | arguments).notes[-1]


def test_smooth_noise_that_was_declared_white_is_pointed_out(rng):
    y = gaussian_filter1d(rng.standard_normal(T.size), 2)
    assert 'noise="auto"' in sw.fit(y, "fast", noise="white").notes[-1]
