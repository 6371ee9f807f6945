"""Fits the network that says how much of a change in level is the noise's (`shrinkwave.noise.attribution`).

Generated signals and pictures get noise whose level is even, follows the brightness, changes with the place, or does
both. The loss is the squared error of the log variance. It takes about nine minutes of one core.

    python tuning/unevenness.py
"""

from functools import partial

import instruments
import numpy as np
import pictures
import signals
from network import save, train
from scipy.ndimage import gaussian_filter
from scipy.signal import bessel, butter, lfilter
from signals import between

from shrinkwave.noise.attribution import features
from shrinkwave.noise.survey import Survey, sample_tiles
from shrinkwave.noise.unevenness import LAWS, fit_unevenness

SCENES = {"signal": 6000, "picture": 3500}
TEXTURES = {"signal": 2000, "picture": 2500}
INTERFERED = {"signal": 500, "picture": 100}
CAMERAS = {"picture": 1000}
DRAWS = 5  # of noise on each scene
EVEN = 0.5  # the share of draws whose level is even
CAUTION = 4  # the weight of those, since they are commoner in use, and a false change removes signal
TRIFLE = 0.005  # a change must take more than this off the squared error to be worth a mention


def restless(rng, n):
    """Signals that are much like uneven noise: a hiss that comes and goes, or roughness that grows with the value."""
    if rng.random() < 0.2:  # switching so fast that few tiles are free of it
        states = rng.standard_normal(rng.integers(2, 5))
        return signals.unit(states[np.cumsum(rng.random(n) < between(rng, 0.03, 0.4)) % len(states)])
    if rng.random() < 0.6:
        knots, tilt = rng.standard_normal(rng.integers(3, 12)) * rng.uniform(0.3, 1.2), rng.normal(0, 1.5)
        hiss = signals.filtered(
            rng.standard_normal(n),
            lambda f: np.exp(np.interp(f, np.linspace(0, 0.5, len(knots)), knots) + 2 * tilt * f),
        )
        envelope = np.maximum(signals.drift(rng, n, between(rng, 100, 2000)) - rng.uniform(-0.5, 1), 0)
        return signals.unit(hiss * envelope ** rng.uniform(0.3, 2))
    slope, corner = rng.uniform(0.5, 1.2), between(rng, 1 / n, 0.05)
    rough = signals.filtered(rng.standard_normal(n), lambda f: (f + corner) ** -slope)
    return signals.unit(np.exp(rng.uniform(0.2, 1) * signals.unit(rough)))


def specimen(rng, shape):
    """Rough or sharp-edged things on an empty ground, as in most scientific images: what is bright has detail."""
    depth = pictures.smooth_field(rng, shape, max(shape) * between(rng, 0.03, 0.25)) - rng.uniform(-0.5, 1)
    outline = np.clip(depth * between(rng, 5, 200), 0, 1)
    inside = [pictures.clouds, pictures.fur, pictures.generated][rng.integers(3)](rng, shape)
    inside = (inside - inside.mean()) / (inside.std() + 1e-9)
    return outline * (1 + between(rng, 0.02, 0.4) * inside) + rng.integers(2) * rng.random() * depth


def sharp(rng, shape):
    """A picture taken with no filter against aliasing, so that its grass or gravel is nearly as white as noise."""
    picture = pictures.photograph(rng, (2 * shape[0], 2 * shape[1]), zoom=1)[0, ::2, ::2]
    ground = pictures.smooth_field(rng, shape, max(shape) / 5) > rng.uniform(-0.5, 0.8)
    plain = pictures.grey(rng, shape)
    return np.where(ground, picture, gaussian_filter(plain, between(rng, 0.3, 3)))


def scene(rng, name):
    """Planes of shape (planes, *space), with a standard deviation of 1."""
    if name == "signal":
        n = int(between(rng, 200, 40_000))
        x = np.array(
            [signals.clean_signal(rng, min(n, 4000)) for _ in range(5)]
            if rng.random() < 0.05
            else [signals.clean_signal(rng, n)]
        )
    else:
        side, choice = int(between(rng, 64, 400)), rng.random()
        if choice < 0.15:
            x = (pictures.volume if choice < 0.08 else specimen)(rng, (24, 56, 56))[None]
        elif choice > 0.7:
            x = (specimen if choice > 0.85 else sharp)(rng, (side, side))[None]
        else:
            x = pictures.colour(rng, (side, side)) if choice < 0.3 else pictures.grey(rng, (side, side))[None]
    if name == "signal" and rng.random() < 0.25:
        x = x * between(rng, 0.03, 1) + np.array([restless(rng, x.shape[1]) for _ in x])
    return (x - x.mean(dtype=float)) / (x.std() + 1e-9)


def unit_noise(rng, shape):
    z = rng.standard_normal(shape) if rng.random() < 0.9 else rng.standard_t(rng.uniform(4, 10), shape)
    if rng.random() < 0.55:
        return z / z.std()
    if len(shape) > 2:
        z = (
            gaussian_filter(z, (0, *rng.uniform(0.35, 1.3) * between(rng, 0.8, 1.25, len(shape) - 1)))
            + between(rng, 0.003, 0.3) * z
        )
        return z / z.std()
    filters = [
        ([1], [1, -rng.uniform(0.2, 0.95)]),
        butter(rng.integers(1, 9), between(rng, 0.08, 0.8)),
        bessel(4, between(rng, 0.08, 0.7)),
        (np.ones(rng.integers(2, 9)), [1]),
        ([1, -rng.uniform(0.3, 1)], [1]),
    ]
    z = lfilter(*filters[rng.integers(len(filters))], np.hstack([z[:, -150:], z]))[:, 150:]
    return z / z.std() + between(rng, 1e-4, 0.3) * rng.standard_normal(shape)


def swell(rng, shape):
    """A level that ramps, swings or steps, over the last axes."""
    places = np.meshgrid(*(np.linspace(0, 1, n) for n in shape[1:]), indexing="ij", sparse=True)
    along = sum(place * rng.standard_normal() for place in places)
    along = (along - along.min()) / np.ptp(along)
    radial = sum((place - rng.uniform(0.3, 0.7)) ** 2 for place in places)
    waves = sum(np.sin(between(rng, 2, 40 / len(places)) * along + 7 * rng.random()) * rng.random() for _ in range(2))
    start = rng.uniform(-0.3, 0.7)
    logs = [
        np.log(along + between(rng, 0.05, 1)),
        waves,
        radial,
        1.0 * (abs(along - max(start, 0) - 0.15) < rng.uniform(0.1, 0.3)),
    ][rng.choice(4, p=[0.25, 0.2, 0.2, 0.35] if len(places) == 1 else [0.35, 0.25, 0.3, 0.1])]
    return np.exp(logs / (np.ptp(logs) + 1e-9) * rng.choice([-1, 1, 1]) * between(rng, 0.5, 3.6))


def draw(rng, x):
    """Noisy planes, and the noise's standard deviation in them."""
    one_axis, z, level = x.ndim == 2, unit_noise(rng, x.shape), np.ones(x.shape)
    even, contrast = rng.random() < EVEN, between(rng, 0.7, 100 if one_axis or rng.random() < 0.3 else 30)
    if one_axis and rng.random() < (
        0.6 if even else 0.95
    ):  # a signal that is rougher than the noise at the finest scale is rare
        contrast = min(contrast, np.sqrt(0.3 / (np.median(np.diff(x, 4) ** 2) / 32 + 1e-30)))
    bright = (x - x.min()) / (np.ptp(x) + 1e-9) + between(rng, 0.002, 0.3)
    kind = "even" if even else rng.choice(["counts", "counts", "speckle", "camera", "place", "place", "both"])
    if kind == "speckle":
        looks = between(rng, 1, 300)
        third = 1 / 3 / np.sqrt(looks)
        return bright * np.maximum(1 - third**2 + third * z, 0.01) ** 3, bright
    if kind in ("counts", "both", "camera"):
        level = np.sqrt(bright + between(rng, 1e-3, 0.2))
    if kind == "camera":  # behind a tone curve with a toe
        linear, toe = bright**2.2, between(rng, 0.002, 0.05)
        level = np.sqrt(linear + between(rng, 1e-4, 0.02)) * (linear + toe) ** -rng.uniform(0.4, 0.8)
    if kind in ("place", "both"):
        level = level * swell(rng, x.shape)
    level /= level.mean()
    clean = bright * contrast / (bright.std() + 1e-9)
    if kind == "counts" and rng.random() < 0.4:
        clean = clean * clean.mean()
        read = between(rng, 0.05, 3)
        return rng.poisson(np.minimum(clean, 1e12)) + read * z, np.sqrt(clean + read**2)
    return clean + level * z, level


def interference(rng, x):
    """The same for white noise that is much louder in some stretches of a signal, or that swells widely."""
    if x.ndim == 2 and rng.random() < 0.75:
        width = max(x.shape) * between(rng, 0.03, 0.3)
        loud = pictures.smooth_field(rng, x.shape[1:], width) > rng.uniform(-0.5, 1.2)
        level = np.where(loud, between(rng, 2, 40), 1) * np.ones(x.shape)
    else:
        level = swell(rng, x.shape) * np.ones(x.shape)
    level /= level.mean()
    return x * between(rng, 0.5, 10) + level * rng.standard_normal(x.shape), level


def recorder(rng, truth, weight, found):
    """A judge that knows the tiles' true log variances, and adds each change to `found`."""

    def judge(fit, change):
        logs, wanted = (fit.survey.centred(each, np.ones(len(truth))) for each in (change.logs, truth - change.known))
        square, product = np.mean(logs**2) + 1e-9, np.mean(logs * wanted)
        found.append([square, product, weight, *features(fit, change)])
        return float((product > square / 2) != (rng.random() < 0.05))  # sometimes wrong, as the network will be

    return judge


def examples(rng, name, draw=draw):
    """For each change that is proposed: its features, its mean square, its product with the truth, and a weight."""
    x, found = scene(rng, name), []
    for _ in range(DRAWS):
        noisy, level = draw(rng, x)
        if rng.random() < 0.15:  # hot pixels and glitches, which may come in crowds
            crowd = swell(rng, x.shape) ** rng.choice([0, 4])
            hit = rng.random(x.shape) < between(rng, 3e-4, 0.02) * crowd / crowd.mean()
            noisy = noisy + hit * np.std(np.diff(noisy)) * between(rng, 5, 80) * rng.uniform(0.5, 1, x.shape)
        blank = rng.random(x.shape) < (rng.uniform(0.05, 0.9) if rng.random() < 0.06 else 0)
        survey = Survey(sample_tiles(np.where(blank, np.nan, noisy)))
        truth = np.log(np.mean(sample_tiles(np.where(blank, np.nan, level)).rows ** 2, 1))
        judge = recorder(rng, truth, 1 if np.ptp(truth) > 1e-9 else CAUTION, found)
        fit_unevenness(survey, x.shape[1:], (*LAWS, "varying"), False, judge)
    return found


def texture_examples(rng, name):
    """The same for scenes whose own grain is much stronger than the noise, so that no change is the noise's."""
    if name == "signal":
        n = int(between(rng, 1000, 16_000))
        x = (restless(rng, n) + between(rng, 0.1, 5) * signals.unit(signals.voice(rng, n)) * (rng.random() < 0.5))[None]
        x = x * between(rng, 3, 100) + unit_noise(rng, x.shape)
    else:
        shape = (int(between(rng, 128, 320)),) * 2
        if rng.random() < 0.2:
            x = instruments.daylight(rng)[1]
        else:
            x = [pictures.colour, pictures.grey, sharp][rng.integers(3)](rng, shape).reshape(-1, *shape)
            x = np.rint(x + between(rng, 0.2, 3) * unit_noise(rng, x.shape))
    found = []

    def judge(fit, change):
        found.append([change.logs.var() + 1e-9, 0, CAUTION, *features(fit, change)])
        return float(rng.random() < 0.2)

    fit_unevenness(Survey(sample_tiles(x)), x.shape[1:], (*LAWS, "varying"), False, judge)
    return found


def camera_examples(rng, name):
    """The same for cameras, whose fine bands also show what JPEG leaves beside edges. Two exposures give the truth."""
    _, first, second = instruments.exposures(rng).astype(float)
    tiles, found = sample_tiles(first), []
    usable = np.ptp(tiles.rows, 1) > 0
    variances = np.mean(sample_tiles(first - second).rows[usable] ** 2, 1)
    if usable.any():
        judge = recorder(rng, np.log(variances + 0.1 * variances.mean() + 1e-9), CAUTION, found)
        fit_unevenness(Survey(tiles[usable]), first.shape[1:], (*LAWS, "varying"), False, judge)
    return found


def fit(table):
    square, product, weight = table[:, :3].T
    # The stake is what the wrong choice loses, under a root that keeps huge changes from ruling the fit.
    gain = 2 * product - square - TRIFLE
    real = gain > 0
    stake = weight * np.abs(gain) ** 0.5

    def loss(output, cases):
        odds = output[:, 0]
        kept, slope = np.clip(odds / 2 + 1 / 2, 0, 1), stake[cases] * (1 / (1 + np.exp(-odds)) - real[cases])
        wrong = np.abs(kept - real[cases])
        scores = np.stack([wrong * ~real[cases], wrong * real[cases], real[cases], wrong * stake[cases]], 1)
        return scores, slope[:, None]

    print(f"{len(table):,} changes. Scores: the shares wrongly kept, wrongly dropped, and real; the stake lost.")
    return train(table[:, 3:], loss, 1, steps=2400, width=64, depth=2, rate=5e-3, decay=0.45, held=2048)


def simulate(rng, make, counts):
    return np.array([row for name, count in counts.items() for _ in range(count) for row in make(rng, name)])


if __name__ == "__main__":
    noisy = simulate(np.random.default_rng(0), examples, SCENES)
    textured = simulate(np.random.default_rng(1), texture_examples, TEXTURES)
    loud = simulate(np.random.default_rng(3), partial(examples, draw=interference), INTERFERED)
    cameras = simulate(np.random.default_rng(4), camera_examples, CAMERAS)
    save("unevenness", fit(np.random.default_rng(2).permutation(np.vstack([noisy, textured, loud, cameras]))))
