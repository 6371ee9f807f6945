"""Each kind of noise is removed, by every method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation, gaussian_filter

import shrinkwave as sw

TEXTBOOK = sw.Shrinkage("sym4", rule="garrote", threshold="sure")
SHAPES = [(4096,), (128, 128)]


@pytest.mark.parametrize("method", ["fast", TEXTBOOK])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["correlated", "varying", "poisson"])
def test_found_or_declared_it_beats_white(kind, shape, method, wave, rng, error):
    x, z = wave(*shape), rng.standard_normal(shape)
    if kind == "poisson":
        x = x**3 / 4
    y = {
        "correlated": x + 2 * gaussian_filter(z, 1),
        "varying": x + np.linspace(0.1, 1.2, shape[-1]) * z,
        "poisson": rng.poisson(x),
    }[kind]
    white = error(sw.denoise(y, method, noise="white"), x)
    assert error(sw.denoise(y, method), x) < 0.8 * white
    assert error(sw.denoise(y, method, noise=kind), x) < 0.8 * white


@pytest.mark.parametrize("shape", [(16_384,), (128, 128)])
@pytest.mark.parametrize("scale", [0.01, 0.05, 0.3])
def test_low_counts_are_not_biased(scale, shape, wave, rng):
    y = rng.poisson(scale * wave(*shape))
    estimate = sw.denoise(y, "fast")
    assert estimate.mean() == pytest.approx(y.mean(), rel=0.02)
    assert estimate.min() > -1e-9


def test_error_bars_are_used(wave, rng, error):
    x = wave(4096)
    bars = np.where(np.arange(4096) % 1000 < 200, 2.0, 0.1)
    y = x + bars * rng.standard_normal(4096)
    fit = sw.fit(y, "fast", noise=bars)
    assert fit.noise.kinds == ("varying",)
    assert error(fit.estimate, x) < 0.2 * error(sw.denoise(y, "fast", noise="white"), x)


def test_a_bar_of_zero_pins_its_sample_and_a_blank_one_is_interpolated(wave, rng):
    y, bars = wave(500) + rng.standard_normal(500), np.ones(500)
    bars[100], bars[200] = 0, np.nan
    estimate = sw.denoise(y, "fast", noise=bars)
    assert estimate[100] == y[100]
    assert np.isfinite(estimate).all()


@pytest.mark.parametrize("dither", [0.0, 0.1, 0.25])
def test_coarse_rounding_gives_a_smooth_result_with_sharp_jumps(dither, wave, rng, error):
    x = 2 * wave(4096)
    y = np.round(x + dither * rng.standard_normal(4096))
    fit = sw.fit(y)
    assert np.mean(np.diff(y) == 0) > 0.5
    assert fit.noise.sigma > 0.25
    assert error(fit.estimate, x) < 0.15 * error(y, x)
    assert np.diff(fit.estimate).max() > 4


def test_clipping_is_undone_near_the_limit(rng):
    x = np.repeat([0.0, 5.0, 0.5, 3.0], 2000)
    fit = sw.fit(np.maximum(x + rng.standard_normal(8000), 0), "fast")
    assert "clipped at 0" in str(fit.noise)
    assert fit.estimate[200:1800].mean() < 0.2  # the data's mean there is 0.4
    assert fit.estimate[4200:5800].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", ["fast", TEXTBOOK])
@pytest.mark.parametrize("background", [0, 255])
@pytest.mark.parametrize("shape", [(20_000,), (200, 200)])
def test_a_noisy_object_on_a_flat_background(shape, background, method, rng, error):
    inside = np.linalg.norm(np.indices(shape) / shape[0] - 0.5, axis=0) < 0.17
    x = np.where(inside, 100.0, background)
    fit = sw.fit(x + 10 * inside * rng.standard_normal(shape), method)
    assert fit.noise.sigma == pytest.approx(10, rel=0.1)
    assert np.mean(fit.estimate[~inside] == background) > 0.999
    assert error(fit.estimate[inside], 100) < (20 if method == "fast" else 80)


CLEAN = {
    "constant": np.full((20, 20), 3.0),
    "square": np.pad(np.ones((30, 30)), 20),
    "square wave": np.arange(1000) // 10 % 2,
    "labels": np.kron(np.arange(64).reshape(8, 8) * 7 % 5, np.ones((9, 9))),
    "pulses": np.arange(1000) % 50 == 0,
    "stairs": np.repeat(np.arange(10), 50),
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_shapes_come_back_unchanged(name):
    fit = sw.fit(CLEAN[name])
    assert np.array_equal(fit.estimate, CLEAN[name])
    assert str(fit.noise) == "No noise."


@pytest.mark.parametrize("method", ["auto", TEXTBOOK])
@pytest.mark.parametrize("noise", ["auto", "white", 0.1])
def test_one_missing_sample_harms_no_neighbour(method, noise, wave, rng):
    y = wave(1024) + 0.1 * rng.standard_normal(1024)
    masked = np.ma.masked_array(y, np.arange(1024) == 500)
    estimate = sw.denoise(masked.filled(np.nan), method, noise=noise)
    assert np.flatnonzero(np.isnan(estimate)).tolist() == [500]
    assert np.nanmax(np.abs(estimate - sw.denoise(y, method, noise=noise))[480:520]) < 0.04
    assert np.array_equal(np.ma.filled(sw.denoise(masked, method, noise=noise), np.nan), estimate, equal_nan=True)


@pytest.mark.parametrize("shape", SHAPES)
def test_many_missing_samples_can_be_filled(shape, wave, rng, error):
    x, holes = wave(*shape), rng.random(shape) < 0.3
    holes[10:30] = True
    fit = sw.fit(np.where(holes, np.nan, x + rng.standard_normal(shape)), "fast", missing="fill")
    assert fit.noise.sigma == pytest.approx(1, rel=0.08)
    assert error(fit.estimate[~holes], x[~holes]) < 0.08
    assert np.mean((fit.estimate - x)[holes] ** 2) < 0.6
    assert f"{holes.sum():,} missing samples were filled in" in fit.summary()


def test_a_gappy_row_of_a_large_batch_keeps_its_level(wave, rng):
    y = wave(2000) + rng.standard_normal((30, 2000))
    y[7, rng.random(2000) < 0.3] = np.nan
    assert sw.fit(y, TEXTBOOK, axes=-1).noise.sigma == pytest.approx(1, rel=0.2)


def test_an_item_with_no_sample_is_not_invented(wave, rng):
    y = wave(300) + rng.standard_normal((6, 300))
    y[2] = np.nan
    assert np.isnan(sw.denoise(y, "fast", axes=-1, missing="fill")).mean(1).tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("shape", SHAPES)
def test_outliers_stay_unless_removed(shape, wave, rng, error):
    x, spikes = wave(*shape), np.zeros(shape, bool)
    spikes.flat[37::397] = True
    y = x + 0.3 * rng.standard_normal(shape) + 20 * spikes
    fit, near = sw.fit(y, "fast"), binary_dilation(spikes, iterations=2) & ~spikes
    assert fit.noise.sigma == pytest.approx(0.3, rel=0.06)
    assert np.array_equal(fit.estimate[spikes], y[spikes])
    assert error(fit.estimate[near], x[near]) < 0.02
    assert f"{spikes.sum()} outliers were kept" in fit.summary()
    for method, noise in (("fast", "auto"), (TEXTBOOK, 0.3)):
        assert error(sw.denoise(y, method, noise=noise, outliers="remove")[spikes], x[spikes]) < 0.1


def test_narrow_peaks_and_thin_lines_are_not_outliers(rng):
    peak = 50 * np.exp(-(((np.arange(1000) - 500) / 1.5) ** 2))
    assert sw.denoise(peak + rng.standard_normal(1000), "fast", outliers="remove")[500] > 45
    line = 50 * np.eye(64) + rng.standard_normal((64, 64))
    assert np.diag(sw.denoise(line, "fast", outliers="remove"))[3:-3].min() > 40


def test_a_busy_signal_is_not_searched_for_outliers(rng):
    tones = 3 * np.sin(np.outer(rng.uniform(0, 3, 40), np.arange(4096)) + rng.uniform(0, 7, (40, 1))).sum(0)
    y = tones + rng.standard_normal(4096)
    assert sw.fit(y, noise=1.0).outcome.outliers == 0


def test_complex_data_turns_with_its_phase(rng):
    noise = gaussian_filter(rng.standard_normal((2, 4096)), (0, 1))
    z = 5 * np.exp((0.01j - 0.0005) * np.arange(4096)) + noise[0] + 1j * noise[1]
    z[77] = np.nan
    fit = sw.fit(z, TEXTBOOK)
    assert fit.noise.kinds == ("correlated",)
    np.testing.assert_allclose(sw.denoise(z * np.exp(1j), TEXTBOOK), fit.estimate * np.exp(1j), atol=1e-6)


@pytest.mark.parametrize("kind", ["correlated", "varying", "poisson", "quantized"])
@pytest.mark.parametrize("scale", [2.0**-990, 2.0**980])
def test_units_do_not_matter(kind, scale, wave, rng):
    x, z = wave(4096), rng.standard_normal(4096)
    y = {
        "correlated": x + gaussian_filter(z, 1),
        "varying": x + np.linspace(0.2, 1, 4096) * z,
        "poisson": 2.5 * rng.poisson(9 * x),
        "quantized": np.round(x + 0.2 * z),
    }[kind]
    np.testing.assert_allclose(sw.denoise(y * scale, TEXTBOOK) / scale, sw.denoise(y, TEXTBOOK), atol=1e-6)


@given(
    shape=st.one_of(st.tuples(st.integers(1, 700)), st.tuples(st.integers(5, 60), st.integers(5, 60))),
    noise=st.sampled_from(["auto", "correlated", "poisson", "varying", "quantized", ("poisson", "varying")]),
    share=st.sampled_from([0, 0.1, 0.9]),
    seed=st.integers(0, 99),
)
def test_just_the_missing_samples_are_missing(shape, noise, share, seed):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(shape) < share, np.nan, rng.poisson(rng.choice([0.05, 3, 200]), shape)).astype(np.float32)
    y.flat[0] = 1
    y.setflags(write=False)
    estimate = sw.denoise(y, TEXTBOOK, noise=noise, outliers="remove")
    assert estimate.dtype == np.float32
    assert np.array_equal(np.isfinite(estimate), np.isfinite(y))
