"""Iterative thresholding in a redundant frame.

One pass shrinks each coefficient by itself. Repeating `x ← shrink(x + μ(y − x))` with a falling `μ` seeks an `x` whose
own coefficients are sparse, which sharpens edges and lines (Kamilov, Bostan and Unser, 2012).
"""

from collections.abc import Callable
from dataclasses import dataclass

from shrinkwave._types import Array

MOMENTUM = 0.4  # the share of a pass's change that is made again: more saves passes, and overshoots
THRESHOLD_POWER = 0.75  # thresholds follow μ to this power: at 1 late passes let noise back in


@dataclass(frozen=True)
class Passes:
    """`count` passes, over which `μ` falls from 1 to `last`."""

    count: int = 1
    last: float = 1.0

    def run(self, data: Array, noise_in: Callable[[Array, int, float], Array]) -> Array:
        """The estimate. `noise_in(values, number of the pass, factor on the threshold)` is what one pass removes."""
        estimate = previous = data - noise_in(data, 0, 1.0)
        for number in range(1, self.count):
            step = self.last ** (number / (self.count - 1))
            start = estimate + MOMENTUM * (estimate - previous) if number > 1 else estimate
            values = start + step * (data - start)
            values -= noise_in(values, number, step**THRESHOLD_POWER)
            previous, estimate = estimate, values
        return estimate


ONCE = Passes()
