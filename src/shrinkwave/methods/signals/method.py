"""Run a recipe over records of any length and batches of any size."""

from collections import Counter
from dataclasses import dataclass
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
from shrinkwave.noise.field import NoiseField
from shrinkwave.tiling import Tile, Tiling

_TILE = 1 << 14  # samples: longer sees more repeats and slower trends, and leaves the cache
_FADE = 1 << 10  # samples that neighbouring tiles share
_ALIKE = 0.01  # two estimates whose mean squared difference is this share of the noise's are half the same


class _Named(Protocol):
    """What a frame for signals has besides `shrink`."""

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
        with threads.serial_blas():
            removed, weights = self._noise_in(
                rows, level, WHITE if noise.correlation is None else UnitNoise(noise.correlation)
            )
        estimate = np.subtract(rows, removed, out=removed).reshape(stack.shape)
        return Outcome(
            estimate, f"{self.name}: scaled soft shrinkage in several frames, blended by risk", weights=weights
        )

    def estimate(self, block: Block) -> tuple[Array, Counter[str]]:
        """The blend for a block's signals, and the mean weight of each frame."""
        first, second = (
            [step for step in steps if _frame(step).fits(block.length)] for steps in (self.steps, self.refinements)
        )
        estimate, shares = blend(block, [step.refine(block, block.data) for step in first])
        if second:
            refined = [step.refine(block, estimate) for step in second]
            # A refinement that changes nothing leaves its weight, in the report, to the frames behind its pilot.
            variance = 1 if block.variance is None else block.variance
            changes = np.array([np.mean((each[0] - estimate[0]) ** 2 / variance) for each in refined])
            estimate, later = blend(block, [estimate, *refined])
            later = later[1:] * changes / (changes + _ALIKE)
            shares = np.concatenate([(1 - later.sum()) * shares, later])
        weights: Counter[str] = Counter()
        for step, share in zip(first + second, shares.tolist(), strict=True):
            weights[_frame(step).name] += share
        return estimate[0], weights

    def _noise_in(self, rows: Array, level: Array, noise: UnitNoise) -> tuple[Array, dict[str, float]]:
        """What is taken for noise, and the share that each frame carried."""
        coarse = None
        if rows.shape[1] > _TILE:
            coarse, _ = self._noise_in(trend.means(rows), *trend.noise_of_means(level, noise))
        weights: dict[Shape, Counter[str]] = {}

        def work(tile: Tile) -> Array:
            batch, span = tile.window
            block = Block.of(rows[tile.window], level[batch, span if level.shape[1] > 1 else slice(1)], noise)
            estimate, weights[tile.place] = self.estimate(block)
            if coarse is not None:
                estimate += trend.correction(block, estimate, span.start, coarse[batch])
            variance = np.ones(1, estimate.dtype) if block.variance is None else block.variance
            estimate = refit_peaks(block.data[0], estimate, variance, noise.correlation)
            return block.in_given_units(block.data[0] - estimate)

        removed = tiling(rows.shape).run(work, rows.dtype)
        totals = sum((weights[place] for place in sorted(weights)), Counter())
        return removed, {name: total / totals.total() for name, total in totals.most_common()}


def tiling(shape: Shape) -> Tiling:
    """Several short signals in each tile, or overlapping stretches of one long one."""
    return Tiling.of(shape, (_TILE // shape[1], _TILE if shape[1] <= _TILE else _TILE - _FADE - 1), fades=(_FADE,))


def _frame(step: Step[Block]) -> _Named:
    return cast(_Named, step.frame)
