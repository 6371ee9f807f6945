"""Cut an array into overlapping tiles, which bound the memory and feed the threads, and join what is made of them.

Along one axis, around the border between two tiles' cores:

    first tile    =========== falling fade ...guard...
    second tile   ...guard... rising fade  ===========

The result in a guard is dropped, since it lacks neighbours. In a fade the two results are mixed. The tiles follow from
the shape alone, so a result depends neither on the number of workers nor on how the array was stored.
"""

import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from shrinkwave._native import threads
from shrinkwave._types import Array, Shape

Window = tuple[slice, ...]


class Tile(NamedTuple):
    """One tile of an array.

    Attributes
    ----------
    place
        Its index along each axis of the grid.
    window
        What it reads: its core, its fades and its guards.
    kept
        Where its result is used: its core and its fades.
    fades
        For each axis, the lengths of the fades at the start and the end of `kept`.
    """

    place: Shape
    window: Window
    kept: Window
    fades: tuple[tuple[int, int], ...]

    def share(self, result: Array) -> Array:
        """What a result on `window`, which is overwritten, adds on `kept`. The weights of all tiles add up to 1."""
        starts = [part.start for part in self.window]
        part = result[*(slice(kept.start - at, kept.stop - at) for kept, at in zip(self.kept, starts, strict=True))]
        for axis, (rising, falling) in enumerate(self.fades):
            if rising:
                np.moveaxis(part, axis, -1)[..., :rising] *= _rise(rising)
            if falling:
                np.moveaxis(part, axis, -1)[..., -falling:] *= _rise(falling)[::-1]
        return part


@dataclass(frozen=True)
class Tiling:
    """A grid of tiles. For each axis: the borders of the cores from 0 to its length, and the guard and the fade."""

    borders: tuple[Shape, ...]
    guards: Shape
    fades: Shape

    @classmethod
    def of(cls, shape: Shape, sides: Sequence[int], guards: Sequence[int] = (), fades: Sequence[int] = ()) -> "Tiling":
        """Nearly equal cores of at most these sides.

        `guards` and `fades` are for the last axes, and the others get none. A fade is cut to the length of a core.
        """
        spans = [threads.spans(length, side) for length, side in zip(shape, sides, strict=True)]
        borders = tuple((0, *(stop for _, stop in along)) for along in spans)
        guards, fades = ((0,) * (len(shape) - len(given)) + tuple(given) for given in (guards, fades))
        return cls(borders, guards, tuple(min(fade, along[1]) for fade, along in zip(fades, borders, strict=True)))

    @property
    def shape(self) -> Shape:
        """The shape of the array."""
        return tuple(along[-1] for along in self.borders)

    @property
    def counts(self) -> Shape:
        """The number of tiles along each axis."""
        return tuple(len(along) - 1 for along in self.borders)

    def tile(self, place: Shape) -> Tile:
        """The tile at this place of the grid."""
        window, kept, fades = [], [], []
        for at, borders, guard, fade in zip(place, self.borders, self.guards, self.fades, strict=True):
            rising, falling = fade * (at > 0), fade * (at < len(borders) - 2)
            start, stop = borders[at] - rising // 2, borders[at + 1] - falling // 2 + falling
            window.append(slice(max(0, start - guard), min(stop + guard, borders[-1])))
            kept.append(slice(start, stop))
            fades.append((rising, falling))
        return Tile(place, tuple(window), tuple(kept), tuple(fades))

    def tiles(self) -> list[Tile]:
        """All the tiles, with the last axis running fastest."""
        return [self.tile(place) for place in itertools.product(*map(range, self.counts))]

    def run(self, work: Callable[[Tile], Array], dtype: DTypeLike) -> Array:
        """Join the new arrays that `work` makes, on threads, in the shape of each tile's window."""
        tiles = self.tiles()
        if len(tiles) == 1:
            return np.ascontiguousarray(work(tiles[0]), dtype)
        if not any(fade for fade, count in zip(self.fades, self.counts, strict=True) if count > 1):
            filled = np.empty(self.shape, dtype)
            threads.run(lambda tile: np.copyto(filled[tile.kept], tile.share(work(tile)), "unsafe"), tiles)
            return filled
        joined, lock = np.zeros(self.shape, dtype), threading.Lock()
        waiting: dict[int, Array] = {}
        turn = 0

        def add(index: int) -> None:
            nonlocal turn
            share = tiles[index].share(work(tiles[index]))
            # Sums round differently in another order, so a result is held until those before it are in.
            with lock:
                waiting[index] = share
                while turn in waiting:
                    joined[tiles[turn].kept] += waiting.pop(turn)
                    turn += 1

        threads.run(add, range(len(tiles)))
        return joined


def box_sides(shape: Shape, samples: float) -> Shape:
    """The sides of a box of about so many samples, as even as the shape allows. An axis that nearly fits is whole."""
    sides: dict[int, int] = {}
    for axis in sorted(range(len(shape)), key=shape.__getitem__):
        fair = (samples / prod(sides.values())) ** (1 / (len(shape) - len(sides)))
        sides[axis] = -(-shape[axis] // max(1, round(shape[axis] / max(fair, 1))))
    return tuple(sides[axis] for axis in range(len(shape)))


def _rise(length: int) -> Array:
    rise: Array = np.sin(np.pi / 2 * (np.arange(length) + 0.5) / length) ** 2
    return rise
