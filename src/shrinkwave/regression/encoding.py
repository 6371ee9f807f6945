"""A DataFrame's text and category columns as indicators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shrinkwave._types import Array

MOST_LEVELS = 1000
"""The most different labels in one column."""


@dataclass(frozen=True)
class Encoding:
    """A frame's column names, and each one's labels if it has any. The first label is the baseline."""

    columns: tuple[str, ...]
    levels: tuple[tuple[Any, ...] | None, ...]

    @classmethod
    def of(cls, frame: Any) -> Self:
        """The encoding in which each column's commonest label is its baseline."""
        return cls(tuple(map(str, frame.columns)), tuple(map(_levels, frame.items())))

    @property
    def sources(self) -> Array:
        """The frame's column behind each encoded one."""
        return np.repeat(np.arange(len(self.levels)), [len(_indicated(levels)) for levels in self.levels])

    @property
    def names(self) -> tuple[str, ...]:
        """The encoded columns' names. An indicator's is `column=label`."""
        pairs = zip(self.columns, self.levels, strict=True)
        return tuple(f"{name}={label}" if levels else name for name, levels in pairs for label in _indicated(levels))

    def apply(self, frame: Any) -> Any:
        """A frame of numbers, from one with the same columns as that of the fit."""
        import pandas as pd

        if not isinstance(frame := _as_pandas(frame), pd.DataFrame) or tuple(map(str, frame.columns)) != self.columns:
            raise ValueError(f"X's columns differ from those of the fit. Pass a DataFrame with {list(self.columns)}.")
        parts = []
        for (name, column), levels in zip(frame.items(), self.levels, strict=True):
            if levels is not None:
                codes = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
                if (codes < 0).any():
                    raise ValueError(_unseen(name, column[codes < 0], levels))
                column = pd.DataFrame(1.0 * (codes[:, None] == np.arange(len(levels))[-len(_indicated(levels)) :]))
            parts.append(column.reset_index(drop=True))
        return pd.concat(parts, axis=1).set_axis(self.names, axis=1)


def find_encoding(X: Any) -> Encoding | None:
    """The encoding of a DataFrame that needs one."""
    if hasattr(X, "iter_columns") and not all(dtype.is_numeric() for dtype in X.dtypes):
        X = _as_pandas(X)
    if not hasattr(X, "iloc") or X.ndim != 2 or all(dtype.kind in "biuf" for dtype in X.dtypes):
        return None
    encoding = Encoding.of(X)
    return encoding if any(encoding.levels) else None


def _as_pandas(frame: Any) -> Any:
    """A polars frame as a pandas one, without the pyarrow that its own method needs."""
    import pandas as pd

    if hasattr(frame, "iter_columns"):
        return pd.DataFrame({column.name: column.to_numpy() for column in frame.iter_columns()})
    return frame


def _indicated(levels: tuple[Any, ...] | None) -> tuple[Any, ...]:
    return (None,) if levels is None else levels[1:] or levels


def _levels(item: tuple[object, Any]) -> tuple[Any, ...] | None:
    name, column = item
    if column.dtype.kind in "mM":
        raise ValueError(f"X's column {name!r} holds dates or durations. Give it as a number, such as of days.")
    has_text = column.dtype.kind in "OU" and any(isinstance(label, str) for label in column)
    if column.dtype.name != "category" and not has_text:
        return None
    if column.isna().any():
        raise ValueError(f"X's column {name!r} has missing labels. Drop those rows, or give them a label.")
    counts = column.astype(object).value_counts().to_dict()
    if len(counts) > MOST_LEVELS:
        raise ValueError(f"{name!r} holds {len(counts)} different labels, and the limit is {MOST_LEVELS}.")
    if column.dtype.name != "category" and (odd := [label for label in counts if not isinstance(label, str)]):
        text = next(label for label in counts if isinstance(label, str))
        raise ValueError(f"{name!r} mixes numbers and text: {odd[0]!r} and {text!r}. Make it one or the other.")
    labels = sorted(counts, key=str)
    baseline = max(labels, key=counts.__getitem__)
    return (baseline, *(label for label in labels if label != baseline))


def _unseen(name: object, strays: Any, levels: tuple[Any, ...]) -> str:
    known = ", ".join(map(repr, levels[:10])) + ", ..." * (len(levels) > 10)
    label, row = strays.tolist()[0], strays.index[0]
    return f"{name!r} holds {label!r} in row {row}, a label that the model has not seen. It knows {known}."
