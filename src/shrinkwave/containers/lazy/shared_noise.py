"""The noise of each tile of a dask array, from one model for all the tiles of a signal, an image or a volume."""

from math import prod
from typing import Any

import dask.array as da
import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape
from shrinkwave.containers.box import Request
from shrinkwave.containers.kinds import shared_kinds
from shrinkwave.containers.lazy.tiles import Tiling, for_space, share_out
from shrinkwave.engine.checks import as_samples, check_values
from shrinkwave.engine.layout import Layout, find_layout
from shrinkwave.engine.request import stack_noise
from shrinkwave.engine.textbook import meant_noise, noise_for
from shrinkwave.noise.model import NoiseModel
from shrinkwave.noise.resolve import find_noise

WHOLE_SAMPLES = 2**24  # an item up to this size fits in one task, and so gets the very model that it gets in memory
MOSAIC_SAMPLES = 2**22  # of a larger one: more follow a varying level better, and take more memory
# For 1, 2 and more axes. Longer pieces show correlation at longer lags, and are fewer to follow a varying level.
PIECE = (2**14, 128, 32)
_WITNESSES = 32  # items that decide the kind of noise for a whole batch


def noise_blocks(data: da.Array, tiling: Tiling, noise: Any, request: Request) -> da.Array:
    """Levels that broadcast against the data, or else `noise` arguments as objects that broadcast against the tiles."""
    layout = tiling.layout
    if isinstance(noise, da.Array):
        layout.aligned(noise.shape, "noise")
        levels: da.Array = noise[(None,) * (data.ndim - noise.ndim)]
        return levels
    checked = meant_noise(stack_noise(noise, layout), request.method)
    if isinstance(checked, np.ndarray):
        return noise_blocks(data, tiling, da.from_array(np.asarray(noise), chunks=-1), request)
    blocks: da.Array = da.from_array(_boxed(checked, data.ndim), chunks=1)
    given = isinstance(checked, NoiseModel)
    # On a blank stand-in, so that a wrong argument is refused now, and not when the result is computed.
    find_noise(
        np.broadcast_to(as_samples(np.zeros((), data.dtype)), layout.stack_shape if given else (1, 1, 1)), checked
    )
    if given:
        return blocks
    if checked == "auto" and any(tiling.counts[axis] > 1 for axis in layout.batch):
        witnesses = _some_items(data, layout)
        mosaic = _mosaic(witnesses, layout, MOSAIC_SAMPLES // prod(witnesses.shape[axis] for axis in layout.batch))
        blocks = _per_block(_common_kinds, mosaic.rechunk(-1), blocks, request)
    if any(tiling.guards):
        budget = WHOLE_SAMPLES if prod(layout.stack_shape[1:]) <= WHOLE_SAMPLES else MOSAIC_SAMPLES
        mosaic = _mosaic(data, layout, budget).rechunk(dict.fromkeys(layout.batch, 1))
        blocks = _per_block(_model, mosaic, blocks, request)
    return blocks


def tile_noise(block: Array, tiling: Tiling, place: Shape) -> Any:
    """The `noise` argument for the tile at this place, from its block."""
    noise = block.item() if block.dtype == object else block
    if isinstance(noise, NoiseModel):
        return noise.window(tiling.stack_window(place), tiling.layout.stack_shape)
    return noise


def _model(mosaic: Array, block: Array, request: Request) -> Array:
    """A mosaic that missed all the noise, in a mostly empty array, leaves each tile to find its own."""
    mosaic = as_samples(mosaic)
    if np.isnan(mosaic).all():
        return block
    stack = find_layout(mosaic.shape, request.axes, request.channel_axis).stack(mosaic)
    with threads.limit(1):
        model = noise_for(stack, check_values(stack), request.method, block.item())
    return _boxed(model, block.ndim) if np.any(model.sigma) else block


def _common_kinds(mosaic: Array, block: Array, request: Request) -> Array:
    """As in memory, a large batch shares one kind of noise, and the items of a small one may differ."""
    model = _model(mosaic, block, request).item()
    return _boxed(shared_kinds(model), block.ndim) if isinstance(model, NoiseModel) else block


def _per_block(find: Any, mosaic: da.Array, blocks: da.Array, request: Request) -> da.Array:
    chunks = tuple((1,) * count for count in mosaic.numblocks)
    found: da.Array = da.map_blocks(find, mosaic, blocks, request=request, chunks=chunks, meta=blocks._meta)
    return found


def _boxed(value: object, ndim: int) -> Array:
    box = np.empty((1,) * ndim, object)
    box[(0,) * ndim] = value
    return box


def _mosaic(array: da.Array, layout: Layout, samples: int) -> da.Array:
    """Evenly spaced pieces of each item, side by side in about so many samples. An item that small stays whole."""
    piece = for_space(PIECE, layout)
    for axis, side in share_out(array.shape, layout.space, samples // layout.stack_shape[1], least=piece).items():
        length, count = array.shape[axis], side // piece
        if side < length:
            starts = [(2 * index + 1) * length // (2 * count) - piece // 2 for index in range(count)]
            array = da.concatenate([array[*[slice(None)] * axis, at : at + piece] for at in starts], axis)
    whole: da.Array = array.rechunk(dict.fromkeys(layout.space + layout.channels, -1))
    return whole


def _some_items(array: da.Array, layout: Layout) -> da.Array:
    for axis, count in share_out(array.shape, layout.batch, _WITNESSES, least=1).items():
        array = array[*[slice(None)] * axis, np.linspace(0, array.shape[axis] - 1, count, dtype=int)]
    return array
