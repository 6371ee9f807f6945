"""Blend several estimates sample by sample, with exponential weights on a penalised misfit nearby.

The weights are those of Leung and Barron (2006), but the criterion is not SURE. SURE charges 2 for each degree of
freedom. Choosing among the estimates spends some too, most where they have few, so the charge here is a line plus a
fourth root, which `tuning/signal_recipes.py` fits.
"""

from functools import lru_cache

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.signals.block import PROBE_SIZE, Block, UnitNoise
from shrinkwave.methods.signals.smoothing import interpolate, smooth

# The weight of each window: a narrow one follows the signal, and a wide one is steady.
NARROW, MIDDLE, WIDE = 1.0, 1.7, 1.55
FLAT_CHARGE, ROOT_CHARGE = 1.35, 52.0
WHITENER_FLOOR = 0.5  # lower gives more weight to frequencies where the noise is weak, and so is the error
_WINDOWS = (16, 256, 2048)
_CELL = 8  # samples that share a weight


def blend(block: Block, estimates: list[Array]) -> tuple[Array, Array]:
    """The weighted sum of estimates that are shaped like the block's data, and the mean weight of each."""
    # Residuals are mixed, not estimates, so that the rounding of the weights cannot harm a large signal.
    residuals = np.zeros((len(estimates), *block.data.shape[:2], -(-block.length // _CELL) * _CELL), block.data.dtype)
    for residual, estimate in zip(residuals, estimates, strict=True):
        np.subtract(block.data, estimate, out=residual[..., : block.length])
    weights = _weights(_misfit_and_dof(block, residuals), block.length)
    removed = np.einsum("kri,kcri->cri", interpolate(weights, _CELL), residuals)
    return block.data - removed[..., : block.length], weights.mean(axis=(1, 2))


def _weights(terms: Array, length: int) -> Array:
    """Shape (estimates, rows, cells). They add up to 1."""
    criterion, spacing = np.zeros_like(terms[0]), 1
    for window, weight in zip(_WINDOWS, (NARROW, MIDDLE, WIDE), strict=True):
        smooth(terms, spacing, window // (2 * _CELL))
        spacing, size = window // _CELL, min(window, length)
        misfit, dof = terms * (size / _CELL)
        root = np.sqrt(np.sqrt(np.maximum(dof, 0) + 1.5))
        criterion += weight / size**0.5 * (misfit + FLAT_CHARGE * dof + ROOT_CHARGE * root)
    odds = np.exp(np.maximum(criterion.min(axis=0) - criterion, -40))
    return smooth(odds / odds.sum(axis=0), 1, 1)


def _misfit_and_dof(block: Block, residuals: Array) -> Array:
    """The squared residual and the degrees of freedom in each cell, of shape (2, estimates, rows, cells)."""
    probe, inside = np.zeros_like(residuals[0, 0]), slice(block.length)
    probe[:, inside] = block.probe
    plain, response = residuals[:, 0], residuals[:, 0] - residuals[:, 1]
    if block.varies:
        scale = np.ones_like(probe)
        scale[:, inside] /= np.sqrt(block.variance)
        plain, response = plain * scale, response * scale
    response += PROBE_SIZE * probe
    if block.noise.correlation is not None:
        plain, response, probe = (_whiten(block.noise, part) for part in (plain, response, probe))
    response *= probe / PROBE_SIZE
    sums = [product.reshape(-1, _CELL) @ np.ones(_CELL, probe.dtype) for product in (plain * plain, response)]
    return np.stack(sums).reshape(2, *plain.shape[:2], -1)


def _whiten(noise: UnitNoise, rows: Array) -> Array:
    """Partly even out the noise's spectrum, whose loudest band would otherwise drown the rest."""
    cells, (earlier, own) = np.ascontiguousarray(rows).reshape(-1, _CELL), _whitener(noise, rows.dtype)
    whitened: Array = (cells @ own).reshape(rows.shape)
    whitened[..., _CELL:] += (cells @ earlier).reshape(rows.shape)[..., :-_CELL]
    return whitened


@lru_cache(8)
def _whitener(noise: UnitNoise, dtype: np.dtype[np.floating]) -> Array:
    """A prediction-error filter one cell long, as the matrices that act on the cell before and on the cell itself."""
    assert noise.correlation is not None
    steps = np.arange(_CELL + 1)
    lags = np.pad(noise.correlation[len(noise.correlation) // 2 :], (0, _CELL))
    powers, vectors = np.linalg.eigh(lags[np.abs(steps - steps[:, None])])
    taps = vectors @ (vectors[0] / (np.maximum(powers, 0) + WHITENER_FLOOR))
    delays = _CELL + np.arange(_CELL) - np.arange(2 * _CELL)[:, None]
    matrices: Array = np.pad(taps / np.sqrt(taps[0]), (0, 2 * _CELL))[delays].astype(dtype)
    return matrices.reshape(2, _CELL, _CELL)
