"""Intervals, totals and derivatives."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

import shrinkwave as sw
from shrinkwave.noise import NoiseModel

T = np.arange(2000)
PEAK = 8 * np.exp(-(((T - 1200) / 12) ** 2))
TRUTH = 6 + 4 * np.sin(T / 90) + 3 * (T > 500) + PEAK
NOISES = {
    "white": lambda rng: rng.normal(TRUTH),
    "correlated": lambda rng: TRUTH + lfilter([0.8], [1, -0.6], rng.standard_normal(T.size)),
    "counts": lambda rng: rng.poisson(TRUTH),
    "blanks": lambda rng: np.where(rng.random(T.size) < 0.3, np.nan, rng.normal(TRUTH)),
}


@pytest.mark.parametrize("method", ["fast", sw.Shrinkage("sym4")], ids=["fast", "shrinkage"])
@pytest.mark.parametrize("kind", NOISES)
def test_intervals_cover_the_truth_and_are_narrower_than_the_noise(kind, method, rng):
    fit = sw.fit(NOISES[kind](rng), method)
    lower, upper = fit.interval(0.95)
    assert np.mean(((lower <= TRUTH) & (upper >= TRUTH))[np.isfinite(lower)]) > 0.85
    assert np.nanmean(fit.standard_error / fit.noise_level) < 0.65
    assert_array_equal(np.isnan(lower), np.isnan(fit.estimate))


def test_an_images_error_is_larger_at_its_edges(rng):
    truth = np.pad(np.full((24, 24), 4.0), 16)
    fit = sw.fit(rng.normal(truth), "fast")
    assert np.mean(np.abs(fit.estimate - truth) < 1.96 * fit.standard_error) > 0.88
    assert fit.standard_error[15:17, 20:36].mean() > 1.2 * fit.standard_error[4:8, 20:36].mean()


def test_the_error_is_the_same_every_time_and_in_every_container(rng):
    y = NOISES["white"](rng)[:500]
    expected = sw.fit(y, "fast", workers=1).standard_error
    frame = sw.fit(pd.DataFrame({"y": y, "note": "text"}), "fast")
    assert_array_equal(frame.standard_error["y"], expected)
    assert (frame.interval()[0]["note"] == "text").all()
    lazy = sw.fit(xr.DataArray(da.from_array(y, 100)), "fast").standard_error
    assert isinstance(lazy.data, da.Array)
    assert_array_equal(lazy, expected)


@pytest.mark.parametrize("kind", NOISES)
def test_a_total_covers_the_true_area_as_often_as_it_says(kind, rng):
    region, method = np.s_[1160:1240], sw.Shrinkage("sym4")
    noise = sw.fit(NOISES[kind](rng), method).noise
    totals = np.array(
        [sw.fit(NOISES[kind](rng), method, noise=noise).total(region) for _ in range(150 if kind != "blanks" else 60)]
    )
    misses = (totals[:, 0] - TRUTH[region].sum()) / totals[:, 1]
    assert np.mean(np.abs(misses) < 1.96) >= 0.89
    assert 0.7 < misses.std() < 1.25


def test_a_total_has_the_units_of_x_and_can_take_off_a_background(rng):
    y, region = rng.normal(PEAK + 50), abs(T - 1200) < 50
    value, error = sw.fit(y, "fast", noise=1.0, x=0.5).total(region, background=np.s_[:1000])
    assert value == pytest.approx(0.5 * (y[region].sum() - 99 * y[:1000].mean()))
    assert error == pytest.approx(0.5 * np.sqrt(99 + 99**2 / 1000))


def test_an_apertures_error_counts_the_correlation(rng):
    frames = gaussian_filter(rng.standard_normal((400, 32, 32)), (0, 1, 1), mode="wrap")
    aperture = np.hypot(*np.indices((32, 32)) - 16) < 5
    fit = sw.fit(frames[0], "fast", noise=NoiseModel.from_recording(frames, axes=(1, 2)))
    assert fit.total(aperture).standard_error == pytest.approx(frames[:, aperture].sum(axis=1).std(), rel=0.15)


@pytest.mark.parametrize("spacing", ["even", "falling", "uneven"])
@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_are_in_the_units_of_x(order, spacing, rng):
    x = {"even": T / 100, "falling": -T / 100, "uneven": np.sort(rng.uniform(0, 20, T.size))}[spacing]
    wanted = 2**order * np.sin(2 * x + order * np.pi / 2)
    found = sw.fit(rng.normal(np.sin(2 * x), 0.05), "fast", x=x).derivative(order)
    assert np.std((found - wanted)[50:-50]) < 0.04 * 3**order


def test_a_slope_holds_to_the_ends_and_along_a_named_axis(rng):
    assert_allclose(sw.fit(rng.normal(T / 10, 0.1)).derivative(), 0.1, atol=0.01)
    plane = xr.DataArray(rng.normal(np.add.outer(T[:40], 3 * T[:50]), 0.3), {"y": 2.0 * T[:40], "x": T[:50]})
    fit = sw.fit(plane, "fast", axes=(0, 1))
    assert (fit.derivative(axis="y").mean(), fit.derivative(axis="x").mean()) == pytest.approx((0.5, 3), rel=0.03)
    with pytest.raises(ValueError, match="axis=None"):
        fit.derivative()


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (lambda fit: fit.interval(95), "level=95"),
        (lambda fit: fit.interval(0), "level=0"),
        (lambda fit: fit.total(np.s_[5:5]), "region is empty"),
        (lambda fit: fit.total(np.ones(3, bool)), "region must be"),
        (lambda fit: fit.total(np.s_[1.5:9.5]), "region must be"),
        (lambda fit: fit.derivative(0), "order=0"),
    ],
)
def test_a_bad_request_is_named(measure, message, rng):
    with pytest.raises(ValueError, match=message):
        measure(sw.fit(rng.standard_normal(100), "fast"))


def test_the_noise_level_is_the_datas_whatever_the_strength(rng):
    frame = pd.DataFrame({"y": NOISES["white"](rng)})
    assert_allclose(sw.fit(frame, "fast", noise=1.0, strength=0.5).noise_level, 1)


def test_a_steep_curve_at_uneven_times_does_not_swell_the_errors(rng):
    t = np.cumsum(rng.exponential(size=800))
    fit = sw.fit(rng.normal(200 * np.sin(t / 30)), "fast", x=t)
    assert fit.total(np.s_[100:200]).standard_error == pytest.approx(np.linalg.norm(np.gradient(t)[100:200]), rel=0.2)
    assert np.mean(fit.standard_error) < 1


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_curve_does_not_depend_on_the_unit_of_x(unit, rng):
    t, y = np.cumsum(rng.uniform(0.5, 1.5, 200)), NOISES["white"](rng)[:200]
    plain, scaled = (sw.fit(y, "fast", x=x) for x in (t, t * unit))
    assert_allclose(scaled.at((t + 0.2) * unit), plain.at(t + 0.2), atol=1e-3)
    assert_allclose(scaled.derivative() * unit, plain.derivative(), atol=1e-3)


@pytest.mark.parametrize("positions", [3.0, np.timedelta64(3, "h")])
def test_a_fit_on_dates_is_read_only_at_dates(positions, rng):
    fit = sw.fit(rng.standard_normal(50), "fast", x=np.datetime64("2020-01-01") + np.arange(50))
    with pytest.raises(TypeError, match="same kind"):
        fit.at(positions)


def test_no_value_is_invented_in_a_long_gap(rng):
    t = np.r_[0:300, 5000:5300].astype(float)
    fit = sw.fit(rng.normal(10 * np.sin(t / 15)), "fast", x=t)
    assert_allclose(fit.at([299, 301, 2500, 5000]), [*fit.estimate[[299, 299]], np.nan, fit.estimate[300]])


def test_a_mask_of_whole_numbers_is_not_taken_for_indices(rng):
    fit, region = sw.fit(NOISES["white"](rng), "fast"), PEAK > 1
    assert fit.total(region.astype(np.uint8)) == fit.total(region) == fit.total(np.flatnonzero(region))
