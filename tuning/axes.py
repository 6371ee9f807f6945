"""Choose the margins by which an axis is taken for channels or items, and not for space.

python tuning/axes.py [CASES]

Each generated array is denoised with its likeliest axis in each role. For each margin this prints the error of the
role that it picks, over that of the best role: the geometric mean, and the worst.
"""

import sys
from collections import defaultdict

import numpy as np
import pictures
from signals import between, clean_signal

import shrinkwave as sw
from shrinkwave.engine import axes


def unit(values):
    return (values - values.mean()) / (values.std() + 1e-12)


def mixtures(rng):
    rows, length = int(between(rng, 6, 48)), int(between(rng, 400, 2000))
    sources = np.array([clean_signal(rng, length) for _ in range(rng.integers(2, 12))])
    weights = rng.standard_normal((rows, len(sources))) * between(rng, 0.1, 1, len(sources))
    return (weights.cumsum(axis=0) if rng.random() < 0.4 else weights) @ sources


def unrelated(rng):
    return np.array([clean_signal(rng, 1000) for _ in range(rng.integers(6, 30))])


def strip(rng):
    return pictures.photograph(rng, (int(between(rng, 8, 48)), 256))[0]


def cube(rng):
    spectra = np.array([clean_signal(rng, 40) for _ in range(3)])
    return np.tensordot(spectra.T, [unit(pictures.grey(rng, (32, 32))) for _ in spectra], 1)


def volume(rng):
    return (pictures.volume if rng.random() < 0.5 else pictures.film)(rng, (16, 40, 40))


def errors(truth, rng):
    """The array's kind, the estimated risks of its first axis, and its true errors as space, channels and items."""
    noisy = truth + rng.standard_normal(truth.shape)
    every, others = range(truth.ndim), range(1, truth.ndim)
    layouts = {"axes": every}, {"axes": others, "channel_axis": 0}, {"axes": others}
    found = [np.mean((sw.denoise(noisy, noise=1.0, **layout) - truth) ** 2) for layout in layouts]
    return axes.kind_of(noisy, every), axes.axis_risks(noisy, 0, others), np.array(found)


def main(cases="100"):
    rng, by_kind = np.random.default_rng(0), defaultdict(list)
    for case in range(int(cases)):
        truth = (mixtures, mixtures, unrelated, strip, strip, cube, volume, volume)[case % 8](rng)
        kind, risks, found = errors(unit(truth.astype(float)) * between(rng, 1, 10), rng)
        by_kind[kind].append((risks, found / found.min()))
    for kind, cases in by_kind.items():
        print(f"{kind}: {len(cases)} cases. The margin {axes.MARGIN} is used where the kind is open")
        for margin in 0, 0.6, 0.7, 0.8, 0.85, 0.9, 1, np.inf:
            picked = [found[2 - risks.related if risks.apart < margin * risks.space else 0] for risks, found in cases]
            print(f"  {margin:<5} {np.exp(np.mean(np.log(picked))):.3f}  {max(picked):.2f}")
    print(f"channels against items: margin {axes.RELATED}")
    for margin in np.arange(0.7, 1.15, 0.1):
        apart = [case for cases in by_kind.values() for case in cases if case[1][0] > 1]
        picked = [found[1 if risks.channels < margin * risks.items else 2] for risks, found in apart]
        print(f"  {margin:.1f}  {np.exp(np.mean(np.log(picked))):.3f}  {max(picked):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
