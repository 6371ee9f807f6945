import numpy as np
import pytest


@pytest.fixture
def clean():
    time = np.linspace(0, 1, 1024)
    return np.sin(6 * time) + (time > 0.6)


@pytest.fixture
def noisy(clean, rng):
    return clean + rng.normal(0, 0.1, clean.size)
