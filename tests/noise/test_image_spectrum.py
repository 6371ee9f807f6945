import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from shrinkwave.noise.correlation import Correlation
from shrinkwave.noise.image_spectrum import image_spectrum

PHOTOGRAPH = pywt.data.ascent()[:256, :256].astype(float)


def unit(values):
    return (values - values.mean()) / values.std()


def grain(rng, shape, width):
    return unit(gaussian_filter(rng.standard_normal(shape), width))


def clouds(rng, shape, slope):
    radius = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"))
    radius[0, 0] = 1
    return unit(np.fft.ifft2(np.fft.fft2(rng.standard_normal(shape)) * radius ** (-slope / 2)).real)


def read(image):
    """The level, and the correlation of neighbours along each axis, which is empty for white noise."""
    found = image_spectrum(image[None, None])
    return found.sigma.item(), () if found.correlation is None else Correlation(found.correlation).neighbours


@pytest.mark.parametrize("sigma", [5, 15, 50])
def test_white_noise_on_a_photograph_is_white(rng, sigma):
    assert read(PHOTOGRAPH + sigma * rng.standard_normal(PHOTOGRAPH.shape)) == (pytest.approx(sigma, rel=0.04), ())


@pytest.mark.parametrize(("sigma", "margin"), [(3, 0.3), (10, 0.15), (30, 0.15)])
def test_steady_clouds_are_not_noise(rng, sigma, margin):
    """At the lowest level, the clouds add a sixth to even the finest band."""
    scene = 40 * clouds(rng, (256, 256), 3)
    assert read(scene + sigma * rng.standard_normal(scene.shape)) == (pytest.approx(sigma, rel=margin), ())


@pytest.mark.parametrize(("width", "neighbours"), [(0.5, 0.26), (1, 0.78), (2, 0.94)])
def test_blurred_noise(rng, width, neighbours):
    sigma, found = read(PHOTOGRAPH + 15 * grain(rng, PHOTOGRAPH.shape, width))
    assert sigma == pytest.approx(15, rel=0.25)
    assert found == pytest.approx((neighbours, neighbours), abs=0.06)


@pytest.mark.parametrize("rows", [12, 256])
def test_a_scanners_noise_is_correlated_along_its_lines_only(rng, rows):
    scene = np.tile(PHOTOGRAPH, 4)[:rows]
    sigma, found = read(scene + 15 * unit(lfilter([1], [1, -0.7], rng.standard_normal(scene.shape))))
    assert sigma == pytest.approx(15, rel=0.2)
    assert found == pytest.approx((0, 0.7), abs=0.08)


def test_no_power_is_negative(rng):
    correlation = image_spectrum(grain(rng, (1, 1, 128, 128), (0, 0, 2, 1))).correlation
    padded = np.pad(correlation, [(64 - side // 2,) * 2 for side in correlation.shape])
    assert correlation.max() == correlation[tuple(np.array(correlation.shape) // 2)] == 1
    assert np.fft.fft2(np.fft.ifftshift(padded)).real.min() > -1e-9


@pytest.mark.parametrize("factor", [1e-300, -3.0, 1e300])
def test_units_and_transposing_change_nothing(rng, factor):
    image = PHOTOGRAPH + 10 * grain(rng, PHOTOGRAPH.shape, (0.6, 1.2))
    (sigma, found), (scaled, turned) = read(image), read(factor * (image.T + 1e6))
    assert scaled / abs(factor) == pytest.approx(sigma, rel=0.04)
    assert turned[::-1] == pytest.approx(found, abs=0.03)


@pytest.mark.parametrize("time", [0, 2])
def test_a_still_scene_is_not_a_films_noise(rng, time):
    film = 30 * clouds(rng, (64, 64), 2) + grain(rng, (40, 64, 64), (0, 1, 1))
    sigma, found = read(np.moveaxis(film, 0, time))
    assert sigma == pytest.approx(1, rel=0.15)
    assert found == pytest.approx(np.insert([0.78, 0.78], time, 0), abs=0.05)


def test_noise_blurred_through_a_volume(rng, wave):
    sigma, found = read(wave(32, 48, 48) + grain(rng, (32, 48, 48), 0.9))
    assert sigma == pytest.approx(1, rel=0.15)
    assert found == pytest.approx((0.73,) * 3, abs=0.06)


def test_frames_taken_one_by_one_get_nearly_the_same_model(rng):
    frames = [
        pywt.data.ascent()[shift : shift + 192, :192] + 8 * grain(rng, (192, 192), 0.8) for shift in range(0, 24, 3)
    ]
    sigmas, neighbours = zip(*map(read, frames), strict=True)
    assert max(sigmas) < 1.1 * min(sigmas)
    assert np.ptp(neighbours) < 0.06


def test_each_colour_has_a_spectrum_and_each_item_a_level(rng, wave):
    noise = np.array([[rng.standard_normal((96, 96)), grain(rng, (96, 96), 1)] for _ in range(20)])
    sigmas = np.geomspace(0.1, 3, 20)[:, None] * [1, 2]
    found = image_spectrum(wave(96, 96) + sigmas[..., None, None] * noise)
    np.testing.assert_allclose(found.sigma, sigmas, rtol=0.25)
    assert Correlation(found.correlation[0]).neighbours == (0, 0)
    assert Correlation(found.correlation[1]).neighbours == pytest.approx((0.78, 0.78), abs=0.05)


def test_the_channels_of_a_cube_share_one_spectrum(rng):
    assert image_spectrum(grain(rng, (1, 40, 48, 48), (0, 0, 1, 1))).correlation.ndim == 2
    assert image_spectrum(rng.standard_normal((1, 200, 32, 32))).correlation is None


def test_complex_noise_has_the_level_of_each_part(rng):
    sigma, found = read(PHOTOGRAPH + 10 * (grain(rng, (256, 256), 1) + 1j * grain(rng, (256, 256), 1)))
    assert sigma == pytest.approx(10, rel=0.15)
    assert found == pytest.approx((0.78, 0.78), abs=0.05)


def test_masks_and_blanks_are_left_out(rng):
    image = PHOTOGRAPH + 15 * grain(rng, PHOTOGRAPH.shape, 1)
    image[:, :60], image[:70] = 0, np.nan
    image[rng.random(image.shape) < 0.02] = np.nan
    sigma, found = read(image)
    assert sigma == pytest.approx(15, rel=0.2)
    assert found == pytest.approx((0.78, 0.78), abs=0.06)


@pytest.mark.parametrize("share", [0.05, 0.2, 0.5, 0.9])
def test_white_noise_between_scattered_blanks(rng, wave, share):
    image = wave(200, 200) + rng.standard_normal((200, 200))
    assert read(np.where(rng.random(image.shape) < share, np.nan, image)) == (pytest.approx(1, rel=0.12), ())


def test_clean_shapes_and_blank_images_have_no_noise():
    i, j = np.indices((100, 100))
    for image in (1.0 * (np.hypot(i - 50, j - 40) < 30) + 2.0 * (i > j), (i + j) % 2 * 1.0, 0.0 * i, np.nan * i):
        assert read(image) == (0, ())


@given(st.lists(st.integers(1, 40), min_size=2, max_size=3).filter(lambda shape: np.prod(shape) > 3))
def test_white_noise_of_any_shape_has_its_level(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert abs(np.log(read(noise)[0])) < 0.1 + 5 / np.sqrt(noise.size)
