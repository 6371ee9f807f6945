"""Bring a caller's arrays to a plain form, or say what is wrong with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shrinkwave._types import Array
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.designs.moments import require_finite


def checked_row_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
    """The rows' weights, which sum to 1."""
    if sample_weight is None:
        return np.full(rows, 1 / rows)
    weights = checked_weights(sample_weight, "sample_weight", rows, "rows")
    require_finite(weights, "sample_weight")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. At least one weight must be above zero.")
    scaled: Array = weights / weights.max()
    scaled /= scaled.sum()
    return scaled


def checked_vector(values: ArrayLike, name: str, rows: int) -> Array:
    """A finite number for each row."""
    vector = _one_a_row(_reals(values, name), name, rows)
    require_finite(vector, name)
    return vector


def checked_offset(offset: ArrayLike, rows: int, predictors: int) -> Array:
    """A number for each row, or shape (classes, rows) if there is a linear predictor for each class."""
    values = _reals(offset, "offset")
    if values.ndim == 0:
        values = np.full((rows, predictors), values)
    if predictors == 1:
        return checked_vector(values, "offset", rows)
    if values.shape != (rows, predictors):
        raise ValueError(f"offset has shape {values.shape}, and needs {rows} rows with a column for each class.")
    require_finite(values, "offset")
    return np.ascontiguousarray(values.T)


def with_offset(link: Array, offset: ArrayLike | None, needed: bool) -> Array:
    """Predictions of shape (rows,) or (rows, classes), plus their offset."""
    if offset is None and needed:
        raise ValueError("The model was fitted with an offset. Give these rows' offset, or offset=0 to leave it out.")
    return link if offset is None else link + checked_offset(offset, len(link), link[0].size).T


def checked_labels(y: ArrayLike, rows: int) -> Array:
    """A label for each row: all numbers, or all text."""
    labels = _one_a_row(np.asarray(y), "y", rows)
    if labels.dtype.kind in "fc" or np.ma.is_masked(y):
        checked_vector(y, "y", rows)
    if labels.dtype.kind == "O" and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            odd = next(label for label in labels if not isinstance(label, str))
            raise ValueError(f"y holds {odd!r} among its text labels. Drop those rows, or give them a label.")
        checked_vector(labels, "y", rows)
        return np.array(labels.tolist())
    return labels


def checked_survival(y: ArrayLike, rows: int) -> Array:
    """The columns time and event, from two columns or from a record array such as scikit-survival's."""
    table = np.asarray(y)
    if names := table.dtype.names:
        table = np.column_stack([table[name] for name in sorted(names, key=lambda name: table[name].dtype == bool)])
    if table.shape != (rows, 2):
        raise ValueError(f"y has shape {table.shape}, and needs {rows} rows with the two columns time and event.")
    table = _reals(table if names else y, "y")
    require_finite(table, "y")
    if (odd := table[(table[:, 1] != 0) & (table[:, 1] != 1), 1]).size:
        raise ValueError(f"y's second column holds {odd[0]:g}. It must be 1 for an event and 0 for a censored time.")
    return table


def checked_bounds(bounds: Any, count: int) -> tuple[Array, Array]:
    """The least and the greatest value of each of `count` coefficients."""
    try:
        ends = [unset if end is None else end for end, unset in zip(bounds, (-np.inf, np.inf), strict=True)]
        low, high = (np.broadcast_to(np.asarray(end, float), count) for end in ends)
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be (lower, upper), each a number or one for each of {count} columns.") from None
    if not ((low <= 0) & (high >= 0)).all():
        raise ValueError(f"bounds={bounds!r} must hold 0 between them, since the path starts there.")
    return low, high


def checked_groups(labels: ArrayLike, count: int) -> Array:
    """The number of each of `count` columns' group."""
    if np.shape(labels) != (count,):
        raise ValueError(f"column_groups has shape {np.shape(labels)}, and needs a label for each of {count} columns.")
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in np.asarray(labels).tolist()])


def checked_matrix(X: Matrix, for_design: bool = False) -> Matrix:
    """A contiguous array, or a CSC array without repeated entries, of finite doubles.

    A dense design finds NaN and infinity in its own pass over X.
    """
    if not sparse.issparse(X):
        X = _reals(X, "X")
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X has shape {X.shape}, and needs a row for each observation and a column for each variable.")
    if sparse.issparse(X):
        X = sparse.csc_array(X)
        X = sparse.csc_array((_reals(X.data, "X"), X.indices, X.indptr), shape=X.shape)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    elif not (X.flags.forc and X.flags.aligned):
        X = X.copy(order="K")
    if sparse.issparse(X) or not for_design:
        require_finite(X.data if sparse.issparse(X) else X, "X")
    return X


def checked_weights(weights: ArrayLike | None, name: str, count: int, things: str) -> Array:
    """One weight from 0 up for each of `count` things. The default is 1."""
    if weights is None:
        return np.ones(count)
    values = _reals(weights, name)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} has shape {values.shape}, and must hold one value for each of X's {count} {things}.")
    if not (values >= 0).all():
        raise ValueError(f"{name} holds {values.min()}, and every weight must be at least 0.")
    return np.broadcast_to(values, count)


def checked_alphas(alphas: ArrayLike) -> Array:
    """One or more alphas, in the caller's order."""
    values = np.array(_reals(alphas, "alpha"), ndmin=1)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"alphas has shape {values.shape}. Give a list of numbers, or None for the default grid.")
    if not (valid := (values >= 0) & (values < np.inf)).all():
        raise ValueError(f"alpha={values[~valid][0]} must be finite and not negative.")
    return values


def _one_a_row(values: Array, name: str, rows: int) -> Array:
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} has shape {values.shape}, and must hold one value for each of X's {rows} rows.")
    return values.ravel()


def _reals(values: ArrayLike, name: str) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Drop those rows, or fill them in.")
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex. Regression takes real numbers: give the two parts as separate columns.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold numbers, and holds {array.dtype.name} values. Encode them as numbers.")
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers ({error}). Encode text, and drop or fill missing values.") from None
