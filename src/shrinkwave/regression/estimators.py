"""Sparse regression as scikit-learn estimators: each is a way to settle alpha, with a family.

The parameters are dataclass fields, so an estimator that was pickled before one was added has its default.
"""

from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shrinkwave._types import Array
from shrinkwave.regression import checks
from shrinkwave.regression.concordance import concordance
from shrinkwave.regression.criteria import select
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.encoding import Encoding, find_encoding
from shrinkwave.regression.folds import cross_validate
from shrinkwave.regression.losses import FAMILIES
from shrinkwave.regression.paths import Path, path
from shrinkwave.regression.selection import Selection
from shrinkwave.rules import Rule

_FORMATS = ("csc", "csr", "coo")


@dataclass(repr=False, eq=False)
class _LinearModel(BaseEstimator):  # type: ignore[misc]
    penalty: str | Rule = "lasso"
    _: KW_ONLY
    gamma: float | None = None
    l1_ratio: float = 1.0
    ridge: float = 0.0
    penalty_weights: ArrayLike | None = None
    column_groups: ArrayLike | None = None
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None = None
    relax: float = 0.0
    fit_intercept: bool = True
    standardize: bool = True
    tol: float = 1e-6
    max_iter: int = 100_000
    workers: int | None = None

    _family: ClassVar = "gaussian"
    _target: ClassVar[dict[str, bool]] = {"y_numeric": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _arguments(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None) -> dict[str, Any]:
        """The data and the parameters, as `path` and its kin take them."""
        if find_encoding(X):
            y = validate_data(self, y=y, **self._target)
            validate_data(self, X, skip_check_array=True)
        else:
            X, y = validate_data(self, X, y, accept_sparse=_FORMATS, ensure_all_finite=False, **self._target)
        parameters = {field.name: getattr(self, field.name) for field in fields(self)}
        return parameters | {"X": X, "y": y, "sample_weight": sample_weight, "family": self._family}

    def _link(self, X: Matrix, offset: ArrayLike | None) -> Array:
        check_is_fitted(self)
        encoding: Encoding | None = getattr(self, "encoding_", None)
        if encoding:
            X = checks.checked_matrix(encoding.apply(X))
        else:
            X = validate_data(self, X, accept_sparse=_FORMATS, reset=False)
        link: Array = X @ self.coef_.T + self.intercept_
        link = link[:, 0] if link.shape[1:] == (1,) else link
        return checks.with_offset(link, offset, getattr(self, "needs_offset_", False))

    def _keep_fit(self, fits: Path, index: int) -> Self:
        self.coef_, self.intercept_ = fits.coef_at(index), fits.intercept_at(index)
        if fits.classes is not None:
            self.classes_, self.coef_ = fits.classes, np.atleast_2d(self.coef_)
            self.intercept_ = np.atleast_1d(self.intercept_)
        self.alpha_, self.kkt_residual_ = float(fits.alphas[index]), float(fits.kkt_residuals[index])
        self.n_iter_ = max(1, int(fits.n_iter[index]))
        self.encoding_, self.needs_offset_ = fits.encoding, fits.needs_offset
        return self

    def _keep_selection(self, selection: Selection) -> Self:
        names = tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        self.path_ = replace(selection.path, feature_names=selection.path.feature_names or names)
        self.selection_ = replace(selection, path=self.path_)
        return self._keep_fit(self.path_, selection.index)


@dataclass(repr=False, eq=False)
class _AtAlpha(_LinearModel):
    alpha: float | Literal["bic", "sure"] = 0.01

    def fit(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None
    ) -> Self:
        """Fit the model to an array, a DataFrame or a sparse matrix."""
        if not (self.alpha in ("bic", "sure") if isinstance(self.alpha, str) else isinstance(self.alpha, Real)):
            raise ValueError(f'alpha={self.alpha!r} must be a number from 0 up, "bic" or "sure".')
        options = self._arguments(X, y, sample_weight)
        alpha, noise = options.pop("alpha"), options.pop("noise", None)
        if isinstance(self.alpha, str):
            return self._keep_selection(select(offset=offset, criterion=self.alpha, noise=noise, **options))
        if hasattr(self, "selection_"):
            del self.path_, self.selection_
        return self._keep_fit(path(alphas=[alpha], offset=offset, **options), 0)


@dataclass(repr=False, eq=False)
class _CrossValidated(_LinearModel):
    alphas: ArrayLike | None = None
    _: KW_ONLY
    cv: Any = None
    choice: Literal["min", "1se"] = "min"
    scoring: str = "deviance"
    seed: int = 0
    n_alphas: int = 100
    alpha_min_ratio: float | None = None

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Choose alpha, and fit the model to all rows. `groups` go to the splitter."""
        selection = cross_validate(groups=groups, offset=offset, **self._arguments(X, y, sample_weight))
        self.alphas_ = selection.path.alphas
        return self._keep_selection(selection)


class _Regressor(RegressorMixin, _LinearModel):  # type: ignore[misc]
    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """The fitted model's values at the rows of X."""
        return self._link(X, offset)


class _Classifier(ClassifierMixin, _LinearModel):  # type: ignore[misc]
    _target: ClassVar = {}

    def decision_function(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """The log odds of the second of two classes, or a linear predictor for each of more."""
        return self._link(X, offset)

    def predict_proba(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """Each row's probability of each of `classes_`."""
        link = self._link(X, offset)
        return FAMILIES["multinomial"].mean(link if link.ndim == 2 else np.outer(link, [0.0, 1.0]))

    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """Each row's likeliest class."""
        link = self._link(X, offset)
        labels: Array = self.classes_[link.argmax(axis=1) if link.ndim == 2 else 1 * (link > 0)]
        return labels

    def _arguments(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None) -> dict[str, Any]:
        arguments = super()._arguments(X, y, sample_weight)
        labels = checks.checked_labels(arguments["y"], len(arguments["y"]))
        check_classification_targets(labels)
        present = np.unique(labels[checks.checked_row_weights(sample_weight, len(labels)) > 0])
        return arguments | {"family": "multinomial" if len(present) > 2 else "binomial"}


class _Poisson(RegressorMixin, _LinearModel):  # type: ignore[misc]
    _family: ClassVar = "poisson"

    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """The expected counts. An offset of 0 gives rates."""
        return FAMILIES["poisson"].mean(self._link(X, offset))

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None
    ) -> float:
        """The share of the Poisson deviance that the model explains."""
        return float(d2_tweedie_score(y, self.predict(X, offset), sample_weight=sample_weight, power=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class _Cox(_LinearModel):
    _family: ClassVar = "cox"
    _target: ClassVar = {"multi_output": True, "y_numeric": True}

    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> Array:
        """The logarithm of each row's relative hazard: higher means an earlier event."""
        return self._link(X, offset)

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None
    ) -> float:
        """Harrell's concordance."""
        risks = self.predict(X, offset)
        time, event = checks.checked_survival(y, len(risks)).T
        return float(concordance(time, event, checks.checked_row_weights(sample_weight, len(risks)), risks[None])[0])

    def _arguments(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None) -> dict[str, Any]:
        return super()._arguments(X, y if y is None else checks.checked_survival(y, np.shape(X)[0]), sample_weight)


@dataclass(repr=False, eq=False)
class SparseRegressor(_Regressor, _AtAlpha):
    """A penalised linear regression at one alpha.

    Parameters
    ----------
    penalty, gamma, l1_ratio, ridge, penalty_weights, column_groups, bounds, relax
        As for `path`, and so are `fit_intercept`, `standardize`, `tol`, `max_iter` and `workers`.
    alpha
        A number from 0 up, in the units of y, or "bic" or "sure" to choose it as `select` does.
    noise
        The noise's standard deviation, for "bic" and "sure". By default it is estimated.

    Attributes
    ----------
    coef_, intercept_
        The model, in the units of X and y.
    alpha_
        The alpha that was used.
    kkt_residual_
        How far the fit is from its optimality conditions, as a share of the largest alpha.
    n_iter_
        The solver's iterations at the last alpha.
    path_, selection_
        The `Path` and the `Selection`, if alpha was chosen.
    encoding_
        None, unless X had text or category columns. Then `encoding_.names` are those of `coef_`.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    alpha: float | Literal["bic", "sure"] = 0.1
    _: KW_ONLY
    noise: float | None = None


class SparseRegressorCV(_Regressor, _CrossValidated):
    """A penalised linear regression whose alpha is chosen by cross-validation.

    It takes the arguments of `cross_validate`, and has the attributes of `SparseRegressor`.

    Attributes
    ----------
    alphas_
        The alphas that were tried.
    mse_path_
        The mean squared error at each alpha in each fold, of shape (n_alphas, n_folds).
    """

    def _keep_selection(self, selection: Selection) -> Self:
        self.mse_path_ = selection.fold_scores
        return super()._keep_selection(selection)


class SparseClassifier(_Classifier, _AtAlpha):
    """A penalised logistic regression at one alpha, or at the one that "bic" chooses. Labels may be text.

    It is like `SparseRegressor`, with `classes_`. `coef_` has one row for two classes, and else one for each.
    """


class SparseClassifierCV(_Classifier, _CrossValidated):
    """A `SparseClassifier` whose alpha is chosen by stratified cross-validation, as in `cross_validate`."""


class SparsePoissonRegressor(_Poisson, _AtAlpha):
    """A penalised log-linear regression of counts, like `SparseRegressor`. The offset is the log of the exposure."""


class SparsePoissonRegressorCV(_Poisson, _CrossValidated):
    """A `SparsePoissonRegressor` whose alpha is chosen as in `cross_validate`."""


class SparseCoxRegressor(_Cox, _AtAlpha):
    """A penalised proportional-hazards model, like `SparseRegressor`. y has the columns time and event."""


class SparseCoxRegressorCV(_Cox, _CrossValidated):
    """A `SparseCoxRegressor` whose alpha is chosen as in `cross_validate`."""
