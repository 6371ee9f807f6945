"""A seeded Monte Carlo study."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._native.compile import kernel
from shrinkwave._ranges import between, finite, whole
from shrinkwave._types import Array
from shrinkwave.methods.base import Method
from shrinkwave.risk.units import parts, squared_units, standardised
from shrinkwave.rules import Rule
from shrinkwave.simulation.estimators import Applied, BatchEstimator, Trials, Vectorised
from shrinkwave.simulation.signals import standard_signal

Estimator: TypeAlias = BatchEstimator | Method | str | Callable[[Array], ArrayLike]

_MEASURES = "risk", "sure", "dof", "search_dof", "survivors", "false_keeps", "false_drops", "selection_errors"
_BATCH = 1 << 16  # values: a batch stays in the cache
_LEAST_BATCHES = 20  # a denoiser gives one SURE for a batch, so its standard error rests on their number


def study(
    estimators: Mapping[str, Estimator],
    truth: ArrayLike | str,
    sigma: float = 1.0,
    *,
    trials: int = 1000,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Add Gaussian noise to a truth many times, and score estimators, all on the same draws.

    Parameters
    ----------
    estimators
        By name: `Thresholding`, `SureTuned`, a method such as "auto" or a `Shrinkage` (which is told `sigma`),
        a function from one noisy array to its estimate, or such a function of a whole batch in `Vectorised`.
    truth
        A real or complex array of any shape, or a name for `standard_signal`.
    sigma
        The noise's standard deviation, in each part if the truth is complex.
    trials
        At least 2.
    seed, workers
        The table depends on the seed, and not on the number of threads.

    Returns
    -------
    A row for each estimator and fixed threshold. Each measure is a mean over the trials, with its standard error in a
    column that ends in `_se`, and NaN where it does not apply.

    - `risk`: the summed squared error. `sure`: the estimator's own estimate of it.
    - `dof`: the covariance of estimate and noise over σ², which includes the cost of any tuning.
    - `survivors`: the coefficients that are not 0. `search_dof`: `dof` less those, in an orthonormal basis.
    - `false_keeps`, `false_drops` and their sum `selection_errors`: where just one of estimate and truth is 0.

    Examples
    --------
    >>> from shrinkwave.simulation import Thresholding
    >>> table = study({"soft": Thresholding("soft", [1.0, 2.0])}, [8.0] * 5 + [0.0] * 95)
    >>> table["risk"].round().tolist()
    [24.0, 26.0]
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise TypeError('estimators must map names to estimators, such as {"soft": Thresholding("soft", 2.0)}.')
    values = np.atleast_1d(finite("truth", standard_signal(truth) if isinstance(truth, str) else truth))
    standardised("truth", values, sigma)
    batches = threads.spans(whole("trials", trials, 2), min(_BATCH // values.size, trials // _LEAST_BATCHES))
    tables = []
    for name, given in estimators.items():
        estimator = _as_batch_estimator(name, given)
        work = partial(_run_batch, name, estimator, values, between("sigma", sigma, 0), whole("seed", seed, 0))
        with threads.limit(workers):
            results = threads.run(work, batches) if estimator.threadsafe else list(map(work, batches))
        tables.append(_tabulate(name, results[0][0], np.array([moments for _, moments in results]), sigma))
    return pd.concat(tables, ignore_index=True)


def _as_batch_estimator(name: str, given: Estimator) -> BatchEstimator:
    if isinstance(given, BatchEstimator):
        return given
    if isinstance(given, str | Method):
        return Applied(given)
    if not callable(given) or isinstance(given, Rule):
        raise TypeError(
            f"estimators[{name!r}] is {given!r}. Use Thresholding(rule, threshold), a Shrinkage or a function."
        )
    return Vectorised(lambda draws: [np.array(given(draw)) for draw in draws])


def _run_batch(
    name: str, estimator: BatchEstimator, truth: Array, sigma: float, seed: int, span: tuple[int, int]
) -> tuple[list[float], Array]:
    """Each row's threshold, and the count, mean and variance of each of its measures over these trials."""
    start, stop = span
    noise = np.random.default_rng([seed, start]).standard_normal((stop - start, truth.size * parts(truth)))
    noise = noise.view(truth.dtype)
    draws = (truth.ravel() + sigma * noise).reshape(-1, *truth.shape)
    thresholds, moments = [], []
    for answer in estimator.run(draws, sigma):
        if answer.estimates.shape != draws.shape:
            raise ValueError(f"{name!r} gave estimates of shape {answer.estimates.shape[1:]} for {truth.shape}.")
        thresholds.append(answer.threshold)
        moments.append(_measure(name, answer, truth, noise, sigma))
    return thresholds, np.array(moments)


def _measure(name: str, answer: Trials, truth: Array, noise: Array, sigma: float) -> Array:
    estimates = finite(f"The estimate of {name!r}", answer.estimates).astype(
        truth.dtype, casting="same_kind", order="C"
    )
    scores = np.empty((5, len(noise)))
    _score(estimates.reshape(noise.shape), truth.flatten(), noise, sigma, scores)
    loss, dof, survivors, kept, dropped = scores
    if answer.survivors is not None:
        survivors, kept, dropped = answer.survivors, kept * np.nan, dropped * np.nan
    sure = np.full(1, np.nan) if answer.sure is None else answer.sure
    search = dof - parts(truth) * survivors if answer.orthonormal else dof * np.nan
    each = np.array([loss, dof, search, survivors, kept, dropped, kept + dropped])
    moments = np.array([np.full(len(each), len(noise)), each.mean(axis=1), each.var(axis=1)])
    return np.insert(moments, _MEASURES.index("sure"), [sure.size, sure.mean(), sure.var()], axis=1)


@kernel
def _score(estimates: Array, truth: Array, noise: Array, sigma: float, scores: Array) -> None:
    for trial in range(len(estimates)):
        loss = dof = survivors = kept = dropped = 0.0
        for k in range(truth.size):
            error = (estimates[trial, k] - truth[k]) / sigma
            survives, matters = estimates[trial, k] != 0, truth[k] != 0
            loss += (error * error.conjugate()).real
            dof += (error * noise[trial, k].conjugate()).real
            survivors += survives
            kept += survives > matters
            dropped += survives < matters
        for place, score in enumerate((loss, dof, survivors, kept, dropped)):
            scores[place, trial] = score


def _tabulate(name: str, thresholds: list[float], batches: Array, sigma: float) -> pd.DataFrame:
    """Pool the batches' moments, of shape (batches, rows, 3, measures)."""
    counts, means, variances = np.moveaxis(batches, 2, 0)
    mean = np.average(means, axis=0, weights=counts)
    error = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts) / (counts.sum(axis=0) - 1))
    columns: dict[str, ArrayLike] = {"estimator": [name] * len(thresholds), "threshold": thresholds}
    for measure, *pair in zip(_MEASURES, mean.T, error.T, strict=True):
        columns[measure], columns[f"{measure}_se"] = squared_units(pair, sigma) if measure in ("risk", "sure") else pair
    return pd.DataFrame(columns)
