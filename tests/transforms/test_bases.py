import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz

from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms import Cosine, Fourier, Identity, Orthogonal, Wavelet

ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((64, 64))).Q


@given(
    st.sampled_from([Cosine(), Fourier(), Identity()]),
    st.lists(st.integers(1, 12), min_size=1, max_size=3),
    st.sampled_from(["float32", "float64", "complex64", "complex128"]),
    st.sampled_from([None, 0, -1]),
)
def test_a_basis_keeps_energy_and_inverts(basis, shape, dtype, axes):
    parts = np.random.default_rng(0).standard_normal((2, *shape))
    y = (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)
    coefficients = basis.forward(y, axes)
    assert coefficients.values.dtype == dtype
    assert not np.shares_memory(coefficients.values, y)
    assert_allclose(np.linalg.norm(coefficients.values), np.linalg.norm(y), rtol=1e-5)
    assert_allclose(basis.inverse(coefficients), y, atol=1e-5)


def test_fourier_lists_the_constant_then_cosines_and_sines():
    angle = 2 * np.pi * np.arange(8) / 8
    y = 1 + 2 * np.cos(angle) + 3 * np.sin(2 * angle)
    assert_allclose(Fourier().forward(y).values, [8**0.5, 4, 0, 0, 6, 0, 0, 0], atol=1e-12)


def test_a_matrix_of_ones_own(rng):
    basis, image = Orthogonal(ROTATION), rng.standard_normal((64, 64))
    assert_allclose(basis.forward(image)[0].values, ROTATION.T @ image @ ROTATION, atol=1e-12)
    assert_allclose(basis.inverse(basis.forward(image, axes=0)), image, atol=1e-12)
    with pytest.raises(ValueError, match="needs 64 samples"):
        basis.forward(image[:5])
    with pytest.raises(ValueError, match="not orthogonal"):
        Orthogonal(2 * ROTATION)


@pytest.mark.parametrize(
    "basis", [Cosine(), Fourier(), Identity(), Orthogonal(ROTATION), Wavelet("bior2.2", 2)], ids=str
)
def test_gains_under_correlated_noise(basis):
    lags = 0.5 ** np.arange(64)
    noise = NoiseField(np.ones((1, 1, 1)), np.r_[lags[20:0:-1], lags[:21]])
    for atoms, gain in zip(basis.forward(np.eye(64), axes=1), basis.noise_gains((64,), noise), strict=True):
        exact = np.sqrt(np.einsum("ik,ij,jk->k", atoms.values, toeplitz(lags), atoms.values))
        assert_allclose(np.broadcast_to(gain, exact.shape)[4:-4], exact[4:-4], rtol=0.03)
