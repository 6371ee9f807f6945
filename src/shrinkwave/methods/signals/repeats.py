"""Shrinkage across stretches that look alike: heartbeats, spikes, the periods of a voice.

It is the second stage of BM3D (Dabov, Foi, Katkovnik and Egiazarian, 2007) in one dimension.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._arrays import windows
from shrinkwave._types import Array
from shrinkwave.methods.signals.block import Block
from shrinkwave.methods.signals.smoothing import smooth
from shrinkwave.shrinkers import Shrinker
from shrinkwave.transforms.sliding_blocks import cosine_atoms

_BATCH = 32  # references that are matched in one product: more make it efficient, and widen the stretch that it spans
_FAR = np.float32(1e37)


@dataclass(frozen=True)
class Repeats:
    """The cosine transform along and across groups of patches that are alike in the pilot.

    Attributes
    ----------
    patch, hop
        The samples in a patch, a power of 2, and from one group's first patch to the next's.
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
        """See `Frame.shrink`. The gain must take arrays, as Wiener's does."""
        trend = smooth(pilot.copy(), 1, self.patch)
        noisy, pilot, dtype = data.data - trend, pilot - trend, pilot.dtype
        starts = self.find_matches(pilot[0]) + data.length * np.arange(pilot.shape[1])[:, None]
        starts = starts.reshape(len(starts), -1)
        along, across = (cosine_atoms(size).astype(dtype) for size in (self.patch, len(starts)))
        coefficients, guide = (_transform(across, self._gather(each, starts), along) for each in (noisy, pilot))
        limits = shrinker.threshold**2 * data.noise.atom_variance([along]).astype(dtype)
        if data.varies:
            local = smooth(data.variance.copy(), 1, self.patch // 4)
            limits = limits * local.take(starts + self.patch // 2).mean(axis=0)[:, None]
        gains: Array = shrinker.gain(np.square(guide, out=guide), limits)  # type: ignore[arg-type, assignment]
        coefficients -= gains * coefficients
        # A group that lets less noise through counts for more.
        taper = np.sin(np.pi * (np.arange(self.patch, dtype=dtype) + 0.5) / self.patch)
        weights = taper / (1 + np.einsum("mgp,mgp->g", gains[0], gains[0]))[:, None]
        parts = (*_transform(across.T, coefficients, along.T) * weights, np.broadcast_to(weights, gains.shape[1:]))
        places = (starts[..., None] + np.arange(self.patch)).ravel()
        *sums, total = (np.bincount(places, part.ravel()) for part in parts)
        estimate: Array = data.data - (sums / total).astype(dtype).reshape(pilot.shape)
        return estimate

    def find_matches(self, rows: Array) -> Array:
        """Where each group's patches start, of shape (members, rows, groups). They are over half a patch apart.

        The matcher for images would take a second to compile, and fills a group with one patch's shifts. Here the
        starts are dealt into cells of half a patch, and each cell offers its best. Distances are matrix products over
        every other sample, which is enough for a signal that has been denoised.
        """
        last, gap = rows.shape[1] - self.patch, self.patch // 2
        references, cells = np.append(np.arange(0, last, self.hop), last), last // gap + 1
        padded = np.zeros((len(rows), (cells + 2) * gap), np.float32)
        padded[:, : rows.shape[1]] = rows
        by_offset = np.ascontiguousarray(windows(padded, 3 * gap, gap).swapaxes(1, 2))
        patches = sliding_window_view(by_offset, self.patch, axis=1)[:, :gap, :, ::2].swapaxes(2, 3)
        # |q − p|² / 2 is |p|² / 2 − q·p, but for a term that is the same for every candidate p.
        halves = np.einsum("rpdc,rpdc->rpc", patches, patches)[:, :, None] / 2
        halves[:, last % gap + 1 :, :, -1] = _FAR
        queries = windows(padded, self.patch, 1)[:, None, references, ::2]
        span = min(cells, (2 * self.reach + _BATCH * self.hop) // gap)
        firsts = np.clip((references[::_BATCH] - self.reach) // gap, 0, cells - span)
        # The low bits of a distance hold its place in the cell, so that one minimum finds both.
        least = np.full((len(rows), len(references), span + 2), _FAR)
        places = np.arange(gap, dtype=np.int32)[:, None, None]
        for index, first in enumerate(firsts):
            batch, near = slice(index * _BATCH, (index + 1) * _BATCH), slice(first, first + span)
            distances = queries[:, :, batch] @ patches[..., near]
            bits = np.subtract(halves[..., near], distances, out=distances).view(np.int32)
            bits &= -gap
            bits |= places
            least[:, batch, 1:-1] = distances.min(axis=1)
        return self._best_apart(least, references, firsts.repeat(_BATCH)[: len(references)])

    def _best_apart(self, least: Array, references: Array, firsts: Array) -> Array:
        """Take the best cell again and again, and rule out its two neighbours each time.

        `least` has shape (rows, references, cells), for the cells from each reference's `firsts` and a spare each side.
        """
        gap, cells = self.patch // 2, least.shape[-1]
        starts = np.empty((min(self.members, cells // 3), *least.shape[:2]), np.intp)
        origins = np.arange(0, least.size, cells).reshape(least.shape[:2])
        starts[0], cell = references, references // gap - firsts + 1
        for member in starts[1:]:
            least.put((origins + cell)[..., None] + [-1, 0, 1], _FAR)
            cell = least.argmin(axis=-1)
            member[:] = (firsts + cell - 1) * gap + (least.view(np.int32).take(origins + cell) & gap - 1)
        return starts

    def _gather(self, data: Array, starts: Array) -> Array:
        """Shape (2, members, groups, patch)."""
        patches: Array = windows(data.ravel(), self.patch, 1)[np.stack([starts, starts + data[0].size])]
        return patches


def _transform(across: Array, groups: Array, along: Array) -> Array:
    """Transform all the groups in a few large products."""
    product: Array = (across @ groups.reshape(2, len(across), -1)).reshape(-1, len(along)) @ along.T
    return product.reshape(groups.shape)
