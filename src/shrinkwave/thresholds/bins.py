"""Turn magnitudes into indices of tables. Kernels check no bounds, so an index is held in range here, as an integer.

A logarithmic bin is a float32's exponent and first 5 bits, so it takes no logarithm. Bin 0 ends at 1/16 of the noise
level, and 32 fill each octave.
"""

import numpy as np

from shrinkwave._native.compile import jitable
from shrinkwave._types import Array

_DROPPED_BITS, _FIRST_BIN = 18, (127 - 4 << 5) - 1


def bin_edges(bins: int) -> Array:
    """Where each of the first `bins` starts, and where the last one ends."""
    return np.append(0, (_FIRST_BIN + np.arange(1, bins + 1, dtype=np.int32) << _DROPPED_BITS).view(np.float32))


@jitable
def bin_of(magnitude: float, bins: int) -> int:
    """The logarithmic bin of a magnitude. The last of the `bins` has no upper end."""
    return index_of(int(np.float32(magnitude).view(np.int32) >> _DROPPED_BITS) - _FIRST_BIN, bins)


@jitable
def index_of(place: float, size: int) -> int:
    """The whole part of `place`, held within a table of this size whatever `place` is."""
    return min(max(int(place), 0), size - 1)
