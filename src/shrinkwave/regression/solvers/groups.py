"""Groups on a Gram matrix: block coordinate descent finds the active ones, and Newton's method finishes slow solves."""

import numpy as np
from scipy.linalg import lapack

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel
from shrinkwave._types import Array
from shrinkwave.regression.designs.base import reciprocal
from shrinkwave.regression.penalties import GroupPenalty, Penalty
from shrinkwave.regression.penalties.calculus import Compiled, group_step
from shrinkwave.regression.solvers.cholesky import subtract_row
from shrinkwave.regression.solvers.gram import Anchor

_SWEEPS, _COLUMNS_PER_SWEEP = 30, 6  # a Newton step costs about so many sweeps, and one more for so many active columns
_HALVINGS = 6
_LIFT = 1e-11  # keeps the Hessian of dependent columns positive


class GroupSolver:
    """Minimises a quadratic whose Hessian is `gram`, plus a penalty on groups whose members lie side by side."""

    def __init__(self, gram: Array, rounding: float, max_iter: int) -> None:
        self.gram, self._rounding, self._max_iter = gram, rounding, max_iter

    def minimise(self, anchor: Anchor, penalty: Penalty, strength: float, tolerance: float, coefs: Array) -> None:
        """Move `coefs` to the solution at one strength."""
        assert isinstance(penalty, GroupPenalty)
        tolerance, spent = max(tolerance, self._rounding * (1 + abs(coefs).sum())), 0
        problem = self.gram, penalty.starts, penalty.terms[penalty.starts[:-1]], strength, penalty.compiled, tolerance
        while spent < self._max_iter:
            threads.checkpoint()
            gradient = anchor.gradient - self.gram @ (coefs - anchor.coefs)
            sweeps = _SWEEPS + int(np.count_nonzero(coefs)) // _COLUMNS_PER_SWEEP
            if _descend(*problem, sweeps, coefs, gradient, np.empty(len(coefs))):
                return
            spent += sweeps
            self._newton_step(penalty, strength, coefs, gradient)

    def _newton_step(self, penalty: GroupPenalty, strength: float, coefs: Array, gradient: Array) -> None:
        """Across its direction, a group's penalty bends by its slope over its norm."""
        norms = penalty.norms(coefs)
        free = np.flatnonzero(penalty.is_free(norms))
        directions, along, misses, bends = (part[free] for part in penalty.radial(strength, coefs, gradient))
        slopes, labels, gram = along - misses, penalty.labels[free], self.gram[free][:, free]
        across, (left, right) = slopes / norms[free], np.nonzero(labels[:, None] == labels)
        for radial in (bends, np.maximum(bends, 0.0)):
            hessian = gram + np.diag(across + _LIFT)
            hessian[left, right] += ((radial - across) * directions)[left] * directions[right]
            factor, failed = lapack.dpotrf(hessian.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                break
        if failed or not free.size:
            return
        step = np.zeros(len(coefs))
        step[free] = lapack.dpotrs(factor, gradient[free] - slopes * directions, lower=True)[0]
        # The share of each penalised group's norm that the whole step takes away. Past 1 the group is dropped.
        falls = -penalty.sums(step * coefs) * reciprocal(norms * norms) * (penalty.terms["weight"] > 0)
        for length in np.append(1.0, 0.5 ** np.arange(_HALVINGS) / max(falls.max(), 2.0)):
            trial = penalty.clipped(np.where(length * falls > 1 - 1e-12, 0.0, coefs + length * step))
            move = (trial - coefs)[free]
            if move @ (0.5 * (gram @ move) - gradient[free]) + penalty.change(strength, coefs, trial) <= 1e-15:
                coefs[:] = trial
                return


@kernel
def _descend(
    gram: Array,
    starts: Array,
    terms: Array,
    strength: float,
    rule: Compiled,
    tolerance: float,
    sweeps: int,
    coefs: Array,
    gradient: Array,
    moves: Array,
) -> bool:
    """Sweep over the groups, and say whether they came to rest."""
    for group in range(terms.size):
        for j in range(starts[group], starts[group + 1]):
            bound = 0.0  # Gershgorin's, on the group's largest eigenvalue
            for i in range(starts[group], starts[group + 1]):
                bound += abs(gram[j, i])
            terms[group].curvature = max(terms[group].curvature, bound)
    for _ in range(sweeps):
        largest = 0.0
        for group in range(terms.size):
            start, stop = starts[group], starts[group + 1]
            largest = max(largest, group_step(coefs, gradient, start, stop, terms[group], strength, rule, moves))
            for j in range(start, stop):
                if moves[j] != 0.0:
                    subtract_row(gradient, moves[j], gram, j, 0, coefs.size)
        if largest <= tolerance:
            return True
    return False
