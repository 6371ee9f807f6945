import numpy as np
import pytest

from shrinkwave.repair.hum import remove_hum, steady_tones


def mains(seconds, frequency=50.12):
    """Four harmonics whose phase and height wander. Their variance is about 5."""
    phase = 2 * np.pi * frequency * seconds + 0.5 * np.sin(0.7 * seconds)
    tones = sum(height * np.sin(order * (phase + 1)) for order, height in [(1, 3), (2, 0.5), (3, 1), (7, 0.4)])
    return (1 + 0.2 * np.sin(seconds / 2)) * tones


def record(rng, count):
    """A large drift, steps and pulses under unit noise."""
    steps = np.arange(count)
    return 300 * np.sin(steps / 900) + 10 * (steps // 1500) + 20 * (steps % 411 < 3) + rng.standard_normal(count)


def miss(values, seconds, hum, frequency=50):
    return np.nanmean(np.abs(remove_hum((values + hum)[None], seconds, frequency)[0] - hum + 0 * values) ** 2)


@pytest.mark.parametrize("rate", [128, 360, 1000, 5000])
def test_wandering_harmonics_are_found_even_at_their_aliases(rng, rate):
    seconds = np.arange(8000) / rate
    assert miss(record(rng, 8000), seconds, mains(seconds)) < 0.04


def test_uneven_times_blanks_and_a_long_pause(rng):
    seconds = np.cumsum(rng.exponential(1e-3, 10_000))
    seconds[6000:] += 1e6
    values = np.where(rng.random(10_000) < 0.2, np.nan, record(rng, 10_000))
    assert miss(values, seconds, mains(seconds, 60), 60) < 0.1
    assert not remove_hum(values[None] + mains(seconds), seconds, 50)[0, np.isnan(values)].any()


def test_hum_far_above_the_noise(rng):
    seconds = np.arange(10_000) / 1000
    assert miss(record(rng, 10_000), seconds, 100 * mains(seconds)) < 0.2


def test_a_buzz_without_its_fundamental(rng):
    seconds = np.arange(10_000) / 1000
    assert miss(record(rng, 10_000), seconds, mains(seconds, 99.8)) < 0.04


@pytest.mark.parametrize("rate", [30, 50, 250, 1000, 20_000])
def test_little_is_taken_where_there_is_no_hum(rng, rate):
    assert miss(record(rng, 8000), np.arange(8000) / rate, 0) < 0.005


def test_rows_are_independent_and_follow_their_units(rng):
    seconds = np.arange(3000) / 500
    first, second = record(rng, 3000) + mains(seconds), record(rng, 3000) - 2 * mains(seconds)
    found = remove_hum(np.array([first, 1e-200 * first, second]), seconds, 50)
    np.testing.assert_allclose(found[1] * 1e200, found[0], atol=1e-4)
    np.testing.assert_allclose(remove_hum((first + 1j * second)[None], seconds, 50)[0], found[0] + 1j * found[2])


@pytest.mark.parametrize("row", [np.ones(500), np.full(500, np.nan), np.arange(5.0), np.arange(500.0)])
def test_rows_that_cannot_hum(row):
    assert np.abs(remove_hum(row[None], np.arange(len(row)) / 1000, 50)).max() < 1e-2


def test_steady_tones_are_named_clearest_first(rng):
    steps = np.arange(20_000)
    row = 300 * np.sin(steps / 900) + rng.standard_normal(20_000)
    row += 0.5 * np.sin(2 * np.pi * 0.0123 * steps) + 2 * np.sin(2 * np.pi * 0.31 * steps)
    row[rng.random(20_000) < 0.02] = np.nan
    assert steady_tones(row[None]) == pytest.approx([0.31, 0.0123], abs=3e-5)


def test_noise_sweeps_and_brief_tones_are_not_steady(rng):
    steps = np.arange(20_000)
    for clean in (0, np.sin(steps**2 / 20_000), 5 * np.sin(steps) * (steps < 4000)):
        assert not len(steady_tones((clean + rng.standard_normal(20_000))[None]))
