"""Choose alpha by cross-validation. A fold is the same data under other row weights, so X is not copied."""

from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._ranges import whole
from shrinkwave._types import Array
from shrinkwave.regression.concordance import concordance
from shrinkwave.regression.designs import Design, Matrix
from shrinkwave.regression.losses import FAMILIES, Loss
from shrinkwave.regression.paths import Path
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.preparation import prepared, warn_if_short
from shrinkwave.regression.problem import Problem
from shrinkwave.regression.selection import Selection, in_squared_units, simplest_within
from shrinkwave.regression.settings import Options, Settings
from shrinkwave.regression.splits import usable_splits
from shrinkwave.rules import Rule

_THREADED_SIZE = 20_000  # stored values of X: smaller folds spend their time in Python, where threads only queue
_PIECE = 1 << 19  # elements of X, or of its predictions, that are held at once while scoring
_NAMES = {"deviance": "deviance", "error": "error rate", "auc": "AUC", "concordance": "concordance"}


class _Score(NamedTuple):
    values: Array
    weight: float
    shortfall: float


def cross_validate(
    X: Matrix,
    y: ArrayLike,
    penalty: str | Rule = "lasso",
    alphas: ArrayLike | None = None,
    *,
    cv: Any = None,
    choice: Literal["min", "1se"] = "min",
    scoring: str = "deviance",
    groups: ArrayLike | None = None,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Selection:
    """Fit a path, and choose its alpha by its score on held-out rows.

    Each fold is standardised by its own training rows, and the adaptive LASSO's pilot is fitted to those alone.
    A fold is passed over if its training rows lack a class or have no event, or if its score is undefined.

    Parameters
    ----------
    X, y, penalty, alphas, offset, workers, **options
        As for `path`. A whole number for `alphas` is their count, as in scikit-learn.
    cv
        A fold number for each row, a scikit-learn splitter, pairs of training and test rows, or a number of
        consecutive folds, stratified for classes. The default is 10 shuffled folds, even in classes and events.
    choice
        "min" takes the best score. "1se" takes the largest alpha within one standard error of it.
    scoring
        "deviance", which is the squared error for least squares; "error" for classes; "auc" for two classes; or
        "concordance" for survival.
    seed
        Of the default folds.
    groups
        A label for each row, for the splitter. Without a splitter, no group is divided between folds.
    sample_weight
        The rows' weights, in the fits and in the errors.
    """
    if choice not in ("min", "1se"):
        raise ValueError(f'choice={choice!r} is unknown. Use "min" or "1se".')
    if isinstance(alphas, Integral):
        alphas, options["n_alphas"] = None, int(alphas)
    settings = Settings(penalty, **options)
    if scoring not in (offered := FAMILIES[settings.family or "gaussian"].scorings):
        raise ValueError(f"scoring={scoring!r} does not apply to this family. Use {' or '.join(offered)}.")
    with prepared(X, y, sample_weight, offset, settings, alphas, workers) as given:
        problem, datafit = given.problem, given.problem.datafit
        splits = usable_splits(datafit, cv, groups, whole("seed", seed, 0))
        solution = problem.solve(given.alphas)
        fits, shortfall = Path.of(given, solution), solution.shortfall
        del solution
        with threads_for(problem.design):
            folds = threads.run(lambda split: _score(problem, fits.alphas, scoring, *split), splits)
    warn_if_short(max(shortfall, *(fold.shortfall for fold in folds)), settings)
    if not (folds := [fold for fold in folds if not np.isnan(fold.values).any()]):
        raise ValueError(f"No fold has test rows that {_NAMES[scoring]} can compare. Use fewer folds, or the deviance.")
    values, weights = np.column_stack([fold.values for fold in folds]), [fold.weight for fold in folds]
    scores = np.average(values, axis=1, weights=weights)
    separate = min(len(folds), len(folds) / sum(weights))  # folds that test the same rows again add no evidence
    gaps = np.clip(values - scores[:, None], -1e150, 1e150)
    spread = np.sqrt(np.average(gaps**2, axis=1, weights=weights) / max(separate - 1, 1))
    costs = -scores if scoring in ("auc", "concordance") else scores
    index = simplest_within(fits.alphas, costs, costs.min() + (spread[costs.argmin()] if choice == "1se" else 0.0))
    name = "cross-validated " + ("error" if datafit.is_least_squares else _NAMES[scoring])
    scores, spread, values = (in_squared_units(each, datafit.loss.scale) for each in (scores, spread, values))
    return Selection(fits, index, name, scores, spread, values)


def threads_for(design: Design) -> AbstractContextManager[None]:
    """The limit on the threads that fit parts of this design side by side."""
    return threads.limit(None if design.X.size >= _THREADED_SIZE else 1)


def _score(full: Problem, alphas: Array, scoring: str, train: Array, test: Array) -> _Score:
    """The scores on the rows `test`. Where the fold's path ends early, its last model stands for the rest."""
    design, loss = full.design, full.datafit.loss
    counts = np.bincount(train, minlength=design.rows)
    problem = as_problem(full.datafit.reweighted(design.weights * counts), full.settings)
    _, fits, shortfall = problem.solve(alphas, hold=True)
    test = test[design.weights[test] > 0]
    rows, values = loss.scored_rows(test) if scoring == "deviance" else test, []
    taken = design.X[np.ix_(rows, problem.datafit.columns_behind(fits.members))]
    for span in threads.spans(len(alphas), _PIECE // (loss.predictors * max(len(rows), len(fits.members)))):
        columns, slopes, intercepts = problem.datafit.in_user_units(fits.members, fits.coefs[slice(*span)])
        links = (taken @ slopes.reshape(intercepts.size, len(columns)).T).T.reshape(*intercepts.shape, -1)
        links = links + intercepts[..., None]
        values.append(
            loss.held_out(links, test, problem.datafit.loss)
            if scoring == "deviance"
            else _ranking_score(loss.reweighted(loss.weights, test), links, scoring)
        )
    return _Score(np.concatenate(values), design.weights[test].sum(), shortfall)


def _ranking_score(loss: Loss, links: Array, scoring: str) -> Array:
    """The error rate, the AUC or the concordance of each of `links`."""
    links = links + loss.base_link
    if scoring == "error":
        rates: Array = ((links.argmax(axis=1) if loss.predictors > 1 else links[:, 0] > 0) != loss.y) @ loss.weights
        return rates
    time, event = (-loss.y, loss.y) if scoring == "auc" else loss.y.T
    return concordance(time, event, loss.weights, links[:, 0])
