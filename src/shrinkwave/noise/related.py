"""The noise of related signals. What the other channels predict is signal, however random it looks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.noise.channels import SharedNoise
from shrinkwave.noise.signal_spectrum import signal_spectrum
from shrinkwave.noise.spectra import Spectra

_GROUP = 32  # channels that predict each other
_SAMPLES = (8, 1 << 15)  # the fewest for each channel of a group, and the most in all
_RELATED = 0.8  # the share of its variance under which a typical channel is left, if the others predict it
_SHARED = 0.6  # a channel whose noise falls under this share is a combination of others, noise and all
_CHECKED = 256  # channels of very many that are searched first for combinations of others
_MANY_DERIVED = 1 / 3


def are_related(stack: Array) -> bool:
    """Whether a stack holds several signals that largely predict each other."""
    if stack.ndim > 3 or len(stack) > 1 or stack.shape[1] <= 4:
        return False
    rows = _complete(stack[0, :_GROUP])
    return rows.shape[1] >= _SAMPLES[0] * len(rows) and bool(np.median(_unexplained(rows)[0].var(axis=1)) < _RELATED)


def related_noise(stack: Array, measure: Callable[[Array, bool], Spectra]) -> tuple[SharedNoise | None, Spectra]:
    """The noise that `measure(stack, white)` finds in each channel's residual from its regression on the others.

    Where many channels are made from others, as an ECG's limb leads are, their noise is predicted too. Then it is
    shared, and is measured along the principal axes of the channels' steps.
    """
    rows, groups = _complete(stack[0]), [slice(*span) for span in threads.spans(stack.shape[1], _GROUP)]
    if rows.shape[1] < _SAMPLES[0] * min(len(rows), _GROUP):
        return None, measure(stack, False)
    residuals, weights, units = zip(*(_unexplained(rows[group]) for group in groups), strict=True)
    found = measure(np.vstack(residuals)[None], False)
    # A residual also holds some of the noise of the channels that predict it: r² = Σ w²σ². With r in place of σ
    # that sum gives `mixed`, which is too large by about the same factor as r², and so σ² = r⁴ / mixed.
    mixed = np.concatenate([np.abs(w) ** 2 @ found.sigma[0, at] ** 2 for w, at in zip(weights, groups, strict=True)])
    sigma = found.sigma[0] ** 2 / np.sqrt(np.maximum(mixed, 1e-300)) * np.concatenate(units)
    some = np.s_[:: 1 + len(sigma) // _CHECKED]
    alone = measure(stack[:, some], True).sigma[0]
    if len(alone) < len(sigma):
        if (sigma[some] >= _SHARED * alone).all():
            return None, replace(found, sigma=sigma[None])
        alone = measure(stack, True).sigma[0]
    ratios = np.divide(sigma, alone, out=np.ones(len(sigma)), where=alone > 0)
    typical = float(np.quantile(ratios, 0.75))
    derived = ratios < _SHARED * typical
    if typical < _SHARED:
        return None, measure(stack, False)
    if derived.mean() > _MANY_DERIVED and len(groups) == 1 and alone.all() and not np.iscomplexobj(stack):
        steps = np.diff(rows) / alone[:, None]
        shared = SharedNoise(np.linalg.eigh(steps @ steps.T).eigenvectors.T[::-1] * (alone.min() / alone))
        on_axes = signal_spectrum(shared.stabilise(rows[None])[0], pooled=False)
        return shared, replace(on_axes, sigma=on_axes.sigma[None])
    return None, Spectra(np.where(derived, typical * alone, sigma)[None], found.correlation, found.doubt)


def _complete(rows: Array) -> Array:
    """Some of the samples at which no channel is blank."""
    rows = rows[:, max(0, (rows.shape[1] - _SAMPLES[1]) // 2) :][:, : _SAMPLES[1]]
    return rows[:, ~np.isnan(rows).any(axis=0)]


def _unexplained(rows: Array) -> tuple[Array, Array, Array]:
    """Each row less its regression on the others, the weights that give that, and the row's deviation, its unit."""
    centred = rows.astype(np.result_type(rows, float)) - rows[:, :1]
    peaks = np.maximum(np.abs(centred).max(axis=1, keepdims=True), np.finfo(float).tiny)
    centred = centred / peaks - (centred / peaks).mean(axis=1, keepdims=True)
    deviations = np.maximum(centred.std(axis=1, keepdims=True), 1e-30)
    centred /= deviations
    precision = np.linalg.inv(centred @ centred.conj().T / rows.shape[1] + 1e-12 * np.eye(len(rows)))
    weights = precision / precision.diagonal().real[:, None]
    freedom = np.sqrt(rows.shape[1] / (rows.shape[1] - len(rows)))
    return freedom * weights @ centred, weights, (peaks * deviations)[:, 0]
