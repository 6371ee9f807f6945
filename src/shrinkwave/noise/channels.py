"""Noise that the channels share, as in a colour camera's pictures or a grey picture stored as RGB."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.component import Component, Window, against, cut
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.image_spectrum import image_spectrum
from shrinkwave.noise.patches import coefficients, cut_patches, low_and_high, unclipped
from shrinkwave.noise.spectra import Spectra
from shrinkwave.transforms.sliding_blocks import fit_block

_SHARED = 0.25  # texture that the channels have in common seldom gives independent noise a larger partial correlation
MARGIN = 1.4  # a camera leaves more noise beside edges. In tuning/camera_margin.py, 1.2 to 1.6 do about equally well
_TRACE = 0.03  # adds a thousandth of the loudest axis's variance
_QUIETEST = 1e-5  # of the loudest axis's level: copies of one channel leave only rounding errors on the others


@dataclass(frozen=True, eq=False)
class SharedNoise(Component):
    """Noise that is independent along some axes through the channels, and not in the channels themselves.

    Attributes
    ----------
    axes
        An invertible matrix, with the weights of the channels on one axis in each row.
    levels
        The standard deviation along the axes: a number, or an array of shape (items, axes).
    """

    axes: Array
    levels: float | Array = 1.0

    role, kind, transforms = "channels", "correlated", True

    def with_levels(self, sigma: Array) -> Self:
        """The component with the levels that were measured on its axes."""
        return replace(self, levels=np.maximum(sigma, _QUIETEST * (sigma.max() or 1.0)))

    def stabilise(self, stack: Array) -> Array:
        return _mixed(self.axes, stack)

    def measure(self, stack: Array) -> Spectra:
        """The level and the spectrum of the noise on each axis.

        A JPEG's colour is exactly flat in most blocks and blotchy in the rest, which would look like clean shapes.
        So a trace of the loudest axis is mixed into the others.
        """
        turned = np.count_nonzero(self.axes, axis=1) > 1
        trace = _TRACE * np.outer(turned & (turned.cumsum() > 1), self.axes[turned.argmax()])
        found = image_spectrum(_mixed(self.axes + trace, stack))
        if found.correlation is None:
            return found
        # A camera has smoothed its noise if even the loudest axis has a grain two samples large. Any JPEG's colour has.
        loudest = found.correlation[turned.argmax()] if found.correlation.ndim > stack.ndim - 2 else found.correlation
        return replace(found, sigma=found.sigma * MARGIN ** min(np.sum(loudest**2) - 1, 1))

    def restore(self, estimate: Array, stack: Array) -> Array:
        """Where only some channels are missing, nothing is known on any axis, and so the others stay as they were."""
        restored, gaps = _mixed(np.linalg.inv(self.axes), estimate), np.isnan(stack)
        np.copyto(restored, stack, where=gaps.any(axis=1, keepdims=True) & ~gaps)
        return restored

    def field(self, field: NoiseField, stack: Array) -> NoiseField:
        return NoiseField(field.level * against(self.levels, stack), field.correlation)

    def restore_level(self, level: Array, clean: Array) -> Array:
        shares = np.broadcast_to(level, (len(level), len(self.axes), *level.shape[2:]))
        inverse = np.linalg.inv(self.axes)
        units = np.abs(inverse).max(axis=1, keepdims=True)
        combined: Array = against(units.T, level) * np.sqrt(_mixed((inverse / units) ** 2, shares**2))
        return combined

    def restore_noise(self, noise: Array, clean: Array, rng: np.random.Generator) -> Array:
        return _mixed(np.linalg.inv(self.axes), noise)

    def window(self, slices: Window, shape: Shape | None) -> Self:
        return replace(self, levels=cut(self.levels, slices[:1]))

    def mismatch(self, stack: Array) -> str | None:
        if len(self.axes) != stack.shape[1]:
            return f"is shared between {len(self.axes)} channels, and the data has {stack.shape[1]}"
        if np.ndim(self.levels) and len(np.asarray(self.levels)) not in (1, len(stack)):
            return f"has levels for {len(np.asarray(self.levels))} items, and the data has {len(stack)}"
        return None

    def describe(self) -> str:
        return "The channels share it."


def find_shared(stack: Array) -> SharedNoise | None:
    """The axes of the noise that the channels of some images share, or None if each has its own."""
    channels, block = stack.shape[1], fit_block(stack.shape[2:], 64)
    if channels < 2 or stack.ndim < 4 or math.prod(block) < 16:
        return None
    sample = stack[:: math.ceil(len(stack) / 8)]
    most = max(min(1024, 16_384 // channels) // len(sample), 1)
    patches = np.concatenate([cut_patches(item, block, most) for item in sample])
    usable = np.array([unclipped(patches[:, channel]) for channel in range(channels)])
    live = np.flatnonzero(2 * usable.sum(axis=1) > usable.sum(axis=1).max())  # an alpha channel has no noise to share
    patches = patches[usable[live].all(axis=0)][:, live]
    if len(live) < 2 or len(patches) < 4:
        return None
    rows, units = zip(*(coefficients(patches[:, index], block) for index in range(len(live))), strict=True)
    low, high = (np.array(rows)[..., part] for part in low_and_high(block))
    energy = np.mean(low**2, axis=2)
    order = np.argsort((energy / (np.median(energy, axis=1, keepdims=True) + 1e-30)).sum(axis=0))
    fine, coarse = (part[:, order[: len(order) // 3 + 1]].reshape(len(live), -1) for part in (high, low))
    spread = np.sqrt(np.mean(fine**2, axis=1, keepdims=True)) + 1e-30
    fine, coarse = fine / spread, coarse / spread
    if not _is_shared(fine):
        return None
    axes = np.eye(channels)
    axes[np.ix_(live, live)] = _independent_axes(fine, coarse) / (spread[:, 0] * units)
    return SharedNoise(axes)


def _is_shared(rows: Array) -> bool:
    """Whether most channels are tied to another, once the rest have explained what they can.

    Partial correlations tell noise that leaks between neighbours from texture that hundreds of channels have in common.
    """
    freedom = rows.shape[1] / 2 - len(rows)  # overlapping patches count for half
    if freedom < len(rows):
        return False
    precision = np.linalg.inv(rows @ rows.T / rows.shape[1] + _QUIETEST * np.eye(len(rows)))
    scale = np.sqrt(np.diag(precision))
    partial = np.abs(precision / np.outer(scale, scale) - np.eye(len(rows)))
    return bool(np.median(partial.max(axis=1)) > max(_SHARED, 4 / math.sqrt(freedom)))


def _independent_axes(fine: Array, coarse: Array) -> Array:
    """Axes along which both the fine and the coarse grain are uncorrelated, with the loudest first."""
    variances, axes = np.linalg.eigh(fine @ fine.T / fine.shape[1])
    whitening = axes.T / np.sqrt(np.maximum(variances, _QUIETEST))[:, None]
    white = whitening @ coarse
    turned: Array = np.linalg.eigh(white @ white.T).eigenvectors.T @ whitening
    turned /= np.linalg.norm(turned, axis=1, keepdims=True)
    return turned[np.argsort(-np.var(turned @ fine, axis=1))]


def _mixed(matrix: Array, stack: Array) -> Array:
    mixed: Array = (matrix @ stack.reshape(*stack.shape[:2], -1)).reshape(stack.shape)
    return mixed.astype(stack.dtype, copy=False)
