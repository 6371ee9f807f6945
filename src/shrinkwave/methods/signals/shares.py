"""The share of each coefficient that scaled soft shrinkage takes for noise."""

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.rules.scaled_soft import scaled_soft

_ORDER = 5.0  # on a magnitude: higher leaves less bias, and makes the result less steady
_POOLED_ORDER = 1.0  # on an energy, which is order 3 on its root


def keep_noise(coefficients: Array, thresholds: Array) -> None:
    """Replace real coefficients, in place, by what the rule removes. There is a threshold for each line."""
    _keep_noise(*_lines(coefficients, thresholds))


def noise_shares(energy: Array, thresholds: Array) -> Array:
    """Replace energies, in place, by the share that the rule removes from coefficients that have them."""
    _noise_shares(*_lines(energy, thresholds**2))
    return energy


def clipped_energy(coefficients: Array, low: float, high: float) -> Array:
    """The mean along the last axis of the energies of real coefficients, each held within two bounds."""
    lines, bounds = coefficients.reshape(-1, coefficients.shape[-1]), np.array([low, high], coefficients.dtype)
    sums = np.zeros(len(lines), coefficients.dtype)
    _add_clipped(lines, bounds, sums)
    return sums.reshape(coefficients.shape[:-1]) / lines.shape[1]


def energy_of(coefficients: Array) -> Array:
    energy: Array = coefficients.real**2
    if np.iscomplexobj(coefficients):
        energy += coefficients.imag**2
    return energy


def _lines(values: Array, thresholds: Array) -> tuple[Array, Array]:
    spread = np.empty(values.shape[:-1], values.dtype)
    spread[...] = thresholds
    return values.reshape(-1, values.shape[-1]), spread.ravel()


@kernel
def _keep_noise(lines: Array, thresholds: Array) -> None:
    for row in range(len(lines)):
        line, threshold = lines[row], thresholds[row]
        for i in range(len(line)):
            line[i] *= 1.0 - scaled_soft(1.0, threshold / max(abs(line[i]), threshold), _ORDER)


@kernel
def _add_clipped(lines: Array, bounds: Array, sums: Array) -> None:
    low, high = bounds[0], bounds[1]
    for row in range(len(lines)):
        line, total = lines[row], sums[row]
        for i in range(len(line)):
            total += min(max(line[i] * line[i], low), high)
        sums[row] = total


@kernel
def _noise_shares(lines: Array, thresholds: Array) -> None:
    for row in range(len(lines)):
        line, threshold = lines[row], thresholds[row]
        for i in range(len(line)):
            line[i] = 1.0 - scaled_soft(1.0, threshold / max(line[i], threshold), _POOLED_ORDER)
