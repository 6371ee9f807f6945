"""Seeded noisy signals on which the recipes for signals are fitted and judged."""

from typing import NamedTuple

import numpy as np
import pywt
from signals import FAMILIES, between, chirp, clean_signal, filtered, unit

# The length, and the number of signals in white noise. Each other kind of noise gets a tenth as many.
SIZES = {200: 20, 700: 30, 2000: 80, 4500: 40, 9000: 20}
SPECTRA = {
    "red": lambda f: 1 / np.abs(1 - 0.7 * np.exp(2j * np.pi * f)),
    "low-passed": lambda f: (1 + (f / 0.15) ** 8) ** -0.5,
    "pink": lambda f: (f + 0.001) ** -0.5,
}


class Cases(NamedTuple):
    """Signals of one length under one kind of noise, whose level is 1."""

    kinds: list[str]
    truth: np.ndarray
    noisy: np.ndarray
    correlation: np.ndarray | None


def recorded(rng, n):
    """A line across one of PyWavelets' photographs, or its electrocardiogram."""
    if n <= 1024 and rng.random() < 0.5:
        return pywt.data.ecg()[rng.integers(1025 - n) :][:n].astype(float)
    picture = pywt.data.ascent() if rng.random() < 0.5 else pywt.data.aero()
    lines = picture[rng.integers(40) :: 20].astype(float)
    lines[1::2] = lines[1::2, ::-1]
    return lines.ravel()[:n]


def pieces(rng, n):
    """A level or a slow curve with a few singular points: jumps, corners, cusps and narrow peaks."""
    t = np.linspace(0, 1, n)
    shapes = [
        lambda u: 1.0 * (u > 0),
        lambda u: (u > 0) * np.polyval(rng.standard_normal(3) * [6, 3, 1], u),
        lambda u: 2 * np.abs(u) ** rng.uniform(0.3, 1),
        lambda u: 2 * np.exp(-((np.abs(u) / between(rng, 0.002, 0.03)) ** rng.uniform(0.7, 2))),
    ]
    kinds = rng.choice(shapes, rng.integers(1, 3))
    points = sum(rng.normal() * rng.choice(kinds)(t - at) for at in rng.uniform(0.05, 0.95, int(between(rng, 1, 16))))
    return unit(points) + (rng.random() < 0.5) * between(rng, 0.3, 4) * np.sin(
        between(rng, 2, 20) * t + rng.uniform(0, 7)
    )


def draw_signal(rng, n):
    """The name of its family, and the signal."""
    weights = {family: 20 * weight / sum(FAMILIES.values()) for family, weight in FAMILIES.items()}
    weights |= {pieces: 12, chirp: 2.5, clean_signal: 4, recorded: 1.5}
    family = rng.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values()))
    return family.__name__, unit(family(rng, n)) * between(rng, 1.5, 12)


def draw_cases(seed):
    rng, found = np.random.default_rng(seed), []
    for n, count in SIZES.items():
        kinds, truth = zip(*(draw_signal(rng, n) for _ in range(count)), strict=True)
        found.append(Cases(list(kinds), np.array(truth), truth + rng.standard_normal((count, n)), None))
        for name, gain in SPECTRA.items():
            lags = np.fft.irfft(gain(np.fft.rfftfreq(1 << 16)) ** 2)
            truth = np.array([draw_signal(rng, n)[1] for _ in range(count // 10)])
            noise = filtered(rng.standard_normal(truth.size + (1 << 14)), gain)[: truth.size] / lags[0] ** 0.5
            reach = min(n - 1, np.flatnonzero(np.abs(lags[: 1 << 15]) > 1e-4 * lags[0])[-1])
            correlation = lags[np.arange(-reach, reach + 1)] / lags[0]
            found.append(Cases([name] * len(truth), truth, truth + noise.reshape(truth.shape), correlation))
    found.append(Cases(["nothing"] * 20, np.zeros((20, 1000)), rng.standard_normal((20, 1000)), None))
    return found
