"""Whole pictures under the default estimator: clean ones stay, and a film's frames are treated alike."""

import io

import numpy as np
import pytest
import pywt
from PIL import Image
from scipy.ndimage import gaussian_filter

import shrinkwave as sw


def jpeg(picture, quality):
    Image.fromarray(picture.clip(0, 255).round().astype("u1")).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file)).astype(float)


def pebbles(rng, size):
    """Sharp-edged stones of many colours, with a rough surface."""
    fields = gaussian_filter(rng.standard_normal((size, size, 3)), (3, 3, 0))
    brightness = 120 + 50 * np.sign(fields[..., :1]) + 0.4 * pywt.data.aero()[:size, :size, None] - 60
    return brightness * (1 + 0.12 * np.sign(fields[..., [1, 2, 2]]) * [1, 0.3, -1])


@pytest.mark.parametrize("name", ["camera", "ascent", "pebbles"])
def test_a_clean_photograph_is_hardly_changed(name, rng, error):
    picture = jpeg(pebbles(rng, 256), 92) if name == "pebbles" else getattr(pywt.data, name)().astype(float)
    assert 10 * np.log10(255**2 / error(sw.denoise(picture, "fast"), picture)) > 40


@pytest.mark.parametrize("noise", ["white", "grain", "counts", "camera"])
def test_the_frames_of_a_film_do_not_flicker(noise, rng, error):
    scene = gaussian_filter(pywt.data.ascent()[100:330, :230].astype(float), 0.8)
    add = {
        "white": lambda x: x + rng.normal(0, 8, x.shape),
        "grain": lambda x: x + gaussian_filter(rng.normal(0, 25, x.shape), 0.9),
        "counts": lambda x: 1.7 * rng.poisson(x / 1.7) + rng.normal(0, 2, x.shape),
        "camera": lambda x: jpeg(
            x
            + gaussian_filter(rng.normal(0, 12, (192, 192, 1)), (0.7, 0.7, 0))
            + gaussian_filter(rng.normal(0, 20, x.shape), (1.8, 1.8, 0)),
            95,
        ),
    }[noise]
    frames = [scene[shift : shift + 192, shift : shift + 192] for shift in range(0, 32, 4)]
    if noise == "camera":
        frames = [30 + frame[..., None] * [0.8, 0.7, 0.5] for frame in frames]
    removed = [error(sw.denoise(noisy := add(frame), "fast"), noisy) ** 0.5 for frame in frames]
    assert max(removed) < 1.12 * min(removed)
