import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shrinkwave import risk
from shrinkwave._native import threads
from shrinkwave.risk.stein import sure_by_row
from shrinkwave.rules import RULES, Firm, Formulas, Rule, ScaledSoft, as_rule

CONTINUOUS = [rule for rule in map(as_rule, RULES) if rule.continuous] + [ScaledSoft(21), Firm(1.2)]
THETA = np.repeat([0.0, 1.0, -3.0, 16.0], [200, 30, 20, 6])
LEVELS = np.array([0.5, 1.0, 2.0, 4.0, 8.0, 30.0])


def draws(rng, trials, kind):
    noise = rng.normal(size=(trials, THETA.size * (2 if kind is complex else 1))).view(kind)
    return THETA + noise


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("rule", CONTINUOUS, ids=str)
def test_sure_is_unbiased(rule, kind, rng):
    estimates, dof, _ = sure_by_row(draws(rng, 2000, kind), 1.0, rule, LEVELS)
    exact = risk.exact(THETA.astype(kind), 1.0, rule, LEVELS)
    for sample, expected in [(estimates, exact.risk), (dof, exact.dof)]:
        assert (abs(sample.mean(axis=0) - expected) <= 4 * sample.std(axis=0) / 2000**0.5 + 1e-3).all()


@pytest.mark.parametrize("kind", [float, complex])
@pytest.mark.parametrize("rule", ["soft", "scad", ScaledSoft(21)], ids=str)
def test_standard_error_matches_the_scatter_over_fresh_noise(rule, kind, rng):
    u = draws(rng, 2000, kind)
    scatter = sure_by_row(u, 1.0, as_rule(rule), LEVELS)[0].std(axis=0)
    claimed = np.mean([risk.sure_curve(row, 1.0, rule, LEVELS).standard_error for row in u[:4]], axis=0)
    np.testing.assert_allclose(claimed, scatter, rtol=0.2)


@given(st.sampled_from(CONTINUOUS), st.floats(0, 5), st.floats(0.1, 10))
def test_sure_is_its_formula(rule, threshold, sigma):
    u = 3 * np.random.default_rng(1).normal(size=(6, 7))
    expected = np.sum((rule(u, threshold) - u) ** 2 - sigma**2 + 2 * sigma**2 * rule.slope(u, threshold))
    assert risk.sure(u, sigma, rule, threshold) == pytest.approx(expected)


def test_a_long_curve_is_the_same_for_any_workers(rng):
    u, levels = rng.normal(size=30_000), np.linspace(1, 4, 300)
    with threads.limit(1):
        serial = risk.sure(u, 1.0, "soft", levels)
    np.testing.assert_array_equal(risk.sure(u, 1.0, "soft", levels), serial)
    assert serial[7] == pytest.approx(risk.sure(u, 1.0, "soft", levels[7]))


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_curve_in_extreme_units(unit, rng):
    u = draws(rng, 1, float)[0]
    plain, scaled = (risk.sure_curve(u * scale, scale, "garrote", LEVELS * scale) for scale in (1.0, unit))
    np.testing.assert_allclose(scaled.dof, plain.dof)
    assert not np.isnan([scaled.sure, scaled.standard_error]).any()
    assert scaled.best / unit == pytest.approx(plain.best)


def test_the_minimum_of_sure_is_optimistic(rng):
    levels = np.linspace(0, 3, 31)
    least = sure_by_row(draws(rng, 2000, float), 1.0, ScaledSoft(5), levels)[0].min(axis=1).mean()
    assert least < risk.exact(THETA, 1.0, ScaledSoft(5), levels).risk.min() - 3


def test_hard_has_no_sure():
    with pytest.raises(ValueError, match=r"jumps. ScaledSoft\(21\)"):
        risk.sure([1.0], 1.0, "hard", 1.0)


def test_sure_of_a_rule_that_sets_nothing_to_zero(rng):
    value, slope = (
        (lambda a, t, _: a**3 / (a * a + t * t)),
        (lambda a, t, _: a * a * (a * a + 3 * t * t) / (a * a + t * t) ** 2),
    )
    wiener, u = Rule("wiener", Formulas(value, slope)), draws(rng, 1, float)
    expected = np.sum((wiener(u, 2.0) - u) ** 2 - 1 + 2 * wiener.slope(u, 2.0))
    assert risk.sure(u, 1.0, wiener, 2.0) == pytest.approx(expected)
