"""The data as the solvers see them: centred and of unit length, without a standardised copy of X."""

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.designs.base import Design, Matrix
from shrinkwave.regression.designs.dense import DenseDesign
from shrinkwave.regression.designs.sparse import SparseDesign

__all__ = ["Design", "Matrix", "as_design"]


def as_design(X: Matrix, weights: Array, centred: bool) -> Design:
    """The design of checked data."""
    return (DenseDesign if isinstance(X, np.ndarray) else SparseDesign)(X, weights, centred)
