import tracemalloc

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks, lfilter

import shrinkwave as sw
from shrinkwave.methods.signals import AUTO, FAST
from shrinkwave.methods.signals.method import tiling
from shrinkwave.methods.signals.repeats import Repeats
from shrinkwave.methods.signals.smoothing import smooth
from shrinkwave.noise.field import NoiseField

STEPS = np.arange(2048)
WAVE_AND_STEP = 5 * np.sin(STEPS / 60) + 8 * (STEPS > 900)
both = pytest.mark.parametrize("method", [AUTO, FAST], ids=repr)


def apply(method, signals, level=1.0, correlation=None):
    signals = np.asarray(signals)
    noise = NoiseField(np.reshape(level, (1, 1, -1)), correlation)
    return method.apply(signals.reshape(-1, 1, signals.shape[-1]), noise).estimate.reshape(signals.shape)


def error(estimate, truth):
    return np.mean(np.abs(estimate - truth) ** 2)


def scaled(signal, size):
    return size * (signal - signal.mean()) / signal.std()


@pytest.mark.parametrize(
    ("name", "auto", "fast"),
    [("Blocks", 0.016, 0.035), ("Bumps", 0.11, 0.14), ("Doppler", 0.06, 0.09), ("LinChirp", 0.13, 0.2)],
)
def test_accuracy_with_the_noise_unknown(rng, name, auto, fast):
    truth = scaled(pywt.data.demo_signal(name, 2048), 7)
    noisy = truth + rng.standard_normal((3, 2048))
    assert error(sw.denoise(noisy, noise="white", axes=-1), truth) < auto
    assert error(sw.denoise(noisy, "fast", noise="white", axes=-1), truth) < fast


@pytest.mark.parametrize("shape", [lambda u: np.exp(-(u**2) / 2), lambda u: 1 / (1 + u**2)], ids=["Gauss", "Lorentz"])
@pytest.mark.parametrize("width", [3, 8])
def test_peaks_of_ten_sigma_keep_height_and_area(rng, shape, width):
    centres = np.arange(200, 2000, 400)
    truth = 10 * sum(shape((STEPS - centre) / (width * rng.uniform(0.8, 1.25))) for centre in centres)
    estimate = apply(AUTO, truth + rng.standard_normal((24, 2048))).mean(axis=0)
    around = centres[:, None] + np.arange(-int(3 * width), int(3 * width) + 1)
    assert estimate[centres].sum() == pytest.approx(truth[centres].sum(), rel=0.03)
    assert estimate[around].sum() == pytest.approx(truth[around].sum(), rel=0.03)


@both
def test_r_waves_keep_height_and_area(rng, data, method):
    ecg = np.loadtxt(data / "signals/clean_ecg_mitbih100.csv", delimiter=",", skiprows=1)[:8000, 1]
    ecg -= np.median(ecg)
    beats = find_peaks(ecg, 0.6, distance=100)[0]
    truth = 10 * ecg / ecg[beats].min()
    estimate, around = apply(method, truth + rng.standard_normal(8000)), beats[:, None] + np.arange(-5, 6)
    assert estimate[beats].sum() == pytest.approx(truth[beats].sum(), rel=0.03)
    assert estimate[around].sum() == pytest.approx(truth[around].sum(), rel=0.03)


@both
def test_pure_noise_comes_back_flat(rng, method):
    assert error(apply(method, rng.standard_normal((4, 2048))), 0) < 0.004


@pytest.mark.parametrize("name", ["Blocks", "Bumps", "Doppler", "HeaviSine", "Piece-Regular"])
def test_a_clean_signal_is_nearly_unchanged(name):
    clean = pywt.data.demo_signal(name, 2048)
    assert np.abs(sw.denoise(clean, noise="white") - clean).max() < 1e-3 * np.ptp(clean)


RANDOM = np.random.default_rng(2)
STRUCTURED = {
    "random walk": np.cumsum(RANDOM.standard_normal(2048)),
    "alternating": (-1.0) ** STEPS,
    "sawtooth": STEPS / 37.3 % 1,
    "telegraph": np.cumsum(RANDOM.random(2048) < 0.15) % 2,
    "spikes": RANDOM.standard_normal(2048) * (RANDOM.random(2048) < 0.05),
    "bursts of noise": RANDOM.standard_normal(2048) * (STEPS % 800 < 200),
    "many tones": np.sin(np.outer(STEPS, RANDOM.uniform(0, np.pi, 20))).sum(axis=1),
    "Riemann": pywt.data.demo_signal("Riemann", 2048),
    "MishMash": pywt.data.demo_signal("MishMash", 2048),
}


@pytest.mark.parametrize("name", STRUCTURED)
def test_never_further_from_the_truth_than_the_input(rng, name):
    truths = np.array([scaled(STRUCTURED[name], size) for size in (1, 5, 30, 300)])
    noisy = truths + rng.standard_normal(truths.shape)
    for estimate, signal, truth in zip(sw.denoise(noisy, noise="white", axes=-1), noisy, truths, strict=True):
        assert error(estimate, truth) <= 1.001 * error(signal, truth)


@pytest.mark.parametrize(("length", "most"), [(8, 0.7), (16, 0.45), (50, 0.2), (300, 0.05)])
def test_short_signals(rng, length, most):
    truth = 6 * np.sin(np.linspace(0, 2, length))
    assert error(sw.denoise(truth + rng.standard_normal((40, length)), noise="white", axes=-1), truth) < most


@both
def test_a_ramp_does_not_ring_at_its_ends(rng, method):
    ramp = np.linspace(0, 10, 1024)
    assert np.abs(apply(method, ramp + 0.1 * rng.standard_normal(1024), 0.1) - ramp)[[0, -1]].max() < 0.1


@given(st.integers(1, 400), st.sampled_from([AUTO, FAST]), st.integers(-300, 300), st.floats(-1e3, 1e3))
def test_the_result_follows_units_sign_and_offset(length, method, exponent, offset):
    noisy, unit = WAVE_AND_STEP[-length:] + np.random.default_rng(length).standard_normal(length), 10.0**exponent
    moved = apply(method, -unit * (noisy + offset), unit)
    np.testing.assert_allclose(-moved / unit - offset, apply(method, noisy), atol=1e-3)


@both
def test_a_huge_signal_or_glitch_harms_nothing(rng, method):
    truth = 1e9 * (STEPS > 700) + WAVE_AND_STEP
    truth[1500] = 1e300
    assert error(apply(method, truth + rng.standard_normal(2048)), truth) < 0.1


@both
def test_complex_data_turns_with_its_phase(rng, method):
    decay = 5 * np.exp(-STEPS / 700 + 0.3j * STEPS)
    noisy = decay + rng.standard_normal(4096).view(complex)
    estimate = apply(method, noisy)
    np.testing.assert_allclose(apply(method, noisy * np.exp(2j)), estimate * np.exp(2j), atol=1e-5)
    assert error(estimate, decay) < error(apply(method, noisy.real) + 1j * apply(method, noisy.imag), decay)


@both
@pytest.mark.parametrize("length", [2048, 20_000])
def test_correlated_noise_is_removed_when_it_is_known(rng, method, length):
    truth = np.resize(np.repeat(rng.uniform(-9, 9, 8), 256), length)
    noisy = truth + lfilter([0.6], [1, -0.8], rng.standard_normal(length))
    told = apply(method, noisy, correlation=0.8 ** np.abs(np.arange(-40, 41)))
    assert error(told, truth) < 0.3 * error(apply(method, noisy), truth)


@both
@pytest.mark.parametrize("length", [2048, 20_000])
def test_a_varying_level_is_followed(rng, method, length):
    truth, level = np.resize(WAVE_AND_STEP, length), np.geomspace(0.02, 2, length)
    misses = (apply(method, truth + level * rng.standard_normal(length), level) - truth) / level
    assert max(np.mean(part**2) for part in np.array_split(misses, 4)) < 0.3


@both
@pytest.mark.parametrize("length", [2048, 20_000])
def test_samples_with_huge_error_bars_harm_no_neighbour(rng, method, length):
    truth, noise = np.resize(WAVE_AND_STEP, length), rng.standard_normal(length)
    level = np.where(rng.random(length) < 0.03, 1e3, 1.0)
    uneven, even = apply(method, truth + level * noise, level), apply(method, truth + noise)
    assert error(uneven[level == 1], truth[level == 1]) < 1.5 * error(even, truth)


@both
def test_a_long_memory_of_the_noise_is_used(rng, method):
    spectrum = 1 / (np.fft.rfftfreq(1 << 16) + 2e-4)
    lags = np.fft.irfft(spectrum)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(1 << 16)) * np.sqrt(spectrum / lags[0]))[:30_000]
    truth = np.sin(np.arange(30_000)) * (np.arange(30_000) % 5000 < 2000)

    def told(reach):
        correlation = lags[np.arange(-reach, reach + 1)] / lags[0] * np.bartlett(2 * reach + 1)
        return error(apply(method, truth + noise, correlation=correlation), truth)

    assert told(8000) < 0.5 * told(32)


@both
def test_blocks_leave_no_seam(rng, method):
    truth = 30 * np.sin(np.arange(50_021) / 40)  # steep, so that the end of a block would show
    misses = apply(method, truth + rng.standard_normal(50_021)) - truth
    blocks = [tile.window[1] for tile in tiling((1, 50_021)).tiles()]
    edges = np.array([block.start for block in blocks[1:]] + [block.stop for block in blocks[:-1]])
    around, inside = misses[edges[:, None] + np.arange(-8, 8)], misses[1000:-1000]
    assert np.mean(around**2) < 2.5 * np.mean(inside**2)
    assert np.abs(np.diff(around)).max() < np.quantile(np.abs(np.diff(inside)), 0.9995)


def test_blocks_share_their_trend(rng):
    noise = rng.standard_normal(160_000)
    assert error(apply(FAST, noise).reshape(-1, 500).mean(1), 0) < 0.7 * error(
        apply(FAST, noise.reshape(10, -1)).reshape(-1, 500).mean(1), 0
    )


def test_blocks_add_up_to_a_rough_signal(rng):
    rough = 100 * rng.standard_normal(40_000)
    assert np.abs(apply(FAST, rough) - rough).max() < 3


def test_a_long_record_needs_little_memory(rng):
    record = rng.standard_normal(1_500_000)
    sw.denoise(record[:40_000], "fast", noise=1.0)
    tracemalloc.start()
    sw.denoise(record, "fast", noise=1.0, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * record.nbytes


def test_a_batch_is_its_signals_for_any_workers(rng):
    batch = WAVE_AND_STEP + rng.standard_normal((20, 2048))
    serial = sw.denoise(batch, noise=1.0, axes=-1, workers=1)
    np.testing.assert_array_equal(sw.denoise(batch, noise=1.0, axes=-1, workers=3), serial)
    np.testing.assert_allclose(sw.denoise(batch[7], noise=1.0), serial[7], atol=1e-3)


@pytest.mark.parametrize(
    ("truth", "frame"),
    [
        (np.repeat([0.0, 7, -2, 5, 9, 1, 4, -3], 256), "haar"),
        (3 * np.sin(STEPS**2 / 2000), "Fourier"),
        (STEPS**2 / 1e5, "polynomial"),
    ],
)
def test_the_fit_names_the_frame_that_suits(rng, truth, frame):
    weights = sw.fit(truth + rng.standard_normal(2048), noise=1.0).weights
    assert sum(weights.values()) == pytest.approx(1, abs=1e-4)
    assert frame in max(weights, key=weights.get)


def test_irregular_repeats_are_pooled(rng):
    truth = np.zeros(4096)
    beat = 4 * rng.standard_normal(40)
    for start in np.cumsum(rng.integers(90, 170, 23)):
        truth[start : start + 40] = beat
    fit = sw.fit(truth + rng.standard_normal(4096), noise=1.0)
    assert fit.weights["repeats"] > 0.3
    assert error(fit.estimate, truth) < 0.6 * error(apply(FAST, fit.estimate + fit.residual), truth)


def test_matches_are_the_copies_of_a_pattern(rng):
    starts = Repeats(64, 32, 8, 2048).find_matches(np.resize(rng.standard_normal(150), (1, 1500)))[:, 0].T
    assert not ((starts - starts[:, :1]) % 150).any()
    assert all(len(set(group)) == 8 for group in starts)


def test_smoothing_is_a_triangle_and_keeps_a_constant():
    np.testing.assert_allclose(smooth(np.eye(41)[20].copy(), 1, 4)[12:29], np.bartlett(17) / 8, atol=1e-15)
    np.testing.assert_allclose(smooth(np.ones((2, 7)), 1, 64), 1)
