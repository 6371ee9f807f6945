"""The identities that connect the rules, their degrees of freedom and their penalties."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import shrinkwave as sw
from shrinkwave.rules import SCAD, Firm, Garrote, ScaledSoft, Soft

U = np.linspace(-6.05, 6.05, 122)
levels = st.floats(0.1, 4)


@given(levels, st.integers(0, 30))
def test_scaled_soft_is_soft_times_a_truncated_series_that_sums_to_hard(threshold, m):
    u = U[abs(U) > 1.001 * threshold]
    ratio, soft = threshold / abs(u), sw.shrink(u, threshold)
    scaled = ScaledSoft(m)(u, threshold)
    np.testing.assert_allclose(scaled, soft * sum(ratio**j for j in range(m + 1)))
    np.testing.assert_allclose(soft / (1 - ratio), sw.shrink(u, threshold, "hard"))
    assert (abs(soft) <= abs(scaled) + 1e-12).all() and (abs(scaled) <= abs(u)).all()


@given(levels, st.floats(0.2, 5))
def test_the_adaptive_lasso_is_scaled_soft(threshold, gamma):
    adaptive = np.sign(U) * np.maximum(abs(U) - threshold ** (gamma + 1) / abs(U) ** gamma, 0)
    np.testing.assert_allclose(ScaledSoft(gamma)(U, threshold), adaptive, atol=1e-12)


@pytest.mark.parametrize(
    ("rule", "search"),
    [
        (Soft(), lambda ratio: 0 * ratio),
        (Garrote(), lambda ratio: ratio**2),
        (ScaledSoft(5), lambda ratio: 5 * ratio**6),
        (Firm(2.4), lambda ratio: (ratio > 1 / 2.4) / 1.4),
    ],
)
def test_dof_are_the_survivors_and_a_search_term(rule, search):
    ratio = 1.5 / abs(U[abs(U) > 1.5])
    assert sw.risk.sure_curve(U, 1.0, rule, 1.5).dof == pytest.approx(ratio.size + search(ratio).sum())


@pytest.mark.parametrize("rule", ["hard", "scad"])
def test_risk_is_the_training_error_plus_the_optimism(rule):
    u = 1.0 + 2.0 * norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    exact = sw.risk.exact(1.0, 2.0, rule, 3.0)
    assert exact.risk == pytest.approx(np.mean((sw.shrink(u, 3.0, rule) - u) ** 2) - 4 + 8 * exact.dof, abs=1e-3)


@pytest.mark.parametrize("rule", [Soft(), Firm(), SCAD()], ids=str)
def test_a_survivor_loses_the_penaltys_slope(rule):
    u = U[U > 1.0]
    estimate = rule(u, 1.0)
    slope = (rule.penalty(estimate + 1e-7, 1.0) - rule.penalty(estimate - 1e-7, 1.0)) / 2e-7
    np.testing.assert_allclose(u - estimate, slope, atol=1e-6)


def test_a_flat_penalty_removes_the_bias_of_large_signals_only():
    soft, firm, scad = (sw.risk.coordinatewise([2.0, 50.0], 1.0, rule, 2.0).bias for rule in ("soft", "firm", "scad"))
    assert (soft[1], firm[1], scad[1]) == pytest.approx((-2, 0, 0), abs=1e-10)
    assert max(firm[0], scad[0]) < -1


@pytest.mark.parametrize("threshold", [0.5, 4.0, 100.0])
def test_the_closed_forms_for_hard_and_soft(threshold, rng):
    theta = np.concatenate([rng.uniform(0, 2 * threshold + 10, 50_000), 10 ** rng.uniform(0, 12, 1000)])
    below, above = threshold - theta, -threshold - theta
    killed, tails = norm.cdf(below) - norm.cdf(above), norm.sf(below) + norm.cdf(above)
    hard = theta**2 * killed + tails + below * norm.pdf(below) - above * norm.pdf(above)
    soft = theta**2 * killed + (1 + threshold**2) * tails + above * norm.pdf(below) - below * norm.pdf(above)
    for rule, expected in ("hard", hard), ("soft", soft):
        np.testing.assert_allclose(sw.risk.coordinatewise(theta, 1, rule, threshold).risk, expected, rtol=1e-7, atol=0)


def test_the_fourier_and_wavelet_matrices_are_orthogonal():
    for basis in sw.transforms.Fourier(), sw.transforms.Wavelet("db2", edges="periodic"):
        matrix = np.array([basis.forward(row).values for row in np.eye(32)])
        np.testing.assert_allclose(matrix.T @ matrix, np.eye(32), atol=1e-12)
