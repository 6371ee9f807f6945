"""A variance that follows the level is stabilised, and the way back has no bias."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shrinkwave as sw
from shrinkwave.noise import Counts, Curve, NoiseModel, Rician, Speckle
from shrinkwave.noise.resolve import find_noise

CAMERA = Curve(np.array([0.0, 40, 120, 255]), np.array([2.0, 9, 6, 3]))
LAWS = {
    "one look": (Speckle(1.0, 1.0), lambda x, rng: x * rng.exponential(size=x.shape)),
    "four looks": (Speckle(0.5, 1.0), lambda x, rng: x * rng.gamma(4, 1 / 4, x.shape)),
    "magnitude": (Rician(20.0), lambda x, rng: np.hypot(rng.normal(x, 20), rng.normal(0, 20, x.shape))),
    "camera": (CAMERA, lambda x, rng: rng.normal(x, CAMERA.level(x))),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_noise_becomes_one_and_its_mean_leads_back(name, rng):
    law, add = LAWS[name]
    clean = np.array([20.0, 50, 100, 200])[:, None, None] * np.ones(100_000)
    noisy = add(clean, rng)
    stable = law.stabilise(noisy)
    assert stable.std(2) == pytest.approx(1, abs=0.16)
    means = stable.mean(2, keepdims=True).repeat(100_000, 2)
    assert law.restore(means, noisy)[..., 0] == pytest.approx(clean[..., 0], rel=0.03)


@given(st.sampled_from(list(LAWS)), st.lists(st.floats(-1e9, 1e9), min_size=2))
def test_a_transform_keeps_the_order_of_any_values(name, values):
    stable = LAWS[name][0].stabilise(np.array([[[*sorted(values), np.nan]]]))[0, 0]
    assert np.all(np.diff(stable[:-1]) >= 0)
    assert np.isnan(stable[-1])


@pytest.mark.parametrize("noise", ["auto", "rician"])
@pytest.mark.parametrize("shape", [(16_000,), (128, 128), (12, 48, 48)])
def test_the_floor_of_magnitudes_is_removed(shape, noise, wave, rng):
    x = 25 * np.maximum(wave(*shape) - 4, 0)
    fit = sw.fit(LAWS["magnitude"][1](x, rng), "fast", noise=noise, axes=range(len(shape)))
    assert fit.noise.kinds == ("rician",)
    assert fit.estimate[x == 0].mean() < 7  # the data's mean there is 25
    assert fit.estimate[x > 20].mean() == pytest.approx(x[x > 20].mean(), rel=0.02)


def test_declared_magnitudes_need_no_background(wave, rng):
    x = 30 + 8 * wave(128, 128)
    estimate = sw.denoise(LAWS["magnitude"][1](x, rng), "fast", noise="rician")
    assert estimate.mean() == pytest.approx(x.mean(), rel=0.015)  # the data's is 6% higher


@pytest.mark.parametrize("dark", ["amplitudes", "counts", "normal"])
def test_other_dark_backgrounds_keep_their_level(dark, wave, rng):
    x = 3.7 + 8 * np.maximum(wave(160, 160) - 4, 0)
    y = {
        "amplitudes": x * rng.rayleigh((2 / np.pi) ** 0.5, x.shape),
        "counts": np.abs(rng.poisson(x) + 0.3 * rng.standard_normal(x.shape)),
        "normal": np.maximum(rng.normal(x, 1.9), 0),
    }[dark]
    assert "rician" not in find_noise(y[None, None], "auto").kinds


@pytest.mark.parametrize("noise", ["auto", "speckle"])
@pytest.mark.parametrize("name", ["one look", "four looks"])
@pytest.mark.parametrize("shape", [(8192,), (128, 128)])
def test_speckle_is_removed_without_bias(shape, name, noise, wave, rng, error):
    x = wave(*shape) ** 2
    y = LAWS[name][1](x, rng)
    fit = sw.fit(y, "fast", noise=noise)
    assert fit.noise.kinds == ("speckle",)
    assert fit.estimate.mean() == pytest.approx(y.mean(), rel=0.04 if name == "four looks" else 0.08)
    assert error(fit.estimate, x) < 0.5 * error(sw.denoise(y, "fast", noise="white"), x)


def test_a_cameras_curve_is_found(wave, rng):
    x = 25 * wave(256, 256)[None, None]
    model = find_noise(LAWS["camera"][1](x, rng), "auto")
    assert model.kinds == ("signal-dependent",)
    assert np.sqrt(np.mean(np.log(model.level(x) / CAMERA.level(x)) ** 2)) < 0.08


@pytest.mark.parametrize("noise", ["auto", "poisson"])
def test_a_dead_column_under_the_offset_stays(noise, wave, rng, error):
    x = 1000 + 20 * wave(128, 128)
    y = 1000.0 + 2 * rng.poisson(10 * wave(128, 128))
    y[:, 40] = 0
    estimate = sw.denoise(y, "fast", noise=noise)
    assert np.abs(estimate[:, 40]).max() < 20
    assert error(estimate[:, 41:], x[:, 41:]) < 0.25 * error(y[:, 41:], x[:, 41:])


def test_air_under_the_offset_keeps_its_value(wave, rng):
    y = 1000.0 + 2 * rng.poisson(10 * wave(128, 128))
    y[:, :30] = rng.normal(0, 2, (128, 30))
    estimate = sw.denoise(y, "fast", noise=NoiseModel(counts=Counts(2, 1000)))
    assert np.abs(estimate[:, :28]).max() < 5


@pytest.mark.parametrize("scale", [0.01, 1.0])
def test_counts_with_a_gain_and_an_offset_are_found_exactly(scale, wave, rng):
    counts = find_noise(100 + 2.5 * rng.poisson(scale * wave(16_000))[None, None], "auto").counts
    assert (counts.gain, counts.offset) == pytest.approx((2.5, 100))


@pytest.mark.parametrize(
    "make", [lambda: Speckle(0.0, 1.0), lambda: Rician(-1.0), lambda: Curve(np.ones(2), np.ones(2))]
)
def test_an_impossible_law_is_refused(make):
    with pytest.raises(ValueError, match="must"):
        make()


@pytest.mark.parametrize("seed", range(6))
def test_declared_rician_noise_needs_no_dark_background(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((40, 48))
    truth = 6 + 5 * np.sin(rows / 5) * np.cos(columns / 6)
    noisy = np.hypot(rng.normal(truth), rng.standard_normal(truth.shape))
    assert np.mean((sw.denoise(noisy, "fast", noise="rician") - truth) ** 2) < 0.35
