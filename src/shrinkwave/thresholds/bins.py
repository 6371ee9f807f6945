"""Narrow logarithmic bins of magnitudes in noise levels.

A bin is a float32's exponent and first 5 bits, so it takes no logarithm. Bin 0 ends at 1/16, and 32 fill each octave.
"""

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._types import Array

_DROPPED_BITS, _FIRST_BIN = 18, (127 - 4 << 5) - 1


def bin_edges(bins: int) -> Array:
    """Where each of the first `bins` starts, and where the last one ends."""
    return np.append(0, (_FIRST_BIN + np.arange(1, bins + 1, dtype=np.int32) << _DROPPED_BITS).view(np.float32))


@jitable
def bin_of(magnitude: float) -> int:
    """The bin of a magnitude, which the caller has clipped to the start of its last bin."""
    return max(0, int(np.float32(magnitude).view(np.int32) >> _DROPPED_BITS) - _FIRST_BIN)
