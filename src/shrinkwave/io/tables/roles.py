"""Which column is the axis, which are signals, and why the others pass through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.documents import Table
from shrinkwave.io.options import find as find
from shrinkwave.io.options import find_all as find_all
from shrinkwave.io.tables import cells, dates, traits
from shrinkwave.io.tables.axis import SURE_AXIS, axis_values, find_axis
from shrinkwave.io.tables.names import without_unit, words_of
from shrinkwave.repair.positions import is_monotonic

_WIDE = 8  # columns named by ordered numbers that show the signals to run along the rows
_LISTED = 20  # columns that a message spells out
_PLACE = re.compile(r"^(?:x|wl|nm)_?|(?:nm|[uµμ]m|cm-1|ev|hz|ppm)$", re.IGNORECASE)  # around a number
# These are matched against the words of a name.
_ERROR = re.compile(r"\b(?:err(?:or)?s?|std(?:ev|err)?|sd|unc(?:ert(?:ainty)?)?|ivar|variance)\b|±")
_MAYBE_ERROR = re.compile(r"\b(?:sigma|sem?|var)\b|^e |err$|^d(?=[xyi]$)")
_LABEL = re.compile(r"\b(flags?|quality|qc|status|state|id|label|class|code|mask|marker|event|trigger)\b")
_COORDINATE = re.compile(r"\b(lat(itude)?|lon(g$|gitude)?|lng|easting|northing)\b")


@dataclass(frozen=True)
class Roles:
    """The signals and their error bars, the columns that order and group the rows, and what each other column is."""

    signals: list[str]
    bars: dict[str, str]
    passed: dict[str, str]
    x: str | None
    axis: Array | None
    by: str | None


@np.errstate(over="ignore", invalid="ignore")  # the moments of huge numbers fail each test
def assign(table: Table, columns: Sequence[str] | None, x: str | None, by: str | None, noise: str | None) -> Roles:
    """Recognise what the user did not say. A column that is in doubt is no signal."""
    frame = table.frame
    chosen = None if columns is None else find_all(frame, columns, "--columns")
    by = by and find(frame, by, "--by")
    free = set(frame) - {by, noise, *(chosen or ())}
    readings = _readings(frame.drop(columns=by or []))
    if x is None:
        x = find_axis(frame, readings, free, spare=len(readings) > 1)
    else:
        x = None if x.lower() == "none" and x not in frame else find(frame, x, "--x")
    axis = None if x is None else axis_values(frame, x)
    free.discard(x)
    bars = _find_bars(readings, free)
    reasons = {
        name: "error bars" if name in bars else _reason(table, name, readings, x) for name in frame if name in free
    }
    if x is None and [*reasons.values()].count("in no order") > 1:  # scattered points, such as x, y and height
        reasons |= {name: "in no order" for name in readings if traits.is_shuffled(readings[name])}
    signals = chosen or [name for name, reason in reasons.items() if not reason] or _last_resort(frame, reasons)
    for name in signals:
        if frame[name].dtype.kind not in "iufc":
            raise ValueError(f"--columns {name!r} holds text or dates, and only numbers can be denoised.")
    reasons |= {x or "": "axis", by or "": "group", noise or "": "error bars"}
    passed = {name: reasons[name] or "not chosen" for name in frame.columns.difference(signals, sort=False)}
    if not signals:
        why = ", ".join(f"{name} ({reason})" for name, reason in list(passed.items())[:_LISTED])
        raise ValueError(f"It has no column to denoise: {why}. Name one with --columns, or an axis with --x.")
    owners = {owner: name for name, owner in reversed(bars.items()) if owner in signals and name not in signals}
    return Roles(signals, owners, passed, x, axis, by or _find_groups(frame, passed, axis))


def along_rows(table: Table) -> dict[str, float]:
    """The columns and their positions, if each row is a signal: they are named by wavelengths, say, or not at all."""
    frame = table.frame
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"]
    named = ((name, cells.number(_PLACE.sub("", without_unit(name)), ".")) for name in numeric)
    places = {name: place for name, place in named if place is not None}
    if len(places) < _WIDE:
        places = {name: number for number, name in enumerate(numeric) if name.startswith("column_")}
    values = np.array([*places.values()])
    if len(places) < _WIDE or not is_monotonic(values):
        return {}
    counted = traits.is_row_number(values - values[0]) and values[0] <= 2
    if counted and len(places) <= len(frame):
        return {}
    if len(frame) < _WIDE:
        return places
    lead = frame.iloc[:, : frame.columns.get_loc(next(iter(places))) + 3 * counted]
    readings = _readings(lead)
    margin = {name for name in readings if traits.is_noiseless(readings[name])}
    places = dict(dropwhile(lambda item: item[0] in margin, places.items()))
    x = find_axis(frame, readings, set(lead), spare=True)
    if x is None or traits.is_row_number(axis := axis_values(frame, x)) or len(np.unique(axis)) < len(axis):
        return places
    down, along = (frame[list(places)].astype(float).diff(axis=side).abs().mean(axis=None) for side in (0, 1))
    return places if along < down / 2 else {}


def _readings(frame: pd.DataFrame) -> dict[str, Array]:
    return {
        name: traits.readings(cells) for name, cells in frame.items() if cells.dtype.kind in "iuf" and cells.count()
    }


def _find_bars(readings: dict[str, Array], free: set[str]) -> dict[str, str | None]:
    """The columns of error bars, each with the column that it belongs to, if that is plain."""
    bars: dict[str, str | None] = {}
    names = list(readings)
    for position, (name, values) in enumerate(readings.items()):
        sure = _ERROR.search(words_of(name))
        found = sure or (without_unit(name) != "Se" and _MAYBE_ERROR.search(words_of(name)))  # Se is selenium
        if not (found and name in free and np.nanmin(values) >= 0):
            continue
        stem = set(found.re.sub("", words_of(name)).split())
        others = (other for other in [*reversed(names[:position]), *names[position + 1 :]] if other not in bars)
        owner = next((other for other in others if stem <= set(words_of(other).split())), None)
        # Sigma may be a stress, but error bars are of the size of their column's scatter.
        scatter = np.abs(traits.steps_of(readings[owner])).sum() / len(values) if owner else 0
        if sure or (owner and (stem or scatter / 8 < np.nanmedian(values) < 4 * scatter)):
            bars[name] = owner if "%" not in name and np.nanmax(values) > 0 else None
    return bars


def _reason(table: Table, name: str, readings: dict[str, Array], x: str | None) -> str:
    """Why a column is no signal, or nothing."""
    column, words = table.frame[name], words_of(name)
    if name not in readings:
        worded = "dates" if dates.holds_dates(column) else "text"
        return "empty" if not column.count() else "" if column.dtype.kind == "c" else worded
    values = readings[name][np.isfinite(readings[name])]
    if len(values) < 2 or values.min() == values.max():
        return "constant"
    if traits.is_whole(values) and (_LABEL.search(words) or table.is_verbatim(name)):
        return "flags or labels"
    twin = x is not None and (re.sub(r"_\d+$", "", name) == x or column.equals(table.frame[x]))
    if traits.is_noiseless(values) or (traits.is_ordered(values) and (twin or SURE_AXIS.match(words))):
        return "flags or labels" if traits.is_held(values) or not traits.is_ordered(values) else "another axis"
    if _COORDINATE.search(words):
        return "coordinates"
    if traits.is_whole(values) and traits.is_status(values):
        return "counts or codes"
    along = readings[name][np.argsort(readings[x], kind="stable")] if x in readings else values
    leads = x is None and name == next(iter(readings)) and not name.startswith("column_") and traits.is_shuffled(along)
    return "in no order" if (leads or traits.is_scattered(along)) and not traits.circle(values) else ""


def _last_resort(frame: pd.DataFrame, reasons: dict[str, str]) -> list[str]:
    """The least doubtful columns of a table that has no sure signal, unless its signal is not spelled as numbers."""
    for name in (name for name, reason in reasons.items() if reason == "text"):
        if re.match(r"\W{0,2}\d", cell := str(frame[name].dropna().iloc[0])):
            raise ValueError(
                f"{name} holds {cell!r} and the like, which are not plain numbers in one unit. "
                "Mend the column, or name another with --columns."
            )
    coarse = [name for name, reason in reasons.items() if reason == "counts or codes"]
    numeric = [name for name, reason in reasons.items() if reason not in ("text", "dates", "empty", "coordinates")]
    if [*reasons.values()].count("in no order") > 1:
        return []
    return coarse or sorted(numeric, key=lambda name: reasons[name] != "constant")[-1:]


def _find_groups(frame: pd.DataFrame, passed: dict[str, str], axis: Array | None) -> str | None:
    """In a long table, the column that tells apart the recordings that share an axis."""
    if axis is None or cells.is_series(axis[np.isfinite(axis)]):
        return None
    for name, reason in passed.items():
        if reason in ("text", "flags or labels", "counts or codes") and 1 < frame[name].nunique() <= len(frame) / 4:
            steps = pd.Series(axis, frame.index).groupby(frame[name], dropna=False).diff().dropna()
            if (steps > 0).all() or (steps < 0).all():
                return name
    return None
