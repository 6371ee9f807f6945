import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ncx2

from shrinkwave import risk

truths = st.lists(st.one_of(st.just(0.0), st.floats(-8, 8)), min_size=2, max_size=60)


@given(truths, st.floats(0.05, 20))
def test_oracle_inequality(theta, sigma):
    level = sigma * math.sqrt(2 * math.log(len(theta)))
    assert risk.exact(theta, sigma, "soft", level).risk <= risk.oracle_bound(theta, sigma)
    assert risk.ideal(theta, sigma) <= np.count_nonzero(theta) * sigma**2 * (1 + 1e-12)


@pytest.mark.parametrize("n", [10, 10**3, 10**6, 10**12])
def test_the_oracle_factor_is_reached_and_hard_obeys_a_similar_bound(n):
    theta, factor = np.linspace(0, 20, 201), risk.oracle_factor(n)
    benchmark = 1 / n + np.minimum(theta**2, 1)
    soft, hard = (max(risk.coordinatewise(theta, 1.0, rule, factor**0.5).risk / benchmark) for rule in ["soft", "hard"])
    assert factor <= soft <= factor + 1
    assert hard <= factor + 1.2


@given(st.floats(0, 8), st.floats(0.1, 5), st.floats(0.01, 100))
def test_bounds_on_one_coefficient(threshold, sigma, weight):
    each = risk.coordinatewise([0.0, 1.0, 10.0, 1e4], sigma, "soft", threshold).risk
    assert each[0] <= risk.null_bound(threshold, sigma) + 1e-30
    assert each.max() <= risk.signal_bound(threshold, sigma, weight)


@given(st.integers(2, 400), st.floats(0, 1), st.floats(0, 50))
def test_sparse_bounds(n, share, height):
    count = 1 + round(share * (n - 2))
    theta, rarity = np.repeat([height, 0.0], [count, n - count]), math.log(n / count)
    actual, worst = (
        risk.exact(theta, 2.0, "soft", 2 * math.sqrt(2 * rarity)).risk,
        risk.sparse_worst_case(n, count, 2.0),
    )
    assert actual - 1e-7 <= worst <= risk.sparse_bound(n, count, 2.0, sharp=True)
    assert worst <= risk.sparse_bound(n, count, 2.0) == pytest.approx(24 * count + 16 * count * rarity)


def test_soft_thresholding_attains_the_minimax_rate():
    sizes = [10**3, 10**6, 10**12, 10**200]
    rates = np.array([risk.minimax_rate(n, 10) for n in sizes])
    worst = [risk.sparse_worst_case(n, 10) for n in sizes] / rates
    sharp = [risk.sparse_bound(n, 10, sharp=True) for n in sizes] / rates
    assert (np.diff(worst) < 0).all() and (np.diff(sharp) < 0).all()
    assert 1 < worst[-1] < sharp[-1] < 1.1


@given(st.integers(2, 10**12), st.floats(0, 10))
def test_false_alarm_bounds(n, threshold):
    assert risk.false_alarm(n, threshold) <= risk.union_bound(n, threshold)
    assert risk.false_alarm(n, math.sqrt(2 * math.log(n))) <= risk.universal_false_alarm_bound(n)


def test_false_alarm_agrees_with_simulation(rng):
    largest = abs(rng.normal(0, 2, (20_000, 50))).max(axis=1)
    assert np.mean(largest > 5.5) == pytest.approx(risk.false_alarm(50, 5.5, 2.0), abs=0.01)


def test_the_largest_noise_concentrates_at_the_universal_level():
    n = 10**300
    level = math.sqrt(2 * math.log(n))
    assert risk.false_alarm(n, 0.99 * level) > 0.999
    assert risk.union_bound(n, 1.01 * level) < 1e-5


@pytest.mark.parametrize(("n", "energy"), [(3, 0.5), (5, 5.0), (40, 10.0), (500, 3000.0)])
def test_james_stein_risk_against_the_noncentral_chi_square(n, energy):
    theta, law = np.full(n, 2 * math.sqrt(energy / n)), ncx2(n, energy)
    plain, positive = (risk.james_stein(theta, 2.0, positive_part=flag) / 4 for flag in (False, True))
    span = {"lb": 0.0, "ub": law.isf(1e-14), "points": [n - 2, n + energy]}
    assert plain == pytest.approx(n - (n - 2) ** 2 * law.expect(lambda q: 1 / q, **span))
    assert positive == pytest.approx(law.expect(lambda q: q - n if q < n - 2 else n - (n - 2) ** 2 / q, **span))
    assert positive <= plain < n


def test_the_moments_behind_the_james_stein_limit():
    law = ncx2(20, 20)
    assert (law.mean(), law.var()) == pytest.approx((40, 120))
    assert law.expect(lambda q: q**-2.0) <= 1 / (18 * 16)


def test_james_stein_halves_the_risk_where_thresholding_removes_nearly_all():
    n, count = 10**6, 100
    theta = np.repeat([math.sqrt(n / count), 0.0], [count, n - count])
    assert risk.james_stein(theta, 1.0, positive_part=False) / n == pytest.approx(0.5, abs=1e-5)
    assert risk.exact(theta, 1.0, "soft", math.sqrt(2 * math.log(n / count))).risk / n < 0.002
    assert risk.james_stein(theta * 1e20, 1.0) == pytest.approx(n)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: risk.sparse_bound(10, 10), "nonzeros=10 .* from 1 to 9"),
        (lambda: risk.minimax_rate(10, 0), "nonzeros=0 .* from 1 to 9"),
        (lambda: risk.universal_false_alarm_bound(1), "n=1 .* from 2 up"),
        (lambda: risk.false_alarm(2.5, 1.0), "n=2.5 .* whole"),
        (lambda: risk.oracle_bound([1.0], 1.0), "2 or more"),
        (lambda: risk.james_stein([1.0, 2.0], 1.0), "at least 3"),
        (lambda: risk.signal_bound(1.0, weight=0), "weight=0 .* above 0"),
        (lambda: risk.ideal([1.0], math.nan), "sigma=nan"),
    ],
)
def test_errors_give_the_range(call, message):
    with pytest.raises(ValueError, match=message):
        call()
