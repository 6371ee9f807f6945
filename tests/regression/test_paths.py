import json
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNet

from shrinkwave import rules
from shrinkwave._native import threads
from shrinkwave.regression import SparseRegressor, path, select
from shrinkwave.regression.designs import scatter
from shrinkwave.regression.orthogonal import orthogonal_fit, trigonometric_design
from shrinkwave.regression.solvers import gram

pytestmark = pytest.mark.filterwarnings("error")
PENALTIES = ["lasso", "mcp", "scad", "garrote"]


@pytest.mark.parametrize("name", ["prostate", "diabetes", "eyedata"])
def test_agrees_with_glmnet_and_ncvreg(data, name):
    table = np.loadtxt(data / "regression" / f"{name}.csv", delimiter=",", skiprows=1)
    X, y = table[:, :-1], table[:, -1]
    for stored in json.loads((data / "regression" / f"{name}.json").read_text())["paths"].values():
        options = {"standardize": stored["standardize"], "penalty_weights": stored.get("weights"), "tol": 1e-10}
        fits, rows = path(X, y, stored["penalty"].lower(), stored["lambdas"], **options), stored.get("n_locally_convex")
        assert abs((fits.coefs - stored["coefs"]) * X.std(0))[:rows].max() < 1e-7 * y.std()
        assert fits.intercepts[:rows] == pytest.approx(stored["intercepts"][:rows], rel=1e-6)
        assert fits.alpha_max == pytest.approx(stored["lambdas"][0])


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("shape", [(200, 40, 0.5), (60, 120, 0.9), (50, 900, 0.5), (300, 30, 0.9999)])
def test_meets_the_optimality_conditions_and_says_how_well(simulate, kkt, penalty, shape):
    X, y = simulate(*shape)
    fits = path(X, y, penalty)
    assert kkt(X, y, fits, penalty) == pytest.approx(fits.kkt_residuals.max(), abs=1e-11)
    assert fits.kkt_residuals.max() <= 1e-6
    assert fits.n_nonzero[0] == 0 < fits.n_nonzero[1]


@given(
    st.sampled_from(PENALTIES),
    st.sampled_from([(5, 3), (40, 12), (15, 40), (20, 300)]),
    st.fixed_dictionaries({"standardize": st.booleans(), "fit_intercept": st.booleans()}),
    st.sampled_from([0.0, 0.3]),
    st.sampled_from([np.asfortranarray, np.ascontiguousarray, sparse.csr_matrix, sparse.coo_array]),
    st.integers(0, 1000),
)
def test_all_options_work_together(kkt, penalty, shape, switches, ridge, container, seed):
    rng, (n, p) = np.random.default_rng(seed), shape
    X = (rng.standard_normal(shape) + 1) * (rng.random(shape) < 0.7) * rng.lognormal(size=p)
    y = X[:, 0] - X[:, 1] + rng.standard_normal(n)
    rows, columns = rng.uniform(0.1, 3, n), rng.uniform(0.5, 2, p)
    rows[0] = columns[-1] = 0
    options = {"ridge": ridge, "sample_weight": rows, "penalty_weights": columns, **switches}
    fits = path(container(X), y, penalty, n_alphas=20, **options)
    assert kkt(X, y, fits, penalty, **options) <= 1e-6
    assert not fits.coefs[0, :-1].any()
    assert path(X, y, penalty, [0.999 * fits.alpha_max], **options).coefs[0, :-1].any()


@pytest.mark.parametrize("penalty", ["lasso", "mcp"])
def test_a_sparse_model_may_outgrow_the_gram_matrix(rng, kkt, penalty):
    X = sparse.random_array((1600, 2500), density=0.01, rng=rng)
    y = X @ rng.standard_normal(2500)
    options = {"sample_weight": rng.uniform(0.5, 2, 1600)}
    fits = path(X, y, penalty, n_alphas=25, alpha_min_ratio=0.02, **options)
    assert kkt(X, y, fits, penalty, **options) <= 1e-6
    assert fits.n_nonzero[-1] > 800


def test_a_ridge_term_gives_the_elastic_net_with_more_nonzeros_than_rows(simulate):
    X, y = simulate(30, 3000)
    ours = path(X, y, alphas=[0.01], ridge=5.0, standardize=False, tol=1e-10)
    peer = ElasticNet(5.01, l1_ratio=0.01 / 5.01, tol=1e-14, max_iter=10_000).fit(X, y)
    assert ours.n_nonzero[0] > 1024
    np.testing.assert_allclose(ours.coefs[0], peer.coef_, atol=1e-8)


def cubic(magnitude, threshold, _):
    return magnitude - threshold**3 / magnitude**2 if magnitude > threshold else 0.0


def cubic_slope(magnitude, threshold, _):
    return 1.0 + 2.0 * (threshold / magnitude) ** 3 if magnitude > threshold else 0.0


def test_a_rule_of_ones_own_is_a_penalty(small):
    own = path(*small, rules.Rule("cubic", rules.Formulas(cubic, cubic_slope)), tol=1e-10)
    np.testing.assert_allclose(own.coefs, path(*small, "scaled-soft", gamma=2, tol=1e-10).coefs, atol=1e-8)


@pytest.mark.parametrize(
    ("penalty", "gamma", "rule"),
    [
        ("lasso", None, rules.Soft()),
        ("mcp", 1.5, rules.Firm(1.5)),
        ("scad", None, rules.SCAD(3.7)),
        (rules.ScaledSoft(21), None, rules.ScaledSoft(21)),
        ("adaptive", None, rules.Garrote()),
        ("adaptive", 2.5, rules.ScaledSoft(2.5)),
    ],
)
def test_an_orthogonal_design_gives_thresholding(rng, penalty, gamma, rule):
    X, y = 8 * np.linalg.qr(rng.standard_normal((64, 64)))[0], 5 * rng.standard_normal(64)
    fits = path(X, y, penalty, gamma=gamma, fit_intercept=False, tol=1e-12)
    np.testing.assert_allclose(fits.coefs, rule(X.T @ y / 64, fits.alphas[:, None]), atol=1e-9)


@pytest.mark.parametrize("penalty", ["mcp", "scad"])
@pytest.mark.parametrize("deviation", [0.01, 0.3, 0.55, 4.0])
def test_an_unstandardised_column_reaches_its_global_minimum(rng, penalty, deviation):
    x = rng.standard_normal(50)
    x = deviation * (x - x.mean()) / x.std()
    y = x / deviation + 0.3 * rng.standard_normal(50)
    fits = path(x[:, None], y, penalty, np.geomspace(5, 0.001, 40), standardize=False)
    rule, candidates = rules.as_rule(penalty), np.linspace(0, 2 / deviation, 2001)

    def objective(b, alpha):
        return (y[:, None] - x[:, None] * b).var(axis=0) / 2 + rule.penalty(b, alpha)

    for alpha, coef in zip(fits.alphas, fits.coefs, strict=True):
        assert objective(coef, alpha)[0] <= objective(candidates, alpha).min() + 1e-10


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("p", [10, 400])
def test_duplicate_and_collinear_columns(simulate, kkt, penalty, p):
    X, y = simulate(40, p)
    X = np.column_stack([X, X[:, 0], -3 * X[:, 1], X[:, 0] + X[:, 2], X[:, 3] + 1e-7 * X[:, 5]])
    fits = path(X, y, penalty)
    assert kkt(X, y, fits, penalty) <= 1e-6
    assert abs(fits.coefs[:50]).max() < 20


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
def test_a_tiny_alpha_on_a_wide_design_gives_the_least_l1_norm(simulate, container):
    X, y = simulate(30, 300)
    coef = SparseRegressor(alpha=1e-9, standardize=False, fit_intercept=False).fit(container(X), y).coef_
    best = linprog(np.ones(600), A_eq=np.hstack([X, -X]), b_eq=y).x
    np.testing.assert_allclose(coef, best[:300] - best[300:], atol=1e-5)


@pytest.mark.parametrize("penalty", ["adaptive", *PENALTIES])
def test_a_single_fit_lands_on_the_path(simulate, penalty):
    X, y = simulate(50, 100, 0.8)
    fits = path(X, y, penalty)
    single = SparseRegressor(penalty, fits.alphas[85]).fit(X, y)
    np.testing.assert_allclose(single.coef_, fits.coefs[85], atol=1e-4)


def test_alphas_keep_their_order(small):
    mixed = path(*small, "scad", [0.1, 1e9, 1.0, 0.1])
    np.testing.assert_array_equal(mixed.coefs, path(*small, "scad", [1e9, 1.0, 0.1]).coefs[[2, 0, 1, 2]])
    assert mixed.intercepts[1] == pytest.approx(small[1].mean())


def test_weights_act_as_repeated_rows(simulate, rng):
    X, y = simulate(40, 30)
    counts = rng.integers(0, 4, 40)
    weighted, repeated = path(X, y, sample_weight=counts), path(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.coefs, repeated.coefs, atol=1e-5)


@pytest.mark.parametrize("shape", [(300, 20), (80, 600)])
def test_the_adaptive_lasso_finds_the_true_columns(simulate, shape):
    fits = path(*simulate(*shape), "adaptive")
    exact = (fits.n_nonzero == 5) & fits.coefs[:, :5].all(axis=1)
    assert abs(fits.coefs[exact][-1, :5] - [3, -2, 2, -1.5, 1.5]).max() < 0.4


@pytest.mark.parametrize("shape", [(9000, 150), (100, 25_000)])
def test_workers_do_not_change_the_result(simulate, shape):
    X, y = simulate(*shape)
    np.testing.assert_array_equal(path(X, y, "mcp", workers=1).coefs, path(X, y, "mcp", workers=3).coefs)


def test_a_solve_resumes_where_it_paused(simulate, kkt, monkeypatch):
    X, y = simulate(60, 120)
    monkeypatch.setattr(gram, "_CALL_WORK", 5000.0)
    assert kkt(X, y, path(X, y, "mcp"), "mcp") <= 1e-6


def test_memory_is_small_beside_a_wide_design(rng):
    X = rng.standard_normal((100, 40_000))
    y = X[:, 0] + rng.standard_normal(100)
    path(X[:, :300], y)
    tracemalloc.start()
    path(X, y, n_alphas=30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


def test_predictions_check_their_columns(small):
    X, y = small
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    fits = path(frame, y)
    np.testing.assert_allclose(fits.predict(frame)[:, 40], X @ fits.coefs[40] + fits.intercepts[40])
    with pytest.raises(ValueError, match="columns differ"):
        fits.predict(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="7 columns"):
        fits.predict(X[:, 1:])


def test_a_path_loads_no_library_that_it_does_not_use():
    code = "from shrinkwave.regression import path; import sys; print({'sklearn', 'pandas'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_gram_matrix_is_right(rng, order):
    values, centre, roots = np.asarray(rng.standard_normal((7001, 101)), order=order), rng.random(101), rng.random(7001)
    centred = roots[:, None] * (values - centre)
    np.testing.assert_allclose(scatter.scatter(values, roots, centre), centred.T @ centred, atol=1e-9)


@pytest.mark.parametrize("rule", ["soft", "mcp", "scad", "garrote"])
def test_agrees_with_the_closed_form(rng, rule):
    X = trigonometric_design(32)
    y = X[:, :5].sum(axis=1) + rng.standard_normal(32)
    for alpha in (0.05, 0.2, 0.7):
        closed = orthogonal_fit(X, y, alpha, rule, sigma=1.0)
        ours = select(X, y, rule, [alpha], criterion="sure", noise=1.0, fit_intercept=False, tol=1e-12)
        np.testing.assert_allclose(ours.coef, closed.coef, atol=1e-9)
        assert (ours.dof[0], 32 * ours.scores[0]) == pytest.approx((closed.dof, closed.sure))


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("penalty", ["lasso", "mcp"])
def test_more_unpenalised_columns_than_rows_interpolate(container, penalty):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.standard_normal((20, 300)) + 100, rng.standard_normal(20) + 5
        fits = path(container(X), y, penalty, penalty_weights=np.arange(300) >= 30, n_alphas=3)
        assert abs(fits.predict(X) - y[:, None]).max() < 1e-8
        assert not fits.coefs[:, 30:].any()


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("penalty", ["lasso", "mcp", "adaptive"])
@pytest.mark.parametrize("shape", [(30, 29), (60, 400)])
def test_alpha_0_on_shifted_indicators_gives_the_groups_means(container, penalty, shape):
    for seed in range(5):
        rng, (n, p) = np.random.default_rng(seed), shape
        groups, y = rng.integers(p, size=n), rng.standard_normal(n) + 5
        X = np.eye(p)[groups] + 12.3
        means = np.bincount(groups, y)[groups] / np.bincount(groups)[groups]
        np.testing.assert_allclose(path(container(X), y, penalty, [0]).predict(X)[:, 0], means, atol=1e-7)


def test_alpha_0_with_unpenalised_columns_overflows_nothing(simulate, kkt):
    X, y = simulate(20, 300)
    options = {"penalty_weights": np.arange(300) > 2, "ridge": 2.0, "standardize": False}
    assert kkt(X, y, path(X, y, alphas=[1.0, 0], **options), "lasso", **options) <= 1e-6


def test_a_ridge_term_starves_no_column_of_small_variance():
    options = {"ridge": 2.0, "standardize": False, "fit_intercept": False, "max_iter": 500}
    for seed in range(8, 13):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((20, 300)) * 10 ** rng.uniform(-4, 4, 300)
        fits = path(X, X[:, 0] + rng.standard_normal(20), "scad", [0], **options)
        assert fits.n_iter[0] < 500


@pytest.mark.parametrize("shape", [(3000, 200), (150, 5000)])
def test_a_crowded_sparse_design_gives_the_dense_fit(simulate, rng, shape):
    X, y = simulate(*shape)
    X *= rng.random(shape) < 0.5
    options = {"sample_weight": rng.integers(0, 3, shape[0]), "n_alphas": 30, "tol": 1e-10}
    np.testing.assert_allclose(path(sparse.csr_array(X), y, **options).coefs, path(X, y, **options).coefs, atol=1e-7)


def test_a_full_working_set_makes_room(simulate, kkt, monkeypatch):
    X, y = simulate(200, 3000)
    monkeypatch.setattr("shrinkwave.regression.designs.base.Design.gram_limit", 400)
    monkeypatch.setattr("shrinkwave.regression.solvers.columns._Model", None)
    assert kkt(X, y, path(X, y, "mcp"), "mcp") <= 1e-6


@pytest.mark.parametrize("ridge", [0.0, 5.0], ids=["gram", "columns"])
def test_a_solve_stops_when_its_run_is_interrupted(simulate, ridge):
    X, y = simulate(30, 3000 if ridge else 10)
    begun, finished = threading.Event(), []

    def work(interrupts):
        if interrupts:
            begun.wait(30)
            raise KeyboardInterrupt
        for _ in range(300):
            finished.append(path(X, y, alphas=[0.01], ridge=ridge))
            begun.set()

    with pytest.raises(KeyboardInterrupt), threads.limit(2):
        threads.run(work, [False, True])
    assert len(finished) < 300
