import warnings
from unittest.mock import patch

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from shrinkwave._native import threads
from shrinkwave.transforms import Cosine, StationaryWavelet, Wavelet
from shrinkwave.transforms.filtering import cascade, kernel

MODES = {"symmetric": "symmetric", "periodic": "periodization"}
NAMES = [name for name in pywt.wavelist(kind="discrete") if name != "dmey"]
shapes = st.lists(st.integers(1, 37), min_size=1, max_size=3).map(tuple)
names = st.sampled_from(["haar", "db2", "db3", "sym4", "bior2.2", "rbio3.1"])
edges = st.sampled_from(list(MODES))
kinds = st.sampled_from([Wavelet, StationaryWavelet])


def draw(shape, dtype="float64"):
    parts = np.random.default_rng(1).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def reference(y, name, levels, edge="symmetric", axes=None):
    with warnings.catch_warnings(action="ignore"):
        return pywt.wavedecn(y, name, MODES[edge], levels, axes)


def assert_same_bands(ours, theirs, tolerance=1e-10):
    assert_allclose(ours[0], theirs[0], atol=tolerance)
    for mine, other in zip(ours[1:], theirs[1:], strict=True):
        assert mine.keys() == other.keys()
        for key in mine:
            assert_allclose(mine[key], other[key], atol=tolerance)


@pytest.mark.parametrize("edge", MODES)
def test_every_wavelet_matches_pywavelets_and_inverts(edge):
    y = draw((151,))
    for name in NAMES:
        assert_same_bands(Wavelet(name, 3, edge).forward(y).to_pywt(), reference(y, name, 3, edge))
        for basis in (Wavelet(name, 3, edge), StationaryWavelet(name, 3, edge)):
            assert_allclose(basis.inverse(basis.forward(y)), y, atol=1e-8, err_msg=name)


@given(shapes, names, st.integers(1, 4), edges)
def test_any_shape_matches_pywavelets(shape, name, levels, edge):
    y = draw(shape)
    assert_same_bands(Wavelet(name, levels, edge).forward(y).to_pywt(), reference(y, name, levels, edge))


@given(st.integers(8000, 150_000), st.sampled_from(["haar", "db3", "sym8", "coif17"]), st.integers(1, 10), edges)
def test_long_signals_match_pywavelets_across_slabs(length, name, levels, edge):
    y, basis = draw((2, length)), Wavelet(name, levels, edge)
    coefficients = basis.forward(y, axes=1)
    assert_same_bands(coefficients.to_pywt(), reference(y, name, levels, edge, [1]))
    assert_allclose(basis.inverse(coefficients), y, atol=1e-8)


@pytest.mark.parametrize("axes", [0, -1, (0, 2), (2, 0)])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_chosen_axes_and_types(axes, dtype):
    y, basis = draw((21, 3, 40), dtype), Wavelet("db2", 2)
    coefficients = basis.forward(y, axes)
    assert_same_bands(coefficients.to_pywt(), reference(y, "db2", 2, axes=np.atleast_1d(axes)), 1e-5)
    back = basis.inverse(coefficients)
    assert back.dtype == dtype
    assert_allclose(back, y, atol=1e-5)


@pytest.mark.parametrize("shape", [(256,), (32, 48), (16, 8, 24)])
@pytest.mark.parametrize("name", ["haar", "db3", "bior4.4"])
def test_stationary_matches_pywavelets(shape, name):
    y = draw(shape)
    ours = StationaryWavelet(name, 3, "periodic").forward(y).to_pywt()
    assert_same_bands(ours, pywt.swtn(y, name, 3, trim_approx=True))


@given(kinds, shapes, names, st.none() | st.integers(1, 3), edges, st.sampled_from(["float32", "float64"]))
def test_reconstruction(kind, shape, name, levels, edge, dtype):
    y, basis = draw(shape, dtype), kind(name, levels, edge)
    assert_allclose(basis.inverse(basis.forward(y)), y, atol=1e-9 if dtype == "float64" else 1e-3)


@pytest.mark.parametrize("shape", [(1_000_003,), (1001, 703), (5, 300, 411), (97, 83, 101)])
@pytest.mark.parametrize("kind", [Wavelet, StationaryWavelet])
def test_large_data_inverts_the_same_with_any_workers(kind, shape):
    y, basis = draw(shape, "float32"), kind("db3", 2 if len(shape) == 1 else None if kind is Wavelet else 1)
    with threads.limit(1):
        serial = basis.forward(y)
    with threads.limit(3):
        assert_array_equal(basis.forward(y).values, serial.values)
        assert np.abs(basis.inverse(serial) - y).max() < 1e-4


@given(st.lists(st.integers(1, 6), min_size=1, max_size=3), st.sampled_from(["haar", "db4", "coif2"]))
def test_periodic_edges_keep_energy(multiples, name):
    y = draw(tuple(8 * each for each in multiples))
    assert_allclose(np.sum(Wavelet(name, 3, "periodic").forward(y).values ** 2), np.sum(y**2))


@pytest.mark.parametrize("kind", [Wavelet, StationaryWavelet])
def test_gains_are_the_noise_in_each_band(kind):
    impulses = kind("bior3.5", 3, "periodic").forward(np.eye(128), axes=1)
    for band in impulses:
        assert_allclose(np.linalg.norm(band.values, axis=0), band.gain)


@pytest.mark.parametrize("length", [5, 37, 400])
@pytest.mark.parametrize("edge", MODES)
@pytest.mark.parametrize("kind", [Wavelet, StationaryWavelet])
def test_leverages_are_the_diagonal_of_analysis_after_synthesis(kind, edge, length):
    basis = kind("bior2.2", 3, edge)
    empty = basis.forward(np.zeros(length))
    units = np.eye(empty.values.size)
    diagonal = [basis.forward(basis.inverse(empty.with_values(unit))).values @ unit for unit in units]
    assert_allclose(np.concatenate(basis.leverages((length,))), diagonal, atol=1e-12)


def test_reads_each_of_pywavelets_lists():
    basis, signal, image = Wavelet("db2", 2), draw((51,)), draw((33, 40))
    for y, bands in [
        (signal, pywt.wavedec(signal, "db2", level=2)),
        (image, pywt.wavedec2(image, "db2", level=2)),
        (image, [list(each) if isinstance(each, tuple) else each for each in pywt.wavedec2(image, "db2", level=2)]),
        (image, pywt.wavedecn(image, "db2", level=2)),
    ]:
        assert_allclose(basis.inverse(basis.from_pywt(bands, y.shape)), y, atol=1e-12)
    with pytest.raises(ValueError, match="Check levels"):
        basis.from_pywt(pywt.wavedec(signal, "db2", level=3), signal.shape)


def test_a_thin_axis_gets_the_levels_that_fit():
    coefficients = Wavelet("db2").forward(draw((10, 128, 128)))
    assert coefficients[0].values.shape == (6, 10, 10)
    with pytest.raises(ValueError, match="same depth"):
        coefficients.to_pywt()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Wavelet("dmey"), "cannot be inverted"),
        (lambda: Wavelet("morl"), "not a discrete wavelet"),
        (lambda: Wavelet(levels=0), "levels=0"),
        (lambda: Wavelet(edges="zero"), "edges='zero'"),
        (lambda: Wavelet().forward(np.ma.array([1.0, 2.0], mask=[0, 1])), "masked"),
        (lambda: Cosine().forward([1.0, 2.0]).to_pywt(), "for wavelet coefficients"),
        (lambda: Wavelet().forward([]), "at least one"),
        (lambda: Wavelet().forward([1.0, 2.0], axes=1), "axes=1"),
        (lambda: StationaryWavelet(levels=20).forward(np.ones((9, 9))), "fewer levels"),
        (lambda: Wavelet("db2", 1).inverse(Wavelet("db3", 1).forward(np.ones(16))), "another transform"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_wavelet_object_of_pywavelets_is_asked_for_its_name():
    with pytest.raises(TypeError, match="the name of a wavelet"):
        Wavelet(pywt.Wavelet("db2"))


def test_coefficients_name_their_bands():
    coefficients = Wavelet("haar", 2).forward(np.ones(8))
    assert repr(coefficients).endswith("a2 (2,), d2 (2,), d1 (4,)")
    assert_array_equal(coefficients, coefficients.values)
    with pytest.raises(KeyError, match="a2, d2, d1"):
        coefficients["d3"]


@given(kinds, shapes, names, st.integers(1, 4), edges)
def test_the_kernels_stay_inside_their_arrays(kind, shape, name, levels, edge):
    """Every buffer lies between NaNs: a stray read spoils the result, and a stray write spoils them."""
    fenced = []

    def fence(size, dtype):
        fenced.append(np.full(size + 512, np.nan, dtype))
        return fenced[-1][256:-256]

    y, basis = fence(np.prod(shape), float).reshape(shape), kind(name, min(levels, 5 - len(shape)), edge)
    y[...] = draw(shape)
    with patch.object(cascade, "empty", fence), patch.object(kernel, "empty", fence):
        assert_allclose(basis.inverse(basis.forward(y)), y, atol=1e-9)
    assert all(np.isnan(array[:256]).all() and np.isnan(array[-256:]).all() for array in fenced)
