"""The power of small tiles in bands of frequency: the evidence for a level that changes.

Signal also makes some tiles louder than others. But it changes their spectrum, which the level of the noise does not.
Under noise alone the shape of a tile's spectrum is independent of its power, so choosing by shape biases no level.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce

import numpy as np

from shrinkwave._types import Array, Shape

_SIDES = {1: 16, 2: 8}  # of a tile, by its number of axes
_MOST_TILES = 2048
_PURE = 1.5  # standard deviations of the test, over which a tile loses its weight
_NEAR = 7  # tiles of a signal whose spectra are judged together, since one has too few samples


@dataclass(frozen=True)
class Tiles:
    """A bounded, even sample of some planes: `samples` has the shape (tiles, *tile).

    Each tile has the index of its `plane`, and a `place` from 0 to 1 along each space axis.
    """

    samples: Array
    plane: Array
    place: Array

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, chosen: Array) -> "Tiles":
        return Tiles(self.samples[chosen], self.plane[chosen], self.place[chosen])

    @property
    def rows(self) -> Array:
        """The samples in the shape (tiles, samples)."""
        return self.samples.reshape(len(self), math.prod(self.samples.shape[1:]))


def sample_tiles(planes: Array) -> Tiles:
    """Tiles of known samples from (planes, *space). If blanks spoil most tiles, the known samples are closed up."""
    space = planes.shape[1:]
    axes = _tile_axes(space)
    if grid := _grid(space, len(planes)):
        offsets, place = grid
        samples = planes.reshape(len(planes), -1)[:, offsets].reshape(-1, *offsets.shape[1:])
        tiles = Tiles(samples, np.arange(len(planes)).repeat(len(offsets)), place)
        if not (blank := np.isnan(tiles.rows)).any():
            return tiles
        if len(whole := tiles[~np.any(blank, axis=1)]) > len(tiles) * (1 - blank.mean()) / 2:
            return whole
    side, rows, found = _SIDES[1], planes.reshape(len(planes), -1), []
    for index, row in enumerate(rows):
        known = np.flatnonzero(~np.isnan(row))
        starts = _starts((len(known),), (side,), max(_MOST_TILES // len(planes), 1))
        found.append(index * len(row) + known[starts + np.arange(side)])
    plane, *position = np.unravel_index(indices := np.concatenate(found), planes.shape)
    tiles = Tiles(rows.reshape(-1)[indices], plane[:, 0], (np.mean(position, 2).T + 0.5) / space)
    # In a picture, a run that passes on to the next line, or is strung far along one, has no one brightness.
    spread = np.ptp(position, axis=2)
    return tiles if len(axes) < 2 else tiles[~spread[:-1].any(0) & (spread[-1] < 4 * side)]


def _tile_axes(space: Shape) -> list[int]:
    """The one or two longest axes."""
    return [axis for axis in sorted(range(len(space)), key=space.__getitem__)[-2:] if space[axis] >= _SIDES[2]]


@lru_cache(8)
def _grid(space: Shape, planes: int) -> tuple[Array, Array] | None:
    """The flat offsets (tiles, *tile) in a plane, and the places of all the planes' tiles. None if no tile fits."""
    axes = _tile_axes(space)
    tile = tuple(_SIDES[len(axes)] if axis in axes else 1 for axis in range(len(space)))
    if not axes or any(np.greater(tile, space)):
        return None
    starts = _starts(space, tile, max(_MOST_TILES // planes, 1))
    within = np.ravel_multi_index(tuple(np.indices(tile)), space).squeeze()
    offsets = np.add.outer(np.ravel_multi_index(tuple(starts.T), space), within)
    return offsets, np.tile((starts + np.divide(tile, 2)) / space, (planes, 1))


@lru_cache(64)
def _starts(space: Shape, tile: Shape, most: int) -> Array:
    """The corners, as (tiles, axes), of a grid that is the same from either end of each axis."""
    counts = [length // side for length, side in zip(space, tile, strict=True)]
    while math.prod(counts) > most:
        counts[counts.index(max(counts))] = max(most, 1) if len(counts) == 1 else int(0.9 * max(counts))
    lines = []
    for count, room in zip(counts, np.subtract(space, tile), strict=True):
        half = (np.arange(count // 2) * room / max(count - 1, 1)).astype(np.intp)
        middle = np.unique([room // 2, room - room // 2]) if count % 2 else half[:0]
        lines.append(np.concatenate([half, middle, room - half[::-1]]))
    return np.stack(np.meshgrid(*lines, indexing="ij"), -1).reshape(-1, len(space))


class Survey:
    """What tiles say of the noise.

    Attributes
    ----------
    unit
        The size of the largest sample, in which the rest is measured.
    rows, mean
        Each tile's samples and brightness.
    power
        Its mean square in each band, as (tiles, bands). White noise has its variance in each.
    dof, fine
        Each band's degrees of freedom, and whether it is fine enough to measure the noise by.
    """

    def __init__(self, tiles: Tiles) -> None:
        self.tiles, self.unit = tiles, float(np.abs(tiles.samples).max(initial=0)) or 1.0
        atoms, bands, self.fine = _bands(tiles.samples.ndim - 1)
        self.rows = rows = np.divide(tiles.rows, self.unit, dtype=np.result_type(tiles.samples, float))
        parts = 1 + np.iscomplexobj(rows)
        self.mean, self.dof = rows.mean(1).real, bands.sum(0) * parts
        coefficients = rows @ atoms
        self.power = np.maximum((coefficients * coefficients.conj()).real @ (bands / self.dof), 1e-30)

    def fine_mean(self, values: Array) -> Array:
        """The mean of (tiles, bands) over the fine bands."""
        mean: Array = values @ (self.dof * self.fine / (self.dof @ self.fine))
        return mean

    @cached_property
    def whitened(self) -> Array:
        """The powers over the spectrum of the quieter half of the tiles, which hold the least signal."""
        logs = np.log(self.power)
        loudness = self.centred(logs @ self.dof, np.ones(len(logs)))
        # The mean logarithm of a chi-square falls short of that of its mean by about 1/dof + 1/(3 dof²).
        colour = np.exp(logs[loudness <= middle(loudness)].mean(0) + 1 / self.dof + 1 / 3 / self.dof**2)
        whitened: Array = self.power * (self.fine_mean(colour) / colour)
        return whitened

    @cached_property
    def logs(self) -> Array:
        """The logarithm of each tile's variance."""
        return np.log(self.fine_mean(self.whitened))

    @cached_property
    def weights(self) -> Array:
        """The precision of each of `logs`. It is that of a chi-square, and less where the tile holds signal."""
        purity = np.maximum(self._purity(self.whitened), self._purity(self.power))
        weights: Array = (purity + 1e-6) * (self.dof @ self.fine - 1) / 2
        return weights

    def centred(self, values: Array, weights: Array) -> Array:
        """Values, with tiles along the last axis, less the weighted mean of their plane."""
        if self.tiles.plane[0] == self.tiles.plane[-1]:
            means = (values @ weights / weights.sum())[..., None]
        else:
            starts, plane = self._planes
            means = (np.add.reduceat(values * weights, starts, -1) / np.add.reduceat(weights, starts))[..., plane]
        centred: Array = values - means
        return centred

    @cached_property
    def _planes(self) -> tuple[Array, Array]:
        return np.unique(self.tiles.plane, return_index=True, return_inverse=True)[1:]

    def _purity(self, power: Array) -> Array:
        """1 for a tile whose bands are equal but for chance, and 0 where Bartlett's test (1937) tells them apart."""
        shares, freedom = power / (power @ self.dof / self.dof.sum())[:, None], len(self.dof) - 1
        statistic = -np.log(shares) @ self.dof / (1 + 1 / 3 / self.dof.mean())
        if self.tiles.samples.ndim == 2 and len(shares) > _NEAR // 2:
            mirrored = np.concatenate([shares[: _NEAR // 2 + 1][::-1], shares, shares[::-1][: _NEAR // 2]])
            sums = np.cumsum(mirrored, 0)
            running_means = (sums[_NEAR:] - sums[:-_NEAR]) / _NEAR
            statistic = np.maximum(statistic, -np.log(running_means + 1e-12) @ self.dof * _NEAR)
        excess = np.maximum(statistic - freedom, 0) / math.sqrt(2 * freedom)
        purity: Array = np.exp(-((excess / _PURE) ** 2) / 2)
        return purity


def middle(values: Array) -> float:
    """The median, at a tenth of the cost of NumPy's on a short array."""
    ordered = np.sort(values, axis=None)
    return float(ordered[len(ordered) // 2] / 2 + ordered[(len(ordered) - 1) // 2] / 2)


@cache
def _bands(axes: int) -> tuple[Array, Array, Array]:
    """A tile's orthonormal atoms (samples, atoms), which of them make each band, and which bands are fine.

    They are cosines made orthogonal to a cubic, so that a strong smooth signal leaks into none of the higher ones.
    """
    side = _SIDES[axes]
    place = (np.arange(side) + 0.5) / side
    cosines = np.cos(np.pi * np.outer(place, np.arange(side // 4, side)))
    line: Array = np.linalg.qr(np.hstack([np.vander(place - 0.5, side // 4, increasing=True), cosines]))[0]
    band = np.digitize(np.arange(side), (4, 6, 8, 10, 12, 14) if axes == 1 else (2, 5))
    members: Array = np.eye(band[-1] + 1)[band]
    lowest = np.indices((band[-1] + 1,) * axes).min(0).ravel()[1:]
    return reduce(np.kron, [line] * axes), reduce(np.kron, [members] * axes)[:, 1:], lowest >= (2 if axes == 1 else 1)
