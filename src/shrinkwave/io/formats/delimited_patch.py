"""Writing a text table by copying its file and replacing the cells that changed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.tables import cells
from shrinkwave.io.tables.dialect import SPACE
from shrinkwave.io.tables.parsing import Parser

_BLANK = ord(" ")  # and all codes below it: what the reader may have added or removed
_BLANKS = dict.fromkeys(range(_BLANK + 1))
_PLAIN = re.compile(r"[-+.\deE]*")
_SAMPLE = 20  # cells that show how a column spells its numbers
_ROUNDING = 0.01  # of the change in a column: what a fixed width may cost it


@dataclass(frozen=True)
class Source:
    """A text file, and where in it each value of its table stands.

    Attributes
    ----------
    text, encoding
        The file's characters, with its byte-order mark, and how they were stored.
    view
        The text as the parser saw it, which differs in white space alone.
    span
        Where the rows of data start and stop in the view.
    aligned
        Whether spaces separate the cells of the file, which may then have fixed widths.
    frame
        The table as it was read.
    rows, columns
        For each of its values, the row and the column among the parsed cells. Both broadcast to its shape.
    """

    text: str
    encoding: str
    view: str
    span: tuple[int, int]
    parser: Parser
    aligned: bool
    frame: pd.DataFrame
    rows: Array
    columns: Array


class Changes(NamedTuple):
    """The cells to replace, in the order of the file."""

    rows: Array
    columns: Array
    old: Array
    new: Array


def find_changes(source: Source, frame: pd.DataFrame) -> Changes | None:
    """The numbers in which the frame differs from the file's, or None if it differs in more than that."""
    if frame.shape != source.frame.shape or not frame.columns.equals(source.frame.columns):
        return None
    pairs = zip(frame.dtypes, source.frame.dtypes, strict=True)
    real = np.array([new.kind == "f" and old.kind in "iuf" for new, old in pairs])
    if not frame.loc[:, ~real].equals(source.frame.loc[:, ~real]):
        return None
    old, new = (each.loc[:, real].to_numpy(float, na_value=np.nan) for each in (source.frame, frame))
    changed = (old != new) & ~(np.isnan(old) & np.isnan(new))
    rows, columns = (np.broadcast_to(each, frame.shape)[:, real][changed] for each in (source.rows, source.columns))
    return None if (columns < 0).any() else Changes(rows, columns, old[changed], new[changed])


def write(source: Source, changes: Changes, path: Path) -> None:
    """Write the file with the changes, a piece at a time."""
    # Only the view has a place for a blank cell, where the two differ.
    text = source.view if np.isnan(changes.old).any() else source.text
    cuts = source.parser.cuts(source.view, *source.span)
    own_cuts = cuts if text is source.view else list(_matching_cuts(source.view, text, cuts))
    with path.open("w", encoding=source.encoding, newline="") as file:
        file.write(text[: own_cuts[0]])
        row = 0
        for (start, stop), (own_start, own_stop) in zip(pairwise(cuts), pairwise(own_cuts), strict=True):
            seen = source.view[start:stop].encode()
            own = seen if text is source.view else text[own_start:own_stop].encode()
            grid = _Grid(seen, source.parser)
            inside = slice(*np.searchsorted(changes.rows, [row, row + len(grid.first)]))
            here = Changes(changes.rows[inside] - row, *(part[inside] for part in changes[1:]))
            file.write(_patched(own, grid, here, source).decode())
            row += len(grid.first)
        file.write(text[own_cuts[-1] :])


def _matching_cuts(view: str, text: str, cuts: list[int]) -> Iterator[int]:
    """The places in the text that have as many printed characters before them as the cuts have in the view."""
    position = 0
    for start, stop in pairwise([0, *cuts]):
        count = len(view[start:stop].translate(_BLANKS))
        position = next(re.compile(rf"(?:[\0- ]*+[^\0- ]){{{count}}}+").finditer(text, position)).end()
        yield position


class _Grid:
    """The cells of a piece of text, cut as the parser cuts them, without the white space around them."""

    def __init__(self, piece: bytes, parser: Parser) -> None:
        self.piece = piece
        spaced, separator = parser.separator == SPACE, parser.separator.encode()
        breaks = b" \t\r\n" if spaced else separator + b"\r\n"
        if b'"' in piece:
            hidden = bytes.maketrans(breaks, b"x" * len(breaks))
            quoted = rb'(?<![^%s])( *)("[^"]*(?:""[^"]*)*")' % re.escape(breaks)
            piece = re.sub(quoted, lambda match: match[1] + match[2].translate(hidden), piece)
        codes = np.frombuffer(piece.removesuffix(b"\n") + b"\n", np.uint8)
        printed = codes > _BLANK
        ends = (codes == ord("\n")) | ((codes == ord("\r")) & (np.roll(codes, -1) != ord("\n")))
        parts = np.isin(codes, list(b" \t")) & np.roll(printed, 1) if spaced else codes == separator[0]
        bounds = np.flatnonzero(parts | ends)
        starts, stops = np.r_[0, bounds[:-1] + 1], bounds.copy()
        for edge, step, look in ((stops, -1, -1), (starts, 1, 0)):
            moving = np.flatnonzero(starts < stops)
            while len(moving := moving[~printed[edge[moving] + look] & (starts[moving] < stops[moving])]):
                edge[moving] += step
        last = np.flatnonzero(ends[bounds])
        first = np.r_[0, last[:-1] + 1]
        if spaced:
            last -= (last > first) & (starts[last] == stops[last])
        kept = (last > first) | (starts[first] < stops[first]) | (not parser.skips_blanks)
        self.starts, self.stops, self.first, self.last = starts, stops, first[kept], last[kept]

    def locate(self, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
        """Where each cell starts and stops, and how many separators a short row lacks before it."""
        wanted, last = self.first[rows] + columns, self.last[rows]
        filled = np.where(np.diff(rows, prepend=-1) == 0, np.roll(wanted, 1), 0)
        lacking = np.maximum(wanted - np.maximum(last, filled), 0)
        stops = self.stops[np.minimum(wanted, last)]
        return np.where(wanted > last, stops, self.starts[np.minimum(wanted, last)]), stops, lacking


def _patched(piece: bytes, grid: _Grid, changes: Changes, source: Source) -> bytes:
    if not len(changes.rows):
        return piece
    starts, stops, lacking = grid.locate(changes.rows, changes.columns)
    if piece is not grid.piece:
        seen, own = (np.flatnonzero(np.frombuffer(each, np.uint8) > _BLANK) for each in (grid.piece, piece))
        starts, stops = own[np.searchsorted(seen, starts)], own[np.searchsorted(seen, stops - 1)] + 1
    gaps = _gaps_before(piece, starts) if source.aligned else None
    lengths, texts = stops - starts, np.empty(len(starts), object)
    for column in pd.Series(changes.columns).groupby(changes.columns).indices.values():
        old, new = changes.old[column], changes.new[column]
        sample = [piece[starts[cell] : stops[cell]].decode() for cell in column[~np.isnan(old)][:_SAMPLE]]
        numbers = None if gaps is None else fixed_width(old, new, gaps[column], lengths[column], sample)
        if numbers:
            starts[column] = np.minimum(starts[column], stops[column] - len(numbers[0]))
        texts[column] = _spelled_like(sample, numbers or map(repr, new.tolist()), source.parser)
    if gaps is not None:  # a minus sign may have been all that parted two cells
        texts[gaps == 0] = b" " + texts[gaps == 0]
    separator = source.parser.separator.encode()
    for cell in np.flatnonzero(lacking):
        skipped = separator + b"NaN" * (source.parser.separator == SPACE)
        texts[cell] = skipped * (lacking[cell] - 1) + separator + texts[cell]
    parts = [b""] * (2 * len(texts) + 1)
    parts[0::2] = [
        piece[start:stop] for start, stop in zip([0, *stops.tolist()], [*starts.tolist(), None], strict=True)
    ]
    parts[1::2] = texts.tolist()
    return b"".join(parts)


def _spelled_like(sample: list[str], numbers: Iterable[str], parser: Parser) -> list[bytes]:
    """The numbers with the decimal mark, the unit and the quotation marks that their column had."""
    if parser.decimal == "." and _PLAIN.fullmatch("".join(sample)):
        return "\n".join(numbers).encode().split(b"\n")
    bare = [cell.strip('"').strip() for cell in sample] or [""]
    unit = cells.unit_of(bare[0])
    mark = cells.decimal_mark([cell.replace(unit, "") for cell in bare]) or parser.decimal
    before, after = ("", " " * (f" {unit}" in bare[0]) + unit) if bare[0].endswith(unit) else (unit, "")
    quote = '"' * (mark == parser.separator or any(cell.startswith('"') for cell in sample))
    lines = "\n".join(numbers).replace(".", mark).replace("\n", f"{after}{quote}\n{quote}{before}")
    return f"{quote}{before}{lines}{after}{quote}".encode().split(b"\n")


def _gaps_before(piece: bytes, starts: Array) -> Array:
    """The spaces before each cell. The start of a line counts as one, since nothing stands to the left of it."""
    codes = np.frombuffer(b"\n" + piece, np.uint8)
    marks = np.flatnonzero(codes != _BLANK)
    previous = marks[np.searchsorted(marks, starts, side="right") - 1]
    return np.asarray(starts - previous + (codes[previous] < _BLANK))


def fixed_width(old: Array, new: Array, gaps: Array, lengths: Array, sample: list[str]) -> list[str] | None:
    """The numbers at the width of a padded column, if it is one and has room for enough digits."""
    width = int((gaps + lengths).min()) - 1
    if np.median(gaps + lengths) > width + 1 or np.median(gaps) < 2 or not sample or cells.unit_of(sample[0]):
        return None
    if "e" in sample[0].lower():
        form = f"{width}.{max(0, width - len('-1.E+00'))}{'e' if 'e' in sample[0] else 'E'}"
    else:
        form = f"{width}.{max(0, width - max(len(f'{value:.0f}.') for value in (new.min(), new.max())))}f"
    numbers = [format(value, form) for value in new.tolist()]
    error, change = np.abs(np.array(numbers, float) - new), np.abs(np.nan_to_num(old - new))
    return numbers if max(map(len, numbers)) == width and error.mean() <= _ROUNDING * change.mean() else None
