"""Choose alpha by cross-validation. A fold is the same data under other row weights, so X is not copied."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.designs import Design, Matrix
from shrinkwave.regression.paths import Path, posed, warn_if_short
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.selection import Selection, in_squared_units, simplest_within
from shrinkwave.regression.settings import Options, Settings
from shrinkwave.rules import Rule

_FOLDS = 10
_THREADED_SIZE = 20_000  # stored values of X: smaller folds spend their time in Python, where threads only queue
_PIECE = 1 << 20  # elements of X, or of its predictions, that are held at once while scoring


class _Score(NamedTuple):
    errors: Array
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
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Selection:
    """Fit a path, and choose its alpha by the squared error on held-out rows.

    Each fold is standardised by its own training rows, and the adaptive LASSO's pilot is fitted to those alone.

    Parameters
    ----------
    X, y, penalty, alphas, workers, **options
        As for `path`. A whole number for `alphas` is their count, as in scikit-learn.
    cv
        A scikit-learn splitter, pairs of training and test rows, or a number of consecutive folds.
        The default is 10 shuffled folds, the same ones in every call.
    choice
        "min" takes the least error. "1se" takes the largest alpha within one standard error of it.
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
    with posed(X, y, sample_weight, settings, alphas, workers) as (problem, grid):
        design = problem.design
        splits = _usable(_split(design, cv, groups), design)
        fits, shortfall = problem.solve(grid)
        with threads.limit(None if design.X.size >= _THREADED_SIZE else 1):
            folds = threads.run(lambda split: _score(design, settings, grid, *split), splits)
    warn_if_short(max(shortfall, *(fold.shortfall for fold in folds)), settings)
    errors, weights = np.column_stack([fold.errors for fold in folds]), [fold.weight for fold in folds]
    scores = np.average(errors, axis=1, weights=weights)
    separate = min(len(folds), len(folds) / sum(weights))  # folds that test the same rows again add no evidence
    spread = np.sqrt(np.average((errors - scores[:, None]) ** 2, axis=1, weights=weights) / max(separate - 1, 1))
    index = simplest_within(grid, scores, scores.min() + (spread[scores.argmin()] if choice == "1se" else 0.0))
    scores, spread, errors = (in_squared_units(measure, design.y_scale) for measure in (scores, spread, errors))
    return Selection(Path.of(problem, grid, fits, X), index, "cross-validated error", scores, spread, errors)


def shuffled_folds(rows: int, count: int) -> list[tuple[Array, Array]]:
    """Training and test rows that do not depend on how the data were sorted, and are the same in every call."""
    folds = np.random.default_rng(0).permutation(rows) % count
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(min(count, rows))]


def _split(design: Design, cv: Any, groups: ArrayLike | None) -> Iterable[tuple[Array, Array]]:
    if len(design.y) == 1:
        raise ValueError("X has 1 sample, and cross-validation needs at least 2.")
    if cv is None and groups is None:
        return shuffled_folds(len(design.y), _FOLDS)
    if isinstance(cv, list):
        return cv
    from sklearn.model_selection import GroupKFold, check_cv

    if groups is not None and (cv is None or isinstance(cv, Integral)):
        cv = GroupKFold(min(_FOLDS, len(np.unique(groups))) if cv is None else cv)
    splits: Iterable[tuple[Array, Array]] = check_cv(cv).split(design.X, design.y, groups)
    return splits


def _usable(splits: Iterable[tuple[Array, Array]], design: Design) -> list[tuple[Array, Array]]:
    """The splits that have weight on both sides, as row numbers."""
    rows, weights = np.arange(len(design.y)), design.weights
    usable = [(rows[train], rows[test]) for train, test in splits if weights[train].any() and weights[test].any()]
    if not usable:
        raise ValueError("cv gives no fold with weight in both its training rows and its test rows. Use other folds.")
    return usable


def _score(design: Design, settings: Settings, alphas: Array, train: Array, test: Array) -> _Score:
    """The mean squared error on the rows `test`, in variances of the whole of y."""
    fold = design.reweighted(design.weights * np.bincount(train, minlength=len(design.y)))
    fits, shortfall = as_problem(fold, settings).solve(alphas)
    slopes, intercepts = fold.in_user_units(fits.columns, fits.coefs)
    total, weight = np.zeros(len(alphas)), design.weights[test].sum()
    for span in threads.spans(len(test), _PIECE // max(slopes.shape)):
        rows = test[slice(*span)]
        misses = design.X[np.ix_(rows, fits.columns)] @ slopes.T + intercepts - design.y[rows, None]
        total += design.weights[rows] @ np.square(misses / design.y_scale)
    return _Score(total / weight, weight, shortfall)
