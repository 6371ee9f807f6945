"""A first fit, which weights the adaptive LASSO and measures the noise."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from shrinkwave._types import Array
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.problem import Problem
from shrinkwave.regression.settings import Settings

_WIDEST = 2048  # columns: beyond this least squares costs more than the path that it serves
_INFLATION = 10.0  # a variance inflation factor that least squares may always have
_ROWS_PER_INFLATION = 5.0  # more is allowed while the rows make up for it
_CAUTION = 1.15  # the charge for a degree of freedom: at 1, a chance dip among the full models often wins
_FULLEST = 0.6  # nonzeros for each row: generalised cross-validation is erratic nearer to interpolation


class Pilot(NamedTuple):
    """Standardised coefficients, their degrees of freedom with the intercept's, and their mean deviance."""

    coefs: Array
    dof: float
    loss: float


def as_problem(datafit: Datafit, settings: Settings) -> Problem:
    """The problem of a datafit, with a pilot of its own if the penalty needs one."""
    if not settings.is_adaptive:
        return Problem(datafit, settings)
    return Problem(datafit, settings, (least_squares(datafit, settings) or tuned_lasso(datafit, settings)).coefs)


def least_squares(datafit: Datafit, settings: Settings) -> Pilot | None:
    """The least-squares fit, if the loss is that and the data determine it well."""
    design = datafit.design
    columns = np.flatnonzero(settings.eligible(design))
    if not datafit.is_least_squares or not 0 < len(columns) <= min(design.n, _WIDEST):
        return None
    factor, singular = lapack.dpotrf(design.gram(columns))
    if singular:
        return None
    inflation = lapack.dpotri(factor)[0].diagonal().max()
    if inflation > max(_INFLATION, datafit.distinct_rows / _ROWS_PER_INFLATION):
        return None
    coefs = np.zeros(design.p)
    coefs[columns] = lapack.dpotrs(factor, datafit.correlations[columns])[0]
    return Pilot(coefs, len(columns) + design.centred, datafit.deviances(columns, coefs[None, columns])[0])


def tuned_lasso(datafit: Datafit, settings: Settings) -> Pilot:
    """The LASSO at the alpha that generalised cross-validation prefers, or AIC for other losses, short of no column."""
    design, n = datafit.design, datafit.distinct_rows
    weights = settings.column_weights(design.p)
    problem = Problem(datafit, Settings(penalty_weights=np.where((weights > 0) & (weights < np.inf), 1.0, weights)))
    fits = problem.solve(problem.grid()[1:], largest_model=_FULLEST * n).fits
    dof, losses = np.count_nonzero(fits.coefs, axis=1), datafit.deviances(fits.members, fits.coefs)
    if datafit.is_least_squares:
        dof += design.centred
        scores = losses / np.maximum(n - _CAUTION * dof, 1) ** 2
    else:
        scores = losses * datafit.loss.unit + 2 * _CAUTION * dof / n
    best = int(np.where(np.maximum.accumulate(dof) <= _FULLEST * n, scores, np.inf).argmin())
    return Pilot(fits.whole(best, datafit.size), dof[best], losses[best])
