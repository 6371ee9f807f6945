"""Related channels, and the shrinkage of singular values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shrinkwave as sw

PLACE = np.arange(800)
PEAKS = np.exp(-(((PLACE - np.array([[150], [330], [420], [650]])) / [[6], [15], [4], [30]]) ** 2))


def error(estimate, truth):
    return np.mean(np.abs(estimate - truth) ** 2)


@pytest.mark.parametrize("count", [20, 1000])
def test_related_spectra_in_their_own_units_gain_from_each_other(count, rng):
    truth, units = 10 * rng.random((count, 4)) @ PEAKS, 10 ** rng.uniform(-3, 3, (count, 1))
    y = units * rng.normal(truth)
    apart = error(sw.denoise(y[:20], "fast", axes=-1) / units[:20], truth[:20])
    assert error(sw.denoise(y, "fast", channel_axis=0) / units, truth) < 0.5 * apart


@pytest.mark.parametrize("count", [12, 200])
@pytest.mark.parametrize("height", [6, 40])
def test_a_feature_of_one_channel_neither_vanishes_nor_leaks(count, height, rng):
    truth, own = 10 * rng.random((count, 4)) @ PEAKS, height * np.exp(-(((PLACE - 520) / 4) ** 2))
    truth[3] += own
    areas = (sw.denoise(rng.normal(truth), channel_axis=0) @ own) / (own @ own)
    assert areas[3] == pytest.approx(1, abs=0.2)
    assert np.abs(np.delete(areas, 3)).max() * height < 1


def test_a_spectrum_image_at_a_tenth_of_a_count(rng):
    disc = np.hypot(*np.indices((40, 40)) - 20) < 11
    truth = 0.02 + np.where(disc[..., None], PEAKS[1, ::4] + PEAKS[0, ::4], PEAKS[3, ::4])
    estimate = sw.denoise(rng.poisson(truth), "fast", channel_axis=-1)
    assert error(estimate, truth) < 0.03 * truth.mean()
    assert estimate.mean() == pytest.approx(truth.mean(), rel=0.03)


def test_complex_channels_turn_with_their_phase(rng):
    truth = np.outer(rng.normal(size=8) + 1j * rng.normal(size=8), 5 * np.exp((0.05j - 0.003) * PLACE))
    y = truth + rng.normal(size=truth.shape) + 1j * rng.normal(size=truth.shape)
    estimate = sw.denoise(y, "fast", channel_axis=0)
    assert error(estimate, truth) < 0.5 * error(sw.denoise(y, "fast", axes=-1), truth)
    assert error(sw.denoise(1j * y, "fast", channel_axis=0), 1j * estimate) < 1e-4


@pytest.fixture
def low_rank(rng):
    return rng.standard_normal((60, 4)) * [2, 1, 0.4, 0.25] @ rng.standard_normal((4, 100))


def test_the_optimal_gain_finds_its_noise_and_beats_every_truncation(low_rank, rng):
    y = rng.normal(low_rank)
    fit, (left, values, right) = sw.fit(y, sw.SingularValueShrinkage()), np.linalg.svd(y)
    assert fit.sigma == pytest.approx(1, rel=0.06)
    assert error(fit.estimate, low_rank) < min(error(left[:, :k] * values[:k] @ right[:k], low_rank) for k in range(9))


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize("arguments", [(), ("soft", 12.0), ("scad", 14.0), ("garrote", 15.0)])
def test_the_degrees_of_freedom_are_the_divergence(arguments, imaginary, rng):
    y = 6 * (rng.standard_normal((5, 8)) + imaginary * rng.standard_normal((5, 8)))
    method, options = sw.SingularValueShrinkage(*arguments), {"noise": 2.0, "axes": (0, 1)}
    fit, divergence = sw.fit(y, method, **options), 0
    for step in [step * part for step in 1e-6 * np.eye(40).reshape(-1, 5, 8) for part in {1, imaginary or 1}]:
        divergence += np.vdot(step, sw.denoise(y + step, method, **options) - fit.estimate).real / 1e-12
    assert fit.dof == pytest.approx(divergence, rel=1e-3)
    assert_allclose(fit.sure, np.sum(np.abs(fit.residual) ** 2) + 4 * (2 * fit.dof - 40 * (1 + abs(imaginary))))


@pytest.mark.parametrize("rule", ["soft", "hard", "scaled-soft"])
def test_any_rule_chooses_a_good_threshold(rule, low_rank, rng):
    assert error(sw.denoise(rng.normal(low_rank), sw.SingularValueShrinkage(rule)), low_rank) < 0.25


def test_noise_that_derived_leads_share_is_removed(rng):
    time = np.arange(3000)
    sources = 30 * np.exp(-((((time + np.array([[0], [15], [40]])) % 500 - 250) / 20) ** 2))
    leads = np.eye(8)[[0, 1, 0, 0, 0, 1, *range(2, 8)]]
    leads[2:6, :2] = [[-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]]
    truth = leads @ rng.standard_normal((8, 3)) @ sources
    noise = leads @ rng.standard_normal((8, 3000))
    assert np.mean((sw.denoise(truth + noise, channel_axis=0) - truth) ** 2) < 0.1 * noise.var()
