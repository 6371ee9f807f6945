"""The compiled stages against their formulas."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dctn, idctn

import shrinkwave as sw
from shrinkwave.methods.images.blocks import Blocks
from shrinkwave.methods.images.canvas import Canvas
from shrinkwave.methods.images.matching import _NEARNESS, Search
from shrinkwave.methods.images.tiles import tiles


@pytest.mark.parametrize("shape", [(13, 41), (7, 8, 9)])
def test_blocks_average_the_shrunk_cosine_transforms(rng, shape):
    noisy = 3 * rng.normal(size=shape).astype(np.float32)
    canvas = Canvas(noisy[None], np.ones((1,) * (noisy.ndim + 1), np.float32), None)
    block = canvas.block(27)
    sums, weights = np.zeros(shape), np.zeros(shape)
    for corner in np.ndindex(*np.subtract(shape, block) + 1):
        window = tuple(map(slice, corner, np.add(corner, block)))
        coefficients = dctn(noisy[window], norm="ortho")
        gains = sw.shrink(coefficients, 2.5, sw.rules.ScaledSoft(9)) / coefficients
        gains.flat[0] = 1
        sums[window] += idctn(gains * coefficients, norm="ortho") / np.sum(gains**2)
        weights[window] += 1 / np.sum(gains**2)
    np.testing.assert_allclose(Blocks(27, 2.5).refine(canvas, canvas.noisy)[0], sums / weights, atol=1e-4)


def test_the_search_finds_the_nearest_patches(rng):
    guide = rng.normal(size=(2, 14, 11)).astype(np.float32)
    search = Search(guide, (3, 4), (2, 3), candidates=2000, count=10)
    patches = sliding_window_view(guide, (2, 3, 4))[0]
    rows, columns = np.indices(patches.shape[:2])
    for group in search.groups(0, len(search.references)):
        row, column = divmod(group[0], 11)
        distances = ((patches - patches[row, column]) ** 2).sum(axis=(2, 3, 4))
        distances += _NEARNESS * ((rows - row) ** 2 + (columns - column) ** 2)
        assert set(group) == set((11 * rows + columns).flat[np.argsort(distances, axis=None)[:10]])


@pytest.mark.parametrize("shape", [(1, 1, 1300, 700), (2, 1, 3, 200_000), (1, 1, 4, 900, 300), (1, 300, 160, 40)])
def test_tiles_cover_the_stack_once_and_stay_small(shape):
    covered = np.zeros(shape, np.int8)
    for tile in tiles(shape):
        covered[tile.window][0][tile.inner] += 1
        assert covered[tile.window].size < 8e6
    assert len(tiles(shape)) > 1
    assert (covered == 1).all()
