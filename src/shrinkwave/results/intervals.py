"""The standard error of each sample of an estimate, by the parametric bootstrap (Efron and Tibshirani, 1993).

Noise is drawn around a pilot, denoised by the same plan, and compared with the pilot. The pilot is shrunk less than the
estimate, so that it holds detail of the size that shrinkage takes, and the error counts that bias.
"""

from dataclasses import replace
from statistics import NormalDist
from threading import Lock

import numpy as np

from shrinkwave._native import threads
from shrinkwave._ranges import between
from shrinkwave._types import Array
from shrinkwave.engine.plan import Plan
from shrinkwave.engine.run import run
from shrinkwave.repair.clipping import flat_regions

DRAWS = 14
# For signals and for images, from tuning/intervals.py.
PILOT_STRENGTH = 0.87, 0.94
UNSEEN = 0.18, 0.1  # in standard deviations of the noise: a busy signal this faint leaves no trace, even in the pilot

_MOST_UNSEEN = 5  # times the simulated error: where much is averaged, a fainter signal would have shown
_NEIGHBOURS = (5, 129)  # samples over which the squared errors are averaged, since the draws are few
_GRAIN = 2.0**-30  # of the noise's variance: squared errors are rounded to this


def quantile(level: float) -> float:
    """How many standard errors an interval reaches on each side."""
    return NormalDist().inv_cdf(0.5 + between("level", level, 0, 1) / 2)


def standard_error(plan: Plan, stack: Array) -> Array:
    """The root mean square error of `run(plan, stack)`, or of each part of a complex estimate."""
    strength, unseen = PILOT_STRENGTH[stack.ndim > 3], UNSEEN[stack.ndim > 3]
    pilot = run(replace(plan, noise=plan.noise.scaled(strength)), stack).estimate
    found = plan.noise.scaled(1 / plan.noise.strength) if plan.noise.strength else plan.noise
    clean, flat = np.nan_to_num(pilot), flat_regions(stack) if plan.repairs.keep_flat else None
    unit = np.maximum(found.level(clean), np.finfo(stack.dtype).tiny)
    squares, lock = np.zeros(stack.shape), Lock()

    def add_draw(seed: int) -> None:
        noisy = found.draw(clean, np.random.default_rng(seed)).astype(stack.dtype, copy=False)
        np.copyto(noisy, stack, where=np.isnan(stack) | (flat is not None and flat))
        misses = np.square(np.abs(run(plan, noisy).estimate - pilot) / unit, dtype=float)
        # On a grid of whole multiples, sums are exact, and so the same in whichever order the threads add them.
        with lock:
            np.add(squares, np.rint(misses / _GRAIN) * _GRAIN, out=squares)

    threads.run(add_draw, range(DRAWS))
    squares /= DRAWS * (1 + np.iscomplexobj(stack))
    near, far = (_local_mean(squares, count) for count in _NEIGHBOURS)
    smoothed = (near + far) / 2 + np.minimum(unseen**2, _MOST_UNSEEN**2 * far)
    # A lone sample that is far less sure than its neighbours, such as a spike that was kept, keeps its own figure.
    squares = np.maximum(smoothed, squares - 3 * far) * (squares > 0)
    return np.asarray(unit * np.sqrt(squares), stack.real.dtype)


def _local_mean(squares: Array, count: int) -> Array:
    from scipy.ndimage import uniform_filter

    side = max(3, round(count ** (1 / (squares.ndim - 2))) | 1)
    means: Array = uniform_filter(np.nan_to_num(squares), side, axes=range(2, squares.ndim))
    return np.maximum(means, 0)
