"""How much of a change in the tiles' variance belongs to the noise, and not to bursts, edges or texture.

No one sign settles it, so a small network weighs them. `tuning/unevenness.py` fits it.
"""

from typing import NamedTuple

import numpy as np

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


def belief(fit: Regression, change: Change) -> float:
    """The share of the change to keep. It moves continuously, and is mostly exactly 0 or 1."""
    odds = predict("unevenness", signs(fit, change))[0]
    return float(np.clip(odds / 2 + 1 / 2, 0, 1) * np.clip(2 * change.evidence / EVIDENCE - 1, 0, 1))


def signs(fit: Regression, change: Change) -> Array:
    """The network's features: the change's size and shape, and what the tiles that it makes loud and quiet are like."""
    survey, logs = fit.survey, fit.centred(change.logs)
    total = logs**2 @ fit.weights + 1e-12
    size = np.sqrt(total / fit.weights.sum())
    bands = np.log(survey.power) - (change.known - change.known.mean())[:, None]
    slopes = (logs * fit.weights) @ bands / total  # all 1 for noise
    rest, rows = fit.rest(change.known + logs), survey.rows
    bends = np.abs(np.diff(rows.reshape(survey.tiles.samples.shape), 2).reshape(len(rows), -1)) ** 2 + 1e-30
    spread = np.log(rows.var(1) + 1e-30) - survey.logs
    steps = np.log(np.gradient(survey.mean) ** 2 / np.exp(survey.logs) + 0.01)
    peaks = np.log(bends.max(1) / bends.mean(1))
    traits = np.array(
        [survey.weights / survey.weights.max(), rest, rest**2, rest > 2 * fit.scatter, spread, steps, peaks]
    )
    found = [
        [change.source == source for source in SOURCES],
        [survey.tiles.samples.ndim - 2, np.log(len(logs)), np.log(change.evidence), np.log(total), fit.scatter],
        [np.log(size), logs.max(), logs.min(), np.mean(logs > 0), change.known.std()],
        [np.log(np.abs(np.diff(logs)).sum() / (np.ptp(logs) + 1e-9) + 1e-3)],
        [
            (fit.centred(survey.mean) * fit.weights)
            @ logs
            / np.sqrt(total * fit.centred(survey.mean) ** 2 @ fit.weights + 1e-30)
        ],
        [slopes[0], slopes[-1], slopes.max(), slopes.min(), slopes[survey.fine].min(), slopes.std()],
    ]
    colours = []
    for group in (np.maximum(logs, 0) ** 2 + 1e-9, np.maximum(-logs, 0) + 1e-9):
        trusted = group * fit.weights
        for weights in (group / group.sum(), trusted / trusted.sum()):
            colour = weights @ bands + 1 / survey.dof
            colour -= survey.fine_mean(colour)
            colours.append(colour)
            found += [traits @ weights, [colour[0], colour[-1], np.log(colour.std() + 0.03), np.log(weights @ weights)]]
    found.append(np.log(np.std(np.subtract(colours[:2], colours[2:]), 1) + 0.03))
    features: Array = np.arcsinh(np.concatenate(found, dtype=float))
    return features
