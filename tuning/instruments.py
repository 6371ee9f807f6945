"""Simulated cameras, microscopes and scanners: the prior of the network in `shrinkwave.noise.image_spectrum`.

`ordinary`, `camera`, `cropped` and `crowded` yield planes as (clean, noisy, a draw of the noise alone, whether
that is white).
"""

import io
from functools import lru_cache

import numpy as np
import pictures
from pictures import log_uniform
from PIL import Image
from scipy import fft, ndimage

from shrinkwave.noise.channels import find_shared

SIDES, SIDE_ODDS = (64, 96, 128, 192, 256), (0.25, 0.3, 0.29, 0.12, 0.04)
LUMA_AND_CHROMA = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], "f4")
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def blurred(planes, width):
    return ndimage.gaussian_filter(planes, width, axes=(-2, -1), truncate=3)


def mixed(matrix, colours):
    return np.einsum("ij,...jyx->...iyx", np.asarray(matrix, "f4"), colours)


def jpeg(colours, quality, subsampling):
    file, pixels = io.BytesIO(), np.moveaxis(colours, 0, -1).round().clip(0, 255).astype("u1").squeeze()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return np.moveaxis(np.atleast_3d(np.asarray(Image.open(file), "f4")), -1, 0)


def scene(rng, side):
    """A clean plane: a picture, or what is left of a film or a volume when neighbours are subtracted."""
    shape, kind = (side, side), rng.random()
    if kind < 0.36:
        return pictures.photograph(rng, shape, zoom=log_uniform(rng, 0.35, 1) if kind < 0.32 else rng.uniform(1, 3))[0]
    if kind < 0.44:
        return 128 + mixed(OPPONENT, pictures.colour(rng, shape))[rng.integers(1, 3)]
    if kind < 0.57:  # as Gaussian and as steady as noise, but with no plateau at low frequencies
        radius = pictures.radii(shape, log_uniform(rng, 0.7, 1.4, 2)) + log_uniform(rng, 0.002, 0.02)
        blur = np.exp(-2 * (np.pi * radius * rng.integers(2) * rng.uniform(0, 1.2)) ** 2)
        return 128 + 40 * pictures.random_field(rng, shape, blur * radius ** -rng.uniform(0.8, 1.8))
    if kind < 0.59:
        return 128 + 40 * pictures.smooth_field(rng, shape, log_uniform(rng, 3, 10))
    picture = pictures.generated(rng, shape)
    if kind < 0.82:
        return picture
    if kind < 0.87:
        return 128 + picture - np.roll(picture, 1, rng.integers(2))
    if kind < 0.98:  # along time, a scene is still or slowly changing, however rough it is across
        streaks = ndimage.gaussian_filter1d(rng.standard_normal(shape, "f4"), log_uniform(rng, 6, 60), 0, truncate=2)
        streaks = streaks if rng.random() < 0.4 else streaks[:1]
        return 128 + 40 * streaks / streaks.std() * (picture[:1] / 128) ** rng.uniform(0, 2) + np.zeros(shape, "f4")
    return np.full(shape, 128, "f4")


def crowd(rng, side):
    """Sharp-edged things of one size that fill the frame, such as pebbles or a metal's grains: steady, but no noise."""
    fields = [pictures.smooth_field(rng, (side, side), width) for width in log_uniform(rng, 1.5, 7) * np.ones(3)]
    pieces = np.argmax(fields, 0) if rng.random() < 0.4 else (np.array(fields[: rng.integers(1, 4)]) > 0).sum(0)
    plane = blurred(rng.permutation(4)[pieces].astype("f4"), rng.uniform(0, 1))
    return 20 + 50 * plane + log_uniform(rng, 0.02, 0.4) * pictures.grey(rng, (side, side))


def response(rng, frequency):
    """The amplitude response of a lens, an amplifier, an average or an interpolation."""
    kind, width = rng.integers(10), log_uniform(rng, 0.35, 2.4)
    if kind < 4:
        return np.exp(-np.minimum(2 * (np.pi * frequency * width) ** 2, 30))
    if kind < 6:
        return (1 + (frequency * width * 5) ** 2) ** -rng.uniform(0.5, 1.5)
    if kind < 8:
        return (1 + (frequency / rng.uniform(0.1, 0.45)) ** rng.uniform(3, 12)) ** -0.5
    if kind < 9:
        return np.abs(np.sinc(frequency * rng.integers(2, 5)) / np.sinc(np.minimum(frequency, 0.5)))
    return np.sqrt(1 - rng.uniform(0.2, 0.95) * np.cos(2 * np.pi * frequency))


def noise_gain(rng, side):
    """Amplitudes of noise that is alike in all directions, or along each axis in its own way, or along one only."""
    down, along = np.abs(fft.fftfreq(side))[:, None], fft.rfftfreq(side)[None]
    kind, same = rng.random(), rng.integers(1 << 30)
    if kind < 0.35:
        gain = response(rng, np.hypot(down * log_uniform(rng, 0.8, 1.25), along))
    elif kind < 0.55:
        gain = response(np.random.default_rng(same), down) * response(np.random.default_rng(same), along)
    elif kind < 0.7:
        gain = response(rng, down) * response(rng, along)
    else:
        gain = response(rng, along * log_uniform(rng, 1, 3)) + 0 * down
    return np.hypot(gain, log_uniform(rng, 0.01, 0.6) * (rng.random() < 0.5)).astype("f4")


def laboratory(rng, scene=scene):
    """One scene under white and under coloured noises, with what a stabiliser or a mask leaves imperfect."""
    side = rng.choice(SIDES, p=SIDE_ODDS)
    picture = scene(rng, side)
    for is_white in (True, True, False, False):
        clean = (picture.T if rng.random() < 0.5 else picture) * np.float32(min(log_uniform(rng, 0.1, 4), 1))
        heavy_tailed = rng.random() < 0.08
        noise = rng.laplace(size=clean.shape).astype("f4") if heavy_tailed else rng.standard_normal(clean.shape, "f4")
        if not is_white:
            noise = fft.irfft2(fft.rfft2(noise) * noise_gain(rng, side), clean.shape)
        noise *= (log_uniform(rng, 0.2, 80) if is_white else log_uniform(rng, 1.5, 40)) / noise.std()
        if rng.random() < 0.3:
            driver = clean if rng.random() < 0.6 else pictures.smooth_field(rng, clean.shape, side / 5)
            noise *= np.exp(np.float32(rng.normal(0, 0.25)) * np.tanh((driver - driver.mean()) / (driver.std() + 1e-6)))
        noisy, flaw = clean + noise, rng.random()
        if flaw < 0.15:
            noisy = np.clip(noisy, *np.quantile(noisy[::4, ::4], [rng.uniform(0, 0.25), 1 - 0.2 * rng.random() ** 3]))
        elif flaw < 0.22:
            noisy = noisy * (pictures.smooth_field(rng, clean.shape, side / 6) > rng.uniform(-1, 0.3))
        elif flaw < 0.27:
            noisy = noisy + (rng.random(clean.shape) < 0.001) * np.float32(noise.std() * log_uniform(rng, 5, 50))
        elif flaw < 0.3 and 0 < clean.min() < clean.max() < 255 and noise.std() > 2:
            quality, is_white = int(rng.integers(70, 98)), False
            noisy = jpeg(noisy[None], quality, 0)[0]
            noise = (noisy - jpeg(clean[None] - noise, quality, 0)[0]) / 2
        if rng.random() < 0.2 and noise.std() > 1:
            noisy, noise = noisy.round(), noise + noisy.round() - noisy
        yield clean, noisy, noise, is_white


@lru_cache
def bayer_masks(side):
    rows, columns = np.indices((side, side)) % 2
    return np.array([rows + columns == 0, rows + columns == 1, rows + columns == 2], "f4")


def demosaic(raw, masks, correction):
    """Green with the gradient correction of Malvar, He and Cutler (2004), then red and blue as differences from it."""

    def spread(planes, taps):
        across = ndimage.correlate1d(planes, taps, -1, mode="mirror")
        return across, ndimage.correlate1d(planes, taps, -2, mode="mirror")

    taps = np.array([0, 1, 0, 1, 0]) / 4 + correction * np.array([-1, 0, 2, 0, -1]) / 8
    green = np.where(masks[1], raw, sum(spread(raw, taps)))[:, None]
    differences = (raw[:, None] - green) * masks[::2]
    for axis in (-1, -2):
        differences = ndimage.correlate1d(differences, [0.5, 1, 0.5], axis, mode="mirror")
    return green + np.insert(differences, 1, 0, axis=1)


def develop(rng, picture):
    """A clean exposure and two noisy ones, from the sensor to the file, as (3, colours, rows, columns)."""
    masks, balance = bayer_masks(picture.shape[-1]), np.array([rng.uniform(1.2, 2.4), 1, rng.uniform(1.2, 2.6)])
    saturation = rng.uniform(1.1, 2)
    matrix = saturation * np.eye(3) + (1 - saturation) * rng.dirichlet([6, 14, 4], 3)
    light = (mixed(np.linalg.inv(matrix), (picture / 255) ** 2.2).clip(0) * masks).sum(0)
    gains, shot = np.tensordot(balance, masks, 1).astype("f4"), log_uniform(rng, 1e-4, 1.2e-2)
    spread = np.sqrt(shot * gains * light + (shot * log_uniform(rng, 0.5, 5) * gains) ** 2).astype("f4")
    raw = np.stack([light, *(light + spread * rng.standard_normal((2, *light.shape), "f4"))])
    linear, toe = mixed(matrix, demosaic(raw, masks, rng.uniform(0, 1))), float(log_uniform(rng, 0.003, 0.05))
    toned = 255 * ((linear.clip(-toe / 2, 1) + toe) ** 0.45 - toe**0.45) / ((1 + toe) ** 0.45 - toe**0.45)
    planes = mixed(LUMA_AND_CHROMA, toned)
    luma, chroma = planes[:, 0], planes[:, 1:]
    if rng.random() < 0.85:
        chroma += rng.uniform(0.85, 1) * (blurred(chroma, log_uniform(rng, 0.7, 3.5)) - chroma)
    for _ in range(rng.integers(3)):  # smoothing that spares edges, and so leaves more noise beside them
        detail = luma - blurred(luma, log_uniform(rng, 0.6, 4))
        limit = (detail[1] - detail[2]).var() * log_uniform(rng, 0.5, 8) + 1e-6
        luma -= rng.uniform(0.2, 0.75) * detail * limit / (limit + blurred(detail**2, 1))
    if rng.random() < 0.6:
        luma[:] = blurred(luma, rng.uniform(0.4, 0.9))
    if rng.random() < 0.6:
        luma += rng.uniform(0.2, 1.5) * (luma - blurred(luma, rng.uniform(0.7, 1.6)))
    frames = mixed(np.linalg.inv(LUMA_AND_CHROMA), planes).clip(0, 255)
    if rng.random() < 0.7:
        settings = int(100 - log_uniform(rng, 1, 20)), int(rng.integers(3))
        return np.stack([frames[0], jpeg(frames[1], *settings), jpeg(frames[2], *settings)])
    return np.stack([frames[0], *frames[1:].round()])


def exposures(rng):
    """What `develop` makes of a random subject."""
    side = rng.choice(SIDES[1:], p=np.divide(SIDE_ODDS[1:], sum(SIDE_ODDS[1:])))
    if rng.random() < 0.55:
        picture = pictures.photograph(rng, (side, side), 3, zoom=log_uniform(rng, 0.6, 4))
    else:
        picture = pictures.colour(rng, (side, side))
    picture = blurred(picture, log_uniform(rng, 0.4, 2)) * np.float32(min(log_uniform(rng, 0.2, 3), 1))
    if rng.random() < 0.3:  # a plain wall or sky takes most of the frame
        wall = np.clip(8 * (pictures.smooth_field(rng, (side, side), side / 5) + rng.uniform(-0.5, 1)), 0, 1)
        picture = picture + wall * (picture[:, :1, :1] - picture)
    return develop(rng, picture.astype("f4"))


def daylight(rng):
    """The same for a photograph that needs no denoising: sharp, textured in its colours too, and with little grain."""
    shape = (rng.choice(SIDES[1:], p=np.divide(SIDE_ODDS[1:], sum(SIDE_ODDS[1:]))),) * 2
    if rng.random() < 0.5:
        picture = pictures.photograph(rng, shape, 3, zoom=log_uniform(rng, 0.3, 0.8))
    else:  # pebbles, leaves or cloth of many colours
        hues = np.stack([pictures.grey(rng, shape), pictures.generated(rng, shape)])
        hues = (hues - hues.mean((1, 2), keepdims=True)) / (hues.std((1, 2), keepdims=True) + 1e-6)
        tints = mixed(OPPONENT[1:].T @ rng.normal(0, log_uniform(rng, 0.03, 0.3), (2, 2)), hues)
        picture = pictures.photograph(rng, shape) * (1 + tints)
    return published(rng, picture)


def published(rng, picture):
    """A picture and two copies with a little grain, as JPEG files hold them."""
    shape = picture.shape[1:]
    grain = rng.standard_normal((2, 1, *shape), "f4") + rng.random() * rng.standard_normal((2, 3, *shape), "f4")
    frames = picture + blurred(grain, rng.uniform(0, 0.7)) * log_uniform(rng, 0.3, 3)
    settings = int(100 - log_uniform(rng, 2, 25)), int(rng.choice([0, 2, 2]))
    return np.stack([jpeg(frame, *settings) for frame in (picture, *frames)])


def ordinary(rng):
    if rng.random() < 0.3:
        return on_axes(rng, exposures(rng) if rng.random() < 0.7 else daylight(rng))
    return laboratory(rng)


def camera(rng):
    return on_axes(rng, exposures(rng))


def cropped(rng):
    """A camera's picture whose corner is no longer that of a JPEG block."""
    top, left = rng.integers(8, size=2)
    return on_axes(rng, exposures(rng)[..., top : top - 16, left : left - 16])


def crowded(rng):
    if rng.random() < 0.7:
        return laboratory(rng, crowd)
    side = rng.choice(SIDES[1:4])
    planes = np.stack([crowd(rng, side) for _ in range(3)])
    return on_axes(rng, published(rng, planes[0] + mixed(rng.normal(0, 0.2, (3, 2)), planes[1:] - 100)))


def on_axes(rng, frames):
    """The planes of a photograph on the axes of its noise. Its noise is what two exposures do not share."""
    shared = find_shared(frames[1:2]) if rng.random() < 0.85 else None
    clean, first, second = shared.stabilise(frames) if shared else frames
    noise = (first - second) / 2**0.5
    for channel, noisy in ((0, first), (0, second), (1, second), (2, first)):
        yield clean[channel], noisy[channel], noise[channel], False
