"""Regularisation paths."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_matrix, with_offset
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.encoding import Encoding
from shrinkwave.regression.losses import FAMILIES
from shrinkwave.regression.preparation import Prepared, prepared, warn_if_short
from shrinkwave.regression.problem import Solution
from shrinkwave.regression.settings import Settings
from shrinkwave.rules import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Path:
    """The fits of one penalty at a sequence of alphas.

    Attributes
    ----------
    alphas
        The alphas, in the order in which they were given. The default grid falls.
    support, support_coefs
        The columns that enter anywhere on the path, and `coefs` for those columns alone.
    intercepts
        One for each alpha, and for each class of a multinomial model. A Cox model's are 0.
    kkt_residuals
        How far each fit is from meeting its optimality conditions, as a share of `alpha_max`.
    n_iter
        The solver's iterations at each alpha.
    alpha_max
        The smallest alpha at which every penalised coefficient is 0.
    scales
        The columns' standard deviations. `coefs * scales` compares columns that have different units.
    feature_names
        The names of a DataFrame's columns, with `column=label` for each indicator, or None.
    family, classes
        The loss, and y's sorted classes if it has any.
    saturated
        Whether the path ended before its last alpha, because the model had come to reproduce y.
    """

    alphas: Array
    support: Array
    support_coefs: Array
    intercepts: Array
    kkt_residuals: Array
    n_iter: Array
    alpha_max: float
    scales: Array
    feature_names: tuple[str, ...] | None
    family: str = "gaussian"
    classes: Array | None = None
    saturated: bool = False
    encoding: Encoding | None = None
    needs_offset: bool = False

    @classmethod
    def of(cls, given: Prepared, solution: Solution) -> Self:
        """Put standardised fits into the units and under the names of the caller's X."""
        problem, fits, loss = given.problem, solution.fits, given.problem.datafit.loss
        support, coefs, intercepts = problem.datafit.in_user_units(fits.members, fits.coefs)
        if problem.settings.bounds is not None:  # the change of units may round past them
            coefs = np.clip(coefs, *(ends[support] for ends in problem.settings.column_bounds(problem.design.p)))
        return cls(
            solution.alphas,
            support,
            coefs if loss.predictors > 1 else coefs[:, 0],
            intercepts if loss.predictors > 1 else intercepts[:, 0],
            fits.residuals,
            fits.iterations,
            problem.alpha_max,
            problem.design.scale,
            given.names,
            problem.settings.family or "gaussian",
            loss.classes,
            bool(fits.saturated),
            given.encoding,
            needs_offset=loss.offset is not None,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "support" not in state:  # as version 0.1.0 stored it
            support = np.flatnonzero(state["coefs"].any(axis=0))
            state = state | {"support": support, "support_coefs": state["coefs"][:, support]}
        vars(self).update(state)

    @cached_property
    def coefs(self) -> Array:
        """Shape (n_alphas, p), or (n_alphas, classes, p), in the units of X and y. It is built on first use."""
        return self.coef_at(slice(None))

    def coef_at(self, index: int | slice) -> Array:
        """`coefs[index]`, without the others."""
        values = self.support_coefs[index]
        coefs = np.zeros((*values.shape[:-1], len(self.scales)))
        coefs[..., self.support] = values
        return coefs

    def intercept_at(self, index: int) -> Any:
        """`intercepts[index]`, as a number or as an array of its own."""
        return np.array(self.intercepts[index]) if self.intercepts.ndim > 1 else float(self.intercepts[index])

    @property
    def n_nonzero(self) -> Array:
        """The number of columns in the model at each alpha."""
        return np.array([np.count_nonzero(np.atleast_2d(row).any(axis=0)) for row in self.support_coefs])

    def predict(self, X: Matrix, offset: ArrayLike | None = None, *, link: bool = False) -> Array:
        """Predictions of shape (n_rows, n_alphas), with a last axis of classes for a multinomial model.

        They are means, probabilities or relative hazards, or with `link` the linear predictors.
        """
        return self.predict_at(slice(None), X, offset, link)

    def predict_at(self, rows: slice, X: Matrix, offset: ArrayLike | None, link: bool) -> Array:
        """`predict` at some of the alphas."""
        X = self.encoding.apply(X) if self.encoding and hasattr(X, "columns") else X
        values, coefs = checked_matrix(X), self.support_coefs[rows]
        if values.shape[1] != len(self.scales):
            raise ValueError(f"X has {values.shape[1]} columns, and the path was fitted to {len(self.scales)}.")
        if self.feature_names and hasattr(X, "columns") and tuple(map(str, X.columns)) != self.feature_names:
            raise ValueError("X's columns differ from those of the fit. Pass X[list(path.feature_names)].")
        intercepts = self.intercepts[rows]
        links = values[:, self.support] @ coefs.reshape(intercepts.size, len(self.support)).T + intercepts.ravel()
        offsets = with_offset(np.zeros((len(links), *intercepts.shape[1:])), offset, self.needs_offset)
        links = links.reshape(len(links), *intercepts.shape) + offsets[:, None]
        return links if link else FAMILIES[self.family].mean(links)

    def plot(self, ax: "Axes | None" = None, *, chosen: float | None = None) -> "Axes":
        """Draw the standardised coefficients against alpha, with a line at the alpha `chosen`."""
        from shrinkwave.plots.regression import plot_path

        names = [self.feature_names[j] if self.feature_names else f"x{j}" for j in self.support]
        if self.classes is not None and self.intercepts.ndim > 1:
            names = [f"{name} ({label})" for label in self.classes for name in names]
        effects = (self.support_coefs * self.scales[self.support]).reshape(len(self.alphas), len(names))
        used = np.flatnonzero(effects.any(axis=0))
        return plot_path(self.alphas, effects[:, used], [names[j] for j in used], chosen, ax)

    def __repr__(self) -> str:
        return (
            f"Path({len(self.alphas)} alphas from {self.alphas[0]:.4g} to {self.alphas[-1]:.4g}, "
            f"up to {self.n_nonzero.max()} of {len(self.scales)} columns, KKT residual {self.kkt_residuals.max():.1e}"
            f"{', ended early where the model saturates' * self.saturated})"
        )


def path(
    X: Matrix,
    y: ArrayLike,
    penalty: str | Rule = "lasso",
    alphas: ArrayLike | None = None,
    *,
    family: str | None = None,
    gamma: float | None = None,
    l1_ratio: float = 1.0,
    ridge: float = 0.0,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    penalty_weights: ArrayLike | None = None,
    column_groups: ArrayLike | None = None,
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None = None,
    relax: float = 0.0,
    fit_intercept: bool = True,
    standardize: bool = True,
    n_alphas: int = 100,
    alpha_min_ratio: float | None = None,
    tol: float = 1e-6,
    max_iter: int = 100_000,
    workers: int | None = None,
) -> Path:
    """Fit a penalised regression at each of a sequence of alphas.

    Each fit minimises `−log-likelihood/n + Σ P(sⱼ|bⱼ|; alpha·wⱼ)`, where `sⱼ` is column j's standard deviation and `wⱼ`
    its penalty weight. For least squares the first term is `‖y − intercept − Xb‖²/2n`. The path ends early, with a
    warning, where a model of another family saturates.

    Parameters
    ----------
    X
        Shape (n, p): an array, a SciPy sparse matrix, which stays sparse, or a DataFrame, in which each text or
        category column becomes a group of indicators.
    y
        The n responses: numbers, classes under any labels, counts, or the two columns time and event.
    penalty
        "lasso", "adaptive", "scad", "mcp", or any continuous rule or its name, such as "scaled-soft".
    alphas
        Numbers from 0 up, in any order. By default they fall geometrically from the largest that matters.
    family
        "gaussian", which is the default, "binomial", "poisson", "multinomial" or "cox".
    gamma
        MCP's γ (3), SCAD's a (3.7), the order of scaled soft (3), or the power of the adaptive LASSO's pilot (1).
    l1_ratio
        The penalty's share r of alpha. The rest goes to `alpha·(1 − r) Σ wⱼ(sⱼbⱼ)²/2`, so 0 is ridge regression.
    ridge
        The weight of a term `Σ (sⱼbⱼ)²/2` that does not change with alpha.
    sample_weight
        The rows' weights in the loss and in the columns' moments. Only their ratios matter.
    offset
        A known part of each row's linear predictor, such as the logarithm of its exposure.
    penalty_weights
        The columns' factors on alpha, used as given. 0 leaves a column unpenalised, and infinity leaves it out.
    column_groups
        A label for each column. A group of rank k enters whole, and costs `P(‖X_g b_g‖/√n; alpha·√k)`.
    bounds
        The least and the greatest coefficient, in the units of X and y: numbers, or one for each column.
    relax
        How far, from 0 to 1 (or True), each fit moves to the unpenalised refit of the columns that it chose.
    fit_intercept
        Without an intercept nothing is centred, and `sⱼ` is the column's root mean square.
    standardize
        False makes every `sⱼ` 1. Coefficients are in the units of X and y either way.
    n_alphas, alpha_min_ratio
        The default grid's length, and its last alpha over its first: 0.001 if n > p, and otherwise 0.01.
    tol
        The KKT residual to reach, as a share of the largest alpha. A fit that misses it gives a `ConvergenceWarning`.
    max_iter
        The most iterations at one alpha.
    workers
        The most threads to use. The result does not depend on it.

    Examples
    --------
    >>> X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    >>> path(X, X @ [3.0, 0.5], "mcp", alphas=[2.0, 0.8]).coefs
    array([[1.5, 0. ],
           [3. , 0. ]])
    """
    settings = Settings(
        *(penalty, family, gamma, l1_ratio, ridge, penalty_weights, column_groups, bounds, relax),
        *(fit_intercept, standardize, n_alphas, alpha_min_ratio, tol, max_iter),
    )
    with prepared(X, y, sample_weight, offset, settings, alphas, workers) as given:
        solution = given.problem.solve(given.alphas)
    warn_if_short(solution.shortfall, settings)
    if solution.fits.saturated:
        message = (
            f"The path ends early, at alpha={solution.alphas.min():.4g}, because the model is saturated: it reproduces "
            "y, as it does when classes are separable. A ridge term keeps smaller alphas finite."
        )
        warnings.warn(message, stacklevel=2)
    return Path.of(given, solution)
