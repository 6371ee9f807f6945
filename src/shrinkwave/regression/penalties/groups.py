"""The basis in which a group's penalty is that of its coefficients' norm (Simon and Tibshirani, 2012)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shrinkwave._types import Array
from shrinkwave.regression.designs import Design, Matrix
from shrinkwave.regression.designs.base import reciprocal

_DEPENDENT = 1e-10  # an eigenvalue below this belongs to a combination of a group's columns that cancels


class Groups(NamedTuple):
    """Each column's group, that group's rank and the unit of its norm, and the basis of `Datafit` with its inverse."""

    labels: Array
    ranks: Array
    units: Array
    basis: Matrix
    inverse: Matrix


def find_groups(design: Design, labels: Array, eligible: Array, standardize: bool) -> Groups | None:
    """The groups of the eligible columns, unless each is alone.

    Standardised, a group's norm is that of its fitted values. Otherwise it is that of its coefficients in X's units.
    """
    labels = np.unique_inverse(np.where(eligible, labels, -1 - np.arange(design.p))).inverse_indices
    sizes = np.bincount(labels)[labels]
    if sizes.max() == 1:
        return None
    if not standardize:
        scale = np.where(design.scale > 0, design.scale, 1.0)
        units = np.zeros(design.p)
        np.maximum.at(units, labels, scale)
        gains = scale / units[labels]
        return Groups(labels, sizes, units[labels], *(sparse.diags_array(gains**k, format="csr") for k in (1, -1)))
    order, ranks, blocks = np.lexsort((labels, sizes)), np.ones(design.p), []
    for size in np.unique(sizes):
        members = order[sizes[order] == size].reshape(-1, size)
        values, vectors = np.linalg.eigh(design.group_grams(members) if size > 1 else np.ones((len(members), 1, 1)))
        gains = reciprocal(np.sqrt(np.where(values > _DEPENDENT, values, 0.0)))
        ranks[members] = np.count_nonzero(gains, axis=1)[:, None]
        roots = [((vectors * factors[:, None]) @ vectors.mT).ravel() for factors in (gains, reciprocal(gains))]
        blocks.append((members.repeat(size), members.repeat(size, axis=0).ravel(), *roots))
    rows, columns, *entries = map(np.concatenate, zip(*blocks, strict=True))
    return Groups(labels, ranks, np.ones(design.p), *(sparse.csr_array((each, (rows, columns))) for each in entries))
