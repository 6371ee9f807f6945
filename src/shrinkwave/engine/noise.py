"""The noise model of a plan: what the estimator finds, adjusted for the positions and for a method's own formula."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.spacing import ROUGHER, roughening
from shrinkwave.methods.automatic import Automatic
from shrinkwave.methods.base import Method
from shrinkwave.noise import NoiseModel, RelativeBars
from shrinkwave.noise.recorder import FlatRegions
from shrinkwave.noise.resolve import Noise, find_noise
from shrinkwave.repair.clipping import flat_regions
from shrinkwave.repair.positions import Positions, Stretch, distances, scatter

if TYPE_CHECKING:
    from shrinkwave.methods.shrinkage import Shrinkage

_MOST_ZEROS = 0.1  # more exact zeros than this are a flat background, which says nothing of the noise
# Shares of steps that differ from the one before: too few to show in the noise, and too many for it to have a spectrum.
_FEW_UNEVEN, _MOSTLY_UNEVEN = 0.04, 0.55


def noise_for(
    stack: Array, gaps: bool, method: Method, noise: Noise, positions: Positions
) -> tuple[NoiseModel, Positions]:
    """The model that `noise` names or asks for, and the positions that suit it."""
    if isinstance(method, Automatic):
        model = find_noise(stack, noise, False, gaps)
    else:
        model = _for_formula(stack, gaps, method, noise)
    if stack.ndim > 3 or not (gaps or positions.stretches):
        return model, positions
    if isinstance(noise, str | tuple | RelativeBars):
        model = _at_positions(model, noise, stack, distances(positions.along(stack.shape[-1])))
    if "correlated" in model.kinds:  # from sample to sample, so a grid of other steps would misstate it
        positions = replace(positions, stretches=tuple(Stretch(stretch.span) for stretch in positions.stretches))
    return model, positions


def _at_positions(model: NoiseModel, noise: Noise, stack: Array, way: Array) -> NoiseModel:
    """The estimator sees the known samples closed up, where a slope across uneven steps looks like noise."""
    if model.parts:
        items = zip(model.parts, stack[:, None], strict=True)
        return NoiseModel.join([_at_positions(part, noise, item, way) for part, item in items])
    steps = np.diff(way[~np.isnan(stack[len(stack) // 2, 0])])
    uneven = np.count_nonzero(np.abs(np.diff(steps)) > steps[1:] / 10) / max(len(steps), 1)
    if model.step or uneven <= _FEW_UNEVEN:
        return model
    doubtful = uneven > _MOSTLY_UNEVEN and model.correlation is not None
    if isinstance(noise, str) and noise == "auto" and (doubtful or roughening(stack, way) > ROUGHER):
        counted = model.counts is not None and not np.any(stack > np.floor(stack))
        model = find_noise(stack, "poisson" if counted else "white")
    level = model.field(stack).level
    if model.correlation is not None or (isinstance(noise, RelativeBars) and model.doubt) or not level.all():
        return model
    typical = level.mean(axis=-1, keepdims=True)
    factors = np.minimum(scatter((model.stabilise(stack) / typical).reshape(-1, len(way)), way), 1.0)
    if not model.is_additive or np.ndim(model.sigma) == 0:
        return (
            model.scaled(float(np.median(factors))) if model.is_additive or np.median(factors) < 1 / ROUGHER else model
        )
    return replace(model, sigma=model.sigma * factors.reshape(stack.shape[:2]))


def _for_formula(stack: Array, gaps: bool, method: Method, noise: Noise) -> NoiseModel:
    """A textbook method has its textbook's estimate of white noise."""
    from shrinkwave.methods.low_rank import SingularValueShrinkage, level_of_bulk
    from shrinkwave.methods.shrinkage import Shrinkage

    estimated = isinstance(noise, str | tuple)
    if estimated and not gaps and noise in ("auto", "white") and isinstance(method, SingularValueShrinkage):
        return _with_sigma(NoiseModel(), level_of_bulk(stack))
    if not isinstance(method, Shrinkage):
        return find_noise(stack, noise, False, gaps)
    fixed = method.estimator.fixed
    noise = "white" if fixed and estimated and noise == "auto" else noise  # a number asks nothing of the noise
    model = find_noise(stack, noise, True, gaps)
    if fixed and not model.is_additive:
        raise ValueError(
            f"A threshold that is a number has the data's units, and {model.kinds[0].capitalize()} noise is shrunk in "
            'other ones. Use a selector such as threshold="universal", or leave out noise.'
        )
    if not estimated:
        return model
    if not gaps and len(method.basis.layout(stack.shape[2:])) == 1 and model.kinds == ("white",):
        model = _with_sigma(model, np.fmin(model.sigma, _level_in_basis(stack, method)))
    if fixed and not np.all(model.sigma):
        # Data without noise would pass through, so its rounding stands in for the noise.
        rounding = np.spacing(np.fmax.reduce(np.abs(stack), axis=None)) + np.finfo(stack.dtype).tiny
        model = _with_sigma(model, np.maximum(model.sigma, rounding))
    if noise != "white" and not fixed and flat_regions(stack) is not None:
        model = replace(model, components=(*model.components, FlatRegions()))
    return model


def _level_in_basis(stack: Array, shrinkage: "Shrinkage") -> Array:
    """The signal is sparse in the user's basis, and may fill the wavelet details. NaN where many are exactly 0."""
    magnitudes = np.abs(shrinkage.basis.analyse(stack.reshape(-1, *stack.shape[2:]))).reshape(*stack.shape[:2], -1)
    level = np.median(magnitudes, axis=-1) / (1.1774100225154747 if np.iscomplexobj(stack) else 0.6744897501960817)
    return np.where((magnitudes == 0).mean(axis=-1) < _MOST_ZEROS, level, np.nan)


def _with_sigma(model: NoiseModel, sigma: Array) -> NoiseModel:
    return replace(model, sigma=sigma.item() if sigma.size == 1 else sigma.astype(np.float64), parts=())
