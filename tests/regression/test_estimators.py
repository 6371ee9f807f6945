import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.linear_model import LassoCV
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from shrinkwave import rules
from shrinkwave.regression import (
    SparseClassifier,
    SparseClassifierCV,
    SparseCoxRegressor,
    SparseCoxRegressorCV,
    SparsePoissonRegressor,
    SparsePoissonRegressorCV,
    SparseRegressor,
    SparseRegressorCV,
    path,
    select,
)

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    "estimator",
    [
        *(SparseRegressor(penalty) for penalty in ("lasso", "adaptive", "mcp")),
        SparseRegressorCV(cv=3),
        SparseClassifier(),
        SparseClassifierCV(cv=2, n_alphas=5, alpha_min_ratio=0.05),
        SparsePoissonRegressor(),
        SparsePoissonRegressorCV(cv=2, n_alphas=5, alpha_min_ratio=0.05),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_cross_validation_agrees_with_scikit_learn(small):
    ours = SparseRegressorCV(cv=5, standardize=False).fit(*small)
    peer = LassoCV(cv=5, tol=1e-12).fit(*small)
    assert ours.alpha_ == pytest.approx(peer.alpha_)
    np.testing.assert_allclose(ours.mse_path_, peer.mse_path_, rtol=1e-4)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-5)


def test_a_grid_search_over_a_pipeline(small):
    grid = {"sparseregressor__penalty": ["lasso", rules.Firm(2)], "sparseregressor__alpha": [0.3, 5.0]}
    search = GridSearchCV(make_pipeline(PolynomialFeatures(2), SparseRegressor()), grid, cv=3).fit(*small)
    assert search.best_params_ == {"sparseregressor__alpha": 0.3, "sparseregressor__penalty": rules.Firm(2)}


def test_names_survive_pickling(small):
    frame, groups = pd.DataFrame(small[0], columns=list("abcdefgh")), np.arange(100) % 3
    model = SparseRegressorCV(rules.Firm(3), cv=LeaveOneGroupOut()).fit(frame, small[1], groups=groups)
    restored = pickle.loads(pickle.dumps(model))
    assert tuple(restored.feature_names_in_) == restored.path_.feature_names == tuple("abcdefgh")
    np.testing.assert_array_equal(restored.predict(frame), model.predict(frame))


@pytest.mark.parametrize("criterion", ["bic", "sure"])
def test_alpha_can_name_a_criterion(small, criterion):
    model = SparseRegressor("scad", criterion).fit(*small)
    assert model.alpha_ == select(*small, "scad", criterion=criterion).alpha
    assert model.kkt_residual_ <= 1e-6
    assert not hasattr(model.set_params(alpha=1).fit(*small), "selection_")


@pytest.mark.parametrize("alpha", [-1, "aic", None, [0.1, 0.2]])
def test_a_wrong_alpha_is_named(small, alpha):
    with pytest.raises(ValueError, match="alpha="):
        SparseRegressor(alpha=alpha).fit(*small)


def test_a_whole_number_of_alphas_is_their_count(small):
    assert len(SparseRegressorCV(alphas=7).fit(*small).alphas_) == 7


def test_routed_groups_reach_the_splitter(small):
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(PolynomialFeatures(1), SparseRegressorCV(cv=LeaveOneGroupOut()))
        assert pipeline.fit(*small, groups=np.arange(100) % 3)[-1].mse_path_.shape == (100, 3)


def test_the_stored_sample_opens_and_predicts_the_same():
    stored = pickle.loads((STORED / "regressor.pickle").read_bytes())
    np.testing.assert_allclose(stored["model"].predict(stored["data"]), stored["expected"], atol=1e-12)
    np.testing.assert_allclose(stored["model"].selection_.predict(stored["data"]), stored["expected"], atol=1e-12)


@pytest.mark.parametrize("number", range(5))
def test_estimators_pickled_by_0_1_0_open_whole(number):
    stored = pickle.loads((STORED / "regressors.pickle").read_bytes())[number]
    model, X = pickle.loads(pickle.dumps(stored["model"])), stored["data"]
    X = pd.DataFrame(X, columns=model.feature_names_in_) if hasattr(model, "feature_names_in_") else X
    np.testing.assert_allclose(model.predict(X), stored["expected"], atol=1e-12)
    np.testing.assert_allclose(clone(model).fit(X, stored["target"]).coef_, model.coef_, atol=1e-5)
    if stored["coefs"] is not None:
        np.testing.assert_array_equal(model.path_.coefs, stored["coefs"])
        np.testing.assert_array_equal(model.selection_.coef, model.coef_)
        assert "Selection(alpha" in repr(model.selection_)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_a_classifier_takes_text_labels(small, outcome, family):
    X, y = small[0], np.array(["owl", "cat", "eel"])[outcome(family, small[0])]
    model = SparseClassifierCV(cv=3, n_alphas=15).fit(X, y)
    chances, reference = model.predict_proba(X), model.selection_.predict(X)
    assert model.classes_.tolist() == sorted(set(y))
    np.testing.assert_allclose(chances[:, 1] if family == "binomial" else chances, reference)
    np.testing.assert_array_equal(model.predict(X), model.classes_[chances.argmax(axis=1)])
    assert model.score(X, y) > 0.65


def test_a_poisson_model_predicts_counts_from_exposures(small, rng):
    X, exposure = small[0], rng.uniform(5, 50, 100)
    y = rng.poisson(exposure * np.exp(0.5 * X[:, 0]))
    model = SparsePoissonRegressor("mcp", "bic").fit(X, y, offset=np.log(exposure))
    assert model.coef_ == pytest.approx(0.5 * np.eye(8)[0], abs=0.05)
    np.testing.assert_allclose(model.predict(X, np.log(exposure)), exposure * model.predict(X, offset=0))
    assert model.score(X, y, offset=np.log(exposure)) > 0.85


def test_a_cox_model_works_in_a_grid_search_and_takes_records(small, outcome):
    X, y = small[0], outcome("cox", small[0])
    search = GridSearchCV(SparseCoxRegressor(), {"alpha": [0.05, 10.0]}, cv=3).fit(X, y)
    assert search.cv_results_["mean_test_score"] == pytest.approx([0.78, 0.5], abs=0.07)
    records = np.rec.fromarrays([y[:, 1] > 0, y[:, 0]], names="died,days")
    models = [SparseCoxRegressorCV(cv=3, n_alphas=10).fit(X, target) for target in (y, records)]
    np.testing.assert_array_equal(*(pickle.loads(pickle.dumps(model)).predict(X) for model in models))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_a_frames_labels_are_encoded_and_selected_as_groups(small, rng, dtype):
    site, batch = rng.choice(["east", "north", "west"], 100, p=[0.2, 0.5, 0.3]), rng.choice(list("pqrs"), 100)
    frame = pd.DataFrame({"site": site, "x": small[0][:, 0], "batch": batch}, rng.permutation(100))
    frame, y = frame.astype({"site": dtype, "batch": dtype}), small[0][:, 0] + 3 * (site == "west") + small[0][:, 1] / 3
    model = SparseRegressor("mcp", 0.15, penalty_weights=[1, 0, 1]).fit(frame, y)
    assert model.encoding_.names[:3] == ("site=east", "site=west", "x")
    assert (model.coef_ != 0).tolist() == [True] * 3 + [False] * 3
    by_hand = np.column_stack([site == "east", site == "west", frame.x]) @ model.coef_[:3] + model.intercept_
    np.testing.assert_allclose(model.predict(frame[:5]), by_hand[:5])
    np.testing.assert_allclose(path(frame, y, "mcp", [0.15]).predict(frame)[:, 0], by_hand, atol=1e-5)
    with pytest.raises(ValueError, match=r"'site' holds 'south'.*has not seen"):
        model.predict(frame.assign(site="south"))
    with pytest.raises(ValueError, match="columns differ"):
        model.predict(frame.iloc[:, ::-1])


def test_a_polars_frame_is_encoded_like_a_pandas_one(small):
    polars = pytest.importorskip("polars")
    columns = {"a": small[0][:, 0], "site": np.where(small[0][:, 4] > 0, "east", "west")}
    frames = pd.DataFrame(columns), polars.DataFrame(columns)
    np.testing.assert_array_equal(*(SparseRegressor().fit(X, small[1]).predict(X) for X in frames))


def test_a_column_of_dates_is_named(small):
    with pytest.raises(ValueError, match="'day' holds dates"):
        SparseRegressor().fit(pd.DataFrame({"a": small[0][:, 0], "day": pd.Timestamp(0)}), small[1])
