"""Solvers for standardised problems, and the choice among them."""

from collections.abc import Iterator

from shrinkwave.regression.solvers.columns import follow_columns
from shrinkwave.regression.solvers.least_squares import LeastSquaresSet
from shrinkwave.regression.solvers.proximal import ProximalNewtonSet
from shrinkwave.regression.solvers.screening import follow_screened
from shrinkwave.regression.solvers.task import Fits, Task

__all__ = ["Fits", "Task", "follow"]


def follow(task: Task) -> Iterator[Fits]:
    """Yield the solutions at a task's strengths, in order: from a Gram matrix while one fits, and then without."""
    datafit, done, start = task.datafit, 0, task.start
    plain = datafit.is_least_squares and datafit.basis is None
    for fits in follow_screened(task, LeastSquaresSet(task) if plain else ProximalNewtonSet(task)):
        yield fits
        done += len(fits.coefs)
        if fits.saturated or done == len(task.strengths):
            return
    if done:
        start = fits.whole(-1, datafit.size)
    yield from follow_columns(
        task._replace(strengths=task.strengths[done:], tolerances=task.tolerances[done:], start=start)
    )
