"""A tile of signals in the form that every frame takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from shrinkwave._types import Array
from shrinkwave.noise.field import NoiseField

PROBE_SIZE = 0.15  # in units of the noise: larger gives steadier degrees of freedom, with more bias
_SINGLE_RANGE = 2e3  # in units of the noise; beyond it the rounding of single precision would show in the probe
_DOUBLE_RANGE = 1e15  # beyond it the noise is below the data's own rounding
_LEVEL_RANGE = 1e6  # a level that varies is held within this factor of its median


@dataclass(frozen=True, eq=False)
class UnitNoise:
    """Stationary noise of level 1. All the blocks of a call share one, and it is the key to what they cache."""

    correlation: Array | None

    def atom_variance(self, factors: Sequence[Array]) -> Array:
        return NoiseField(np.ones((1, 1, 1)), self.correlation).atom_variance(factors)


WHITE = UnitNoise(None)


@dataclass(frozen=True)
class Block:
    """Real signals in units of their noise, each beside a copy to which a small probe was added.

    An estimate's response to the probe measures its degrees of freedom, however it was computed (Ramani, Blu and
    Unser, 2008).

    Attributes
    ----------
    data
        Shape (2, rows, samples): the signals, then the probed copies.
    probe
        Shape (rows, samples): a stand-in for the unit noise, with its correlation.
    variance
        The noise's variance, of shape (rows, samples), or a single 1.
    paired
        Whether consecutive rows are the two parts of one complex signal.
    units
        What each signal was divided by.
    """

    data: Array
    probe: Array
    noise: UnitNoise
    variance: Array
    paired: bool
    units: Array

    @classmethod
    def of(cls, signals: Array, level: Array, noise: UnitNoise) -> "Block":
        """Prepare signals of shape (count, samples), whose noise has a level of that shape or (count, 1)."""
        paired, varies = np.iscomplexobj(signals), level.shape[1] > 1
        signals, unit = signals.astype(np.result_type(signals, float)), _typical(level).astype(float)
        with np.errstate(over="ignore"):
            level = np.clip(level / unit, 1 / _LEVEL_RANGE, _LEVEL_RANGE).repeat(1 + paired, axis=0)
            signals -= _typical(signals)
            parts = signals.view(float)
            np.clip(np.divide(parts, unit, out=parts), -_DOUBLE_RANGE, _DOUBLE_RANGE, out=parts)
        phase = _phase(signals)
        signals *= phase.conj()
        rows = _as_rows(signals)
        dtype = np.float32 if max(rows.max(), -rows.min()) < _SINGLE_RANGE * level.min() else np.float64
        probe = _probes(noise, 1 << rows.shape[1].bit_length())[np.arange(len(rows)) % (1 + paired), : rows.shape[1]]
        variance = np.square(level, dtype=dtype) if varies else np.ones((1, 1), dtype)
        return cls(_probed(rows, probe, variance), probe, noise, variance, paired, unit * phase)

    def with_signals(self, rows: Array, variance: Array) -> "Block":
        """A block of other signals in the same units."""
        return replace(self, data=_probed(rows, self.probe, variance), variance=variance)

    @property
    def length(self) -> int:
        return int(self.data.shape[-1])

    @property
    def varies(self) -> bool:
        return bool(self.variance.shape[1] > 1)

    def in_own_units(self, differences: Array) -> Array:
        """Differences from the signals, in the shape and units of `data[0]`."""
        return _as_rows(differences / self.units)

    def in_given_units(self, rows: Array) -> Array:
        """The inverse of `in_own_units`."""
        restored: Array = (rows[0::2] + 1j * rows[1::2] if self.paired else rows) * self.units
        return restored


def _probed(rows: Array, probe: Array, variance: Array) -> Array:
    data = np.empty((2, *rows.shape), variance.dtype)
    data[:] = rows
    data[1] += PROBE_SIZE * np.sqrt(variance) * probe
    return data


def _as_rows(signals: Array) -> Array:
    if not np.iscomplexobj(signals):
        return signals
    return np.stack([signals.real, signals.imag], axis=1).reshape(2 * len(signals), -1)


def _typical(rows: Array) -> Array:
    """The most central of a few samples of each row: a median that turns with complex data."""
    if rows.shape[1] == 1:
        return rows
    few = rows[:, np.arange(1, 18, 2) * rows.shape[1] // 18]
    distances = np.abs(few[:, None] - few[..., None]).sum(axis=-1)
    typical: Array = few[np.arange(len(few)), distances.argmin(axis=-1), None]
    return typical


def _phase(signals: Array) -> Array:
    """Each signal's own sign or phase. Dividing by it gives the same rows however the input was turned."""
    axis, along = 1.0, signals
    if np.iscomplexobj(signals):
        axis = np.exp(0.5j * np.angle((signals**2).sum(axis=1, keepdims=True)))
        along = (signals / axis).real
    return np.where(np.vecdot(along, np.abs(along))[:, None] < 0, -axis, axis)


@lru_cache(8)
def _probes(noise: UnitNoise, length: int) -> Array:
    """Two fixed draws of the noise, of at least this length."""
    if noise.correlation is None:
        return _signs(length)
    size = max(length, 1 << len(noise.correlation).bit_length())
    gains = np.sqrt(np.abs(np.fft.rfft(noise.correlation, size)))
    return np.fft.irfft(np.fft.rfft(_signs(size).astype(float)) * gains).astype(np.float32)


@cache
def _signs(size: int) -> Array:
    """The Rudin–Shapiro sequence. Each stretch has a flatter spectrum than random signs, and so probes better."""
    steps = np.arange(size)
    signs = 1.0 - 2.0 * (np.bitwise_count(steps & (steps >> 1)) % 2)
    return np.stack([signs, np.where(steps % 2, -signs, signs)], dtype=np.float32)
