import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.metrics import log_loss, mean_poisson_deviance, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

from shrinkwave import rules
from shrinkwave.regression import cross_validate, path, select, stability_selection

pytestmark = pytest.mark.filterwarnings("error")


def refitted_errors(X, y, splits, alphas, weights, **options):
    for train, test in splits:
        fits = path(X[train], y[train], alphas=alphas, sample_weight=weights[train], **options)
        yield np.average((fits.predict(X[test]) - y[test, None]) ** 2, axis=0, weights=weights[test])


@pytest.mark.parametrize("penalty", ["lasso", "adaptive"])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("p", [12, 300])
@pytest.mark.parametrize(
    "cv", [KFold(4), ShuffleSplit(2, train_size=0.6, test_size=0.2, random_state=0), TimeSeriesSplit(2)]
)
def test_a_fold_is_a_fit_to_its_own_rows(simulate, rng, penalty, store, p, cv):
    X, y = simulate(90, p)
    X[:, 6] = np.arange(90) == 3  # constant in one fold
    X[5, 7] = 1e7  # nearly all of its variance is in one fold
    weights, options = rng.uniform(0.5, 2, 90), {"penalty": penalty, "tol": 1e-10}
    chosen = cross_validate(store(X), y, cv=cv, sample_weight=weights, n_alphas=15, **options)
    expected = list(refitted_errors(X, y, cv.split(X), chosen.path.alphas, weights, **options))
    np.testing.assert_allclose(chosen.fold_scores.T, expected, rtol=1e-5)


def test_training_rows_may_repeat(small, rng):
    splits = [(rng.integers(0, 70, 70), np.arange(70, 100))]
    chosen = cross_validate(*small, cv=splits, tol=1e-10)
    expected = refitted_errors(*small, splits, chosen.path.alphas, np.ones(100), tol=1e-10)
    np.testing.assert_allclose(chosen.scores, next(expected))


def test_the_minimum_and_the_one_standard_error_rule(small):
    best, simple = (cross_validate(*small, choice=choice) for choice in ("min", "1se"))
    assert best.index == best.scores.argmin()
    np.testing.assert_allclose(best.standard_errors, best.fold_scores.std(axis=1, ddof=1) / np.sqrt(10))
    assert (
        simple.index == np.flatnonzero(best.scores <= (best.scores + best.standard_errors)[best.index])[0] < best.index
    )


def test_groups_are_not_divided(small):
    groups = np.arange(100) % 4
    expected = cross_validate(*small, cv=list(GroupKFold(4).split(*small, groups))).scores
    np.testing.assert_array_equal(cross_validate(*small, groups=groups).scores, expected)


def test_default_folds_are_not_misled_by_sorted_rows(small):
    X, y = (values[small[1].argsort()] for values in small)
    assert cross_validate(X, y).scores[0] < 1.05 * y.var() < cross_validate(X, y, cv=10).scores[0]


def test_workers_do_not_change_the_scores(simulate):
    X, y = simulate(60, 400)
    one, many = (cross_validate(X, y, "scad", cv=4, workers=workers) for workers in (1, 3))
    np.testing.assert_array_equal(one.fold_scores, many.fold_scores)


@pytest.mark.parametrize(
    "options",
    [
        {"penalty": "lasso"},
        {"penalty": "lasso", "ridge": 0.5},
        {"penalty": "lasso", "l1_ratio": 0.5},
        {"penalty": "lasso", "bounds": (0, 1.5)},
        {"penalty": "mcp"},
        {"penalty": "scad"},
        {"penalty": "scad", "standardize": False, "fit_intercept": False},
        {"penalty": "garrote", "ridge": 0.1},
        {"penalty": "adaptive"},
        {"penalty": "adaptive", "gamma": 2, "penalty_weights": [0, 1, 2, 1], "standardize": False},
        {"penalty": "mcp", "sample_weight": np.linspace(1, 2, 60)},
    ],
)
def test_degrees_of_freedom_are_the_divergence(simulate, options):
    X, y = simulate(60, 4, rho=0.1)
    options = options | {"alphas": [2.0, 1.1, 0.6, 0.2], "tol": 1e-13}
    base = path(X, y, **options).predict(X)
    slopes = [(path(X, y + 1e-6 * np.eye(60)[i], **options).predict(X) - base)[i] / 1e-6 for i in range(60)]
    np.testing.assert_allclose(select(X, y, **options).dof, np.sum(slopes, axis=0), atol=1e-3)


@pytest.mark.parametrize("name", ["mcp", "scad"])
def test_an_orthogonal_design_has_the_rules_own_degrees_of_freedom(rng, name):
    X, y = 8 * np.linalg.qr(rng.standard_normal((64, 64)))[0], 5 * rng.standard_normal(64)
    chosen = select(X, y, name, criterion="sure", noise=2.0, fit_intercept=False, alphas=[0.5, 0.3, 0.1])
    dof = rules.as_rule(name).slope(X.T @ y / 64, chosen.path.alphas[:, None]).sum(axis=1)
    np.testing.assert_allclose(chosen.dof, dof)
    assert (dof > chosen.path.n_nonzero).all()
    losses = ((chosen.path.predict(X) - y[:, None]) ** 2).mean(axis=0)
    np.testing.assert_allclose(chosen.scores, losses - 4 + 8 * dof / 64)


def test_jumps_between_local_minima_are_counted(simulate, rng):
    X = simulate(50, 100)[0]
    mean, alphas, covariances, dof = 2 * X[:, 0], [0.3, 0.15, 0.08], [], []
    for noise in rng.standard_normal((30, 50)):
        chosen = select(X, mean + noise, "mcp", alphas, noise=1.0)
        covariances.append(noise @ (chosen.path.predict(X) - mean[:, None]))
        dof.append(chosen.dof)
    np.testing.assert_allclose(np.mean(dof, axis=0), np.mean(covariances, axis=0), rtol=0.15, atol=1)


def test_a_duplicate_column_adds_no_freedom(small):
    X, y = small
    plain = select(X, y)
    np.testing.assert_allclose(select(np.column_stack([X, X]), y, alphas=plain.path.alphas[1:]).dof, plain.dof[1:])


@pytest.mark.parametrize("penalty", ["adaptive", "mcp", "scad"])
@pytest.mark.parametrize("shape", [(300, 20), (120, 400)])
def test_bic_finds_the_true_columns_and_the_noise(simulate, penalty, shape):
    chosen = select(*simulate(*shape), penalty)
    assert chosen.coef[:5].all()
    assert np.count_nonzero(chosen.coef) <= 6
    assert chosen.noise == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    ("choose", "options", "message"),
    [
        (select, {"criterion": "aic"}, "criterion='aic'"),
        (select, {"noise": -1}, "noise=-1"),
        (select, {"family": "poisson", "criterion": "sure"}, "belong to least squares"),
        (cross_validate, {"scoring": "auc"}, "scoring='auc'"),
        (cross_validate, {"cv": [1, 2, 3]}, "3 fold numbers"),
        (stability_selection, {"threshold": 0.5}, "threshold=0.5"),
        (cross_validate, {"choice": "max"}, "choice='max'"),
        (cross_validate, {"cv": 2, "sample_weight": np.arange(100) < 50}, "no fold"),
    ],
)
def test_errors_name_the_cause(small, choose, options, message):
    with pytest.raises(ValueError, match=message):
        choose(*small, **options)


def test_plots_show_the_path_and_the_choice(small):
    chosen, figure = cross_validate(*small, alphas=[3, 1, 0.1, 0]), Figure()
    left, right = figure.subplots(1, 2)
    chosen.path.plot(left, chosen=chosen.alpha)
    chosen.plot(right)
    figure.draw_without_rendering()
    assert [text.get_text() for text in left.get_legend().texts[:3]] == ["x0", "x4", "x1"]
    np.testing.assert_allclose(left.lines[0].get_ydata()[::-1], chosen.path.coefs[:, 0] * small[0][:, 0].std())
    assert right.lines[-1].get_xydata().tolist() == [[chosen.alpha, chosen.scores.min()]]


def test_the_models_sizes_stand_over_their_alphas(small):
    figure = Figure()
    ax = path(*small, alphas=[3, 0.3, 0.03, 0]).plot(figure.subplots())
    figure.draw_without_rendering()
    below, above = (axes.transData.transform([[0.3, 0]])[0, 0] for axes in (ax, ax.child_axes[0]))
    assert above == pytest.approx(below)


def test_repeating_the_folds_does_not_narrow_the_standard_errors(small):
    once, thrice = (cross_validate(*small, cv=list(KFold(5).split(small[0])) * repeats) for repeats in (1, 3))
    np.testing.assert_allclose(thrice.standard_errors, once.standard_errors)


@pytest.mark.parametrize("unit", [1, 3, 0.7, 1e5])
def test_a_model_that_lasts_over_several_alphas_is_chosen_at_the_largest(small, unit):
    chosen = select(small[0], unit * small[1], "scad")
    assert chosen.scores[chosen.index + 1] == pytest.approx(chosen.scores[chosen.index])
    assert chosen.scores[chosen.index - 1] != pytest.approx(chosen.scores[chosen.index])


def harrell(y, risks, weights):
    (time, event), pairs = y.T, np.outer(weights, weights)
    pairs *= event[:, None] * ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    return (pairs * (0.5 + 0.5 * np.sign(risks[:, None] - risks))).sum() / pairs.sum()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("family", "scoring", "measure"),
    [
        ("binomial", "deviance", lambda y, mean, w: 2 * log_loss(y, mean, sample_weight=w)),
        ("binomial", "auc", lambda y, mean, w: roc_auc_score(y, mean, sample_weight=w)),
        ("binomial", "error", lambda y, mean, w: np.average((mean > 0.5) != y, weights=w)),
        ("multinomial", "deviance", lambda y, mean, w: 2 * log_loss(y, mean, sample_weight=w)),
        ("multinomial", "error", lambda y, mean, w: np.average(mean.argmax(axis=1) != y, weights=w)),
        ("poisson", "deviance", lambda y, mean, w: mean_poisson_deviance(y, mean, sample_weight=w)),
        ("cox", "concordance", harrell),
    ],
)
def test_each_score_is_that_of_a_fit_to_the_other_folds(small, outcome, rng, store, family, scoring, measure):
    X, y, folds, weights = small[0], outcome(family, small[0]), 10 + np.arange(100) % 3, rng.uniform(0.5, 2, 100)
    offset = 0.2 * rng.standard_normal((100, 3) if family == "multinomial" else 100)
    options = {"family": family, "alphas": [0.15, 0.05, 0.01], "tol": 1e-9, "column_groups": np.arange(8) // 2}
    chosen = cross_validate(store(X), y, cv=folds, scoring=scoring, sample_weight=weights, offset=offset, **options)
    train, test = folds != 11, folds == 11
    fits = path(X[train], y[train], sample_weight=weights[train], offset=offset[train], **options)
    means = fits.predict(X[test], offset[test])
    assert chosen.fold_scores[:, 1] == pytest.approx([measure(y[test], means[:, k], weights[test]) for k in range(3)])
    assert chosen.index == (np.argmax if scoring in ("auc", "concordance") else np.argmin)(chosen.scores)
    np.testing.assert_allclose(chosen.predict(X, offset), chosen.path.predict(X, offset)[:, chosen.index])


def test_a_cox_fold_is_scored_by_what_it_adds_to_the_partial_likelihood(small, outcome, efron):
    X, y, test = small[0], outcome("cox", small[0]), np.arange(100) % 4 == 0
    y[test, 1] = 0  # a fold with no events still tells, through its rows' time at risk
    scores = cross_validate(X, y, alphas=[0.2, 0.02], family="cox", cv=np.arange(100) % 4, tol=1e-9).fold_scores[:, 0]
    links = path(X[~test], y[~test], alphas=[0.2, 0.02], family="cox", tol=1e-9).predict(X, link=True).T
    assert scores == pytest.approx(
        [2 * (efron(y, link, 1.0 * ~test)[0] - efron(y, link, np.ones(100))[0]) / 25 for link in links]
    )


@pytest.mark.parametrize(("family", "cause"), [("binomial", "class 1"), ("poisson", "no count"), ("cox", "no event")])
def test_a_fold_that_trains_without_the_one_event_is_passed_over(small, family, cause):
    once, options = 1 * (np.arange(100) == 5), {"family": family, "n_alphas": 4, "alpha_min_ratio": 0.3}
    y = np.c_[np.arange(100), once] if family == "cox" else once
    chosen = cross_validate(small[0], y, **options)
    assert chosen.fold_scores.shape == (4, 9)
    assert np.isfinite(chosen.scores).all()
    with pytest.raises(ValueError, match=cause):
        cross_validate(small[0], y, cv=[(np.arange(50, 100), np.arange(50))], **options)


def test_default_folds_are_stratified_and_follow_the_seed(small):
    y, options = np.arange(100) < 10, {"family": "binomial", "scoring": "auc", "alphas": [0.02]}
    first, second = (cross_validate(small[0], y, seed=seed, **options).fold_scores for seed in (0, 1))
    assert first.shape == second.shape == (1, 10)  # every fold has a row of the rare class
    assert (first != second).any()
    with pytest.raises(ValueError, match="AUC can compare"):
        cross_validate(small[0], y, cv=[(np.arange(99), [99])], **options)


def test_the_result_says_when_the_choice_is_at_the_end_of_the_grid(small):
    short = cross_validate(*small, alpha_min_ratio=0.5)
    assert short.at_end
    assert "end of the grid" in repr(short)
    assert cross_validate(*small, alphas=[0.03, 0.02, 0.0], choice="1se").at_end
    assert not cross_validate(*small).at_end


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial", "cox"])
@pytest.mark.parametrize("shape", [(400, 15), (250, 300)])
def test_bic_finds_the_true_columns_in_every_family(simulate, outcome, family, shape):
    X = simulate(*shape, rho=0)[0]
    chosen = select(X, outcome(family, X), "mcp", family=family, n_alphas=25, alpha_min_ratio=0.15)
    used = np.atleast_2d(chosen.coef).any(axis=0)
    assert used[:3].all()
    assert used.sum() <= 5


def test_bic_is_the_deviance_plus_log_n_for_each_coefficient(small, outcome):
    X, y = small[0], outcome("binomial", small[0])
    chosen = select(X, y, family="binomial", n_alphas=6)
    deviances = 2 * np.array([log_loss(y, chances) for chances in chosen.path.predict(X).T])
    np.testing.assert_allclose(chosen.scores, deviances + np.log(100) * (chosen.path.n_nonzero + 1) / 100)


@pytest.mark.parametrize("options", [{"column_groups": np.arange(8) // 2}, {"relax": True}])
def test_the_freedom_of_groups_and_refits_ends_at_that_of_least_squares(small, options):
    assert select(*small, alphas=[1e3, 0], **options).dof == pytest.approx([1, 9], abs=1)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_stability_selection_finds_the_true_columns_within_its_bound(simulate, outcome, family):
    X = simulate(400, 60, rho=0)[0]
    found = stability_selection(X, outcome(family, X), family=family, n_pairs=8, n_alphas=30)
    assert found.selected.tolist() == [0, 1, 2]
    assert found.frequencies.sum() == pytest.approx(found.per_fit)
    assert (found.per_fit, found.false_selections) == (5, pytest.approx(25 / 30))


def test_stability_selection_counts_groups_and_keeps_unpenalised_columns(small):
    options = {"column_groups": [0, 0, 1, 1, 2, 3, 3, 4], "penalty_weights": [1] * 7 + [0]}
    found = stability_selection(*small, per_fit=2, n_pairs=4, **options)
    assert found.frequencies.tolist() == [1, 1, 0, 0, 1, 0, 0, 1]
    assert found.false_selections == 2
