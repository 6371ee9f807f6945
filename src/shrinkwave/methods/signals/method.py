"""Run a recipe over records of any length and batches of any size."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Protocol, cast

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.methods.base import Outcome
from shrinkwave.methods.refit import refit_peaks
from shrinkwave.methods.signals import trend
from shrinkwave.methods.signals.blend import blend
from shrinkwave.methods.signals.block import WHITE, Block, UnitNoise
from shrinkwave.methods.steps import Step
from shrinkwave.methods.uneven import even_out
from shrinkwave.noise.field import NoiseField
from shrinkwave.tiling import Tile, Tiling

_TILE = 1 << 14  # samples: longer sees more repeats and slower trends, and leaves the cache
_FADE = 1 << 10  # samples that neighbouring tiles share
_ALIKE = 0.01  # two estimates whose mean squared difference is this share of the noise's are half the same


class SignalFrame(Protocol):
    """What a frame for signals has besides `Frame.shrink`: its key in `Fit.weights`, and the lengths that it suits."""

    name: str

    def fits(self, length: int) -> bool: ...


@dataclass(frozen=True, repr=False)
class SignalMethod:
    """Steps whose estimates are blended, and refinements with that blend as their pilot, which join a second one."""

    name: str
    steps: tuple[Step[Block], ...]
    refinements: tuple[Step[Block], ...] = ()

    def __repr__(self) -> str:
        return repr(self.name)

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        rows = stack.reshape(-1, stack.shape[-1])
        level = np.broadcast_to(noise.level, (*stack.shape[:2], noise.level.shape[-1])).reshape(len(rows), -1)
        unit_noise = WHITE if noise.correlation is None else UnitNoise(noise.correlation)
        with threads.serial_blas():
            removed, weights = self._noise_in(rows, level, unit_noise)
        estimate = np.subtract(rows, removed, out=removed).reshape(stack.shape)
        return Outcome(estimate, f"{self.name}: a blend of scaled soft shrinkage in several frames", weights=weights)

    def estimate(self, block: Block) -> tuple[Array, Counter[str]]:
        """The blend for a block's signals, and the mean weight of each frame."""
        first, second = _fitting(self.steps, block), _fitting(self.refinements, block)
        estimate, shares = blend(block, [step.refine(block, block.data) for step in first])
        if second:
            refined = [step.refine(block, estimate) for step in second]
            # A refinement that changes nothing leaves its weight, in the report, to the frames behind its pilot.
            changes = np.array([np.mean((each[0] - estimate[0]) ** 2 / block.variance) for each in refined])
            estimate, later = blend(block, [estimate, *refined])
            later = later[1:] * changes / (changes + _ALIKE)
            shares = np.concatenate([(1 - later.sum()) * shares, later])
        weights: Counter[str] = Counter()
        for step, share in zip(first + second, shares.tolist(), strict=True):
            weights[cast(SignalFrame, step.frame).name] += share
        return estimate[0], weights

    def _noise_in(self, rows: Array, level: Array, noise: UnitNoise) -> tuple[Array, dict[str, float]]:
        """What is taken for noise, and the share that each frame carried."""
        coarse = None
        if rows.shape[1] > _TILE:
            coarse, _ = self._noise_in(trend.means(rows), *trend.noise_of_means(level, noise))
        weights: dict[Shape, Counter[str]] = {}

        def work(tile: Tile) -> Array:
            batch, span = tile.window
            given = Block.of(rows[tile.window], level[batch, span if level.shape[1] > 1 else slice(1)], noise)
            block = self._evened(given)
            estimate, weights[tile.place] = self.estimate(block)
            if coarse is not None and block is given:  # a few very noisy samples spoil the means
                estimate += trend.correction(block, estimate, span.start, coarse[batch])
            estimate = refit_peaks(block.data[0], estimate, block.variance, noise.correlation)
            return block.in_given_units(given.data[0] - estimate)

        removed = tiling(rows.shape).run(work, rows.dtype)
        totals = sum((weights[place] for place in sorted(weights)), Counter())
        return removed, {name: total / totals.total() for name, total in totals.most_common()}

    def _evened(self, block: Block) -> Block:
        """The block with each sample that is far noisier than its neighbours drawn towards a first estimate."""
        first_round = replace(self, refinements=())
        values, variance = even_out(
            block.data[0], block.variance, lambda *even: first_round.estimate(block.with_signals(*even))[0]
        )
        return block if variance is block.variance else block.with_signals(values, variance)


def tiling(shape: Shape) -> Tiling:
    """Several short signals in each tile, or overlapping stretches of one long one."""
    return Tiling.of(shape, (_TILE // shape[1], _TILE if shape[1] <= _TILE else _TILE - _FADE - 1), fades=(_FADE,))


def _fitting(steps: tuple[Step[Block], ...], block: Block) -> list[Step[Block]]:
    return [step for step in steps if cast(SignalFrame, step.frame).fits(block.length)]
