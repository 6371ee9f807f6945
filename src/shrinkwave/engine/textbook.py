"""A textbook method has its textbook's estimate of white noise."""

from dataclasses import replace

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.base import Method
from shrinkwave.methods.low_rank import SingularValueShrinkage, level_of_bulk
from shrinkwave.methods.shrinkage import Shrinkage
from shrinkwave.noise import NoiseModel
from shrinkwave.noise.median import MEDIAN_OF_UNIT_NOISE
from shrinkwave.noise.recorder import FlatRegions
from shrinkwave.noise.resolve import Noise, find_noise
from shrinkwave.repair.clipping import flat_regions

_MOST_ZEROS = 0.1  # more exact zeros than this are a flat background, which says nothing of the noise


def textbook_noise(stack: Array, gaps: bool, method: Method, noise: Noise) -> NoiseModel:
    """The model that `noise` names or asks for, for any method but the automatic ones."""
    estimated = isinstance(noise, str | tuple)
    if estimated and not gaps and noise in ("auto", "white") and isinstance(method, SingularValueShrinkage):
        return _with_sigma(NoiseModel(), level_of_bulk(stack))
    if not isinstance(method, Shrinkage):
        return find_noise(stack, noise, gaps=gaps)
    fixed = method.estimator.fixed
    noise = "white" if fixed and estimated and noise == "auto" else noise  # a number asks nothing of the noise
    model = find_noise(stack, noise, textbook=True, gaps=gaps)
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


def _level_in_basis(stack: Array, shrinkage: Shrinkage) -> Array:
    """The signal is sparse in the user's basis, and may fill the wavelet details. NaN where many are exactly 0."""
    magnitudes = np.abs(shrinkage.basis.analyse(stack.reshape(-1, *stack.shape[2:]))).reshape(*stack.shape[:2], -1)
    level = np.median(magnitudes, axis=-1) / MEDIAN_OF_UNIT_NOISE[stack.dtype.kind]
    return np.where((magnitudes == 0).mean(axis=-1) < _MOST_ZEROS, level, np.nan)


def _with_sigma(model: NoiseModel, sigma: Array) -> NoiseModel:
    return replace(model, sigma=sigma.item() if sigma.size == 1 else sigma.astype(np.float64), parts=())
