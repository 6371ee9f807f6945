"""Smooth regression of the tiles' log variances. Evidence is in twice the logarithm of a likelihood ratio."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.survey import Survey, middle

EVIDENCE = 10.0  # "very strong" on the scale of Kass and Raftery (1995)

_HARMLESS = 0.07  # a change in the log variance of this root mean square is never more than that evidence
_OUTLYING = 2.5  # in standard deviations (Rousseeuw and Leroy, 1987)


class Regression:
    """The tiles' weights: less for outliers, and for scatter beyond a chi-square's, as in quasi-likelihood."""

    def __init__(self, survey: Survey) -> None:
        logs = survey.centred(survey.logs, survey.weights)
        strays = np.abs([_off_median(logs, order) for order in (np.arange(len(logs)), np.argsort(survey.mean))])
        chance, pure = 1 / math.sqrt(survey.weights.max()), survey.weights >= middle(survey.weights)
        self.survey, self.scatter = survey, max(min(middle(each[pure]) for each in strays) / 0.6745, chance)
        outlying = strays.min(0) / (_OUTLYING * self.scatter)
        self.weights = survey.weights * (chance / self.scatter) ** 2 / (1 + outlying**8) + 1e-12
        self.discount = _discount(self.weights)

    def centred(self, values: Array) -> Array:
        """Values, with tiles along the last axis, less their plane's mean. Each plane has its own level."""
        return self.survey.centred(values, self.weights)

    def rest(self, logs: Array) -> Array:
        """What these log variances leave unexplained."""
        return self.centred(self.survey.logs - logs)

    def avoid_texture(self, logs: Array) -> None:
        """Weigh down the tiles whose coarse bands stand further above these log variances than the smoothest tiles'."""
        survey = self.survey
        excess = self.centred(np.log(survey.power @ (survey.dof * ~survey.fine)) - logs)
        self.weights = self.weights / (1 + (2 * np.maximum(excess - np.quantile(excess, 0.15), 0)) ** 4)


class Smoother:
    """Regression on cosines under a Brownian prior, whose strength maximises the marginal likelihood.

    `places` (tiles, axes) run from 0 to 1, and `counts` are the cosines along each axis. `order=2` is smoother.
    """

    def __init__(self, fit: Regression, places: Array, counts: Shape, order: int = 1) -> None:
        waves = np.linalg.norm(np.indices(counts).reshape(len(counts), -1), axis=0)
        decay = order + (sum(count > 1 for count in counts) - 1) / 2
        self.counts, self.prior = counts, np.r_[0, waves[1:] ** -decay]
        self.design = self._cosines(places).T
        centred = fit.centred(self.design)
        weighted = centred * fit.weights
        powers, self.axes = np.linalg.eigh(weighted @ centred.T)
        self.scores = weighted.T
        strengths = np.geomspace(1e-4, 30, 40)[:, None]
        self.gains = strengths / (1 + strengths * powers.clip(0))
        self.occam = np.log1p(strengths * powers.clip(0)).sum(1)

    def evidence(self, values: Array) -> Array:
        """The Bayes factor against a constant, for centred values with tiles along the last axis."""
        evidence: Array = ((values @ self.scores @ self.axes) ** 2 @ self.gains.T - self.occam).max(-1)
        return evidence

    def fit(self, values: Array) -> tuple[Array, Callable[[Shape], Array], float]:
        """The posterior mean at the tiles, the same on a grid of any shape, and the penalty for its freedom."""
        scores = values @ self.scores @ self.axes
        best = np.argmax(scores**2 @ self.gains.T - self.occam)
        amounts = self.axes @ (scores * self.gains[best])

        def on_grid(cells: Shape) -> Array:
            grid: Array = (amounts * self.prior).reshape(self.counts)
            for length, count in zip(cells, self.counts, strict=True):
                grid = np.tensordot(grid, _line((np.arange(length) + 0.5) / length, count), (0, 1))
            return grid

        return amounts @ self.design, on_grid, float(self.occam[best])

    def _cosines(self, places: Array) -> Array:
        lines = [_line(place, count) for place, count in zip(places.T, self.counts, strict=True)]
        cosines: Array = reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(places), -1), lines) * self.prior
        return cosines


def looks_even(survey: Survey) -> bool:
    """A quick analysis of variance, by place and by brightness, that spares most data the regression."""
    weights, place = survey.weights, survey.tiles.place
    reach, least = _OUTLYING / math.sqrt(weights.max()), EVIDENCE / _discount(weights)
    weighted = weights * survey.centred(survey.centred(survey.logs, weights).clip(-reach, reach), weights)
    side = max(round(min(len(weights) / 8, 64) ** (1 / place.shape[1])), 2)
    by_place = (place * side).astype(np.intp) @ side ** np.arange(place.shape[1])
    above = survey.mean - survey.mean.min()
    for cells in (by_place, np.sqrt(above * (63 / (above.max() + 1e-300))).astype(np.intp)):
        totals = np.bincount(cells, weights)
        if np.sum(np.bincount(cells, weighted) ** 2 / (totals + 1e-9)) - np.count_nonzero(totals) > least:
            return False
    return True


def _line(places: Array, count: int) -> Array:
    return np.cos(np.outer(np.pi * places, range(count)).astype(np.float32))


def _discount(weights: Array) -> float:
    """The factor on evidence by which, in much data, a harmless change does not count."""
    return min(1.0, EVIDENCE / _HARMLESS**2 / float(weights.sum()))


def _off_median(values: Array, order: Array) -> Array:
    """How far each value lies from the median of the six nearest in some order."""
    padded = np.pad(values[order], 3, mode="reflect")
    near = np.sort([padded[shift : shift + len(values)] for shift in (0, 1, 2, 4, 5, 6)], 0)
    off = np.empty_like(values)
    off[order] = values[order] - (near[2] + near[3]) / 2
    return off
