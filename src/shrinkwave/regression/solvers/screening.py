"""Solve on a working set of the coefficients, and check the others for several strengths in one product."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from shrinkwave._types import Array
from shrinkwave.regression.solvers.task import Fits, Task

_NEAR = 0.92  # of its entry level: the set holds the columns that are expected to come this near
_NEWCOMERS = 64  # at once, besides half the active count, so that correlated columns do not all join
_LONGEST_BLOCK = 16  # strengths: more saves passes over X, and wastes more when a check fails
_BLOCK_FALL = 0.3  # of the strength, over one block
_CHECKED = 1 << 18  # gradients that are held at once


class WorkingSet(Protocol):
    """A solver on at most `limit` of the coefficients, whose values are `coefs`."""

    members: Array
    coefs: Array
    limit: int

    def admit(self, columns: Array, spare: Array) -> None:
        """Take these coefficients in. The members in the `spare` slots may leave."""

    def solve(self, steps: slice) -> Fits:
        """Solve at these of the task's strengths in turn, starting from `coefs`."""

    def gradients(self, found: Fits, floors: Array) -> Array:
        """The gradients of all coefficients at the latest solutions. Those below their `floors` may be approximate."""


def follow_screened(task: Task, working: WorkingSet) -> Iterator[Fits]:
    """Yield the path's solutions, until it ends or the working set outgrows its limit."""
    datafit, penalty, strengths = task.datafit, task.penalty, task.strengths
    if len(working.members) == datafit.size:
        yield working.solve(slice(0, len(strengths)))
        return
    started = penalty.with_companions(np.flatnonzero((task.start != 0) | (penalty.terms["entry"] == 0)))
    if len(started) > working.limit:
        return
    working.admit(started, spare=started[:0])
    working.coefs = task.start[working.members]
    entry = np.maximum(penalty.terms["entry"], 1e-140)
    longest = min(_LONGEST_BLOCK, max(2, max(_CHECKED, datafit.design.X.size // 16) // datafit.size))
    # A block ends where the strength has fallen far, since a forecast reaches no further.
    longest = min(longest, max(1, int(np.count_nonzero(strengths > _BLOCK_FALL * strengths[0]))))
    done, length, streak, moved = 0, longest, 0, True
    nearness = abs(penalty.pulls(datafit.gradient(task.start))) / entry / strengths[:length][-1]
    while done < len(strengths):
        if not _recruit(task, working, nearness, moved):
            return
        found = working.solve(slice(done, min(done + length, len(strengths))))
        block = strengths[done : done + len(found.coefs)]
        floors = np.outer(block, entry)
        floors[:, working.members] = np.inf
        pulls = penalty.pulls(working.gradients(found, floors))
        if (doubt := datafit.design.doubt(found.coefs[-1])) > task.tolerances[done + len(block) - 1]:
            pulls[abs(pulls) < doubt] = 0.0  # or rounding alone would bring every column in
        pulls /= entry  # the strength at which each gradient would bring its column in
        sizes = abs(pulls)
        sizes[:, working.members] = 0.0
        failed = np.flatnonzero(sizes.max(axis=1) > block)
        good = failed[0] if failed.size else len(block)
        if good:
            yield found.rows(slice(good))._replace(saturated=found.saturated and not failed.size)
        done, moved = done + good, good > 0
        if failed.size:
            working.coefs = found.coefs[good].copy()
            length, streak = max(1, (length + 2 * good) // 3), 0
            nearness = (abs(pulls[good : good + length]) / block[good : good + length, None]).max(axis=0)
        elif done < len(strengths):
            length, streak = min(length + streak, longest), streak + 1
            nearness = _forecast(pulls, block, strengths[done : done + length][-1])


def _forecast(pulls: Array, block: Array, strength: float) -> Array:
    """How near each column will come to entering by `strength`, if its gradient keeps its course."""
    back = max(0, len(block) - 3)
    run = block[-1] - block[back]
    course = (pulls[-1] - pulls[back]) * ((strength - block[-1]) / run) if run else 0.0
    nearness: Array = np.maximum(abs(pulls[-1] + course) / strength, abs(pulls[-1]) / block[-1])
    return nearness


def _recruit(task: Task, working: WorkingSet, nearness: Array, moved: bool) -> bool:
    """Admit the nearest outsiders, and say whether there was room. Members leave if the path has moved, or for room."""
    active = task.penalty.of(working.members).norms(working.coefs) != 0
    idle = np.where(active, np.inf, nearness[working.members])
    nearness[working.members] = 0.0
    near, free = np.flatnonzero(nearness > _NEAR), working.limit - len(working.members)
    spare = np.flatnonzero(idle < _NEAR * (moved or len(near) > free))
    if free + len(spare) < min(len(near), _NEWCOMERS):
        return False
    count = min(_NEWCOMERS + int(np.count_nonzero(working.coefs)) // 2, free + len(spare))
    if len(near) > count:
        near = task.penalty.with_companions(np.sort(near[np.argpartition(nearness[near], -count)[-count:]]))
    if len(near) > free + len(spare):
        return False
    working.admit(near, spare)
    return True
