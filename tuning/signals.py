"""Generators of clean signals. Each takes a random generator and a length; `clean_signal` mixes them."""

import numpy as np
from scipy import fft, signal


def between(rng, low, high, size=None):
    """Numbers whose logarithms are uniform."""
    return low * (high / low) ** rng.random(size)


def unit(values):
    values = values - values.mean()
    return values / (np.sqrt(values @ values / len(values)) + 1e-300)


def filtered(drive, gain):
    """`drive` through a filter whose response is the function `gain` of the frequency in cycles a sample."""
    size = fft.next_fast_len(len(drive) * 5 // 4, real=True)
    return fft.irfft(fft.rfft(drive, size) * gain(fft.rfftfreq(size)), size)[: len(drive)]


def drift(rng, n, scale):
    """A smooth random curve of variance 1 that changes over about `scale` samples."""
    size = fft.next_fast_len(int(n + 2 * min(scale, n)), real=True)
    pace = min(scale, size) / size
    count = min(int(6 / pace) + 1, size // 2)
    heights = np.exp(-((np.arange(count) * pace) ** 2)) * rng.standard_normal(2 * count).view(complex)
    return unit(fft.irfft(heights, size)[:n])


def impulses(rng, n, rate):
    """At least one impulse, at random places, with heights that are alike or far apart."""
    count = 1 + rng.poisson(rate * n)
    heights = rng.choice([-1, 1], count) * np.exp(rng.uniform(0.2, 1.4) * rng.standard_normal(count))
    return np.bincount(rng.integers(n, size=count), heights, n)


def smooth(rng, n):
    """A slow curve: a baseline, a decay or a polynomial."""
    t = np.linspace(-1, 1, n)
    match rng.integers(5):
        case 0:
            return np.polynomial.chebyshev.chebval(t, rng.standard_normal(rng.integers(2, 7)))
        case 1:
            return np.exp(-between(rng, 0.5, 20) * (t + 1))
        case 2:
            return np.sin(between(rng, 1, max(n / 12, 2)) * t + rng.uniform(0, 7))
    return drift(rng, n, between(rng, min(40, n / 2), 2 * n) if rng.random() < 0.8 else between(rng, 15, 60))


def steps(rng, n):
    """Levels that jump, at once or with a lag: a staircase, a telegraph, a square wave, or pieces of curves."""
    jumps = impulses(rng, n, between(rng, 1 / n, max(0.05, 2 / n)) if rng.random() < 0.9 else rng.uniform(0.05, 0.2))
    piece = np.cumsum(jumps != 0)
    match rng.integers(6):
        case 0:
            x = np.cumsum(jumps)
        case 1:
            x = piece % 2.0
        case 2:
            phase = (np.arange(n) / between(rng, 8, max(n / 2, 9)) + rng.random()) % 1
            x = phase if rng.random() < 0.3 else 1.0 * (phase < rng.uniform(0.1, 0.9))
        case 3:
            x = rng.standard_normal(piece[-1] + 1)[piece]
        case _:
            offsets, slopes = rng.standard_normal((2, piece[-1] + 1))[:, piece]
            x = offsets * between(rng, 0.1, 2) + slopes * unit(smooth(rng, n)) + rng.normal() * unit(smooth(rng, n))
    return signal.lfilter([1], [1, -np.exp(-1 / between(rng, 0.5, 30))], x - x[0]) if rng.random() < 0.25 else x


def ramps(rng, n):
    """Straight lines between corners."""
    corners = np.sort(rng.uniform(0, n, 3 + rng.poisson(between(rng, 1, max(n / 30, 2)))))
    return np.interp(np.arange(n), corners, rng.standard_normal(len(corners)))


def peaks(rng, n):
    """A spectrum's lines in a few widths: Gaussian, Lorentzian, cusped, or with a tail on one side."""
    shapes = [
        lambda u: np.exp(-np.minimum(u**2 / 2, 700)),
        lambda u: np.exp(-np.minimum(u, 700)),
        lambda u: 1 / (1 + u**2),
        lambda u: 1 / (1 + 1j * u) / (1 + 0.2j * u),
    ]
    shape, width, crowding = shapes[rng.integers(4)], between(rng, 0.6, max(n / 40, 2)), between(rng, 0.002, 0.15)
    sign = np.abs if rng.random() < 0.8 else np.positive
    return sum(
        filtered(sign(impulses(rng, n, crowding / w)), lambda f, w=w: w * shape(2 * np.pi * f * w))
        for w in width * between(rng, 1, 4, rng.integers(1, 4))
    )


def events(rng, n):
    """One shape that recurs, at random or in rhythm: heartbeats, action potentials, echoes."""
    width = between(rng, 0.8, max(min(n / 40, 50), 2))
    u = np.arange(-int(20 * width), int(20 * width) + 1) / width
    shape = sum(rng.normal() / k * np.exp(-0.5 * (u / k - 1.5 * rng.normal()) ** 2) for k in (0.7, 1, 1.5, 4))
    if rng.random() < 0.4:
        shape = shape + (u >= 0) * np.exp(-np.abs(u) / between(rng, 1, 6)) * np.cos(u * rng.integers(2) * rng.random())
    if rng.random() < 0.4:
        return signal.fftconvolve(impulses(rng, n, between(rng, 0.003, 0.1) / width), shape, "same")
    pace = (1 + between(rng, 0.003, 0.2) * drift(rng, n, n / 6)) / min(width * between(rng, 8, 120), n / 1.5)
    beats = np.diff(np.floor(np.cumsum(pace) + rng.random()), prepend=0)
    return signal.fftconvolve(beats * (1 + between(rng, 0.01, 0.3) * rng.standard_normal(n)), shape, "same")


def rough(rng, n):
    """A power law, from pink to smoother than a random walk, with even or uneven roughness: logs, terrain, prices."""
    drive = rng.standard_normal(n)
    if rng.random() < 0.7:
        drive *= np.exp(rng.uniform(0.2, 1.1) * drift(rng, n, between(rng, 2, 60)))
        drive *= np.exp(rng.uniform(0, 0.9) * drift(rng, n, between(rng, 60, 2000)))
    if rng.random() < 0.15:
        return np.cumsum(drive)
    knee, slope = between(rng, 1e-4, 2e-2), rng.uniform(0.45, 1.5)
    cut, order = between(rng, 0.04, 2), rng.uniform(2, 8)
    return filtered(drive, lambda f: (np.sin(np.pi * f) / np.pi + knee) ** -slope / np.sqrt(1 + (f / cut) ** order))


def voice(rng, n):
    """Harmonics of a pitch that glides, under resonances, in syllables, with or without a hiss between them."""
    pitch = between(rng, 0.004, 0.08) * np.exp(between(rng, 0.003, 0.3) * drift(rng, n, between(rng, 800, 8000)))
    phase = np.cumsum(np.minimum(pitch, 0.2))
    after = np.diff(np.floor(phase), prepend=0)
    late = after * (phase % 1) / np.minimum(pitch, 0.2)
    formants, tilt = between(rng, 0.015, 0.35, (3, 1)), rng.uniform(0.3, 2)
    widths, heights = formants * between(rng, 0.05, 0.4, (3, 1)), between(rng, 0.1, 1, (3, 1))

    def tract(f):
        return (0.03 + (heights / (1 + 1j * (f - formants) / widths)).sum(0)) / (1 + 1j * f / 0.03) ** tilt

    syllables = drift(rng, n, between(rng, 500, 8000))
    source = after - late + np.roll(late, -1) - pitch + between(rng, 0.002, 0.05) * rng.standard_normal(n)
    x = unit(filtered(source, tract)) / (1 + np.exp(-between(rng, 0.5, 5) * (syllables + rng.normal())))
    return x + (rng.random() < 0.5) * between(rng, 0.01, 0.4) * x.std() * unit(bursts(rng, n))


def bursts(rng, n):
    """A band of random waves that swells and fades, or starts at once and dies away: tremors, muscles, hisses."""
    centre, sharpness, order = between(rng, 0.005, 0.4), between(rng, 0.7, 15), rng.uniform(0.5, 2)
    waves = filtered(rng.standard_normal(n), lambda f: (1 + ((f / centre - 1) * sharpness) ** 2) ** -order)
    if rng.random() < 0.6:
        return waves * np.exp(rng.uniform(0.6, 2.2) * drift(rng, n, between(rng, 100, 4000)))
    decay = np.exp(-1 / between(rng, 20, 1000))
    onsets = np.abs(impulses(rng, n, between(rng, 1e-4, 3e-3)))
    return waves * (signal.lfilter([1], [1, -decay], onsets) + between(rng, 0.003, 0.3) * onsets.max())


def waves(rng, n):
    """Slow random waves in a band, as steady as noise is: a swell, a brain's rhythm, the ground after a quake."""
    top, order = between(rng, 0.01, 0.1), rng.uniform(1.5, 6)
    bottom = top * between(rng, 0.05, 0.9)
    x = filtered(rng.standard_normal(n), lambda f: f**2 / (f**2 + bottom**2) / (1 + (f / top) ** order))
    return x * np.exp(rng.uniform(0, 0.6) * drift(rng, n, between(rng, 200, 4000)))


def tones(rng, n):
    """Steady or dying sinusoids, or a pattern that repeats exactly."""
    if rng.random() < 0.15:
        return np.resize(rng.standard_normal(int(between(rng, 2, max(min(n / 8, 100), 3)))), n)
    count, t = int(between(rng, 1, 30)), np.arange(n)
    paces = between(rng, 0.01, np.pi, count) if rng.random() < 0.7 else rng.uniform(0, np.pi, count)
    x = between(rng, 0.1, 1, count) @ np.sin(np.outer(paces, t) + rng.uniform(0, 7, (count, 1)))
    return x * np.exp(-between(rng, 0.01, 10) * t / n)


def chirp(rng, n):
    """A tone that sweeps, evenly or ever more slowly."""
    t = np.linspace(0, 1, n)
    top, bottom = between(rng, 0.02, 0.5), between(rng, 0.001, 0.5)
    sweeps = [bottom + (1 - bottom) * t, bottom**t, (1 + t * between(rng, 3, 60)) ** -rng.uniform(1, 2.5)]
    x = np.sin(2 * np.pi * top * np.cumsum(sweeps[rng.integers(3)]) + rng.uniform(0, 7))
    return x * np.exp(between(rng, 0.01, 1) * drift(rng, n, n))


def scan(rng, n):
    """Lines across a scene: edges, with texture in some of the pieces between them, seen through a slight blur."""
    piece = np.cumsum(rng.random(n) < between(rng, 0.005, 0.2))
    level, contrast = rng.standard_normal((2, piece[-1] + 1))[:, piece]
    level = np.sign(level) if rng.random() < 0.2 else level
    texture = signal.lfilter([1], [1, -rng.uniform(0.2, 0.95)], rng.standard_normal(n) * np.exp(contrast))
    x = level + between(rng, 0.05, 1) * unit(texture) + between(rng, 0.1, 2) * drift(rng, n, between(rng, 100, 1000))
    blur = between(rng, 0.2, 2.5)
    return filtered(x, lambda f: np.exp(-2 * (np.pi * f * blur) ** 2))


FAMILIES = {
    smooth: 2.5, steps: 3, ramps: 0.5, peaks: 3, events: 2.5, rough: 4, voice: 2.3, bursts: 1.5, waves: 1.3, tones: 1.3,
    chirp: 1.7, scan: 2.4,
}  # fmt: skip


def pick(rng, weights, size=None):
    """Keys of `weights`, each as often as its value says."""
    return rng.choice(list(weights), size, p=np.array(list(weights.values())) / sum(weights.values()))


def clean_signal(rng, n, families=FAMILIES, parts=(1, 1, 2, 2, 3)):
    """One to three of the families added up, with mean 0 and variance 1, or all zeros if nothing fell in the record."""
    chosen = pick(rng, families, rng.choice(parts))
    length = max(n, 32)
    x = sum(unit(family(rng, length)) * between(rng, 0.04, 1) for family in chosen)
    return unit(x[:n][:: rng.choice([-1, 1])])
