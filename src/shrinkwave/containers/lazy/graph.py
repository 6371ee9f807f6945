"""The tasks that denoise a dask array, laid out so that their memory does not grow with it."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import ceil, prod
from typing import Any

import dask.array as da
import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.containers.box import Request
from shrinkwave.containers.lazy.regrid import chunk_spans, lengths, regrid, touching
from shrinkwave.containers.lazy.reread import Source
from shrinkwave.containers.lazy.shared_noise import tile_noise
from shrinkwave.containers.lazy.sweep import in_order
from shrinkwave.containers.lazy.tiles import Spans, Tiling, for_space
from shrinkwave.engine.request import answer

# Tiles across a lane, for 1, 2 and more axes. Wider lanes repeat fewer tiles at their edges, and hold more in memory.
LANE = (1, 16, 6)


def estimate(data: da.Array, noises: da.Array, tiling: Tiling, request: Request) -> da.Array:
    """The lazy estimate, in the data's chunks.

    While dask works its way along an array it holds a few layers of tiles. So a wide array is cut into lanes that share
    no task: each reads its chunks for itself, and repeats the tiles on its edge. Nor do they share chunks with the
    search for the noise, which comes first.
    """
    lanes = [_lanes(spans, axis, tiling) for axis, spans in enumerate(chunk_spans(data))]
    blocks = np.empty([len(each) for each in lanes], object)
    sources = Source(data), Source(noises)
    for number, targets in enumerate(product(*lanes)):
        lane = _estimate_lane(*sources, targets, tiling, request)
        ranks = number * data.npartitions + _ranks(lane.numblocks, tiling)
        blocks[np.unravel_index(number, blocks.shape)] = in_order(lane, ranks)
    joined: da.Array = da.block(blocks.tolist())
    return joined


def cut_tiles(source: Source, tiling: Tiling, ranges: Sequence[range]) -> da.Array:
    """An array with a block for each of these tiles. An axis of length 1 is left to broadcast."""
    array = source.array
    ranges = [places if length > 1 else range(1) for places, length in zip(ranges, array.shape, strict=True)]
    if array.dtype == object:
        arguments: da.Array = array.blocks[tuple(slice(places.start, places.stop) for places in ranges)]
        return arguments
    windows = [
        [tiling.seen(axis, at) for at in places] if array.shape[axis] > 1 else [(0, 1)]
        for axis, places in enumerate(ranges)
    ]
    chunks = chunk_spans(array)
    return regrid(source.copy(list(map(touching, chunks, map(_extent, windows)))), chunks, windows, "tile")


def _extent(spans: Spans) -> tuple[int, int]:
    return spans[0][0], spans[-1][1]


def _lanes(chunks: Spans, axis: int, tiling: Tiling) -> list[Spans]:
    """The chunks along an axis in groups. Lanes run along the space axis that has most tiles."""
    if not tiling.guards[axis] or axis == max(tiling.layout.space, key=tiling.counts.__getitem__):
        return [chunks]
    count = ceil(tiling.counts[axis] / for_space(LANE, tiling.layout))
    return [chunks[start:stop] for start, stop in threads.spans(len(chunks), ceil(len(chunks) / count))]


def _ranks(counts: Shape, tiling: Tiling) -> Array:
    """Number a grid of chunks item by item, and within an item layer by layer along the lane."""
    layout = tiling.layout
    order = [*layout.batch, *sorted(layout.space, key=tiling.counts.__getitem__, reverse=True), *layout.channels]
    return np.arange(prod(counts)).reshape([counts[axis] for axis in order]).transpose(np.argsort(order))


def _estimate_lane(
    data: Source, noises: Source, targets: Sequence[Spans], tiling: Tiling, request: Request
) -> da.Array:
    every = [[tiling.kept(axis, at) for at in range(count)] for axis, count in enumerate(tiling.counts)]
    ranges = list(map(touching, every, map(_extent, targets)))
    kept = [spans[places.start : places.stop] for spans, places in zip(every, ranges, strict=True)]
    workers = threads.available() if prod(tiling.counts) == 1 else 1  # dask shares out the cores among tiles
    work: Any = partial(_denoise_tile, ranges=ranges, tiling=tiling, request=request, workers=workers)
    tiles, levels = cut_tiles(data, tiling, ranges), cut_tiles(noises, tiling, ranges)
    done = da.map_blocks(work, tiles, levels, chunks=lengths(kept), meta=tiles._meta, token="denoise")
    return regrid(done, kept, targets, "join")


def _denoise_tile(
    tile: Array, noise: Array, ranges: Sequence[range], tiling: Tiling, request: Request, workers: int, block_id: Shape
) -> Array:
    place = tuple(places[at] for places, at in zip(ranges, block_id, strict=True))
    if prod(tiling.counts) == 1 or not np.isnan(tile).all():
        with threads.limit(workers):
            tile = answer(tile, *request._replace(noise=tile_noise(noise, tiling, place))).estimate
    return np.ascontiguousarray(tile[tiling.inside(place)])
