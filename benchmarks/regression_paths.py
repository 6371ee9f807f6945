"""Regularisation paths and cross-validation against glmnet, scikit-learn and skglm.

    python benchmarks/regression_paths.py [paths] [few] [single] [concave] [cv] [memory]

Each iterative peer runs at the loosest of its tolerances that brings its KKT residual within 2e-6 of the largest
alpha. glmnet needs an Rscript on the PATH that has the package (conda-forge's r-glmnet), and is skipped otherwise.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import Lasso, LassoCV, LassoLarsCV, lars_path, lasso_path
from sklearn.model_selection import KFold
from timing import best_times, peak_bytes

from shrinkwave.regression import SparseRegressor, SparseRegressorCV, path

MATCHED = 2e-6
READ = """
suppressMessages(library(glmnet))
given <- commandArgs(TRUE); setwd(given[1]); n <- as.integer(given[2]); p <- as.integer(given[3])
numbers <- function(name) readBin(name, "double", file.size(name) / 8)
X <- if (file.exists("rows")) {
  sparseMatrix(i = numbers("rows"), p = numbers("starts"), x = numbers("X"), dims = c(n, p), index1 = FALSE)
} else matrix(numbers("X"), n, p)
y <- numbers("y"); alphas <- numbers("alphas"); folds <- numbers("folds")
"""
GLMNET = """
residual <- function(fit) {
  b <- as.matrix(fit$beta); scale <- numbers("scales")
  gradient <- as.matrix(crossprod(X, y - predict(fit, X))) / n / scale
  level <- rep(alphas, each = p)
  max(ifelse(b != 0, abs(gradient - level * sign(b)), abs(gradient) - level)) / alphas[1]
}
glmnet.control(fdev = 0, devmax = 1)
for (thresh in 10^(-11:-16)) {
  seconds <- system.time(fit <- glmnet(X, y, lambda = alphas, thresh = thresh, maxit = 1e8))[["elapsed"]]
  if (residual(fit) <= as.numeric(given[4])) break
}
run <- function() glmnet(X, y, lambda = alphas, thresh = thresh, maxit = 1e8)
if (length(folds)) {
  seconds <- system.time(cv.glmnet(X, y, lambda = alphas, foldid = folds, thresh = thresh, maxit = 1e8))[["elapsed"]]
} else if (seconds < 0.3) {
  repeats <- ceiling(0.3 / (seconds + 0.001))
  seconds <- system.time(for (i in 1:repeats) run(), gcFirst = FALSE)[["elapsed"]] / repeats
}
cat(seconds, residual(fit))
"""


def simulate(n, p, rho, stored=10):
    """Standardised columns with neighbours correlated by `rho`, or, if it is None, sparse ones of `stored` values."""
    rng = np.random.default_rng(1)
    if rho is None:
        X = sparse.random_array((n, p), density=stored / n, format="csc", rng=rng, data_sampler=rng.standard_normal)
    else:
        X = np.asfortranarray(rng.standard_normal((n, p)))
        for j in range(1, p):
            X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
        X -= X.mean(axis=0)
        X /= X.std(axis=0)
    count = 200 if rho is None else min(20, p // 2)
    signal = X[:, rng.choice(p, count, replace=False)] @ rng.standard_normal(count)
    y = signal + rng.standard_normal(n) * signal.std() / np.sqrt(3)
    y = (y - y.mean()) / y.std()
    return X, y, path(X, y, n_alphas=1).alpha_max * np.geomspace(1, 0.01, 100)


def label(n, p, rho):
    return f"{n}x{p} " + ("sparse" if rho is None else f"rho {rho}")


def glmnet_seconds(X, y, alphas, folds=()):
    """R's own timing, with the KKT residual that it reached, or None without R."""
    return run_r(GLMNET, X, y, alphas, folds, MATCHED)


def run_r(program, X, y, alphas, folds, setting):
    """The numbers that an R program prints about these data."""
    if not shutil.which("Rscript"):
        return None
    arrays = {"X": X.data, "rows": X.indices, "starts": X.indptr} if sparse.issparse(X) else {"X": X.T}
    scales = path(X, np.arange(len(y)), n_alphas=1).scales
    arrays |= {"y": y.T, "alphas": alphas, "folds": folds, "scales": np.where(scales > 0, scales, 1)}
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            np.asarray(values, float).tofile(Path(folder, name))
        script = Path(folder, "time.R")
        script.write_text(READ + program)
        run = subprocess.run(
            ["Rscript", script, folder, *map(str, (*X.shape, setting))], capture_output=True, text=True
        )
    if run.returncode:
        print("  glmnet skipped:", " ".join(run.stderr.split()))
        return None
    return tuple(map(float, run.stdout.split()))


def coordinate_descent_tolerance(X, y, alphas):
    for tol in 10.0 ** np.arange(-5, -10, -0.5):
        coefs = lasso_path(X, y, alphas=alphas, tol=tol, max_iter=100_000)[1]
        gradient = X.T @ (y[:, None] - X @ coefs) / len(y)
        misses = np.where(coefs != 0, abs(gradient - alphas * np.sign(coefs)), abs(gradient) - alphas)
        if misses.max() <= MATCHED * alphas[0]:
            break
    return tol


def report(case, ours, peers, glmnet=None):
    if glmnet:
        peers[f"glmnet (KKT {glmnet[1]:.0e})"] = glmnet[0]
    ratios = ", ".join(f"{name} {seconds / ours:.1f}x" for name, seconds in peers.items())
    print(f"{case:32} {1e3 * ours:8.1f} ms  {ratios}", flush=True)


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def lasso(n, p, rho, glmnet=True):
    X, y, alphas = simulate(n, p, rho)
    ours, peers = best_times(lambda: path(X, y, alphas=alphas), seconds=0.2)[0], {}
    if rho is not None and n > p and rho < 0.99:
        tol = coordinate_descent_tolerance(X, y, alphas)
        peers["lasso_path"] = best_times(lambda: lasso_path(X, y, alphas=alphas, tol=tol), seconds=0.2)[0]
    if rho is not None:
        lars = partial(lars_path, X, y, method="lasso", Gram="auto", alpha_min=alphas[-1], max_iter=10_000)
        peers["lars_path"] = min(once(lars), once(lars))
    report(f"lasso {label(n, p, rho)}", ours, peers, glmnet and glmnet_seconds(X, y, alphas))


def single(n, p, rho):
    X, y, alphas = simulate(n, p, rho)
    for alpha in alphas[[25, 60]]:
        models = SparseRegressor(alpha=alpha), Lasso(alpha, tol=1e-6)
        ours, peer = best_times(*(partial(model.fit, X, y) for model in models))
        report(f"one fit at {alpha / alphas[0]:.2f}, {label(n, p, rho)}", ours, {"Lasso": peer})


def concave(n, p, rho):
    from skglm import datafits, penalties, solvers

    X, y, alphas = simulate(n, p, rho)
    solver = solvers.AndersonCD(tol=0.5 * MATCHED * alphas[0], fit_intercept=False, max_iter=200)
    for name, penalty in [("mcp", penalties.MCPenalty(1.0, 3.0)), ("scad", penalties.SCAD(1.0, 3.7))]:

        def peer(alphas=alphas, penalty=penalty):
            solver.path(X, y, datafits.Quadratic(), penalty, alphas=alphas)

        ours, peers = best_times(lambda name=name: path(X, y, name, alphas), seconds=0)[0], {}
        if rho is not None:  # skglm cannot standardise a sparse design
            peer(alphas[:30])
            peers["skglm"] = once(peer)
        report(f"{name} {label(n, p, rho)}", ours, peers)


def cross_validation(n, p, rho):
    X, y, alphas = simulate(n, p, rho)
    folds = KFold(10)
    ours = best_times(lambda: SparseRegressorCV(alphas=alphas, cv=folds).fit(X, y), seconds=0.2)[0]
    if n > p:
        peer = LassoCV(alphas=alphas, tol=coordinate_descent_tolerance(X, y, alphas), max_iter=100_000)
    else:
        peer = LassoLarsCV(max_iter=int(1.2 * path(X, y, alphas=alphas).n_nonzero[-1]))
    seconds = min(once(lambda jobs=jobs: peer.set_params(cv=folds, n_jobs=jobs).fit(X, y)) for jobs in (1, -1, -1))
    fold_numbers = np.concatenate([np.full(len(test), k) for k, (_, test) in enumerate(folds.split(X), 1)])
    glmnet = glmnet_seconds(X, y, alphas, fold_numbers)
    report(f"10-fold CV {label(n, p, rho)}", ours, {type(peer).__name__: seconds}, glmnet)


def memory(n, p, rho):
    X, y, alphas = simulate(n, p, rho)
    seconds, peak = once(lambda: path(X, y, alphas=alphas)), peak_bytes(lambda: path(X, y, alphas=alphas))
    print(f"memory {label(n, p, rho):25} {1e3 * seconds:8.1f} ms  {peak / X.nbytes:.2f} of X, with the result")


TALL, WIDE, CORRELATED, SPARSE = (10_000, 500, 0.5), (500, 10_000, 0.5), (1000, 2000, 0.9), (10_000, 50_000, None)
PARTS = {
    "paths": (lasso, [(100, 20, 0.5), (100, 1000, 0.5), TALL, WIDE, CORRELATED, SPARSE]),
    "few": (partial(lasso, glmnet=False), [(1_000_000, 20, 0.5), (10_000, 500, 0.99), (1000, 2000, 0.99)]),
    "single": (single, [(100, 20, 0.5), (3000, 100, 0.5), TALL, WIDE]),
    "concave": (concave, [(200, 2000, 0.5), SPARSE]),
    "cv": (cross_validation, [(100, 20, 0.5), TALL, (200, 5000, 0.5)]),
    "memory": (memory, [TALL, WIDE, CORRELATED, (200, 500_000, 0.0)]),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or PARTS:
        measure, shapes = PARTS[part]
        for shape in shapes:
            measure(*shape)
