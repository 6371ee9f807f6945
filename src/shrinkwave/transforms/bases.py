"""Orthonormal bases with a single band."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._arrays import as_floating
from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.transforms.base import LEAST_VARIANCE, StationaryNoise, Transform

_SERIAL = 1 << 15  # samples: fewer do not pay for a thread
_ORTHOGONALITY = 1e-5  # lets through a matrix that was stored in single precision


@dataclass(frozen=True)
class Identity(Transform):
    """No transform: the data are their own coefficients, as in the sequence model."""

    def analyse(self, rows: Array) -> Array:
        return rows.flatten()

    def synthesise(self, values: Array, space: Shape) -> Array:
        return values.reshape(-1, *space).copy()

    def noise_gains(self, space: Shape, noise: StationaryNoise) -> list[Array]:
        return [np.ones(())]

    def local_mean(self, rows: Array) -> Array:
        return rows.flatten()


class _Sinusoids(Transform):
    starts_with_mean = True

    @abstractmethod
    def _frequencies(self, length: int) -> Array:
        """Each basis function's frequency, in half cycles over the axis."""

    def noise_gains(self, space: Shape, noise: StationaryNoise) -> list[Array]:
        power = np.ones((1,) * len(space)) if noise.correlation is None else noise.correlation
        for axis, length in enumerate(space):
            lagged = np.moveaxis(power, axis, -1)
            lags = np.arange(lagged.shape[-1]) - lagged.shape[-1] // 2
            fits = np.abs(lags) < length
            circle = np.zeros((*lagged.shape[:-1], 2 * length))
            circle[..., lags[fits]] = lagged[..., fits] * (1 - np.abs(lags[fits]) / length)
            power = np.moveaxis(np.fft.rfft(circle).real[..., self._frequencies(length)], -1, axis)
        return [np.sqrt(np.maximum(power, LEAST_VARIANCE))]


@dataclass(frozen=True)
class Cosine(_Sinusoids):
    """The orthonormal discrete cosine transform (type II), which suits smooth data with free ends."""

    def analyse(self, rows: Array) -> Array:
        from scipy.fft import dctn

        return np.ravel(dctn(rows, axes=range(1, rows.ndim), norm="ortho", workers=_workers(rows)))

    def synthesise(self, values: Array, space: Shape) -> Array:
        from scipy.fft import idctn

        rows = values.reshape(-1, *space)
        return np.asarray(idctn(rows, axes=range(1, rows.ndim), norm="ortho", workers=_workers(rows)))

    def _frequencies(self, length: int) -> Array:
        return np.arange(length)


@dataclass(frozen=True)
class Fourier(_Sinusoids):
    """The orthonormal real Fourier basis: the constant, then a cosine and a sine of each frequency in turn."""

    def analyse(self, rows: Array) -> Array:
        from scipy.fft import rfft

        if rows.dtype.kind == "c":
            return self.analyse(rows.real) + 1j * self.analyse(rows.imag)
        for axis in range(1, rows.ndim):
            length = rows.shape[axis]
            spectrum = rfft(np.moveaxis(rows, axis, -1), norm="ortho", workers=_workers(rows))
            parts = np.ascontiguousarray(spectrum).view(rows.dtype)
            parts[..., 1] = parts[..., 0]
            rows = np.moveaxis(parts[..., 1 : length + 1] * _packing(length, rows.dtype), -1, axis)
        return rows.ravel()

    def synthesise(self, values: Array, space: Shape) -> Array:
        from scipy.fft import irfft

        if values.dtype.kind == "c":
            return self.synthesise(values.real, space) + 1j * self.synthesise(values.imag, space)
        rows = values.reshape(-1, *space)
        for axis, length in enumerate(space, 1):
            packed = np.moveaxis(rows, axis, -1)
            parts = np.zeros((*packed.shape[:-1], length // 2 * 2 + 2), rows.dtype)
            np.divide(packed, _packing(length, rows.dtype), out=parts[..., 1 : length + 1])
            parts[..., 0], parts[..., 1] = packed[..., 0], 0
            spectrum = parts.view(np.result_type(rows, np.complex64))
            rows = np.moveaxis(irfft(spectrum, length, norm="ortho", workers=_workers(rows)), -1, axis)
        return np.ascontiguousarray(rows)

    def _frequencies(self, length: int) -> Array:
        return (np.arange(length) + 1) // 2 * 2


def _workers(rows: Array) -> int:
    return threads.available() if rows.size > _SERIAL else 1


@lru_cache(8)
def _packing(length: int, dtype: np.dtype[Any]) -> Array:
    """The factors from the real and imaginary parts of a spectrum to cosine and sine coefficients."""
    factors = np.full(length, np.sqrt(2.0), dtype)
    factors[2::2] *= -1
    factors[[0, -1] if length % 2 == 0 else 0] = 1
    return factors


class Orthogonal(Transform):
    """A basis of your own, applied along each transformed axis.

    Parameters
    ----------
    matrix
        Real and square, with orthonormal columns. The coefficients of `y` are `matrix.T @ y`.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self.matrix = as_floating(matrix, "matrix").copy()
        if self.matrix.ndim != 2 or len(set(self.matrix.shape)) != 1 or self.matrix.dtype.kind == "c":
            raise ValueError(
                f"matrix must be real and square, and is {self.matrix.dtype} of shape {self.matrix.shape}."
            )
        error = np.abs(self.matrix.T @ self.matrix - np.eye(len(self.matrix))).max()
        if not error <= _ORTHOGONALITY:
            raise ValueError(
                f"matrix is not orthogonal: its Gram matrix is {error:.2g} from the identity. "
                "np.linalg.qr(matrix).Q is an orthogonal one."
            )

    def __repr__(self) -> str:
        return f"Orthogonal({len(self.matrix)}×{len(self.matrix)})"

    def analyse(self, rows: Array) -> Array:
        return self._multiply(rows, self.matrix).ravel()

    def synthesise(self, values: Array, space: Shape) -> Array:
        return self._multiply(values.reshape(-1, *space), self.matrix.T)

    def noise_gains(self, space: Shape, noise: StationaryNoise) -> list[Array]:
        return [np.sqrt(noise.atom_variance([self.matrix.T] * len(space)))]

    def local_mean(self, rows: Array) -> Array:
        return self._multiply(rows, self.matrix**2).ravel()

    def _multiply(self, rows: Array, matrix: Array) -> Array:
        if set(rows.shape[1:]) != {len(matrix)}:
            raise ValueError(f"{self} needs {len(matrix)} samples along each axis, and the data has {rows.shape[1:]}.")
        matrix = matrix.astype(rows.real.dtype, copy=False)
        for _ in range(1, rows.ndim):
            rows = np.tensordot(rows, matrix, axes=(1, 0))
        return rows
