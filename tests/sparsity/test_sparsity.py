import math
from itertools import combinations

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import iv

from shrinkwave import sparsity
from shrinkwave.transforms import Cosine, Fourier, StationaryWavelet, Wavelet

T = 2 * np.pi * np.arange(1024) / 1024
PERIODIC = Wavelet("sym4", edges="periodic")
BASES = [
    "identity",
    "cosine",
    "fourier",
    PERIODIC,
    "sym4",
    Wavelet("bior2.2", edges="periodic"),
    StationaryWavelet("haar"),
]
vectors = st.lists(st.one_of(st.just(0.0), st.floats(1e-3, 10), st.floats(-10, -1e-3)), min_size=1, max_size=8)


@given(vectors, st.floats(0.1, 2), st.integers(-290, 290))
def test_norm_is_its_formula_in_any_units_and_grows_as_q_falls(x, q, power):
    assert sparsity.norm(np.multiply(x, 10.0**power), q) / 10.0**power == pytest.approx(np.linalg.norm(x, q))
    assert sparsity.norm(x, q / 2) >= sparsity.norm(x, q) >= sparsity.norm(x, math.inf) == max(map(abs, x))


def test_a_quasinorm_breaks_the_triangle_inequality_and_tends_to_the_count():
    assert sparsity.norm([1, 1], 0.5) > sparsity.norm([1, 0], 0.5) + sparsity.norm([0, 1], 0.5)
    x = [0.9, 0, -1.2, 0, 1j]
    assert sparsity.norm(x, 0.002) ** 0.002 == pytest.approx(sparsity.count(x), abs=1e-3)


def test_no_other_terms_come_closer(rng):
    x = rng.normal(size=8)
    energies = Cosine().forward(x).values ** 2
    least = min(energies.sum() - sum(kept) for kept in combinations(energies, 3))
    assert np.sum((x - sparsity.best_terms(x, 3, "cosine")) ** 2) == pytest.approx(least)


@pytest.mark.parametrize("basis", BASES, ids=str)
@pytest.mark.parametrize("shape", [(64,), (32, 21)])
def test_the_curve_is_the_error_on_the_data(basis, shape, rng):
    x = rng.normal(size=shape)
    errors = [np.sum((x - sparsity.best_terms(x, k, basis)) ** 2) for k in (0, 5, 40)]
    np.testing.assert_allclose(sparsity.error_curve(x, basis, [0, 5, 40]).error, errors)
    np.testing.assert_allclose(sparsity.error_curve(x * 1e300, basis).relative[[0, -1]], [1, 0], atol=1e-15)


def test_fourier_suits_smooth_functions_and_wavelets_piecewise_smooth_ones():
    def left(x, basis):
        return sparsity.error_curve(x, basis, 100).relative[0]

    smooth, broken = np.exp(3 * np.cos(T)), pywt.data.demo_signal("HeaviSine", 1024)
    assert left(smooth, Fourier()) < 1e-6 * left(smooth, PERIODIC)
    assert left(broken, PERIODIC) < 1e-3 * left(broken, Fourier())
    assert sparsity.decay(broken, PERIODIC).exponent > 1.5 * sparsity.decay(broken, "fourier").exponent


@given(st.floats(0.3, 4), st.integers(-200, 200))
def test_decay_recovers_a_power_law(exponent, power):
    x = np.random.default_rng(0).permutation(10.0**power / np.arange(1, 500) ** exponent)
    for law in sparsity.decay(x), sparsity.decay(np.r_[x, np.zeros(900)], ranks=(20, 499)):
        assert (law.exponent, law.amplitude / 10.0**power, law.critical_q) == pytest.approx((exponent, 1, 1 / exponent))


def test_fourier_coefficients_and_their_bound():
    f, k = np.exp(np.cos(T)), np.arange(1, 12)
    coefficients = sparsity.fourier_coefficients(f)
    np.testing.assert_allclose(coefficients[:12], 2 * iv(np.arange(12), 1), atol=1e-14)
    derivatives = {1: -np.sin(T) * f, 2: (np.sin(T) ** 2 - np.cos(T)) * f}
    for m, derivative in derivatives.items():
        by_parts = sparsity.fourier_coefficients(derivative)[k] / (-1j * k) ** m
        np.testing.assert_allclose(by_parts, coefficients[k], atol=1e-14)
        assert (abs(coefficients[k]) <= sparsity.fourier_bound(k, m, abs(derivative).max())).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sparsity.norm([1.0], 0), "q=0 .* above 0"),
        (lambda: sparsity.best_terms([1.0, 2.0], 3), "k=3 .* from 0 to 2"),
        (lambda: sparsity.error_curve([1.0, 2.0], terms=[0.5]), "terms=0.5 .* from 0 to 2"),
        (lambda: sparsity.decay(np.ones(16), "cosine"), "at least 2 coefficients"),
        (lambda: sparsity.decay([3.0, 2.0, 1.0], ranks=(2, 9)), "from 3 to 3"),
        (lambda: sparsity.tail_bound(5, 0.5, 1.0), "m=0.5 .* above 0.5"),
        (lambda: sparsity.fourier_bound([0, 1], 2, 1.0), "k .* at least 1"),
        (lambda: sparsity.fourier_coefficients([[1.0]]), "real vector"),
    ],
)
def test_errors_give_the_range(call, message):
    with pytest.raises(ValueError, match=message):
        call()
