"""Shrinkage in the cosine basis of sliding blocks (Yu and Sapiro, 2011), with the weights of Guleryuz (2007).

The transform is `SlidingCosine`'s, fused with the shrinker so that no coefficient leaves the cache. A *line* is the
blocks that start side by side along the last axis. They
share the transform across the other axes, which is therefore done once for the line.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._native.matrices import Pointer, multiply, padded, workspace
from shrinkwave._native.vectors import add_product, advance, lanes, pointer, read, write, zeros
from shrinkwave._types import Array, Shape
from shrinkwave.methods.images.noisy import NoisyImage
from shrinkwave.methods.images.overlaps import SLACK, covering, flat_offsets, flattened, kaiser, subtract_noise
from shrinkwave.shrinkers import Gain, Shrinker
from shrinkwave.transforms.sliding_blocks import cosine_atoms

_RUN = 32  # blocks that are shrunk together: more spread the loops' overhead, and fewer stay in the first cache
_TASK_BLOCKS = 1 << 13  # fewer would not pay for a thread


class _Basis(NamedTuple):
    """The transform along some axes. `synthesis` has the window in it, and atoms are rows in both."""

    analysis: Array
    synthesis: Array
    window: Array


@dataclass(frozen=True)
class Blocks:
    """The frame of sliding blocks of about `samples` samples.

    Attributes
    ----------
    stride
        The step between blocks along every axis but the last, where it is 1.
    taper
        The shape of the Kaiser window on a block's estimate. 0 is flat.
    """

    samples: int
    stride: int = 1
    taper: float = 0.0

    def shrink(self, data: NoisyImage, shrinker: Shrinker, pilot: Array) -> Array:
        """See `Frame.shrink`."""
        block, space, dtype = data.block(self.samples), data.space, data.values.dtype
        atoms = [cosine_atoms(side) for side in block]
        bases = _basis(block[:-1], self.taper, dtype), _basis(block[-1:], self.taper, dtype)
        limits = [shrinker.threshold**2 * data.atom_variance(c, atoms).ravel().astype(dtype) for c in range(len(pilot))]
        rows = space[-1] * flat_offsets([np.arange(side) for side in block[:-1]], space[:-1])
        starts = [covering(*axis, self.stride) for axis in zip(space[:-1], block[:-1], strict=True)]
        lines, count = space[-1] * flat_offsets(starts, space[:-1]), space[-1] - block[-1] + 1
        images = flattened(data.values), flattened(pilot), flattened(data.block_variance(block))
        width = padded(-(-count // _RUN) * _RUN + block[-1])
        sweep = _sweeper(shrinker.gain, shrinker.from_pilot)

        def sum_noise(first: int, stop: int) -> tuple[int, Array]:
            start = lines[first]
            sums = np.zeros((2, len(pilot), lines[stop - 1] - start + rows[-1] + space[-1] + SLACK), dtype)
            work = workspace(4, len(rows) * width, sums), workspace(4, math.prod(block) * _RUN, sums)
            for c, limit in enumerate(limits):
                inputs = (image[c, start:] for image in images)
                sweep(*inputs, lines[first:stop] - start, rows, count, width, *bases, limit, *work, *sums[:, c])
            return start, sums

        return subtract_noise(data.values, sum_noise, len(lines), -(-_TASK_BLOCKS // count))


@lru_cache(64)
def _basis(sides: Shape, taper: float, dtype: np.dtype) -> _Basis:
    analysis = reduce(np.kron, map(cosine_atoms, sides))
    window = reduce(np.kron, [kaiser(side, taper) for side in sides])
    return _Basis(analysis.astype(dtype), (analysis * window).astype(dtype), window.astype(dtype))


@jitable
def _across(image: Pointer, rows: Array, width: int, atoms: Pointer, spare: Pointer, out: Pointer) -> None:
    """Transform a line across its rows."""
    for row in range(len(rows)):
        for at in range(0, width, lanes(image)):
            write(spare, row * width + at, read(image, rows[row] + at))
    multiply(atoms, len(rows), 1, spare, width, out, len(rows), len(rows), width)


@jitable
def _along(line: Pointer, rows: int, width: int, atoms: Pointer, side: int, out: Pointer) -> None:
    """Finish the transform of a run of blocks. Each of a block's samples is the one before, shifted by one."""
    for row in range(rows):
        multiply(atoms, side, 1, advance(line, row * width), 1, advance(out, row * side * _RUN), side, side, _RUN)


@jitable
def _add(factor: np.floating, source: Pointer, count: int, target: Pointer) -> None:
    for at in range(0, count, lanes(source)):
        write(target, at, add_product(read(target, at), factor, read(source, at)))


@cache
def _sweeper(gain: Gain, from_pilot: bool) -> Callable[..., None]:
    """The kernel that adds up the weighted noise in the blocks of some lines, and the weights."""

    def sweep(
        noisy: Array,
        pilot: Array,
        variance: Array,
        lines: Array,
        rows: Array,
        count: int,
        width: int,
        across: _Basis,
        along: _Basis,
        limits: Array,
        long: Array,
        short: Array,
        noise_sums: Array,
        weight_sums: Array,
    ) -> None:
        data, model, noise, spare = pointer(long[0]), pointer(long[1]), pointer(long[2]), pointer(long[3])
        blocks, other, levels, weights = pointer(short[0]), pointer(short[1]), pointer(short[2]), pointer(short[3])
        height, side, one = len(rows), len(along.window), np.float32(1.0)
        for line in lines:
            _across(advance(pointer(noisy), line), rows, width, pointer(across.analysis), spare, data)
            if from_pilot:
                _across(advance(pointer(pilot), line), rows, width, pointer(across.analysis), spare, model)
            for at in range(0, height * width, lanes(noise)):
                write(noise, at, zeros(noise))
                write(spare, at, zeros(noise))
            for start in range(0, count, _RUN):
                _along(advance(data, start), height, width, pointer(along.analysis), side, blocks)
                if from_pilot:
                    _along(advance(model, start), height, width, pointer(along.analysis), side, other)
                guide, variances = other if from_pilot else blocks, advance(pointer(variance), line + start)

                # A block's mean is kept. Its weight falls with the noise that its other coefficients let through.
                for lane in range(_RUN):
                    levels[lane], weights[lane] = variances[lane] if start + lane < count else 0.0, limits[0]
                    other[lane] = 0.0
                for band in range(1, len(limits)):
                    limit = limits[band]
                    for lane in range(_RUN):
                        at = band * _RUN + lane
                        kept = gain(guide[at] * guide[at], limit * levels[lane])
                        other[at] = (one - kept) * blocks[at]
                        weights[lane] += kept * kept * limit
                for lane in range(_RUN):
                    share = limits[0] / weights[lane]
                    weights[lane] = (share * share if from_pilot else share) / levels[lane] if levels[lane] else 0.0

                for row in range(height):
                    at = row * side * _RUN
                    atoms = pointer(along.synthesis)
                    multiply(atoms, 1, side, advance(other, at), _RUN, advance(blocks, at), side, side, _RUN)
                for shift in range(side):
                    for row in range(height):
                        source, target = (row * side + shift) * _RUN, row * width + start + shift
                        for at in range(0, _RUN, lanes(noise)):
                            total = add_product(read(noise, target + at), read(weights, at), read(blocks, source + at))
                            write(noise, target + at, total)
                    _add(along.window[shift], weights, _RUN, advance(spare, start + shift))
            multiply(pointer(across.synthesis), 1, height, noise, width, data, height, height, width)
            for row in range(height):
                _add(across.window[row], spare, width, advance(pointer(weight_sums), line + rows[row]))
                _add(one, advance(data, row * width), width, advance(pointer(noise_sums), line + rows[row]))

    return kernel(sweep)
