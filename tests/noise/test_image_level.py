import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shrinkwave.noise.white.patches import image_level


def level(image):
    return image_level(image[None, None]).item()


@pytest.mark.parametrize("sigma", [2, 15, 75])
def test_texture_over_the_whole_image_is_not_noise(rng, sigma):
    i, j = np.indices((200, 200))
    lattice = 100 * np.sin(2.1 * i + 1.3 * j) + 80 * np.sin(0.7 * i - 2.5 * j)
    assert level(lattice + sigma * rng.normal(size=i.shape)) == pytest.approx(sigma, rel=0.06)


@pytest.mark.parametrize("sigma", [2, 5, 25, 75])
def test_photographs(data, rng, sigma):
    for file in sorted((data / "images/grey").glob("0*.png")):
        image = np.asarray(Image.open(file)).astype(float)
        with_own_grain = np.hypot(sigma, level(image))
        assert 0.96 * sigma < level(image + sigma * rng.normal(size=image.shape)) < 1.06 * with_own_grain
        assert level(image) < 2.5


def test_clean_shapes_have_no_noise():
    i, j = np.indices((100, 100))
    assert level(1.0 * (np.hypot(i - 50, j - 40) < 30) + 2.0 * (i > j)) == 0
    assert level(1.0 * ((i + j) % 2)) == 0
    assert level(np.ones((9, 9))) == 0


def test_flat_and_saturated_regions_are_ignored(rng):
    island = np.zeros((300, 300))
    island[100:160, 100:160] = rng.normal(size=(60, 60))
    saturated = np.minimum(np.linspace(0, 30, 300) + rng.normal(size=(300, 300)), 8)
    assert level(island) == pytest.approx(1, rel=0.07)
    assert level(saturated) == pytest.approx(1, rel=0.07)


def test_each_item_and_channel_has_its_level(rng):
    sigmas = np.array([[1.0, 1e-300], [1e300, 4.0]])
    noise = rng.normal(size=(2, 2, 6, 30, 30)) + 1j * rng.normal(size=(2, 2, 6, 30, 30))
    np.testing.assert_allclose(image_level(sigmas[..., None, None, None] * noise), sigmas, rtol=0.05)


@given(st.lists(st.integers(2, 40), min_size=2, max_size=3))
def test_any_shape_gives_a_level_within_its_sampling_error(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert abs(np.log(level(noise))) < 5 / np.sqrt(noise.size)
