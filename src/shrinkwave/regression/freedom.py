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
from shrinkwave.regression.solvers import Fits

_LARGEST_MODEL = 2048  # nonzeros: beyond this, inverting their matrix at every alpha costs more than shaking
_DEPENDENT = 1e-10  # a pivot below this belongs to a column that the others span
_SHAKE = 0.6  # of the noise: less is nearer to the data, and meets fewer of the jumps
_SHAKES = (12, 64)  # the fewest and most paths: the measurement's standard error falls as the root of their number
_SHAKEN = 1 << 19  # stored values of X over all of those paths, so that a small problem gets more of them


def degrees_of_freedom(problem: Problem, alphas: Array, fits: Fits, noise: float) -> Array:
    """Each fit's degrees of freedom, with the intercept's. `noise` is a share of the deviation of y."""
    if not problem.datafit.is_least_squares:
        return _counted(problem, alphas, fits)
    if problem.groups is not None or problem.settings.relax:
        return _by_shaking(problem, alphas, fits, max(noise, 1e-3)) + problem.design.centred
    dof = _divergences(problem, alphas, fits)
    doubtful = _may_jump(problem, alphas, fits) | np.isnan(dof)
    if doubtful.any():
        measured = _by_shaking(problem, alphas[doubtful], fits.rows(doubtful), max(noise, 1e-3))
        dof[doubtful] = np.fmax(dof[doubtful], measured)
    dof += problem.design.centred
    return dof


def _counted(problem: Problem, alphas: Array, fits: Fits) -> Array:
    """For other losses, the free coefficients. Under a ridge term each counts for the loss's share of its curvature."""
    datafit, dof = problem.datafit, np.empty(len(alphas))
    for row, strength in enumerate(problem.strengths(alphas)):
        coefs, penalty = fits.whole(row, datafit.size), problem.penalty.at(strength)
        ridges = penalty.terms["ridge"][penalty.is_free(coefs) & datafit.spread(np.ones(problem.design.p, bool), False)]
        curvature = datafit.loss.curvature(datafit.link(coefs)).sum(axis=1).mean() if ridges.any() else 1.0
        dof[row] = np.sum(curvature / (curvature + ridges))
    return dof + (datafit.width - problem.design.p) * max(datafit.loss.predictors - 1, 1)


def _divergences(problem: Problem, alphas: Array, fits: Fits) -> Array:
    """NaN where the model is too large."""
    design, settings = problem.design, problem.settings
    shared = design.gram(fits.members) if 0 < len(fits.members) <= _LARGEST_MODEL else None
    free = problem.penalty.of(fits.members).is_free(fits.coefs)
    dof: Array = np.count_nonzero(free, axis=1).astype(float)
    only_counts = settings.is_lasso and not settings.ridge and settings.l1_ratio == 1 and not settings.pilot_power
    if only_counts and (shared is None or lapack.dpstrf(shared, _DEPENDENT)[2] == len(shared)):
        return dof
    dof[dof > _LARGEST_MODEL] = np.nan
    strengths = problem.strengths(alphas)
    for row in np.flatnonzero(dof > 0):
        active = np.flatnonzero(free[row])
        gram = design.gram(fits.members[active]) if shared is None else shared[np.ix_(active, active)]
        dof[row] = _divergence(problem, gram, fits.members[active], fits.coefs[row, active], strengths[row])
    return dof


def _divergence(problem: Problem, gram: Array, columns: Array, coefs: Array, strength: float) -> float:
    """`tr((G + P″)⁻¹(G + D))` on the active columns, where D is how the penalty's slopes follow the pilot."""
    penalty, follows = problem.penalty.of(columns).at(strength), np.zeros(len(columns))
    terms, bends = penalty.terms, penalty.optimality(strength, coefs, np.zeros(len(columns)))[1]
    if problem.pilot is not None:
        slopes = strength * terms["weight"] * np.sign(coefs)
        np.divide(problem.settings.pilot_power * slopes, problem.pilot[columns], out=follows, where=slopes != 0)
    factor, order, rank, _ = lapack.dpstrf(gram + np.diag(bends), _DEPENDENT)
    if not rank:
        return 0.0
    return float(rank + lapack.dpotri(factor[:rank, :rank])[0].diagonal() @ (follows - bends)[order[:rank] - 1])


def _may_jump(problem: Problem, alphas: Array, fits: Fits) -> Array:
    """Whether the objective has ceased to be convex in the columns that have entered by each alpha."""
    if problem.pilot is not None:  # a pilot with zeros was itself chosen from the data
        return np.full(len(alphas), not problem.pilot[problem.eligible].all())
    if problem.settings.is_lasso or not fits.members.size:
        return np.zeros(len(alphas), bool)
    entries = np.where(fits.coefs != 0, alphas[:, None], 0.0).max(axis=0)
    order = np.argsort(-entries, kind="stable")[:_LARGEST_MODEL]
    terms, rule = problem.penalty.terms[fits.members[order]], problem.settings.rule
    concavity = 1 - 1 / max(rule.formulas.slope(1 + excess, 1.0, rule.shape) for excess in np.geomspace(1e-6, 10, 100))
    least_bends = terms["ridge"] - concavity * terms["steepness"] * (terms["weight"] > 0)
    first_failure = lapack.dpotrf(problem.design.gram(fits.members[order]) + np.diag(least_bends))[1]
    doubtful: Array = (alphas > 0) & (alphas <= (entries[order[first_failure - 1]] if first_failure else 0.0))
    return doubtful


def _by_shaking(problem: Problem, alphas: Array, fits: Fits, noise: float) -> Array:
    """The covariance of the fitted values with seeded noise that is added to y, over its variance."""
    design = problem.design
    size = _SHAKE * noise / np.sqrt(design.n)

    def shake(seed: int) -> Array:
        signs = design.level(np.random.default_rng(seed).choice([-1.0, 1.0], design.rows) * (design.weights > 0))
        shaken = as_problem(problem.datafit.shaken(size * signs), problem.settings)
        moved, along = shaken.solve(alphas).fits, problem.datafit.gradients((signs * design.roots)[None, None])[0]
        covariance: Array = moved.coefs @ along[moved.members] - fits.coefs @ along[fits.members]
        return covariance

    count = int(np.clip(_SHAKEN // (design.X.size + 1), *_SHAKES))
    measured: Array = np.mean(threads.run(shake, range(count)), axis=0) / size
    return measured
