"""Dask arrays: one plan for the whole, run on overlapping tiles, and computed only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.containers.lazy_tiles import Source, TileMap
from shrinkwave.engine.layout import MOST_CHANNELS, Layout, find_layout
from shrinkwave.engine.plan import Plan, make_plan
from shrinkwave.engine.request import Request, stack_noise
from shrinkwave.engine.run import plan_and_run
from shrinkwave.engine.spacing import locate
from shrinkwave.engine.values import as_samples
from shrinkwave.methods.automatic import Automatic
from shrinkwave.methods.base import SureCaveat
from shrinkwave.noise import NoiseModel, RelativeBars
from shrinkwave.noise.resolve import check_suits, find_noise
from shrinkwave.results.fit import Fit
from shrinkwave.tiling import Tile, Tiling, Window, box_sides

# For 1, 2 and more space axes. Larger tiles spend less on guards, and more is repeated between regions.
TILE_SAMPLES = (2**20, 2**18, 2**18)
FORMULA_SAMPLES = (2**22, 2**20, 2**20)  # a `Shrinkage` chooses its depth and thresholds by all that it sees
UNCUT_SAMPLES = 2**22  # an item up to this size is one tile
GUARD = (2**14, 24, 4)
PIECE = (2**14, 128, 32)  # of a mosaic: longer pieces show correlation at longer lags
WHOLE_SAMPLES = 2**24  # an item up to this size fits in one task, and so gets the very plan that it gets in memory
MOSAIC_SAMPLES = 2**22  # of a larger one: more follow a varying level better, and take more memory


def denoise(data: da.Array, request: Request) -> da.Array:
    """The lazy estimate, in the data's chunks."""
    return Tiled.of(data, request).map(plan_and_run)


@dataclass(frozen=True)
class Tiled:
    """A request on a dask array, with the layout that was stated and the tiles that follow from it.

    `pieces` holds the stretches of each space axis that make up the mosaic, from which an item's plan is made.
    """

    source: Source
    request: Request
    stated: Layout
    tiling: Tiling
    pieces: dict[int, list[slice]]

    @classmethod
    def of(cls, data: da.Array, request: Request) -> "Tiled":
        """Check the arguments now, and not when the result is computed."""
        if not isinstance(data, da.Array):
            raise TypeError(f"The data is a dask {type(data).__name__}. Pass an array: see its to_dask_array.")
        if np.isnan(data.shape).any():
            raise ValueError("The dask array's shape is unknown. Call its compute_chunk_sizes first.")
        stated = find_layout(data.shape, request.axes, request.channel_axis)
        blank = as_samples(np.zeros((), data.dtype))
        if isinstance(request.noise, da.Array):
            stated.aligned(request.noise.shape, "noise")
        elif isinstance(noise := stack_noise(request.noise, stated), str | tuple):
            find_noise(blank.reshape(1, 1, 1), noise)
        elif isinstance(noise, NoiseModel) and (request.axes is not None or len(stated.space) == 1):
            check_suits(noise, np.broadcast_to(blank, stated.stack_shape))
        if isinstance(request.x, da.Array):
            request = replace(request, x=request.x.compute())
        signal = len(stated.space) == 1
        # Samples that are out of order, or along an axis that is yet to be chosen, cannot be cut apart.
        uncut = locate(request, stated)[1].sorting is not None if signal else bool(np.ndim(request.x))
        tiling = _tiling(stated, isinstance(request.method, Automatic), uncut)
        return cls(Source(data), request, stated, tiling, _mosaic(stated))

    def map(self, work: Callable[..., Array], real: bool = False) -> da.Array:
        """Join `work(samples, request, whole plan)` over the tiles."""
        data, blank = self.source.array, as_samples(np.zeros((), self.source.array.dtype))
        dtype = blank.real.dtype if real else blank.dtype
        on_tile = partial(self._on_tile, work, dtype)
        result = TileMap(on_tile, self.plan, self.source, self.tiling, self.stated.batch, dtype).result()
        return da.ma.masked_invalid(result) if np.ma.isMaskedArray(data._meta) else result

    def plan(self, place: Shape) -> Plan | None:
        """The plan that the tiles of an item share, from all of it or a mosaic. None leaves each tile its own."""
        request, stated, noise = self.request, self.stated, self.request.noise
        undecided = request.axes is None and len(stated.space) > 1 and isinstance(request.method, Automatic)
        uncut = all(self.tiling.counts[axis] == 1 for axis in stated.space)
        if uncut or not (_is_named(noise) or undecided or stated.channels):
            return None
        picks = [self.pieces.get(axis, [part]) for axis, part in enumerate(self.tiling.tile(place).window)]
        samples = as_samples(self.source.mosaic(picks))
        if np.isnan(samples).all():
            return None
        # Given noise may not fit a mosaic, and only the axes and the method are wanted then.
        if isinstance(noise, NoiseModel):
            if samples.shape != stated.shape:
                request = replace(request, noise=1.0, axes=request.axes if noise.correlation is None else stated.space)
        elif not _is_named(noise):
            request = replace(request, noise=1.0)
        indices = [np.concatenate([np.arange(part.start, part.stop) for part in parts]) for parts in picks]
        with threads.limit(1):
            return make_plan(samples, _cut(request, indices, stated))[0]

    def _on_tile(self, work: Callable[..., Array], dtype: Any, tile: Tile, block: Array, whole: Plan | None) -> Array:
        samples = as_samples(block)
        if prod(self.tiling.counts) > 1 and np.isnan(samples).all():
            return np.full(samples.shape, np.nan, dtype)
        return work(samples, *self.tile_request(tile.window, whole))

    def tile_request(self, window: Window, whole: Plan | None) -> tuple[Request, Plan | None]:
        """The request for a tile, with its share of the positions and of the noise."""
        request, shape = _cut(self.request, window, self.stated), self.stated.shape
        layout = self.stated if whole is None else replace(whole.layout, shape=shape)
        if whole is None and prod(self.tiling.counts) > 1:  # a tile could guess other roles from its own shape
            request = replace(request, axes=layout.space, channel_axis=next(iter(layout.channels), None))
        noise: Any = request.noise
        if isinstance(noise, NoiseModel):
            noise = _model_on(noise, layout, window) if prod(self.tiling.counts) > 1 else noise
        elif isinstance(noise, RelativeBars):
            noise = replace(noise, bars=_levels_on(noise.bars, window))
        elif not _is_named(noise):
            noise = _levels_on(noise, window)
        elif whole is not None and (shared := self._shared_noise(whole, window)) is not None:
            noise, request = shared, replace(request, strength=1.0)  # the model holds the strength already
        return replace(request, noise=noise), whole

    def _shared_noise(self, whole: Plan, window: Window) -> NoiseModel | None:
        """The noise of an item's plan on one of its tiles. None if its mosaic missed the noise, or some channels."""
        layout, shape, inside = whole.layout, list(self.stated.shape), list(window)
        for axis in self.stated.batch:
            shape[axis], inside[axis] = layout.shape[axis], slice(0, window[axis].stop - window[axis].start)
        if not np.any(whole.noise.sigma) or any(layout.shape[at] != shape[at] for at in layout.batch + layout.channels):
            return None
        return _model_on(whole.noise, replace(layout, shape=tuple(shape)), tuple(inside))


@dataclass(frozen=True, repr=False, eq=False)
class LazyFit(Fit):
    """A fit whose arrays are lazy. Its noise, summary, checks and plots are those of one tile, computed now."""

    tiled: Any = None
    excerpt: Any = None
    window: Window = ()

    @classmethod
    def of(cls, data: Any, request: Request, whole: Plan | None = None) -> "LazyFit":
        tiled = Tiled.of(data, request)
        tile = _excerpt_tile(tiled)
        shared = tiled.plan(tile.place)
        excerpt = Fit.of(tiled.source.read(tile.window), *tiled.tile_request(tile.window, shared))
        several = prod(tiled.tiling.counts) > 1
        plan = replace(excerpt.plan, layout=replace(excerpt.layout, shape=data.shape))
        if shared is not None and _is_named(request.noise) and np.any(shared.noise.sigma):
            plan = replace(plan, noise=shared.noise)
        outcome = excerpt.outcome.without_sure(SureCaveat.EXCERPT) if several else excerpt.outcome
        excerpt = replace(excerpt, outcome=outcome)
        return cls(data, plan, outcome, request, tiled=tiled, excerpt=excerpt, window=tile.window)

    @property
    def checks(self) -> Any:
        return self.excerpt.checks

    @property
    def notes(self) -> list[str]:
        where = ", ".join(f"{part.start}:{part.stop}" for part in self.window)
        several = self.excerpt.samples.shape != self.samples.shape
        return [*[f"The plots, counts and checks are those of the excerpt [{where}]."] * several, *self.excerpt.notes]

    def views(self, x: ArrayLike | None = None, x_label: str = "", item: int | None = None) -> Any:
        labels = replace(self._labelled(x, x_label), corner=tuple(part.start for part in self.window))
        ticks, title = labels.axes[self.layout.space[0]]
        part = None if ticks is None else ticks[self.window[self.layout.space[0]]]
        return replace(self.excerpt, labels=labels).views(part, title, item)

    def total(self, region: Any, background: Any = None) -> Any:
        return self._in_memory("total").total(region, background)

    def at(self, positions: Any) -> Any:
        return self._in_memory("at").at(positions)

    @cached_property
    def _values(self) -> Any:
        return self.tiled.map(plan_and_run)

    def _measure(self, stack_of: Callable[[Fit], Array], real: bool = False) -> Any:
        return self.tiled.map(partial(_measured, stack_of), real)

    def _in_memory(self, name: str) -> Fit:
        if self.excerpt.samples.shape != self.samples.shape:
            raise ValueError(
                f"{name} needs the data in memory. Fit the part that matters: sw.fit(data[...].compute())."
            )
        excerpt: Fit = self.excerpt
        return excerpt


def _measured(stack_of: Callable[[Fit], Array], samples: Array, request: Request, whole: Plan | None) -> Any:
    return Fit.of(samples, request, whole)._measure(stack_of)


def _is_named(noise: Any) -> bool:
    """Whether the `noise` argument names kinds, which leaves the noise to be estimated."""
    return isinstance(noise, str) or (isinstance(noise, tuple | list) and all(isinstance(each, str) for each in noise))


def _tiling(layout: Layout, automatic: bool, uncut: bool) -> Tiling:
    """Tiles of one item, or of several whole items that are consecutive in the stack. Channels are never cut."""
    kind, (_, channels, *lengths) = min(len(layout.space), 3) - 1, layout.stack_shape
    bundles = -(-channels // MOST_CHANNELS)
    room = (TILE_SAMPLES if automatic else FORMULA_SAMPLES)[kind] // bundles
    if prod(layout.shape) <= UNCUT_SAMPLES:
        return Tiling.of(layout.shape, layout.shape)
    if not uncut and prod(lengths) * bundles > UNCUT_SAMPLES:
        lengths = list(box_sides(tuple(lengths), max(room, (8 * GUARD[kind]) ** len(lengths))))
    sides = dict(zip(layout.space, lengths, strict=True))
    for axis in reversed(layout.batch):
        whole = all(side == layout.shape[other] for other, side in sides.items())
        sides[axis] = max(1, min(layout.shape[axis], room // prod(sides.values()))) if whole else 1
    every = [sides.get(axis, length) for axis, length in enumerate(layout.shape)]
    # A long, thin tile may turn out to hold signals, which need a wider guard than a picture.
    guards = [max(GUARD[kind], min(side // 64, GUARD[0])) * (axis in layout.space) for axis, side in enumerate(every)]
    return Tiling.of(layout.shape, every, guards, guards)


def _mosaic(layout: Layout) -> dict[int, list[slice]]:
    """Evenly spaced pieces of each space axis. A small item stays whole."""
    picks = {axis: [slice(0, layout.shape[axis])] for axis in layout.space}
    if prod(layout.stack_shape[1:]) > WHOLE_SAMPLES:
        piece = PIECE[min(len(layout.space), 3) - 1]
        sides = box_sides(layout.stack_shape[2:], MOSAIC_SAMPLES // layout.stack_shape[1])
        for axis, side in zip(layout.space, sides, strict=True):
            length, count = layout.shape[axis], max(1, side // piece)
            starts = [(2 * index + 1) * length // (2 * count) - piece // 2 for index in range(count)]
            picks[axis] = [slice(at, at + piece) for at in starts] if max(side, piece) < length else picks[axis]
    return picks


def _cut(request: Request, parts: Any, layout: Layout) -> Request:
    """The request with its positions cut to a part of each axis."""
    coordinates = {axis: labels[parts[axis]] for axis, labels in request.coordinates.items()}
    along = [axis for axis in layout.space if np.shape(request.x) == (layout.shape[axis],)]
    return replace(request, coordinates=coordinates, x=np.asarray(request.x)[parts[along[-1]]] if along else request.x)


def _levels_on(levels: Any, window: Window) -> Array:
    levels = levels if isinstance(levels, da.Array) else np.asarray(levels)
    own = zip(window[len(window) - levels.ndim :], levels.shape, strict=True)
    part = levels[tuple(part if length > 1 else slice(None) for part, length in own)]
    return np.asarray(Source(part).read(()) if isinstance(part, da.Array) else part)


def _model_on(model: NoiseModel, layout: Layout, window: Window) -> NoiseModel | None:
    """The model on a window of an array, or None if the window's items or channels are not consecutive in the stack."""
    spans = []
    for axes in layout.batch, layout.channels:
        numbers = np.arange(prod(layout.shape[axis] for axis in axes)).reshape([layout.shape[axis] for axis in axes])
        numbers = numbers[tuple(window[axis] for axis in axes)].ravel()
        if numbers[-1] - numbers[0] >= len(numbers):
            return None
        spans.append(slice(numbers[0], numbers[-1] + 1))
    return model.window((*spans, *(window[axis] for axis in layout.space)), layout.stack_shape)


def _excerpt_tile(tiled: Tiled) -> Tile:
    """The tile nearest to the middle that is neither blank nor flat."""
    middle = np.array(tiled.tiling.counts) // 2
    tiles = sorted(tiled.tiling.tiles(), key=lambda tile: np.abs(tile.place - middle).sum())
    for tile in tiles:
        values = as_samples(tiled.source.read(tile.window)).real
        if np.fmin.reduce(values, axis=None) < np.fmax.reduce(values, axis=None):
            return tile
    return tiles[0]
