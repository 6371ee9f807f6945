"""Ordinary inputs that must work with every method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import shrinkwave as sw
from shrinkwave.engine.layout import find_layout

TIME = np.linspace(0, 1, 1024)
TRUTH = np.sin(2 * np.pi * TIME) + (TIME > 0.6)
X = TRUTH + 0.1 * np.random.default_rng(0).standard_normal(1024)
METHODS = {"auto": "auto", "fast": "fast", "shrinkage": sw.Shrinkage()}


@pytest.fixture(params=METHODS.values(), ids=METHODS)
def method(request):
    return request.param


def rms(values):
    return np.sqrt(np.mean(np.abs(values) ** 2))


def disc(size):
    return np.hypot(*(np.indices((size, size)) - size / 2)) < size / 4


@pytest.mark.parametrize("dtype", ["int32", "uint16"])
def test_integers_keep_their_units(method, dtype):
    estimate = sw.denoise((1000 * (X + 2)).astype(dtype), method)
    assert estimate.dtype == np.float64
    assert rms(estimate - 1000 * (TRUTH + 2)) < 45


def test_single_precision_stays_single_in_any_units(method):
    estimate = sw.denoise((1e-4 * X).astype("float32"), method)
    assert estimate.dtype == np.float32
    assert rms(1e4 * estimate - sw.denoise(X, method)) < 2e-3


@settings(max_examples=12)
@given(st.sampled_from(list(METHODS.values())), st.integers(-290, 290), st.sampled_from([0, -3, 1e6]))
def test_the_result_follows_scale_and_shift(method, power, shift):
    scale = 10.0**power
    assert rms(sw.denoise(scale * (X + shift), method) / scale - shift - sw.denoise(X, method)) < 2e-3


def test_views_are_accepted_and_left_alone(method):
    expected, frozen, table = sw.denoise(X, method), X.copy(), np.stack([X, X], axis=1)
    frozen.setflags(write=False)
    for y in (frozen, table[:, 1], pd.DataFrame(table)[0], X.astype(">f8"), X.tolist()):
        assert_array_equal(sw.denoise(y, method), expected)
        assert_array_equal(y, X)


def test_clean_input_comes_back(method):
    square = np.zeros((64, 64))
    square[20:41, 13:50] = 7
    for clean in (np.full((32, 32), 0.3), square, disc(128) * 1.0, square[30]):
        assert_allclose(sw.denoise(clean, method), clean, atol=1e-9)
    assert_array_equal(sw.denoise(X, method, noise=0), X)


@pytest.mark.parametrize("background", [0, 255])
def test_a_noisy_object_on_a_flat_background(rng, method, background):
    inside = disc(128)
    image = np.where(inside, 120 + 10 * rng.standard_normal(inside.shape), background)
    assert rms(sw.denoise(image, method)[inside] - 120) < 7.5


@pytest.mark.parametrize("noise", ["auto", 10.0])
def test_colour_and_alpha(rng, method, noise):
    truth = np.dstack([100.0 * disc(64), 50.0 * disc(64), np.full((64, 64), 80.0), np.full((64, 64), 255.0)])
    estimate = sw.denoise(truth + rng.normal(0, 10, truth.shape) * [1, 1, 1, 0], method, noise=noise)
    assert_array_equal(estimate[..., 3], 255)
    assert rms((estimate - truth)[..., :3]) < 7


@pytest.mark.parametrize(
    "shape", [(1,), (3,), (151,), (1001,), (8, 8), (129, 255), (5, 90), (10, 24, 24), (6, 7, 6, 5)]
)
def test_any_shape(rng, method, shape):
    y = 5 + rng.standard_normal(shape)
    estimate = sw.denoise(y, method)
    assert estimate.shape == shape
    assert rms(estimate - 5) <= rms(y - 5) * (1.001 if y.size < 10 else 0.9 if y.size < 100 else 0.75)


def test_a_ramp_does_not_ring(rng, method):
    ramp = np.linspace(0, 10, 1024)
    error = sw.denoise(ramp + 0.1 * rng.standard_normal(1024), method) - ramp
    assert np.abs(np.r_[error[:16], error[-16:]]).max() < 0.1


def test_complex_data_follows_its_phase(rng, method):
    decay = np.exp((200j - 4) * TIME)
    y = decay + 0.05 * (rng.standard_normal(1024) + 1j * rng.standard_normal(1024))
    estimate, turn = sw.denoise(y, method), np.exp(0.7j)
    assert rms(estimate - decay) < 0.6 * rms(y - decay)
    assert rms(sw.denoise(turn * y, method) - turn * estimate) < 1e-3


@pytest.mark.parametrize(("shape", "axes"), [((700_001,), None), ((400, 500), None), ((300, 999), -1)])
def test_workers_do_not_change_the_result(rng, method, shape, axes):
    y = np.sin(np.indices(shape).sum(axis=0) / 30) + rng.standard_normal(shape)
    assert_array_equal(*(sw.denoise(y, method, axes=axes, workers=workers) for workers in (1, 3)))


@pytest.mark.parametrize(
    ("shape", "arguments", "stack"),
    [
        ((3,), {}, (1, 1, 3)),
        ((900, 2), {}, (1, 2, 900)),
        ((3, 40, 50), {}, (1, 3, 40, 50)),
        ((2, 40, 50, 3), {}, (2, 3, 40, 50)),
        ((40, 1, 50), {}, (1, 1, 40, 50)),
        ((7, 40, 50), {"channel_axis": 0}, (1, 7, 40, 50)),
        ((7, 40, 50), {"axes": 1}, (350, 1, 40)),
    ],
)
def test_the_roles_of_the_axes(rng, shape, arguments, stack):
    layout, y = find_layout(shape, **arguments), rng.random(shape)
    assert layout.stack(y).shape == stack
    assert_array_equal(layout.unstack(layout.stack(y)), y)


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ([], {}, "empty"),
        (3.0, {}, "single number"),
        ([np.nan, np.nan], {}, "all NaN"),
        (["a", "b"], {}, "holds text"),
        ([1.0, np.inf, 2.0], {}, "infinite"),
        ([1.0, np.nan, -np.inf], {}, "infinite"),
        ([1.0, 1.7e308], {}, "the limit is"),
        (X, {"noise": -1}, "at least 0"),
        (X, {"noise": [1, 2]}, "does not broadcast"),
        (X, {"noise": "pink"}, "pink"),
        (X, {"method": "best"}, "method='best'"),
        (X, {"axes": 1}, "axes=1"),
        (X, {"channel_axis": 0}, "no axis"),
        (X, {"workers": 0}, "workers=0"),
    ],
)
def test_errors_name_the_cause(data, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.denoise(data, **arguments)
