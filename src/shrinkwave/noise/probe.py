"""The colour and size of noise whose level has a known shape."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shrinkwave._native import threads
from shrinkwave._sampling import cut_tiles, spanned_axes, tile_shape
from shrinkwave._types import Array
from shrinkwave.noise.colours import Scene
from shrinkwave.noise.energies import Levels
from shrinkwave.noise.quiet import quiet_mean
from shrinkwave.noise.spectrum import find_correlation, floor_drift, looks_white
from shrinkwave.noise.survey import Survey, survey

POOLED_PLANES = 48  # of a large batch, that are surveyed together
FEWEST_SPECTRA = 4  # that give a spectrum

_FEWEST_SAMPLES = 400  # that can show a colour: any short stretch of a rough signal looks steady
_JUMP = 6.0  # times the median change between neighbours, which is four standard deviations of it
_RUNGS = 7  # of the ladder of tiles: each reaches an octave lower


@dataclass(frozen=True)
class Probe:
    """Takes surveys of planes of shape (planes, *space), and divides the shape of the level out of them."""

    levels: Levels
    limits: tuple[float, float]
    unit: float

    def colour(self, planes: Array, first: Survey, declared: bool) -> tuple[Array, float] | None:
        """The correlation, and the variance over what `variances` measures, or None for white noise."""
        samples = first.usable.sum() * math.prod(first.tile) / 2 ** spanned_axes(first.tile)
        if first.usable.sum() < FEWEST_SPECTRA or (samples < _FEWEST_SAMPLES and not declared):
            return None
        shape = self.levels.at(first)
        sizes = self._variances(first, coloured=True)[:, None] if len(planes) > 1 else None
        if not declared and looks_white(first, shape if sizes is None else shape * sizes):
            return None
        sizes = self._variances(first, coloured=True)[:, None] if sizes is None else sizes
        sizes = np.where(sizes > 0, sizes, sizes.max())
        variance = np.median((first.mean.var(1) + first.power.mean((1, 2))) / (shape * sizes).mean(1))
        rungs = [rung.relative_to(self.levels.at(rung) * sizes) for rung in self._ladder(planes, first)]
        follows = self.levels.zero is not None and not self.levels.plain_counts, self.levels.swings
        axes, evenness = spanned_axes(first.tile), self._evenness(planes, first)
        return find_correlation(
            rungs, Scene(axes, float(variance), floor_drift(rungs[0]), evenness, *follows), declared
        )

    def variances(self, planes: Array, coloured: bool) -> tuple[Array, Array]:
        """Each plane's factor on the level's shape, and that shape's mean over the plane.

        The factor is measured at high frequencies, or at middling ones if the noise is `coloured`.
        """

        def measure(span: tuple[int, int]) -> Array:
            found = self._survey(planes[slice(*span)], 0)
            return np.stack([self._variances(found, coloured), self.levels.at(found).mean(1)])

        factors, means = np.concatenate(threads.run(measure, threads.spans(len(planes), POOLED_PLANES)), axis=1)
        return factors, means

    def _variances(self, found: Survey, coloured: bool) -> Array:
        even = found.relative_to(self.levels.at(found))
        weights, dof = even.bands(even.edges[:2] if coloured else even.edges[1::2])
        variances = quiet_mean(np.where(even.smoothest(), even.power @ weights[:, 0], np.inf), dof[0])
        return np.where(np.isfinite(variances), variances, 0.0)

    def _evenness(self, planes: Array, first: Survey) -> float:
        """The mean change between neighbours over its root mean square, in a typical tile. Steps lower it."""
        tiles = cut_tiles(planes, first.tile)[0][first.smoothest()].real / self.unit
        changes = np.abs(np.diff(tiles, axis=1 + int(np.argmax(first.tile)))).reshape(len(tiles), -1).astype(float)
        total, squares, count = np.nansum(changes, 1), np.nansum(changes**2, 1), np.sum(changes > 0, 1)
        return float(np.median(total / np.sqrt(np.maximum(squares * count, 1e-300))))

    def _ladder(self, planes: Array, rung: Survey) -> Iterator[Survey]:
        yield rung
        for doublings in range(1, _RUNGS):
            if max(tile_shape(planes.shape[1:], doublings)) < 2 * max(rung.tile):
                return
            rung = self._survey(planes, doublings)
            if rung.usable.sum() < 2 ** spanned_axes(rung.tile):
                return
            yield rung

    def _survey(self, planes: Array, doublings: int) -> Survey:
        tiles, centres = cut_tiles(planes, tile_shape(planes.shape[1:], doublings))
        if doublings and tiles.ndim == 3 and not np.iscomplexobj(tiles):
            tiles = _mend_jumps(tiles, self.unit)
        return survey(tiles, centres, self.limits, self.unit)


def _mend_jumps(tiles: Array, unit: float) -> Array:
    """Close the jumps in a signal's tiles. Most long tiles have one, and it would hide the noise's low frequencies."""
    changes = np.diff(tiles, prepend=tiles[..., :1])
    middle = np.isfinite(changes).sum(-1, keepdims=True) // 2
    typical = np.take_along_axis(np.sort(np.abs(changes)), middle, -1)
    steps = np.cumsum(np.where((np.abs(changes) > _JUMP * typical) & (typical > 0), changes, 0), -1)
    mended = tiles - (steps - steps.mean(-1, keepdims=True))
    before, after = (np.nansum(np.diff(x[..., ::8] / unit) ** 2, -1, keepdims=True) for x in (tiles, mended))
    return np.where(after < before, mended, tiles)
