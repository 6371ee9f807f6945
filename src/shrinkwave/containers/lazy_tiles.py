"""Run work on the overlapping tiles of a dask array, in tasks that do not depend on each other.

A task makes one region of the result, which is a group of the array's chunks. It reads what it needs for itself, and
repeats the tiles on its border. So no task waits for a neighbour, and memory is bounded in whichever order they run.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from math import prod
from typing import Any

import dask.array as da
import numpy as np
from dask.base import optimize
from dask.delayed import delayed

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.tiling import Tile, Tiling, Window, box_sides

REGION_SAMPLES = 2**23  # larger regions repeat fewer tiles, and take more memory
_MOST_REREADS = 8  # tasks for each chunk: more mean that a chunk depends on others, as after a global mean


@dataclass(frozen=True)
class Source:
    """A dask array that a task can read for itself. Dask holds a chunk that tasks share until the last has run."""

    array: da.Array

    def read(self, window: Window) -> Array:
        """A window of the array."""
        values: Array = _compute(self.array[window])
        return values

    def mosaic(self, picks: list[list[slice]]) -> Array:
        """Some stretches of each axis, side by side."""
        values: Array = _compute(_side_by_side(self.array, picks))
        return values

    def is_cheap_to_reread(self, window: Window) -> bool:
        """Whether a window takes only a few tasks for each of its chunks, as from a store."""
        part = self.array[window]
        tasks = len(optimize(part)[0].__dask_graph__())
        return tasks <= _MOST_REREADS * part.npartitions and not _is_on_cluster(self.array)


@dataclass(frozen=True)
class TileMap:
    """`work(tile, samples, prepared)` on each tile of a source.

    `prepare(place)` runs once for all the tiles that differ only along other axes than those of the `items`.
    """

    work: Callable[[Tile, Array, Any], Array]
    prepare: Callable[[Shape], Any]
    source: Source
    tiling: Tiling
    items: Shape
    dtype: np.dtype[Any]

    def result(self) -> da.Array:
        """The joined results, in the source's chunks."""
        data, regions = self.source.array, self._regions()
        counts, nothing = tuple(map(len, regions)), (0,) * data.ndim
        workers = max(1, threads.available() // prod(counts))  # dask shares out the cores among regions
        # One task holds this object, which holds the source, so that a cluster is sent it once.
        shared = {"tile_map": delayed(self, traverse=False), "regions": delayed(_Regions(regions), traverse=False)}
        ones = tuple((1,) * (count if axis in self.items else 1) for axis, count in enumerate(counts))
        inputs = [da.map_blocks(_prepare, chunks=ones, meta=np.empty(nothing, object), **shared)]
        if not self.source.is_cheap_to_reread(tuple(along[len(along) // 2].window for along in regions)):
            windows = [[region.window for region in along] for along in regions]
            inputs.append(_side_by_side(data, windows).rechunk(tuple(map(_lengths, windows))))
        chunks = tuple(_lengths([region.span for region in along]) for along in regions)
        places, meta = da.empty(counts, chunks=1, dtype=bool), np.empty(nothing, self.dtype)
        joined = da.map_blocks(_join, places, *inputs, workers=workers, chunks=chunks, meta=meta, **shared)
        result: da.Array = joined.rechunk(tuple(tuple(filter(None, sides)) for sides in data.chunks), method="tasks")
        return result

    def _regions(self) -> list[list["_Region"]]:
        """Along each axis, whole chunks in groups that are as even as the tiles are."""
        cores = [length / count for length, count in zip(self.tiling.shape, self.tiling.counts, strict=True)]
        volume = np.count_nonzero(self.tiling.guards) > 2  # which has more tiles on a region's border
        across = box_sides(self.tiling.counts, max(1, REGION_SAMPLES * (2 if volume else 1) / prod(cores)))
        regions = []
        for axis, chunks in enumerate(self.source.array.chunks):
            borders = [0]
            for border in accumulate(filter(None, chunks)):
                if border - borders[-1] >= 0.9 * across[axis] * cores[axis] or border == sum(chunks):
                    borders.append(border)
            first = (0,) * len(cores)
            tiles = [
                self.tiling.tile((*first[:axis], at, *first[axis + 1 :])) for at in range(self.tiling.counts[axis])
            ]
            starts, stops = zip(*((tile.kept[axis].start, tile.kept[axis].stop) for tile in tiles), strict=True)
            along = []
            for start, stop in pairwise(borders):
                low, high = bisect_right(stops, start), bisect_left(starts, stop)
                window = slice(tiles[low].window[axis].start, tiles[high - 1].window[axis].stop)
                along.append(_Region(slice(start, stop), range(low, high), window))
            regions.append(along)
        return regions


@dataclass(frozen=True)
class _Region:
    """Along one axis: what a task makes, the tiles that reach into that, and what they read."""

    span: slice
    tiles: range
    window: slice


@dataclass(frozen=True)
class _Regions:
    along: list[list[_Region]]

    def __getitem__(self, place: Shape) -> list[_Region]:
        return [regions[at] for regions, at in zip(self.along, place, strict=True)]


def _prepare(tile_map: TileMap, regions: _Regions, block_id: Shape) -> Array:
    places = product(
        *(region.tiles if axis in tile_map.items else [0] for axis, region in enumerate(regions[block_id]))
    )
    return np.full((1,) * len(block_id), {place: tile_map.prepare(place) for place in places}, object)


def _join(
    _: Array,
    prepared: Array,
    block: Array | None = None,
    *,
    tile_map: TileMap,
    regions: _Regions,
    workers: int,
    block_id: Shape,
) -> Array:
    """One region. Its running mean is exact where the tiles agree, and passes over a tile that gives NaN."""
    spans, window = zip(*((region.span, region.window) for region in regions[block_id]), strict=True)
    block = tile_map.source.read(window) if block is None else block
    joined, totals = np.full(_lengths(spans), np.nan, tile_map.dtype), np.zeros(_lengths(spans), np.float32)
    for place in product(*(region.tiles for region in regions[block_id])):
        tile, item = tile_map.tiling.tile(place), tuple(at * (axis in tile_map.items) for axis, at in enumerate(place))
        with threads.limit(workers):
            result = tile_map.work(tile, block[_within(tile.window, window)], prepared.item()[item])
        both = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(tile.kept, spans, strict=True))
        weights = tile.share((~np.isnan(result)).astype(np.float32))[_within(both, tile.kept)]
        new, here = result[_within(both, tile.window)], _within(both, spans)
        mean, total = joined[here], totals[here]
        np.copyto(mean, new, where=total == 0)
        total += weights
        np.add(mean, weights / np.maximum(total, 1e-30) * (new - mean), out=mean, where=weights > 0)
    return joined


def _within(inner: Window, outer: Window) -> Window:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))


def _lengths(spans: Sequence[slice]) -> Shape:
    return tuple(span.stop - span.start for span in spans)


def _side_by_side(array: da.Array, picks: list[list[slice]]) -> da.Array:
    for axis, spans in enumerate(picks):
        array = da.concatenate([array[*[slice(None)] * axis, span] for span in spans], axis)
    return array


def _is_on_cluster(array: da.Array) -> bool:
    from distributed import futures_of

    return bool(futures_of(array))


def _compute(array: da.Array) -> Any:
    """Compute in this thread. Only a client can fetch what a cluster holds."""
    if not _is_on_cluster(array):
        return np.asanyarray(array.compute(scheduler="synchronous"))
    from distributed import get_worker, worker_client

    try:
        get_worker()
    except ValueError:
        return np.asanyarray(array.compute())
    with worker_client() as client:
        return np.asanyarray(client.compute(array).result())
