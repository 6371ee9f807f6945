"""Looking at a few lines of a text that may be huge."""

import re
from collections.abc import Iterator
from itertools import pairwise

from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import dialect
from shrinkwave.io.tables.cells import Kind, kind
from shrinkwave.io.tables.layout import Body, Row, as_line, is_empty
from shrinkwave.io.tables.names import Header, find_header
from shrinkwave.io.tables.start import rows_above

_PROBES = 100  # lines that settle the dialect: more only cost time
_PROBED_CHARACTERS = 30_000  # fewer lines do where they are long
_COMMENTS = re.compile(r"(?:(?:[#%!;*](?!\d).*\n){1000,}+)?")  # so many above the data would crowd them out


def probe(text: str) -> list[str]:
    """The first lines, the last, and others from all through the text."""
    text = text[next(_COMMENTS.finditer(text)).end() :] or text
    middle = len(text) // 2
    length = max(1, line_end(text, middle) - text.rfind("\n", 0, middle))
    count = max(8, min(_PROBES, _PROBED_CHARACTERS // length))
    starts = {text.rfind("\n", 0, len(text) * probe // count) + 1 for probe in range(count)}
    start, stop = 0, len(text)
    for _ in range(count // 4):
        start, stop = min(len(text), line_end(text, start) + 1), max(0, text.rfind("\n", 0, stop))
        starts |= {start, text.rfind("\n", 0, stop) + 1}
    return [text[start : line_end(text, start)] for start in sorted(starts)]


def count_above(text: str, start: int, row: Row) -> int:
    """The number of lines above a row of words, which stands after `start`."""
    words = r"\W*".join(map(re.escape, as_line(row).split()))
    found = re.compile(rf"^[^\w\n]*{words}", re.MULTILINE).search(text, start)
    return text.count("\n", 0, found.start() if found else start)


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def top(text: str, separator: str, body: Body, options: ReadOptions) -> tuple[Header, int]:
    """The header, and where the data start."""
    position, starts, seen = 0, [0], list[Row]()

    def lines() -> Iterator[str]:
        nonlocal position
        while position < len(text):
            start, position = position, line_end(text, position) + 1
            yield text[start:position]

    def rows() -> Iterator[Row]:
        for row in dialect.split(lines(), separator):  # a quoted cell may take several lines
            starts.append(position)
            seen.append(row)
            yield row

    above = rows_above(body, rows(), options.header)
    first = max(seen[len(above) :], key=len, default=[])
    spans = pairwise(starts[: len(above) + 1])
    above = [dialect.split_names(text[start:stop], separator, len(first)) for start, stop in spans]
    header = find_header(above, first, body, separator == dialect.SPACE)
    if separator == "," and above and not header.names and not options.separator:
        _check_halves(above[-1], first)
    return header, starts[len(above)]


def _check_halves(names: Row, first: Row) -> None:
    """Twice as many whole numbers as names are fractions that their decimal commas have cut in two."""
    whole = all(cell.strip().lstrip("-").isdecimal() for cell in first)
    if whole and 2 < 2 * len(names) == len(first) and all(kind(name) is Kind.TEXT for name in names):
        raise ValueError(
            f"{','.join(first)!r} has twice as many cells as the header, so its commas may also mark decimals. "
            "Save it with semicolons between the cells, or pass --separator , if each is a whole number."
        )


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
