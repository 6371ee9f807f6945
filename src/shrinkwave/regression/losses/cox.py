"""Proportional hazards: the partial likelihood of Cox (1972), with the treatment of ties of Efron (1977)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_survival
from shrinkwave.regression.losses.base import Loss
from shrinkwave.regression.losses.poisson import Poisson


class Cox(Loss):
    """Each event costs `log Σ e^η − η`, summed over those still at risk. y has the columns time and event.

    Rows are taken from the latest to the earliest, in blocks that each end with the events of one time, so that a risk
    set is a running sum. Each block's sums are in multiples of the largest hazard so far, and cannot overflow.
    """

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
        lasts = np.flatnonzero(np.diff(time[order[events]], append=-np.inf))
        self._ends, self._ties = events[lasts] + 1, np.diff(lasts, prepend=-1)
        self._sizes = np.diff(self._ends, prepend=0)
        self._order = order[: self._sizes.sum()]
        self._blocks = np.repeat(np.arange(len(lasts)), self._ties)
        self._shares = (np.bincount(self._blocks, self.weights[order[events]]) / self._ties)[self._blocks]
        self._least = float(self._shares @ np.log(self._shares * (lasts[self._blocks] + 1 - np.arange(len(events)))))
        self._ones, self._sorted_weights = np.ones((1, len(time))), self.weights[self._order]

    def obstacle(self) -> str:
        return "" if self._ends.size else "y holds no event: every row is censored"

    def strata(self) -> Array:
        return self.y[:, 1]

    def evaluate(self, link: Array) -> tuple[float, Array]:
        if not self._ends.size:
            return 0.0, np.zeros(link.shape)
        tops, hazards, decays = self._hazards(link)
        totals = self._risk_sums(self._ones, hazards, decays)[0]
        expected = np.zeros(link.shape)
        _spread_events(self._shares / totals, self._order, hazards, decays, self._ends, self._ties, expected[0])
        value = self._shares @ (np.log(totals) + tops[self._blocks]) - np.vdot(self._pulls, link)
        return float(value) - self._least, self._pulls - expected

    def curvature(self, link: Array) -> Array:
        expected: Array = np.maximum(self._pulls - self.evaluate(link)[1], 0.0)
        return expected

    def hessian(self, link: Array, columns: Array, parts: list[slice], damping: float) -> Array:
        hazards, decays = self._hazards(link)[1:]
        means = self._risk_sums(columns, hazards, decays)
        means *= np.sqrt(self._shares) / self._risk_sums(self._ones, hazards, decays)
        hessian: Array = super().hessian(link, columns, parts, damping) - means @ means.T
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

    def _hazards(self, link: Array) -> tuple[Array, Array, Array]:
        """Each block's largest link so far, the rows' hazards in that unit, and the factor from the unit before."""
        ordered = link[0, self._order]
        tops = np.maximum.accumulate(ordered)[self._ends - 1]
        hazards = self._sorted_weights * np.exp(ordered - np.repeat(tops, self._sizes))
        return tops, hazards, np.exp(-np.diff(tops, prepend=tops[0]))

    def _risk_sums(self, columns: Array, hazards: Array, decays: Array) -> Array:
        sums = np.empty((len(columns), len(self._shares)))
        _sum_risk_sets(columns, self._order, hazards, decays, self._ends, self._ties, sums)
        return sums


@kernel
def _sum_risk_sets(
    columns: Array, order: Array, hazards: Array, decays: Array, ends: Array, ties: Array, sums: Array
) -> None:
    """Each column's sum, weighted by hazard, over each event's risk set. Tied events leave it a fraction at a time."""
    for j in range(len(columns)):
        total, row, event = 0.0, 0, 0
        for block in range(ends.size):
            total, tied = total * decays[block], 0.0
            while row < ends[block]:
                if row < ends[block] - ties[block]:
                    total += hazards[row] * columns[j, order[row]]
                else:
                    tied += hazards[row] * columns[j, order[row]]
                row += 1
            for gone in range(ties[block]):
                sums[j, event] = total + tied * (1.0 - gone / ties[block])
                event += 1
            total += tied


@kernel
def _spread_events(
    rates: Array, order: Array, hazards: Array, decays: Array, ends: Array, ties: Array, expected: Array
) -> None:
    """The transpose of `_sum_risk_sets`: each row's hazard times the rates of the events whose risk sets hold it."""
    total, event = 0.0, rates.size
    for block in range(ends.size - 1, -1, -1):
        event -= ties[block]
        tied = total
        for gone in range(ties[block]):
            total += rates[event + gone]
            tied += rates[event + gone] * (1.0 - gone / ties[block])
        for row in range(ends[block - 1] if block else 0, ends[block]):
            expected[order[row]] = hazards[row] * (total if row < ends[block] - ties[block] else tied)
        total *= decays[block]
