"""From the `noise` argument to a model that suits the data."""

from dataclasses import replace

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.detect import KINDS, detect
from shrinkwave.noise.model import NoiseModel
from shrinkwave.noise.white import white_level
from shrinkwave.repair.gaps import interpolate

Noise = str | tuple[str, ...] | Array | NoiseModel
"""The `noise` argument, with numbers brought to the stack's axes by `Layout.stack_broadcast`."""


def find_noise(stack: Array, noise: Noise, textbook: bool = False, gaps: bool = True) -> NoiseModel:
    """The model that `noise` names or asks for, on a stack of shape (items, channels, *space).

    `textbook` asks for the median estimate of declared white noise, and `gaps=False` promises that there is no NaN.
    """
    if isinstance(noise, np.ndarray):
        return NoiseModel(noise.item()) if noise.size == 1 else _from_error_bars(noise, stack.shape[2:])
    if isinstance(noise, NoiseModel):
        _check_suits(noise, stack)
        if noise.counts is not None and not np.any(noise.sigma):
            return replace(noise, sigma=float(np.nanmean(noise.level(stack))))
        return noise
    kinds = None if noise == "auto" else (noise,) if isinstance(noise, str) else noise
    gaps = gaps and bool(np.isnan(stack).any())
    if kinds == ("white",) and not gaps:
        sigma = white_level(stack, textbook)
        return NoiseModel(sigma.item() if sigma.size == 1 else sigma)
    if kinds is not None:
        _check_kinds(kinds, stack)
    model = detect(stack, kinds, gaps)
    return replace(model, sigma=np.asarray(model.sigma).item()) if np.size(model.sigma) == 1 else model


def _from_error_bars(bars: Array, space: Shape) -> NoiseModel:
    planes = interpolate(bars.reshape(-1, *bars.shape[2:]))
    rows = planes.reshape(len(planes), -1)
    sigma = (rows / rows.shape[1]).sum(1, keepdims=True)
    if rows.shape[1] == 1:
        return NoiseModel(sigma.reshape(bars.shape[:2]))
    profile = (rows / np.where(sigma > 0, sigma, 1.0)).reshape(bars.shape)
    return NoiseModel(sigma.item() if sigma.size == 1 else sigma.reshape(bars.shape[:2]), profile=profile, space=space)


def _check_kinds(kinds: tuple[str, ...], stack: Array) -> None:
    if not kinds or not set(kinds) <= set(KINDS):
        names = ", ".join(f'"{kind}"' for kind in KINDS)
        shown = kinds[0] if len(kinds) == 1 else kinds
        raise ValueError(f'noise={shown!r} is unknown. Use "auto", a standard deviation, or one or more of {names}.')
    if np.iscomplexobj(stack) and (wrong := set(kinds) & {"poisson", "quantized"}):
        raise ValueError(f'noise={min(wrong)!r} needs real data, and this is complex. Use "auto".')


def _check_suits(model: NoiseModel, stack: Array) -> None:
    planes, space = (*np.shape(model.sigma), 1, 1)[:2], stack.shape[2:]
    if not np.all(np.isfinite(model.sigma) & np.greater_equal(model.sigma, 0)):
        problem = f"has sigma={model.sigma!r}, which must be finite and at least 0"
    elif any(count not in (1, length) for count, length in zip(planes, stack.shape, strict=False)):
        problem = f"has levels for {planes} items and channels, and the data has {stack.shape[:2]}"
    elif model.correlation is not None and model.correlation.ndim != len(space):
        problem = f"is correlated along {model.correlation.ndim} axes, and the data is denoised along {len(space)}"
    elif model.profile is not None and model.space != space:
        problem = f"has a level for each place in shape {model.space}, and the data has shape {space}"
    elif model.counts is not None and np.iscomplexobj(stack):
        problem = "is of counts, and the data is complex"
    else:
        for part in model.parts:
            _check_suits(part, stack[:1])
        return
    raise ValueError(f"The noise model {problem}. Pass noise={model.kinds!r} to fit the same kinds to this data.")
