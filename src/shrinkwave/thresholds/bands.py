"""Noisy coefficients as selectors and estimators see them."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.transforms import BandLayout, Transform

Result = TypeVar("Result")

_TASK = 1 << 19  # coefficients: enough to pay for a thread


class NoisyBands(NamedTuple):
    """The bands to shrink, of one or many items. Each band of each item is one segment of a flat array.

    Attributes
    ----------
    values
        The coefficients, real or complex: band after band, and within a band item after item.
    bounds
        Where each segment starts in `values`, and where the last one ends.
    sigma
        Each segment's noise level, above 0, with shape (bands, items).
    sizes
        The coefficients in each band of one item, with shape (bands, 1).
    independent
        How many independent coefficients those are worth, with shape (bands, 1).
    samples
        The samples in one item: the n of the universal threshold.
    basis, rows
        The transform, and the data of shape (items, *space) that it analysed.
    """

    values: Array
    bounds: Array
    sigma: Array
    sizes: Array
    independent: Array
    samples: int
    basis: Transform
    rows: Array

    @property
    def layout(self) -> tuple[BandLayout, ...]:
        """The shape, noise gain and redundancy of each band."""
        return self.basis.layout(self.rows.shape[1:])[-len(self.sigma) :]

    @property
    def parts(self) -> int:
        """The real numbers in a coefficient: 2 if it is complex."""
        return 2 if self.values.dtype.kind == "c" else 1

    def split(self, flat: Array) -> Iterator[Array]:
        """Each band of an array laid out like `values`, as a view of shape (items, size)."""
        items = self.sigma.shape[1]
        edges = self.bounds[::items]
        return (flat[start:stop].reshape(items, -1) for start, stop in pairwise(edges))

    def sweep(self, work: Callable[[int, int], Result]) -> list[Result]:
        """Call `work(start, stop)` on stretches of `values` that cover all the segments, across threads."""
        if self.values.size <= _TASK:
            return [work(0, self.values.size)]
        return threads.run(lambda span: work(*span), threads.spans(self.values.size, _TASK))
