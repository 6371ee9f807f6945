"""Turn a tile's channels into decorrelated components with unit noise, and back."""

import math

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.images.noisy import NoisyImage
from shrinkwave.noise.field import NoiseField

_SINGLE_RANGE = 1000.0  # in standard deviations: beyond it, single precision loses the noise in a Gram matrix
_LARGEST = 1e13  # in standard deviations: no noise is left in the digits of larger values
_QUIETEST = 1e-6  # of the typical level: keeps the variances within single precision's range
_LAG = 2  # of the differences that set the axes: longer ones hold more signal, and less of it is detail
_PROBES = 1 << 14  # samples that settle the channels' medians and covariance


class PrincipalComponents:
    """The principal components of a tile of shape (channels, *space), after each channel is divided by its noise.

    The two parts of a complex channel count as two channels, so a change of phase turns the axes with the data.
    """

    def __init__(self, tile: Array, noise: NoiseField) -> None:
        self._complex = np.iscomplexobj(tile)
        level = np.broadcast_to(noise.level[0], (len(tile), *noise.level.shape[2:])).astype(float)
        if self._complex:
            tile, level = np.concatenate([tile.real, tile.imag]), np.concatenate([level, level])
        channels, levels = tile.reshape(len(tile), -1), level.reshape(len(tile), -1)
        self._units = _middles(levels)
        with np.errstate(over="ignore"):
            scaled = np.clip((channels - _middles(channels).astype(float)) / self._units, -_LARGEST, _LARGEST)
            variances = np.clip(levels / self._units, _QUIETEST, 1 / _QUIETEST) ** 2
        self._axes = _principal_axes(scaled)
        components, variances = np.dot(self._axes, scaled), np.dot(self._axes**2, variances)
        components -= components.mean(axis=1, keepdims=True)
        dtype = np.float32 if np.ptp(components) <= _SINGLE_RANGE * math.sqrt(variances.min()) else np.float64
        components, variances = components.reshape(tile.shape), variances.reshape(level.shape)
        self.image = NoisyImage(components.astype(dtype), variances.astype(dtype), _mixed(noise, self._axes))

    def removed(self, estimate: Array) -> Array:
        """What this estimate of the components takes from each channel, in the channel's units."""
        change = (self.image.values - estimate).reshape(len(estimate), -1)
        channels: Array = (self._units * np.dot(self._axes.T, change)).reshape(estimate.shape)
        half = len(channels) // 2
        return channels[:half] + 1j * channels[half:] if self._complex else channels


def _middles(rows: Array) -> Array:
    probes = rows[:, :: rows.shape[1] // _PROBES | 1]
    middle = probes.shape[1] // 2
    return np.partition(probes, middle, axis=1)[:, middle : middle + 1]


def _mixed(noise: NoiseField, axes: Array) -> Array | None:
    """The autocorrelation of each component. What the components then share with each other is left out."""
    if noise.correlation is None:
        return None
    each = noise.correlation if noise.by_channel else noise.correlation[None]
    return np.tensordot(axes**2, each[np.arange(len(axes)) % len(each)], 1)


def _principal_axes(rows: Array) -> Array:
    """The axes, in rows and strongest first, of the differences between nearby samples: detail is what gets shrunk."""
    lag = min(_LAG, rows.shape[1] - 1)
    stride = rows.shape[1] // (_PROBES * len(rows)) | 1
    detail = rows[:, lag::stride] - rows[:, : rows.shape[1] - lag : stride]
    return np.linalg.eigh(detail @ detail.T).eigenvectors.T[::-1]
