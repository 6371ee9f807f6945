"""A polars Series or DataFrame is denoised as one of pandas is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import polars as pl

from shrinkwave._types import Array
from shrinkwave.containers import pandas
from shrinkwave.containers.contents import Contents, Parts
from shrinkwave.engine.request import Request


def unpack(data: Any, request: Request) -> Contents | Parts:
    if not issubclass(type(data), pl.Series | pl.DataFrame):
        raise TypeError(f"The data is a polars {type(data).__name__}. Pass a Series or a DataFrame: see collect.")
    request = replace(request, noise=_as_pandas(request.noise))
    if isinstance(request.x, str) and request.x in getattr(data, "columns", ()):
        numbers, request = data.drop(request.x), replace(request, x=data[request.x].to_numpy())
    else:
        numbers = data
    opened = pandas.unpack(_as_pandas(numbers), request)
    if isinstance(opened, Contents):
        return replace(opened, wrap=partial(_like, data, opened.wrap))
    columns = {
        name: replace(each, wrap=partial(_like, data[str(name)], each.wrap)) for name, each in opened.contents.items()
    }
    return Parts(columns, partial(_with_columns, data))


def _as_pandas(data: Any) -> Any:
    if isinstance(data, pl.DataFrame):
        return pd.DataFrame({column.name: _as_pandas(column) for column in data if column.dtype.is_numeric()})
    if isinstance(data, pl.Series):
        return pd.Series((data.cast(pl.Float64) if data.dtype.is_decimal() else data).to_numpy(), name=data.name)
    return data


def _like(data: Any, wrap: Callable[[Array], Any], values: Array) -> Any:
    """What was null and has no estimate is null again."""
    if isinstance(data, pl.DataFrame):
        return data.with_columns(
            [_like(data[name], pd.Series, column.to_numpy()) for name, column in wrap(values).items()]
        )
    result = pl.Series(data.name, values)
    return result.zip_with(data.is_not_null() | result.is_not_nan(), pl.Series([None], dtype=result.dtype))


def _with_columns(frame: Any, columns: Sequence[Any]) -> Any:
    return frame.with_columns(columns)
