"""Run a blend over records of any length and batches of any size."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.methods.base import Outcome
from shrinkwave.methods.signals import long_range
from shrinkwave.methods.signals.blend import Candidate, Refinement, blend
from shrinkwave.methods.signals.trial import Trial
from shrinkwave.noise.field import NoiseField

_BLOCK = 1 << 14  # samples in a task: longer sees more repeats and slower trends, and leaves the cache
_FADE = 1 << 10  # samples that neighbouring blocks share

Window = tuple[slice, slice, slice]


@dataclass(frozen=True, repr=False)
class Blend:
    """Candidates that are blended by estimated risk, and refinements of the result that join a second blend."""

    name: str
    candidates: tuple[Candidate, ...]
    refinements: tuple[Refinement, ...]

    def __repr__(self) -> str:
        return repr(self.name)

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        rows = stack.reshape(-1, 1, stack.shape[-1])
        level = np.broadcast_to(noise.level, (*stack.shape[:2], noise.level.shape[-1])).reshape(len(rows), 1, -1)
        with threads.serial_blas():
            removed, weights = self._removed(rows, NoiseField(level, noise.correlation))
        estimate = np.subtract(rows, removed, out=removed).reshape(stack.shape)
        return Outcome(
            estimate, f"{self.name}: scaled soft shrinkage in several frames, blended by risk", weights=weights
        )

    def _removed(self, rows: Array, noise: NoiseField) -> tuple[Array, dict[str, float]]:
        """What is taken for noise, and the share that each frame carried."""
        removed, length = np.empty_like(rows), rows.shape[-1]
        rise = np.sin(np.pi / 2 * (np.arange(_FADE) + 0.5) / _FADE) ** 2

        def work(window: Window) -> tuple[Array, dict[str, float]]:
            trial = Trial.of(rows[window], noise[window])
            noise_part, shares = blend(trial, self.candidates, self.refinements)
            block = trial.restore(noise_part)
            if window[2].stop < length:
                block[..., -_FADE:] *= 1 - rise
            # The start of a block is added later, when the block before it has been written.
            head = _FADE if window[2].start else 0
            removed[window][..., head:] = block[..., head:]
            return block[..., :head] * rise[:head], {name: share * block.size for name, share in shares.items()}

        windows = _windows(len(rows), length)
        totals: Counter[str] = Counter()
        for window, (head, shares) in zip(windows, threads.run(work, windows), strict=True):
            removed[window][..., : head.shape[-1]] += head
            totals.update(shares)
        if length > _BLOCK:
            coarse = long_range.means(rows), long_range.noise_of_means(noise)
            long_range.correct(removed, self._removed(*coarse)[0])
        return removed, {name: total / totals.total() for name, total in totals.most_common()}


def _windows(rows: int, length: int) -> list[Window]:
    """Several short signals in each task, or overlapping blocks of one long one."""
    blocks = [slice(start, stop + _FADE) for start, stop in threads.spans(length - _FADE, _BLOCK - _FADE)]
    batches = threads.spans(rows, _BLOCK // length)
    return [(slice(*batch), slice(None), block) for batch in batches for block in blocks]
