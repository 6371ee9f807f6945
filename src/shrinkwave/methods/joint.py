"""Denoise related channels together: turn them to their principal axes, shrink each component, and turn back.

In units of each channel's noise the data is a matrix of low rank in white noise. How much of a principal component is
signal then follows from its variance (Baik, Ben Arous and Péché, 2005; Gavish and Donoho, 2017).
"""

from dataclasses import replace
from math import log, sqrt

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.methods.base import Method, Outcome
from shrinkwave.noise.field import NoiseField
from shrinkwave.shrinkers.singular_values import spike

_BUNDLE = 1024  # channels that are turned together, if there are more samples than this: the cost is cubic in it
_ALL_COMPONENTS = 64  # of up to this many signals, those at the level of the noise are searched too
_TOGETHER = 3  # components of an image that share their patch groups
_LARGEST = 1e13  # in standard deviations: no noise is left in the digits of larger values


def denoise_jointly(stack: Array, noise: NoiseField, method: Method, quick: Method) -> Outcome:
    """Denoise each item's strong components by `method`, and look for what they miss by the `quick` one."""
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
    channels, space = stack.shape[1], stack.shape[2:]
    levels = np.broadcast_to(noise.level[0], (channels, *noise.level.shape[2:])).reshape(channels, -1).astype(float)
    units = levels.max(axis=1, keepdims=True)
    units *= np.sqrt(np.mean((levels / units) ** 2, axis=1, keepdims=True))
    rows = stack.reshape(channels, -1)
    with np.errstate(over="ignore"):
        data = np.divide(rows - rows[:, :1], units, dtype=np.result_type(rows, float))
    np.clip(data.view(float), -_LARGEST, _LARGEST, out=data.view(float))
    data -= data.mean(axis=1, keepdims=True)
    variances = (levels / units) ** 2
    scales = _noise_bounds(data) if noise.correlation is None else np.ones((channels, 1))
    data /= scales

    def denoise(by: Method, planes: Array, variance: Array, together: int = 1) -> Outcome:
        count = len(planes) // together
        field = NoiseField(np.sqrt(variance).reshape(count, together, *noise.level.shape[2:]), noise.correlation)
        outcome = by.apply(planes.reshape(count, together, *space), field)
        return replace(outcome, estimate=outcome.estimate.reshape(planes.shape))

    memory = 1.0 if noise.correlation is None else float(np.sum(noise.correlation**2))
    powers, axes = _principal_axes(data)
    lone = _lone_channels(axes[:, spike(powers, channels * memory / data.shape[1])[0] > 0])
    if lone.any():
        powers, axes = _principal_axes(data * ~lone[:, None])
    signal, noisy, gains = spike(powers, np.count_nonzero(~lone) * memory / data.shape[1])
    rank = max(1, np.count_nonzero(signal))
    searched = len(powers) - lone.sum() if len(space) == 1 and channels <= min(_ALL_COMPONENTS, data.shape[1]) else rank
    axes = axes[:, :searched]
    components = axes.conj().T @ data
    spread = (np.abs(axes.T) ** 2 @ variances) * noisy[:searched, None]
    outcomes = []
    for start, stop in [(0, rank)] if len(space) == 1 else threads.spans(rank, _TOGETHER):
        part = slice(start, stop)
        outcomes.append(denoise(method, components[part], spread[part], 1 if len(space) == 1 else stop - start))
        components[part] = outcomes[-1].estimate * np.where(signal[part] > 0, gains[part], 1)[:, None]
    if searched > rank:
        components[rank:] = denoise(quick, components[rank:], spread[rank:]).estimate
    data -= axes @ components
    if lone.any():
        data[lone] -= np.linalg.lstsq(components[:rank].T, data[lone].T)[0].T @ components[:rank]
    data *= scales
    # A feature of one channel is spread thinly over the components, and stands out again in what they leave.
    own = _with_features(data.reshape(channels, *space), np.sqrt(variances).reshape(channels, *noise.level.shape[2:]))
    if own.size:
        data[own] -= denoise(method if own.size <= rank else quick, data[own], variances[own]).estimate
    data *= units
    return replace(outcomes[0], estimate=np.subtract(rows, data, out=data).reshape(stack.shape)), int(rank)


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


def _lone_channels(axes: Array) -> Array:
    """The channels that have a component to themselves. Its axis would copy it faintly into the noise of the others."""
    leverages = np.sum(np.abs(axes) ** 2, axis=1)
    lone: Array = leverages > 0.6 + np.median(leverages) / 2
    return lone & (len(axes) > 3)


def _with_features(residual: Array, level: Array) -> Array:
    """The channels in which the sum over some box, of any dyadic size, is beyond what their noise could give."""
    sums, found = residual / level, np.zeros(len(residual), bool)
    threshold = sqrt(2 * log(2 * residual[0].size)) + 0.5
    while True:
        sizes = np.abs(sums).reshape(len(sums), -1)
        found |= sizes.max(axis=1) > threshold * max(1.0, sqrt(np.mean(sizes[:: 1 + len(sizes) // 64] ** 2)))
        if max(sums.shape[1:]) < 4:
            return np.flatnonzero(found)
        for axis in (axis for axis in range(1, sums.ndim) if sums.shape[axis] > 1):
            lines = np.moveaxis(sums, axis, 0)
            sums = np.moveaxis((lines[:-1:2] + lines[1::2]) * sqrt(0.5), 0, axis)
