import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from shrinkwave import rules
from shrinkwave.regression import SparseRegressor, cross_validate, path, select

pytestmark = pytest.mark.filterwarnings("error")
every_penalty = pytest.mark.parametrize("penalty", ["lasso", "adaptive", "mcp", "scad", "scaled-soft"])
both_storages = pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])


@every_penalty
@both_storages
@pytest.mark.parametrize(
    ("x_unit", "y_unit", "offset"),
    [([1e-3, *[1] * 7], 1, 0), (1, 1, 1000), (1, 1, 1e9), (1, 1e-6, 0), (1e300, 1e300, 0), (1e-300, 1e-300, 5)],
)
def test_the_model_follows_the_units(small, penalty, store, x_unit, y_unit, offset):
    X, y = small
    plain, moved = path(X, y, penalty, tol=1e-9), store((X + offset) * x_unit)
    fits = path(moved, y * y_unit, penalty, plain.alphas * y_unit, tol=1e-9)
    np.testing.assert_allclose(fits.coefs * x_unit / y_unit, plain.coefs, atol=1e-5)
    np.testing.assert_allclose(fits.predict(moved) / y_unit, plain.predict(X), atol=1e-4)


@pytest.mark.parametrize("choose", [select, cross_validate])
@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_choice_follows_the_units(small, choose, unit):
    X, y = small
    chosen = choose(X, y * unit)
    assert chosen.index == choose(X, y).index
    assert not np.isnan(chosen.scores).any()


@every_penalty
@both_storages
def test_constant_columns_get_zero(small, penalty, store):
    X, y = small
    rounded = np.where(X[:, 0] > 0, 0.1 + 0.2, 0.3)
    padded = store(np.column_stack([X, np.full(100, 0.1), np.zeros(100), rounded]))
    fits = path(padded, y, penalty, [0.5, 0.0], penalty_weights=[*[1] * 8, 0, 1, 1])
    assert not fits.coefs[:, 8:].any()
    np.testing.assert_allclose(fits.coefs[:, :8], path(X, y, penalty, [0.5, 0.0]).coefs, atol=1e-5)


@every_penalty
@both_storages
@pytest.mark.parametrize("rows", [1, 20])
def test_nothing_to_fit_gives_the_mean(rng, penalty, store, rows):
    X, y = rng.standard_normal((rows, 300)), rng.standard_normal(rows)
    for fits, mean in [(path(store(X), np.full(rows, 7.0), penalty), 7), (path(store(0 * X), y, penalty), y.mean())]:
        assert not fits.coefs.any()
        assert fits.intercepts == pytest.approx(mean)


def test_one_column(small):
    x, y = small[0][:, 0], small[1]
    slope = np.polyfit(x, y, 1)[0]
    assert path(x[:, None], y, alphas=[0.5]).coefs[0, 0] == pytest.approx(slope - 0.5 / x.std())


@both_storages
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float32])
def test_other_number_types(small, store, dtype):
    X = np.maximum(small[0] * 30, 0).astype(dtype)
    np.testing.assert_allclose(path(store(X), small[1]).coefs, path(X.astype(float), small[1]).coefs, atol=1e-6)


def test_frames_views_and_read_only_arrays(small):
    X, y = small
    X.flags.writeable = y.flags.writeable = False
    frame = pd.DataFrame(X).assign(flag=pd.array(X[:, 0] > 0), count=pd.array(range(100), "Int64"))
    np.testing.assert_allclose(
        path(frame, pd.Series(y)).coefs, path(frame.to_numpy(float), y[:, None]).coefs, atol=1e-6
    )
    np.testing.assert_allclose(path(X[::2, ::2], y[::2]).coefs, path(X[::2, ::2].tolist(), y[::2]).coefs, atol=1e-6)


def test_repeated_sparse_entries_are_summed_in_a_copy():
    X = sparse.csc_array(([1.0, 2.0, 5.0], [2, 2, 0], [0, 3]), shape=(4, 1))
    np.testing.assert_allclose(path(X, [1, 2, 4, 0]).coefs, path([[5], [0], [3], [0]], [1, 2, 4, 0]).coefs)
    assert X.data.tolist() == [1, 2, 5]


def test_a_row_without_weight_is_absent_however_wild(small):
    X, y = small
    wild = path(np.vstack([X, np.full(8, 1e300)]), np.append(y, -1e300), sample_weight=np.arange(101) < 100)
    np.testing.assert_allclose(wild.coefs, path(X, y).coefs, atol=1e-6)


@every_penalty
@pytest.mark.parametrize("rho", [0.0, 0.9999])
def test_alpha_zero_is_least_squares(simulate, penalty, rho):
    X, y = simulate(100, 8, rho)
    model = SparseRegressor(penalty, alpha=0).fit(X, y)
    best = np.linalg.lstsq(np.column_stack([X, np.ones(100)]), y)[0]
    np.testing.assert_allclose([*model.coef_, model.intercept_], best, atol=1e-7)


@every_penalty
def test_penalty_weights_of_zero_and_infinity(small, penalty):
    X, y = small
    fits = path(X, y, penalty, [1e3, 0.1, 0], penalty_weights=[np.inf, 0, 1, 1, 1, 1, 1, 1])
    assert fits.coefs[0] == pytest.approx(np.polyfit(X[:, 1], y, 1)[0] * np.eye(8)[1])
    assert not fits.coefs[:, 0].any()
    without = path(X[:, 1:], y, penalty, fits.alphas, penalty_weights=[0, 1, 1, 1, 1, 1, 1])
    np.testing.assert_allclose(fits.coefs[:, 1:], without.coefs, atol=1e-5)


@pytest.mark.parametrize("weight", [2.0, 1e200])
def test_penalty_weights_are_not_rescaled(small, weight):
    weighted = path(*small, "mcp", [0.8 / weight], penalty_weights=np.full(8, weight))
    np.testing.assert_allclose(weighted.coefs, path(*small, "mcp", [0.8]).coefs, atol=1e-5)


def test_one_tiny_penalty_weight_does_not_loosen_the_others(small):
    tiny, free = (path(*small, alphas=[0.2], penalty_weights=[first, *[1] * 7]) for first in (1e-12, 0))
    np.testing.assert_allclose(tiny.coefs, free.coefs, atol=1e-5)


def test_an_alpha_off_the_grid_is_solved_exactly(small, kkt):
    assert kkt(*small, path(*small, "mcp", [0.123456]), "mcp") <= 1e-6


@every_penalty
def test_a_fold_with_constant_y_predicts_its_mean(small, penalty):
    y = np.where(np.arange(100) < 50, 2.0, small[1])
    chosen = cross_validate(small[0], y, penalty, cv=2)
    assert chosen.fold_scores[:, 1] == pytest.approx(np.mean((y[50:] - 2) ** 2))


@pytest.mark.parametrize("fit", [path, select, cross_validate])
def test_stopping_early_warns_with_the_residual(simulate, fit):
    with pytest.warns(ConvergenceWarning, match=r"KKT residual of \d"):
        fit(*simulate(50, 80, 0.95), max_iter=1)


def unit_bound(magnitude, threshold, _):
    return min(magnitude, (magnitude - threshold) ** 2) if magnitude > threshold else 0.0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alphas": [1, -0.1]}, "alpha=-0.1"),
        ({"alphas": [np.nan]}, "alpha=nan"),
        ({"alphas": []}, "alphas has shape"),
        ({"X": np.ones((100, 8), complex)}, "X is complex"),
        ({"X": sparse.eye_array(100) * 1j}, "X is complex"),
        ({"X": np.full((100, 8), np.nan)}, "X contains NaN"),
        ({"X": sparse.eye_array(100) * np.inf}, "X contains infinity"),
        ({"X": np.ma.masked_less(np.eye(100), 1)}, "X has masked"),
        ({"X": np.full((100, 8), "a")}, "X must hold numbers"),
        ({"X": pd.DataFrame({"a": ["x", 1] * 50})}, "mixes numbers and text"),
        ({"X": np.ones(100)}, "X has shape"),
        ({"X": np.ones((100, 0))}, "X has shape"),
        ({"X": 1e-300 * np.eye(100), "y": 1e300 * np.arange(100)}, "too large for double"),
        ({"X": 1e300 * np.eye(100), "y": 1e300 * np.arange(100), "standardize": False}, "beyond double"),
        ({"y": np.full(100, np.nan)}, "y contains NaN"),
        ({"y": np.ones(99)}, "y has shape"),
        ({"penalty": "hard"}, "continuous rule"),
        ({"penalty": "ridge"}, "penalty='ridge'"),
        ({"penalty": rules.Rule("bound", rules.Formulas(unit_bound, unit_bound))}, "units of y"),
        ({"penalty": "mcp", "gamma": 1}, "gamma=1"),
        ({"gamma": 3}, "gamma=3 has no meaning"),
        ({"ridge": -1}, "ridge=-1"),
        ({"tol": 0}, "tol=0"),
        ({"n_alphas": 2.5}, "n_alphas=2.5"),
        ({"alpha_min_ratio": 1}, "alpha_min_ratio=1"),
        ({"standardize": "no"}, "standardize='no'"),
        ({"sample_weight": -np.ones(100)}, "sample_weight holds -1"),
        ({"sample_weight": np.zeros(100)}, "sample_weight is zero"),
        ({"penalty_weights": [1, 2]}, "penalty_weights has shape"),
    ],
)
def test_errors_name_the_cause(small, change, message):
    with pytest.raises(ValueError, match=message):
        path(**{"X": small[0], "y": small[1]} | change)
