"""Remakes the network that estimates the noise's spectrum in signals: `python tuning/noise_signals.py`.

It simulates noisy records, whose mixture is the estimator's prior, and fits five things to their features: the
spectrum that is least risky to shrink against, a lower one, the level if the noise is white, the odds that it is, and
the odds that the first spectrum leaves the record further from the truth than it was.
"""

import argparse

import network
import numpy as np
from noises import GRID, noise_spectrum
from recordings import evoked, lines, recording
from scipy import fft, special
from signals import between, drift, unit

from shrinkwave.noise.signal_features import EDGES, SHARES, band_means, features, spectrogram
from shrinkwave.noise.signal_spectrum import DEEPEST, LONGEST

SIGNALS, NOISES = 20, 8  # in one draw: the clean signals, and the noises that each is given
DRAWS = {recording: 1000, evoked: 300}  # from one seed
RANKS = np.array([0, 0.3, 0.55, 0.75, 0.88, 0.955, 0.987, 0.997, 1])  # a few large coefficients hold most of a signal
CELLS, BANDS = np.diff(RANKS).astype("f4"), SHARES.astype("f4")
FRAMES = (24, 160, 1024)  # the filters find the frame in which a signal is sparsest, so the risk does too
WARY = 0.15  # the quantile of the noise's power that stands in where the least risky guess may do harm


def record_length(rng):
    low, high = [(3, 100), (100, 1000), (1000, 6000), (6000, LONGEST * 1.6)][rng.choice(4, p=[0.09, 0.54, 0.3, 0.07])]
    n = int(between(rng, low, high))
    return n if n < 100 else min(fft.next_fast_len(n), LONGEST)


def clean_rows(rng, n, source):
    """Signals of variance 1. Some jump to another place, as when gaps are closed up."""
    rows = np.array([source(rng, n) for _ in range(SIGNALS)])
    for index in np.flatnonzero(rng.random(SIGNALS) < (0.5 if n == LONGEST else 0.08)):
        for cut in rng.integers(n, size=rng.integers(1, 5)):
            rows[index, cut:] = rows[index, cut:][::-1].copy()
    return rows


def noise_rows(rng, n, spectra):
    """Noise of variance 1 with these spectra. A little of it has heavy tails or a level that wanders."""
    size = fft.next_fast_len(n + 48, real=True)
    drive = rng.standard_normal((len(spectra), size), "f4")
    for index in np.flatnonzero(rng.random(len(drive)) < 0.12):
        spread = rng.uniform(0.1, 0.5)
        logs = (
            spread * rng.standard_normal(size) if index % 2 else spread / 2.5 * drift(rng, size, between(rng, 9, 9e3))
        )
        drive[index] *= np.exp(logs) / np.sqrt(np.exp(2 * logs).mean())
    coloured = np.ptp(spectra, axis=1) > 1e-9
    gains = np.sqrt(spectra[coloured], dtype="f4")[:, np.rint(fft.rfftfreq(size) / GRID[1]).astype(int)]
    drive[coloured] = fft.irfft(fft.rfft(drive[coloured]) * gains, size)
    return drive[:, :n]


def signal_to_noise(rng, hiss):
    """The signals' heights. Most people denoise because they see noise, so it mostly covers a signal's own `hiss`."""
    count = len(hiss)
    ranges = np.array([(1e-3, 1e-2), (0.1, 0.8), (0.8, 15), (15, 100), (100, 1e4), (1e4, 1e9)])
    heights = between(rng, *ranges[rng.choice(6, count, p=[0.025, 0.045, 0.63, 0.21, 0.055, 0.035])].T)
    covered = np.maximum(np.sqrt(between(rng, 0.01, 1, count) / hiss), between(rng, 0.8, 2, count))
    return np.where((heights < 100) & (rng.random(count) < 0.6), np.minimum(heights, covered), heights)


def typical_cells(rows, window):
    """The powers of typical coefficients, of shape (rows, bands, cells)."""
    power = spectrogram(rows, window)
    cells = []
    for members in band_means(min(window, rows.shape[1]), EDGES).T > 0:
        ordered = np.sort(power[:, :, members].reshape(len(rows), -1))
        cells.append(ordered[:, ((RANKS[1:] + RANKS[:-1]) / 2 * ordered.shape[1]).astype(int)])
    return np.stack(cells, 1)


def draw(rng, library, source):
    """Records of one length: their features, the two rough guesses, the noise, and the clean signal's log powers."""
    n = record_length(rng) if source is recording else fft.next_fast_len(int(between(rng, 600, LONGEST)))
    clean, count = clean_rows(rng, n, source), SIGNALS * NOISES
    spectra = library[rng.integers(len(library), size=count)]
    cells = np.tile([typical_cells(clean, frame) for frame in FRAMES], (1, NOISES, 1, 1))
    heights = signal_to_noise(rng, cells[:, :, -5:, 2].min(0).mean(1))[:, None]
    # A short record cannot show a colour, and one that is nearly all noise could as well be all signal.
    spectra[rng.random(count) > n / np.where(heights[:, 0] < 0.8, 4000, 120)] = 1
    rows = heights * np.tile(clean, (NOISES, 1)) + noise_rows(rng, n, spectra)
    if source is evoked:  # a quiet baseline shows the faint tones that a laboratory's wires pick up
        rows[::2] += between(rng, 0.02, 0.3, (count // 2, 1)) * unit(lines(rng, n))
    noise = spectra @ band_means(2048, EDGES)
    for index in np.flatnonzero(rng.random(count) < 0.03):
        rows[index, rng.integers(n, size=1 + n // 500)] += between(rng, 5, 100) * rng.standard_normal(1 + n // 500)
    for index in np.flatnonzero(rng.random(count) < 0.06 * (n > 30)):
        step = between(rng, 0.2, 2.2)
        rows[index] = step * np.round(rows[index] / step + rng.random()) + 1e-9
        noise[index] += step**2 / 12
    cells = cells * heights[..., None] ** 2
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


def simulate(seed, source=recording):
    rng = np.random.default_rng(seed)
    library = np.array([noise_spectrum(rng) for _ in range(3000)])
    draws = [draw(rng, library, source) for _ in range(DRAWS[source])]
    return [np.concatenate(part) for part in zip(*draws, strict=True)]


def risk(guess, noise, clean, pardon):
    """The filters for signals are more sensitive to a wrong level than Wiener's, as these settings are."""
    guess = np.maximum(guess, -40)
    return network.shrinkage_risk(guess, noise, clean, BANDS, 1, CELLS, evidence=0.4, steepness=1.5, pardon=pardon)


def objective(floor, bands, noise, cells):
    """The loss, in the form that `network.train` takes. Its outputs are those that `signal_spectrum` reads.

    The risk is flat where a guess is far too low, so the distance from the truth is added to it. The white level has
    no wary twin, so it is pardoned less for harm.
    """
    deepest = np.float32(np.log(DEEPEST))

    def loss(output, cases):
        truth, clean = noise[cases], np.exp(cells[cases].astype("f4").clip(-30, 45))
        bold, wary = (bands[cases] + part for part in np.split(output[:, :-3], 2, axis=1))
        excess, slope = risk(bold, truth, clean, pardon=0.9)
        bold_slope = 0.5 * slope + 0.04 * network.distance(bold - truth) * (np.maximum(bold, truth) > deepest)
        wary_slope = 0.03 * (network.distance(wary - truth) + 1 - 2 * WARY) * (np.maximum(wary, truth) > deepest)

        white, level = np.ptp(truth, axis=1) < 0.01, floor[cases, 0] + output[:, -3]
        white_excess, white_slope = risk(level[white, None], truth[white], clean[white], pardon=0.6)
        level_slope = 0.5 * white * network.distance(level - truth[:, 0], 0.03)
        level_slope[white] += 0.3 * white_slope.sum(1)

        power = np.exp(truth)
        least = ((clean / (clean + power[..., None])) @ CELLS * power) @ BANDS / (power @ BANDS) + network.UNAVOIDABLE
        harmful = np.exp(excess) * least > 1.1
        odds_slope = special.expit(output[:, -2:]) - np.c_[white, harmful]
        scores = np.c_[excess, excess, np.abs(odds_slope[:, 0]) > 0.5, harmful]
        scores[white, 1] = white_excess
        return scores, np.c_[bold_slope, wary_slope, level_slope, 0.3 * odds_slope]

    return loss


def fit(lots, steps):
    table, *targets = (np.concatenate(part) for part in zip(*lots, strict=True))
    print("log excess risk; the same if white noise is declared; shares wrongly called white or not, and harmed")
    loss = objective(*targets)
    return network.train(table, loss, 2 * len(BANDS) + 3, steps=steps, width=224, batch=1024, decay=0.2, held=16_384)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--lots", type=int, default=12, help=f"each holds {DRAWS[recording] * SIGNALS * NOISES:,} records"
    )
    parser.add_argument("--steps", type=int, default=9000)
    options = parser.parse_args()
    lots = [simulate(seed) for seed in range(options.lots)]
    network.save("signals", fit([*lots, simulate(options.lots, evoked)], options.steps))
