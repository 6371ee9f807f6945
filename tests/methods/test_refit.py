import numpy as np
import pytest

import shrinkwave as sw
from shrinkwave.methods.refit import refit_peaks

PROFILES = {"Gauss": lambda distance: np.exp2(-(distance**2)), "Lorentz": lambda distance: 1 / (1 + distance**2)}
ONE = np.ones(1)


def bump(shape, half_width):
    """The distance from a point near the middle, in half widths."""
    return (
        np.sqrt(sum((at - length / 2 + 0.3) ** 2 for at, length in zip(np.indices(shape), shape, strict=True)))
        / half_width
    )


@pytest.mark.parametrize("method", ["auto", "fast"])
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(("height", "half_width", "least"), [(3, 3, 0.85), (5, 2, 0.95), (1.5, 12, 0.85)])
def test_a_faint_peak_on_a_slope_keeps_its_area(rng, method, profile, height, half_width, least):
    distance, slope = bump((600,), half_width), np.arange(600) / 100
    peak = height * PROFILES[profile](distance)
    found = sw.denoise(slope + peak + rng.standard_normal((60, 600)), method, noise=1.0, axes=-1) - slope
    assert least < found[:, distance < 3].mean(axis=0).sum() / peak[distance < 3].sum() < 1.08


def test_faint_stars_keep_their_flux(rng):
    distance = np.tile(bump((32, 32), 1.7), (12, 12))
    stars = 3.5 * PROFILES["Gauss"](distance)
    found = sw.denoise(stars + rng.standard_normal(stars.shape), "fast", noise=1.0, axes=(0, 1))
    assert found[distance < 3].sum() == pytest.approx(stars[distance < 3].sum(), rel=0.07)


@pytest.mark.parametrize("shape", [(200,), (40, 50), (24, 20, 22)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_halved_bump_is_restored_in_any_dimension(shape, sign):
    plane = np.indices(shape).sum(axis=0) / 7
    truth = plane + sign * 9 * PROFILES["Gauss"](bump(shape, 1.8))
    refitted = refit_peaks(truth[None], (truth + plane)[None] / 2, ONE, None)[0]
    assert (refitted - plane).sum() == pytest.approx((truth - plane).sum(), rel=0.04)


@pytest.mark.parametrize("truth", [9 * np.sin(np.arange(500) / 5), 9.0 * (np.arange(500) > 250)], ids=["wave", "step"])
def test_what_is_no_lone_bump_is_left_alone(rng, truth):
    refitted = refit_peaks(truth + rng.standard_normal((1, 500)), truth[None].copy(), ONE, None)
    np.testing.assert_array_equal(refitted[0], truth)


@pytest.mark.parametrize("shape", [(100, 1000), (1, 300, 300)])
def test_pure_noise_adds_next_to_nothing(rng, shape):
    assert np.mean(refit_peaks(rng.standard_normal(shape), np.zeros(shape), ONE, None) ** 2) < 5e-4


def test_a_bump_is_judged_against_its_own_noise():
    data = 5 * PROFILES["Gauss"](bump((200,), 4))[None]
    restored = [
        refit_peaks(data, np.zeros_like(data), *noise).any()
        for noise in [(ONE, None), (np.full((1, 200), 25.0), None), (ONE * 3, 0.95 ** np.abs(np.arange(-99, 100)))]
    ]
    assert restored == [True, False, False]
