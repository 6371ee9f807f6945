"""One signal that is printed several values to a line, as spectrometers and diffractometers do."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.documents import Table
from shrinkwave.io.tables.cells import is_series

_WIDEST = 20  # values on a line: programs wrap at about 80 characters
_FEWEST, _MOST = 100, 2_000_000  # values: fewer look wrapped by chance, and no instrument prints more


def unwrap(table: Table) -> tuple[Table, Array, Array]:
    """The table with a wrapped signal in one column, and the row and the column that each of its values came from."""
    frame, (rows, columns) = table.frame, map(np.asarray, table.metadata["cells"])
    in_place = table, rows[:, None], columns[None, :]
    if not (1 < frame.shape[1] <= min(_WIDEST, len(frame)) and _FEWEST <= frame.size <= _MOST) or table.typed:
        return in_place
    if not all(re.fullmatch(r"column_\d+", name) and frame[name].dtype.kind in "iuf" for name in frame):
        return in_place
    values = frame.to_numpy(float, na_value=np.nan)
    axis, places = _reading_order(values)
    if not _is_wrapped(values.ravel()[places[:, -1]], frame.shape[1] // places.shape[1] - len(axis), table):
        return in_place
    unwrapped = pd.DataFrame(np.column_stack([*axis, values.ravel()[places]]))
    note = f"Its {len(frame):,} lines hold one signal of {len(places):,} values."
    table = replace(table, frame=unwrapped.rename(columns=dict(enumerate(frame))), notes=(*table.notes, note))
    line, cell = np.divmod(np.pad(places, [(0, 0), (len(axis), 0)]), frame.shape[1])
    return table, rows[line], np.where(np.arange(cell.shape[1]) < len(axis), -1, columns[cell])


def _reading_order(values: Array) -> tuple[list[Array], Array]:
    """An axis, if each line starts with its position, and the flat indices of the samples, or of pairs of x and y."""
    places = np.arange(values.size).reshape(values.shape)
    filled = places <= np.flatnonzero(~np.isnan(values))[-1]
    if values.shape[1] % 2 == 0 and filled.sum() % 2 == 0 and is_series(values[filled][::2]):
        return [], places[filled].reshape(-1, 2)
    if not is_series(values[:, 0]):
        return [], places[filled][:, None]
    places, steps = places[:, 1:][filled[:, 1:]], np.diff(values[:, 0])
    shares = np.arange(values.shape[1] - 1) / (values.shape[1] - 1)
    return [(values[:, :1] + np.r_[steps, steps[-1]][:, None] * shares).ravel()[: len(places)]], places[:, None]


def _is_wrapped(signal: Array, width: int, table: Table) -> bool:
    """Whether values are nearest to those read just before them, or about as near and as many as the header says."""
    if width < 2 or np.isnan(signal).any():
        return False
    steps, down = np.abs(np.diff(signal)), np.abs(signal[width:] - signal[:-width]).mean()
    across = max(steps.mean(), steps[width - 1 :: width].mean())
    declared = re.search(rf"(?<![\d.]){len(signal)}(?:\.0*)?(?![\d.])", " ".join(table.preamble))
    return bool(across < (1.3 if declared else 0.7) * down)
