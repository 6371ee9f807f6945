import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms import SlidingCosine
from shrinkwave.transforms.coefficients import split_bands


@given(
    st.lists(st.integers(1, 11), min_size=1, max_size=3),
    st.none() | st.integers(1, 5),
    st.sampled_from([np.float32, np.float64, np.complex64]),
)
def test_the_inverse_is_exact_for_any_shape(shape, size, dtype):
    data = np.random.default_rng(0).normal(size=shape).astype(dtype)
    frame = SlidingCosine(size)
    back = frame.inverse(frame.forward(data))
    assert back.dtype == dtype
    np.testing.assert_allclose(back, data, atol=1e-5)


def test_each_position_holds_the_cosine_transform_of_its_block(rng):
    batch = rng.normal(size=(9, 2, 12))
    bands = [band.values[2, 1, 5] for band in SlidingCosine((3, 4)).forward(batch, axes=(0, 2))]
    np.testing.assert_allclose(bands, dctn(batch[2:5, 1, 5:9], norm="ortho").ravel())


def test_leverages_are_the_diagonal_of_analysis_after_synthesis():
    frame, space = SlidingCosine((2, 3)), (4, 7)
    leverages = np.concatenate([band.ravel() for band in frame.leverages(space)])
    diagonal = [frame.analyse(frame.synthesise(unit, space))[k] for k, unit in enumerate(np.eye(len(leverages)))]
    np.testing.assert_allclose(leverages, diagonal)


def test_noise_gains_match_simulated_noise(rng):
    white = rng.normal(size=(1, 200, 201))
    noise = (white[..., 1:] + white[..., :-1]) / np.sqrt(2)
    frame, space = SlidingCosine(3), noise.shape[1:]
    gains = frame.noise_gains(space, NoiseField(np.ones((1, 1, 1, 1)), np.array([[0.5, 1.0, 0.5]])))
    measured = [band.std() for band in split_bands(frame.analyse(noise), frame.layout(space))]
    np.testing.assert_allclose(np.ravel(gains), measured, rtol=0.03)


@pytest.mark.parametrize("size", [0, 2.5, "8", (4, -1), (2, 2, 2), 80])
def test_a_bad_size_is_named(size):
    with pytest.raises(ValueError, match="size="):
        SlidingCosine(size).forward(np.zeros((100, 100)))


def test_too_many_coefficients_are_refused():
    with pytest.raises(ValueError, match="smaller size"):
        SlidingCosine(64).forward(np.zeros((1000, 1000), np.float32))
