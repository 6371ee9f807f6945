"""Refit the recipes of `shrinkwave.methods.images` on generated and bundled pictures, and print each row's ablation.

    python tuning/image_recipes.py auto 2 white             # the ablation
    python tuning/image_recipes.py auto 2 white --sweeps 3  # search first, and print the table that it ends with

The search moves one number at a time along its ladder, and keeps a move that gains more than its work costs. Work is
counted, not timed, so that the result depends on the seed alone.
"""

import argparse
import math
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache

import instruments
import numpy as np
import pictures
from scipy import fft

from shrinkwave._native import threads
from shrinkwave.methods.images import recipes
from shrinkwave.methods.images.channels import PrincipalComponents
from shrinkwave.methods.images.coarse import CoarseScales
from shrinkwave.methods.images.noisy import Average
from shrinkwave.noise.field import NoiseField
from shrinkwave.transforms.sliding_blocks import fit_block

LADDERS = {
    2: {"samples": [9, 16, 30, 36, 49, 56, 64, 81, 100, 121, 144, 256]},
    3: {"samples": [8, 18, 27, 36, 48, 64, 80, 100, 125, 216, 343]},
}
for ladder in LADDERS.values():
    ladder |= {
        "count": [8, 16, 24, 32, 40, 48, 64, 96, 128],
        "overlap": [0, 1, 2, 3, 4, 5],
        "candidates": [80, 144, 256, 400, 672, 1056, 1600, 2352],
        "feedback": [0.0, 0.2, 0.4, 0.6, 1.0],
        "nearness": [0.003, 0.01, 0.03, 0.1],
        "taper": [0.0, 1.0, 2.0, 3.0, 4.0],
        "threshold": [0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.35, 1.5, 1.7, 2.0],
        "ridge": [0.1, 0.25, 0.5, 1.0],
        "detail": [0.04, 0.1, 0.25, 0.6, 1.5],
    }
# The decibels that a thousand operations for each sample must earn. They are set by the targets for speed.
PRICES = {("auto", 2): 0.0025, ("auto", 3): 0.003, ("fast", 2): 0.03, ("fast", 3): 0.03}
LEAST_GAIN = 0.002  # in decibels: less is chance
FLOOR = 0.02  # of the noise's variance, added to each error, so that nearly blank pictures do not outweigh the rest


class Case:
    """Noise on a clean picture, both of shape (channels, *space), and what a method is told about it."""

    def __init__(self, clean, noise, level, correlation=None):
        level = np.reshape(level, (1, -1, *[1] * (clean.ndim - 1)))
        self.noise, self.components = noise, PrincipalComponents(clean + noise, NoiseField(level, correlation))

    def decibels(self, recipe):
        left = self.noise - self.components.removed(estimate(self, recipe))
        return -10 * np.log10(np.mean(left**2) / np.mean(self.noise**2) + FLOOR)


@lru_cache(1000)
def estimate(case, recipe):
    image = case.components.image
    return recipe[-1].refine(image, estimate(case, recipe[:-1])) if recipe else image.values


def in_white_noise(rng, clean, sigma):
    return Case(clean, sigma * rng.standard_normal(clean.shape), sigma)


def misjudged(rng, clean, noise, bias=0.0):
    """The method is told a smoothed spectrum whose level and slope are somewhat wrong, as an estimate's are."""
    space, axes = clean.shape[1:], range(1, clean.ndim)
    reach = min(min(space) // 3, 15)
    lags = np.arange(-reach, reach + 1)
    power = np.abs(fft.rfftn(noise, axes=axes)) ** 2 / noise[0].size
    for each in power:
        each *= np.exp(rng.normal(bias, 0.3)) * (pictures.radii(space) / 0.15 + 0.2) ** rng.normal(0, 0.25)
    covariance = fft.irfftn(power, space, axes)
    for axis in axes:
        window = (1 - abs(lags) / (reach + 1)) * np.cos(np.pi * lags / (reach + 1))
        window += np.sin(np.pi * abs(lags) / (reach + 1)) / np.pi  # Bohman's, which keeps every power positive
        covariance = np.moveaxis(np.moveaxis(covariance, axis, -1)[..., lags] * window, -1, axis)
    variance = covariance.max(axis=tuple(axes), keepdims=True)
    return Case(clean, noise, np.sqrt(variance), covariance / variance)


def in_filtered_noise(rng, clean):
    radius = pictures.radii(clean.shape, pictures.log_uniform(rng, 0.5, 1.5, clean.ndim))
    gain = np.hypot(instruments.response(rng, radius), rng.uniform(0.02, 0.3))
    return misjudged(rng, clean[None], rng.uniform(5, 25) * pictures.random_field(rng, clean.shape, gain)[None])


def photographed(rng):
    """A camera's noise is uneven, and is read from the quietest patches, so the method is told too little."""
    shape = (112, 112)
    picture = pictures.photograph(rng, shape, 3, zoom=pictures.log_uniform(rng, 1, 4))
    picture = instruments.blurred(picture, rng.uniform(0.5, 2)) * rng.uniform(0.3, 1)
    wall = np.clip(8 * (pictures.smooth_field(rng, shape, 25) + rng.uniform(-1, 0.5)), 0, 1)
    frames = instruments.develop(rng, (picture + wall * (picture[:, :1, :1] - picture)).astype("f4"))
    clean, first, second = instruments.mixed(instruments.OPPONENT, frames)
    return misjudged(rng, clean, (first - second) / 2**0.5, bias=-0.2)


def draw_cases(axes, noise, seed):
    rng, sigmas = np.random.default_rng(seed), [10, 20, 30, 50]
    if axes == 3:
        volumes = [draw(rng, (16, 36, 48)) for draw in 6 * [pictures.volume, pictures.film]]
        if noise == "white":
            return [in_white_noise(rng, clean[None], rng.choice(sigmas)) for clean in volumes]
        return [in_filtered_noise(rng, clean) for clean in volumes]
    greys = [pictures.photograph(rng, (112, 128))[0] for _ in range(9)]
    greys += [pictures.generated(rng, (112, 128)) for _ in range(3)]
    if noise == "white":
        cases = [in_white_noise(rng, clean[None], sigma) for clean, sigma in zip(greys, 3 * sigmas, strict=True)]
        return [*cases, in_white_noise(rng, pictures.photograph(rng, (96, 96), 3), 25)]
    return [in_filtered_noise(rng, clean) for clean in greys[4:10]] + [photographed(rng) for _ in range(4)]


def work(row, axes, noise):
    """Thousands of operations for each sample."""
    if isinstance(row, tuple):
        return sum(work(each, axes, noise) for each in row)
    if isinstance(row, Average):
        return work(row.passes, axes, noise)
    if isinstance(row, CoarseScales):
        return 1 + work(row.passes, axes, noise) / (2**axes - 1)
    frame = row.frame
    patch = fit_block((100,) * axes, frame.samples)
    size, other = (frame.count, math.prod(patch))[:: 1 if frame.mix_patches else -1]
    solving = size * -(-size // 8) * 8 * (2 * other + size * (1 if noise == "white" else 2)) + 40 * size * other
    matching = 15_000 + 1.2 * frame.candidates * (frame.samples + 18)
    return 0.7 + (solving + matching) / math.prod(max(2, side - frame.overlap) for side in patch) / 1000


def numbers(part, path=()):
    """The path to each number in a recipe that has a ladder, and its value."""
    if isinstance(part, tuple):
        for index, each in enumerate(part):
            yield from numbers(each, (*path, index))
    elif is_dataclass(part):
        for field in fields(part):
            yield from numbers(getattr(part, field.name), (*path, field.name))
    elif path[-1] in LADDERS[2]:
        yield path, part


def changed(part, path, value):
    if not path:
        return value
    if isinstance(part, tuple):
        return tuple(changed(each, path[1:], value) if index == path[0] else each for index, each in enumerate(part))
    return replace(part, **{path[0]: changed(getattr(part, path[0]), path[1:], value)})


def search(recipe, merit, ladders, sweeps):
    best = merit(recipe)
    for sweep in range(sweeps):
        before = recipe
        for path, value in list(numbers(recipe)):
            ladder = ladders[path[-1]]
            for rungs in ([each for each in ladder[::-1] if each < value], [each for each in ladder if each > value]):
                start = recipe
                for rung in rungs:
                    if (found := merit(changed(recipe, path, rung))) < best + LEAST_GAIN:
                        break
                    recipe, best = changed(recipe, path, rung), found
                if recipe != start:
                    break
        print(f"sweep {sweep + 1}: merit {best:.3f}", flush=True)
        if recipe == before:
            break
    return recipe


def ablations(recipe):
    """Each row, and the recipe without it."""
    for index, row in enumerate(recipe):
        if isinstance(row, Average):
            for part in row.passes:
                yield part, changed(recipe, (index, "passes"), tuple(each for each in row.passes if each != part))
        else:
            yield row, recipe[:index] + recipe[index + 1 :]


def quality(recipe, cases):
    return np.mean([case.decibels(recipe) for case in cases])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("method", choices=["auto", "fast"])
    parser.add_argument("axes", type=int, choices=[2, 3])
    parser.add_argument("noise", choices=["white", "correlated"])
    parser.add_argument("--sweeps", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    kind, price = (given.axes, given.noise), PRICES[given.method, given.axes]
    cases, recipe = draw_cases(*kind, given.seed), getattr(recipes, given.method.upper())[kind]
    recipe = search(recipe, lambda r: quality(r, cases) - price * work(r, *kind), LADDERS[given.axes], given.sweeps)

    unseen = draw_cases(*kind, given.seed + 1)
    whole = quality(recipe, unseen)
    print(
        f"{whole:.3f} dB over the input on other pictures, for {work(recipe, *kind):.1f} thousand operations a sample"
    )
    for row, without in ablations(recipe):
        print(f"{whole - quality(without, unseen):6.3f} dB {work(row, *kind):5.1f}  {row}")


if __name__ == "__main__":
    with threads.limit(1), threads.serial_blas():
        main()
