import io

import numpy as np
import pytest
import pywt
from PIL import Image
from scipy.ndimage import gaussian_filter, uniform_filter1d

import shrinkwave as sw
from shrinkwave.noise import NoiseModel
from shrinkwave.noise.channels import SharedNoise, find_shared

GREY = pywt.data.ascent()[100:228, :128].astype(float)
COLOUR = np.stack([0.7 * GREY + 30, 0.6 * GREY + 50, 0.4 * GREY + np.linspace(20, 100, 128)])
MIXING = np.array([[6.0, 2, 0], [5, -1, 1], [7, 0, -3]])


def correlations(stack):
    return np.abs(np.corrcoef(stack[0].reshape(stack.shape[1], -1)) - np.eye(stack.shape[1]))


@pytest.fixture
def noise(rng):
    return np.tensordot(MIXING, rng.standard_normal(COLOUR.shape), 1)[None]


@pytest.mark.parametrize("sigmas", [(5, 5, 5), (25, 25, 25), (5, 40, 10)])
def test_independent_noise_is_not_shared(rng, sigmas):
    assert find_shared((COLOUR + np.reshape(sigmas, (3, 1, 1)) * rng.standard_normal(COLOUR.shape))[None]) is None


def test_texture_common_to_a_cubes_channels_is_not_shared_noise(rng):
    assert find_shared(rng.standard_normal((96, 96)) + rng.standard_normal((1, 60, 96, 96))) is None


def test_noise_that_leaks_between_neighbouring_channels_is_shared(rng):
    noise = uniform_filter1d(rng.standard_normal((1, 12, 128, 128)), 2, axis=1, mode="constant")
    assert correlations(find_shared(noise).stabilise(noise)).max() < 0.1


@pytest.mark.parametrize("units", [(1, 1, 1), (1e-100, 1, 1e100)])
def test_the_noise_is_independent_on_the_axes(noise, units):
    units = np.reshape(units, (3, 1, 1))
    stack = (COLOUR + noise) * units
    shared = find_shared(stack)
    assert correlations(shared.stabilise(noise * units)).max() < 0.1
    np.testing.assert_allclose(shared.restore(shared.stabilise(stack), stack), stack, atol=0, rtol=1e-6)


def test_an_opaque_alpha_channel_is_left_alone(noise):
    axes = find_shared(np.concatenate([COLOUR + noise, np.full((1, 1, 128, 128), 255.0)], 1)).axes
    assert axes[3].tolist() == axes[:, 3].tolist() == [0, 0, 0, 1]


def test_the_model_draws_and_reports_its_noise_after_saving(rng, tmp_path):
    NoiseModel(6.0, components=[SharedNoise(np.linalg.inv(MIXING))]).save(tmp_path / "model.json")
    model = NoiseModel.load(tmp_path / "model.json")
    drawn = model.draw(COLOUR[None], rng)[0] - COLOUR
    np.testing.assert_allclose(np.cov(drawn.reshape(3, -1)), MIXING @ MIXING.T, rtol=0.05)
    np.testing.assert_allclose(model.level(COLOUR[None]).ravel(), np.linalg.norm(MIXING, axis=1))


def test_a_model_for_other_channels_is_refused():
    with pytest.raises(ValueError, match="shared between 3 channels"):
        sw.denoise(GREY, noise=NoiseModel(1.0, components=[SharedNoise(MIXING)]))


@pytest.mark.parametrize("own", [0, 0.5])
def test_grey_stored_as_rgb_is_denoised_as_well_as_grey(rng, error, own):
    noisy = GREY + 20 * rng.standard_normal(GREY.shape)
    colours = sw.denoise(noisy[..., None] + own * rng.standard_normal((128, 128, 3)), "fast")
    assert error(colours, GREY[..., None]) < 1.05 * error(sw.denoise(noisy, "fast"), GREY)


def test_a_blank_in_one_colour_loses_nothing_of_the_others(noise, error):
    noisy = np.moveaxis(COLOUR + noise[0], 0, -1)
    noisy[40:80, 40:80, 0] = np.nan
    estimate, truth = sw.denoise(noisy, "fast"), np.moveaxis(COLOUR, 0, -1)
    assert np.array_equal(np.isnan(estimate), np.isnan(noisy))
    assert error(estimate[40:80, 40:80], truth[40:80, 40:80]) < 1.01 * error(noisy[40:80, 40:80], truth[40:80, 40:80])
    assert error(estimate, truth) < 0.5 * error(noisy, truth)


def test_coloured_grain_in_a_jpeg_is_removed(rng, error):
    truth = np.moveaxis(gaussian_filter(COLOUR, (0, 1, 1)), 0, -1)
    luma = 15 * gaussian_filter(rng.standard_normal((128, 128, 1)), (0.7, 0.7, 0))
    chroma = 25 * gaussian_filter(rng.standard_normal(truth.shape), (1.8, 1.8, 0))
    Image.fromarray((truth + luma + chroma).clip(0, 255).round().astype("u1")).save(
        file := io.BytesIO(), "JPEG", quality=95
    )
    noisy = np.asarray(Image.open(file)).astype(float)
    fit = sw.fit(noisy, "fast")
    assert "correlated" in fit.noise.kinds
    assert error(fit.estimate, truth) < 0.45 * error(noisy, truth)
