"""The cells of delimited text, parsed by pandas in pieces across threads."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from shrinkwave._native import threads
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import dialect
from shrinkwave.io.tables.cells import MISSING, Kind, kind
from shrinkwave.io.tables.columns import VERBATIM
from shrinkwave.io.tables.dialect import line_end
from shrinkwave.io.tables.names import Header

_PIECE = 1 << 22  # characters in a task: they stay in the cache, and a stray word slows only its own piece
_PIECE_PER_COLUMN = 20_000  # but pandas has a cost for each column of each piece


@dataclass(frozen=True)
class Parser:
    """Converts the columns of plain numbers, and leaves those that are `worded` as text."""

    separator: str
    decimal: str
    width: int
    worded: frozenset[int]
    padded: bool
    skips_blanks: bool
    options: ReadOptions

    @classmethod
    def of(
        cls, head: str, separator: str, decimal: str, sample: list[list[str]], header: Header, options: ReadOptions
    ) -> "Parser":
        """The parser for data that start with `head`, and have rows like those of the `sample`."""
        width = max(map(len, [header.names, *sample]))
        typed = {(index, cell) for row in sample for index, cell in enumerate(row)}
        plain = (Kind.NUMBER, Kind.BLANK)
        worded = {index for index, cell in typed if kind(cell) not in plain or VERBATIM.fullmatch(cell.strip())}
        # In a lone column an empty line is a missing sample, unless the file is double-spaced.
        lines = head.strip().splitlines()
        skips_blanks = width > 1 or (len(lines) > 3 and not any(lines[1::2]))
        return cls(
            separator,
            decimal,
            width,
            frozenset(worded),
            f"{separator} " in head or "\n " in f"\n{head}",
            skips_blanks,
            options,
        )

    def parse(self, text: str, start: int, stop: int) -> pd.DataFrame:
        """The cells of `text[start:stop]`, in columns numbered from 0."""

        def admit(width: int) -> int:
            if (stop - start) * width > self.options.max_values:  # else the lines need no counting
                self.options.admit((text.count("\n", start, stop) + 1, width))
            return width

        def work(span: tuple[int, int]) -> pd.DataFrame:
            piece = text[span[0] : span[1]]
            # A row may be longer than any in the sample. pandas refuses it, unless it is first and becomes an index.
            first = piece[: line_end(piece, len(piece) - len(piece.lstrip()))].split("\n")[-1]
            with suppress(pd.errors.ParserError):
                return self._read(piece, max(self.width, len(dialect.split_line(first, self.separator))))
            rows = dialect.split(io.StringIO(piece, newline=None), self.separator)
            return self._read(piece, admit(max(map(len, rows))))

        admit(self.width)
        cells = pd.concat(threads.run(work, list(pairwise(self.cuts(text, start, stop)))), ignore_index=True)
        if self.width > 1 and text.find('"', start, stop) >= 0:
            self._check_quotes(cells)
        return cells.copy() if self.width > len(cells) else cells  # a copy joins the columns into blocks

    def cuts(self, text: str, start: int, stop: int) -> list[int]:
        """The starts of the pieces, which are starts of lines outside quotes, and `stop`."""
        quoted, size = text.find('"', start, stop) >= 0, max(_PIECE, _PIECE_PER_COLUMN * self.width)
        cuts, position, quotes = [start], start, 0
        while (end := line_end(text, position + size) + 1) < stop:
            quotes += quoted and text.count('"', position, end)
            position = end
            if quotes % 2 == 0:
                cuts.append(position)
        return [*cuts, stop]

    def _read(self, piece: str, width: int, as_text: Sequence[int] = ()) -> pd.DataFrame:
        blanks = self.worded and {index: [""] if index in self.worded else [*MISSING] for index in range(width)}
        cells = pd.read_csv(
            io.BytesIO(piece.encode()),
            sep=r"\s+" if self.separator == dialect.SPACE else self.separator,
            decimal=self.decimal,
            names=range(width),
            dtype=dict.fromkeys(as_text, "str") or None,
            na_values=blanks or [*MISSING],
            keep_default_na=False,
            skipinitialspace=self.padded or '"' in piece,  # it costs a tenth of the time
            skip_blank_lines=self.skips_blanks,
            low_memory=False,
        )
        # pandas reads text three times as fast when it is not told that it is text.
        converted = [index for index in self.worded if index < width and cells[index].dtype != "str"]
        return self._read(piece, width, converted) if converted and not as_text else cells

    def _check_quotes(self, cells: pd.DataFrame) -> None:
        """A quotation mark that is never closed takes the rows down to the next one into its cell."""
        for _, column in cells.select_dtypes(["object", "string"]).items():
            for row, cell in column[column.astype("str").str.contains("\n", regex=False)].items():
                inner = dialect.split(cell.splitlines()[1:-1], self.separator)
                if any(len(found) == self.width and Kind.NUMBER in map(kind, found) for found in inner):
                    raise ValueError(f"The quotation mark in data row {row + 1} is not closed. Mend the row.")
