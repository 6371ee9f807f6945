"""Proportional hazards: the partial likelihood of Cox (1972), with the treatment of ties of Efron (1977)."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_survival
from shrinkwave.regression.designs.scatter import scatter
from shrinkwave.regression.losses.base import Loss
from shrinkwave.regression.losses.poisson import Poisson


class _RiskSets(NamedTuple):
    """The rows from the latest to the earliest, with each time's events after those that it censors.

    An event's risk set is then a running sum: the share `gone` of the sum before the first event that is tied with it,
    and the rest of the sum up to the last.
    """

    order: Array
    firsts: Array
    lasts: Array
    gone: Array


class Cox(Loss):
    """Each event costs `log Σ e^η − η`, summed over those still at risk. y has the columns time and event."""

    has_intercept = False
    scorings = ("deviance", "concordance")

    @classmethod
    def read(cls, y: ArrayLike, weights: Array) -> tuple[Array, None]:
        return checked_survival(y, len(weights)), None

    def _prepare(self) -> None:
        time, event = self.y.T
        self._pulls = self.weights * event
        order = np.lexsort((event, -time))
        order = order[self.weights[order] > 0]
        events = np.flatnonzero(event[order])
        ends = np.flatnonzero(np.diff(time[order[events]], append=-np.inf))
        ties = np.diff(ends, prepend=-1)
        blocks, lasts = np.repeat(np.arange(len(ends)), ties), events[ends]
        self._reach = np.repeat(lasts, np.diff(lasts, prepend=-1))  # the last row that shares each row's first risk set
        staying = ends[blocks] + 1 - np.arange(len(events))
        order, firsts = order[: len(self._reach)], lasts + 1 - ties
        self._sets = _RiskSets(order, firsts[blocks], lasts[blocks], 1 - staying / ties[blocks])
        self._shares = (np.bincount(blocks, self.weights[order[events]]) / ties)[blocks]
        self._least = float(self._shares @ np.log(self._shares * staying))
        self._ones, self._sorted_weights = np.ones((1, len(time))), self.weights[order]

    def obstacle(self) -> str:
        return "" if self._reach.size else "y holds no event: every row is censored"

    def strata(self) -> Array:
        return self.y[:, 1]

    def evaluate(self, link: Array) -> tuple[float, Array]:
        if not self._reach.size:
            return 0.0, np.zeros(link.shape)
        tops, hazards = self._hazards(link)
        totals, expected = self._risk_sums(self._ones, tops, hazards)[0], np.zeros(link.shape)
        _spread_events(self._shares / totals, self._sets, tops, hazards, np.zeros((2, len(tops))), expected[0])
        value = self._shares @ (np.log(totals) + tops[self._sets.lasts]) - np.vdot(self._pulls, link)
        return float(value) - self._least, self._pulls - expected

    def curvature(self, link: Array) -> Array:
        expected: Array = np.maximum(self._pulls - self.evaluate(link)[1], 0.0)
        return expected

    def hessian(self, link: Array, columns: Array, parts: list[slice], damping: float) -> Array:
        tops, hazards = self._hazards(link)
        roots = np.sqrt(self._shares) / self._risk_sums(self._ones, tops, hazards)[0]
        hessian = super().hessian(link, columns, parts, damping)
        hessian -= scatter(self._risk_sums(columns, tops, hazards).T, roots)
        return hessian

    def scored_rows(self, test: Array) -> Array:
        return np.arange(len(self.y))

    def held_out(self, links: Array, test: Array, train: Self) -> Array:
        """What the rows add to the training rows' deviance (Verweij and van Houwelingen, 1993)."""
        kept = np.where(train.weights > 0, self.weights, 0.0)
        joined = kept.copy()
        joined[test] = self.weights[test]
        pair, masses = [self.reweighted(joined), self.reweighted(kept)], [joined.sum(), -kept.sum()]
        values = np.array([[loss.evaluate(link + self.base_link)[0] for loss in pair] for link in links])
        deviances: Array = 2 * values @ masses / self.weights[test].sum()
        return deviances

    @staticmethod
    def mean(link: Array) -> Array:
        """The hazard, relative to that of a row of zeros."""
        return Poisson.mean(link)

    def _hazards(self, link: Array) -> tuple[Array, Array]:
        """The largest link in each row's first risk set, and the hazards in that unit, which cannot overflow."""
        ordered = link[0].take(self._sets.order)
        tops = np.maximum.accumulate(ordered).take(self._reach)
        return tops, self._sorted_weights * np.exp(ordered - tops)

    def _risk_sums(self, columns: Array, tops: Array, hazards: Array) -> Array:
        sums = np.empty((len(columns), len(self._shares)))
        _sum_risk_sets(columns, self._sets, tops, hazards, np.empty((2, len(tops))), sums)
        return sums


@kernel
def _sum_risk_sets(columns: Array, sets: _RiskSets, tops: Array, hazards: Array, work: Array, sums: Array) -> None:
    """Each column's sum, weighted by hazard, over each event's risk set."""
    (order, firsts, lasts, gone), before, after = sets, work[0], work[1]
    for j in range(len(columns)):
        total, top = 0.0, tops[0]
        for row in range(order.size):
            if tops[row] != top:
                total, top = total * math.exp(top - tops[row]), tops[row]
            before[row] = total
            after[row] = total = total + hazards[row] * columns[j, unsigned(order[row])]
        for event in range(gone.size):
            first, last = unsigned(firsts[event]), unsigned(lasts[event])
            sums[j, event] = gone[event] * before[first] + (1 - gone[event]) * after[last]


@kernel
def _spread_events(rates: Array, sets: _RiskSets, tops: Array, hazards: Array, work: Array, expected: Array) -> None:
    """The transpose of `_sum_risk_sets`: each row's hazard times the rates of the events whose risk sets hold it."""
    (order, firsts, lasts, gone), before, after, total, top = sets, work[0], work[1], 0.0, tops[-1]
    for event in range(gone.size):
        before[firsts[event]] += gone[event] * rates[event]
        after[lasts[event]] += (1 - gone[event]) * rates[event]
    for row in range(order.size - 1, -1, -1):
        if tops[row] != top:
            total, top = total * math.exp(tops[row] - top), tops[row]
        expected[order[row]] = hazards[row] * (total + after[row])
        total += after[row] + before[row]
