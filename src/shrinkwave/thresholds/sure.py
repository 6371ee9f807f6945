"""The threshold, and the rule's shape, that minimise Stein's unbiased risk estimate.

Magnitudes are counted in narrow logarithmic bins, and a table holds each bin's SURE under each candidate. So the
cost is linear in the number of coefficients, whatever the rule.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._ranges import between
from shrinkwave._types import Array
from shrinkwave.rules import Rule
from shrinkwave.rules.elementwise import modulus
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import Choice, Selector
from shrinkwave.thresholds.bins import bin_edges, bin_of
from shrinkwave.thresholds.levels import Universal

_BINS = 322  # the last one starts at 64 noise levels
_EDGES = bin_edges(_BINS)
_HIGHEST = 7.0  # noise levels: the universal threshold of 4e10 samples
# Low thresholds differ little from their neighbours, so under half the noise level every fourth edge is enough.
_THRESHOLDS = np.concatenate([_EDGES[_EDGES < 0.5][::4], _EDGES[(_EDGES >= 0.5) & (_EDGES <= _HIGHEST)]])


@dataclass(frozen=True)
class Sure(Selector):
    """Minimise SURE, over thresholds up to the universal one and over the shapes that the rule leaves open.

    Parameters
    ----------
    caution
        Each candidate is charged this many of the standard errors that its SURE has under pure noise. That keeps a
        nearly empty band from being undersmoothed by chance. 0 is the plain minimum.
    per_band
        Whether each band has its own threshold, or all share one multiple of their noise.
    """

    caution: float = 1.5
    per_band: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        between("caution", self.caution, 0, closed=True)

    def check(self, rule: Rule) -> None:
        rule.require_continuous('threshold="sure"')

    def select(self, bands: NoisyBands, rule: Rule) -> Choice:
        first, *rest = bands.sweep(
            lambda start, stop: _count(bands.values, bands.bounds, bands.sigma.ravel(), start, stop)
        )
        counts = sum(rest, first).reshape(*bands.sigma.shape, _BINS)
        # Overlapping coefficients repeat each other, so their SURE is less certain than their number suggests.
        variance = np.broadcast_to(bands.sizes**2 / bands.independent, bands.sigma.shape)
        if not self.per_band:
            counts, variance = counts.sum(axis=0), variance.sum(axis=0)
        table = _tabulate(rule, bands.parts)
        allowed = int(np.searchsorted(table.threshold, Universal().magnitude(bands.samples, bands.parts), "right"))
        charges = self.caution * np.sqrt(variance).ravel()
        best = _minimise(counts.reshape(-1, _BINS), charges, table.excess, table.reach, table.spread, allowed)
        best = best.reshape(variance.shape)
        shape = table.shape[np.broadcast_to(best, bands.sigma.shape)] if rule.open_shapes else None
        return Choice(bands.sigma * table.threshold[best], shape)

    def __str__(self) -> str:
        return "SURE threshold"


class _Table(NamedTuple):
    """The candidates, by rising threshold."""

    threshold: Array
    shape: Array
    excess: Array  # by bin and candidate: SURE, less that of setting the coefficient to 0
    reach: Array  # by bin: the first candidate from which all set it to 0
    spread: Array  # SURE's standard deviation under pure noise


@lru_cache(16)
def _tabulate(rule: Rule, parts: int) -> _Table:
    rules = rule.candidates()
    at_edges = np.stack([each(_EDGES[:, None], _THRESHOLDS) for each in rules], axis=-1).reshape(len(_EDGES), -1)
    magnitude, value = (_EDGES[1:] + _EDGES[:-1])[:, None] / 2, (at_edges[1:] + at_edges[:-1]) / 2
    divergence = np.diff(at_edges, axis=0) / np.diff(_EDGES)[:, None] + (parts - 1) * value / magnitude
    excess = value * (value - 2 * magnitude) + 2 * divergence
    reach = excess.shape[1] - (excess[:, ::-1] != 0).argmax(axis=1)
    passing = np.exp(-(_EDGES**2) / 2) if parts == 2 else np.array([math.erfc(edge / 2**0.5) for edge in _EDGES])
    chance = -np.diff(passing)
    spread = np.sqrt(chance @ (excess - chance @ excess) ** 2)
    shapes = np.tile([each.shape for each in rules], len(_THRESHOLDS))
    return _Table(np.repeat(_THRESHOLDS, len(rules)), shapes, excess, reach, spread)


@kernel
def _count(values: Array, bounds: Array, sigma: Array, start: int, stop: int) -> Array:
    counts = np.zeros((sigma.size, _BINS), np.int64)
    for segment in range(sigma.size):
        part, row = values[max(start, bounds[segment]) : min(stop, bounds[segment + 1])], counts[segment]
        scale = 1.0 / sigma[segment]
        for i in range(part.size):
            row[bin_of(min(modulus(part[i]) * scale, 64.0), _BINS)] += 1
    return counts


@kernel
def _minimise(counts: Array, charges: Array, excess: Array, reach: Array, spread: Array, allowed: int) -> Array:
    best, score = np.zeros(len(counts), np.int64), np.empty(allowed)
    for segment in range(len(counts)):
        for candidate in range(allowed):
            score[candidate] = charges[segment] * spread[candidate]
        for index in range(_BINS):
            count, row = counts[segment, index], excess[index]
            for candidate in range(min(allowed, reach[index]) if count else 0):
                score[candidate] += count * row[candidate]
        least = score[0]
        for candidate in range(allowed):
            if score[candidate] <= least:  # of equals, the highest
                best[segment], least = candidate, score[candidate]
    return best
