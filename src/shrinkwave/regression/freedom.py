"""Degrees of freedom: how closely the fitted values follow the noise in y.

Where a fit is continuous in y, they are its divergence (Stein's lemma). Where it can jump between local minima the
divergence misses the jumps, and SURE would choose far too large a model, so they are measured by shaking y.
"""

import numpy as np
from scipy.linalg import lapack

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.pilot import as_problem
from shrinkwave.regression.problem import Problem
from shrinkwave.regression.solvers import Stretch
from shrinkwave.regression.solvers.penalty import optimality

_LARGEST_MODEL = 2048  # nonzeros: beyond this, inverting their matrix at every alpha costs more than shaking
_DEPENDENT = 1e-10  # a pivot below this belongs to a column that the others span
_SHAKE = 0.6  # of the noise: less is nearer to the data, and meets fewer of the jumps
_SHAKES = (12, 64)  # the fewest and most paths: the measurement's standard error falls as the root of their number
_SHAKEN = 1 << 19  # stored values of X over all of those paths, so that a small problem gets more of them


def degrees_of_freedom(problem: Problem, alphas: Array, fits: Stretch, noise: float) -> Array:
    """Each fit's degrees of freedom, with the intercept's. `noise` is a share of the deviation of y."""
    dof = _divergences(problem, alphas, fits)
    doubtful = _may_jump(problem, alphas, fits) | np.isnan(dof)
    if doubtful.any():
        measured = _by_shaking(problem, alphas[doubtful], fits.rows(doubtful), max(noise, 1e-3))
        dof[doubtful] = np.fmax(dof[doubtful], measured)
    dof += problem.design.centred
    return dof


def _divergences(problem: Problem, alphas: Array, fits: Stretch) -> Array:
    """NaN where the model is too large."""
    design, settings = problem.design, problem.settings
    shared = design.gram(fits.columns) if 0 < len(fits.columns) <= _LARGEST_MODEL else None
    dof: Array = np.count_nonzero(fits.coefs, axis=1).astype(float)
    only_counts = settings.is_lasso and not settings.ridge and not settings.pilot_power
    if only_counts and (shared is None or lapack.dpstrf(shared, _DEPENDENT)[2] == len(shared)):
        return dof
    dof[dof > _LARGEST_MODEL] = np.nan
    strengths = problem.strengths(alphas)
    for row in np.flatnonzero(dof > 0):
        active = np.flatnonzero(fits.coefs[row])
        gram = design.gram(fits.columns[active]) if shared is None else shared[np.ix_(active, active)]
        dof[row] = _divergence(problem, gram, fits.columns[active], fits.coefs[row, active], strengths[row])
    return dof


def _divergence(problem: Problem, gram: Array, columns: Array, coefs: Array, strength: float) -> float:
    """`tr((G + P″)⁻¹(G + D))` on the active columns, where D is how the penalty's slopes follow the pilot."""
    terms, follows = problem.terms[columns], np.zeros(len(columns))
    bends = optimality(problem.settings.rule, terms, strength, coefs, np.zeros(len(columns)))[1]
    if problem.pilot is not None:
        slopes = strength * terms["weight"] * np.sign(coefs)
        np.divide(problem.settings.pilot_power * slopes, problem.pilot[columns], out=follows, where=slopes != 0)
    factor, order, rank, _ = lapack.dpstrf(gram + np.diag(bends), _DEPENDENT)
    if not rank:
        return 0.0
    return float(rank + lapack.dpotri(factor[:rank, :rank])[0].diagonal() @ (follows - bends)[order[:rank] - 1])


def _may_jump(problem: Problem, alphas: Array, fits: Stretch) -> Array:
    """Whether the objective has ceased to be convex in the columns that have entered by each alpha."""
    if problem.pilot is not None:  # a pilot with zeros was itself chosen from the data
        return np.full(len(alphas), not problem.pilot[problem.eligible].all())
    if problem.settings.is_lasso or not fits.columns.size:
        return np.zeros(len(alphas), bool)
    entries = np.where(fits.coefs != 0, alphas[:, None], 0.0).max(axis=0)
    order = np.argsort(-entries, kind="stable")[:_LARGEST_MODEL]
    terms, rule = problem.terms[fits.columns[order]], problem.settings.rule
    concavity = 1 - 1 / max(rule.formulas.slope(1 + excess, 1.0, rule.shape) for excess in np.geomspace(1e-6, 10, 100))
    least_bends = terms["ridge"] - concavity * terms["steepness"] * (terms["weight"] > 0)
    first_failure = lapack.dpotrf(problem.design.gram(fits.columns[order]) + np.diag(least_bends))[1]
    doubtful: Array = (alphas > 0) & (alphas <= (entries[order[first_failure - 1]] if first_failure else 0.0))
    return doubtful


def _by_shaking(problem: Problem, alphas: Array, fits: Stretch, noise: float) -> Array:
    """The covariance of the fitted values with seeded noise that is added to y, over its variance."""
    design = problem.design
    size = _SHAKE * noise / np.sqrt(design.n)

    def shake(seed: int) -> Array:
        signs = design.level(np.random.default_rng(seed).choice([-1.0, 1.0], len(design.y)) * (design.weights > 0))
        moved = as_problem(design.with_response(design.response + size * signs), problem.settings).solve(alphas).fits
        along = design.correlate(signs[None])[0]
        covariance: Array = moved.coefs @ along[moved.columns] - fits.coefs @ along[fits.columns]
        return covariance

    count = int(np.clip(_SHAKEN // (design.X.size + 1), *_SHAKES))
    measured: Array = np.mean(threads.run(shake, range(count)), axis=0) / size
    return measured
