import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.signal import fftconvolve

import shrinkwave as sw
from shrinkwave.methods.images import AUTO, FAST
from shrinkwave.methods.images.method import _TILE_SAMPLES, _tiling
from shrinkwave.noise.field import NoiseField

both = pytest.mark.parametrize("method", ["auto", "fast"])


def decibels(estimate, truth):
    return -10 * np.log10(np.mean(np.abs(estimate - truth) ** 2))


def test_auto_beats_fast_which_beats_wavelets(phantom, rng):
    truth = phantom((96, 96))
    noisy = truth + rng.normal(size=truth.shape)
    auto, fast, wavelet = (decibels(sw.denoise(noisy, m), truth) for m in ("auto", "fast", sw.Shrinkage("sym4")))
    assert auto > fast + 0.3 > wavelet + 2


@pytest.mark.parametrize(("method", "psnr"), [("auto", 29.45), ("fast", 28.7)])
def test_a_photograph(data, rng, method, psnr):
    truth = np.asarray(Image.open(data / "images/grey/01.png")) / 255
    assert decibels(sw.denoise(truth + 25 / 255 * rng.normal(size=truth.shape), method), truth) > psnr


@pytest.mark.parametrize("shape", [(24, 48, 48), (80, 80, 6)])
def test_a_volume_gains_on_its_slices(phantom, rng, shape):
    truth = phantom(shape)
    noisy = truth + rng.normal(size=shape)
    slices = sw.denoise(noisy, noise=1.0, axes=tuple(np.argsort(shape)[1:]))
    assert decibels(sw.denoise(noisy, noise=1.0), truth) > decibels(slices, truth) + 1.5


def test_patches_stretch_along_a_still_scene_and_not_across_unrelated_slices(phantom, rng):
    def gain(truth):
        noisy = truth + rng.normal(size=truth.shape)
        whole, slices = (sw.denoise(noisy, "fast", noise=1.0, axes=axes) for axes in ((0, 1, 2), (1, 2)))
        return decibels(whole, truth) - decibels(slices, truth)

    assert gain(np.stack([phantom((48, 48))] * 24)) > 6
    assert gain(np.stack([phantom((48, 48), seed) for seed in range(8)])) > -0.9


@both
def test_colour_is_denoised_jointly_with_each_channels_level(phantom, rng, method):
    truth = phantom((64, 64))[..., None] * [1.0, 0.8, 0.6]
    levels = np.array([0.3, 1.0, 2.0])
    noisy = truth + levels * rng.normal(size=truth.shape)
    apart = np.dstack([sw.denoise(noisy[..., k], method, noise=levels[k]) for k in range(3)])
    assert decibels(sw.denoise(noisy, method), truth) > decibels(apart, truth) + 4


def test_a_constant_alpha_channel_passes_through(phantom, rng):
    noisy = phantom((40, 40))[..., None] + rng.normal(size=(40, 40, 4))
    noisy[..., 3] = 255
    np.testing.assert_array_equal(sw.denoise(noisy)[..., 3], 255)


def test_a_spectral_cube_beats_its_best_low_rank_approximation(phantom, rng):
    spectra = np.exp(-(((np.linspace(0, 1, 80) - np.array([[0.2], [0.5], [0.8]])) / 0.15) ** 2))
    truth = np.dstack([phantom((40, 40), seed) for seed in range(3)]) @ spectra
    noisy = truth + rng.normal(size=truth.shape)
    u, s, vt = np.linalg.svd(noisy.reshape(-1, 80), full_matrices=False)
    low_rank = (u[:, :3] * s[:3] @ vt[:3]).reshape(truth.shape)
    assert decibels(sw.denoise(noisy, noise=1.0, channel_axis=-1), truth) > decibels(low_rank, truth) + 1


@both
def test_a_change_of_phase_turns_the_result(phantom, rng, method):
    truth = phantom((48, 48)) * np.exp(0.03j * np.arange(48))
    noisy = truth + rng.normal(size=truth.shape) + 1j * rng.normal(size=truth.shape)
    estimate = sw.denoise(noisy, method, noise=1.0)
    assert decibels(estimate, truth) > decibels(noisy, truth) + 8
    np.testing.assert_allclose(sw.denoise(noisy * np.exp(1j), method, noise=1.0), estimate * np.exp(1j), atol=1e-3)


@pytest.mark.parametrize("method", [AUTO, FAST])
def test_correlated_noise_is_removed_when_declared(phantom, rng, method):
    blur = np.outer([1, 2, 1], [1, 3, 4, 3, 1]) / np.sqrt(6 * 36)
    truth = phantom((96, 64))
    noisy = (truth + 0.5 * fftconvolve(rng.normal(size=(98, 68)), blur, "valid"))[None, None]
    level = np.full((1, 1, 1, 1), 0.5)
    told, white = (method.apply(noisy, NoiseField(level, c)).estimate for c in (fftconvolve(blur, blur), None))
    assert decibels(told, truth) > decibels(white, truth) + 2


@pytest.mark.parametrize("method", [AUTO, FAST])
def test_each_channel_has_its_own_spectrum(phantom, rng, method):
    blurs = np.zeros((2, 7, 7))
    blurs[0, 3, 3], blurs[1] = 1, np.outer(np.hanning(7), np.hanning(7)) / np.sum(np.hanning(7) ** 2)
    truth = np.stack([phantom((64, 96)), phantom((64, 96), 1) / 2])
    noisy = (truth + fftconvolve(rng.normal(size=(2, 70, 102)), blurs, "valid", axes=(1, 2)))[None]
    own, level = fftconvolve(blurs, blurs, axes=(1, 2)), np.ones((1, 1, 1, 1))
    told, shared, swapped = (
        decibels(method.apply(noisy, NoiseField(level, c)).estimate, truth) for c in (own, own.mean(axis=0), own[::-1])
    )
    assert told > max(shared + 0.1, swapped + 1)


@both
@pytest.mark.parametrize("where", ["scattered", "patch"])
def test_samples_with_huge_error_bars_harm_no_neighbour(phantom, rng, method, where):
    truth = phantom((64, 64))
    bad = rng.random(truth.shape) < 0.03 if where == "scattered" else np.pad(np.ones((12, 20), bool), ((26,), (22,)))
    noise, levels = rng.normal(size=truth.shape), np.where(bad, 1e3, 1.0)
    even, uneven = (sw.denoise(truth + level * noise, method, noise=level, axes=(0, 1)) for level in (1.0, levels))
    assert decibels(uneven[~bad], truth[~bad]) > decibels(even[~bad], truth[~bad]) - 0.8


@both
@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e9)])
def test_the_result_follows_the_units(phantom, rng, method, scale, offset):
    noisy = phantom((40, 40)) + rng.normal(size=(40, 40))
    moved = sw.denoise(noisy * scale + offset, method, noise=scale)
    assert decibels((moved - offset) / scale, sw.denoise(noisy, method, noise=1.0)) > 40


@both
@pytest.mark.parametrize("height", [900, 1e7])
def test_noise_is_removed_on_both_sides_of_a_huge_step(rng, method, height):
    truth = height * (np.indices((64, 64))[1] > 30)
    assert decibels(sw.denoise(truth + rng.normal(size=truth.shape), method, noise=1.0), truth) > 9


@both
def test_an_overstated_level_does_not_bring_the_noise_back(rng, method):
    noise = rng.normal(size=(64, 64))
    assert max(sw.denoise(noise, method, noise=level, axes=(0, 1)).std() for level in (1.5, 3.0, 100.0)) < 0.05


@given(
    st.lists(st.sampled_from([1, 2, 3, 5, 8, 17, 50]), min_size=2, max_size=3).filter(lambda s: np.prod(s) < 5000),
    st.sampled_from([AUTO, FAST]),
    st.sampled_from([1e-200, 1e-4, 1.0, 1e200]),
)
def test_any_shape_and_level_give_a_result_within_the_datas_reach(shape, method, level):
    stack = np.random.default_rng(0).normal(size=(1, 2, *shape))
    estimate = method.apply(stack, NoiseField(np.full((1,) * stack.ndim, level))).estimate
    assert np.abs(estimate - stack).max() <= 6 * min(level, 1.0)


@pytest.mark.parametrize("shape", [(8, 8), (5, 600), (600, 2)])
def test_tiny_and_narrow_images_are_denoised(rng, shape):
    assert sw.denoise(rng.normal(size=shape), noise=1.0, axes=(0, 1)).std() < 0.35


@pytest.mark.parametrize("shape", [(1, 1, 1300, 700), (2, 1, 3, 200_000), (1, 1, 4, 900, 900), (1, 300, 400, 400)])
def test_tiles_stay_small(shape):
    tiles = _tiling(shape).tiles()
    assert len(tiles) > 1
    assert max(np.prod([part.stop - part.start for part in tile.window]) for tile in tiles) < 1e7


def test_tiles_leave_no_seam(monkeypatch, rng):
    truth = np.sin(np.indices((160, 160)) / 40).sum(axis=0)
    noisy = truth + rng.normal(size=truth.shape)
    whole = sw.denoise(noisy, noise=1.0, axes=(0, 1))
    monkeypatch.setitem(_TILE_SAMPLES, 2, 80**2)
    tiled = sw.denoise(noisy, noise=1.0, axes=(0, 1))
    jumps = [np.abs(np.diff(each - truth, axis=0)).mean(axis=1) for each in (tiled, whole)]
    assert (jumps[0] < 1.3 * jumps[1]).all()
    assert decibels(tiled, truth) > decibels(whole, truth) - 0.3


def test_workers_do_not_change_the_result(rng):
    noisy = rng.normal(size=(150, 150, 3)).cumsum(axis=0)
    np.testing.assert_array_equal(*(sw.denoise(noisy, noise=1.0, workers=workers) for workers in (1, 3)))


def test_memory_beyond_the_result_is_bounded_by_the_tiles(monkeypatch, rng):
    monkeypatch.setitem(_TILE_SAMPLES, 2, 200**2)
    noisy = rng.standard_normal((1000, 1000), np.float32)
    sw.denoise(noisy[:50, :50], "fast", noise=1.0)
    tracemalloc.start()
    sw.denoise(noisy, "fast", noise=1.0, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * noisy.nbytes


@both
def test_stars_keep_their_light_though_their_error_bars_are_large(rng, method):
    truth = np.full((48, 48), 4.0)
    truth[8::16, 8::16] = np.geomspace(100, 1e6, 9).reshape(3, 3)
    levels = np.sqrt(truth)
    estimate = sw.denoise(truth + levels * rng.normal(size=truth.shape), method, noise=levels)
    assert (np.abs(estimate - truth) < 4 * levels).all()


def test_more_than_three_axes_fall_to_wavelets(rng):
    assert "wavelet" in str(sw.fit(rng.normal(size=(6, 6, 6, 6)), axes=(0, 1, 2, 3)).summary())


@pytest.mark.parametrize("level", [1.0, np.linspace(0.5, 1.5, 64)])
def test_the_sliding_cosine_serves_as_a_basis_for_shrinkage(phantom, rng, level):
    truth = phantom((64, 64))
    estimate = sw.denoise(
        truth + level * rng.normal(size=truth.shape), sw.Shrinkage(sw.transforms.SlidingCosine()), noise=level
    )
    assert np.mean((estimate - truth) ** 2) < 0.2
