"""Shrinkage in the cosine basis of every block, fused with the transform so that no coefficient leaves the cache."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, multiply, workspace
from shrinkwave._native.vectors import add_product, advance, lanes, load, pointer, store
from shrinkwave._types import Array
from shrinkwave.methods.images.canvas import Canvas, flat_offsets, subtract_overlaps
from shrinkwave.rules.scaled_soft import scaled_soft
from shrinkwave.transforms.sliding_blocks import cosine_atoms

_RUN = 32  # blocks side by side: more spread the loops' overhead, and fewer stay in the first cache
_TASK_BLOCKS = 1 << 14  # fewer would not pay for a thread
_ENERGY_ORDER = 4.0  # order 9 on magnitudes: higher keeps more contrast, and more noise just over the threshold
_TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Blocks:
    """A pass over all the blocks of about `samples` samples.

    Attributes
    ----------
    threshold
        In standard deviations of the coefficient's noise: where the rule starts, or where Wiener's gain is a half.
    wiener
        Whether the gains are Wiener's, from the pilot, or those of scaled soft thresholding.
    """

    samples: int
    threshold: float
    wiener: bool = False

    def refine(self, canvas: Canvas, pilot: Array) -> Array:
        block = canvas.block(self.samples)
        dtype = canvas.noisy.dtype
        atoms = [cosine_atoms(side) for side in block]
        bases = reduce(np.kron, atoms[:-1]).astype(dtype), atoms[-1].astype(dtype)
        limits = self.threshold**2 * canvas.variance_of(atoms).ravel().astype(dtype)
        offsets = flat_offsets([np.arange(side) for side in block], canvas.space)
        images = [array.reshape(len(array), -1) for array in (canvas.noisy, pilot, canvas.block_variance(block))]

        def guess(start: int, stop: int) -> tuple[int, Array]:
            sums = np.zeros((2, len(pilot), stop - start + offsets[-1]), dtype)
            work = workspace(5, len(offsets) * _RUN, sums)
            for noisy, first, variance, noise, weights in zip(*images, *sums, strict=True):
                inputs = noisy[start:], first[start:], variance[start:stop]
                _sweep(*inputs, offsets, bases, limits, self.wiener, work, noise, weights)
            return start, sums

        tapers = [np.ones(side, dtype) for side in block]
        return subtract_overlaps(canvas, tapers, guess, canvas.noisy[0].size - offsets[-1], _TASK_BLOCKS)


@jitable
def _transform(blocks: Pointer, bases: tuple[Array, Array], inverse: bool, spare: Pointer) -> None:
    """Transform a run of blocks in place: across their rows, then along each."""
    rows, side = len(bases[0]), len(bases[1])
    multiply(pointer(bases[0]), (1, rows) if inverse else (rows, 1), blocks, spare, rows, rows, side * _RUN)
    for at in range(0, rows * side * _RUN, side * _RUN):
        strides = (1, side) if inverse else (side, 1)
        multiply(pointer(bases[1]), strides, advance(spare, at), advance(blocks, at), side, side, _RUN)


@jitable
def _read(image: Pointer, offsets: Array, count: int, blocks: Pointer) -> None:
    n = lanes(image)
    for lane in range(0, _RUN, n):
        for sample in range(len(offsets)):
            store(blocks, sample * _RUN + lane, n, load(image, offsets[sample] + lane, count - lane))


@jitable
def _add(blocks: Pointer, offsets: Array, count: int, image: Pointer) -> None:
    n = lanes(image)
    for lane in range(0, _RUN, n):
        for sample in range(len(offsets)):
            at, addend = offsets[sample] + lane, load(blocks, sample * _RUN + lane, n)
            store(image, at, count - lane, add_product(load(image, at, count - lane), 1.0, addend))


@jitable
def _keep_noise(
    blocks: Pointer, guide: Pointer, variance: Pointer, limits: Array, wiener: bool, weights: Pointer
) -> None:
    """Leave what shrinkage removes from each block, times a weight that falls with the noise that it lets through."""
    one = np.float32(1.0)
    for lane in range(_RUN):
        blocks[lane], weights[lane] = 0.0, limits[0]
    for band in range(1, len(limits)):
        limit = limits[band]
        for lane in range(_RUN):
            at = band * _RUN + lane
            energy, noise = guide[at] * guide[at] + _TINY, limit * variance[lane]
            gain = energy / (energy + noise) if wiener else np.float32(scaled_soft(1.0, noise / energy, _ENERGY_ORDER))
            guide[at] = one - gain
            weights[lane] += gain * gain * limit
    for lane in range(_RUN):
        share = limits[0] / weights[lane]
        weights[lane] = (share * share if wiener else share) / variance[lane] if variance[lane] > 0 else 0.0
    for band in range(1, len(limits)):
        for lane in range(_RUN):
            blocks[band * _RUN + lane] *= guide[band * _RUN + lane] * weights[lane]


@kernel
def _sweep(
    noisy: Array,
    pilot: Array,
    variance: Array,
    offsets: Array,
    bases: tuple[Array, Array],
    limits: Array,
    wiener: bool,
    work: Array,
    noise_sums: Array,
    weight_sums: Array,
) -> None:
    """Add up the noise that the blocks starting at each entry of `variance` hold, and their weights there."""
    blocks, guide, spare = pointer(work[0]), pointer(work[1]), pointer(work[2])
    variances, weights = pointer(work[3]), pointer(work[4])
    for start in range(0, len(variance), _RUN):
        count = len(variance) - start
        _read(pointer(variance[start:]), offsets[:1], count, variances)
        _read(pointer(noisy[start:]), offsets, count, blocks)
        _transform(blocks, bases, False, spare)
        if wiener:
            _read(pointer(pilot[start:]), offsets, count, guide)
            _transform(guide, bases, False, spare)
        else:
            for at in range(len(offsets) * _RUN):
                guide[at] = blocks[at]
        _keep_noise(blocks, guide, variances, limits, wiener, weights)
        _transform(blocks, bases, True, spare)
        _add(blocks, offsets, count, pointer(noise_sums[start:]))
        _add(weights, offsets[:1], count, pointer(weight_sums[start:]))
