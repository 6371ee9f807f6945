"""A penalised regression, restated on standardised columns and solved along its path."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.penalties import TERM, GroupPenalty, Penalty
from shrinkwave.regression.penalties.calculus import compiled
from shrinkwave.regression.penalties.groups import find_groups
from shrinkwave.regression.settings import Settings
from shrinkwave.regression.solvers import Fits, Task, follow

# A strength is a penalty's share of the one at the largest alpha. These bounds keep every product finite, and
# keep a column that is left out from entering even at the least strength, which stands in for 0.
_LEFT_OUT, _HEAVIEST, _LEAST_STRENGTH = 1e150, 1e120, 1e-140
_EXTREME = 1e50  # a size at which any bounded penalty is flat, and whose square is safe
_ROUNDING = 1e-13  # a standardised gradient below this is 0
_FINEST = 1e-11  # a gradient that ends a solve whose minimum may lie at infinity, as it does for separable classes
_RESOLVABLE = 1e-6  # of the largest gradient: heavy weights can make the largest alpha too small to measure by
_MARGIN = 0.9  # of the tolerance, so that a residual that is worked out another way is within it too
_OF_LEVEL = 1e-3  # the tolerance as a share of the penalty's own slope, where that is the stricter one
_TALL_RATIO, _WIDE_RATIO = 1e-3, 1e-2  # the default grid's end: a wide model interpolates soon after it
_RIDGE_REACH = 100.0  # a ridge path starts where the penalty's curvature is this many times the loss's
_RUNGS = 100  # alphas on the default grid, which are also the way down to any other alpha of a concave penalty
_WIDEST_GAP = 0.8  # between strengths: a wider gap is bridged, so that each solve starts near its solution
_CONVEX_GAP = 0.6  # where the way down does not decide which minimum is reached


class Solution(NamedTuple):
    """Standardised coefficients at each alpha that was reached, and the worst KKT residual if a solve fell short."""

    alphas: Array
    fits: Fits
    shortfall: float


class Problem:
    """A datafit and a penalty. `pilot` holds the standardised coefficients that weight the adaptive LASSO."""

    def __init__(self, datafit: Datafit, settings: Settings, pilot: Array | None = None) -> None:
        design, loss = datafit.design, datafit.loss
        self.design, self.settings, self.pilot, self.power = design, settings, pilot, 1.0 + settings.pilot_power
        eligible, labels = settings.eligible(design), settings.group_labels(design.p)
        self.groups = groups = None if labels is None else find_groups(design, labels, eligible, settings.standardize)
        self.datafit = datafit = datafit if groups is None else Datafit(design, loss, groups.basis)
        self.eligible = datafit.spread(eligible, True)
        units = np.ones(design.p) if settings.standardize else np.where(design.scale > 0, design.scale, 1.0)
        units = units if groups is None else groups.units
        squeeze = datafit.spread(np.clip(units, 1 / _EXTREME, _EXTREME) ** -2.0, 1.0) / loss.unit
        weights, units = datafit.spread(settings.column_weights(design.p), 0.0), datafit.spread(units, units.max())
        self.penalty = self._shaped(squeeze)
        rates = self._rates(weights, units)
        penalised, terms = (rates > 0) & (rates < np.inf), self.penalty.terms
        self._start = self._fit_unpenalised(rates == 0, datafit.null_model())
        gradient = abs(self.penalty.pulls(datafit.gradient(self._start))) * penalised
        unresolved = _ROUNDING if datafit.is_least_squares else 100 * _FINEST
        gradient[gradient < max(design.doubt(self._start), unresolved)] = 0.0
        top = self._weigh(rates, gradient, units)
        terms["unit"] = units * self.eligible / max(top, _RESOLVABLE * (gradient * units).max())
        self._typical = float(np.median(terms["weight"][penalised])) if penalised.any() else 1.0
        self._scale = 1 / max(1 / max(gradient.max(), _ROUNDING), terms["unit"].max())
        self.alpha_max = top * loss.scale * loss.unit ** (1 / self.power)
        if settings.l1_ratio < 1:
            self._mix_in_ridge(np.where(self.eligible, weights, 0.0) * squeeze, penalised)
        if not np.finfo(float).tiny < self.alpha_max < np.inf:
            raise ValueError("The largest alpha is beyond double precision. Change the units of X, y or the weights.")

    def grid(self) -> Array:
        """The default alphas."""
        ratio = self.settings.alpha_min_ratio or self._default_ratio
        alphas: Array = self.alpha_max * ratio ** np.linspace(0, 1, int(self.settings.n_alphas))
        return alphas

    def strengths(self, alphas: Array) -> Array:
        """The solvers' measure of these alphas."""
        largest = self.alpha_max if self.settings.l1_ratio else self.alpha_max * _EXTREME ** (1 / self.power)
        strengths: Array = np.maximum((np.minimum(alphas, largest) / self.alpha_max) ** self.power, _LEAST_STRENGTH)
        return strengths

    def solve(self, alphas: Array, largest_model: float = np.inf, hold: bool = False) -> Solution:
        """Follow the path down through these alphas, until the model saturates or its size passes `largest_model`.

        Alphas beyond the end get the last fit if `hold`. Otherwise they are left out, and if that leaves none, the
        last fit is given under its own alpha.
        """
        wanted = self.strengths(alphas)
        task, parts = self._task(self._bridged(np.unique(wanted))[::-1].copy()), []
        for part in follow(task):
            parts.append(part)
            if largest_model < np.inf and self._size(part) > largest_model:
                break
        found, count = Fits.joined(parts), sum(len(part.coefs) for part in parts)
        del parts
        stalled = (found.iterations >= task.max_iter) & (task.strengths[:count] * self._typical > 1e-9)
        short = stalled & (found.residuals > task.tolerances[:count] * self.penalty.terms["unit"].max())
        shortfall = found.residuals[short | (found.residuals > self.settings.tol)].max(initial=0.0)
        rows = np.searchsorted(-task.strengths, -wanted)
        if self.settings.relax:
            found = self._relaxed(found, np.minimum(rows, count - 1))
            count = len(found.coefs)
            shortfall = max(shortfall, found.residuals[found.residuals > self.settings.tol].max(initial=0.0))
        found = found._replace(saturated=found.saturated and rows.max() >= count)
        if not hold:
            alphas, rows = alphas[rows < count], rows[rows < count]
        if not rows.size:
            alphas, rows = self.alpha_max * task.strengths[count - 1 : count] ** (1 / self.power), np.array([count])
        found = found.rows(slice(None) if np.array_equal(rows, np.arange(count)) else np.minimum(rows, count - 1))
        return Solution(alphas, found, float(shortfall))

    def entries(self, fits: Fits) -> tuple[Array, Array]:
        """The column behind each penalised member of the fits, and the sizes of its coefficients."""
        penalised = (self.penalty.terms["weight"][fits.members] > 0) & fits.coefs.any(axis=0)
        return fits.members[penalised] % self.datafit.width, abs(fits.coefs[:, penalised])

    def _size(self, fits: Fits) -> int:
        """The number of penalised groups, or else columns, in the last of the fits."""
        columns = self.entries(fits.rows(slice(-1, None)))[0]
        return len(np.unique(columns if self.groups is None else self.groups.labels[columns]))

    @cached_property
    def _is_tall(self) -> bool:
        return self.design.n > self.design.p and self.datafit.distinct_rows > self.design.p

    @property
    def _default_ratio(self) -> float:
        return (_TALL_RATIO if self._is_tall else _WIDE_RATIO) ** (1 if self.settings.l1_ratio else 2)

    def _shaped(self, squeeze: Array) -> Penalty:
        """The penalty with its curvatures, bounds and groups, and without its slopes."""
        settings, datafit, design, groups = self.settings, self.datafit, self.design, self.groups
        terms = np.zeros(datafit.size, TERM)
        terms["curvature"], terms["low"], terms["high"] = 1.0, -_LEFT_OUT, _LEFT_OUT
        terms["steepness"] = 1.0 if settings.is_lasso else squeeze
        if settings.ridge:
            terms["ridge"] = min(settings.ridge, _LEFT_OUT) * squeeze * datafit.spread(np.ones(design.p), 0.0)
        if settings.bounds is not None:
            gains = np.where(design.scale > 0, design.scale, 1.0) / datafit.loss.scale
            for name, ends, sign in zip(("low", "high"), settings.column_bounds(design.p), (-1, 1), strict=True):
                terms[name] = np.clip(datafit.spread(ends * gains, sign * np.inf), -_LEFT_OUT, _LEFT_OUT)
        common = compiled(settings.rule), terms, settings.bounds is not None, None, self.power
        if groups is None:
            return Penalty(*common)
        count = groups.labels.max() + 1
        shifts = np.arange(datafit.size) // datafit.width * (count + datafit.width - design.p)
        return GroupPenalty(*common, datafit.spread(groups.labels, count) + shifts)

    def _rates(self, weights: Array, units: Array) -> Array:
        """Coefficient j's penalty has the slope `(alpha · rates[j])^power` at 0, with alpha in the solvers' units."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            rates = weights * units ** (1 - 2 / self.power)
            if self.groups is not None:
                rates *= self.datafit.spread(np.sqrt(self.groups.ranks), 1.0)
            if self.pilot is not None:
                rates /= abs(self._pilot_norms(self.pilot)) ** (1 - 1 / self.power)
        return np.where(self.eligible, np.where(weights == 0, 0.0, rates), np.inf)

    def _pilot_norms(self, pilot: Array) -> Array:
        if self.groups is None:
            return pilot
        table = pilot.reshape(-1, self.datafit.width).copy()
        table[:, : self.design.p] = table[:, : self.design.p] @ self.groups.inverse
        return self.penalty.norms(table.ravel())

    def _weigh(self, rates: Array, gradient: Array, units: Array) -> float:
        """Fill in the terms' weights for a strength of 1, and return the alpha, in the solvers' units, that has it."""
        discounts, entering, terms = self._entry_discounts(), gradient > 0, self.penalty.terms
        with np.errstate(over="ignore", invalid="ignore"):
            reach = (gradient[entering] / discounts[entering]) ** (1 / self.power) / rates[entering]
            top = float(reach.max() if reach.size else units.max())
            weights = np.where(self.eligible, np.minimum((top * rates) ** self.power, _HEAVIEST), _LEFT_OUT)
        terms["weight"], terms["entry"] = weights, np.where(self.eligible, weights * discounts, weights)
        return top

    def _entry_discounts(self) -> Array:
        """Below 1 where a bounded penalty is so steep that jumping clear of it pays before its slope gives way.

        Only plain least squares knows what a jump gains.
        """
        rule, terms = self.settings.rule, self.penalty.terms
        plain = self.datafit.is_least_squares and self.groups is None and self.settings.bounds is None
        if rule.formulas.penalty is None or not plain or self.settings.l1_ratio < 1:
            return np.ones(len(terms))
        bound = rule.formulas.penalty(_EXTREME, 1.0, rule.shape)
        discounts: Array = np.sqrt(np.minimum(2 * bound * (1 + terms["ridge"]) / terms["steepness"], 1.0))
        return discounts

    def _mix_in_ridge(self, rates: Array, penalised: Array) -> None:
        """Give alpha's share `1 − l1_ratio` to a ridge term, whose curvatures are `rates` for each unit of alpha."""
        share, terms = self.settings.l1_ratio, self.penalty.terms
        if share:
            self.alpha_max /= share
        else:
            terms["weight"][self.eligible] = terms["entry"][self.eligible] = 0.0
            typical = np.median(rates[penalised]) if penalised.any() else 1.0
            self.alpha_max = _RIDGE_REACH * max(1.0, self.design.p / self.datafit.distinct_rows) / float(typical)
        self.penalty = replace(self.penalty, elastic=np.minimum(self.alpha_max * (1 - share) * rates, _HEAVIEST))

    def _fit_unpenalised(self, free: Array, start: Array) -> Array:
        """The fit of the coefficients `free`, with the others held at 0."""
        datafit = self.datafit
        if free.sum() == datafit.size - datafit.loss.predictors * self.design.p and datafit.loss.offset is None:
            return datafit.null_model()
        return self._refit(free, start, 0.0).whole(0, datafit.size)

    def _refit(self, free: Array, start: Array, tolerance: float) -> Fits:
        terms = self.penalty.terms.copy()
        terms["weight"] = terms["entry"] = np.where(free, 0.0, _LEFT_OUT)
        penalty, tolerances = replace(self.penalty, terms=terms, elastic=None), self._attainable(np.array([tolerance]))
        return next(follow(Task(self.datafit, penalty, np.ones(1), tolerances, int(self.settings.max_iter), start)))

    def _relaxed(self, fits: Fits, wanted: Array) -> Fits:
        """The fits, with the rows `wanted` moved towards the unpenalised fit of their columns (Meinshausen, 2007).

        A refit that saturates ends them.
        """
        parts = [fits.rows(slice(row, row + 1)) for row in range(len(fits.coefs))]
        free, share = np.empty(0, bool), float(self.settings.relax)
        for row in np.unique(wanted):
            coefs, before = fits.whole(row, self.datafit.size), free
            free = (self.penalty.norms(coefs) != 0) | (self.penalty.terms["weight"] == 0)
            if not np.array_equal(free, before):
                refit = self._refit(free, coefs, _MARGIN * self.settings.tol * self._scale)
            coefs = share * refit.whole(0, len(coefs)) + (1 - share) * coefs
            used, residual = np.flatnonzero(coefs), np.maximum(refit.residuals, fits.residuals[row])
            parts[row] = parts[row]._replace(members=used, coefs=coefs[None, used], residuals=residual)
            if refit.saturated:
                return Fits.joined(parts[: row + 1])._replace(saturated=True)
        return Fits.joined(parts)

    def _bridged(self, strengths: Array) -> Array:
        """These rising strengths, with rungs in the gaps between them and up to 1."""
        edges = np.append(strengths, max(1.0, strengths[-1]))
        widest = _CONVEX_GAP if self.settings.is_lasso else _WIDEST_GAP
        gaps = edges[:-1] < widest * edges[1:]
        if not gaps.any():
            return strengths
        if strengths[0] == _LEAST_STRENGTH and self._is_tall and self.datafit.is_least_squares:
            gaps[0] = False  # least squares has one solution, wherever it starts
        rungs = np.ones(1) if self.settings.is_lasso else self._default_ratio ** np.linspace(0, 1, _RUNGS)
        count = np.log(_ROUNDING / self._typical / rungs[-1]) / np.log(widest)
        rungs = np.append(rungs, rungs[-1] * widest ** np.arange(1, count))
        below = np.searchsorted(edges, rungs * (1 - 1e-9)) - 1
        inside = (below >= 0) & gaps[below] & (rungs < edges[below + 1] * (1 - 1e-9))
        return np.union1d(strengths, rungs[inside])

    def _task(self, strengths: Array) -> Task:
        loosest = _MARGIN * self.settings.tol * self._scale
        tolerances = self._attainable(np.minimum(loosest, _OF_LEVEL * self._typical * strengths), loosest)
        return Task(self.datafit, self.penalty, strengths, tolerances, int(self.settings.max_iter), self._start)

    def _attainable(self, tolerances: Array, loosest: float = _FINEST) -> Array:
        return tolerances if self.datafit.is_least_squares else np.maximum(tolerances, min(_FINEST, loosest))
