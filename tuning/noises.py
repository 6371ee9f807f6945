"""Generators of the spectra of noise in signals. Each returns a power at the frequencies `GRID`."""

from functools import cache

import numpy as np
from scipy import signal
from signals import between, pick

GRID = np.fft.rfftfreq(2048)
_DELAY = np.exp(-2j * np.pi * GRID)
_BESSEL = cache(lambda order: signal.bessel(order, 1, analog=True, norm="mag")[1])


def white(rng):
    return np.ones_like(GRID)


def autoregressive(rng):
    """A sensor with a lag, or now and then with two."""
    poles = [rng.uniform(0.15, 0.93), rng.uniform(-0.5, 0.6) * (rng.random() < 0.2)]
    return np.abs((1 - poles[0] * _DELAY) * (1 - poles[1] * _DELAY)) ** -2


def low_passed(rng):
    """A Butterworth, Bessel or Gaussian filter: digital, or analogue and then aliased by the sampling."""
    cut, order, kind = between(rng, 0.04, 0.42), rng.choice([1, 2, 2, 3, 4, 4, 6, 8, 8]), rng.random()
    digital = rng.random() < 0.6
    u = np.tan(np.pi * GRID[None] * 0.99999) / np.tan(np.pi * cut) if digital else np.array([GRID, 1 - GRID]) / cut
    if kind < 0.45:
        return (1 / (1 + u ** (2 * order))).sum(0)
    if kind < 0.85:
        return (np.abs(np.polyval(_BESSEL(order), 1j * u)) ** -2).sum(0)
    return np.exp2(-((np.array([GRID, 1 - GRID]) / max(cut, 0.05)) ** 2)).sum(0)


def averaged(rng):
    """A running mean, once or twice, or a Savitzky-Golay filter."""
    width = int(between(rng, 2, 11))
    taps = [np.ones(width), np.bartlett(width + 3), signal.savgol_coeffs(2 * width + 1, 2)]
    return np.abs(np.fft.rfft(taps[rng.choice(3, p=[0.7, 0.15, 0.15])], 2048)) ** 2


def blue(rng):
    """Differenced or sharpened noise."""
    pole = rng.uniform(-0.3, 0.7) * (rng.random() < 0.3)
    return np.abs((1 - min(rng.uniform(0.2, 1.1), 1) * _DELAY) / (1 - pole * _DELAY)) ** 2


def flicker(rng):
    """A long memory: about 1/f, above a white floor or not."""
    power = (GRID + between(rng, 3e-4, 1e-2)) ** -np.clip(rng.normal(1, 0.2), 0.5, 1.5)
    return power + (rng.random() < 0.3) * power[-1] * between(rng, 0.3, 10)


def instrument(rng):
    """An amplifier: noise that may rise with the frequency or ring, then a filter, flicker and a converter's floor."""
    power = 1 + (rng.random() < 0.7) * (GRID / between(rng, 0.005, 0.2)) ** rng.uniform(1, 2)
    if rng.random() < 0.25:
        centre = between(rng, 0.04, 0.4)
        power = power * (1 + between(rng, 1, 10) / (1 + ((GRID / centre - 1) * between(rng, 1.5, 5)) ** 2))
    power = power * low_passed(rng) * (low_passed(rng) if rng.random() < 0.3 else 1)
    power = power + (rng.random() < 0.3) * power[0] * between(rng, 1e-3, 2e-2) / (GRID + 1e-3)
    return (power / power.mean() + between(rng, 3e-4, 0.1) * uneven(rng)) * uneven(rng) ** 0.3


def uneven(rng):
    """A smooth spectrum of no particular family."""
    orders = np.arange(1, 7)
    return np.exp(between(rng, 0.2, 1) * rng.standard_normal(6) / orders @ np.cos(2 * np.pi * np.outer(orders, GRID)))


FAMILIES = {
    white: 9, autoregressive: 2.4, low_passed: 3.5, averaged: 1.7, blue: 1.4, flicker: 2, instrument: 3,
    uneven: 0.4,
}  # fmt: skip


def noise_spectrum(rng):
    """A spectrum of one of the families, with a mean of 1, and at times on a white floor."""
    power = pick(rng, FAMILIES)(rng)
    power = power / power.mean() + 1e-14 + (rng.random() < 0.3) * between(rng, 1e-5, 0.05)
    return power / power.mean()
