"""A Series is a signal, and a DataFrame's numeric columns are separate signals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from shrinkwave._arrays import as_floating
from shrinkwave._types import Array
from shrinkwave.containers.contents import Contents, Parts, are_positions, axis_numbers, named_noise
from shrinkwave.engine.request import Request
from shrinkwave.noise import RelativeBars
from shrinkwave.results.display import Labels


def unpack(data: Any, request: Request) -> Contents | Parts:
    data = data if isinstance(data, pd.DataFrame | pd.Series) else pd.Series(data)
    if isinstance(request.x, str) and request.x in data.index.names and request.x not in getattr(data, "columns", ()):
        request = replace(request, x=data.index.get_level_values(request.x))
    if isinstance(data, pd.DataFrame):
        return _unpack_frame(data, axis_numbers(request, ["index", "columns"]))
    return _unpack_series(data, replace(axis_numbers(request, ["index"]), coordinates=_positions(data.index)))


def _unpack_series(series: pd.Series, request: Request) -> Contents:
    if isinstance(request.noise, pd.Series):
        request = replace(request, noise=_numbers(_on_rows(request.noise, series.index)))
    labels = Labels(
        _text(series.name), axes={0: (_axis(series.index), _text(series.index.name))}, dimensions=("index",)
    )
    return Contents(_numbers(series), request, partial(_series_like, series), labels)


def _series_like(series: pd.Series, values: Array) -> pd.Series:
    result = pd.Series(values, series.index, name=series.name, copy=False).__finalize__(series)
    if getattr(series.dtype, "na_value", None) is not pd.NA:
        return result
    name = values.dtype.name
    return result.astype(f"{name}[pyarrow]" if isinstance(series.dtype, pd.ArrowDtype) else name.capitalize())


def _unpack_frame(frame: pd.DataFrame, request: Request) -> Contents | Parts:
    table = _Columns(frame, request.x if isinstance(request.x, str) else None)
    if isinstance(request.x, str):
        if request.x not in frame:
            raise ValueError(f"x={request.x!r} is not a column of the DataFrame.")
        request = replace(request, x=frame[request.x])
    if not table.filled:
        raise ValueError(f"The DataFrame of shape {frame.shape} has no column with numbers. Try pd.to_numeric.")
    apart = request.axes in (None, [0], [-2]) and request.channel_axis is None
    return _columns_apart(table, request) if apart else _columns_together(table, request)


class _Columns:
    """A frame's columns by position, which of them are numeric, and which of those are not blank."""

    def __init__(self, frame: pd.DataFrame, axis: str | None) -> None:
        self.frame, self.series = frame, [column for _, column in frame.items()]
        self.names = list(frame.columns if frame.columns.is_unique else zip(frame.columns, count()))
        self.numeric = [
            at
            for at, column in enumerate(self.series)
            if column.infer_objects().dtype.kind in "iufc" and (axis is None or column.name != axis)
        ]
        self.filled = [at for at in self.numeric if self.series[at].count()]

    def with_matrix(self, values: Array) -> pd.DataFrame:
        return self.replaced(self.numeric, list(values.T))

    def replaced(self, places: Sequence[int], others: Sequence[Any]) -> pd.DataFrame:
        merged = dict(enumerate(self.series)) | dict(zip(places, others, strict=True))
        return pd.DataFrame(merged, self.frame.index).set_axis(self.frame.columns, axis=1).__finalize__(self.frame)


def _columns_apart(table: _Columns, request: Request) -> Parts:
    noises = _column_noises(request.noise, table, table.filled)
    request = replace(request, axes=None, coordinates=_positions(table.frame.index))
    columns = {
        table.names[at]: _unpack_series(table.series[at], replace(request, noise=noise))
        for at, noise in zip(table.filled, noises, strict=True)
    }
    return Parts(columns, partial(table.replaced, table.filled))


def _columns_together(table: _Columns, request: Request) -> Contents:
    matrix = np.column_stack([_numbers(table.series[at]) for at in table.numeric])
    if isinstance(request.noise, pd.DataFrame | pd.Series | Mapping):
        noises = _column_noises(request.noise, table, table.numeric)
        if any(np.asarray(each).dtype.kind not in "iuf" for each in noises):
            raise ValueError("Columns that are denoised together take one kind of noise, or a level for each column.")
        request = replace(request, noise=np.column_stack(np.broadcast_arrays(*noises)))
    both = table.frame.index, table.frame.columns[table.numeric].infer_objects()
    axes = {axis: (_axis(labels), _text(labels.name)) for axis, labels in enumerate(both)}
    request = replace(request, coordinates=_positions(both[0]) | _positions(both[1], axis=1))
    return Contents(matrix, request, table.with_matrix, Labels(axes=axes, dimensions=("index", "columns")))


def _column_noises(noise: Any, table: _Columns, chosen: list[int]) -> list[Any]:
    """Each chosen column's share of the `noise` argument."""
    index, numeric = table.frame.index, table.numeric
    if isinstance(noise, pd.Series) and noise.index.equals(index):
        return [noise] * len(chosen)
    if isinstance(noise, pd.DataFrame):
        noise = _on_rows(noise, index)
    if isinstance(noise, pd.DataFrame | pd.Series | Mapping):
        return [named_noise(noise, table.names[at]) for at in chosen]
    if isinstance(noise, RelativeBars):
        return [replace(noise, bars=bars) for bars in _column_noises(noise.bars, table, chosen)]
    if np.ndim(noise) == 0 or np.asarray(noise).dtype.kind == "U":
        return [noise] * len(chosen)
    levels = np.atleast_2d(noise)
    if levels.shape[1] not in (1, len(numeric)):
        raise ValueError(
            f"noise has shape {np.shape(noise)}, and there are {len(numeric)} numeric columns. "
            "Give one level for each column, or a Series with one for each row."
        )
    by_place = dict(zip(numeric, np.broadcast_to(levels, (len(levels), len(numeric))).T, strict=True))
    return [by_place[at] for at in chosen]


def _on_rows(noise: Any, index: pd.Index) -> Any:
    if not noise.index.equals(index):
        raise ValueError("noise has another index than the data. Align it with reindex, or pass noise.to_numpy().")
    return noise


def _numbers(series: pd.Series) -> Array:
    series = series.infer_objects()
    if series.dtype.kind in "iuf":
        return np.asarray(series.to_numpy(np.float32 if _is_single(series.dtype) else np.float64, na_value=np.nan))
    return as_floating(series.to_numpy(), f"The Series {_text(series.name)}".strip())


def _is_single(dtype: Any) -> bool:
    return bool(dtype.kind == "f" and getattr(dtype, "subtype", dtype).itemsize <= 4)


def _positions(index: pd.Index, axis: int = 0) -> dict[int, Array]:
    """An index of times or floats. One of whole numbers only counts the rows."""
    values = _axis(index.tz_convert(None) if getattr(index, "tz", None) else index)
    return {axis: values} if are_positions(values, "fmM") else {}


def _axis(index: pd.Index) -> Array:
    """An index as numbers or dates where it holds those, with dates in their own time zone."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    return np.asarray(index.tz_localize(None) if isinstance(index, pd.DatetimeIndex) else index)


def _text(name: Hashable) -> str:
    return "" if name is None else str(name)
