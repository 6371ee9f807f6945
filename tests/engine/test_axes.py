"""What each axis is, when nothing is stated."""

import dask.array as da
import numpy as np
import pytest
import pywt
import xarray as xr
from numpy.testing import assert_array_equal
from scipy.ndimage import gaussian_filter1d

import shrinkwave as sw
from shrinkwave.containers import lazy
from shrinkwave.engine.plan import choose_axes
from shrinkwave.engine.request import Request
from shrinkwave.methods.automatic import METHODS


def curves(rng, count, length=1500):
    rows = gaussian_filter1d(rng.standard_normal((count, length)) * (rng.random((count, length)) < 0.03), 4)
    return rows / rows.std(axis=1, keepdims=True)


def mixed(rng, count, length=1500):
    return 2 * rng.standard_normal((count, 3)) @ curves(rng, 3, length)


def roles(truth, rng, sigma=1, **options):
    layout = choose_axes(truth + sigma * rng.standard_normal(truth.shape), Request(METHODS["auto"], **options))
    return layout.space, layout.channels


def test_mixtures_are_channels_along_either_axis_and_in_any_number(rng):
    assert roles(mixed(rng, 12), rng) == ((1,), (0,))
    assert roles(mixed(rng, 12).T, rng) == ((0,), (1,))
    assert roles(mixed(rng, 700, 500), rng) == ((1,), (0,))
    assert roles(mixed(rng, 3000, 400), rng) == ((1,), (0,))


def test_unrelated_rows_and_mixed_units_are_items(rng):
    units = 10.0 ** rng.uniform(-2, 2, 8)
    assert roles(4 * curves(rng, 20), rng) == ((1,), ())
    assert roles(4 * curves(rng, 8).T * units, rng, units) == ((0,), ())


@pytest.mark.parametrize("sigma", [2, 20, 60])
def test_pictures_and_strips_of_them_are_space(sigma, rng):
    square = np.pad(np.full((40, 60), 100.0), 30)
    for image in pywt.data.aero(), pywt.data.ascent()[100:228, 50:350], pywt.data.ascent()[200:230], square:
        assert roles(image, rng, sigma) == ((0, 1), ())


def test_a_cube_and_a_series_of_volumes_have_channels(rng):
    maps = np.array([pywt.data.ascent()[:48, :48], pywt.data.aero()[:48, :48]]) / 20
    assert roles(np.tensordot(maps, curves(rng, 2, 90), (0, 0)), rng) == ((0, 1), (2,))
    volumes = pywt.data.ascent()[:24, :288].reshape(24, 12, 24, 1) * rng.random(20)
    assert roles(volumes, rng, 5)[1] == (3,)


def test_what_is_stated_is_obeyed_and_positions_name_the_signals_axis(rng):
    leads = mixed(rng, 12)
    assert roles(leads, rng, axes=-1) == ((1,), ())
    assert roles(leads, rng, axes=(0, 1)) == ((0, 1), ())
    assert roles(pywt.data.aero()[:90, :100], rng, x=np.arange(90))[0] == (0,)


def test_labels_that_are_names_are_not_space(rng):
    image = xr.DataArray(
        rng.normal(pywt.data.aero()[:30, :80], 9), {"site": [f"s{n}" for n in range(30)]}, ["site", "t"]
    )
    assert sw.fit(image, "fast").layout.space == (1,)


def test_the_summary_says_what_was_decided_and_the_noise_repeats_it(rng):
    y = rng.normal(mixed(rng, 12))
    fit = sw.fit(y, "fast")
    assert "a signal along axis 1, with 12 related channels along axis 0" in fit.summary()
    assert_array_equal(sw.denoise(y, "fast", noise=fit.noise), fit.estimate)
    assert_array_equal(sw.denoise(y, "fast", channel_axis=0), fit.estimate)


def test_the_tiles_of_a_dask_array_share_the_decision(rng, monkeypatch):
    monkeypatch.setattr(lazy, "UNCUT_SAMPLES", 2**15)
    monkeypatch.setattr(lazy, "TILE_SAMPLES", (2**15,) * 3)
    truth = mixed(rng, 12, 9000)
    y = rng.normal(truth)
    tiled, whole = sw.denoise(da.from_array(y, 1000), "fast").compute(), sw.denoise(y, "fast")
    assert np.mean((tiled - truth) ** 2) == pytest.approx(np.mean((whole - truth) ** 2), rel=0.05)
