"""Clean pictures, volumes and films, for fitting and tuning. Values are float32 from 0 to 255, with colours first.

`grey`, `colour`, `volume` and `film` each draw one at random. A scene in `SCENES` takes a generator and a shape with
any number of axes.
"""

from functools import cache
from importlib.resources import files

import numpy as np
import pywt
from PIL import Image, ImageDraw, ImageFont
from scipy import fft, ndimage

BUNDLED = {
    "skimage.data": "astronaut.png brick.png chelsea.png coffee.png coins.png grass.png gravel.png ihc.png "
    "motorcycle_left.png page.png retina.jpg rocket.jpg hubble_deep_field.jpg text.png",
    "sklearn.datasets.images": "china.jpg flower.jpg",
    "matplotlib": "mpl-data/sample_data/grace_hopper.jpg",
}


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


@cache
def photographs():
    """The photographs that ship with our dependencies, by name, as (1 or 3, rows, columns). Each has its own grain."""
    found = {"ascent": pywt.data.ascent(), "aero": pywt.data.aero()}
    for package, names in BUNDLED.items():
        for name in names.split():
            with Image.open(files(package) / name) as image:
                found[name.split("/")[-1].split(".")[0]] = np.asarray(image)
    return {name: np.atleast_3d(image).transpose(2, 0, 1)[:3].astype("f4") for name, image in found.items()}


def photograph(rng, shape, channels=1, zoom=None):
    """A part of a bundled photograph, turned at random. A zoom under 1 averages most of its own grain away."""
    choices = [image for image in photographs().values() if len(image) >= channels]
    image = choices[rng.integers(len(choices))]
    image = image if channels == 3 else image.mean(0, keepdims=True)
    image = image[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])].transpose(0, *rng.permutation(2) + 1)
    zoom = max(zoom or log_uniform(rng, 0.4, 1.0), *np.divide(shape, image.shape[1:]))
    spans = [min(round(side / zoom), whole) for side, whole in zip(shape, image.shape[1:], strict=True)]
    top, left = (rng.integers(whole - span + 1) for span, whole in zip(spans, image.shape[1:], strict=True))
    part = image[:, top : top + spans[0], left : left + spans[1]]
    planes = [Image.fromarray(plane).resize(shape[::-1], Image.Resampling.LANCZOS) for plane in part]
    return np.clip(planes, 0, 255)


def radii(shape, stretch=1.0):
    """The frequency of each entry of a real transform, in cycles a sample, with each axis's times its stretch."""
    axes = [*map(fft.fftfreq, shape[:-1]), fft.rfftfreq(shape[-1])]
    grids = np.meshgrid(*axes, indexing="ij", sparse=True)
    factors = np.broadcast_to(stretch, len(shape))
    return np.sqrt(sum(np.square(grid * factor, dtype="f4") for grid, factor in zip(grids, factors, strict=True)))


def random_field(rng, shape, gain):
    """A Gaussian field of unit variance whose amplitudes follow `gain`."""
    field = fft.irfftn(fft.rfftn(rng.standard_normal(shape, "f4")) * gain.astype("f4"), shape)
    return (field - field.mean()) / (field.std() + 1e-20)


def smooth_field(rng, shape, width):
    return random_field(rng, shape, np.exp(-np.minimum(2 * (np.pi * width * radii(shape)) ** 2, 12)))


def clouds(rng, shape):
    """A power law, from as rough as a photograph to smooth, and sometimes with bright filaments."""
    radius = radii(shape, log_uniform(rng, 0.7, 1.4, len(shape))) + 1 / max(shape)
    field = random_field(rng, shape, radius ** -(len(shape) / 2 + rng.uniform(0, 1.5)))
    return np.exp(rng.uniform(0.05, 0.8) * field)


def dead_leaves(rng, shape):
    """Discs or boxes that hide each other, with the scale-free sizes of Lee, Mumford and Huang (2001)."""
    scene = np.full(shape, rng.random(), "f4")
    smallest, boxes = log_uniform(rng, 1.2, 10), rng.random() < 0.3
    count = int(min(np.prod(np.divide(shape, 5 * smallest) + 1) * log_uniform(rng, 0.3, 3), 1500)) + 2
    for radius in np.minimum(smallest * rng.random(count) ** -0.6, max(shape) / 2):
        centre, reach = rng.random(len(shape)) * shape, radius * log_uniform(rng, 0.6, 1.6, len(shape))
        box = tuple(
            slice(max(int(c - r), 0), min(int(c + r) + 2, n)) for c, r, n in zip(centre, reach, shape, strict=True)
        )
        distance = 0 if boxes else sum(((x - c) / r) ** 2 for x, c, r in zip(np.ogrid[box], centre, reach, strict=True))
        cover = np.clip((1 - distance) * radius / 2, 0, 1)
        scene[box] += cover * (rng.random() - scene[box])
    return scene


def stars(rng, shape):
    """Points of very unequal brightness, as a telescope or a microscope blurs them."""
    points = (rng.random(shape) < log_uniform(rng, 2e-4, 0.02)) * rng.random(shape).clip(1e-2) ** -0.7
    points.flat[rng.integers(points.size)] = 3
    return ndimage.gaussian_filter(points.astype("f4"), log_uniform(rng, 0.6, 2.5))


def cells(rng, shape):
    """Bodies with a grainy inside, or their membranes, on a dark ground."""
    width = log_uniform(rng, 2.5, 12)
    depth = (smooth_field(rng, shape, width) - rng.uniform(-0.3, 1)) * width
    body = np.exp(-(depth**2) / rng.uniform(0.5, 3)) if rng.random() < 0.4 else 1 + np.tanh(depth * rng.uniform(0.4, 2))
    return body * np.exp(rng.uniform(0, 0.4) * smooth_field(rng, shape, log_uniform(rng, 0.8, 5)))


def weave(rng, shape):
    """Stripes and lattices that bend, as in cloth, brickwork or fringes."""
    bend, places = (
        smooth_field(rng, shape, log_uniform(rng, 8, 40)) * log_uniform(rng, 0.05, 8),
        np.indices(shape, "f4"),
    )
    scene = np.zeros(shape, "f4")
    for _ in range(rng.integers(1, 4)):
        direction = rng.standard_normal(len(shape))
        steps = direction / np.linalg.norm(direction) * log_uniform(rng, 0.15, 2.8)
        scene += rng.uniform(0.3, 1) * np.tanh(log_uniform(rng, 0.1, 3) * np.sin(np.tensordot(steps, places, 1) + bend))
    return scene


def fur(rng, shape):
    """Rough texture whose strength changes from place to place, as in foliage, hair or gravel."""
    radius = radii(shape, log_uniform(rng, 0.4, 2.5, len(shape))) + log_uniform(rng, 0.01, 0.08)
    field = random_field(rng, shape, radius ** -(len(shape) / 2 + rng.uniform(0, 0.8)))
    return field * np.exp(rng.uniform(0.3, 0.9) * smooth_field(rng, shape, log_uniform(rng, 1.5, 12)))


def ramps(rng, shape):
    """Slow shading with a few edges."""
    shading = smooth_field(rng, shape, log_uniform(rng, 4, 30))
    return shading + rng.integers(2) * rng.normal() * np.clip(smooth_field(rng, shape, 15) * 20, -1, 1)


def text(rng, shape):
    """Lines of print, the same in every plane."""
    page, size = Image.new("L", shape[:-3:-1], 255), int(log_uniform(rng, 8, 30))
    lines = [
        "".join(rng.choice(list("etaoinshrdlucmfwypTAR.,  4107"), 2 * shape[-1] // size + 2))
        for _ in range(0, shape[-2], size)
    ]
    ImageDraw.Draw(page).multiline_text((0, -2), "\n".join(lines), 0, ImageFont.load_default(size))
    return np.broadcast_to(np.asarray(page, "f4"), shape)


SCENES = (dead_leaves, dead_leaves, clouds, stars, cells, cells, weave, fur, ramps, text)


def _spread(scene):
    return ((scene - scene.min()) / (np.ptp(scene) + 1e-20)).astype("f4")


def generated(rng, shape):
    """One scene, often with a second in some of its regions or faintly over all of it."""
    scenes = SCENES if len(shape) == 2 else SCENES[:-1]
    scene, other = (_spread(scenes[index](rng, shape)) for index in rng.integers(len(scenes), size=2))
    if rng.random() < 0.6:
        where = np.clip(10 * smooth_field(rng, shape, max(shape) / 12), 0, 1) if rng.random() < 0.6 else 0.5
        scene = scene + where * log_uniform(rng, 0.08, 1) * other
    if rng.random() < 0.5:
        scene = ndimage.gaussian_filter(scene, log_uniform(rng, 0.4, 1.2))
    return np.float32(rng.uniform(0, 40)) + np.float32(rng.uniform(120, 215)) * _spread(scene)


def grey(rng, shape):
    """A picture of shape (rows, columns)."""
    return photograph(rng, shape)[0] if rng.random() < 0.5 else generated(rng, shape)


def colour(rng, shape):
    """A picture of shape (3, rows, columns). Hues change where the brightness does, and slowly elsewhere."""
    if rng.random() < 0.5:
        return photograph(rng, shape, 3)
    brightness = generated(rng, shape)
    hues = np.stack(
        [np.sin(brightness * rng.uniform(0.01, 0.06) + rng.uniform(0, 7)), smooth_field(rng, shape, 12) / 2]
    )
    tints = np.tensordot(rng.normal(0, log_uniform(rng, 0.03, 0.3), (3, 2)), hues, 1)
    return np.clip(brightness * (1 + tints), 0, 255).astype("f4")


def volume(rng, shape):
    """A volume of shape (planes, rows, columns), whose planes may lie further apart than its rows."""
    step = rng.choice([1, 1, 2, 3])
    return generated(rng, (step * shape[0], *shape[1:]))[::step]


def film(rng, shape):
    """Frames of shape (frames, rows, columns): a scene that stands still or drifts, and may flash in places."""
    speed = rng.normal(0, log_uniform(rng, 0.05, 1), 2) * (rng.random() < 0.6)
    shifts = np.outer(np.arange(shape[0]), speed)
    shifts -= shifts.min(0)
    scene = grey(rng, tuple(int(side) for side in shape[1:] + shifts.max(0) + 2))
    frames = np.stack([ndimage.shift(scene, -shift, order=1)[: shape[1], : shape[2]] for shift in shifts])
    if rng.random() < 0.3:
        frames *= 1 + log_uniform(rng, 0.02, 0.2) * smooth_field(rng, shape, log_uniform(rng, 1.5, 5))
    return np.clip(frames, 0, 255)
