"""The column that orders a table's rows, and the positions that it gives them."""

import re

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.tables import dates, traits
from shrinkwave.io.tables.names import words_of
from shrinkwave.repair.positions import distances, is_monotonic

SURE_AXIS = re.compile(
    r"(time(stamp)?|date(time)?|epoch|elapsed|[bhm]?jd|wave ?(length|number)|lambda|(two|2) ?theta)\b"
)
_LIKELY_AXIS = re.compile(
    r"\b(t|x|time|sec(ond)?s?|wave|freq(uency)?|energy|shift|depth|md|tvd|angle|distance|position|index)\b"
)
_CALENDAR = (12, 23, 24, 30, 31, 45, 50, 52, 55, 59, 365, 366, *range(2300, 2401))  # where its cycles end, to 2359 h
_ROW_NUMBER = 2  # its rank as an axis


def find_axis(frame: pd.DataFrame, readings: dict[str, Array], free: set[str], spare: bool) -> str | None:
    """The likeliest axis: dates, then, with numbers to `spare`, an ordered column by its name or its place."""
    for name in frame.columns.difference(list(readings), sort=False):
        if name in free and dates.holds_dates(frame[name]) and frame[name].ne(frame[name].iloc[0]).any():
            return str(name)
    ranks: dict[str, int] = {}
    held = False
    for position, (name, values) in enumerate(readings.items()):
        place = position == 0, position == len(readings) - 1, len(ranks) == position
        if name in free and not (held and _is_calendar(values)) and (rank := _rank(values, words_of(name), *place)):
            ranks[name] = rank
        held = held or traits.is_held(values)
    best = max(ranks, key=ranks.__getitem__, default=None) if spare else None
    return best if best and ranks[best] > _ROW_NUMBER else _unsorted_axis(readings, free) or best


def _rank(values: Array, words: str, first: bool, last: bool, leading: bool) -> int:
    """How like an axis a column is, from 0. It is `leading` if only possible axes come before it."""
    one_way, named = traits.is_one_way(values), bool(_LIKELY_AXIS.search(words))
    if SURE_AXIS.match(words) and (first or traits.is_ordered(values)):
        return 5
    if traits.is_row_number(values):
        return _ROW_NUMBER
    if traits.is_held(values):
        return int(one_way and (named or (first and not traits.is_whole(values))))
    even = traits.is_even(values) or (first and traits.is_even(np.sort(values)))
    if (one_way or even) and (first or (named and not last)):
        return 4
    return 3 if even or (one_way and leading and not last) else int(one_way and named)


def _is_calendar(values: Array) -> bool:
    """Whether whole numbers go round as months or hours do. Beside the year or the day, they are no sweeps."""
    return np.nanmax(values) in _CALENDAR and traits.is_whole(values) and not traits.is_one_way(values, 0)


def _unsorted_axis(readings: dict[str, Array], free: set[str]) -> str | None:
    """A shuffled column, such as a dose, that sorts others into order, and among them all that are scattered.

    A response sorts its dose too. The dose repeats exactly, or leaves less scatter, or else comes first.
    """
    shuffled = {name: values for name, values in readings.items() if traits.is_shuffled(values)}
    scattered = [name for name, values in shuffled.items() if traits.is_scattered(values)]
    doubts = {}
    for place, name in enumerate([name for name in dict.fromkeys([*[*shuffled][:2], *scattered]) if name in free][:3]):
        order = np.argsort(shuffled[name], kind="stable")
        explained = {
            other: values[order] for other, values in shuffled.items() if not traits.is_shuffled(values[order])
        }
        if len(explained) > 1 and set(explained).issuperset([*scattered, next(iter(shuffled))]):
            scatter = np.mean([traits.steps_of(values).var() / np.nanvar(values) for values in explained.values()])
            doubts[name] = not traits.has_few_levels(shuffled[name]), scatter * (1 + bool(place))
    return min(doubts, key=doubts.__getitem__, default=None)


def axis_values(frame: pd.DataFrame, x: str) -> Array:
    """The axis as numbers, which for dates are seconds."""
    if frame[x].dtype.kind in "iuf":
        compact = frame[x].dtype.kind == "i" and frame[x].between(18000101, 22000101).all()  # as in 20240131
        if compact and np.isfinite(seconds := dates.to_seconds(frame[x])).all():
            return seconds
        return traits.readings(frame[x], np.inf)
    if not dates.holds_dates(frame[x]):
        raise ValueError(f"--x {x!r} holds neither numbers nor dates. Pass --by to group the rows by it.")
    clocks = (name for name in frame if name != x and dates.holds_clock(frame[name]))
    clock = None if dates.holds_clock(frame[x]) else next(clocks, None)
    if clock and not re.search(r"[1-9]\d?:|:0?[1-9]", str(frame[x].dropna().iloc[-1])):  # the date has no time itself
        return dates.to_seconds(frame[x].astype("str").str.removesuffix(" 00:00:00") + " " + frame[clock].astype("str"))
    return dates.to_seconds(frame[x])


def positions(axis: Array) -> Array | None:
    """Where the rows lie. Sweeps follow one another, and rows that share a tick of a coarse clock spread over it."""
    known = np.flatnonzero(np.isfinite(axis))
    if not traits.steps_of(axis).any():
        return None
    if len(known) < len(axis):  # the usual step carries the axis on past its known ends
        line = np.median(traits.steps_of(axis)) * np.arange(len(axis))
        axis = np.where(np.isfinite(axis), axis, line + np.interp(np.arange(len(axis)), known, (axis - line)[known]))
    if not traits.is_ordered(axis):
        return axis
    steps = np.abs(np.diff(axis))
    tick = np.median(steps[steps > 0])
    if np.mean(steps == 0) > 0.2 and tick < 1.5 * steps[steps > 0].min():
        gaps = np.where(steps > 1.5 * tick, steps - tick, 0)
        return np.cumulative_sum(tick * np.mean(steps > 0) + gaps, include_initial=True)
    return axis if is_monotonic(axis) else distances(axis)
