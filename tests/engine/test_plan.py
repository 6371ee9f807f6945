"""One plan, whichever way the data comes."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import shrinkwave as sw
from shrinkwave.methods.base import Outcome

TIME = np.arange(1500)
TRUTH = 5 + 4 * np.sin(TIME / 60) + 3 * (TIME > 700)
METHODS = {"fast": "fast", "selector": sw.Shrinkage("sym4"), "number": sw.Shrinkage("identity", "soft", 1.0)}


def record(kind, rng):
    z = rng.standard_normal(TIME.size)
    return {
        "white": TRUTH + z,
        "correlated": TRUTH + lfilter([0.5], [1, -0.7], z),
        "counts": rng.poisson(8 * TRUTH) * 1.0,
        "flat run": np.where(abs(TIME - 300) < 60, 2.0, TRUTH + z),
        "spike and blanks": np.where(TIME % 50 == 7, np.nan, TRUTH + z + 30 * (TIME == 900)),
    }[kind]


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
@pytest.mark.parametrize("kind", ["white", "correlated", "counts", "flat run", "spike and blanks"])
def test_memory_dask_a_table_and_the_fitted_noise_give_one_answer(kind, method, rng):
    y = record(kind, rng)
    fit = sw.fit(y, method)
    table = sw.io.Table(pd.DataFrame({"time": TIME / 4, "value": y}))
    assert_array_equal(sw.denoise(y, method), fit.estimate)
    assert_array_equal(sw.denoise(y, method, noise=fit.noise), fit.estimate)
    assert_array_equal(sw.denoise(da.from_array(y, 400), method), fit.estimate)
    assert_array_equal(sw.io.denoise(table, method, columns=["value"]).document.frame["value"], fit.estimate)


def test_a_threshold_that_is_a_number_shrinks_a_flat_run_too(rng):
    assert sw.denoise(record("flat run", rng), METHODS["number"])[300] == 1.0


def test_strength_is_a_factor_on_the_noise(rng):
    y = record("white", rng)
    fit = sw.fit(y, "fast", noise="white")
    assert_allclose(sw.denoise(y, "fast", noise="white", strength=0.5), sw.denoise(y, "fast", noise=fit.sigma / 2))
    assert_array_equal(sw.denoise(y, "fast", strength=0), y)
    with pytest.raises(ValueError, match="strength=-1"):
        sw.denoise(y, strength=-1)


def test_hum_goes_only_when_asked_and_is_named_otherwise(rng):
    seconds = np.arange(6000) / 500
    truth = np.sin(seconds) + (seconds > 5)
    y = truth + np.sin(2 * np.pi * 50.02 * seconds) + 0.1 * rng.standard_normal(6000)
    assert np.std(sw.denoise(y, "fast", x=seconds, hum=50) - truth) < 0.04
    fit = sw.fit(y, "fast", x=1 / 500)
    assert np.std(fit.estimate - truth) > 0.65
    assert "hum=50" in fit.summary()
    with pytest.raises(ValueError, match="needs the times"):
        sw.denoise(y, hum=50)


def test_a_method_of_ones_own_needs_only_apply(rng):
    class Mean:
        def apply(self, stack, noise, explain=False):
            return Outcome(np.full_like(stack, stack.mean()), "the mean")

    y = record("white", rng)
    fit = sw.fit(y, Mean())
    assert_allclose(fit.estimate, y.mean())
    assert "Method: the mean" in fit.summary()


def test_a_fit_of_a_container_can_be_pickled(rng):
    fit = sw.fit(pd.DataFrame({"a": record("white", rng), "note": "text"}), "fast")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).residual, fit.residual)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"noise": None}, "noise=None"), ({"noise": {"a": 1}}, "A mapping is for"), ({"channel_axis": [0]}, "an integer")],
)
def test_an_argument_of_the_wrong_kind_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sw.denoise(np.ones((9, 9)), **arguments)
