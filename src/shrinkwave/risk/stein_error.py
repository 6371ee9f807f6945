"""The standard error of SURE.

SURE is a sum of independent terms, so its variance is `Σ v(θₖ)`, where `v` is one term's variance. The scatter of the
terms would count the differences between the θₖ as noise. `Σ v(uₖ)` is `v` blurred by the noise, so the estimate takes
that blur out to second order, as `v − ∇²v/2`.
"""

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.risk.quadrature import REACH, UnitRule, around
from shrinkwave.rules import Rule

_BINS = 16  # for each unit of asinh(magnitude): finer bins cost time, and change the result by under 1%
_LEAST_SHARE = 0.25  # of the blurred sum, which is at most about three times the true one


def standard_errors(magnitudes: Array, sigma: float, rule: Rule, thresholds: Array, parts: int) -> Array:
    """SURE's standard error over `sigma²` at each threshold, from magnitudes in units of `sigma`."""
    bins = (np.arcsinh(magnitudes) * _BINS).astype(np.intp)
    counts = np.bincount(bins)
    centres, counts = np.bincount(bins, magnitudes)[counts > 0] / counts[counts > 0], counts[counts > 0]
    stencil = np.concatenate([centres, centres + 1.0, np.abs(centres - 1.0), np.hypot(centres, 1.0)][: 2 + parts])
    weights = np.array([1.0 + parts, -0.5, -0.5, -1.0][: 2 + parts])

    def error(threshold: float) -> float:
        sums = _term_variance(UnitRule(rule, threshold, sigma), stencil, parts).reshape(weights.size, -1) @ counts
        return float(np.sqrt(max(weights @ sums, _LEAST_SHARE * sums[0])))

    return np.array(threads.run(error, thresholds.tolist()))


def _term_variance(rule: UnitRule, truths: Array, parts: int) -> Array:
    nodes = around(truths, rule.breaks(truths.max() + REACH), parts)
    values = rule.value(nodes.magnitudes)
    across = np.divide(values, nodes.magnitudes, out=np.zeros_like(values), where=values != 0)
    terms = (nodes.magnitudes - values) ** 2 + 2.0 * (rule.slope(nodes.magnitudes) + (parts - 1) * across)
    terms -= terms[:, [terms.shape[1] // 2]]
    return nodes.mean((terms - nodes.mean(terms)[:, None]) ** 2)
