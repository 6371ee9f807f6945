"""Numbers so small that their reciprocals overflow."""

import numba
import numpy as np
import pytest

import shrinkwave as sw
from shrinkwave.noise.field import NoiseField
from shrinkwave.thresholds.bins import bin_of, index_of

STEPS = np.arange(4096)


def decay(dtype):
    """It falls through all the subnormal numbers of its type."""
    lowest = np.log(np.finfo(dtype).smallest_subnormal)
    return np.exp(STEPS * (1.2 * float(lowest) / STEPS.size + 0.3j)).astype(dtype)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("threshold", [0.0, 1e-42, 1e-3])
def test_rules_leave_no_nan(dtype, threshold):
    values = decay(dtype)
    for rule in ("soft", "scaled-soft"):
        assert (
            np.abs(sw.shrink(values, threshold, rule) - values) <= 1.01 * threshold + 1e-6 * np.abs(values) + 1e-44
        ).all()


@pytest.mark.parametrize(
    "choice",
    [
        *({"rule": "soft", "threshold": name} for name in ("universal", "sure", "bayes", "fdr", "cv")),
        *({"estimator": name} for name in ("james-stein", "posterior-median")),
    ],
    ids=lambda choice: str(list(choice.values())[-1]),
)
@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_shrinkage_leaves_no_nan(choice, dtype):
    values = decay(dtype)
    for level in (1e-3, 1e-30, float(np.finfo(dtype).smallest_subnormal) * 1000):
        outcome = sw.Shrinkage("sym8", **choice).apply(values[None, None], NoiseField(np.full((1, 1, 1), level)))
        assert np.abs(outcome.estimate - values).max() < 0.05


def test_a_faint_record_that_is_mostly_missing(rng):
    values = (1e-30 * rng.standard_normal(8192)).astype("f4").view("c8")
    values[rng.random(4096) < 0.95] = np.nan
    estimate = sw.denoise(values, sw.Shrinkage(sw.transforms.StationaryWavelet("haar"), "soft"))
    np.testing.assert_array_equal(np.isfinite(estimate), np.isfinite(values))


def test_any_float_gives_an_index_in_range():
    indices = numba.njit(lambda value: (bin_of(value, 50), index_of(value, 50)), fastmath=True)
    for value in (np.nan, -np.nan, np.inf, -np.inf, -3.0, 1e300, 5e-324):
        assert all(0 <= index < 50 for index in indices(value))
