import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

# The penalties' derivatives, written from their definitions and not from the rules.
SLOPES = {
    "lasso": lambda size, level: level + 0 * size,
    "mcp": lambda size, level: np.maximum(level - size / 3, 0),
    "scad": lambda size, level: np.clip((3.7 * level - size) / 2.7, 0, level),
    "garrote": lambda size, level: (np.sqrt(size**2 + 4 * level**2) - size) / 2,
}


@pytest.fixture
def small(rng):
    X = rng.standard_normal((100, 8))
    return X, X @ [3, 1.5, 0, 0, 2, 0, 0, 0] + rng.standard_normal(100)


@pytest.fixture(scope="session")
def simulate():
    def simulate(n, p, rho=0.5, seed=0):
        """Correlated columns, of which the first five matter."""
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n, p))
        for j in range(1, p):
            X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
        X = rng.permutation(X, axis=1)
        return X, X[:, :5] @ np.array([3, -2, 2, -1.5, 1.5])[:p] + rng.standard_normal(n)

    return simulate


@pytest.fixture(scope="session")
def kkt():
    def kkt(X, y, fits, penalty, *, ridge=0.0, sample_weight=None, penalty_weights=1.0, **switches):
        """The worst violation of the optimality conditions, as a share of the largest alpha."""
        X = X.toarray() if sparse.issparse(X) else X
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        weights, centred = weights / weights.sum(), switches.get("fit_intercept", True)
        X0 = X - centred * weights @ X
        scale = np.sqrt(weights @ X0**2) if switches.get("standardize", True) else np.ones(X.shape[1])
        residuals = (y - fits.coefs @ X.T - fits.intercepts[:, None]) * weights
        assert abs(residuals.sum(axis=1) if centred else fits.intercepts).max() < 1e-9 * abs(y).max()
        scale[scale < 1e-12] = 1
        b = fits.coefs * scale
        gradient = residuals @ X0 / scale - ridge * b
        slope = SLOPES[penalty](abs(b), fits.alphas[:, None] * penalty_weights)
        misses = np.where(b != 0, abs(gradient - np.copysign(slope, b)), abs(gradient) - slope)
        return misses.max() / fits.alpha_max

    return kkt


@pytest.fixture(scope="session")
def outcome():
    def outcome(family, X, seed=0):
        """A response to the first three columns. Survival times have ties."""
        rng, Z = np.random.default_rng(seed + 1), (X[:, :3] - X[:, :3].mean(axis=0)) / X[:, :3].std(axis=0)
        signal = Z @ [1.0, -0.7, 0.5]
        return {
            "gaussian": signal + rng.standard_normal(len(X)),
            "binomial": 1 * (rng.random(len(X)) < expit(1.5 * signal)),
            "poisson": rng.poisson(np.exp(0.5 + 0.5 * signal)),
            "multinomial": (1.5 * Z + rng.gumbel(size=Z.shape)).argmax(axis=1),
            "cox": np.c_[np.ceil(8 * rng.exponential(np.exp(-signal))), rng.random(len(X)) < 0.75],
        }[family]

    return outcome


@pytest.fixture(scope="session")
def efron():
    def efron(y, link, weights):
        """The log partial likelihood and its derivative, term by term."""
        (time, event), hazards = y.T, weights * np.exp(link)
        total, slope = weights * event @ link, weights * event
        for moment in np.unique(time[weights * event > 0]):
            tied = (time == moment) & (weights * event > 0)
            for gone in np.arange(tied.sum()) / tied.sum():
                risks = hazards * ((time >= moment) - gone * tied)
                total -= weights[tied].mean() * np.log(risks.sum())
                slope = slope - weights[tied].mean() * risks / risks.sum()
        return total, slope

    return efron


@pytest.fixture(scope="session")
def optimality(efron):
    def optimality(X, y, fits, penalty, family, l1_ratio=1.0, ridge=0.0, offset=0.0, bounds=(-np.inf, np.inf), **given):
        """The worst violation of the optimality conditions of any family, as a share of the largest alpha."""
        (n, p), worst, centred = X.shape, 0.0, given.get("fit_intercept", True) or family == "cox"
        weights, factors = given.get("sample_weight", np.ones(n)), given.get("penalty_weights", np.ones(p))
        weights, groups, (low, high) = weights / weights.sum(), given.get("column_groups", np.arange(p)), bounds
        X0, blocks = X - centred * weights @ X, [np.flatnonzero(groups == group) for group in np.unique(groups)]
        grams = [X0[:, j].T * weights @ X0[:, j] if given.get("standardize", True) else np.eye(len(j)) for j in blocks]
        roots = [np.linalg.cholesky(gram).T for gram in grams]
        for alpha, coefs, intercept in zip(fits.alphas, fits.coefs, fits.intercepts, strict=True):
            link = X @ coefs.T + intercept + offset
            if family == "multinomial":
                residual = weights * (np.eye(link.shape[1])[y] - softmax(link, axis=1)).T
            elif family == "cox":
                residual = efron(y, link, weights)[1][None]
            else:
                residual = (
                    weights * (y - {"binomial": expit, "poisson": np.exp, "gaussian": np.array}[family](link))[None]
                )
            worst = max(worst, abs(residual.sum(axis=1) if centred else intercept).max())
            assert ((low <= coefs) & (coefs <= high)).all()
            for coef, gradient in zip(np.atleast_2d(coefs), residual @ X0, strict=True):
                for j, root in zip(blocks, roots, strict=True):
                    b, level = root @ coef[j], alpha * factors[j[0]]
                    pull = np.linalg.solve(root.T, gradient[j]) - (ridge + (1 - l1_ratio) * level) * b
                    slope = SLOPES[penalty](np.linalg.norm(b), l1_ratio * level * np.sqrt(len(j)))
                    miss = pull - slope * b / np.linalg.norm(b) if b.any() else pull
                    ends = np.broadcast_to(high if miss[0] > 0 else low, p)
                    if abs(coef[j[0]] - ends[j[0]]) > 1e-12:
                        worst = max(worst, np.linalg.norm(miss) - (0 if b.any() else slope))
        return worst / fits.alpha_max

    return optimality
