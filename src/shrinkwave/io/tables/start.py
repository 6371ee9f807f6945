"""Where the data start, below titles, settings and names."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from shrinkwave.io.tables.cells import VALUES, Kind, kind, number
from shrinkwave.io.tables.layout import Body, Row, is_empty

_RUN = 5  # rows without a heading that show that the data have begun; fewer would take numeric settings for data
_NEAR = 2  # ranges of the first few values within which another is like them: less would miss ordinary noise
_WIDE = 8  # ordered numbers in a first row that show it to be an axis; fewer happen by chance


def rows_above(body: Body, rows: Iterable[Row], header: bool | None) -> list[Row]:
    """The rows above the data. No more of `rows` is read than it takes to find them."""
    seen, start = _first_run(body, rows)
    start = _first_data_row(body, seen, start)
    if header is False and start and body.count(seen[start - 1], *VALUES):
        return seen[: start - 1]
    above = seen[start - 1] if start else []
    named = 2 * len(above) > len(body.columns) and not is_empty(above) and not body.is_comment(above)
    if not named and (header or (header is None and _is_numeric_header(body, seen[start:]))):
        start += 1
    return seen[:start]


def _first_run(body: Body, rows: Iterable[Row]) -> tuple[list[Row], int]:
    """The rows down to the first long run of values, and the first full row among them that is no setting."""
    seen: list[Row] = []
    starts: list[int] = []  # of the runs of full rows, which headings cut apart
    running = False
    for row in rows:
        if not running and body.is_full(row):
            starts.append(len(seen))
            running = True
        elif running and row not in seen[: starts[-1]] and _may_be_names(body, row, seen[: starts[-1]]):
            running = False
        seen.append(row)
        if running and len(seen) > starts[-1] + _RUN:
            break
    if not starts:
        raise ValueError("It holds no rows of numbers below its header.")
    start, needed = starts.pop(), min(2, len(body.columns))
    while starts and sum(_is_like(body, row, seen[start:]) for row in seen[starts[-1] : start]) >= needed:
        start = starts.pop()
    return seen, start


def _may_be_names(body: Body, row: Row, above: list[Row]) -> bool:
    """One word may name a lone column of values, unless a heading above them has done so."""
    lone = len(body.columns) == 1 and not any(map(body.is_heading, above))
    return body.names_columns(row) or (lone and body.is_heading(row) and not body.is_comment(row))


def _is_like(body: Body, row: Row, below: list[Row]) -> bool:
    """Whether the row's readings are of the size and the sort of those below it, as a setting's seldom are."""
    full = [other for other in below[: 2 * _RUN] if body.is_full(other)]
    for index in sorted(body.columns)[1:] or body.columns:
        value, others = _value(row, index), [_value(other, index) for other in full]
        low, high = min(others), max(others)
        near = low - _NEAR * (high - low) <= value <= high + _NEAR * (high - low)
        if not near or _is_whole(row[index]) != all(_is_whole(other[index]) for other in full):
            return False
    return True


def _first_data_row(body: Body, rows: list[Row], start: int) -> int:
    """Go up from a full row, over those that only lack a value or hold a stray word."""
    for index in reversed(range(start)):
        row = rows[index]
        if is_empty(row):
            # Bare separators right under the names are missing samples.
            start = index if row and _is_under_names(body, rows, index) else start
            continue
        words, values = body.count(row, Kind.TEXT), body.count(row, *VALUES)
        under_heading = index > 0 and body.is_heading(rows[index - 1])
        if body.is_comment(row) or (not values and ("-" in row or Kind.TEXT in map(kind, row))):
            break
        if words and kind(row[0]) is Kind.TEXT and not _is_spoilt(body, row, rows[start:], under_heading):
            break
        if 2 * len(row) <= len(body.columns) and not under_heading:  # a count of the rows, say
            break
        start = index
    return start


def _is_spoilt(body: Body, row: Row, below: list[Row], under_heading: bool) -> bool:
    """Whether a row that starts with a word is data, and not names, a setting or a total."""
    if under_heading and re.search(r"\d\W?\d", row[0]):
        return True
    fraction = any(_value(row, index) % 1 > 0 for index in body.columns)
    return (under_heading or fraction) and _is_like(body, row, below) and not body.is_total(row)


def _is_under_names(body: Body, rows: list[Row], index: int) -> bool:
    above = next((row for row in reversed(rows[:index]) if not is_empty(row)), [])
    return body.count(above, Kind.TEXT, Kind.STAND_IN) == len(body.columns)


def _is_numeric_header(body: Body, rows: list[Row]) -> bool:
    """Whether the first row numbers the columns, or gives their wavelengths, say."""
    first, *others = ([_value(row, index) for index in sorted(body.columns)] for row in rows)
    if not others:
        return False
    if len(first) > 1 and [str(cell) for cell in rows[0] if cell] == [str(index) for index in range(len(first))]:
        return not all(value.is_integer() for value in others[0])
    if is_empty(rows[0][:1]) and not any(is_empty(row[:1]) for row in rows[1:]):  # a blank corner above an axis
        axis = [_value(row, 0) for row in rows[1:]]
        if kind(rows[1][0]) is not Kind.NUMBER or axis in (sorted(axis), sorted(axis, reverse=True)):
            return True
    places = [value for value in first[1:] if not math.isnan(value)]
    return len(places) >= _WIDE - 1 and _is_ordered(places) and not any(_is_ordered(row[1:]) for row in others)


def _value(row: Row, index: int) -> float:
    found = number(str(row[index]).replace(",", "."), ".") if index < len(row) else None
    return float("nan" if found is None else found)


def _is_whole(cell: object) -> bool:
    return str(cell).strip().lstrip("-").isdecimal()


def _is_ordered(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))
