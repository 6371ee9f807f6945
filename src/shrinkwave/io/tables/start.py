"""Where the data start, below titles, settings and names, and where they stop."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import dialect
from shrinkwave.io.tables.cells import VALUES, Kind, is_series, kind, number
from shrinkwave.io.tables.layout import Body, Row, as_line, is_empty
from shrinkwave.io.tables.names import Header, find_header

_RUN = 5  # rows without a heading that show that the data have begun; fewer would take numeric settings for data
_NEAR = 2  # ranges of the first few values within which another is like them: less would miss ordinary noise
_WIDE = 8  # ordered numbers in a first row that show it to be an axis; fewer happen by chance


def top(text: str, separator: str, body: Body, options: ReadOptions) -> tuple[Header, int]:
    """The header of a text that may be huge, and where its data start."""
    starts = [0, 0]

    def lines() -> Iterator[str]:
        for line in re.finditer(r".*\n|.+", text):
            starts[-1] = line.end()
            yield line[0]

    def rows() -> Iterator[Row]:
        for row in dialect.split(lines(), separator):  # a quoted cell may take several lines
            starts.append(starts[-1])
            yield row

    count, first = first_row(body, rows(), options.header)
    above = [dialect.split_names(text[a:b], separator, len(first)) for a, b in pairwise(starts[: count + 1])]
    header = find_header(above, first, body, separator == dialect.SPACE)
    halved = above and 2 < 2 * len(above[-1]) == len(first) and {*map(kind, above[-1])} == {Kind.TEXT}
    if halved and separator == "," and not (header.names or options.separator) and all(map(_is_whole, first)):
        raise ValueError(
            f"{','.join(first)!r} has twice as many cells as the header, so its commas may also mark decimals. "
            "Save it with semicolons between the cells, or pass --separator , if each is a whole number."
        )
    return header, starts[count]


def bottom(text: str, start: int, separator: str, body: Body) -> tuple[list[str], int]:
    """The lines below the data, and where the data stop."""
    footer, stop = list[str](), len(text)
    while (begin := text.rfind("\n", start, stop)) >= 0:
        line = text[begin + 1 : stop].strip("\r\x1a")
        row = dialect.split_line(line, separator)
        if line.count('"') % 2 or line == '""' or not body.is_footer(row):
            break
        if not is_empty(row):
            footer.insert(0, as_line(row))
        stop = begin
    return footer, stop


def count_above(text: str, start: int, row: Row) -> int:
    """The number of lines above a row of words, which stands after `start`."""
    words = r"\W*".join(map(re.escape, as_line(row).split()))
    found = re.compile(rf"^[^\w\n]*{words}", re.MULTILINE).search(text, start)
    return text.count("\n", 0, found.start() if found else start)


def first_row(body: Body, rows: Iterable[Row], header: bool | None) -> tuple[int, Row]:
    """The number of rows above the data, and the longest of the first rows of data. No more of `rows` is read."""
    seen, start = _first_run(body, rows)
    start = _first_data_row(body, seen, start)
    above = seen[start - 1] if start else []
    named = 2 * len(above) > len(body.columns) and not is_empty(above) and not body.is_comment(above)
    if header is False:
        start -= bool(body.count(above, *VALUES))
    elif not named and (header or _is_numeric_header(body, seen[start:])):
        start += 1
    return start, max(seen[start:], key=len, default=[])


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
    return len(places) >= _WIDE - 1 and is_series(places) and not any(is_series(row[1:]) for row in others)


def _value(row: Row, index: int) -> float:
    found = number(str(row[index]).replace(",", "."), ".") if index < len(row) else None
    return float("nan" if found is None else found)


def _is_whole(cell: object) -> bool:
    return str(cell).strip().lstrip("-").isdecimal()
