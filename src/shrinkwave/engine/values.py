"""Check the data's values once, so that the code below can trust them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_floating, read_only
from shrinkwave._native import threads
from shrinkwave._native.compile import kernel
from shrinkwave._types import Array

# Values above these leave no room for the sums of a transform. The key is the bytes of a real number.
_LARGEST: dict[int, np.floating[Any]] = {4: np.float32(1e33), 8: np.float64(1e303)}
_LARGEST_BITS = {size: int(limit.view(f"i{size}")) for size, limit in _LARGEST.items()}
_TASK = 1 << 20


def as_samples(data: ArrayLike) -> Array:
    """The data as floats, with NaN where it is masked."""
    array = as_floating(data, "The data")
    if type(data) is not np.ndarray and isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, array)
    return array


def check_values(stack: Array) -> bool:
    """Refuse values that cannot be denoised, and say whether any are missing."""
    limit = _LARGEST[stack.itemsize // 2 if stack.dtype.kind == "c" else stack.itemsize]
    # As integers without their sign, floats keep their order, and infinity and NaN come last.
    bits = read_only(stack.reshape(-1).view(f"i{limit.itemsize}"))
    if bits.size <= _TASK:
        peak = _largest_bits(bits)
    else:
        peak = max(threads.run(lambda span: _largest_bits(bits[span[0] : span[1]]), threads.spans(bits.size, _TASK)))
    if peak <= _LARGEST_BITS[limit.itemsize]:
        return False
    parts = bits.view(limit.dtype)
    largest = max(np.fmax.reduce(parts), -np.fmin.reduce(parts))
    if np.isinf(largest):
        raise ValueError("The data holds an infinite value. Replace it with NaN to mark it as missing.")
    if largest > limit:
        raise ValueError(
            f"The data reaches {largest:.3g}, and the limit is {limit:.0e}. Rescale it, or mark it as NaN."
        )
    if np.isnan(stack).all():
        raise ValueError("The data is all NaN or masked, so there is nothing to denoise.")
    return True


@kernel
def _largest_bits(bits: Array) -> int:
    magnitude, peak = bits.dtype.type(np.iinfo(bits.dtype).max), bits.dtype.type(0)
    for i in range(bits.size):
        peak = max(peak, bits.dtype.type(bits[i] & magnitude))
    return int(peak)
