"""Find the stretches of a signal that are most like each other."""

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array

# The low bits of a distance hold its lag, so that one minimum of integers, which vectorises, finds both.
_LAG_MASK = (1 << 13) - 1
_TAKEN = np.iinfo(np.int32).max & ~_LAG_MASK


def find_matches(rows: Array, patch: int, members: int, reach: int) -> Array:
    """Where the patches of each group start, of shape (rows, groups, members).

    A group begins with a reference patch, and those lie every half patch. The rest are the nearest to it within
    `reach` samples, at least half a patch from each other. `patch` is a multiple of 8, and `reach` is below 4,096.
    """
    last = rows.shape[1] - patch
    references = np.append(np.arange(0, last, patch // 2), last)
    starts = np.empty((len(rows), len(references), members), np.int64)
    starts[..., 0] = references
    distances = np.empty(min(2 * reach, last) + 1, np.float32)
    nearest = np.empty(-(-len(distances) // (patch // 2)), np.int32)
    _fill_groups(rows.astype(np.float32), patch, distances, distances.view(np.int32), nearest, starts)
    return starts


@jitable
def _measure(own: Array, around: Array, patch: int, distances: Array) -> None:
    """Squared distances over every other sample, which is enough for a signal that has been denoised."""
    for lag in range(len(distances)):
        distances[lag] = 0
    for i in range(0, patch, 8):
        a, b, c, d = own[i], own[i + 2], own[i + 4], own[i + 6]
        p, q, r, s = around[i:], around[i + 2 :], around[i + 4 :], around[i + 6 :]
        for lag in range(len(distances)):
            e, f, g, h = p[lag] - a, q[lag] - b, r[lag] - c, s[lag] - d
            distances[lag] += e * e + f * f + g * g + h * h


@jitable
def _least(keys: Array) -> int:
    least: int = keys[0]
    for i in range(len(keys)):
        least = min(least, keys[i])
    return least


@kernel
def _fill_groups(rows: Array, patch: int, distances: Array, keys: Array, nearest: Array, starts: Array) -> None:
    gap = patch // 2
    for row in range(len(rows)):
        for group in starts[row]:
            first = max(0, min(group[0] - len(keys) // 2, rows.shape[1] - patch + 1 - len(keys)))
            _measure(rows[row, group[0] :], rows[row, first:], patch, distances)
            for lag in range(len(keys)):
                keys[lag] = keys[lag] & ~_LAG_MASK | lag
            for bucket in range(len(nearest)):
                nearest[bucket] = _least(keys[bucket * gap : (bucket + 1) * gap])
            for member in range(1, len(group)):
                taken = group[member - 1] - first
                for bucket in range(max(0, taken // gap - 1), min(len(nearest), taken // gap + 2)):
                    if abs((nearest[bucket] & _LAG_MASK) - taken) < gap:
                        nearest[bucket] = _TAKEN | group[0] - first
                group[member] = first + (_least(nearest) & _LAG_MASK)
