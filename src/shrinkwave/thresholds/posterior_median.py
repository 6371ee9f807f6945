"""The empirical-Bayes posterior median of Johnstone and Silverman (2004, 2005).

A coefficient is 0 with probability 1 − w, and otherwise Laplace with rate a. In unit noise, with

    A(x) = φ(x − a)/a        B(x) = (Φ(x − a) + exp(2ax) Φ(−x − a))/2,

the likelihood ratio of signal to none is B/A, and the posterior median is `(x − a + Φ⁻¹(1 − B − A(1 − w)/w))₊`.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shrinkwave._native.compile import jitable, kernel
from shrinkwave._ranges import between
from shrinkwave._types import Array
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import BandEstimator, Choice, Shrunk
from shrinkwave.thresholds.bins import index_of
from shrinkwave.thresholds.levels import Universal

_TOP = 16  # noise levels: from here on the median is x − a
_BINS = 16  # for each noise level, in the histogram that w is fitted to
_STEPS = 512  # for each noise level, in the tables: the median is then good to about 1e-4
_QUANTILES = 8192
_BISECTIONS = 24


@dataclass(frozen=True)
class PosteriorMedian(BandEstimator):
    """Fit each band's share of nonzeros by marginal likelihood, and take each coefficient's posterior median.

    That is a continuous thresholding rule, and its threshold is at most the band's universal one. A complex
    coefficient is treated as the real one that noise passes equally often, and keeps its phase.

    Parameters
    ----------
    rate
        The rate a of the Laplace prior, between 0 and 2, in inverse noise levels. Large coefficients lose `aσ`.
    """

    rate: float = 0.5

    adapts = True

    def __post_init__(self) -> None:
        between("rate", self.rate, 0, 2)

    def shrink(self, bands: NoisyBands, explain: bool) -> Shrunk:
        tables, values, sigma = _tabulate(float(self.rate), bands.parts), bands.values, bands.sigma.ravel()
        first, *rest = bands.sweep(lambda start, stop: _histograms(values, bands.bounds, sigma, start, stop))
        universal = [Universal().multiple(n) for n in bands.independent.ravel()]
        most = np.interp(universal, tables.equivalents, tables.odds).repeat(bands.sigma.shape[1])
        odds = _fit_odds(sum(rest, first), tables.excess, most)
        cuts = np.interp(odds, tables.odds, tables.magnitudes)
        slopes = np.zeros(values.size if explain else 0)
        constants = bands.bounds, sigma, odds, cuts, tables.terms, tables.quantiles, bands.parts
        bands.sweep(lambda start, stop: _take_medians(values, *constants, slopes, start, stop))
        return Shrunk(slopes if explain else None, Choice(bands.sigma * cuts.reshape(bands.sigma.shape)))

    def __str__(self) -> str:
        return "empirical-Bayes posterior median"


class _Tables(NamedTuple):
    magnitudes: Array
    equivalents: Array  # x: the magnitudes themselves, unless they are complex
    odds: Array  # the (1 − w)/w that puts the threshold at each magnitude
    terms: Array  # A, 1 − B, and x − a less the magnitude
    excess: Array  # the likelihood ratio less 1, at the histogram's bins
    quantiles: Array  # Φ⁻¹(s⁴) at even steps of s, which crowd where Φ⁻¹ is steep


@lru_cache(16)
def _tabulate(rate: float, parts: int) -> _Tables:
    from scipy.special import ndtr, ndtri, ndtri_exp

    magnitudes = np.arange(_TOP * _STEPS + 2) / _STEPS
    x = magnitudes if parts == 1 else -ndtri_exp(-(magnitudes**2) / 2.0 - np.log(2.0))
    a = np.exp(-((x - rate) ** 2) / 2.0) / (np.sqrt(2.0 * np.pi) * rate)
    b = (ndtr(x - rate) + np.exp(2.0 * rate * x) * ndtr(-x - rate)) / 2.0
    terms = np.column_stack([a, 1.0 - b, x - rate - magnitudes])
    quantiles = ndtri(np.clip(np.arange(_QUANTILES + 2) / _QUANTILES, 1e-5, 1.0 - 1e-5) ** 4)
    return _Tables(magnitudes, x, (ndtr(x - rate) - b) / a, terms, (b / a)[:: _STEPS // _BINS] - 1.0, quantiles)


@kernel
def _histograms(values: Array, bounds: Array, sigma: Array, start: int, stop: int) -> Array:
    """Each magnitude is shared between the two bins around it."""
    counts = np.zeros((sigma.size, _TOP * _BINS + 2))
    for segment in range(sigma.size):
        part, row = values[max(start, bounds[segment]) : min(stop, bounds[segment + 1])], counts[segment]
        scale = 1.0 / sigma[segment]
        for i in range(part.size):
            place = min(abs(part[i]) * scale, _TOP) * _BINS
            index = index_of(place, len(row) - 1)
            row[index] += 1.0 - (place - index)
            row[index + 1] += place - index
    return counts


@kernel
def _fit_odds(counts: Array, excess: Array, most: Array) -> Array:
    """Bisect on log w for the root of the likelihood's derivative, `Σ excess/(1 + w·excess)`."""
    odds = np.empty(most.size)
    for segment in range(most.size):
        low, high = 1.0 / (1.0 + most[segment]), 1.0
        for _ in range(_BISECTIONS):
            middle, derivative = np.sqrt(low * high), 0.0
            for index in range(excess.size):
                derivative += counts[segment, index] * excess[index] / (1.0 + middle * excess[index])
            low, high = (middle, high) if derivative > 0 else (low, middle)
        odds[segment] = 1.0 / high - 1.0
    return odds


@jitable
def _offset(magnitude: float, odds: float, terms: Array, quantiles: Array) -> tuple[float, float]:
    """The median less the magnitude, and that difference's slope."""
    place = min(magnitude, _TOP) * _STEPS
    row = index_of(place, len(terms) - 1)
    chance, shift = terms[row, 1] - odds * terms[row, 0], terms[row, 2]
    chance_rise, shift_rise = terms[row + 1, 1] - odds * terms[row + 1, 0] - chance, terms[row + 1, 2] - shift
    chance = max(chance + (place - row) * chance_rise, 1e-20)
    spot = np.sqrt(np.sqrt(chance)) * _QUANTILES
    index = index_of(spot, len(quantiles) - 1)
    rise = quantiles[index + 1] - quantiles[index]
    offset = shift + (place - row) * shift_rise + quantiles[index] + (spot - index) * rise
    return offset, _STEPS * (shift_rise + rise * spot * chance_rise / (4.0 * chance))


@kernel
def _take_medians(
    values: Array,
    bounds: Array,
    sigma: Array,
    odds: Array,
    cuts: Array,
    terms: Array,
    quantiles: Array,
    parts: int,
    slopes: Array,
    start: int,
    stop: int,
) -> None:
    for segment in range(sigma.size):
        scale = 1.0 / sigma[segment]
        for i in range(max(start, bounds[segment]), min(stop, bounds[segment + 1])):
            magnitude, factor = min(abs(values[i]) * scale, 1e100), 0.0
            if magnitude > cuts[segment]:
                offset, slope = _offset(magnitude, odds[segment], terms, quantiles)
                factor = max(1.0 + offset / magnitude, 0.0)
                if slopes.size:
                    slopes[i] = 1.0 + slope + (parts - 1) * factor
            values[i] *= factor
