"""Which rows train and which test, from all that `cv` may be."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.losses import Loss

_FOLDS = 10


@dataclass(frozen=True)
class ShuffledFolds:
    """The default folds, in another number."""

    count: int


def fold_numbers(rows: int, count: int, strata: Array | None = None, seed: int = 0) -> Array:
    """Each row's fold, whatever the order of the data. Each stratum is dealt out evenly."""
    places = np.random.default_rng(seed).permutation(rows)
    if strata is not None:
        places[np.lexsort((places, strata))] = np.arange(rows)
    numbers: Array = places % count
    return numbers


def usable_splits(datafit: Datafit, cv: Any, groups: ArrayLike | None, seed: int) -> list[tuple[Array, Array]]:
    """The splits that have weight on both sides and can be fitted, as row numbers."""
    loss = datafit.loss
    rows, weights, usable, obstacle = np.arange(len(loss.y)), loss.weights, [], ""
    for train, test in _splits(datafit, cv, groups, seed):
        train, test = rows[train], rows[test]
        if weights[train].any() and weights[test].any():
            found = "" if datafit.is_least_squares else loss.reweighted(weights, train).obstacle()
            usable += [] if found else [(train, test)]
            obstacle = obstacle or found
    if not usable and obstacle:
        raise ValueError(f"cv gives no fold that can be fitted: in the training rows {obstacle}. Use other folds.")
    if not usable:
        raise ValueError("cv gives no fold with weight in both its training rows and its test rows. Use other folds.")
    return usable


def _splits(datafit: Datafit, cv: Any, groups: ArrayLike | None, seed: int) -> Iterable[tuple[Array, Array]]:
    loss: Loss = datafit.loss
    if len(loss.y) == 1:
        raise ValueError("X has 1 sample, and cross-validation needs at least 2.")
    if isinstance(cv, ShuffledFolds) or (cv is None and groups is None):
        cv = fold_numbers(len(loss.y), cv.count if cv else _FOLDS, loss.strata(), seed)
    if hasattr(cv, "__len__") and not isinstance(cv, str) and len(cv) and np.isscalar(next(iter(cv))):
        labels = np.asarray(cv)
        if len(labels) != len(loss.y):
            raise ValueError(f"cv holds {len(labels)} fold numbers, and needs one for each of {len(loss.y)} rows.")
        return ((labels != label, labels == label) for label in np.unique(labels))
    if isinstance(cv, list):
        return cv
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

    if groups is not None and (cv is None or isinstance(cv, Integral)):
        count = min(_FOLDS, len(np.unique(groups))) if cv is None else cv
        cv = GroupKFold(count) if loss.classes is None else StratifiedGroupKFold(count)
    y = loss.y if loss.y.ndim == 1 else loss.strata()
    splits: Iterable[tuple[Array, Array]] = check_cv(cv, y, classifier=loss.classes is not None).split(
        datafit.design.X, y, groups
    )
    return splits
