"""Denoise related channels together: turn them to their principal axes, shrink each component, and turn back.

In units of each channel's noise the data is a matrix of low rank in white noise. How much of a principal component is
signal then follows from its variance (Baik, Ben Arous and Péché, 2005; Gavish and Donoho, 2017).
"""

from dataclasses import dataclass, replace
from math import log, sqrt

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.methods.base import Method, Outcome
from shrinkwave.noise.field import NoiseField
from shrinkwave.shrinkers.singular_values import spike

_BUNDLE = 1024  # channels that are turned together, if there are more samples than this: the cost is cubic in it
_ALL_COMPONENTS = 64  # of up to this many signals, those at the level of the noise are searched too
_TOGETHER = 3  # components of an image that share their patch groups
_NEARBY, _DOMINANT = 15, 0.75  # a channel's own feature has this share of the unexplained energy in so many samples
_LARGEST = 1e13  # in standard deviations: no noise is left in the digits of larger values


def denoise_jointly(stack: Array, noise: NoiseField, method: Method, quick: Method) -> Outcome:
    """Denoise each item's strong components by `method`, and look for what they miss by the `quick` one."""
    if noise.correlation is not None and noise.by_channel:  # a component's noise is a mixture of the channels'
        noise = replace(noise, correlation=noise.correlation.mean(axis=0))
    estimate = np.empty_like(stack)
    bundles = threads.spans(stack.shape[1], _BUNDLE if stack[0, 0].size > _BUNDLE else stack.shape[1])

    def work(window: tuple[slice, slice]) -> tuple[Outcome, int]:
        outcome, rank = _denoise_item(stack[window], noise[window], method, quick)
        estimate[window] = outcome.estimate
        return replace(outcome, estimate=estimate), rank

    windows = [(slice(item, item + 1), slice(*bundle)) for item in range(len(stack)) for bundle in bundles]
    with threads.serial_blas():
        outcome, rank = max(threads.run(work, windows), key=lambda result: result[1])
    note = f"The {stack.shape[1]:,} channels were denoised jointly. Principal components above the noise: {rank:,}."
    return replace(outcome, notes=[*outcome.notes, note])


def _denoise_item(stack: Array, noise: NoiseField, method: Method, quick: Method) -> tuple[Outcome, int]:
    rows = stack.reshape(stack.shape[1], -1)
    data, units, variances = _in_noise_units(rows, noise)
    planes = _Planes(stack.shape[2:], noise)
    features = _own_features(data, variances, planes, quick)
    shared = np.subtract(data, features, out=data)
    components = _Components.of(shared, variances, planes)
    residual, outcome = components.residual(shared, method, quick)
    residual += features
    # A feature of one channel is spread thinly over the components, and stands out again in what they leave.
    own = _with_features(residual.reshape(-1, *planes.space), planes.field(variances).level[:, 0])
    if own.size:
        careful = method if own.size <= components.rank else quick
        residual[own] -= planes.denoise(careful, residual[own], variances[own]).estimate
    residual *= units
    return replace(outcome, estimate=np.subtract(rows, residual, out=residual).reshape(stack.shape)), components.rank


def _in_noise_units(rows: Array, noise: NoiseField) -> tuple[Array, Array, Array]:
    """Each channel less its mean and over its typical noise; that noise; and the variance left at each place."""
    levels = np.broadcast_to(noise.level[0], (len(rows), *noise.level.shape[2:])).reshape(len(rows), -1).astype(float)
    units = levels.max(axis=1, keepdims=True)
    units *= np.sqrt(np.mean((levels / units) ** 2, axis=1, keepdims=True))
    with np.errstate(over="ignore"):
        data = np.divide(rows - rows[:, :1], units, dtype=np.result_type(rows, float))
    np.clip(data.view(float), -_LARGEST, _LARGEST, out=data.view(float))
    data -= data.mean(axis=1, keepdims=True)
    return data, units, (levels / units) ** 2


@dataclass(frozen=True)
class _Planes:
    """Hands rows to a method as the signals or images that they are."""

    space: Shape
    noise: NoiseField

    def field(self, variances: Array, together: int = 1) -> NoiseField:
        return replace(self.noise, level=np.sqrt(variances).reshape(-1, together, *self.noise.level.shape[2:]))

    def denoise(self, method: Method, rows: Array, variances: Array, together: int = 1) -> Outcome:
        outcome = method.apply(rows.reshape(-1, together, *self.space), self.field(variances, together))
        return replace(outcome, estimate=outcome.estimate.reshape(rows.shape))


@dataclass(frozen=True)
class _Components:
    """The principal axes that are searched, of which the first `rank` stand above the noise.

    `variances` is the noise of each component, `gains` undoes its swelling, and `scales` divides each channel first.
    """

    axes: Array
    rank: int
    variances: Array
    gains: Array
    scales: Array
    planes: _Planes

    @classmethod
    def of(cls, data: Array, variances: Array, planes: _Planes) -> "_Components":
        correlation = planes.noise.correlation
        scales = _noise_bounds(data) if correlation is None else np.ones((len(data), 1))
        # Correlated noise has fewer independent samples.
        ratio = len(data) / data.shape[1] * (1.0 if correlation is None else float(np.sum(correlation**2)))
        powers, axes = _clean_axes(data / scales, (1 + sqrt(ratio)) ** 2)
        signal, noisy, gains = spike(powers, ratio)
        rank = max(1, int(np.count_nonzero(signal)))
        count = len(powers) if len(planes.space) == 1 and len(data) <= _ALL_COMPONENTS else rank
        # The gains undo the swelling of a few among many, and where all are kept they would only mix the channels.
        gains = np.ones(count) if count == len(data) else np.where(signal > 0, gains, 1)
        spread = np.abs(axes[:, :count].T) ** 2 @ variances * noisy[:count, None]
        return cls(axes[:, :count], rank, spread, gains[:count, None], scales, planes)

    def residual(self, data: Array, method: Method, quick: Method) -> tuple[Array, Outcome]:
        """The data less its denoised components, and the outcome for the strongest."""
        rows, signals = (self.axes / self.scales).conj().T @ data, len(self.planes.space) == 1
        outcomes = []
        for start, stop in threads.spans(self.rank, self.rank if signals else _TOGETHER):
            together = 1 if signals else stop - start
            outcomes.append(self.planes.denoise(method, rows[start:stop], self.variances[start:stop], together))
            rows[start:stop] = outcomes[-1].estimate
        if len(rows) > self.rank:
            rows[self.rank :] = self.planes.denoise(quick, rows[self.rank :], self.variances[self.rank :]).estimate
        kept = (self.axes * self.scales) @ (self.gains * rows)
        return np.subtract(data, kept, out=kept), outcomes[0]


def _own_features(data: Array, variances: Array, planes: _Planes, method: Method) -> Array | float:
    """What a few channels hold that the others cannot predict. In the components it would leak into all of them."""
    if not 3 < len(data) <= min(_ALL_COMPONENTS, data.shape[1] // 8):
        return 0.0
    # Row i of the precision matrix, over its diagonal entry, gives channel i less its regression on the others.
    precision = np.linalg.pinv(data @ data.conj().T, hermitian=True)
    weights = precision / np.maximum(precision.diagonal().real, np.finfo(float).tiny)[:, None]
    unexplained, spread = weights @ data, np.maximum(np.abs(weights) ** 2 @ variances, variances)
    own = _with_features(unexplained.reshape(-1, *planes.space), planes.field(spread).level[:, 0])
    if not own.size:
        return 0.0
    from scipy.ndimage import uniform_filter

    features = np.zeros_like(data)
    features[own] = planes.denoise(method, unexplained[own], spread[own]).estimate
    # Where several channels are poorly predicted at once, the feature is shared.
    energies = (np.abs(features) ** 2 / spread).reshape(-1, *planes.space)
    energies = uniform_filter(energies, _NEARBY, axes=range(1, energies.ndim)).reshape(features.shape)
    alone: Array = features * (energies > np.maximum(_DOMINANT * energies.sum(axis=0), 1))
    return alone


def _clean_axes(data: Array, edge: float) -> tuple[Array, Array]:
    """Like `_principal_axes`, with an exact axis for each channel that has a component to itself.

    A fitted one would copy that channel's feature faintly into the others.
    """
    powers, axes = _principal_axes(data)
    leverages = np.sum(np.abs(axes[:, powers > edge]) ** 2, axis=1)  # each channel's share in the strong components
    lone = np.flatnonzero(leverages > 0.6 + np.median(leverages) / 2)
    if not lone.size:
        return powers, axes
    rest = data.copy()
    rest[lone] = 0
    powers, axes = _principal_axes(rest)
    strong, weak = np.count_nonzero(powers > edge), min(len(powers), len(data) - len(lone))
    basis = np.hstack([np.arange(len(data))[:, None] == lone, axes[:, :strong]])
    leading, turn = _principal_axes(basis.conj().T @ data)
    return np.append(leading, powers[strong:weak]), np.hstack([basis @ turn, axes[:, strong:weak]])


def _noise_bounds(data: Array) -> Array:
    """The most white noise that each row's roughness allows, up to 1. Stabilised counts have less if they are few."""
    steps = np.diff(data[:, : 1 << 16])
    roughness = np.sqrt(np.mean(np.abs(steps) ** 2, axis=1, keepdims=True) / (2 + 2 * np.iscomplexobj(data)))
    bounds: Array = np.clip(roughness * (1 + 2 / sqrt(steps.shape[1])), 0.05, 1)
    return bounds


def _principal_axes(data: Array) -> tuple[Array, Array]:
    """The variances of the principal components, strongest first, and their axes in columns."""
    tall = len(data) > data.shape[1]
    energies, vectors = np.linalg.eigh(data.conj().T @ data if tall else data @ data.conj().T)
    energies, vectors = np.maximum(energies[::-1], 1e-30), vectors[:, ::-1]
    if tall:
        edge = (sqrt(len(data)) + sqrt(data.shape[1])) ** 2
        count = max(1, np.count_nonzero(energies > edge))
        energies, vectors = energies[:count], data @ vectors[:, :count] / np.sqrt(energies[:count])
    return energies / data.shape[1] / (1 + np.iscomplexobj(data)), vectors


def _with_features(residual: Array, level: Array) -> Array:
    """The channels in which the sum over some box, of any dyadic size, is beyond what their noise could give."""
    sums, found = residual / level, np.zeros(len(residual), bool)
    threshold = sqrt(2 * log(2 * residual[0].size)) + 0.5
    while True:
        sizes = np.abs(sums).reshape(len(sums), -1)
        typical = sqrt(np.median(np.mean(sizes[:: 1 + len(sizes) // 64] ** 2, axis=1)))  # above 1 if correlated
        found |= sizes.max(axis=1) > threshold * max(1.0, typical)
        if max(sums.shape[1:]) < 4:
            return np.flatnonzero(found)
        for axis in (axis for axis in range(1, sums.ndim) if sums.shape[axis] > 1):
            lines = np.moveaxis(sums, axis, 0)
            sums = np.moveaxis((lines[:-1:2] + lines[1::2]) * sqrt(0.5), 0, axis)
