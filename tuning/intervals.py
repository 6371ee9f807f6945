"""Choose how much less the bootstrap's pilot is shrunk than the estimate, and the allowance for unseen signal.

python tuning/intervals.py signals|images [CASES]

For each pair this prints the mean and the least coverage of 95% intervals on generated signals or pictures, whose
noise is not declared, and their width over that of an exact error bar. The aim is a mean of 95%.
"""

import sys
from itertools import product
from unittest.mock import patch

import numpy as np
import pictures
from scipy.ndimage import convolve1d
from signals import between, clean_signal

import shrinkwave as sw
from shrinkwave.results import intervals


def draw(rng, kind, case):
    shape = pictures.grey(rng, (96, 96)).astype(float) if kind == "images" else clean_signal(rng, 2000)
    truth = (shape - shape.mean()) / (shape.std() or 1) * between(rng, 0.2, 10)
    if case % 4 == 1:
        return truth, truth + convolve1d(rng.standard_normal(truth.shape), [0.8, 0.6])
    if case % 4 == 2:
        truth = 2 + 3 * (truth - truth.min())
        return truth, rng.poisson(truth)
    return truth, rng.normal(truth)


def measure(truth, noisy):
    fit = sw.fit(noisy, axes=range(noisy.ndim))
    misses = np.abs(fit.estimate - truth)
    return np.mean(misses <= 1.96 * fit.standard_error), np.sqrt(np.mean(fit.standard_error**2) / np.mean(misses**2))


def main(kind, count="32"):
    rng = np.random.default_rng(0)
    cases = [draw(rng, kind, case) for case in range(int(count))]
    print(f"strength unseen coverage least width  (in use: {intervals.PILOT_STRENGTH}, {intervals.UNSEEN})")
    for strength, unseen in product((1, 0.94, 0.87, 0.8), (0, 0.1, 0.18)):
        with patch.multiple(intervals, PILOT_STRENGTH=[strength] * 2, UNSEEN=[unseen] * 2):
            cover, width = np.transpose([measure(*case) for case in cases])
        typical = np.exp(np.log(width).mean())
        print(f"{strength:8} {unseen:6} {cover.mean():8.3f} {cover.min():5.2f} {typical:5.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
