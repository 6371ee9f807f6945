"""Eight exercises from a lecture on sparsity and thresholding (STAT 709, University of Wisconsin–Madison)."""

import numpy as np
import pytest
from scipy.special import zeta

import shrinkwave as sw
from shrinkwave.regression import orthogonal_fit


def test_1_four_nonzeros_and_a_good_two_term_approximation():
    x = [1, 1 / 2, 1 / 4, 1 / 8]
    assert sw.sparsity.count(x) == 4
    assert sw.sparsity.best_terms(x, 2).tolist() == [1, 1 / 2, 0, 0]
    assert sw.sparsity.error_curve(x).error[2] == 5 / 64


@pytest.mark.parametrize("kind", ["matrix", "fourier", "wavelet"])
def test_2_an_orthogonal_transform_keeps_the_squared_error(kind, rng):
    basis = {
        "matrix": sw.transforms.Orthogonal(np.linalg.qr(rng.normal(size=(64, 64))).Q),
        "fourier": sw.transforms.Fourier(),
        "wavelet": sw.transforms.Wavelet("db2", edges="periodic"),
    }[kind]
    truth = 3 * np.sin(np.arange(64) / 5)
    noisy = basis.forward(truth + rng.normal(size=64))
    shrunk = noisy.with_values(sw.shrink(noisy.values, 1.5))
    on_coefficients = np.sum((shrunk.values - basis.forward(truth).values) ** 2)
    assert np.sum((basis.inverse(shrunk) - truth) ** 2) == pytest.approx(on_coefficients)


def test_3_hard_and_soft_values():
    assert sw.shrink([-3, -1, 0, 1, 3, 2], 2, "hard").tolist() == [-3, 0, 0, 0, 3, 0]
    assert sw.shrink([-3, -1, 0, 1, 3, 2], 2, "soft").tolist() == [-1, 0, 0, 0, 1, 0]
    assert sw.shrink([-2, -0.5, 0, 0.5, 2], 1, "hard").tolist() == [-2, 0, 0, 0, 2]
    assert sw.shrink([-2, -0.5, 0, 0.5, 2], 1, "soft").tolist() == [-1, 0, 0, 0, 1]


def test_4_the_lasso_on_orthonormal_columns(rng):
    q = np.linalg.qr(rng.normal(size=(10, 3))).Q
    fit = orthogonal_fit(q[:, :2], q @ [3, -1, 5], alpha=0.2)
    assert (fit.threshold, *fit.coef) == pytest.approx((2, 1, 0))


@pytest.mark.parametrize("u", [-3.0, -1.2, 0.0, 0.7, 2.5])
def test_5_soft_thresholding_minimises_the_lasso_loss(u):
    v = np.linspace(-4, 4, 8001)
    assert v[np.argmin((v - u) ** 2 / 2 + 1.2 * abs(v))] == pytest.approx(sw.shrink(u, 1.2), abs=1e-9)
    assert v[np.argmin((v - u) ** 2 + 1.2 * abs(v))] == pytest.approx(sw.shrink(u, 0.6), abs=1e-9)


@pytest.mark.parametrize("sigma", [1.0, 0.3])
def test_6_the_oracle_against_the_raw_observation(sigma):
    theta = [0, sigma / 2, 2 * sigma]
    assert sw.risk.ideal(theta, sigma) == pytest.approx(5 * sigma**2 / 4)
    assert sw.risk.exact(theta, sigma, "soft", 0).risk == pytest.approx(3 * sigma**2)


@pytest.mark.parametrize(("n", "alpha"), [(1, 0.5), (100, 0.05), (10**6, 0.001)])
def test_7_a_threshold_with_a_chosen_confidence(n, alpha):
    threshold = 3 * sw.thresholds.Confidence(1 - alpha).multiple(n)
    assert threshold == pytest.approx(3 * np.sqrt(2 * np.log(2 * n / alpha)))
    assert sw.risk.false_alarm(n, threshold, 3) < sw.risk.union_bound(n, threshold, 3) == pytest.approx(alpha)


@pytest.mark.parametrize("m", [0.75, 2.0])
def test_8_the_tail_of_a_power_law(m):
    k, t = np.arange(1, 100), 2 * np.pi * np.arange(256) / 256
    terms = 3 * k[:, None] ** -m * np.cos(k[:, None] * (t + 1))
    magnitudes = abs(sw.sparsity.fourier_coefficients(terms.sum(axis=0))[k])
    assert sw.sparsity.decay(magnitudes).critical_q == pytest.approx(1 / m)
    integral_over_pi = 2 * np.mean(terms[10:].sum(axis=0) ** 2)
    assert integral_over_pi == pytest.approx(np.sum(magnitudes[10:] ** 2))
    assert sw.sparsity.tail_bound(11, m, 3) < 9 * zeta(2 * m, 11) < sw.sparsity.tail_bound(10, m, 3)
