"""Choose the constants for blanks and uneven positions.

python tuning/uneven.py [CASES]

For a few values of each constant in turn, this prints the error over that of the values in use: the geometric mean over
generated signals, and the worst. The first value of the rounds, the momentum and the linear share switches it off.
"""

import sys
from unittest.mock import patch

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from signals import between, clean_signal

import shrinkwave as sw
from shrinkwave.engine import incomplete
from shrinkwave.repair import positions

TRIED = {
    (incomplete, "ROUNDS"): (1, 5, 8, 12),
    (incomplete, "FIRST_LEVEL"): (1.1, 1.5, 2.2, 3.0),
    (incomplete, "DENSITY_POWER"): (0.15, 0.25, 0.35),
    (incomplete, "MOMENTUM"): (0.0, 0.5, 0.8),
    (incomplete, "LINEAR_SHARE"): (0.0, 0.1, 0.2, 0.3),
    (positions, "CELLS"): (2, 3, 4),
}


def draw(rng, case, length=2400):
    truth = gaussian_filter1d(clean_signal(rng, length), 1) * between(rng, 3, 15)
    if case % 2:
        times = np.cumsum(rng.lognormal(0, rng.uniform(0.5, 1.4), length // 3))
        truth = CubicSpline(np.linspace(0, times[-1], length), truth)(times)
        return truth, truth + rng.standard_normal(len(truth)), times
    return truth, np.where(rng.random(length) < between(rng, 0.1, 0.7), rng.normal(truth), np.nan), None


def errors(cases):
    return np.array([np.nanmean((sw.denoise(noisy, noise=1.0, x=x) - truth) ** 2) for truth, noisy, x in cases])


def main(count="30"):
    rng = np.random.default_rng(0)
    cases = [draw(rng, case) for case in range(int(count))]
    now = errors(cases)
    for (module, name), values in TRIED.items():
        print(f"{name} = {getattr(module, name)}")
        for value in (value for value in values if value != getattr(module, name)):
            with patch.object(module, name, value):
                ratios = errors(cases) / now
            print(f"  {value:<5} {np.exp(np.log(ratios).mean()):.3f}  {ratios.max():.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
