import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from shrinkwave.regression.designs import as_design

STORES = [np.ascontiguousarray, np.asfortranarray, sparse.csc_array]


@pytest.fixture(scope="module", params=STORES, ids=["rows", "columns", "sparse"])
def wide(request):
    """A weighted design, and its standardised columns."""
    rng = np.random.default_rng(0)
    X, weights = rng.standard_normal((203, 3001)) + 0.5, rng.uniform(0, 1, 203) * (np.arange(203) > 2)
    weights /= weights.sum()
    columns = np.sqrt(weights)[:, None] * (X - weights @ X)
    return as_design(request.param(X), weights, centred=True), columns / np.linalg.norm(columns, axis=0)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_products_with_any_number_of_residuals(wide, rng, count):
    (design, columns), residuals = wide, rng.standard_normal((count, 203))
    np.testing.assert_allclose(design.correlate(design.level(residuals)), residuals @ columns, atol=1e-12)


@given(
    seed=st.integers(0, 1000),
    predictors=st.integers(1, 3),
    roughness=st.sampled_from([0, 1e-9, 0.003, 0.03, 1]),
    size=st.sampled_from([0, 1e-9, 1]),
)
def test_no_product_that_reaches_its_floor_is_missed(wide, seed, predictors, roughness, size):
    (design, columns), rng = wide, np.random.default_rng(seed)
    walk = roughness * rng.standard_normal((9, predictors, 203)).cumsum(axis=0)
    residuals = size * (rng.standard_normal((predictors, 203)) + walk)
    exact = residuals.reshape(-1, 203) @ columns
    floors = np.quantile(abs(exact), 0.995) * np.ones(exact.shape)
    found = design.correlate_above(residuals, floors)
    above = np.maximum(abs(exact), abs(found)) > floors
    np.testing.assert_allclose(found[above], exact[above], rtol=1e-10)
