"""Samples are denoised where they were taken."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import shrinkwave as sw


def curve(t):
    return 10 * np.sin(t / 8) + 6 * (t > 400)


def error(estimate, truth):
    return np.nanmean((estimate - truth) ** 2)


@pytest.fixture
def times(rng):
    return np.cumsum(rng.exponential(size=900))


def test_uneven_samples_gain_from_their_positions(times, rng):
    y = rng.normal(curve(times))
    fit = sw.fit(y, "fast", x=times)
    assert fit.sigma == pytest.approx(1, rel=0.12)
    assert error(fit.estimate, curve(times)) < min(0.2, error(sw.denoise(y, "fast"), curve(times)) / 2)
    between = np.linspace(10, 350, 77)
    assert error(fit.at(between), curve(between)) < 0.25
    assert_allclose(fit.at(times), fit.estimate)
    assert np.isnan(fit.at(-500.0))


def test_order_units_and_containers_do_not_matter(times, rng):
    y, order = rng.normal(curve(times)), rng.permutation(len(times))
    expected = sw.denoise(y, "fast", x=times)
    dates = pd.Timestamp("2024-03-30", tz="UTC") + pd.to_timedelta(1000 * times, "s")
    assert_array_equal(sw.denoise(y[order], "fast", x=times[order]), expected[order])
    for data, x in [
        (y, dates),
        (pd.Series(y, times), None),
        (pd.Series(y, dates.tz_convert("Europe/Paris")), None),
        (xr.DataArray(y, {"t": times}), None),
    ]:
        assert_allclose(sw.denoise(data, "fast", x=x), expected, atol=0.02)
    assert_array_equal(sw.denoise(pd.DataFrame({"t": times, "y": y}), "fast", x="t"), np.c_[times, expected])


@pytest.mark.parametrize(
    "x", [0.25, np.arange(900) / 7, -np.arange(900), np.geomspace(1, 1e3, 900), np.round(np.arange(900) / 360, 3)]
)
def test_even_spacing_changes_nothing(x, rng):
    y = rng.normal(curve(np.arange(900)))
    assert_array_equal(sw.denoise(y, "fast", x=x), sw.denoise(y, "fast"))


def test_a_light_curve_is_folded(rng):
    nights = np.cumsum(rng.uniform(0.8, 1.2, 800))
    truth = -4 * np.exp(-(((nights % 0.937 - 0.5) / 0.04) ** 2))
    assert error(sw.denoise(rng.normal(truth, 0.5), "fast", x=nights % 0.937), truth) < 0.02


def test_tied_samples_get_one_value(rng):
    doses = rng.permutation(np.repeat(np.arange(40.0), 10))
    estimate = sw.denoise(rng.normal(curve(doses)), "fast", x=doses)
    assert np.ptp(estimate[doses == 7]) == 0
    assert error(estimate, curve(doses)) < 0.1


def test_a_long_gap_cuts_the_record_at_no_cost(rng):
    x, y = np.r_[0:500, 1e12 + np.arange(400)], rng.normal(curve(np.arange(900)))
    fit = sw.fit(y, "fast", x=x, noise=1.0)
    assert_array_equal(
        fit.estimate, np.r_[sw.denoise(y[:500], "fast", noise=1.0), sw.denoise(y[500:], "fast", noise=1.0)]
    )
    assert "before sample 501" in fit.summary()


def test_an_index_that_sweeps_is_not_folded(rng):
    volts, truth = np.tile(np.linspace(0, 1, 300), 2), np.repeat([0.0, 9.0], 300)
    assert error(sw.denoise(pd.Series(rng.normal(truth), volts), "fast"), truth) < 0.05


@pytest.mark.parametrize("kept", [0.7, 0.25, 0.1, "every fourth"])
def test_blanks_are_not_taken_for_data(kept, rng):
    t = np.arange(4000)
    there = t % 4 == 0 if kept == "every fourth" else rng.random(4000) < kept
    fit = sw.fit(np.where(there, rng.normal(curve(t / 4)), np.nan), "fast")
    assert_array_equal(np.isfinite(fit.estimate), there)
    assert fit.sigma == pytest.approx(1, rel=0.2)
    assert error(fit.estimate, curve(t / 4)) < 0.4


@given(st.integers(1, 120), st.sampled_from([0, 1, 3]), st.sampled_from([0, 0.6]), st.integers(0, 99))
def test_any_positions_give_a_finite_result(length, digits, blanks, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.lognormal(0, 2, length).round(digits), np.where(rng.random(length) < blanks, np.nan, rng.random(length))
    y[0] = 0.5
    assert_array_equal(np.isfinite(sw.denoise(y, "fast", x=x)), np.isfinite(y))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 1, np.nan, 3], "at index 2"),
        (np.array(["2020", "NaT", "2022", "2023"], "M8[D]"), "at index 1"),
        ([0, 1, 2], "each of the 4 samples"),
        (0, "above 0"),
        (np.ma.masked_equal([0, 1, -99, 3], -99), "at index 2"),
        ("time", "no such column or coordinate"),
        (list("abcd"), "numbers or dates"),
    ],
)
def test_bad_positions_are_named(x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.denoise(np.arange(4.0), x=x)


def test_a_signal_that_the_samples_do_not_resolve_is_kept(rng):
    nights, truth = np.cumsum(rng.exponential(size=1000)), 4 * rng.standard_normal(1000)
    assert np.mean((sw.denoise(rng.normal(truth), x=nights, noise=1.0) - truth) ** 2) < 1.15


def test_dates_in_nanoseconds_may_span_centuries(rng):
    days = np.datetime64("1700-01-01") + np.cumsum(rng.integers(100, 500, 400))
    y = rng.normal(curve(np.arange(400)))
    assert_allclose(sw.denoise(y, "fast", x=days.astype("M8[ns]")), sw.denoise(y, "fast", x=days))


def test_an_index_that_scrambles_the_signal_is_not_its_positions(times, rng):
    y, shuffle = rng.normal(curve(times)), rng.permutation(len(times))
    assert_array_equal(sw.denoise(pd.Series(y, times[shuffle]), "fast"), sw.denoise(y, "fast"))
    shuffled = sw.denoise(pd.Series(y, times).iloc[shuffle], "fast")
    assert_array_equal(shuffled, sw.denoise(y, "fast", x=times)[shuffle])


def test_x_names_an_index_a_coordinate_or_a_variable(times, rng):
    y = rng.normal(curve(times))
    expected = sw.denoise(y, "fast", x=times)
    frame = pd.DataFrame({"t": times, "y": y}).set_index("t")
    assert_array_equal(sw.denoise(frame, "fast", x="t")["y"], expected)
    assert_array_equal(sw.denoise(frame["y"], "fast", x="t"), expected)
    dataset = xr.Dataset({"t": ("row", times), "y": ("row", y), "other": ("site", y[:50])})
    for each in dataset, dataset.set_coords("t"):
        xr.testing.assert_equal(sw.denoise(each, "fast", x="t"), each.assign(y=("row", expected)))


def test_a_coordinate_names_the_axis_of_a_square_array(times, rng):
    array = xr.DataArray(rng.standard_normal((40, 40)), {"t": times[:40]}, ["t", "site"])
    assert sw.fit(array, "fast", x="t").layout.space == (0,)


@pytest.mark.parametrize(("height", "most"), [(200, 0.2), (2e3, 0.8), (2e6, 1.5)])
def test_a_signal_far_above_its_noise_is_not_harmed_by_the_grid(height, most, times, rng):
    truth = height * np.sin(times / 30)
    fit = sw.fit(rng.normal(truth), "fast", x=times)
    assert fit.sigma == pytest.approx(1, rel=0.2)
    assert error(fit.estimate, truth) < most
