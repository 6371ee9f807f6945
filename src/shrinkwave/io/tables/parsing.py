"""The cells of delimited text, parsed by pandas in pieces across threads."""

import io
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from shrinkwave._native import threads
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import dialect
from shrinkwave.io.tables.cells import MISSING, Kind, kind
from shrinkwave.io.tables.columns import VERBATIM
from shrinkwave.io.tables.lines import line_end

_PIECE = 1 << 22  # characters in a task: they stay in the cache, and a stray word slows only its own piece
_PIECE_PER_COLUMN = 20_000  # but pandas has a cost for each column of each piece


@dataclass(frozen=True)
class Parser:
    """Converts the columns in which the `sample` of rows has plain numbers, and leaves the others as text."""

    separator: str
    decimal: str
    sample: list[list[str]]
    names: int
    options: ReadOptions

    def parse(self, text: str, start: int, stop: int) -> pd.DataFrame:
        """The cells of `text[start:stop]`, in columns numbered from 0."""
        width = max([self.names, *map(len, self.sample)])
        self._admit(text, width)
        typed = {(index, cell) for row in self.sample for index, cell in enumerate(row)}
        plain = (Kind.NUMBER, Kind.BLANK)
        worded = {index for index, cell in typed if kind(cell) not in plain or VERBATIM.fullmatch(cell.strip())}
        # In a lone column an empty line is a missing sample, unless the file is double-spaced.
        head = text[start : min(stop, start + _PIECE_PER_COLUMN)].strip().splitlines()
        skip_blanks = width > 1 or (len(head) > 3 and not any(head[1::2]))

        def read(piece: str, width: int) -> pd.DataFrame:
            return pd.read_csv(
                io.BytesIO(piece.encode()),
                sep=r"\s+" if self.separator == dialect.SPACE else self.separator,
                decimal=self.decimal,
                names=range(width),
                dtype=dict.fromkeys(worded, "str"),
                na_values={index: [""] if index in worded else [*MISSING] for index in range(width)},
                keep_default_na=False,
                skipinitialspace=" " in piece,
                skip_blank_lines=skip_blanks,
                low_memory=False,
            )

        def work(span: tuple[int, int]) -> pd.DataFrame:
            piece = text[span[0] : span[1]]
            # A row may be longer than any in the sample. pandas refuses it, unless it is first and becomes an index.
            first = piece[: line_end(piece, len(piece) - len(piece.lstrip()))].split("\n")[-1]
            with suppress(pd.errors.ParserError):
                return read(piece, max(width, len(dialect.split_line(first, self.separator))))
            longest = max(map(len, dialect.split(io.StringIO(piece, newline=None), self.separator)))
            self._admit(text, longest)
            return read(piece, longest)

        cuts = _cuts(text, start, stop, max(_PIECE, _PIECE_PER_COLUMN * width))
        cells = pd.concat(threads.run(work, list(pairwise(cuts))), ignore_index=True)
        if width > 1 and text.find('"', start, stop) >= 0:
            self._check_quotes(cells, width)
        return cells

    def _check_quotes(self, cells: pd.DataFrame, width: int) -> None:
        """A quotation mark that is never closed takes the rows down to the next one into its cell."""
        for _, column in cells.select_dtypes(["object", "string"]).items():
            for row, cell in column[column.astype("str").str.contains("\n", regex=False)].items():
                inner = dialect.split(cell.splitlines()[1:-1], self.separator)
                if any(len(found) == width and Kind.NUMBER in map(kind, found) for found in inner):
                    raise ValueError(f"The quotation mark in data row {row + 1} is not closed. Mend the row.")

    def _admit(self, text: str, width: int) -> None:
        if len(text) * width > self.options.max_values:  # else the lines need no counting
            self.options.admit((text.count("\n") + 1, width))


def _cuts(text: str, start: int, stop: int, size: int) -> list[int]:
    """The starts of lines about `size` apart that are not inside quotes, and `stop`."""
    quoted = text.find('"', start, stop) >= 0
    cuts, position, quotes = [start], start, 0
    while (end := line_end(text, position + size) + 1) < stop:
        quotes += quoted and text.count('"', position, end)
        position = end
        if quotes % 2 == 0:
            cuts.append(position)
    return [*cuts, stop]
