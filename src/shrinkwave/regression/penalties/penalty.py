"""A whole model's penalty, for callers outside kernels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import reciprocal
from shrinkwave.regression.penalties.calculus import Compiled, change, measure


@dataclass(frozen=True)
class Penalty:
    """A rule, and a term for each coefficient. The elastic net adds `elastic · strength^(1/power)` to their ridges."""

    compiled: Compiled
    terms: Array
    bounded: bool
    elastic: Array | None
    power: float

    def at(self, strength: float) -> Self:
        """The penalty whose terms hold all of their ridge at this strength."""
        if self.elastic is None:
            return self
        terms = self.terms.copy()
        terms["ridge"] += self.elastic * strength ** (1 / self.power)
        return replace(self, terms=terms, elastic=None)

    def of(self, members: Array) -> Self:
        """The penalty on these coefficients alone."""
        elastic = None if self.elastic is None else self.elastic[members]
        return replace(self, terms=self.terms.take(members), elastic=elastic)

    def with_companions(self, members: Array) -> Array:
        """These coefficients with those that enter and leave with them, side by side."""
        return members

    def norms(self, values: Array) -> Array:
        """What the rule is applied to, up to its sign."""
        return values

    def pulls(self, gradients: Array) -> Array:
        """What presses each coefficient away from 0, from gradients along the last axis."""
        if not self.bounded:
            return gradients
        return np.where(np.where(gradients > 0, self.terms["high"], self.terms["low"]) != 0, gradients, 0.0)

    def clipped(self, coefs: Array) -> Array:
        """The nearest coefficients within the bounds."""
        return np.clip(coefs, self.terms["low"], self.terms["high"]) if self.bounded else coefs

    def is_free(self, coefs: Array) -> Array:
        """Whether each coefficient is neither 0 nor at a bound."""
        free: Array = (coefs != 0) & (coefs > self.terms["low"]) & (coefs < self.terms["high"])
        return free

    def optimality(self, strength: float, coefs: Array, gradient: Array) -> tuple[Array, Array]:
        """Each coefficient's KKT residual, and the second derivative of its penalty where it is not 0."""
        misses, bends = np.zeros(len(coefs)), np.zeros(len(coefs))
        _measure(coefs, gradient, self.terms, strength, self.compiled, misses, bends)
        return misses, bends

    def residual(self, strength: float, coefs: Array, gradient: Array) -> tuple[float, float]:
        """The worst KKT residual, and the worst as a share of the largest alpha."""
        work = np.empty(len(coefs)), np.empty(len(coefs))
        return _measure(coefs, gradient, self.terms, strength, self.compiled, *work)

    def change(self, strength: float, old: Array, new: Array) -> float:
        """What the whole penalty gains when the coefficients move."""
        return _total_change(old, new, self.terms, strength, self.compiled)


@dataclass(frozen=True)
class GroupPenalty(Penalty):
    """The same on the norms of groups (Yuan and Lin, 2006). `labels` numbers the groups, whose members share a term."""

    labels: Array

    def of(self, members: Array) -> Self:
        """The members must lie side by side."""
        labels = self.labels[members]
        return replace(super().of(members), labels=np.cumsum(np.diff(labels, prepend=labels[:1]) != 0))

    def with_companions(self, members: Array) -> Array:
        whole = np.flatnonzero(np.isin(self.labels, self.labels[members], kind="table"))
        return whole[np.argsort(self.labels[whole], kind="stable")]

    @cached_property
    def starts(self) -> Array:
        """Where each group begins among the sorted labels, and then their count."""
        return np.append(0, np.cumsum(np.bincount(self.labels)))

    @cached_property
    def alone(self) -> Array:
        """Whether each coefficient is a group by itself. It then keeps its sign, for the sake of its bounds."""
        alone: Array = np.diff(self.starts)[self.labels] == 1
        return alone

    def sums(self, values: Array) -> Array:
        """The sum over each coefficient's group."""
        return np.bincount(self.labels, values)[self.labels]

    def norms(self, values: Array) -> Array:
        return np.where(self.alone, values, np.sqrt(self.sums(values * values)))

    def pulls(self, gradients: Array) -> Array:
        rows = [self.norms(row) for row in np.atleast_2d(super().pulls(gradients))]
        return np.reshape(rows, gradients.shape)

    def radial(self, strength: float, coefs: Array, gradient: Array) -> tuple[Array, Array, Array, Array]:
        """The groups' unit directions, and along them the gradient, the KKT residual and the penalty's bend."""
        norms = self.norms(coefs)
        directions = coefs * reciprocal(norms)
        along = np.where(norms != 0, self.sums(directions * gradient), self.norms(gradient))
        return directions, along, *self.optimality(strength, norms, along)

    def residual(self, strength: float, coefs: Array, gradient: Array) -> tuple[float, float]:
        directions, along, misses, _ = self.radial(strength, coefs, gradient)
        across = self.sums(np.square(gradient - along * directions)) * (self.sums(abs(directions)) > 0)
        sizes = np.sqrt(misses * misses + across)
        return sizes.max(initial=0.0), (sizes * self.terms["unit"]).max(initial=0.0)

    def change(self, strength: float, old: Array, new: Array) -> float:
        once = self._leaders
        return super().change(strength, self.norms(old) * once, self.norms(new) * once)

    @cached_property
    def _leaders(self) -> Array:
        leaders = np.zeros(len(self.labels))
        leaders[np.unique(self.labels, return_index=True)[1]] = 1.0
        return leaders


@kernel
def _measure(
    coefs: Array, gradient: Array, terms: Array, strength: float, rule: Compiled, misses: Array, bends: Array
) -> tuple[float, float]:
    worst, share = measure(coefs, gradient, terms, strength, rule, misses, bends), 0.0
    for j in range(coefs.size):
        share = max(share, abs(misses[j]) * terms[j].unit)
    return worst, share


@kernel
def _total_change(old: Array, new: Array, terms: Array, strength: float, rule: Compiled) -> float:
    total = 0.0
    for j in range(old.size):
        if old[j] != new[j]:
            total += change(old[j], new[j], terms[j], strength, rule)
    return total
