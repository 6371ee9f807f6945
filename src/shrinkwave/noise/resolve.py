"""From the `noise` argument to a model that suits the data."""

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.noise.bars import RelativeBars, from_bars, from_relative_bars
from shrinkwave.noise.estimate import KINDS, REAL_KINDS, estimate_noise, measure_spectra
from shrinkwave.noise.model import NoiseModel, reporting

Noise = str | tuple[str, ...] | Array | RelativeBars | NoiseModel
"""The `noise` argument, with numbers brought to the stack's axes by `Layout.stack_broadcast`."""


def find_noise(stack: Array, noise: Noise, textbook: bool = False, gaps: bool = True) -> NoiseModel:
    """The model that `noise` names or asks for, on a stack of shape (items, channels, *space).

    `textbook` asks for the median estimate of declared white noise, and `gaps=False` promises that there is no NaN.
    """
    if isinstance(noise, np.ndarray):
        return from_bars(noise, stack.shape[2:])
    if isinstance(noise, RelativeBars):
        return from_relative_bars(noise, stack)
    if isinstance(noise, NoiseModel):
        check_suits(noise, stack)
        return noise if np.any(noise.sigma) else reporting(noise, stack)
    kinds = None if noise == "auto" else (noise,) if isinstance(noise, str) else noise
    gaps = gaps and bool(np.isnan(stack).any())
    if kinds == ("white",):
        from shrinkwave.noise.median import median_level

        if textbook and not gaps:
            sigma = median_level(stack)
        else:
            with threads.serial_blas():
                sigma = measure_spectra(stack, True, gaps).sigma
        return NoiseModel(sigma.item() if sigma.size == 1 else sigma)
    if kinds is not None:
        _check_kinds(kinds, stack)
    with threads.serial_blas():  # its threads would also go on spinning, and slow the method down
        return estimate_noise(stack, kinds, gaps)


def _check_kinds(kinds: tuple[str, ...], stack: Array) -> None:
    if not kinds or not set(kinds) <= set(KINDS):
        names = ", ".join(f'"{kind}"' for kind in KINDS)
        shown = kinds[0] if len(kinds) == 1 else kinds
        raise ValueError(f'noise={shown!r} is unknown. Use "auto", a standard deviation, or one or more of {names}.')
    if np.iscomplexobj(stack) and (wrong := set(kinds) & set(REAL_KINDS)):
        raise ValueError(f'noise={min(wrong)!r} needs real data, and this is complex. Use "auto".')


def check_suits(model: NoiseModel, stack: Array) -> None:
    """Refuse a model that cannot describe a stack of this shape and type."""
    planes = (*np.shape(model.sigma), 1, 1)[:2]
    problems = [component.mismatch(stack) for component in model.components]
    if not np.all(np.isfinite(model.sigma) & np.greater_equal(model.sigma, 0)):
        problems.insert(0, f"has sigma={model.sigma!r}, which must be finite and at least 0")
    elif any(count not in (1, length) for count, length in zip(planes, stack.shape, strict=False)):
        problems.insert(0, f"has levels for {planes} items and channels, and the data has {stack.shape[:2]}")
    if problem := next(filter(None, problems), None):
        raise ValueError(f"The noise model {problem}. Pass noise={model.kinds!r} to fit the same kinds to this data.")
    for part in model.parts:
        check_suits(part, stack[:1])
