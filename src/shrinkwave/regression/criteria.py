"""Choose alpha without cross-validation, by SURE or BIC."""

import math
from typing import Literal, Unpack

from numpy.typing import ArrayLike

from shrinkwave._ranges import between
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.freedom import degrees_of_freedom
from shrinkwave.regression.paths import Path
from shrinkwave.regression.pilot import least_squares, tuned_lasso
from shrinkwave.regression.preparation import prepared, warn_if_short
from shrinkwave.regression.selection import Selection, in_squared_units, simplest_within
from shrinkwave.regression.settings import Options, Settings
from shrinkwave.rules import Rule

_SPARE_ROWS = 10  # the residual degrees of freedom from which least squares measures the noise well enough


def select(
    X: Matrix,
    y: ArrayLike,
    penalty: str | Rule = "lasso",
    alphas: ArrayLike | None = None,
    *,
    criterion: Literal["bic", "sure", "cp"] = "bic",
    noise: float | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Selection:
    """Fit a path, and choose its alpha by a criterion that charges for each degree of freedom.

    Parameters
    ----------
    X, y, penalty, alphas, offset, workers, **options
        As for `path`.
    criterion
        "sure" (or "cp") is `RSS/n − σ² + 2σ²·dof/n`, an unbiased estimate of the fitted values' mean squared error.
        "bic" has `ln n` in place of the 2, and is the better one for finding the true columns. Other families have
        only "bic", which is then `(deviance + dof·ln n)/n`, with `2 ln p` for `ln n` if p is above n.
    noise
        The noise's standard deviation σ. By default it comes from the residuals of least squares, or of a LASSO
        where least squares is not well determined.
    sample_weight
        The rows' relative precisions. σ is then the noise of a row of average weight.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 8))
    >>> np.flatnonzero(select(X, 3 * X[:, 0] + 2 * X[:, 4] + rng.standard_normal(100), "mcp").coef)
    array([0, 4])
    """
    if criterion not in ("bic", "sure", "cp"):
        raise ValueError(f'criterion={criterion!r} is unknown. Use "bic" or "sure".')
    if noise is not None:
        between("noise", noise, 0, closed=True)
    settings = Settings(penalty, **options)
    if settings.family not in (None, "gaussian") and (criterion != "bic" or noise is not None):
        raise ValueError(f'SURE and noise belong to least squares. For family="{settings.family}", use "bic" alone.')
    with prepared(X, y, sample_weight, offset, settings, alphas, workers) as given:
        problem, datafit, n = given.problem, given.problem.datafit, given.problem.design.n
        solution, loss, sigma = problem.solve(given.alphas), datafit.loss, 1.0
        if datafit.is_least_squares:
            sigma = _standardised_noise(datafit, problem.settings) if noise is None else min(noise / loss.scale, 1e100)
        grid, fits, shortfall = solution
        dof, losses = degrees_of_freedom(problem, grid, fits, sigma), datafit.deviances(fits.members, fits.coefs)
    warn_if_short(shortfall, settings)
    if datafit.is_least_squares:
        scores = losses + sigma**2 * (math.log(n) if criterion == "bic" else 2.0) * dof / n
        shown, noise = in_squared_units(scores - sigma**2, loss.scale), sigma * loss.scale
    else:
        shown = scores = losses * loss.unit + _charge(datafit) * dof / n
    index, name = simplest_within(grid, scores, scores.min()), "BIC" if criterion == "bic" else "SURE"
    return Selection(Path.of(given, solution), index, name, shown, dof=dof, noise=noise)


def _charge(datafit: Datafit) -> float:
    """BIC's. Among more columns than rows the best chance fit gains more than `ln n` (Chen and Chen, 2008)."""
    design = datafit.design
    return 2 * math.log(design.p) if design.p > design.n else math.log(design.n)


def _standardised_noise(datafit: Datafit, settings: Settings) -> float:
    datafit, n = Datafit(datafit.design, datafit.loss), datafit.design.n
    fit = least_squares(datafit, settings)
    if fit is None or n - fit.dof < min(_SPARE_ROWS, n / 2):
        fit = tuned_lasso(datafit, settings)
    return math.sqrt(fit.loss * n / max(n - fit.dof, 1))
