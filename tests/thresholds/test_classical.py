"""Each selector and band estimator against a slow, direct reading of its definition."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import false_discovery_control, norm

import shrinkwave as sw
from shrinkwave.noise.field import NoiseField
from shrinkwave.simulation import standard_signal, study
from shrinkwave.thresholds import FDR, BlockJamesStein, Hybrid, JamesStein, Minimax, PosteriorMedian
from shrinkwave.transforms import StationaryWavelet, Wavelet

PERIODIC = Wavelet("sym4", 4, "periodic")
NEW = [{"rule": "soft", "threshold": name} for name in ("minimax", "hybrid", "fdr", "cv")]
NEW += [{"estimator": name} for name in ("james-stein", "block-james-stein", "posterior-median")]


def apply(y, basis="identity", sigma=1.0, items=1, **settings):
    stack = y.reshape(items, 1, *y.shape[items > 1 :])
    return sw.Shrinkage(basis, **settings).apply(stack, NoiseField(np.full((1,) * stack.ndim, sigma)), explain=True)


def spikes(rng, count, n=1024, height=4.0):
    return np.repeat([height, 0.0], [count, n - count]) + rng.normal(size=n)


def waves(shape):
    return 8 * np.sin(sum(np.ix_(*[np.linspace(0, 4, length) for length in shape])))


@pytest.mark.parametrize("n", [2, 64, 2048, 10**9])
def test_minimax_soft_threshold_solves_its_equation(n):
    def gap(t):
        return (n + 1) * 2 * ((1 + t**2) * norm.sf(t) - t * norm.pdf(t)) - (1 + t**2)

    assert Minimax().multiple(n) == pytest.approx(brentq(gap, 0, 8), abs=5e-4)


@pytest.mark.parametrize("rule", ["hard", "garrote", "scad"])
def test_no_threshold_has_a_better_worst_case(rule, rng):
    def worst(threshold):
        theta = np.linspace(0, 12, 241)
        return max(sw.risk.coordinatewise(theta, 1, rule, threshold).risk / (1 / 256 + np.minimum(theta**2, 1)))

    found = apply(rng.normal(size=256), sigma=2.0, rule=rule, threshold="minimax").bands[0].threshold[0] / 2
    assert worst(found) <= 1.001 * min(map(worst, np.r_[np.linspace(1, 5, 21), found - 0.02, found + 0.02]))


def test_hybrid_is_universal_on_a_sparse_band_and_sure_on_a_dense_one(rng):
    sparse, dense = (apply(u := spikes(rng, count), rule="soft", threshold="hybrid").bands[0] for count in (20, 200))
    assert sparse.threshold[0] == pytest.approx(math.sqrt(2 * math.log(1024)))
    assert sw.risk.sure(u, 1, "soft", dense.threshold[0]) <= sw.risk.sure(u, 1, "soft", abs(u)).min() + 6
    with pytest.raises(ValueError, match=r"hybrid.*jumps"):
        sw.Shrinkage("haar", "hard", Hybrid())


@given(st.integers(0, 500), st.floats(0.001, 0.9), st.booleans())
def test_fdr_keeps_what_benjamini_and_hochberg_reject(count, q, is_complex):
    rng = np.random.default_rng(count)
    u = spikes(rng, count, 500, 3.0) + (1j * rng.normal(size=500) if is_complex else 0)
    p = np.exp(-(abs(u) ** 2) / 2) if is_complex else 2 * norm.sf(abs(u))
    kept = apply(u, rule="hard", threshold=FDR(q)).estimate.ravel() != 0
    np.testing.assert_array_equal(kept, false_discovery_control(p) <= q)


@pytest.mark.parametrize("per_band", [False, True])
def test_fdr_over_several_bands(per_band, rng):
    y = standard_signal("Bumps") + rng.normal(size=1024)
    p = [2 * norm.sf(abs(band.values)) for band in list(PERIODIC.forward(y))[1:]]
    expected = sum(sum(false_discovery_control(each) <= 0.1) for each in (p if per_band else [np.concatenate(p)]))
    assert (
        sum(band.survivors[0] for band in apply(y, PERIODIC, rule="hard", threshold=FDR(0.1, per_band=per_band)).bands)
        == expected
    )


@pytest.mark.parametrize("rule", ["soft", "garrote"])
@pytest.mark.parametrize("name", ["Blocks", "Doppler"])
def test_cross_validation_minimises_the_error_of_predicting_each_half(name, rule, rng):
    y = standard_signal(name, 2048) + rng.normal(size=2048)
    places = np.arange(2048)

    def error(threshold):
        return sum(
            np.sum(
                (
                    apply(y[ours::2].copy(), PERIODIC, rule=rule, threshold=threshold).estimate.ravel()
                    - np.interp(places[ours::2], places[1 - ours :: 2], y[1 - ours :: 2])
                )
                ** 2
            )
            for ours in (0, 1)
        )

    found = apply(y, PERIODIC, rule=rule, threshold="cv").bands[0].threshold[0] * math.sqrt(1 - 1 / 11)
    assert error(found) <= 1.0005 * min(map(error, np.linspace(0.5, 3.7, 33)))


def test_cross_validation_needs_neighbours(rng):
    with pytest.raises(ValueError, match="wavelet, cosine or Fourier"):
        apply(rng.normal(size=64), threshold="cv")


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("height", [0.0, 2.0])
def test_james_stein_has_its_exact_risk(positive, height):
    theta = np.full(12, height)
    table = study(
        {"": sw.Shrinkage("identity", estimator=JamesStein(positive_part=positive))}, theta, 2.0, trials=20_000
    )
    for measure in "risk", "sure":
        exact = sw.risk.james_stein(theta, 2.0, positive_part=positive)
        assert abs(table[measure][0] - exact) < 4 * table[f"{measure}_se"][0]


def test_block_james_stein_is_its_formula(rng):
    def scaled(block):
        return block * max(0, 1 - 4.50524 * block.size / np.sum(block**2))

    u = 2.3 * rng.normal(size=1024)
    expected = np.concatenate([scaled(block) for block in np.split(u, range(6, 1019, 6))])
    np.testing.assert_allclose(apply(u, estimator="block-james-stein").estimate.ravel(), expected)
    image = u[:56].reshape(7, 8)
    expected = np.block([[scaled(block) for block in np.hsplit(rows, [3])] for rows in np.vsplit(image, [3])])
    np.testing.assert_allclose(apply(image, estimator=BlockJamesStein(3)).estimate[0, 0], expected)


@pytest.mark.parametrize("rate", [0.5, 1.5])
@pytest.mark.parametrize("count", [0, 15, 300])
def test_posterior_median_against_numerical_integration(count, rate, rng):
    edges = np.linspace(-14, 14, 5601)
    means = (edges[1:] + edges[:-1]) / 2
    prior = rate / 2 * np.exp(-rate * abs(means)) * np.diff(edges)

    def upper_half(x, w):
        """Where the posterior's upper tail, from 0 up, reaches a half; and its mass above 0."""
        mass = w * prior * norm.pdf(x - means)
        above = np.cumsum(mass[::-1])[:2800] / (mass.sum() + (1 - w) * norm.pdf(x))
        return np.interp(0.5, above, edges[::-1][1:2801]), above[-1]

    u = spikes(rng, count, 300)
    least = brentq(lambda w: upper_half(math.sqrt(2 * math.log(300)), w)[1] - 0.5, 1e-9, 1)
    signal, null = norm.pdf(u[:, None] - means) @ prior, norm.pdf(u)
    w = minimize_scalar(
        lambda w: -np.log(w * signal + (1 - w) * null).sum(), bounds=(least, 1), options={"xatol": 1e-8}
    ).x
    outcome = apply(3 * u, sigma=3.0, estimator=PosteriorMedian(rate))
    np.testing.assert_allclose(
        outcome.estimate.ravel() / 3, [np.sign(x) * upper_half(abs(x), w)[0] for x in u], atol=5e-3
    )
    assert upper_half(outcome.bands[0].threshold[0] / 3, w)[1] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("phase", [1, 1j])
@pytest.mark.parametrize("name", ["james-stein", "block-james-stein", "posterior-median"])
def test_an_estimators_slopes_give_its_degrees_of_freedom(name, phase, rng):
    theta = phase * np.repeat([5.0, 2.0, 0.0], [200, 200, 1648])
    table = study({"": sw.Shrinkage("identity", estimator=name)}, theta, trials=400)
    assert abs(table["sure"][0] - table["risk"][0]) < 4 * math.hypot(table["sure_se"][0], table["risk_se"][0])


@pytest.mark.parametrize("settings", NEW, ids=lambda settings: [*settings.values()][-1])
class TestEach:
    @pytest.mark.parametrize("basis", [Wavelet("db2"), StationaryWavelet("db2", 2)], ids=["decimated", "stationary"])
    @pytest.mark.parametrize("shape", [(1001,), (65, 50), (21, 24, 19)])
    def test_removes_noise_in_any_dimension(self, settings, basis, shape, rng):
        truth = waves(shape)
        assert np.mean((apply(truth + rng.normal(size=shape), basis, **settings).estimate - truth) ** 2) < 0.5

    def test_items_of_a_batch_are_separate(self, settings, rng):
        batch = np.array([[0.2], [1], [5]]) * standard_signal("Bumps", 300) + rng.normal(size=(3, 300))
        together = apply(batch, "db2", items=3, **settings).estimate
        np.testing.assert_allclose(together[2], apply(batch[2], "db2", **settings).estimate[0], atol=1e-12)

    @pytest.mark.parametrize("factor", [1e-300, 1e300, np.exp(0.7j)])
    def test_follows_units_and_phase(self, settings, factor, rng):
        y = standard_signal("Bumps", 256) + rng.normal(size=256)
        y = y + 1j * rng.normal(size=256) if np.iscomplexobj(factor) else y
        scaled = apply(y * factor, "db2", abs(factor), **settings).estimate
        np.testing.assert_allclose(scaled / factor, apply(y, "db2", **settings).estimate, atol=1e-7)

    @pytest.mark.parametrize("shape", [(2,), (3,), (5,), (8, 8), (1, 40)])
    @pytest.mark.parametrize("basis", ["sym8", "cosine"])
    def test_tiny_flat_and_spotless_input(self, settings, basis, shape, rng):
        assert not apply(np.zeros(shape), basis, **settings).estimate.any()
        y = rng.normal(size=shape)
        np.testing.assert_allclose(apply(y, basis, 1e-200, **settings).estimate[0, 0], y, atol=1e-9)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FDR(1.0), "q=1.0 .* above 0 and below 1"),
        (lambda: BlockJamesStein(0), "side=0 .* from 1 up"),
        (lambda: PosteriorMedian(0), "rate=0 .* above 0 and below 2"),
    ],
)
def test_errors_give_the_range(make, message):
    with pytest.raises(ValueError, match=message):
        make()
