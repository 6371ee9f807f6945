"""Cut a stack into overlapping tiles, which bound the memory and feed the threads."""

import itertools
from typing import NamedTuple

from shrinkwave._native import threads
from shrinkwave._types import Shape

Window = tuple[slice, ...]

_POINTS = {2: 600**2, 3: 100**3}  # larger tiles spend less on margins, and take more memory on each thread
_MARGIN = {2: 32, 3: 6}  # wider margins hide the seams better, and cost time
_BUNDLE = 256  # channels that are decorrelated together: the cost of a sample grows with their number
_FULL_SIZE_CHANNELS = 16  # with more channels, tiles shrink to hold no more samples


class Tile(NamedTuple):
    """The part of the stack that a tile fills, the part that it reads, and the first within an item of the second."""

    core: Window
    window: Window
    inner: Window


def tiles(shape: Shape) -> list[Tile]:
    """Tiles of one item each, whose cores cover a stack of this shape once."""
    channels, space = min(shape[1], _BUNDLE), shape[2:]
    points = _POINTS[len(space)] * min(1.0, _FULL_SIZE_CHANNELS / channels)
    sizes = (1, channels, *[_side(space, points)] * len(space))
    cuts = [[slice(*span) for span in threads.spans(*cut)] for cut in zip(shape, sizes, strict=True)]
    return [_with_margin(core, _MARGIN[len(space)]) for core in itertools.product(*cuts)]


def _side(space: Shape, points: float) -> int:
    """The side of a tile of so many points. Axes that are shorter leave their share to the others."""
    for done, length in enumerate(sorted(space)):
        side = round(points ** (1 / (len(space) - done)))
        points /= min(length, side)
    return int(side)


def _with_margin(core: Window, margin: int) -> Tile:
    outer = [slice(max(0, part.start - margin), part.stop + margin) for part in core[2:]]
    inner = [slice(part.start - wide.start, part.stop - wide.start) for part, wide in zip(core[2:], outer, strict=True)]
    return Tile(core, (*core[:2], *outer), (slice(None), *inner))
