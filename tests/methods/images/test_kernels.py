"""The compiled frames against their formulas."""

from functools import reduce

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import shrinkwave as sw
from shrinkwave._native import threads
from shrinkwave.methods.images.groups import Groups
from shrinkwave.methods.images.matching import Search
from shrinkwave.methods.images.noisy import NoisyImage
from shrinkwave.shrinkers import Stein, Thresholded, Wiener


@pytest.fixture(autouse=True)
def one_blas_thread():
    with threads.serial_blas():
        yield


def in_unit_noise(values, correlation=None):
    return NoisyImage(values[None].astype(np.float32), np.ones((1,) * (values.ndim + 1), np.float32), correlation)


def kaiser(shape, taper):
    return reduce(np.multiply.outer, [np.kaiser(side, taper) for side in shape])


def test_the_search_finds_the_nearest_patches(rng):
    guide = rng.normal(size=(2, 14, 11)).astype(np.float32)
    search = Search(guide, (3, 4), (2, 3), candidates=2000, count=10, nearness=0.01)
    patches = sliding_window_view(guide, (2, 3, 4))[0]
    rows, columns = np.indices(patches.shape[:2])
    for group in search.groups(0, len(search.references)):
        row, column = divmod(group[0], 11)
        distances = ((patches - patches[row, column]) ** 2).sum(axis=(2, 3, 4))
        distances += 0.01 * ((rows - row) ** 2 + (columns - column) ** 2)
        assert set(group) == set((11 * rows + columns).flat[np.argsort(distances, axis=None)[:10]])


@pytest.mark.parametrize("shrinker", [Wiener(1.2), Stein(0.9, 0.3)])
@pytest.mark.parametrize(("mix_patches", "correlation"), [(False, None), (True, None), (False, np.ones((1, 1, 1)))])
@pytest.mark.parametrize(("samples", "count"), [(15, 11), (110, 21)])
def test_groups_shrink_their_singular_values(rng, shrinker, mix_patches, correlation, samples, count):
    pilot = rng.normal(size=(30, 37)).astype(np.float32)
    image = in_unit_noise(pilot + rng.normal(size=pilot.shape), correlation)
    shape = image.patch(samples)
    search = Search(pilot[None], shape, np.subtract(shape, 1), 300, count, 0.01)
    sums, weights = np.zeros(pilot.shape), np.zeros(pilot.shape)
    for group in search.groups(0, len(search.references)):
        windows = [tuple(map(slice, at, np.add(at, shape))) for at in np.transpose(np.divmod(group, 37))]
        data, model = (np.array([each[w].ravel() for w in windows], float) for each in (image.values[0], pilot))
        data, model = data - data.mean(), model - model.mean()
        guide = model if shrinker.from_pilot else data
        guide = guide.T if mix_patches else guide
        energies, axes = np.linalg.eigh(guide.T @ guide)
        removed = 1 - shrinker.gain(energies, shrinker.threshold**2 * len(guide))
        kept = np.eye(len(axes)) - axes * removed * min(1, 1.2 / removed.mean()) @ axes.T
        noise = data - (kept @ data if mix_patches else data @ kept)
        leaks = 0.01 + (kept**2).sum(axis=0)
        for k, window in enumerate(windows):
            weight = kaiser(shape, 2.0) / (leaks[k] if mix_patches else leaks.mean())
            sums[window] += weight * noise[k].reshape(shape)
            weights[window] += weight
    estimate = Groups(samples, count, 1, 300, mix_patches, nearness=0.01, taper=2.0).shrink(
        image, shrinker, pilot[None]
    )
    np.testing.assert_allclose(estimate[0], image.values[0] - sums / weights, atol=2e-3)


def test_groups_refuse_a_rule(rng):
    image = in_unit_noise(rng.normal(size=(20, 20)))
    with pytest.raises(TypeError, match="Wiener or the Stein"):
        Groups(16, 8, 0, 100).shrink(image, Thresholded(sw.rules.Soft(), 2.5), image.values)
