"""Finding the noise: how often each kind is named, what that gains over scikit-image, and what it costs."""

from functools import partial

import numpy as np
import pywt
from scipy.ndimage import gaussian_filter
from scipy.signal import butter, lfilter
from skimage.restoration import denoise_wavelet
from timing import best_times, peak_bytes

import shrinkwave as sw
from shrinkwave.noise.resolve import find_noise

rng = np.random.default_rng(0)


def unit(values):
    return (values - values.mean()) / values.std()


KINDS = {
    "white": ("white", lambda x, z: x + z),
    "autoregressive": ("correlated", lambda x, z: x + unit(lfilter([1], [1, -0.6], z))),
    "low-passed": ("correlated", lambda x, z: x + unit(lfilter(*butter(4, 0.3), z))),
    "blurred": ("correlated", lambda x, z: x + unit(gaussian_filter(z, 1))),
    "counts": ("poisson", lambda x, z: rng.poisson(4 * x) / 4 + 0.2 * z),
    "speckle": ("speckle", lambda x, z: x * rng.gamma(16, 1 / 16, x.shape)),
    "magnitude": ("rician", lambda x, z: np.hypot(x + z, rng.standard_normal(x.shape))),
    "swelling": ("varying", lambda x, z: x + np.linspace(0.3, 2, x.shape[-1]) * z),
    "rounded": ("quantized", lambda x, z: np.round(x + 0.2 * z)),
}


def accuracy():
    print("Share named correctly; error over the noise's variance: found, taken as white, scikit-image")
    truths = {f"{n:,} samples": (pywt.data.demo_signal("Piece-Regular", n), 20) for n in (1024, 8192)}
    truths["256 × 256"] = (pywt.data.camera()[:256, 128:384].astype(float), 3)
    for label, (truth, draws) in truths.items():
        lit = 3 * unit(truth) + 0.5 - 3 * unit(truth).min()
        for name, (kind, add) in KINDS.items():
            x = np.maximum(lit - np.quantile(lit, 0.3), 0) if kind == "rician" else lit  # an empty background
            copies = [add(x, rng.standard_normal(x.shape)) for _ in range(draws)]
            named = np.mean([find_noise(y[None, None].astype(float), "auto").kinds == (kind,) for y in copies])
            calls = (sw.denoise, partial(sw.denoise, noise="white"), denoise_wavelet)
            errors = [np.mean([np.mean((call(y) - x) ** 2) / np.var(y - x) for y in copies[:3]]) for call in calls]
            print(f"  {label:14}{name:16}{named:5.0%}", *(f"{error:7.3f}" for error in errors))


def cost():
    print("Milliseconds to find white noise and correlated noise; the first in passes of scikit-image; megabytes held")
    for shape in ((4099,), (1_000_003,), (1024, 1024), (100, 100, 100)):
        x, z = np.sin(sum(np.indices(shape, sparse=True)) / 41), 0.2 * rng.standard_normal(shape)
        white, coloured = (partial(find_noise, (x + e)[None, None], "auto") for e in (z, gaussian_filter(z, 1)))
        times = best_times(white, coloured, partial(denoise_wavelet, x + z, wavelet="sym8"))
        figures = (1e3 * times[0], 1e3 * times[1], times[0] / times[2], peak_bytes(white) / 1e6)
        print(f"  {shape!s:18}", *(f"{figure:8.2f}" for figure in figures))


if __name__ == "__main__":
    accuracy()
    cost()
