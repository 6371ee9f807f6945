"""Apply a method to those channels of a stack that have noise."""

from dataclasses import replace

import numpy as np

from shrinkwave._types import Array
from shrinkwave.methods.automatic import takes_own_spectra
from shrinkwave.methods.base import Method, Outcome, SureCaveat, join_outcomes
from shrinkwave.noise import NoiseField


def apply_where_noisy(method: Method, stack: Array, noise: NoiseField, explain: bool) -> Outcome:
    """Denoise a finite stack, but for its constant channels and wherever the level is 0."""
    level = noise.level * varying_channels(stack) if stack.shape[1] > 1 else noise.level
    if np.count_nonzero(level) == level.size:
        return _apply(method, stack, noise, explain)
    outcome = Outcome(stack.copy(), "None: the data has no noise to remove")
    noisy = np.broadcast_to(level, stack.shape[:2] + level.shape[2:]) > 0
    channels = np.flatnonzero(noisy.any(axis=(0, *range(2, stack.ndim))))
    if not channels.size:
        return outcome
    level = np.where(noisy, level, level[level > 0].min())[:, channels]
    correlation = noise.correlation
    if correlation is not None and noise.by_channel:
        correlation = correlation[channels] if channels.size > 1 else correlation[channels[0]]
    part = _apply(method, stack.take(channels, axis=1), NoiseField(level, correlation), explain)
    outcome.estimate[:, channels] = np.where(noisy[:, channels], part.estimate, stack[:, channels])
    return replace(part, estimate=outcome.estimate).without_sure(SureCaveat.NOT_GAUSSIAN)


def varying_channels(stack: Array) -> Array:
    """Whether each channel holds more than one value, shaped to broadcast against the stack."""
    rows = stack.reshape(*stack.shape[:2], -1)
    # A few samples settle it for nearly every channel.
    varies = (rows[..., :: 1 + rows.shape[2] // 16] != rows[..., :1]).any(axis=(0, 2))
    for channel in np.flatnonzero(~varies):
        varies[channel] = (rows[:, channel] != rows[:, channel, :1]).any()
    shaped: Array = varies.reshape(1, -1, *(1,) * (stack.ndim - 2))
    return shaped


def _apply(method: Method, stack: Array, noise: NoiseField, explain: bool) -> Outcome:
    if not noise.by_channel or takes_own_spectra(method, stack):
        return method.apply(stack, noise, explain)
    windows = [np.s_[:, channel : channel + 1] for channel in range(stack.shape[1])]
    return join_outcomes([method.apply(np.ascontiguousarray(stack[at]), noise[at], explain) for at in windows], axis=1)
