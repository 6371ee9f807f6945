import numpy as np
import pytest
from sklearn.linear_model import Lasso

import shrinkwave as sw
from shrinkwave.regression import orthogonal_fit, trigonometric_design

TRUTH = np.repeat([1.0, 0.0], [5, 35])


@pytest.fixture
def problem(rng):
    X = np.linalg.qr(rng.normal(size=(400, 40))).Q * 20
    return X, X @ TRUTH + 2 * rng.normal(size=400)


@pytest.mark.parametrize(("scale", "threshold", "noise"), [(1, 0.01, 0.1), (1 / 20, 4, 2), (1 / 2, 0.04, 0.2)])
def test_each_normalisation_solves_the_lasso(problem, scale, threshold, noise):
    X, y = problem
    fit = orthogonal_fit(X * scale, y, 0.01, sigma=2)
    np.testing.assert_allclose(fit.coef, Lasso(0.01, fit_intercept=False).fit(X * scale, y).coef_, atol=1e-9)
    np.testing.assert_allclose(fit.fitted, X * scale @ fit.coef, atol=1e-12)
    assert (fit.threshold, fit.coefficient_sigma) == pytest.approx((threshold, noise))
    assert fit.dof == np.count_nonzero(fit.coef)


@pytest.mark.parametrize("rule", list(sw.rules.RULES))
def test_any_rule_shrinks_least_squares(problem, rule):
    fit = orthogonal_fit(*problem, 0.3, rule)
    np.testing.assert_allclose(fit.coef, sw.shrink(np.linalg.lstsq(*problem)[0], 0.3, rule), atol=1e-12)
    assert (fit.sure is None) == (rule == "hard")
    assert fit.sigma == pytest.approx(2, rel=0.1)


def test_sure_is_mallows_cp_on_the_response(problem):
    X, y = problem
    fit = orthogonal_fit(X, y, 0.2, "garrote", sigma=2)
    outside = np.sum((y - X @ fit.least_squares) ** 2)
    assert fit.sure == pytest.approx(np.sum((y - fit.fitted) ** 2) - outside - 40 * 4 + 2 * 4 * fit.dof)


def test_sure_chooses_alpha(problem):
    grid = np.linspace(0, 0.5, 26)
    sures = [orthogonal_fit(*problem, alpha).sure for alpha in grid]
    assert orthogonal_fit(*problem, grid).alpha == pytest.approx(grid[np.argmin(sures)])
    for rule in "soft", "firm":
        fit = orthogonal_fit(*problem, rule=rule)
        assert np.sum((fit.coef - TRUTH) ** 2) < 0.7 * np.sum((fit.least_squares - TRUTH) ** 2)
        np.testing.assert_allclose(orthogonal_fit(*problem, fit.alpha, fit.rule).coef, fit.coef)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_fit_follows_the_units_of_y(problem, unit):
    X, y = problem
    np.testing.assert_allclose(orthogonal_fit(X, y * unit).coef / unit, orthogonal_fit(X, y).coef)


@pytest.mark.parametrize("n", [7, 256])
def test_the_trigonometric_design(n):
    X, t = trigonometric_design(n), 2 * np.pi * np.arange(n) / n
    np.testing.assert_allclose(X.T @ X, n * np.eye(n), atol=1e-10)
    np.testing.assert_allclose(
        X[:, :4].T ** 2, [t**0, 2 * np.cos(t) ** 2, 2 * np.sin(t) ** 2, 2 * np.cos(2 * t) ** 2], atol=1e-12
    )


def test_a_square_design_takes_its_noise_from_the_median(rng):
    X = trigonometric_design(256)
    fit = orthogonal_fit(X, X[:, :5].sum(axis=1) + rng.normal(size=256), "universal", "hard")
    assert fit.coefficient_sigma == pytest.approx(1 / 16, rel=0.15)
    assert np.flatnonzero(abs(fit.coef) > 0.5).tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(orthogonal_fit(X, 3 * X[:, 2]).coef[:4], [0, 0, 3, 0], atol=1e-12)
    assert not orthogonal_fit(X, np.zeros(256)).coef.any()


def test_errors(problem, rng):
    X, y = problem
    for design in rng.normal(size=X.shape), X * np.arange(1, 41), 0 * X:
        with pytest.raises(ValueError, match=r"not orthogonal.*SparseRegressor"):
            orthogonal_fit(design, y)
    for arguments, message in [
        ((X.T, y), "no more columns"),
        ((X, y[1:]), "each row"),
        ((X, y, -1.0), "alpha must be real and at least 0"),
        ((X, y, "sure", "hard"), "jumps"),
    ]:
        with pytest.raises(ValueError, match=message):
            orthogonal_fit(*arguments)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_fit_follows_the_units_of_x(rng, unit):
    X = trigonometric_design(32)
    y = X[:, 1] + 0.1 * rng.normal(size=32)
    plain, scaled = orthogonal_fit(X, y, 0.1), orthogonal_fit(X * unit, y, 0.1 * unit)
    np.testing.assert_allclose([*scaled.coef * unit, scaled.alpha / unit], [*plain.coef, 0.1])


def test_the_hard_rule_has_a_default_alpha(rng):
    X, y = trigonometric_design(32), rng.normal(size=32)
    assert orthogonal_fit(X, y, rule="hard", sigma=1.0).alpha == pytest.approx(np.sqrt(2 * np.log(32) / 32))
