"""Stability selection (Meinshausen and Bühlmann, 2010), on complementary halves (Shah and Samworth, 2013)."""

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._ranges import between, whole
from shrinkwave._types import Array
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.folds import threads_for
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.preparation import prepared, warn_if_short
from shrinkwave.regression.settings import Options, Settings
from shrinkwave.regression.splits import fold_numbers
from shrinkwave.rules import Rule


@dataclass(frozen=True, eq=False)
class Stability:
    """The result of `stability_selection`.

    Attributes
    ----------
    frequencies
        The share of the halves that chose each column. It is 1 for an unpenalised column.
    threshold
        The frequency from which a column is selected.
    per_fit
        The most columns, or groups, that each half chose.
    false_selections
        A bound on the expected number of selected columns, or groups, that are only noise.
    feature_names
        The names of a DataFrame's columns, or None.
    """

    frequencies: Array
    threshold: float
    per_fit: int
    false_selections: float
    feature_names: tuple[str, ...] | None

    @property
    def selected(self) -> Array:
        """The numbers of the columns whose frequency reaches the threshold."""
        return np.flatnonzero(self.frequencies >= self.threshold)


def stability_selection(
    X: Matrix,
    y: ArrayLike,
    penalty: str | Rule = "lasso",
    *,
    threshold: float = 0.75,
    per_fit: int | None = None,
    n_pairs: int = 50,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Stability:
    """Count how often each column is among the first to enter the path of a random half of the rows.

    Of p columns, at most `per_fit²/((2·threshold − 1)p)` are expected to be selected falsely, if those that are noise
    are all equally likely to enter.

    Parameters
    ----------
    X, y, penalty, sample_weight, offset, workers, **options
        As for `path`.
    threshold
        The frequency from which a column is selected: above 0.5, and at most 1.
    per_fit
        The most columns, or groups, that each half chooses. By default, the most that keep the bound at 1.
    n_pairs, seed
        How many times the rows are divided in two, evenly by class or event, and the seed of those divisions.
    """
    if between("threshold", threshold, 0.5) > 1:
        raise ValueError(f"threshold={threshold!r} is a share of the fits, and must be at most 1.")
    n_pairs, seed = whole("n_pairs", n_pairs, 1), whole("seed", seed, 0)
    with prepared(X, y, sample_weight, offset, Settings(penalty, **options), None, workers) as (full, _, names, _):
        datafit, settings, design = full.datafit, full.settings, full.design
        if not settings.l1_ratio:
            raise ValueError("l1_ratio=0 keeps every column, so there is no selection to count. Raise it.")
        labels = settings.group_labels(design.p)
        labels = np.arange(design.p) if labels is None else labels
        eligible, penalised = settings.eligible(design), settings.column_weights(design.p) > 0
        candidates = max(len(np.unique(labels[eligible & penalised])), 1)
        most = (
            max(1, math.isqrt(int((2 * threshold - 1) * candidates)))
            if per_fit is None
            else whole("per_fit", per_fit, 1)
        )

        def choose(draw: int) -> tuple[Array, float]:
            half = fold_numbers(design.rows, 2, datafit.loss.strata(), seed * n_pairs + draw // 2) == draw % 2
            weights, chosen = design.weights * half, np.zeros(design.p, bool)
            if not weights.any() or datafit.loss.reweighted(weights).obstacle():
                return chosen, np.nan
            problem = as_problem(datafit.reweighted(weights), settings)
            _, fits, shortfall = problem.solve(problem.grid(), largest_model=most)
            return _first_to_enter(*problem.entries(fits), labels, most), shortfall

        with threads_for(design):
            choices, shortfalls = map(np.array, zip(*threads.run(choose, range(2 * n_pairs)), strict=True))
    if np.isnan(shortfalls).any():
        raise ValueError("Half of the rows are too few to fit: each class, and the events, need at least two rows.")
    warn_if_short(shortfalls.max(), settings)
    frequencies = np.where(penalised, choices.mean(axis=0), eligible)
    return Stability(frequencies, threshold, most, most**2 / ((2 * threshold - 1) * candidates), names)


def _first_to_enter(columns: Array, sizes: Array, labels: Array, most: int) -> Array:
    """Whether each column is in one of the first groups to enter. Of those that enter together, the largest leads."""
    entries = (sizes > 0).argmax(axis=0)
    queue = labels[columns[np.lexsort((-sizes[entries, np.arange(len(columns))], entries))]]
    return np.isin(labels, list(dict.fromkeys(queue.tolist()))[:most])
