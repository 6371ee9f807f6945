import pickle

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import cumulative_trapezoid

import shrinkwave as sw
from shrinkwave.rules import SCAD, Firm, Formulas, Garrote, Hard, Rule, ScaledSoft, Soft, check

EXPLICIT = [Hard(), Soft(), Firm(1.7), Firm(3), SCAD(2.5), SCAD(3.7)]
IMPLICIT = [Garrote(), ScaledSoft(0), ScaledSoft(2.5), ScaledSoft(9)]
RULES = EXPLICIT + IMPLICIT
U = np.linspace(-7, 7, 141) + 0.0123


def minimisers(grid, penalty):
    return np.array([grid[np.argmin((u - grid) ** 2 / 2 + penalty)] for u in U])


@pytest.mark.parametrize("rule", EXPLICIT, ids=str)
def test_a_rule_minimises_its_penalty(rule):
    grid = np.arange(-8000, 8001) / 1000
    assert_allclose(rule(U, 1.3), minimisers(grid, rule.penalty(grid, 1.3)), atol=1e-3)


def test_the_garrote_minimises_its_implicit_penalty():
    sizes = np.arange(8001) / 1000
    penalty = cumulative_trapezoid((np.sqrt(sizes**2 + 4 * 1.3**2) - sizes) / 2, sizes, initial=0)
    assert_allclose(Garrote()(U, 1.3), minimisers(np.r_[-sizes, sizes], np.r_[penalty, penalty]), atol=1e-3)


@pytest.mark.parametrize("gamma", [0.5, 1, 3])
def test_scaled_soft_minimises_the_adaptive_lasso(gamma):
    rule, threshold = ScaledSoft.from_adaptive_lasso(2.0, gamma)
    grid = np.arange(-8000, 8001) / 1000
    brute = [grid[np.argmin((u - grid) ** 2 / 2 + 2.0 * abs(grid) / abs(u) ** gamma)] for u in U]
    assert_allclose(rule(U, threshold), brute, atol=1e-3)


@pytest.mark.parametrize("order", [1, 4, 21, 40])
def test_scaled_soft_is_soft_times_a_truncated_series(order):
    series = sum((1.3 / abs(U)) ** j for j in range(order + 1))
    assert_allclose(ScaledSoft(order)(U, 1.3), Soft()(U, 1.3) * series, atol=1e-12)


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_slopes_match_differences(rule):
    assert_allclose(rule.slope(U, 1.3), (rule(U + 1e-7, 1.3) - rule(U - 1e-7, 1.3)) / 2e-7, atol=1e-5)


@given(st.sampled_from(RULES), st.floats(-1e6, 1e6), st.floats(0, 1e6), st.floats(0, 6.28))
def test_rules_shrink_the_magnitude_and_keep_the_phase(rule, u, threshold, angle):
    real, turn = rule(u, threshold), np.exp(1j * angle)
    assert abs(real) <= abs(u)
    assert rule(-u, threshold) == -real
    if abs(abs(u) - threshold) > 1e-9 * threshold:
        assert_allclose(rule(u * turn, threshold), real * turn, atol=1e-9 * abs(u) + 1e-300)


def test_thresholds_broadcast_and_types_are_kept():
    shrunk = sw.shrink(np.float32([[3, -3], [1, 5]]), [1, 2], "soft")
    assert shrunk.dtype == np.float32
    assert_array_equal(shrunk, [[2, -1], [0, 3]])
    assert_array_equal(sw.shrink(3, [1, 2, np.inf], "soft"), [2, 1, 0])
    assert_array_equal(sw.shrink([np.nan, -np.inf], 1, "scad"), [np.nan, -np.inf])


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_zero_threshold_changes_nothing(rule):
    assert_array_equal(sw.shrink([0, 1, -2], 0, rule), [0, 1, -2])


def test_firm_is_the_identity_far_out():
    assert_array_equal(sw.shrink([6.0], 1.1, Firm(1.7)), [6.0])


def test_a_huge_order_is_finite_and_nearly_hard():
    values = np.geomspace(1e-300, 1e300, 600)
    assert_allclose(ScaledSoft(10_000)(values, 1.0), Hard()(values, 1.0))


def test_rules_pickle():
    assert pickle.loads(pickle.dumps(RULES)) == RULES


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Firm(1), "gamma=1"),
        (lambda: SCAD(2), "a=2"),
        (lambda: ScaledSoft(-1), "m=-1"),
        (lambda: sw.shrink([1.0], -1), "threshold"),
        (lambda: sw.shrink([1.0], np.nan), "threshold"),
        (lambda: sw.shrink([1.0, 2.0], [1, 2, 3]), "broadcast"),
        (lambda: sw.shrink([1.0], 1, "gentle"), "rule='gentle'"),
        (lambda: Garrote().penalty(1.0, 1.0), "no closed form"),
    ],
)
def test_errors_name_the_parameter(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def hyperbola(magnitude, threshold, _):
    return magnitude * (1 - (threshold / magnitude) ** 3) if magnitude > threshold else 0.0


def hyperbola_slope(magnitude, threshold, _):
    return 1 + 2 * (threshold / magnitude) ** 3 if magnitude > threshold else 0.0


@pytest.mark.parametrize("rule", [*RULES, Firm(), SCAD(), ScaledSoft()], ids=str)
def test_the_built_in_rules_pass_the_check(rule):
    assert check(rule) is None


def test_a_rule_of_ones_own_is_checked_and_denoises(rng):
    own = Rule("own", Formulas(hyperbola, hyperbola_slope))
    check(own)
    y = np.sin(np.arange(500) / 9) + rng.normal(0, 0.2, 500)
    assert_allclose(*(sw.denoise(y, sw.Shrinkage("db4", rule, "sure"), noise=0.2) for rule in (own, ScaledSoft(2))))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Rule("own", Formulas(hyperbola, Soft().formulas.slope)), "not the derivative"),
        (Rule("own", Hard().formulas), "continuous=True"),
        (Rule("own", Formulas(hyperbola, hyperbola_slope, Soft().formulas.penalty)), "does not minimise"),
        (Rule("own", Formulas(lambda a, t, _: max(a - t * t / 2, 0.0), hyperbola_slope)), "not 0 up to.*scaling"),
        (Rule("own", Formulas(lambda a, t, _: pickle.HIGHEST_PROTOCOL.real_part, hyperbola_slope)), "cannot compile"),
    ],
)
def test_the_check_names_each_fault(rule, message):
    with pytest.raises(ValueError, match=message):
        check(rule)


def test_a_rule_typed_at_a_prompt_with_a_list_of_shapes(rng):
    typed = {}
    exec(
        "def value(a, t, m): return a * (1 - (t / a) ** (m + 1)) if a > t else 0\n"
        "def slope(a, t, m): return 1 + m * (t / a) ** (m + 1) if a > t else 0",
        typed,
    )
    formulas = Formulas(numba.njit(typed["value"]), typed["slope"])
    own = Rule("own", formulas, 3, open_shapes=[0, 1, 2, 3, 5, 7, 11])
    u = rng.standard_normal(2000) + 6.0 * (rng.random(2000) < 0.05)
    assert_allclose(*(sw.denoise(u, sw.Shrinkage("identity", rule), noise=1.0) for rule in (own, ScaledSoft())))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Formulas(lambda a, t: a, hyperbola_slope), r"value=.*\(magnitude, threshold, shape\)"),
        (lambda: Formulas(hyperbola, np.sign), "slope="),
        (lambda: Rule("own", hyperbola, hyperbola_slope), "must be a Formulas"),
        (lambda: check("soft"), "must be a Rule"),
    ],
)
def test_a_malformed_rule_is_refused_when_it_is_made(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_order_zero_is_not_mistaken_for_an_open_order():
    assert [str(ScaledSoft(0)), str(ScaledSoft())] == ["scaled-soft(0)", "scaled-soft"]


def test_masked_values_stay_masked():
    assert sw.shrink(np.ma.array([3.0, 5.0], mask=[0, 1]), [[1], [2]]).tolist() == [[2.0, None], [1.0, None]]


def test_a_bounded_penalty_at_infinity_follows_each_threshold():
    assert_allclose(Firm(2).penalty(np.inf, [1.0, 3.0]), [1.0, 9.0])
