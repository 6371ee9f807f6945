"""What a solver is given, and what it returns."""

from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.datafit import Datafit
from shrinkwave.regression.penalties import Penalty


class Task(NamedTuple):
    """Minimise the datafit plus the penalty, at each of the falling `strengths`.

    The first solve begins at `start`, and each ends when its KKT residual is within its tolerance.
    """

    datafit: Datafit
    penalty: Penalty
    strengths: Array
    tolerances: Array
    max_iter: int
    start: Array


class Fits(NamedTuple):
    """Solutions at consecutive strengths, one a row. Coefficients outside `members` are 0.

    If they are `saturated`, the last of them ends the path.
    """

    members: Array
    coefs: Array
    residuals: Array
    iterations: Array
    saturated: bool = False

    @classmethod
    def joined(cls, parts: list["Fits"]) -> "Fits":
        """The solutions of all of the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        members, _, residuals, iterations, saturated = zip(*parts, strict=True)
        seen = np.zeros(1 + max(each.max(initial=0) for each in members), bool)
        for each in members:
            seen[each] = True
        used = np.flatnonzero(seen)
        coefs, row = np.zeros((sum(map(len, residuals)), len(used))), 0
        for part in parts:
            coefs[row : row + len(part.coefs), np.searchsorted(used, part.members)] = part.coefs
            row += len(part.coefs)
        return cls(used, coefs, np.concatenate(residuals), np.concatenate(iterations), saturated[-1])

    def rows(self, which: slice | Array) -> "Fits":
        """Some of the solutions, without the members that they do not use."""
        coefs = self.coefs[which]
        used = coefs.any(axis=0)
        coefs = coefs if used.all() else coefs[:, used]
        return Fits(self.members[used], coefs, self.residuals[which], self.iterations[which], self.saturated)

    def whole(self, row: int, size: int) -> Array:
        """One solution, with its zeros."""
        coefs = np.zeros(size)
        coefs[self.members] = self.coefs[row]
        return coefs
