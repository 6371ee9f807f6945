"""Classes, counts, survival and groups against glmnet and skglm.

    python benchmarks/regression_families.py [paths] [sparse] [cv] [sparse-cv]

shrinkwave runs at its default tolerance. glmnet runs at `thresh = 1e-10`, which leaves a larger KKT residual. It needs
an Rscript on the PATH that has conda-forge's r-glmnet and r-survival, and is skipped otherwise.
"""

import sys
import warnings
from functools import partial

import numpy as np
from regression_paths import label, once, run_r, simulate
from scipy import sparse
from scipy.special import expit
from timing import best_times, peak_bytes

from shrinkwave.regression import cross_validate, path

GLMNET = """
family <- given[4]; y <- matrix(y, n)
y <- switch(family, cox = survival::Surv(y[, 1], y[, 2]), multinomial = factor(y), drop(y))
run <- function() if (length(folds)) {
  cv.glmnet(X, y, family = family, lambda = alphas, foldid = folds, control = list(thresh = 1e-10))
} else glmnet(X, y, family = family, lambda = alphas, control = list(thresh = 1e-10))
seconds <- system.time(run())[["elapsed"]]
cat(if (seconds < 2) min(seconds, system.time(run())[["elapsed"]]) else seconds)
"""


def outcome(family, X):
    """A response to 20 columns, or to 2% of a sparse design's."""
    rng, (n, p) = np.random.default_rng(2), X.shape
    count = p // 50 if sparse.issparse(X) else 20
    signals = X[:, rng.choice(p, count, replace=False)] @ rng.standard_normal((count, 4))
    signals /= signals.std(axis=0)
    event, censoring = rng.exponential(np.exp(-signals[:, 0])), rng.exponential(3, n)
    return {
        "binomial": 1 * (rng.random(n) < expit(2 * signals[:, 0])),
        "poisson": rng.poisson(np.exp(0.5 + 0.7 * signals[:, 0])),
        "multinomial": (1.5 * signals + rng.gumbel(size=(n, 4))).argmax(axis=1),
        "cox": np.column_stack([np.minimum(event, censoring), event <= censoring]),
    }[family]


def problem(family, n, p, rho):
    X = simulate(n, p, rho, stored=20)[0]
    y = outcome(family, X)
    return X, y, path(X, y, family=family, n_alphas=1).alpha_max * np.geomspace(1, 0.02 if n > p else 0.1, 100)


def report(case, ours, peer, name="glmnet", more=""):
    print(f"{case:44} {1e3 * ours:8.1f} ms  {f'{name} {peer[0] / ours:.1f}x' if peer else ''}{more}", flush=True)


def memory(call, X):
    return f"  memory {peak_bytes(call) / (X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes):.1f} X"


def family_path(family, *shape):
    X, y, alphas = problem(family, *shape)
    run = partial(path, X, y, alphas=alphas, family=family)
    peer = run_r(GLMNET, X, y, alphas, (), family)
    report(f"{family} {label(*shape)}", best_times(run)[0], peer, more=memory(run, X))
    if family == "binomial" and not sparse.issparse(X):
        report(f"{family} MCP {label(*shape)}", best_times(partial(run, penalty="mcp"))[0], peer, "glmnet's LASSO")


def group_path(n, p, rho, size=5):
    from skglm import datafits, penalties, solvers

    X, y, _ = simulate(n, p, rho)
    X = np.asfortranarray(np.hstack([np.linalg.qr(block)[0] for block in np.hsplit(X, p // size)]) * n**0.5)
    run = partial(path, X, y, column_groups=np.arange(p) // size, alpha_min_ratio=0.05)
    groups, alphas = (np.arange(0, p + 1, size, dtype="i4"), np.arange(p, dtype="i4")), run().alphas
    solver, weights = solvers.GroupBCD(tol=1e-6, fit_intercept=False), np.full(p // size, size**0.5)

    def peer(alphas):
        coef, datafit = np.zeros(p), datafits.QuadraticGroup(*groups)
        for alpha in alphas:
            coef = solver.solve(X, y, datafit, penalties.WeightedGroupL2(alpha, weights, *groups), coef, X @ coef)[0]

    peer(alphas[:3])
    report(f"groups of {size}, {label(n, p, rho)}", best_times(run)[0], [once(partial(peer, alphas))], "skglm")


def paths():
    for shape in (TALL, WIDE):
        for family in ("binomial", "poisson", "multinomial", "cox"):
            family_path(family, *shape)
        group_path(*shape)


def validation(*shapes):
    for shape in shapes:
        X, y, alphas = problem("binomial", *shape)
        folds = 1 + np.arange(len(y)) % 10
        run = partial(cross_validate, X, y, alphas=alphas, family="binomial", cv=folds)
        more = memory(partial(run, workers=1), X) + " on one thread"
        peer = run_r(GLMNET, X, y, alphas, folds, "binomial")
        report(f"10-fold CV, binomial {label(*shape)}", once(run), peer, more=more)


TALL, WIDE, SPARSE = (5000, 200, 0.5), (400, 5000, 0.5), (20_000, 100_000, None)
PARTS = {
    "paths": paths,
    "sparse": partial(family_path, "binomial", *SPARSE),
    "cv": partial(validation, TALL, WIDE),
    "sparse-cv": partial(validation, SPARSE),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
