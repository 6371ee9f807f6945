import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import get_sample_data
from scipy.signal import butter, lfilter

from shrinkwave.noise.network import WEIGHTS
from shrinkwave.noise.signal_features import CENTRES, SHARES
from shrinkwave.noise.signal_spectrum import signal_spectrum
from shrinkwave.noise.spectra import autocorrelation, faded

STEPS = np.arange(4096)
RANDOM = np.random.default_rng(1)
HARD = {
    "chirp through every frequency": 20 * np.sin(np.pi * STEPS**2 / 8192),
    "tone at the finest scale": 50 * (-1.0) ** STEPS,
    "huge slow wave": 1e7 * np.sin(STEPS / 50),
    "pulses": 100.0 * (STEPS % 97 == 0),
    "dense steps": 40 * (np.cumsum(RANDOM.random(4096) < 0.15) % 2),
    "repeating pattern": 30 * np.resize(RANDOM.standard_normal(50), 4096),
    "random walk": 0.5 * np.cumsum(RANDOM.standard_normal(4096)),
}
FILTERS = {
    "autoregressive": ([1], [1, -0.7]),
    "low-passed": butter(4, 0.2),
    "averaged": (np.ones(4), [1]),
    "blue": ([1, -0.9], [1]),
}


def levels(rows):
    return signal_spectrum(np.asarray(rows), pooled=False, white=True).sigma


def level(signal):
    return levels([signal])[0]


def spectrum(signal):
    return signal_spectrum(np.asarray(signal)[None], pooled=True)


def coloured(rng, name, *shape):
    """Noise of variance 1, and the correlation of its neighbours."""
    taps = lfilter(*FILTERS[name], np.eye(1, 200)[0])
    taps /= np.linalg.norm(taps)
    return lfilter(taps, 1, rng.standard_normal((*shape[:-1], shape[-1] + 200)))[..., 200:], taps[1:] @ taps[:-1]


def neighbours(correlation):
    return correlation[..., correlation.shape[-1] // 2 + 1]


@pytest.mark.parametrize(("length", "tolerance"), [(150, 0.03), (1000, 0.02), (50_000, 0.02)])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_pure_noise_has_no_bias(rng, length, tolerance, imaginary):
    parts = rng.standard_normal((2, min(500, 100_000 // length), length))
    assert levels(3 * (parts[0] + imaginary * parts[1])).mean() == pytest.approx(3, rel=tolerance)


@pytest.mark.parametrize(("length", "least"), [(8, 0.5), (30, 0.8)])
def test_a_few_samples_of_noise_could_be_signal_and_are_read_low(rng, length, least):
    assert least < levels(rng.standard_normal((500, length))).mean() < 1


@pytest.mark.parametrize("name", HARD)
def test_signals_that_fool_the_median(rng, name):
    assert level(HARD[name] + rng.standard_normal(4096)) == pytest.approx(1, rel=0.12)


def test_a_random_walk_is_not_its_own_noise(rng):
    walk = np.cumsum(rng.standard_normal(4096))
    assert level(walk) < 0.25
    assert spectrum(walk).sigma < 0.25


@pytest.mark.parametrize("size", [3, 30])
def test_a_pink_signal_is_not_its_own_noise(rng, size):
    pink = np.fft.irfft(rng.standard_normal((10, 2 * 2049)).view(complex) / np.sqrt(np.arange(1, 2050)))
    assert np.median(levels(size * pink / pink.std() + rng.standard_normal(pink.shape))) < max(1.1, size / 10)


def test_the_curvature_of_eight_samples_is_not_noise(rng):
    assert np.median(levels(40 * np.sin(0.75 * np.arange(8)) + rng.standard_normal((200, 8)))) < 1


def test_a_few_steps_are_not_a_random_walk(rng):
    assert levels(3.5 * pywt.data.demo_signal("Blocks", 512) + rng.standard_normal((100, 512))).min() > 0.75


def test_the_well_log(rng, data):
    sonic = np.genfromtxt(data / "signals/clean_welllog_f03.csv", delimiter=",", skip_header=1)[:4096, 1]
    assert level(7 * sonic / sonic.std() + rng.standard_normal(4096)) == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize(
    "signal",
    [
        [3.0],
        [1.0, 2.0],
        np.ones(50),
        np.zeros(50, complex),
        np.zeros(50_000),
        np.repeat(RANDOM.standard_normal(50), 7),
        HARD["pulses"] * RANDOM.random(4096),
    ],
)
def test_clean_steps_and_pulses_have_none(signal):
    assert level(signal) == 0
    assert spectrum(signal).sigma == 0


@pytest.mark.parametrize("name", ["Doppler", "HeaviSine", "Bumps", "Piece-Regular"])
def test_clean_curves_have_next_to_none(name):
    clean = pywt.data.demo_signal(name, 2048)
    assert spectrum(clean).sigma < 1e-3 * clean.std()


@pytest.mark.parametrize("length", [2000, 1_000_000])
def test_a_noisy_object_on_a_flat_background(rng, length):
    signal = np.zeros(length)
    signal[700:1200] = 9 + rng.standard_normal(500)
    assert level(signal) == pytest.approx(1, rel=0.15)


@given(st.integers(3, 600), st.integers(-300, 300), st.floats(0, 6))
def test_it_follows_units_and_ignores_phase(length, exponent, angle):
    signal = np.random.default_rng(length).standard_normal(2 * length).view(complex)
    changed = signal * np.exp(1j * angle) * 10.0**exponent
    assert level(changed) / 10.0**exponent == pytest.approx(level(signal), rel=1e-5)


@given(st.integers(3, 3000))
def test_it_ignores_direction_sign_and_offset(length):
    signal = coloured(np.random.default_rng(length), "autoregressive", length)[0] + HARD["random walk"][:length]
    assert spectrum(100 - signal[::-1]).sigma == pytest.approx(spectrum(signal).sigma, rel=1e-4)


def test_rows_are_independent(rng):
    rows = rng.standard_normal((6, 700)) * np.arange(1, 7)[:, None]
    rows[2, 200:] = 0
    np.testing.assert_allclose(levels(rows), [level(row) for row in rows], rtol=1e-5)


def test_a_thousand_samples_show_the_floor_between_the_lines_of_a_pattern(rng):
    assert level(HARD["repeating pattern"][:1024] + rng.standard_normal(1024)) < 1.5


@pytest.mark.parametrize("length", [4096, 200_000])
@pytest.mark.parametrize("name", FILTERS)
def test_filtered_noise_is_measured(rng, wave, name, length):
    noise, expected = coloured(rng, name, length)
    found = spectrum(2 * wave(length) + 2 * noise)
    assert found.sigma == pytest.approx(2, rel=0.1)
    assert neighbours(found.correlation) == pytest.approx(expected, abs=0.06)


def test_noise_between_huge_transients_is_measured(rng):
    transients = lfilter([400], [1, -0.9], np.isin(np.arange(10_000), [200, 4200]))
    found = [spectrum(transients + noise).sigma for noise in coloured(rng, "low-passed", 6, 10_000)[0]]
    assert np.ravel(found) == pytest.approx(1, rel=0.2)


def test_an_ambiguous_record_is_doubted_and_loses_less(rng):
    noise = lfilter([0.3], [1, -0.9], rng.standard_normal((40, 300)))
    doubted = [found.sigma for found in map(spectrum, noise) if found.doubt]
    assert len(doubted) >= 10
    assert np.median(doubted) < 0.7 * noise.std()


def test_white_noise_is_called_white(rng, wave):
    found = signal_spectrum(wave(1000) + rng.standard_normal((100, 1000)), pooled=False)
    assert found.correlation is None or np.count_nonzero(neighbours(found.correlation)) <= 3
    assert found.doubt is None


def test_each_row_may_have_its_own_colour(rng, wave):
    rows = wave(3000) + np.array([rng.standard_normal(3000), *(coloured(rng, name, 3000)[0] for name in FILTERS)])
    found = signal_spectrum(np.vstack([rows, np.zeros(3000)]), pooled=False)
    assert [np.count_nonzero(each) == 1 for each in found.correlation] == [True, False, False, False, False, True]
    assert found.sigma == pytest.approx([1, 1, 1, 1, 1, 0], rel=0.2)


def test_short_rows_show_their_colour_together(rng, wave):
    noise, expected = coloured(rng, "autoregressive", 200, 250)
    sizes = np.geomspace(1e-3, 1e3, 200)
    found = signal_spectrum(sizes[:, None] * (wave(250) + noise), pooled=True)
    assert neighbours(found.correlation) == pytest.approx(expected, abs=0.1)
    assert np.quantile(found.sigma / sizes, [0.1, 0.9]) == pytest.approx(1, rel=0.3)


def test_a_long_memory_is_kept():
    correlation = autocorrelation(-np.log(CENTRES[None] + 0.002), CENTRES, 50_000)[0]
    power = np.abs(np.fft.rfft(correlation, 4096))
    assert power[16] / power[1600] == pytest.approx((1600 / 4096 + 0.002) / (16 / 4096 + 0.002), rel=0.2)


def test_a_spectrum_fades_into_white_without_a_jump():
    tilts = np.linspace(0, 3, 3001)
    spans = np.ptp(faded(tilts[:, None] * CENTRES, SHARES), axis=1)
    assert not spans[:400].any()
    assert np.diff(spans).max() < 0.003
    assert spans[-1] == pytest.approx(3 * np.ptp(CENTRES), rel=0.01)


def test_the_weights_are_small():
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 1_000_000


def test_the_equal_neighbours_of_a_rounded_recording_do_not_hide_its_noise():
    potential = np.fromfile(get_sample_data("membrane.dat", asfileobj=False), np.float32)
    baseline = potential[:900].std()
    assert signal_spectrum(potential[None], pooled=True).sigma == pytest.approx(baseline, rel=0.3)
