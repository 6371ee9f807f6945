"""Dates and times of day as an axis. The table keeps them as they were typed."""

import re
import warnings

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.tables.cells import CLOCK, Kind, kind, sample_of

_DAY = 86_400


def holds_dates(column: pd.Series) -> bool:
    """Whether most of the column is dates, times of day or durations."""
    if column.dtype.kind in "mM" or pd.api.types.is_numeric_dtype(column):
        return bool(column.dtype.kind in "mM")
    sample = sample_of(column)
    return 2 * sum(kind(cell) is Kind.MOMENT for cell in sample) > len(sample)


def holds_clock(column: pd.Series) -> bool:
    """Whether the column is times of day, with no date."""
    return holds_dates(column) and bool(re.match(CLOCK, str(column.dropna().iloc[0]).strip()))


def to_seconds(column: pd.Series) -> Array:
    """Seconds since 1970, or since the first midnight for times of day. NaN where a cell is neither."""
    if column.dtype.kind in "mM":
        return _seconds(column)
    text = column.astype("str").str.strip()
    if re.match(r"\d{4}-\d\d|\d{8}$", text.dropna().iloc[0]):
        seconds = _seconds(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))
        if 2 * np.isnan(seconds).sum() < len(seconds):
            return seconds
    # Days and times of day repeat, so each spelling is parsed once.
    codes, days = pd.factorize(text.str.replace(r"(^|[T_, ]+)[0-9]+:.*?( [0-9]{4})?$", r"\2", regex=True).fillna(""))
    clock = _clock(text.str.replace(r"^[^:]*[T_, ]([0-9]+:)", r"\1", regex=True).fillna(""))
    if holds_clock(column):
        return np.asarray(clock + _DAY * np.cumsum(np.diff(clock, prepend=clock[0]) < -_DAY / 2))
    # 01/02/03 has three readings. Only the gaps depend on the choice, and the right one has the fewest.
    orders = [{}, {"dayfirst": True}, {"yearfirst": True}]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        readings = [
            _seconds(pd.Series(pd.to_datetime(days, format="mixed", errors="coerce", **order))) for order in orders
        ]
    return np.asarray(min((reading[codes] + np.nan_to_num(clock) for reading in readings), key=_disorder))


def _seconds(moments: pd.Series) -> Array:
    elapsed = moments if moments.dtype.kind == "m" else moments - pd.Timestamp(0, tz=moments.dt.tz)
    return np.asarray(elapsed.dt.total_seconds(), dtype=float)


def _clock(text: pd.Series) -> Array:
    codes, spellings = pd.factorize(text)
    parts = spellings.str.extract(f"^{CLOCK}", flags=re.IGNORECASE)
    hours, minutes, seconds = (pd.to_numeric(parts[index].str.replace("[,:]", ".", regex=True)) for index in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3].str.upper() == "PM"))
    return np.asarray((3600 * hours + 60 * minutes + seconds.fillna(0)).iloc[codes], dtype=float)


def _disorder(seconds: Array) -> tuple[int, float]:
    steps = np.diff(seconds[np.isfinite(seconds)])
    usual = np.median(steps) if len(steps) else 0
    return int(len(seconds) - np.isclose(steps, usual, rtol=0.2).sum()), float(np.abs(steps).sum())
