"""Shrinkage across stretches that look alike: heartbeats, spikes, the periods of a voice.

It is the second stage of BM3D (Dabov, Foi, Katkovnik and Egiazarian, 2007) in one dimension.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shrinkwave._arrays import windows
from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block
from shrinkwave.methods.signals.smoothing import smooth
from shrinkwave.shrinkers import Shrinker
from shrinkwave.transforms import Cosine

_BATCH = 32  # references that are matched in one product: more make it efficient, and widen the stretch that it spans


@dataclass(frozen=True)
class Repeats:
    """The cosine transform along and across groups of patches that are alike in the pilot.

    Attributes
    ----------
    patch, hop
        The samples in a patch, and from one group's first patch to the next's.
    members
        The patches in a group: more average better, and are less alike.
    reach
        How far to look each way.
    """

    patch: int
    hop: int
    members: int
    reach: int

    name = "repeats"

    def fits(self, length: int) -> bool:
        return length >= 3 * self.patch

    def shrink(self, data: Block, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`. The gain is Wiener's."""
        trend = smooth(pilot.copy(), 1, self.patch)
        noisy, pilot = data.data - trend, pilot - trend
        starts = self.find_matches(pilot[0])
        along, across = (_cosines(size, pilot.dtype) for size in (self.patch, len(starts)))
        coefficients, guide = (_transform(across, self._gather(each, starts), along) for each in (noisy, pilot))
        variances = data.noise.atom_variance([along]).astype(pilot.dtype)
        if data.variance is not None:
            local = smooth(data.variance.copy(), 1, self.patch // 4)
            variances = variances * local[np.arange(len(local))[:, None], starts + self.patch // 2, None].mean(axis=0)
        gains: Array = shrinker.gain(np.square(guide, out=guide), shrinker.threshold**2 * variances)  # type: ignore[arg-type, assignment]
        coefficients -= gains * coefficients
        # A group that lets less noise through counts for more.
        weights = 1 / (1 + np.einsum("mrgp,mrgp->rg", gains[:, 0], gains[:, 0]))
        taper = np.sin(np.pi * (np.arange(self.patch, dtype=pilot.dtype) + 0.5) / self.patch)
        sums = np.zeros((3, *pilot.shape[1:]), pilot.dtype)
        _add_patches(_transform(across.T, coefficients, along.T), starts, weights, taper, sums)
        estimate: Array = data.data - sums[:2] / sums[2]
        return estimate

    def find_matches(self, rows: Array) -> Array:
        """Where each group's patches start, of shape (members, rows, groups). They are over half a patch apart.

        Distances are matrix products over every other sample, which is enough for a signal that has been denoised.
        """
        last, gap = rows.shape[1] - self.patch, self.patch // 2
        references = np.append(np.arange(0, last, self.hop), last)
        cells = last // gap + 1
        # A patch's samples and half its energy. The starts are dealt into cells, and those past the end never match.
        patches = np.zeros((len(rows), cells * gap, gap + 1), np.float32)
        patches[:, : last + 1, :gap] = windows(rows, self.patch, 1)[..., ::2]
        patches[..., gap] = np.einsum("rsp,rsp->rs", patches, patches) / 2
        patches[:, last + 1 :, gap] = 1e37
        queries = -patches[:, references]
        queries[..., gap] = 1
        starts = np.empty((min(self.members, (cells + 2) // 3), len(rows), len(references)), np.intp)
        starts[0] = references
        span = min(cells, (2 * self.reach + _BATCH * self.hop) // gap)
        for first in range(0, len(references), _BATCH):
            batch = slice(first, first + _BATCH)
            low = min(max(0, references[first] - self.reach) // gap, cells - span)
            distances = patches[:, low * gap : (low + span) * gap] @ queries[:, batch].swapaxes(1, 2)
            starts[1:, :, batch] = low * gap + _nearest(
                distances.reshape(len(rows), span, gap, -1), references[batch] // gap - low, len(starts) - 1
            )
        return starts

    def _gather(self, data: Array, starts: Array) -> Array:
        """Shape (members, 2, rows, groups, patch)."""
        lines = np.arange(data.size // data.shape[-1]).reshape(*data.shape[:2], 1) * data.shape[-1]
        patches: Array = windows(data.ravel(), self.patch, 1)[starts[:, None] + lines]
        return patches


def _nearest(distances: Array, own: Array, count: int) -> Array:
    """The best places in `count` cells that touch neither each other nor `own`, from (rows, cells, places, groups)."""
    rows, cells, places, groups = distances.shape
    least = np.full((rows, groups, cells + 2), np.inf, np.float32)
    least[..., 1:-1] = distances.min(axis=2).swapaxes(1, 2)
    around = np.arange(0, least.size, cells + 2).reshape(rows, groups, 1) + np.arange(3)
    chosen, cell = np.empty((count, rows, groups), np.intp), own
    for member in range(count):
        least.flat[around + cell[..., None]] = np.inf
        chosen[member] = cell = least.argmin(axis=-1) - 1
    found: Array = chosen * places + distances[np.arange(rows)[:, None], chosen, :, np.arange(groups)].argmin(axis=-1)
    return found


@cache
def _cosines(size: int, dtype: np.dtype[np.floating]) -> Array:
    return Cosine().analyse(np.eye(size)).reshape(size, size).T.astype(dtype, order="C")


def _transform(across: Array, groups: Array, along: Array) -> Array:
    """Multiply the first axis by one matrix and the last by another, each in one large product."""
    product: Array = (across @ groups.reshape(len(across), -1)).reshape(-1, len(along)) @ along.T
    return product.reshape(groups.shape)


@kernel
def _add_patches(patches: Array, starts: Array, weights: Array, taper: Array, sums: Array) -> None:
    """Add the weighted patches of both copies to `sums[:2]`, and their weights to `sums[2]`."""
    for member in range(starts.shape[0]):
        for row in range(starts.shape[1]):
            for group in range(starts.shape[2]):
                start, weight = unsigned(starts[member, row, group]), weights[row, group]
                for copy in range(3):
                    for i in range(len(taper)):
                        value = patches[member, copy, row, group, i] if copy < 2 else taper.dtype.type(1)
                        sums[copy, row, start + unsigned(i)] += weight * taper[i] * value
