import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from shrinkwave.noise.white.spectrogram import signal_level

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


def level(signal):
    return signal_level(np.asarray(signal)[None, None])[0, 0]


@pytest.mark.parametrize(("length", "tolerance"), [(8, 0.15), (30, 0.1), (150, 0.03), (1000, 0.02), (50_000, 0.02)])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_pure_noise_has_no_bias(rng, length, tolerance, imaginary):
    parts = rng.standard_normal((2, min(500, 100_000 // length), 1, length))
    assert signal_level(3 * (parts[0] + imaginary * parts[1])).mean() == pytest.approx(3, rel=tolerance)


@pytest.mark.parametrize("name", HARD)
def test_signals_that_fool_the_median(rng, name):
    assert level(HARD[name] + rng.standard_normal(4096)) == pytest.approx(1, rel=0.12)


def test_a_random_walk_is_not_its_own_noise(rng):
    assert level(np.cumsum(rng.standard_normal(4096))) < 0.25


@pytest.mark.parametrize("size", [3, 30])
def test_a_pink_signal_is_not_its_own_noise(rng, size):
    spectra = rng.standard_normal((10, 1, 2 * 2049)).view(complex) / np.sqrt(np.arange(1, 2050))
    pink = np.fft.irfft(spectra)
    assert np.median(signal_level(size * pink / pink.std() + rng.standard_normal(pink.shape))) < 1.1


def test_the_curvature_of_eight_samples_is_not_noise(rng):
    assert np.median(signal_level(40 * np.sin(0.75 * np.arange(8)) + rng.standard_normal((200, 1, 8)))) < 1


def test_a_few_steps_are_not_a_random_walk(rng):
    blocks = 3.5 * pywt.data.demo_signal("Blocks", 512)
    assert signal_level(blocks + rng.standard_normal((100, 1, 512))).min() > 0.75


def test_the_well_log(rng, data):
    sonic = np.genfromtxt(data / "signals/clean_welllog_f03.csv", delimiter=",", skip_header=1)[:4096, 1]
    assert level(7 * sonic / sonic.std() + rng.standard_normal(4096)) == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize(
    "signal", [[3.0], [1.0, 2.0], np.ones(50), np.repeat(RANDOM.standard_normal(50), 7), HARD["pulses"]]
)
def test_clean_steps_and_pulses_have_none(signal):
    assert level(signal) == 0


@pytest.mark.parametrize("length", [2000, 1_000_000])
def test_a_noisy_object_on_a_flat_background(rng, length):
    signal = np.zeros(length)
    signal[700:1200] = 9 + rng.standard_normal(500)
    assert level(signal) == pytest.approx(1, rel=0.15)


@given(st.integers(3, 600), st.integers(-300, 300), st.floats(0, 6))
def test_it_follows_units_and_ignores_phase(length, exponent, angle):
    signal = np.random.default_rng(length).standard_normal(2 * length).view(complex)
    assert level(signal * np.exp(1j * angle) * 10.0**exponent) / 10.0**exponent == pytest.approx(level(signal))


def test_rows_are_independent(rng):
    stack = rng.standard_normal((3, 2, 700)) * np.arange(1, 7).reshape(3, 2, 1)
    stack[1, 0, 200:] = 0
    np.testing.assert_allclose(signal_level(stack), [[level(signal) for signal in item] for item in stack])


def test_a_thousand_samples_show_the_floor_between_the_lines_of_a_pattern(rng):
    assert level(HARD["repeating pattern"][:1024] + rng.standard_normal(1024)) < 1.5
