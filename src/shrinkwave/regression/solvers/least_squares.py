"""Least squares on a working set, whose Gram matrix and its factor are kept as the members change."""

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.solvers.cholesky import STALE
from shrinkwave.regression.solvers.gram import Anchor, GramSolver
from shrinkwave.regression.solvers.task import Fits, Task

_COLUMNS_PER_CHECK = 16  # the whole Gram matrix costs about one pass over X for this many columns


class LeastSquaresSet:
    """A `WorkingSet` for squared loss without groups."""

    def __init__(self, task: Task) -> None:
        self._task, design = task, task.datafit.design
        whole = design.is_narrow and (design.has_gram or not _is_shallow(task))
        self.members = np.arange(design.p if whole else 0)
        self.coefs, self.limit, self._cache = task.start[self.members], design.gram_limit, design.cache()
        gram = design.gram() if whole else np.empty((0, 0))
        self._solver = GramSolver(gram, design.rounding, task.max_iter)

    def admit(self, columns: Array, spare: Array) -> None:
        if not columns.size:
            return
        count, spare = len(self.members), spare[: len(columns)]
        added = len(columns) - len(spare)
        slots = np.concatenate([spare, count + np.arange(added)])
        self.members = np.concatenate([self.members, columns[len(spare) :]])
        self.members[slots], self.coefs = columns, np.concatenate([self.coefs, np.zeros(added)])
        if count + added > len(self._solver.gram):
            self._enlarge(count, count + added)
        products, gram = self._cache.put(slots, self.members), self._solver.gram
        gram[slots, : count + added], gram[: count + added, slots] = products, products.T
        self._solver.factor.bends[spare] = STALE

    def solve(self, steps: slice) -> Fits:
        task, members = self._task, self.members
        problem = Anchor(np.zeros(len(members)), task.datafit.correlations[members]), task.penalty.of(members)
        return Fits(members, *self._solver.solve(*problem, task.strengths[steps], task.tolerances[steps], self.coefs))

    def gradients(self, found: Fits, floors: Array) -> Array:
        datafit = self._task.datafit
        return datafit.design.correlate_above((datafit.response - self._cache.combine(found.coefs))[:, None], floors)

    def _enlarge(self, filled: int, needed: int) -> None:
        """Half as much room again, or all that is allowed if that is near, so that no large copy is made."""
        solver, most, room = self._solver, min(self.limit, self._task.datafit.size), max(3 * needed // 2, 256)
        room = (most if 3 * room > 2 * most else room) | 1  # rows of odd length do not collide in the cache
        solver.factor, gram = solver.factor.enlarged(room), np.empty((room, room))
        gram[:filled, :filled] = solver.gram[:filled, :filled]
        solver.gram = gram


def _is_shallow(task: Task) -> bool:
    """Whether the strengths are so few, and so few columns can enter, that a working set does less work."""
    entering = abs(task.datafit.correlations) > task.strengths[-1] * task.penalty.terms["entry"]
    return len(task.strengths) * _COLUMNS_PER_CHECK < len(entering) and bool(entering.mean() < 0.5)
