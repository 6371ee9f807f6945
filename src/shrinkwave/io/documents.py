"""What a file holds once it is read: a table, a grid, or a bundle of grids."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """Named columns, as in a CSV file, a worksheet or a Parquet file.

    Attributes
    ----------
    frame
        The rows in the file's order. Columns of numbers are numeric, and dates and labels are as they were typed.
    typed
        By column, the cells that its numbers cannot give back, such as ``OVER`` or ``007``.
    preamble
        The lines around the table: titles, settings and comments.
    notes
        What the reader decided that a user should know.
    metadata
        What a format needs in order to write the file as it was, under keys of its choosing.
    """

    frame: "pd.DataFrame"
    typed: dict[str, "pd.Series"] = field(default_factory=dict, repr=False)
    preamble: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)

    def is_verbatim(self, name: str) -> bool:
        """Whether a column's numbers are themselves in `typed`, as serial numbers padded with zeros are."""
        return (
            name in self.typed and name in self.frame and bool(self.frame[name].reindex(self.typed[name].index).count())
        )

    def as_typed(self) -> "pd.DataFrame":
        """The frame with the cells of `typed` in their places."""
        frame = self.frame.copy(deep=False)
        for name in self.typed.keys() & set(frame):
            frame[name] = self.typed[name].reindex(frame.index).combine_first(frame[name].astype(object))
        return frame


@dataclass(frozen=True)
class Grid:
    """Evenly spaced samples: an array, an image, a stack or a sound.

    Attributes
    ----------
    values
        The samples, in the file's units. Sound runs from -1 to 1, and a Zarr store gives a lazy dask array.
    dtype
        The type that they are stored in. Writing rounds and clips to it. None stores them as they are.
    axes, channel_axis
        What the file says about its axes, in the terms of `shrinkwave.denoise`.
    alpha
        Whether the last channel is opacity.
    blank
        The value that marks a missing sample, or a tuple of them, where the file declares any.
    rate
        Samples per second along the first axis, for a sound or another recording.
    notes, metadata
        As in `Table`.
    mask
        True where the file says that a sample is missing, whatever its value.
    x, x_label
        The positions along a signal that has no `rate`, and what they are called.
    names
        What its columns are called in a table.
    """

    values: Any
    dtype: Any = None
    axes: tuple[int, ...] | None = None
    channel_axis: int | None = None
    alpha: bool = False
    blank: float | tuple[float, ...] | None = None
    rate: float | None = None
    notes: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)
    mask: Any = field(default=None, repr=False)
    x: Any = field(default=None, repr=False)
    x_label: str | None = None
    names: tuple[str, ...] = ()

    @property
    def codes(self) -> tuple[float, ...]:
        """Every value that marks a missing sample."""
        return () if self.blank is None else self.blank if isinstance(self.blank, tuple) else (self.blank,)


@dataclass(frozen=True)
class Bundle:
    """Named grids that differ in unit or rate: a recording's leads or sweeps, or a NetCDF file's variables.

    Attributes
    ----------
    grids
        Each grid by its name.
    related
        The groups of signals that are denoised together, as channels.
    passed
        The grids that hold no signal, each with the reason.
    notes, metadata
        As in `Table`.
    """

    grids: dict[str, Grid]
    related: tuple[tuple[str, ...], ...] = ()
    passed: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)


Document: TypeAlias = Table | Grid | Bundle


def grids(document: Document) -> dict[str, Grid]:
    """A document's grids by name. A table has none."""
    if isinstance(document, Grid):
        return {document.metadata.get("name", "data"): document}
    return document.grids if isinstance(document, Bundle) else {}
