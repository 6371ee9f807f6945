import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz

import shrinkwave as sw
from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms import ShortTimeFourier


def matrices(frame, length):
    """Analysis and synthesis, with a row for each coefficient."""
    analysis = np.array([frame.forward(sample).values for sample in np.eye(length)]).T
    synthesis = np.array([frame.synthesise(value, (length,))[0] for value in np.eye(len(analysis))])
    return analysis, synthesis


@given(st.integers(1, 200), st.integers(1, 20), st.integers(3, 6), st.sampled_from("fdFD"), st.sampled_from([0, 1]))
def test_round_trip(length, hop, overlap, dtype, axis):
    parts = np.random.default_rng(length).standard_normal((2, length, 3))
    data = (parts[0] + 1j * parts[1] if dtype.isupper() else parts[0]).astype(dtype)
    frame = ShortTimeFourier(hop * overlap, overlap)
    back = frame.inverse(frame.forward(data, axes=axis))
    assert back.dtype == data.dtype
    np.testing.assert_allclose(back, data, atol=1e-5 if dtype in "fF" else 1e-12)


def test_spectra_are_those_of_scipy(rng):
    from scipy.signal import stft

    data, frame = rng.standard_normal(640), ShortTimeFourier(64)
    reference = stft(data, nperseg=64, noverlap=48, boundary=None, scaling="psd")[2].T
    np.testing.assert_allclose(frame.spectra(data)[3:-3], reference, atol=1e-12)
    np.testing.assert_allclose(frame.from_spectra(frame.spectra(data), 640), data, atol=1e-12)


def test_bands_hold_the_parts_of_the_spectra(rng):
    data, frame = rng.standard_normal(100), ShortTimeFourier(16)
    bands, spectra = frame.forward(data), frame.spectra(data)
    np.testing.assert_allclose(bands["cos3"].values - 1j * bands["sin3"].values, 2**0.5 * spectra[:, 3])


@pytest.mark.parametrize(("length", "window", "overlap"), [(37, 16, 4), (5, 16, 4), (30, 9, 3)])
def test_leverages_are_the_diagonal_of_analysis_after_synthesis(length, window, overlap):
    frame = ShortTimeFourier(window, overlap)
    analysis, synthesis = matrices(frame, length)
    np.testing.assert_allclose(np.concatenate(frame.leverages((length,))), (analysis * synthesis).sum(1), atol=1e-12)


def test_noise_gains_are_those_of_the_atoms():
    frame, lags = ShortTimeFourier(16), 0.6 ** np.arange(80)
    bands = frame.forward(np.eye(80), axes=-1)
    for band in list(bands)[1:]:
        assert band.gain == pytest.approx(np.linalg.norm(band.values[:, 10]))
    gains = frame.noise_gains((80,), NoiseField(np.ones((1, 1, 1)), np.concatenate([lags[:0:-1], lags])))
    for index in range(4, 11):
        atom = bands[index].values[:, 10]
        assert gains[index] == pytest.approx(np.sqrt(atom @ toeplitz(lags) @ atom), rel=2e-3)


def test_shrinkage_cleans_a_chirp_and_follows_an_offset(rng):
    chirp = 3 * np.sin(np.arange(4000) ** 2 / 8000)
    noisy, method = chirp + rng.standard_normal(4000), sw.Shrinkage(ShortTimeFourier(128), "garrote", "universal")
    estimate = sw.denoise(noisy, method, noise=1.0)
    assert np.mean((estimate - chirp) ** 2) < 0.3
    np.testing.assert_allclose(sw.denoise(noisy + 100, method, noise=1.0) - 100, estimate, atol=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ShortTimeFourier(30), "window=30"),
        (lambda: ShortTimeFourier(1 << 30), "at most 65536"),
        (lambda: ShortTimeFourier(32, 2), "overlap=2"),
        (lambda: ShortTimeFourier().forward(np.ones((9, 9))), "one axis"),
        (lambda: ShortTimeFourier().spectra([1j, 2]), "real data"),
        (lambda: ShortTimeFourier().spectra([]), "at least one sample"),
        (lambda: ShortTimeFourier().from_spectra(np.ones((3, 129)), 500), "length=500"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
