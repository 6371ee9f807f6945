import json
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor, Ridge

from shrinkwave.regression import path
from shrinkwave.regression.designs import Design

pytestmark = pytest.mark.filterwarnings("error")
FAMILIES = ["gaussian", "binomial", "poisson", "multinomial", "cox"]
every_family = pytest.mark.parametrize("family", FAMILIES)


def test_agrees_with_glmnet_and_grpreg(data):
    files = sorted((data / "regression" / "families").glob("*.json"))
    assert len(files) == 7
    for stored in (json.loads(file.read_text()) for file in files):
        fits = path(stored["X"], stored["y"], alphas=stored["alphas"], tol=1e-9, **stored["options"])
        assert abs((fits.coefs - stored["coefs"]) * fits.scales).max() < 1e-4


@pytest.mark.parametrize("by_columns", [False, True], ids=["gram", "columns"])
@settings(max_examples=60)
@given(
    family=st.sampled_from(FAMILIES),
    penalty=st.sampled_from(["lasso", "mcp"]),
    shape=st.sampled_from([(60, 6), (150, 12), (40, 90)]),
    switches=st.fixed_dictionaries({"standardize": st.booleans(), "fit_intercept": st.booleans()}),
    mix=st.sampled_from([{}, {"l1_ratio": 0.5}, {"l1_ratio": 0.0}, {"ridge": 0.05}]),
    structure=st.sampled_from(["plain", "groups", "bounds"]),
    store=st.sampled_from([np.asarray, sparse.csr_array]),
    seed=st.integers(0, 1000),
)
def test_all_options_meet_the_optimality_conditions(
    outcome, optimality, by_columns, family, penalty, shape, switches, mix, structure, store, seed
):
    rng, (n, p) = np.random.default_rng(seed), shape
    X = (rng.standard_normal(shape) + 0.5) * (rng.random(shape) < 0.7) * rng.lognormal(0, 0.5, p)
    y, groups = outcome(family, X, seed), rng.permutation(p) // 3 if structure == "groups" else np.arange(p)
    options = {"family": family, "sample_weight": rng.uniform(0.2, 2, n) * (np.arange(n) > 0), **switches, **mix}
    options["offset"] = 0.3 * rng.standard_normal((n, 3) if family == "multinomial" else n)
    options["penalty_weights"] = rng.uniform(0.5, 2, p)[groups] * (groups > 0)
    options |= {"groups": {"column_groups": groups}, "bounds": {"bounds": (-0.2 * (groups % 2), 0.5)}}.get(
        structure, {}
    )
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The path ends early")
        if by_columns:
            patch.setattr(Design, "gram_limit", 0)
            patch.setattr(Design, "is_narrow", False)
        fits = path(store(X), y, penalty, n_alphas=6, alpha_min_ratio=0.4, **options)
    assert optimality(X, y, fits, penalty, **options) <= 1e-6
    assert fits.kkt_residuals.max() <= 1e-6
    if options.get("l1_ratio", 1):
        assert not fits.coefs[0][..., groups > 0].any()


@every_family
@pytest.mark.parametrize(("shape", "size"), [((400, 100), 1), ((80, 600), 1), ((80, 600), 4)])
def test_a_default_path_through_a_changing_working_set(simulate, outcome, optimality, family, shape, size):
    X = simulate(*shape, rho=0.8)[0]
    y, options = outcome(family, X), {"family": family, "column_groups": np.arange(shape[1]) // size}
    fits = path(X, y, n_alphas=40, alpha_min_ratio=0.03, **options)
    assert optimality(X, y, fits, "lasso", **options) == pytest.approx(fits.kkt_residuals.max(), abs=1e-10)
    assert fits.kkt_residuals.max() <= 1e-6
    assert fits.n_nonzero[0] == 0 < fits.n_nonzero[1]


def test_alpha_0_is_the_maximum_likelihood_of_scikit_learn(small, outcome):
    X = small[0]
    for family, peer in [("binomial", LogisticRegression(C=np.inf)), ("poisson", PoissonRegressor(alpha=0))]:
        y = outcome(family, X)
        ours, peer = (
            path(X, y, alphas=[0], family=family),
            peer.set_params(solver="newton-cholesky", tol=1e-12).fit(X, y),
        )
        np.testing.assert_allclose(np.append(ours.coefs, ours.intercepts), np.append(peer.coef_, peer.intercept_), 1e-6)


@pytest.mark.parametrize("shape", [(100, 8), (30, 200)])
def test_l1_ratio_is_that_of_scikit_learn_down_to_ridge(simulate, shape):
    X, y = simulate(*shape)
    mixed = path(X, y, alphas=[0.3], l1_ratio=0.4, standardize=False, tol=1e-10)
    np.testing.assert_allclose(mixed.coefs[0], ElasticNet(0.3, l1_ratio=0.4, tol=1e-13).fit(X, y).coef_, atol=1e-7)
    alphas = [1e6, 10.0, 0.1]
    ridges = [Ridge(alpha * len(y)).fit(X, y).coef_ for alpha in alphas]
    np.testing.assert_allclose(path(X, y, alphas=alphas, l1_ratio=0, standardize=False, tol=1e-12).coefs, ridges, 1e-5)


def test_a_ridge_path_runs_from_almost_nothing_to_almost_least_squares(small):
    fits, full = path(*small, l1_ratio=0), path(*small, alphas=[0]).coefs[0]
    assert abs(fits.coefs[0]).max() < 0.02 * abs(full).max()
    np.testing.assert_allclose(fits.coefs[-1], full, atol=1e-3)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("penalty", ["lasso", "adaptive", "mcp"])
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_a_groups_fit_does_not_depend_on_its_coding(small, outcome, rng, family, penalty, store):
    levels = np.eye(4)[rng.integers(4, size=100)]
    codings = [np.hstack([levels[:, 1:], small[0]]), np.hstack([levels @ rng.standard_normal((4, 4)), small[0]])]
    y = outcome(family, codings[0])
    if penalty == "adaptive":  # whose pilot is least squares only without the redundant column
        family, codings[1] = "gaussian", np.delete(codings[1], 0, axis=1)
    predictions = []
    for X in codings:
        groups = np.maximum(np.arange(X.shape[1])[::-1], 0).clip(max=8)
        fits = path(
            store(X), y, penalty, family=family, column_groups=groups, n_alphas=8, alpha_min_ratio=0.1, tol=1e-9
        )
        predictions.append(fits.predict(X))
    np.testing.assert_allclose(*predictions, atol=1e-6)


@pytest.mark.parametrize("penalty", ["lasso", "mcp"])
def test_orthogonal_groups_are_thresholded_by_their_norms(rng, penalty):
    from shrinkwave.rules import as_rule

    X, y = 6 * np.linalg.qr(rng.standard_normal((36, 36)))[0], 3 * rng.standard_normal(36)
    fits, scores = path(X, y, penalty, column_groups=np.arange(36) // 4, fit_intercept=False), X.T @ y / 36
    norms = np.linalg.norm(scores.reshape(9, 4), axis=1).repeat(4)
    shrunk = as_rule("soft" if penalty == "lasso" else penalty)(norms, 2 * fits.alphas[:, None])
    np.testing.assert_allclose(fits.coefs, scores * shrunk / norms, atol=1e-6)


@every_family
def test_a_relaxed_fit_is_the_unpenalised_fit_of_its_columns(small, outcome, family):
    X = small[0]
    y, options = outcome(family, X), {"family": family, "n_alphas": 5, "alpha_min_ratio": 0.3, "tol": 1e-9}
    plain, half, relaxed = (path(X, y, relax=share, **options) for share in (0, 0.5, True))
    np.testing.assert_array_equal(relaxed.coefs != 0, plain.coefs != 0)
    np.testing.assert_allclose(half.coefs, (plain.coefs + relaxed.coefs) / 2, atol=1e-6)
    if family != "multinomial":
        used = plain.coefs[3] != 0
        np.testing.assert_allclose(relaxed.coefs[3, used], path(X[:, used], y, alphas=[0], **options).coefs[0], 1e-6)


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
def test_weights_act_as_repeated_rows(small, outcome, rng, family):
    X, counts = small[0], rng.integers(0, 4, 100)
    y, options = outcome(family, X), {"family": family, "n_alphas": 10, "tol": 1e-9}
    repeated = path(X.repeat(counts, axis=0), y.repeat(counts), **options)
    np.testing.assert_allclose(path(X, y, sample_weight=counts, **options).coefs, repeated.coefs, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_poisson_model_follows_the_units_of_its_counts(small, outcome, unit):
    y = outcome("poisson", small[0])
    plain, scaled = (path(small[0], counts, family="poisson", n_alphas=10) for counts in (y, y * unit))
    np.testing.assert_allclose(scaled.coefs, plain.coefs, atol=1e-5)
    np.testing.assert_allclose(scaled.predict(small[0]) / unit, plain.predict(small[0]), rtol=1e-4)


@pytest.mark.parametrize("penalty", ["lasso", "mcp", "adaptive"])
@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_separable_data_end_the_path_at_a_finite_fit(small, family, penalty):
    X = small[0].copy()
    ranks = X[:, 0].argsort().argsort()
    y = {"binomial": ranks // 50, "multinomial": ranks // 34, "cox": np.c_[100 - ranks, np.ones(100)]}[family]
    X[:, 0] = ranks + (0 if family == "cox" else 20 * y)
    with pytest.warns(UserWarning, match="ends early.*saturated"):
        fits = path(X, y, penalty, [10, 0.1, 1e-3, 1e-9, 0], family=family)
    assert fits.saturated
    assert "ended early" in repr(fits)
    assert len(fits.alphas) == len(fits.coefs) < 5
    assert np.isfinite(fits.predict(X)).all()
    assert fits.kkt_residuals.max() <= 1e-6


def test_a_lone_alpha_past_saturation_gives_the_last_fit(small):
    X, y = small[0], small[0][:, 0] > 0
    with pytest.warns(UserWarning, match="ends early"):
        fits = path(X, y, alphas=[0], family="binomial")
    assert fits.alphas[0] > 0
    np.testing.assert_array_equal(fits.predict(X)[:, 0] > 0.5, y)


def test_large_counts_that_a_model_explains_well_do_not_end_the_path(small, rng):
    y = rng.poisson(np.exp(12 + small[0][:, 0]))
    assert path(small[0], y, alphas=[0], family="poisson").coefs[0, 0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_a_class_may_have_one_member(small, outcome, optimality, family):
    y = np.where(np.arange(100) == 7, 0, 1 + (family == "multinomial") * (small[0][:, 1] > small[1] / 9))
    fits = path(small[0], y, family=family, n_alphas=20, alpha_min_ratio=0.02)
    assert optimality(small[0], y, fits, "lasso", family=family) <= 1e-6


@pytest.mark.parametrize("family", FAMILIES[1:])
@pytest.mark.parametrize("kind", ["shift", "wild offsets", "wild row"])
def test_huge_linear_predictors_give_a_finite_fit(small, outcome, rng, family, kind):
    X, shape = small[0].copy(), (100, 3) if family == "multinomial" else 100
    y, offset = outcome(family, X), np.full(shape, 1e4 * (kind == "shift"))
    if kind == "wild offsets":
        offset.flat[:4] = np.array([1, -1, 1, -1]) * (40 if family == "poisson" else 2000)
    X[3, 0] = 1e4 if kind == "wild row" else X[3, 0]
    fits = path(X, y, family=family, offset=offset, n_alphas=10, alpha_min_ratio=0.05)
    assert np.isfinite(fits.predict(1e6 * X, offset)).all()
    assert fits.kkt_residuals.max() <= 1e-6
    if kind == "shift":
        np.testing.assert_allclose(fits.coefs, path(X, y, alphas=fits.alphas, family=family).coefs, atol=1e-4)


def test_predictions_are_means_and_need_the_offset(small, outcome):
    X, offset = small[0], np.linspace(-1, 1, 100)
    fits = path(X, np.where(outcome("binomial", X), "yes", "no"), family="binomial", offset=offset, n_alphas=5)
    links = X @ fits.coefs.T + fits.intercepts + offset[:, None]
    assert fits.classes.tolist() == ["no", "yes"]
    np.testing.assert_allclose(fits.predict(X, offset, link=True), links)
    np.testing.assert_allclose(fits.predict(X, offset), expit(links))
    with pytest.raises(ValueError, match="fitted with an offset"):
        fits.predict(X)


def test_least_squares_on_yes_and_no_is_pointed_out(small):
    with pytest.warns(UserWarning, match='family="binomial"'):
        unasked = path(small[0], small[1] > 0)
    np.testing.assert_array_equal(path(small[0], small[1] > 0, family="gaussian").coefs, unasked.coefs)


def test_a_sparse_path_takes_little_more_than_its_design(rng):
    X = sparse.random_array((2000, 20_000), density=0.02, rng=rng, format="csc")
    y, options = X @ rng.standard_normal(20_000) > 0, {"family": "binomial", "alpha_min_ratio": 0.6}
    path(X, y, n_alphas=3, **options)
    tracemalloc.start()
    path(X, y, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * (X.data.nbytes + X.indices.nbytes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "logit"}, "family='logit'"),
        ({"y": ["yes", "no"] * 50}, 'For classes, give family="binomial"'),
        ({"family": "binomial"}, "100 values"),
        ({"family": "binomial", "y": np.ones(100)}, "only one class, 1.0"),
        ({"family": "binomial", "y": np.array(["a", "b", None, "a"] * 25)}, "None among its text labels"),
        ({"family": "binomial", "y": [0, 1, np.nan, 1] * 25}, "y contains NaN"),
        ({"family": "multinomial"}, "continuous"),
        ({"family": "multinomial", "y": np.arange(100) % 3, "offset": np.ones(100)}, "column for each class"),
        ({"family": "poisson"}, "counts cannot be negative"),
        ({"family": "poisson", "y": np.zeros(100)}, "no count above zero"),
        ({"family": "poisson", "y": np.arange(100), "offset": np.arange(100) * 9}, "logarithm of the exposure"),
        ({"family": "cox"}, "time and event"),
        ({"family": "cox", "y": np.c_[np.arange(100), np.zeros(100)]}, "no event"),
        ({"family": "cox", "y": np.c_[np.arange(100), 1 + np.arange(100) % 2]}, "holds 2"),
        ({"offset": np.full(100, np.inf)}, "offset contains infinity"),
        ({"l1_ratio": 1.5}, "l1_ratio=1.5"),
        ({"relax": 2}, "relax=2"),
        ({"bounds": (1, 2)}, "hold 0"),
        ({"bounds": 3}, "bounds must be"),
        ({"bounds": (0, None), "column_groups": [0] * 8}, "in a group"),
        ({"column_groups": [1, 2]}, "column_groups has shape"),
        ({"column_groups": [0] * 8, "penalty_weights": np.arange(8)}, "differ within a group"),
    ],
)
def test_errors_name_the_cause(small, options, message):
    with pytest.raises(ValueError, match=message):
        path(**{"X": small[0], "y": small[1]} | options)


@every_family
@pytest.mark.parametrize("store", [np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("penalty", "more"), [("lasso", {"bounds": (0, np.inf)}), ("lasso", {"l1_ratio": 0.7}), ("mcp", {"ridge": 0.3})]
)
def test_bounded_gradients_hide_no_column_of_a_wide_path(
    simulate, outcome, optimality, rng, family, store, penalty, more
):
    X = simulate(60, 300, rho=0.8)[0] + 1
    y, weights = outcome(family, X), rng.uniform(0.2, 2, 60) * (np.arange(60) > 1)
    options = {"family": family, "sample_weight": weights, "penalty_weights": rng.uniform(0.5, 2, 300), **more}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shrinkwave.regression.designs.base._QUICK_CHECK", 0)
        patch.setattr("shrinkwave.regression.solvers.proximal._UNSCREENED", 0)
        fits = path(store(X), y, penalty, n_alphas=16, alpha_min_ratio=0.3, **options)
    assert optimality(X, y, fits, penalty, **options) <= 1e-6


def test_a_refit_of_separable_columns_ends_the_path(small):
    X, y = small[0], small[0][:, 0] > 0
    with pytest.warns(UserWarning, match="ends early"):
        fits = path(X, y, alphas=[0.01, 1, 0.1], family="binomial", relax=True)
    assert fits.alphas.tolist() == [1, 0.1]
    np.testing.assert_array_equal(fits.predict(X)[:, 1] > 0.5, y)
