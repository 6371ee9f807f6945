import numpy as np
import pytest
from scipy.ndimage import gaussian_filter


@pytest.fixture
def phantom():
    """Make ellipsoids and rods, some of them striped, on a gentle wave. Values lie between 0 and 10."""

    def make(shape, seed=0):
        rng = np.random.default_rng(seed)
        axes = len(shape)
        points = np.moveaxis(np.indices(shape, float), 0, -1)
        values = 1 + 0.4 * np.sin(points @ rng.uniform(0.03, 0.05, axes))
        for count in range(16):
            radii = rng.uniform(2, 16, axes) if count % 3 else np.array([40.0, 1.5, 1.5])[:axes]
            turned = (points - rng.uniform(0, shape)) @ np.linalg.qr(rng.normal(size=(axes, axes))).Q
            stripes = np.sin(points @ rng.uniform(-0.8, 0.8, axes)) * (count % 4 == 0)
            values = np.where(((turned / radii) ** 2).sum(axis=-1) < 1, rng.uniform(1.6, 8) + stripes, values)
        return gaussian_filter(values, 0.6)

    return make
