"""Regularisation paths."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_alphas, checked_design, checked_matrix
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.problem import Problem
from shrinkwave.regression.settings import Settings
from shrinkwave.regression.solvers import Stretch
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
    coefs
        Shape (n_alphas, p), in the units of X and y.
    intercepts
        One for each alpha.
    kkt_residuals
        How far each fit is from meeting its optimality conditions, as a share of `alpha_max`.
    n_iter
        The solver's iterations at each alpha.
    alpha_max
        The smallest alpha at which every penalised coefficient is 0.
    scales
        The columns' standard deviations. `coefs * scales` compares columns that have different units.
    feature_names
        The names of a DataFrame's columns, or None.
    """

    alphas: Array
    coefs: Array
    intercepts: Array
    kkt_residuals: Array
    n_iter: Array
    alpha_max: float
    scales: Array
    feature_names: tuple[str, ...] | None

    @classmethod
    def of(cls, problem: Problem, alphas: Array, fits: Stretch, X: Matrix) -> Self:
        """Put standardised fits into the units and under the names of the caller's X."""
        design, coefs = problem.design, np.zeros((len(alphas), problem.design.p))
        coefs[:, fits.columns], intercepts = design.in_user_units(fits.columns, fits.coefs)
        names = tuple(map(str, X.columns)) if hasattr(X, "columns") else None
        return cls(alphas, coefs, intercepts, fits.residuals, fits.iterations, problem.alpha_max, design.scale, names)

    @property
    def n_nonzero(self) -> Array:
        """The number of nonzero coefficients at each alpha."""
        return np.array([np.count_nonzero(row) for row in self.coefs])

    def predict(self, X: Matrix) -> Array:
        """Predictions of shape (n_rows, n_alphas)."""
        values = checked_matrix(X)
        if values.shape[1] != len(self.scales):
            raise ValueError(f"X has {values.shape[1]} columns, and the path was fitted to {len(self.scales)}.")
        if self.feature_names and hasattr(X, "columns") and tuple(map(str, X.columns)) != self.feature_names:
            raise ValueError("X's columns differ from those of the fit. Pass X[list(path.feature_names)].")
        predictions: Array = values @ self.coefs.T + self.intercepts
        return predictions

    def plot(self, ax: "Axes | None" = None, *, chosen: float | None = None) -> "Axes":
        """Draw the standardised coefficients against alpha, with a line at the alpha `chosen`."""
        from shrinkwave.plots.regression import plot_path

        used = np.flatnonzero(self.coefs.any(axis=0))
        names = [self.feature_names[j] if self.feature_names else f"x{j}" for j in used]
        return plot_path(self.alphas, self.coefs[:, used] * self.scales[used], names, chosen, ax)

    def __repr__(self) -> str:
        return (
            f"Path({len(self.alphas)} alphas from {self.alphas[0]:.4g} to {self.alphas[-1]:.4g}, "
            f"up to {self.n_nonzero.max()} of {len(self.scales)} columns, KKT residual {self.kkt_residuals.max():.1e})"
        )


def path(
    X: Matrix,
    y: ArrayLike,
    penalty: str | Rule = "lasso",
    alphas: ArrayLike | None = None,
    *,
    gamma: float | None = None,
    ridge: float = 0.0,
    sample_weight: ArrayLike | None = None,
    penalty_weights: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = True,
    n_alphas: int = 100,
    alpha_min_ratio: float | None = None,
    tol: float = 1e-6,
    max_iter: int = 100_000,
    workers: int | None = None,
) -> Path:
    """Fit a penalised regression at each of a sequence of alphas.

    Each fit minimises `‖y − intercept − Xb‖²/2n + Σ P(sⱼ|bⱼ|; alpha·wⱼ) + (ridge/2) Σ (sⱼbⱼ)²`, where `sⱼ` is
    column j's standard deviation and `wⱼ` its penalty weight. It is reached along the path from the largest alpha.

    Parameters
    ----------
    X
        Shape (n, p): an array, a DataFrame, or a SciPy sparse matrix, which stays sparse.
    y
        The n responses.
    penalty
        "lasso", "adaptive", "scad", "mcp", or any continuous rule or its name, such as "scaled-soft".
    alphas
        Numbers from 0 up, in any order. By default they fall geometrically from the largest that matters.
    gamma
        MCP's γ (3), SCAD's a (3.7), the order of scaled soft (3), or the power of the adaptive LASSO's pilot (1).
    ridge
        The weight of the ridge term, which does not change with alpha.
    sample_weight
        The rows' weights in the loss and in the columns' moments. Only their ratios matter.
    penalty_weights
        The columns' factors on alpha, used as given. 0 leaves a column unpenalised, and infinity leaves it out.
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
        penalty, gamma, ridge, penalty_weights, fit_intercept, standardize, n_alphas, alpha_min_ratio, tol, max_iter
    )
    with posed(X, y, sample_weight, settings, alphas, workers) as (problem, grid):
        fits, shortfall = problem.solve(grid)
    warn_if_short(shortfall, settings)
    return Path.of(problem, grid, fits, X)


@contextmanager
def posed(
    X: Matrix,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    settings: Settings,
    alphas: ArrayLike | None,
    workers: int | None,
) -> Iterator[tuple[Problem, Array]]:
    """Check a caller's arguments, and give their problem and its alphas, with the threads set for solving it."""
    grid = None if alphas is None else checked_alphas(alphas)
    with threads.limit(workers), threads.serial_blas():
        problem = as_problem(checked_design(X, y, sample_weight, settings.fit_intercept), settings)
        yield problem, problem.grid() if grid is None else grid


def warn_if_short(shortfall: float, settings: Settings) -> None:
    """Warn of a solve that stopped at this KKT residual, unless it is 0."""
    if shortfall:
        from sklearn.exceptions import ConvergenceWarning

        message = (
            f"The solver stopped short, at a KKT residual of {shortfall:.2g} of the largest alpha "
            f"(tol={settings.tol:g}, max_iter={settings.max_iter}). Raise max_iter, tol or the smallest alpha."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
