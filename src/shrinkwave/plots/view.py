"""One thing to look at: a signal, an image or a volume, before and after."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shrinkwave._types import Array, Shape

_PLAIN_DECADES = 15  # beyond this many powers of ten, values are rescaled, since Matplotlib takes tiny ranges for empty


@dataclass(frozen=True)
class View:
    """Data and its estimate, both of shape (channels, *space), with NaN where a sample is missing.

    Attributes
    ----------
    x
        Where a signal's samples lie, as numbers or dates. None numbers them.
    unit
        What the values are measured in.
    corner
        Where an excerpt starts along each space axis of the whole.
    margin
        How far the 95% interval reaches on each side of the estimate, if it is known.
    """

    name: str
    data: Array
    estimate: Array
    x: Array | None = None
    x_label: str = ""
    unit: str = ""
    corner: Shape = ()
    margin: Array | None = None

    @property
    def is_signal(self) -> bool:
        return self.data.ndim == 2

    def start(self, axis: int) -> int:
        """The number of the first sample along a space axis."""
        return self.corner[axis] if self.corner else 0

    def drawable(self) -> Iterator["View"]:
        """The same as real views, each of one channel or of the three of a colour image."""
        for view in self._channels():
            if not np.iscomplexobj(view.data):
                yield view
            elif view.is_signal:
                yield view._part("real part", view.data.real, view.estimate.real)
                yield view._part("imaginary part", view.data.imag, view.estimate.imag)
            else:
                yield view._part("magnitude", np.abs(view.data), np.abs(view.estimate))

    def rescaled(self) -> "View":
        """The same in a power of ten that Matplotlib can draw."""
        largest = max(np.fmax.reduce(self.data, axis=None), -np.fmin.reduce(self.data, axis=None))
        if not largest > 0 or abs(decade := round(np.log10(largest))) <= _PLAIN_DECADES:
            return self
        scale, unit = np.float64(10.0) ** decade, f"× 1e{decade} {self.unit}".strip()
        margin = None if self.margin is None else self.margin / scale
        return replace(self, data=self.data / scale, estimate=self.estimate / scale, unit=unit, margin=margin)

    def _channels(self) -> Iterator["View"]:
        count = len(self.data)
        if count == 1:
            yield self
        elif self._is_colour():
            yield replace(self, data=self.data[:3], estimate=self.estimate[:3])
        else:
            for index in range(count):
                part = self._part(f"channel {index}", self.data[index, None], self.estimate[index, None])
                yield replace(part, margin=None if self.margin is None else self.margin[index, None])

    def _is_colour(self) -> bool:
        if self.is_signal or np.iscomplexobj(self.data):
            return False
        untouched_alpha = len(self.data) == 4 and np.array_equal(self.data[3], self.estimate[3], equal_nan=True)
        return len(self.data) == 3 or untouched_alpha

    def _part(self, label: str, data: Array, estimate: Array) -> "View":
        return replace(self, name=", ".join(filter(None, [self.name, label])), data=data, estimate=estimate)
