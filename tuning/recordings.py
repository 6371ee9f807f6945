"""Clean signals that are easily taken for noise, added to those of `signals` for the fit of the noise's estimator."""

from functools import cache

import numpy as np
import pywt
import signals
from matplotlib import cbook, image
from scipy import signal
from signals import between, drift, filtered, unit
from sklearn.datasets import load_sample_images


def strata(rng, n):
    """A log: beds of all thicknesses, with a steady grain that follows their level, averaged over a tool's length."""
    beds = sum(
        rng.standard_normal(n + 1)[np.cumsum(rng.random(n) < 1 / thickness)] * thickness ** rng.uniform(0, 0.4)
        for thickness in between(rng, np.array([3, 20, 150]), np.array([20, 150, 3000]), 3)
    )
    grain = signal.lfilter([1], [1, -np.exp(-1 / between(rng, 1.5, 30))], rng.standard_normal(n))
    x = unit(unit(beds) + between(rng, 0.1, 2) * unit(grain))
    tool = between(rng, 1, 7)
    return filtered(np.expm1(between(rng, 0.03, 0.7) * x), lambda f: np.sinc(f * tool) + 0.1 / (1 + f * tool))


def power_law(rng, n):
    """A plain random walk or a fractal, the same at every scale: prices, sea levels, the phase of a clock."""
    if rng.random() < 0.5:
        return np.cumsum(rng.standard_normal(n))
    slope = max(rng.uniform(0.3, 1.2), 0.5)
    return filtered(rng.standard_normal(n), lambda f: (f + 0.3 / n) ** -slope)


def clicks(rng, n):
    """Pulses of a sample or two, at random or from a clock."""
    if rng.random() < 0.4:
        return signals.impulses(rng, n, between(rng, 0.002, 0.1))
    period = between(rng, 4, n / 4)
    period = round(period) if rng.random() < 0.4 else period
    phase = np.pi * (np.arange(n) - rng.integers(n)) / period + 1e-6
    return np.sin((2 * int(period / 2) + 1) * phase) / np.sin(phase)


def syllable(rng, n, pitch):
    """A vowel or a hiss, which swells and fades."""
    if rng.random() < 0.3:
        centre, sharpness = rng.uniform(0.12, 0.45), between(rng, 1, 5)
        x = unit(filtered(rng.standard_normal(n), lambda f: 1 / (1 + ((f / centre - 1) * sharpness) ** 2)))
        x *= between(rng, 0.03, 0.5)
    else:
        pace = pitch * between(rng, 0.8, 1.25) ** np.linspace(rng.normal(), rng.normal(), n)
        phase = np.pi * np.cumsum(pace) + 1e-3
        source = np.sin((2 * int(0.45 / pace.max()) + 1) * phase) / np.sin(phase) - 1
        formants = pitch * np.array([[2], [6], [12]]) * between(rng, 1, 2.5, (3, 1))
        widths, heights = formants * between(rng, 0.05, 0.3, (3, 1)), between(rng, 0.1, 1, (3, 1))
        tilt = rng.uniform(0.3, 1.5)
        x = unit(
            filtered(
                source + between(rng, 0.03, 0.7) * rng.standard_normal(n),
                lambda f: (0.1 + (heights / (1 + 1j * (f - formants) / widths)).sum(0)) / (1 + f / pitch) ** tilt,
            )
        )
    return x * between(rng, 0.3, 1) * signal.windows.tukey(n, rng.uniform(0.2, 1))


def speech(rng, n):
    """Syllables with pauses between some of them, at any common sampling rate."""
    rate = between(rng, 6000, 30_000)
    pitch, pauses, parts = between(rng, 85, 280) / rate, rng.uniform(0.2, 0.8), []
    skipped = int(rng.uniform(0.005, 0.05) * rate)
    while sum(map(len, parts)) < n + skipped:
        parts.append(syllable(rng, int(between(rng, 0.06, 0.3) * rate), pitch))
        parts.append(np.zeros(int((rng.random() < pauses) * between(rng, 0.02, 0.3) * rate)))
    return np.concatenate(parts)[skipped:][:n]


def quake(rng, n):
    """Any stretch of a wave train that starts at once, and loses its high frequencies first as it dies away."""
    top, life = between(rng, 0.03, 0.3), between(rng, 100, 3000)
    age = np.arange(n) - rng.uniform(-2 * life, 0.7 * n)
    x = np.zeros(n)
    for octave in range(4):
        centre = top / 2**octave
        band = filtered(rng.standard_normal(n), lambda f, c=centre: 1 / (1 + (f / c - c / (f + 1e-9)) ** 4))
        decay = (1 + np.maximum(age, 0) / life) ** -(3 - 0.6 * octave)
        x += unit(band) * between(rng, 0.3, 1) * decay * np.clip(age * centre / 2, 0.003, 1)
    return x


def sweeps(rng, n):
    """A test sweep or a few, each over much of the spectrum."""
    t = np.linspace(0, 1, n)
    paces = (
        rng.uniform(0, 0.1) * rng.integers(2) + min(rng.uniform(0.1, 0.7), 0.5) * t ** between(rng, 0.6, 2.5)
        for _ in range(rng.choice([1, 1, 1, 2, 3]))
    )
    return sum(np.sin(2 * np.pi * np.cumsum(pace) + rng.uniform(0, 7)) for pace in paces)


def lines(rng, n):
    """Steady tones all over the spectrum, as from a machine or a crowded resonance experiment."""
    count, size = int(between(rng, 3, max(min(n / 30, 80), 4))), 4 * n
    heights = between(rng, between(rng, 0.05, 1), 1, count) * np.exp(7j * rng.random(count))
    spectrum = np.zeros(size // 2 + 1, complex)
    spectrum[rng.integers(1, size // 2, count)] = heights
    return np.fft.irfft(spectrum)[:n] * np.exp((rng.random() < 0.3) * 0.3 * drift(rng, n, n))


@cache
def scenes():
    """Photographs and a map of heights that come with PyWavelets, scikit-learn and Matplotlib."""
    portrait = image.imread(cbook.get_sample_data("grace_hopper.jpg"), "jpg")
    grey = [each.mean(2) for each in (portrait, *load_sample_images().images)]
    terrain = cbook.get_sample_data("jacksboro_fault_dem.npz")["elevation"]
    return [each.astype(float) for each in (*grey, terrain, pywt.data.ascent(), pywt.data.aero())]


def scan_lines(rng, n):
    """Rows of a real scene one after another, at one of three magnifications."""
    scene = scenes()[rng.integers(len(scenes()))]
    scene = scene.T if rng.random() < 0.5 else scene
    shrink = rng.integers(1, 4)
    width = int(rng.uniform(0.4, 1) * scene.shape[1] / shrink) * shrink
    rows = (rng.integers(len(scene)) + int(between(rng, 1, 20)) * np.arange(n * shrink // width + 1)) % len(scene)
    return scene[rows, rng.integers(scene.shape[1] - width + 1) :][:, :width].reshape(-1, shrink).mean(1)[:n]


FAMILIES = signals.FAMILIES | {
    signals.voice: 1, signals.scan: 1.2, signals.rough: 2.8, signals.chirp: 1.2, signals.tones: 1,
    strata: 2.5, speech: 2.5, quake: 1.2, sweeps: 0.9, lines: 0.5, scan_lines: 2, power_law: 1.6, clicks: 0.5,
}  # fmt: skip


def recording(rng, n):
    """A clean signal of variance 1. Most are of one kind."""
    return signals.clean_signal(rng, n, FAMILIES, parts=(1, 1, 1, 1, 2, 2, 3))


def evoked(rng, n):
    """A quiet baseline with a few responses to a stimulus: each a jump, a transient that dies away, or both."""
    x, lasting = np.zeros(n), (rng.random() < 0.7) * between(rng, 0.01, 3)
    decay, rise = np.exp(-1 / between(rng, np.array([2, 0.2]), np.array([100, 4]), 2))
    count = int(between(rng, 1, 12))
    x[rng.integers(n, size=count)] = rng.standard_normal(count)
    x = (rng.random() < 0.8 or not lasting) * signal.lfilter([1], [1, -decay], x) + lasting * np.cumsum(x)
    x = signal.lfilter([1], np.poly([rise, rise]), x)
    return unit(unit(x) + (rng.random() < 0.3) * between(rng, 0.01, 0.5) * drift(rng, n, n / 3))[:: rng.choice([-1, 1])]
