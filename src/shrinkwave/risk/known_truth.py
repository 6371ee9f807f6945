"""The exact risk of a rule at a known truth."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._ranges import at_least, between, finite
from shrinkwave._types import Array
from shrinkwave.risk.piecewise import interpolate
from shrinkwave.risk.quadrature import REACH, UnitRule, around
from shrinkwave.risk.units import parts, squared_units, standardised
from shrinkwave.rules import Rule, as_rule

_DIRECT = 512  # with more coefficients than this, a table costs less than integrating for each
_FAR = 1e7  # times the threshold: farther out, rounding hides what a rule subtracts, so it is extrapolated


@dataclass(frozen=True)
class ExactRisk:
    """Expected values over the noise.

    Attributes
    ----------
    risk
        `E‖η(u) − θ‖²`, which equals `|bias|² + variance`.
    bias
        `E η(u) − θ` for one coefficient, and that vector's length for a total.
    variance
        `E‖η(u) − E η(u)‖²`.
    dof
        The degrees of freedom, `Σ cov(ηₖ, uₖ)/σ²`.
    survivors
        The number of estimates that are not 0.
    search_dof
        `dof` less the survivors, each counted twice if complex: the price of choosing them from the data.
    """

    risk: Any
    bias: Any
    variance: Any
    dof: Any
    survivors: Any
    search_dof: Any


def exact(theta: ArrayLike, sigma: float, rule: str | Rule, threshold: ArrayLike) -> ExactRisk:
    """The risk and degrees of freedom of a rule on `u = θ + σz`, summed over the coefficients.

    The integrals are good to 1e-7 for any rule that is smooth between a few kinks or jumps, the hard rule included.

    Parameters
    ----------
    theta
        The true coefficients, real or complex, of any shape.
    sigma
        The noise's standard deviation, in each part if `theta` is complex.
    rule
        A name or a `Rule`.
    threshold
        A number, or an array of them for a curve. Every field of the result has its shape.

    Examples
    --------
    >>> result = exact([1.0] * 5 + [0.0] * 251, 1 / 16, "hard", 0.1)
    >>> print(f"{result.risk:.5f} {result.survivors:.3f} {result.search_dof:.3f}")
    0.47500 32.509 89.092
    """
    truth, levels = finite("theta", theta), at_least("threshold", threshold, 0)
    truths, counts = np.unique(standardised("theta", truth, sigma), return_counts=True)

    def totals(level: float) -> tuple[float, ...]:
        bias, *others = _moments(UnitRule(as_rule(rule), level, float(sigma)), truths, parts(truth))
        return math.sqrt((bias * bias * counts).sum()), *((moment * counts).sum() for moment in others)

    moments = np.transpose(threads.run(totals, levels.ravel().tolist())).reshape(4, *levels.shape)
    return _in_data_units(moments, sigma, parts(truth))


def coordinatewise(theta: ArrayLike, sigma: float, rule: str | Rule, threshold: float) -> ExactRisk:
    """`exact` for each coefficient on its own, at one threshold. Every field has the shape of `theta`.

    Examples
    --------
    >>> coordinatewise([0.0, -50.0], 1.0, "soft", 2.0).bias.round(6)
    array([0., 2.])
    """
    truth, level = finite("theta", theta), between("threshold", threshold, 0, closed=True)
    truths = standardised("theta", truth, sigma).ravel()
    moments = _moments(UnitRule(as_rule(rule), level, float(sigma)), truths, parts(truth))
    result = _in_data_units(moments.reshape(4, *truth.shape), sigma, parts(truth))
    return replace(result, bias=result.bias * np.sign(truth))


def _in_data_units(moments: Array, sigma: float, parts: int) -> ExactRisk:
    bias, variance, dof, survivors = moments
    risk = squared_units(bias * bias + variance, sigma)
    return ExactRisk(risk, bias * sigma, squared_units(variance, sigma), dof, survivors, dof - parts * survivors)


def _moments(rule: UnitRule, truths: Array, parts: int) -> Array:
    """The bias, variance, degrees of freedom and chance of survival at each true magnitude."""
    far = _FAR * (1.0 + rule.threshold / rule.sigma)
    near = np.minimum(truths, far)
    stop = near.max() + REACH
    integrate = partial(_integrate, rule, rule.breaks(stop + REACH), parts)
    moments = integrate(near) if near.size <= _DIRECT else interpolate(integrate, np.array([0.0, stop]))(near)
    moments[[1, 3]] = moments[[1, 3]].clip(0.0)
    if truths.max() > far:
        moments[0] *= np.maximum(truths / far, 1.0) ** _offset_power(rule, np.array(far))
    return moments


def _offset_power(rule: UnitRule, magnitude: Array) -> float:
    """The power of the magnitude by which the amount subtracted grows: 0 for soft, −m for scaled soft."""
    offset = rule.value(magnitude) - magnitude
    return min(1.0, float(magnitude * (rule.slope(magnitude) - 1.0) / offset)) if offset else 0.0


def _integrate(rule: UnitRule, breaks: Array, parts: int, truths: Array) -> Array:
    nodes = around(truths, breaks, parts)
    # Measuring from the rule's value at the truth keeps large coefficients from cancelling.
    centre, values = rule.value(truths), rule.value(nodes.magnitudes)
    change, lost = values - centre[:, None], nodes.mean(values * nodes.turn)
    drift = nodes.mean(change) - lost
    variance = nodes.mean(change * change) + 2.0 * centre * lost - drift * drift
    # The covariance itself, and not the slope, so that a jump counts.
    dof = nodes.mean(change * nodes.offsets) + truths * lost + centre * nodes.mean(nodes.magnitudes * nodes.turn)
    return np.stack([centre - truths + drift, variance, dof, nodes.mean(values != 0)])
