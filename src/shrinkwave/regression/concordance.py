"""Harrell's concordance, of which the area under the ROC curve is the case with two times."""

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array


def concordance(time: Array, event: Array, weights: Array, risks: Array) -> Array:
    """For each row of `risks`, the weighted share of comparable pairs in which the earlier event has the higher risk.

    Equal risks count half. The result is NaN if no event is outlived.
    """
    order = np.lexsort((event, -time))
    time, event, weights = time[order], event[order] != 0, weights[order]
    # Events at one time are not compared with each other, so a run of them joins the tally together.
    ends = np.flatnonzero(np.append((np.diff(time) != 0) | ~event[:-1], True)) + 1
    counts = np.empty((len(risks), 2))
    for risk, count in zip(risks, counts, strict=True):
        ranks = np.unique_inverse(risk[order]).inverse_indices + 1
        count[:] = _count_pairs(ranks, event, weights, ends, np.zeros(len(ranks) + 1))
    shares: Array = counts[:, 0] / np.where(counts[:, 1] > 0, counts[:, 1], np.nan)
    return shares


@kernel
def _count_pairs(ranks: Array, event: Array, weights: Array, ends: Array, tree: Array) -> tuple[float, float]:
    """The concordant and the comparable weight. `tree` is a Fenwick tree of the later rows' weights, by rank."""
    concordant, comparable, later, start = 0.0, 0.0, 0.0, 0
    for end in ends:
        for row in range(start, end if event[start] else start):
            comparable += weights[row] * later
            for node in (ranks[row] - 1, ranks[row]):
                while node > 0:
                    concordant += 0.5 * weights[row] * tree[node]
                    node -= node & -node
        for row in range(start, end):
            later, node = later + weights[row], ranks[row]
            while node < tree.size:
                tree[node] += weights[row]
                node += node & -node
        start = end
    return concordant, comparable
