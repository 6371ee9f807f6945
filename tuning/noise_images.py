"""Remakes the weights of `shrinkwave.noise.image_spectrum`: `python tuning/noise_images.py`.

It takes about twenty minutes of one core.
"""

import argparse
from functools import cache
from pathlib import Path

import instruments
import network
import numpy as np
from scipy import fft, special

from shrinkwave.noise.image_spectrum import EDGES, SHARES, features

BAND_SHARES = np.kron(SHARES, SHARES).astype("f4")
DEEPEST = 1e-3  # of the noise's variance: a band with less is as good as empty
TILE, CELLS = 16, 6
CHANCE = 0.3  # the scatter in the log variance of a tile of steady, coarse noise
DRAWS_IN_A_LOT = 1000
LOTS = {instruments.ordinary: 32, instruments.camera: 8, instruments.cropped: 6, instruments.crowded: 2}


@cache
def band_means(length):
    """The matrix that averages the cosine coefficients along an axis of this length into the bands."""
    members = np.equal.outer(np.searchsorted(EDGES, np.arange(length) / (2 * length), "right") - 1, range(len(SHARES)))
    return (members / members.sum(0)).astype("f4")


def band_powers(planes):
    means = band_means(planes.shape[-1])
    return means.T @ fft.dctn(planes, axes=(-2, -1), norm="ortho") ** 2 @ means


def tiles(plane):
    count = len(plane) // TILE
    return plane.reshape(count, TILE, count, TILE).swapaxes(1, 2).reshape(-1, TILE, TILE)[:: count**2 // 50 + 1]


def typical_tiles(clean, noise):
    """For each band, a few tiles from the quietest to the busiest: their clean power, and their share of the noise."""
    powers, local = band_powers(tiles(clean - clean.mean())), tiles(noise).var((1, 2))
    picks = np.argsort(powers, 0)[(np.arange(0.5, CELLS) / CELLS * len(powers)).astype(int)]
    return np.stack([np.take_along_axis(powers, picks, 0), local[picks] / local.mean()])


def case(rng, clean, noisy, noise, is_white):
    """Features and what they should give, for a plane or a strip of it, upright and transposed."""
    if rng.random() < 0.12:
        sides = rng.integers(8, 48), rng.integers(16, len(noisy) + 1)
        noisy = noisy[tuple(map(slice, rng.permutation(sides)))]
    if not tiles(noise).var((1, 2)).any() or (seen := features(noisy[None])) is None:
        return []
    table, centre = seen
    power = np.full((len(SHARES),) * 2, noise.var()) if is_white else band_powers(noise)
    logs = np.log(np.maximum(power, DEEPEST * noise.var())) - centre
    cells = np.log(typical_tiles(clean, noise) + 1e-9)
    cells[0] -= centre
    views = (logs, cells), (logs.T, cells.swapaxes(2, 3))
    return [
        (row, logs.ravel(), cells.reshape(2, -1), not is_white) for row, (logs, cells) in zip(table, views, strict=True)
    ]


def lot(instrument, seed, folder):
    """The cases of one seed, from the folder if they were drawn before."""
    file = folder and folder / f"{instrument.__name__}{seed}.npz"
    if file and file.exists():
        return list(np.load(file).values())
    rng, cases = np.random.default_rng(seed), []
    for _ in range(DRAWS_IN_A_LOT):
        for planes in instrument(rng):
            cases += case(rng, *planes)
    columns = [np.array(column, "f2") for column in zip(*cases, strict=True)]
    if file:
        np.savez(file, *columns)
    return columns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the draws for the next run")
    options = parser.parse_args()
    lots = [lot(instrument, seed, options.keep) for instrument, count in LOTS.items() for seed in range(count)]
    columns = [np.concatenate(column) for column in zip(*lots, strict=True)]
    visible = np.abs(columns[1]).max(1) < 10  # a JPEG can be flat but for rounding errors in most of its patches
    table, noise, cells, coloured = (column[visible] for column in columns)

    def loss(output, cases):
        guess, wanted = output[:, :-1], noise[cases].astype("f4")
        clean, local = cells[cases].astype("f4").swapaxes(0, 1)
        local -= np.clip(local, -CHANCE, CHANCE)
        # Each tile counts as bands of its own, since a camera leaves more noise in some places than in others.
        risk, slope = network.shrinkage_risk(
            np.tile(guess, CELLS),
            np.tile(wanted, CELLS) + np.maximum(local, -3),
            np.exp(np.minimum(clean, 25))[..., None],
            np.tile(BAND_SHARES, CELLS) / CELLS,
            caution=0.5,
        )
        slope = slope.reshape(len(cases), CELLS, -1).sum(1)
        slope += 0.3 * network.distance(guess - wanted) * (BAND_SHARES + 1 / len(BAND_SHARES))
        surprise = special.expit(output[:, -1]) - coloured[cases]
        scores = risk, np.abs(guess - wanted) @ BAND_SHARES, np.abs(surprise) > 0.5
        return np.stack(scores, 1), np.column_stack([slope, 0.4 * surprise])

    print("Scores: the log of the risk over that when told, the miss in log power, and the share named wrongly.")
    layers = network.train(table, loss, len(BAND_SHARES) + 1, steps=options.steps, width=160, rate=3e-3, decay=0.6)
    network.save("images", layers)


if __name__ == "__main__":
    main()
