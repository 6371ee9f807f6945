"""From a caller's arguments to a problem, and the warnings that its solution may call for."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression import checks
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.designs import Matrix, as_design
from shrinkwave.regression.encoding import Encoding, find_encoding
from shrinkwave.regression.losses import FAMILIES, Cox, Gaussian, Multinomial
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.problem import Problem
from shrinkwave.regression.settings import Settings


class Prepared(NamedTuple):
    """A problem, the alphas at which to solve it, and how its columns came from X."""

    problem: Problem
    alphas: Array
    names: tuple[str, ...] | None
    encoding: Encoding | None


@contextmanager
def prepared(
    X: Matrix,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    offset: ArrayLike | None,
    settings: Settings,
    alphas: ArrayLike | None,
    workers: int | None,
) -> Iterator[Prepared]:
    """Check a caller's arguments, which are never written to, and set the threads for solving their problem."""
    grid = None if alphas is None else checks.checked_alphas(alphas)
    if encoding := find_encoding(X):
        X, settings = encoding.apply(X), settings.encoded(encoding.sources)
    names = tuple(map(str, X.columns)) if hasattr(X, "columns") else None
    with threads.limit(workers), threads.serial_blas():
        X = checks.checked_matrix(X, for_design=True)
        problem = as_problem(_datafit(X, y, sample_weight, offset, settings), settings)
        yield Prepared(problem, problem.grid() if grid is None else grid, names, encoding)


def _datafit(
    X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None, settings: Settings
) -> Datafit:
    rows, family = X.shape[0], FAMILIES[settings.family or "gaussian"]
    weights, centred = checks.checked_row_weights(sample_weight, rows), bool(settings.fit_intercept) or family is Cox
    if family is Gaussian and isinstance(label := next(iter(np.ravel(y)), 0), str):
        raise ValueError(
            f'y must hold numbers, and holds {str(label)!r}. For classes, give family="binomial" or "multinomial".'
        )
    y, classes = family.read(y, weights)
    if settings.family is None and y.max() == 1 and y.min() == 0 and ((y == 0) | (y == 1)).all():
        message = 'y holds only 0 and 1, and is fitted by least squares. Give family="binomial", or else "gaussian".'
        warnings.warn(message, stacklevel=5)
    if offset is not None:
        predictors = len(classes) if family is Multinomial and classes is not None else 1
        offset = checks.checked_offset(offset, rows, predictors)
    loss = family(y, weights, offset, centred, classes)
    if obstacle := loss.obstacle():
        raise ValueError(f"No finite model fits these data, because {obstacle}.")
    return Datafit(as_design(X, weights, centred), loss)


def warn_if_short(shortfall: float, settings: Settings) -> None:
    """Warn of a solve that stopped at this KKT residual, unless it is 0."""
    if shortfall:
        from sklearn.exceptions import ConvergenceWarning

        message = (
            f"The solver stopped short, at a KKT residual of {shortfall:.2g} of the largest alpha "
            f"(tol={settings.tol:g}, max_iter={settings.max_iter}). Raise max_iter, tol or the smallest alpha."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
