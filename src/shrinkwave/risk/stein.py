"""Stein's unbiased risk estimate (SURE)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._ranges import at_least, finite
from shrinkwave._types import Array
from shrinkwave.plots.theory import Curve, Panel, draw
from shrinkwave.risk.stein_error import standard_errors
from shrinkwave.risk.units import parts, squared_units, standardised
from shrinkwave.rules import Formulas, Rule, as_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TASK = 1 << 22  # pairs of a coefficient and a threshold
_CURVE_POINTS = 51


@dataclass(frozen=True)
class SureCurve:
    """SURE at each of some thresholds.

    Attributes
    ----------
    sure
        Unbiased for the risk at each threshold. Its minimum over them is optimistic.
    standard_error
        An estimate of the standard deviation of `sure` over fresh noise.
    dof
        Stein's unbiased estimate of the degrees of freedom.
    best
        The threshold at which SURE is least.
    """

    thresholds: Array
    sure: Array
    standard_error: Array
    dof: Array
    survivors: Array
    best: float

    def plot(self) -> "Figure":
        """Draw the curve in a band of two standard errors."""
        curves = [
            Curve("SURE ± 2 standard errors", self.thresholds, self.sure, error=self.standard_error),
            Curve(f"least, at {self.best:.3g}", [self.best], [self.sure.min()], None, "dots"),
        ]
        return draw([Panel("Estimated risk", "threshold", "summed squared error", curves)])


def sure(u: ArrayLike, sigma: float, rule: str | Rule, threshold: ArrayLike) -> Array:
    """`‖η(u) − u‖² − nσ² + 2σ² Σ η′(uₖ)`: an unbiased estimate of a continuous rule's risk, from the data alone.

    Parameters
    ----------
    u
        The noisy coefficients, real or complex, of any shape.
    sigma
        The noise's standard deviation, in each part if `u` is complex.
    rule
        A name or a `Rule`. One that jumps is refused.
    threshold
        A number, or an array of them for a curve. The result has its shape.

    Examples
    --------
    >>> print(sure([0.5, 3.0, -2.0], 1.0, "soft", 1.0))
    3.25
    """
    levels = at_least("threshold", threshold, 0)
    estimates = sure_by_row(finite("u", u).reshape(1, -1), sigma, as_rule(rule), levels.ravel())[0]
    return squared_units(estimates.reshape(levels.shape), sigma)


def sure_curve(u: ArrayLike, sigma: float, rule: str | Rule, thresholds: ArrayLike | None = None) -> SureCurve:
    """`sure` over thresholds, with its standard error and its parts.

    The thresholds default to an even grid from 0 to one `sigma` above the universal level.

    Examples
    --------
    >>> sure_curve([0.1, -0.3, 0.2, 9.0], 1.0, "soft", [0.0, 0.5, 3.0]).best
    0.5
    """
    values, chosen = finite("u", u).ravel(), as_rule(rule)
    magnitudes = standardised("u", values, sigma)
    if thresholds is None:
        thresholds = sigma * np.linspace(0.0, np.sqrt(2.0 * np.log(values.size)) + 1.0, _CURVE_POINTS)
    levels = at_least("thresholds", thresholds, 0).ravel()
    estimates, dof, survivors = sure_by_row(values[None], sigma, chosen, levels)[:, 0]
    errors = standard_errors(magnitudes, float(sigma), chosen, levels, parts(values))
    best = float(levels[estimates.argmin()])
    return SureCurve(levels, squared_units(estimates, sigma), squared_units(errors, sigma), dof, survivors, best)


def sure_by_row(rows: Array, sigma: float, rule: Rule, thresholds: Array) -> Array:
    """SURE over `sigma²`, the degrees of freedom and the survivors, in an array of shape (3, rows, thresholds)."""
    rule.require_continuous("SURE")
    ascending = np.abs(rows, dtype=float, order="C")
    ascending.sort()
    # A rule never falls, so below its first 0 nothing needs a visit.
    energy_below = np.cumulative_sum(standardised("u", ascending, sigma) ** 2, axis=1, include_initial=True)
    accumulate = _kernel(rule.formulas)

    def work(span: tuple[int, int]) -> Array:
        levels = np.array(thresholds[slice(*span)], dtype=float)
        return accumulate(ascending, energy_below, float(sigma), levels, rule.shape, parts(rows))

    return np.concatenate(threads.run(work, threads.spans(thresholds.size, _TASK // rows.size)), axis=2)


def least_sure(
    rows: Array, sigma: float, rules: Iterable[Rule], thresholds: Array
) -> tuple[list[Rule], Array, Array, Array]:
    """The rules in all their open shapes and, for each row, the best one's index, its threshold's, and its SURE/σ²."""
    shaped = [each for rule in rules for each in rule.candidates()]
    sures = np.hstack([sure_by_row(rows, sigma, rule, thresholds)[0] for rule in shaped])
    winners, places = np.divmod(sures.argmin(axis=1), thresholds.size)
    return shaped, winners, places, sures.min(axis=1)


@cache
def _kernel(formulas: Formulas) -> Callable[[Array, Array, float, Array, float, int], Array]:
    value, slope = jitable(formulas.value), jitable(formulas.slope)

    def accumulate(
        ascending: Array, energy_below: Array, sigma: float, levels: Array, shape: float, parts: int
    ) -> Array:
        rows, size = ascending.shape
        sums = np.empty((3, rows, levels.size))
        for row in range(rows):
            for column in range(levels.size):
                threshold, residual, dof, k = levels[column], 0.0, 0.0, size
                while k > 0:
                    magnitude = ascending[row, k - 1]
                    shrunk = value(magnitude, threshold, shape) if magnitude > 0 else 0.0
                    if shrunk == 0:
                        break
                    k -= 1
                    residual += ((magnitude - shrunk) / sigma) ** 2
                    dof += slope(magnitude, threshold, shape) + (parts - 1) * shrunk / magnitude
                sums[0, row, column] = residual + energy_below[row, k] - parts * size + 2.0 * dof
                sums[1, row, column] = dof
                sums[2, row, column] = size - k
        return sums

    return kernel(accumulate)
