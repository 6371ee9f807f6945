"""Prints what each value of `shrinkwave.noise.channels.MARGIN` gains on simulated cameras, in dB over the input."""

import instruments
import numpy as np

import shrinkwave as sw
from shrinkwave.noise import channels

rng = np.random.default_rng(1_000_000)
pairs = [np.moveaxis(instruments.exposures(rng)[:2], 1, -1) for _ in range(30)]
for margin in (1.0, 1.2, 1.4, 1.6):
    channels.MARGIN = margin
    ratios = [np.var(noisy - clean) / np.var(sw.denoise(noisy, "fast") - clean) for clean, noisy in pairs]
    print(margin, np.mean(10 * np.log10(ratios)).round(2), flush=True)
