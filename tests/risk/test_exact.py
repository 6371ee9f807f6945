import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm

from shrinkwave import risk
from shrinkwave.rules import SCAD, Firm, Formulas, Garrote, Hard, Rule, ScaledSoft, Soft

CASE_1 = np.repeat([1.0, 0.0], [5, 251])
FIGURE_2 = """
0.01   0.99894 0.77420 0.99868 224.093  31.593  31.636
0.0625 0.80513 0.18680 0.76923  84.645 115.429 121.469
0.1    0.47500 0.10407 0.41372  32.509  78.636  89.092
0.2    0.03584 0.21972 0.02858   5.345   2.521   3.830
0.5    0.01953 1.26953 0.01953   5.000   0.000   0.000
1      2.50977 4.76043 3.13103   2.500  23.211  31.915
"""


def stairs(magnitude, threshold, _):
    """A kink at 1.7 thresholds and a jump at 2.3, neither of them declared."""
    return magnitude if magnitude > 2.3 * threshold else max(0.0, min(magnitude - threshold, 0.7 * threshold))


STAIRS = Rule("stairs", Formulas(stairs, stairs), continuous=False)
RULES = [Hard(), Soft(), Garrote(), Firm(1.01), SCAD(), ScaledSoft(0.3), ScaledSoft(500), STAIRS]


def by_quad(theta, rule, threshold):
    def mean(function):
        kinks = threshold * np.array([1, 1.001, 1.01, 1.1, 1.7, 2, 2.3, 3.7])
        edges = np.unique(np.clip([-np.inf, np.inf, *kinks, *-kinks], theta - 10, theta + 10))

        def integrand(u):
            value = math.copysign(rule.formulas.value(abs(u), threshold, rule.shape), u)
            return function(value, u) * math.exp(-((u - theta) ** 2) / 2) / math.sqrt(2 * math.pi)

        return sum(quad(integrand, *span, epsabs=1e-11)[0] for span in pairwise(edges))

    return mean(lambda v, u: (v - theta) ** 2), mean(lambda v, u: v - theta), mean(lambda v, u: v * (u - theta))


def test_figure_2_to_its_printed_digits():
    table = np.array(FIGURE_2.split(), float).reshape(6, 7).T
    hard, soft, bridge = (risk.exact(CASE_1, 1 / 16, rule, table[0]) for rule in ["hard", "soft", ScaledSoft(21)])
    np.testing.assert_allclose([hard.risk, soft.risk, bridge.risk], table[1:4], rtol=0, atol=5e-6)
    np.testing.assert_allclose([soft.dof, bridge.search_dof, hard.search_dof], table[4:], rtol=0, atol=5e-4)


@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("threshold", [0.0, 0.01, 1.3, 30.0])
def test_agrees_with_adaptive_integration(rule, threshold):
    theta = [0.0, -0.4, 2.9, 30.2, 69.0]
    each = risk.coordinatewise(theta, 1.0, rule, threshold)
    expected = np.transpose([by_quad(value, rule, threshold) for value in theta])
    np.testing.assert_allclose([each.risk, each.bias, each.dof], expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize(("threshold", "phase"), [(0.2, 1), (3.0, 1), (400.0, 1), (3.0, 1j)])
def test_many_coefficients_give_what_few_do(rule, threshold, phase, rng):
    theta = phase * np.concatenate([threshold * rng.uniform(0, 4, 100), 10 ** rng.uniform(-2, 6, 2000)])
    many, few = (risk.coordinatewise(values, 1.0, rule, threshold) for values in (theta, theta[:200]))
    for name, values in vars(few).items():
        np.testing.assert_allclose(getattr(many, name)[:200], values, rtol=1e-8, atol=1e-7)
    total = risk.exact(theta, 1.0, rule, threshold)
    assert total.risk == pytest.approx(many.risk.sum()) == pytest.approx(total.bias**2 + total.variance)


@pytest.mark.parametrize("rule", RULES[:3], ids=str)
def test_complex_truth_agrees_with_simulation(rule, rng):
    theta = np.array([0, 1 + 1j, -4j, 300])
    noise = rng.normal(size=(100_000, 8)).view(complex)
    error = rule(theta + noise, 2.0) - theta
    each = risk.coordinatewise(theta, 1.0, rule, 2.0)
    np.testing.assert_allclose(each.risk, np.mean(abs(error) ** 2, axis=0), rtol=0.03)
    np.testing.assert_allclose(each.bias, error.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(each.dof, (error * noise.conj()).real.mean(axis=0), atol=0.03)


@pytest.mark.parametrize("large", [1e6, 1e12, 1e100])
def test_soft_keeps_its_offset_however_large_the_signal(large):
    result = risk.exact(large, 1.0, "soft", 1.7)
    assert (result.risk, result.dof) == pytest.approx((1 + 1.7**2, 1), abs=1e-7)
    assert risk.exact(large, 1.0, SCAD(), 1.7).bias == pytest.approx(0, abs=1e-7)
    slow = risk.exact(large, 1.0, ScaledSoft(0.1), 1.7)
    assert (slow.bias, slow.dof) == pytest.approx((1.7**1.1 / large**0.1, 1), abs=1e-7)
    assert risk.exact(large, 1.0, "soft", 2 * large).risk == pytest.approx(large**2)


@given(st.integers(-300, 300), st.floats(0, 6), st.sampled_from(RULES[:5]))
def test_units_do_not_matter(power, threshold, rule):
    theta, unit = np.array([0.0, 1.0, -5.0]), 10.0**power
    plain, scaled = risk.exact(theta, 1.0, rule, threshold), risk.exact(theta * unit, unit, rule, threshold * unit)
    assert (scaled.dof, scaled.bias / unit) == pytest.approx((plain.dof, plain.bias), abs=1e-9)
    assert not np.isnan(scaled.risk)


def test_search_dof_of_hard_is_the_density_at_the_threshold():
    theta, levels = np.array([0.0, 0.3, -2.0]), np.array([0.1, 0.5, 2.0])
    expected = [sum(level * (norm.pdf(level, theta, 0.5) + norm.pdf(-level, theta, 0.5))) for level in levels]
    np.testing.assert_allclose(risk.exact(theta, 0.5, "hard", levels).search_dof, expected, atol=1e-10)
    np.testing.assert_allclose(risk.exact(theta, 0.5, "soft", levels).search_dof, 0, atol=1e-10)


@pytest.mark.parametrize("family", [ScaledSoft, lambda closeness: Firm(1 + 1 / closeness)], ids=["m", "gamma"])
def test_dof_of_the_bridges_tend_to_hard(family):
    hard = risk.exact(CASE_1, 1 / 16, "hard", 0.1).dof
    gaps = np.array([abs(risk.exact(CASE_1, 1 / 16, family(10.0**k), 0.1).dof - hard) for k in range(1, 7)])
    assert (gaps[1:] < gaps[:-1] / 5).all()
    assert gaps[-1] < 1e-3


def test_the_bridges_start_at_soft():
    soft = risk.exact(CASE_1, 1 / 16, "soft", 0.1).risk
    assert risk.exact(CASE_1, 1 / 16, ScaledSoft(0), 0.1).risk == pytest.approx(soft)
    assert risk.exact(CASE_1, 1 / 16, Firm(1e9), 0.1).risk == pytest.approx(soft)


@pytest.mark.parametrize("sigma", [1 / 16, 3.0])
def test_search_dof_of_pure_noise_peak_at_one_standard_deviation(sigma):
    curve = risk.exact(np.zeros(256), sigma, "hard", sigma * np.linspace(0, 4, 41)).search_dof
    assert curve.argmax() == 10
    assert (np.diff(curve[:11]) > 0).all() and (np.diff(curve[10:]) < 0).all()


@pytest.mark.parametrize("n", [256, 4096])
def test_where_search_dof_come_from(n):
    tau = n**-0.5
    null, signal = risk.coordinatewise([0.0, 1.0], tau, "hard", tau).search_dof
    assert null == pytest.approx(2 * norm.pdf(1)) and abs(signal) < 1e-12
    assert risk.exact(1.0, tau, "hard", 1.0).search_dof == pytest.approx(math.sqrt(n / (2 * math.pi)))
    at_universal = risk.exact(np.zeros(n), tau, "hard", tau * math.sqrt(2 * math.log(n))).search_dof
    assert at_universal == pytest.approx(2 * math.sqrt(math.log(n) / math.pi))


def test_a_linear_rule_has_its_gain_for_dof():
    def tripled(magnitude, threshold, shape):
        return 3.0 * magnitude

    result = risk.exact([0.0, 2.0], 1.0, Rule("tripled", Formulas(tripled, tripled)), 0.0)
    assert (result.dof, result.variance, result.bias) == pytest.approx((6, 18, 4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0], 0.0, "soft", 1.0), "sigma=0.0 .* above 0"),
        (([1.0], 1.0, "soft", -1.0), "threshold .* at least 0"),
        (([np.nan], 1.0, "soft", 1.0), "missing or infinite"),
        (([], 1.0, "soft", 1.0), "empty"),
        (([1e200], 1.0, "soft", 1.0), "within 1e.140"),
    ],
)
@pytest.mark.parametrize("function", [risk.exact, risk.sure, risk.sure_curve])
def test_errors_give_the_range(function, arguments, message):
    with pytest.raises(ValueError, match=message.replace("threshold", "thresholds?")):
        function(*arguments)
