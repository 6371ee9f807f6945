"""Newton's method on the nonzero coefficients. It is exact for the LASSO, MCP and SCAD once they are the right ones."""

from shrinkwave._native.compile import jitable
from shrinkwave._types import Array
from shrinkwave.regression.penalties.calculus import Compiled, change
from shrinkwave.regression.solvers.cholesky import Factor, solve

_HALVINGS = 8  # a step that must be shorter than this allows is left to coordinate descent
_ROUNDING = 1e-15  # of the objective, which starts at 1/2


@jitable
def _first_stop(order: Array, size: int, coefs: Array, direction: Array, terms: Array) -> tuple[float, int, float]:
    """How much of the step keeps every coefficient's sign and bounds, which one stops it, and where."""
    length, blocker, stop = 1.0, -1, 0.0
    for i in range(size):
        coef, term = coefs[order[i]], terms[order[i]]
        end = 0.0 if coef * direction[i] < 0.0 and term.weight > 0.0 else term.high if direction[i] > 0.0 else term.low
        if abs(end - coef) < length * abs(direction[i]):
            length, blocker, stop = (end - coef) / direction[i], i, end
    return length, blocker, stop


@jitable
def newton_step(
    factor: Factor,
    coefs: Array,
    gradient: Array,
    misses: Array,
    direction: Array,
    terms: Array,
    strength: float,
    rule: Compiled,
) -> bool:
    """Take a step that lowers the objective, if there is one. Only the factor's own gradients are kept up."""
    upper, order, size = factor.upper, factor.order, factor.size[0]
    for i in range(size):
        direction[i] = misses[order[i]]
    solve(upper, direction, size)
    slope, curvature = 0.0, 0.0
    for i in range(size):
        slot = order[i]
        # What is left of the right-hand side is the Gram matrix times the direction.
        misses[slot] -= (factor.bends[slot] + factor.lifts[slot]) * direction[i]
        slope += gradient[slot] * direction[i]
        curvature += misses[slot] * direction[i]
    length, blocker, stop = _first_stop(order, size, coefs, direction, terms)
    for _ in range(_HALVINGS):
        gain = length * (0.5 * length * curvature - slope)
        for i in range(size):
            gain += change(coefs[order[i]], coefs[order[i]] + length * direction[i], terms[order[i]], strength, rule)
        if gain <= _ROUNDING:
            for i in range(size):
                coefs[order[i]] = stop if i == blocker else coefs[order[i]] + length * direction[i]
                gradient[order[i]] -= length * misses[order[i]]
            return True
        length, blocker = 0.5 * length, -1
    return False
