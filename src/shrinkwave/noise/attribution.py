"""How much of a change in the tiles' variance belongs to the noise, and not to bursts, edges or texture.

No one statistic settles it, so a small network weighs them. `tuning/unevenness.py` fits it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.noise.network import predict
from shrinkwave.noise.smoothing import EVIDENCE, Regression

SOURCES = ("poisson", "speckle", "signal-dependent", "varying")


class Change(NamedTuple):
    """A change in each tile's log variance, on top of what is `known`, with the kind of noise that would cause it."""

    source: str
    logs: Array
    known: Array
    evidence: float


def share_of_noise(fit: Regression, change: Change) -> float:
    """The share of the change to keep. It moves continuously, and is mostly exactly 0 or 1."""
    odds = predict("unevenness", features(fit, change))[0]
    needed = EVIDENCE * (2 if change.source == "signal-dependent" else 1)  # a curve has no formula to report
    return float(np.clip(odds / 2 + 1 / 2, 0, 1) * np.clip(2 * change.evidence / needed - 1, 0, 1))


def features(fit: Regression, change: Change) -> Array:
    """The network's features: the change's size and shape, and what the tiles that it makes loud and quiet are like."""
    survey, logs = fit.survey, fit.centred(change.logs)
    total, brightness = logs**2 @ fit.weights + 1e-12, fit.centred(survey.mean)
    bands = np.log(survey.power) - (change.known - change.known.mean())[:, None]
    slopes = (logs * fit.weights) @ bands / total  # all 1 for noise
    roughness = np.abs(np.diff(logs)).sum() / (np.ptp(logs) + 1e-9)
    follows_brightness = (brightness * fit.weights) @ logs / np.sqrt(total * brightness**2 @ fit.weights + 1e-30)
    found: list[ArrayLike] = [
        # The kind of change, and its size.
        [change.source == source for source in SOURCES],
        np.log([len(logs), change.evidence, total, total / fit.weights.sum(), roughness + 1e-3]),
        # The data, and the change's shape.
        [survey.tiles.samples.ndim - 2, fit.scatter, change.known.std(), follows_brightness],
        [logs.max(), logs.min(), np.mean(logs > 0)],
        # Whether every band and every quantile of the tiles follows it, as they do if it is noise.
        [slopes[0], slopes[-1], slopes.max(), slopes.min(), slopes[survey.fine].min(), slopes.std()],
        _rises(logs, fit.rest(change.known)),
        _rises(logs, fit.centred(bands[:, -1])),
    ]
    # The marks of signal and the spectrum of the loud tiles and of the quiet ones, with and without their weights.
    traits, colours = _traits(fit, fit.rest(change.known + logs)), []
    for group in (np.maximum(logs, 0) ** 2 + 1e-9, np.maximum(-logs, 0) + 1e-9):
        trusted = group * fit.weights
        for weights in (group / group.sum(), trusted / trusted.sum()):
            colour = weights @ bands + 1 / survey.dof
            colour -= survey.fine_mean(colour)
            colours.append(colour)
            found += [traits @ weights, [colour[0], colour[-1], np.log(colour.std() + 0.03), np.log(weights @ weights)]]
    found.append(np.log(np.std(np.subtract(colours[:2], colours[2:]), 1) + 0.03))
    return np.asarray(np.arcsinh(np.hstack(found)))


def _rises(logs: Array, observed: Array) -> Array:
    """How much of the change some quantiles of the tiles follow. Noise is a floor, so it lifts even the quietest."""
    order = np.argsort(logs)
    count = max(len(order) // 5, 3)
    quiet, loud = order[:count], order[-count:]
    ranks = (count * np.array([0.03, 0.2, 0.5, 0.9])).astype(int)
    change = np.mean(logs[loud] - logs[quiet]) + 0.05
    rises: Array = (np.sort(observed[loud]) - np.sort(observed[quiet]))[ranks] / change
    return rises.clip(-1, 3)


def _traits(fit: Regression, rest: Array) -> Array:
    """What marks signal in each tile, as (traits, tiles). `rest` is what the change leaves of its log variance."""
    survey = fit.survey
    bends = np.abs(np.diff(survey.rows.reshape(survey.tiles.samples.shape), 2).reshape(len(rest), -1)) ** 2 + 1e-30
    tilt = fit.centred(np.log(survey.power[:, 0] / survey.power[:, -1]))
    return np.array(
        [
            survey.weights / survey.weights.max(),
            *(rest, rest**2, rest > 2 * fit.scatter, np.minimum(rest, 0) ** 2, rest * np.roll(rest, 1)),
            *(tilt**2, tilt * rest),
            np.log(survey.rows.var(1) + 1e-30) - survey.logs,
            np.log(np.gradient(survey.mean) ** 2 / np.exp(survey.logs) + 0.01),
            np.log(bends.max(1) / bends.mean(1)),
            np.log(bends.mean(1) / np.sqrt(bends).mean(1) ** 2),
        ]
    )
