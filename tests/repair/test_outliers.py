import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import shrinkwave as sw


@pytest.mark.parametrize("place", [(20, 0), (0, 0), (63, 30), (31, 63), (30, 30)])
def test_a_hot_pixel_goes_wherever_it_lies_on_a_ramp(place, rng):
    ramp = np.add.outer(np.zeros(64), 2.0 * np.arange(64))
    y = rng.normal(ramp)
    y[place] += 60
    assert abs(sw.denoise(y, "fast", outliers="remove", axes=(0, 1)) - ramp)[place] < 4


@pytest.mark.parametrize("width", [0.7, 1.0])
def test_stars_stay_and_hot_pixels_among_them_go(width, rng):
    points, hot = np.zeros((2, 160, 160))
    points[8::16, 8::16], hot[16::32, 16::32] = np.geomspace(10, 1000, 100).reshape(10, 10), 30
    stars = gaussian_filter(points, width) * 2 * np.pi * width**2
    estimate = sw.denoise(rng.normal(stars + hot), "fast", outliers="remove")
    assert np.mean(estimate[points > 0] > stars[points > 0] / 2) > 0.97
    assert np.mean(estimate[hot > 0] < 3) > 0.9


def test_a_lone_flat_glitch_goes_and_a_train_of_pulses_stays(rng):
    wave, t = np.sin(np.arange(1000) / 80), np.arange(1000)
    y = np.where(abs(t - 604.5) < 5, 8.0, rng.normal(wave, 0.05))
    assert np.abs(sw.denoise(y, "fast", outliers="remove") - wave).max() < 0.1
    pulses = 8.0 * (t % 40 < 10)
    assert np.abs(sw.denoise(rng.normal(pulses, 0.05), "fast", outliers="remove") - pulses).max() < 0.2
