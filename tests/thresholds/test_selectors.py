import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shrinkwave as sw
from shrinkwave.rules import SCAD, Firm, Garrote, ScaledSoft, Soft
from shrinkwave.thresholds import Bayes, Confidence, Sparse, Sure, Universal


def sequence_fit(u, rule, threshold, sigma=1.0):
    return sw.fit(u, sw.Shrinkage("identity", rule, threshold), noise=sigma)


def sure(u, rule, threshold):
    return np.sum((rule(u, threshold) - u) ** 2 - 1 + 2 * rule.slope(u, threshold))


@pytest.fixture
def mixture(rng):
    return rng.standard_normal(4000) + rng.laplace(0, 3, 4000) * (rng.random(4000) < 0.2)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        (0.7, 0.7),
        ("universal", 2 * np.sqrt(2 * np.log(4000))),
        (Confidence(0.99), 2 * np.sqrt(2 * np.log(2 * 4000 / 0.01))),
        (Sparse(40), 2 * np.sqrt(2 * np.log(100))),
    ],
)
def test_closed_form_levels(mixture, selector, expected):
    fit = sequence_fit(mixture, "soft", selector, sigma=2.0)
    assert_allclose(fit.bands[0].threshold, expected)
    assert_allclose(fit.estimate, sw.shrink(mixture, expected), atol=1e-12)


def test_bayes_shrink(mixture):
    threshold = sequence_fit(mixture, "soft", "bayes", sigma=0.9).bands[0].threshold
    assert_allclose(threshold, 0.81 / np.sqrt(np.mean(mixture**2) - 0.81))


def test_global_and_per_band(mixture):
    def thresholds(selector):
        fit = sw.fit(np.cumsum(mixture), sw.Shrinkage(sw.transforms.Wavelet("haar", 3), "soft", selector), noise=2.0)
        return np.concatenate([band.threshold for band in fit.bands])

    assert_allclose(thresholds(Universal(per_band=True)), 2 * np.sqrt(2 * np.log([500, 1000, 2000])))
    assert_array_equal(thresholds([1, 2, 3]), [1, 2, 3])
    for kind in (Bayes, Sure):
        assert np.ptp(thresholds(kind(per_band=False))) < 1e-12 < np.ptp(thresholds(kind()))
    with pytest.raises(ValueError, match="there are 3 bands"):
        thresholds([1, 2])


@pytest.mark.parametrize("rule", [Soft(), Garrote(), Firm(2), SCAD(3.7), ScaledSoft(2.5)], ids=str)
def test_plain_sure_finds_the_minimum(mixture, rule):
    fit = sequence_fit(mixture, rule, Sure(caution=0))
    least = min(sure(mixture, rule, threshold) for threshold in np.linspace(0, 4, 400))
    assert_allclose(fit.sure, sure(mixture, rule, fit.bands[0].threshold))
    assert fit.sure < 1.025 * least  # the candidates are 2% apart, and SURE is jagged between them


def test_sure_chooses_an_open_shape_to_suit_the_signal(rng):
    spikes, bell = 6.0 * (rng.random(20_000) < 0.05), rng.standard_normal(20_000)
    sparse, dense = (sequence_fit(x + rng.standard_normal(x.size), "scaled-soft", "sure") for x in (spikes, bell))
    assert sparse.bands[0].shape >= 5
    assert dense.bands[0].shape == 0


@pytest.mark.parametrize("rule", ["soft", "firm", "scaled-soft"])
def test_sure_does_not_undersmooth_an_empty_band(rng, rule):
    noise = rng.standard_normal((300, 512))
    left = [
        np.mean(sw.denoise(noise, sw.Shrinkage("identity", rule, selector), noise=1.0, axes=-1) ** 2)
        for selector in (Sure(), Sure(caution=0))
    ]
    assert left[0] < min(0.008, left[1] / 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sw.Shrinkage(rule="hard", threshold="sure"), r"jumps. ScaledSoft\(21\)"),
        (lambda: sw.Shrinkage(threshold=-1), "threshold=-1"),
        (lambda: sw.Shrinkage(threshold="best"), "threshold='best'"),
        (lambda: sw.Shrinkage(threshold="james-stein"), "as estimator="),
        (lambda: sw.Shrinkage(threshold=Sure), "an instance"),
        (lambda: sw.Shrinkage(estimator=[1]), r"estimator=\[1\]"),
        (lambda: Confidence(95), "confidence=95"),
        (lambda: Sparse(0), "nonzeros=0"),
    ],
)
def test_errors_name_the_way_out(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("selector", [Universal(), Universal(per_band=True), Sparse(4)], ids=repr)
def test_complex_noise_passes_a_level_as_rarely_as_real_noise(rng, selector):
    noise, method = rng.standard_normal((2, 4000, 64)), sw.Shrinkage("identity", "hard", selector)
    passed = [np.count_nonzero(sw.denoise(z, method, noise=1.0, axes=-1)) for z in (noise[0], noise[0] + 1j * noise[1])]
    assert_allclose(*passed, rtol=0.15)


def test_what_is_left_out_suits_what_is_given():
    assert repr(sw.Shrinkage(threshold="bayes")) == repr(sw.Shrinkage(rule="soft", threshold="bayes"))
    assert repr(sw.Shrinkage(rule="hard")) == repr(sw.Shrinkage(rule="hard", threshold="universal"))


@pytest.mark.parametrize("unit", [1e-300, 1e300])
@pytest.mark.parametrize("threshold", ["cv", "sure", "bayes"])
def test_complex_data_in_extreme_units(mixture, threshold, unit):
    y, method = np.cumsum(mixture[:512].view(complex)), sw.Shrinkage("haar", "soft", threshold)
    assert_allclose(sw.denoise(y * unit, method, noise=unit) * (1 / unit), sw.denoise(y, method, noise=1.0))


def test_a_number_is_never_taken_for_per_band():
    assert Sure(2) == Sure(caution=2)
    with pytest.raises(TypeError):
        Bayes(2)
