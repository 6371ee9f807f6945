"""How a fit shows itself: as a figure, and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array, Shape
from shrinkwave.engine.layout import Layout
from shrinkwave.plots.view import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Labels:
    """What a container says about its values.

    `axes` has the ticks, if any, and the title of each axis. `corner` is where an excerpt lies in the whole.
    """

    name: str = ""
    unit: str = ""
    axes: Mapping[int, tuple[Array | None, str]] = field(default_factory=dict)
    dimensions: tuple[Hashable, ...] = ()
    corner: Shape = ()


class Display(ABC):
    """The plot and the printed forms of anything that has views and a summary."""

    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def views(self, x: ArrayLike | None = None, x_label: str = "", item: int | None = None) -> Iterator[View]: ...

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        x: ArrayLike | None = None,
        x_label: str = "",
        item: int | None = None,
    ) -> "Figure":
        """Draw the data before and after, the residual, and a close-up.

        Parameters
        ----------
        path
            A file to save to, in the format that its extension names. Without one the figure goes to pyplot, for
            `pyplot.show()` or a notebook to display.
        x, x_label
            Where a signal's samples lie, and what that axis is called. A pandas or xarray object brings its own.
        item
            Which one of a batch to draw. By default the first, the middle and the last.
        """
        from shrinkwave.plots.comparison import compare

        figure = compare(self.views(x, x_label, item), pyplot=path is None)
        if path is not None:
            figure.savefig(path)
        return figure

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from shrinkwave.plots.comparison import compare
        from shrinkwave.plots.embed import data_url

        return (
            f'<div><pre style="white-space: pre-wrap">{escape(self.summary())}</pre>'
            f'<img src="{data_url(compare(self.views()))}" alt="Before, after and the residual" '
            'style="width: 100%; max-width: 60rem"></div>'
        )


def item_views(
    stacks: tuple[Array, Array, Array | None], layout: Layout, labels: Labels, item: int | None
) -> Iterator[View]:
    """From the data, the estimate and its margin: one item, or by default the first, the middle and the last."""
    count, batch = layout.stack_shape[0], [layout.shape[axis] for axis in layout.batch]
    if item is not None and item not in range(-count, count):
        raise ValueError(f"item={item!r} must be an integer from 0 to {count - 1}.")
    data, estimate, margin = stacks
    corner = np.array(labels.corner or (0,) * len(layout.shape))
    x, x_label = labels.axes.get(layout.space[0], (None, ""))
    x = x if x is None or layout.sorting is None else x[layout.sorting]
    for chosen in sorted({0, count // 2, count - 1}) if item is None else [item % count]:
        place = ", ".join(map(str, np.unravel_index(chosen, batch) + corner[list(layout.batch)]))
        name = f"{labels.name} item {place}".strip() if count > 1 else labels.name
        start, band = tuple(corner[list(layout.space)]), None if margin is None else margin[chosen]
        yield View(name, data[chosen], estimate[chosen], x, x_label, labels.unit, start, band)
