"""Remakes the network that estimates the noise's spectrum in signals: `python tuning/noise_signals.py`.

It simulates noisy records, whose mixture is the estimator's prior, and fits three things to their features: the
spectrum that is least risky to shrink against, the level if the noise is white, and the odds that it is.
"""

import argparse

import network
import numpy as np
from noises import GRID, noise_spectrum
from scipy import fft, special
from signals import between, clean_signal, drift

from shrinkwave.noise.signal_features import EDGES, SHARES, band_means, features, spectrogram
from shrinkwave.noise.signal_spectrum import DEEPEST, LONGEST

SIGNALS, NOISES = 24, 6  # in one draw: the clean signals, and the noises that each is given
RANKS = np.array([0, 0.3, 0.55, 0.75, 0.88, 0.955, 0.987, 0.997, 1])  # a few large coefficients hold most of a signal
CELLS, BANDS = np.diff(RANKS).astype("f4"), SHARES.astype("f4")
FRAMES = (24, 160, 1024)  # the filters find the frame in which a signal is sparsest, so the risk does too
CAUTION = 1.5
COSTLY = np.log(2)  # a guess is in doubt if it is likely to double the risk


def record_length(rng):
    low, high = [(3, 100), (100, 1000), (1000, 6000), (6000, LONGEST * 1.2)][rng.choice(4, p=[0.1, 0.48, 0.36, 0.06])]
    n = int(between(rng, low, high))
    return n if n < 100 else min(fft.next_fast_len(n), LONGEST)


def clean_rows(rng, n):
    """Signals of variance 1. Some jump to another place, as when gaps are closed up."""
    rows = np.array([clean_signal(rng, n) for _ in range(SIGNALS)])
    for index in np.flatnonzero(rng.random(SIGNALS) < (0.5 if n == LONGEST else 0.08)):
        for cut in rng.integers(n, size=rng.integers(1, 5)):
            rows[index, cut:] = rows[index, cut:][::-1].copy()
    return rows


def noise_rows(rng, n, spectra):
    """Noise of variance 1 with these spectra. A little of it has heavy tails or a level that wanders."""
    size = fft.next_fast_len(n + 48, real=True)
    drive = rng.standard_normal((len(spectra), size), "f4").astype(float)
    for index in np.flatnonzero(rng.random(len(drive)) < 0.12):
        spread = rng.uniform(0.1, 0.5)
        logs = (
            spread * rng.standard_normal(size) if index % 2 else spread / 2.5 * drift(rng, size, between(rng, 9, 9e3))
        )
        drive[index] *= np.exp(logs) / np.sqrt(np.exp(2 * logs).mean())
    coloured = np.ptp(spectra, axis=1) > 1e-9
    gains = np.sqrt(spectra[coloured])[:, np.rint(fft.rfftfreq(size) / GRID[1]).astype(int)]
    drive[coloured] = fft.irfft(fft.rfft(drive[coloured]) * gains, size)
    return drive[:, :n]


def signal_to_noise(rng, count):
    ranges = np.array([(1e-3, 1e-2), (0.1, 0.7), (0.7, 15), (15, 100), (100, 1e4), (1e4, 1e9)])
    return between(rng, *ranges[rng.choice(6, count, p=[0.025, 0.045, 0.6, 0.2, 0.08, 0.05])].T)


def typical_cells(rows, window):
    """The powers of typical coefficients, of shape (rows, bands, cells)."""
    power = spectrogram(rows, window)
    cells = []
    for members in band_means(min(window, rows.shape[1]), EDGES).T > 0:
        ordered = np.sort(power[:, :, members].reshape(len(rows), -1))
        cells.append(ordered[:, ((RANKS[1:] + RANKS[:-1]) / 2 * ordered.shape[1]).astype(int)])
    return np.stack(cells, 1)


def draw(rng, library):
    """Records of one length: their features, the two rough guesses, the noise, and the clean signal's log powers."""
    n, count = record_length(rng), SIGNALS * NOISES
    clean = clean_rows(rng, n)
    spectra = library[rng.integers(len(library), size=count)]
    spectra[rng.random(count) > n / 120] = 1
    heights = signal_to_noise(rng, count)[:, None]
    rows = heights * np.tile(clean, (NOISES, 1)) + noise_rows(rng, n, spectra)
    noise = spectra @ band_means(2048, EDGES)
    for index in np.flatnonzero(rng.random(count) < 0.03):
        rows[index, rng.integers(n, size=1 + n // 500)] += between(rng, 5, 100) * rng.standard_normal(1 + n // 500)
    for index in np.flatnonzero(rng.random(count) < 0.06 * (n > 30)):
        step = between(rng, 0.2, 2.2)
        rows[index] = step * np.round(rows[index] / step + rng.random()) + 1e-9
        noise[index] += step**2 / 12
    cells = (
        np.array([np.tile(typical_cells(clean, frame), (NOISES, 1, 1)) for frame in FRAMES]) * heights[..., None] ** 2
    )
    sparsest = ((cells / (cells + noise[..., None])) @ CELLS).argmin(0)
    cells = np.take_along_axis(cells, sparsest[None, :, :, None], 0)[0]
    table, floor, bands = features(rows)
    return (
        table.astype("f2"),
        floor.astype("f4"),
        bands.astype("f4"),
        np.log(noise, dtype="f4"),
        np.log(cells).astype("f2"),
    )


def simulate(draws, seed):
    rng = np.random.default_rng(seed)
    library = np.array([noise_spectrum(rng) for _ in range(min(8 * draws, 12_000))])
    return [np.concatenate(part) for part in zip(*(draw(rng, library) for _ in range(draws)), strict=True)]


def objective(floor, bands, noise, cells):
    """The loss, in the form that `network.train` takes. Its outputs are those that `signal_spectrum` reads."""
    deepest = np.float32(np.log(DEEPEST))

    def loss(output, cases):
        truth, clean = noise[cases], np.exp(cells[cases].astype("f4").clip(-30, 45))
        guess, level = bands[cases] + output[:, :-3], floor[cases, 0] + output[:, -3]
        is_white = np.ptp(truth, axis=1) < 0.01
        excess, slope = network.shrinkage_risk(np.maximum(guess, -40), truth, clean, BANDS, CAUTION, CELLS)
        miss = np.maximum(guess, np.minimum(deepest, truth)) - np.maximum(truth, np.minimum(deepest, guess))
        slope += 0.012 * network.distance(miss * (np.maximum(guess, truth) > deepest))
        flat = np.maximum(level[is_white, None], -40) + 0 * BANDS
        white_excess, white_slope = network.shrinkage_risk(
            flat, truth[is_white], clean[is_white], BANDS, CAUTION, CELLS
        )
        level_slope = 0.5 * is_white * network.distance(level - truth[:, 0], 0.03)
        level_slope[is_white] += 0.5 * white_slope.sum(1)
        odds = special.expit(output[:, -2:]) - np.c_[is_white, excess > COSTLY]
        scores = np.c_[excess, excess, np.abs(odds[:, 0]) > 0.5]
        scores[is_white, 1] = white_excess
        return scores, np.c_[slope, level_slope, odds * [0.3, 0.05]]

    return loss


def fit(table, *targets, steps):
    return network.train(table, objective(*targets), len(BANDS) + 3, steps=steps, width=208, batch=1024, held=16_384)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=8000, help=f"each holds {SIGNALS * NOISES} records")
    parser.add_argument("--steps", type=int, default=12_000)
    options = parser.parse_args()
    network.save("signals", fit(*simulate(options.draws, seed=0), steps=options.steps))
