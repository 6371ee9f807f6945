"""Telling a row of data from titles, settings, comments and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from shrinkwave.io.tables.cells import VALUES, Kind, kind

Row: TypeAlias = Sequence[Any]

COMMENT = re.compile(r"\s*(?:#+|%+|!+|@(?!\S)|//|;+|\*++(?!\w[^*]*\*)|```)")  # **A label** is none
SECTION = re.compile(r"\$\w+:|<<.+>>|\[[A-Z][\w ]{3,}\]")
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|mean|average|median|sd|std?\.? ?dev)[.:]?", re.IGNORECASE)
_EXTREME = re.compile(r"m(?:in|ax)(?:imum)?[.:]?", re.IGNORECASE)  # in a column of labels, these may be labels
_FEW = 20  # plain numbers are settings, and not the table, where those with units outweigh them by this much


@dataclass(frozen=True)
class Body:
    """The columns in which a table's usual row holds numbers or dates. Every other row is judged against them.

    ``12.5 V`` counts as a number only in a table with few others, since elsewhere it may well be a column's name.
    """

    columns: frozenset[int]
    units: bool

    @classmethod
    def of(cls, sample: Sequence[Row]) -> "Body":
        """Find them from rows taken throughout the file."""
        plain, with_units = _votes(sample, units=False), _votes(sample, units=True)
        votes = plain if _FEW * plain.total() > with_units.total() else with_units
        if not votes:
            raise ValueError("It holds no rows of numbers. If it should, pass --separator, or --format.")
        return cls(votes.most_common(1)[0][0], votes is with_units)

    def count(self, row: Row, *kinds: Kind) -> int:
        """How many of the row's cells in these columns are of one of the kinds."""
        return sum(kind(row[index], self.units) in kinds for index in self.columns if index < len(row))

    def is_full(self, row: Row) -> bool:
        """Whether the row has every value that the usual row has."""
        return self.count(row, *VALUES) == len(self.columns) and not self.is_comment(row)

    def is_comment(self, row: Row) -> bool:
        """Whether the row is a comment, and not data whose label starts like one."""
        return is_marked(row) and (0 in self.columns or _is_prose(row))

    def is_heading(self, row: Row) -> bool:
        """Whether the row has words, and no values, where the data are."""
        return self.count(row, Kind.TEXT) > 0 and not self.count(row, *VALUES)

    def is_footer(self, row: Row) -> bool:
        """Whether the row, being the last, is not data."""
        if not self.count(row, *VALUES):
            return bool(self.count(row, Kind.TEXT)) or len(row) <= min(self.columns) or is_empty(row)
        labelled = 0 in self.columns and kind(row[0]) is Kind.TEXT and not re.search(r"\d", row[0])
        return labelled or self.is_comment(row) or self.is_total(row)

    def is_total(self, row: Row) -> bool:
        """Whether the row sums up the others."""
        first = next((str(cell).strip() for cell in row if not is_empty([cell])), "")
        named = _TOTAL.fullmatch(first) or (0 in self.columns and _EXTREME.fullmatch(first))
        return bool(named and self.count(row, *VALUES))

    def names_columns(self, row: Row) -> bool:
        """Whether the row is a header, and not one word such as ``ERROR`` in place of every value."""
        words = {row[index] for index in self.columns if index < len(row) and kind(row[index]) is Kind.TEXT}
        return self.is_heading(row) and len(words) > 1 and not self.is_comment(row)


def is_empty(row: Row) -> bool:
    """Whether nothing at all is typed in the row."""
    return all(cell is None or not str(cell).strip() for cell in row)


def is_marked(row: Row) -> bool:
    """Whether the row starts as a comment does."""
    return bool(row) and kind(row[0]) is Kind.TEXT and bool(COMMENT.match(str(row[0])))


def as_line(row: Row) -> str:
    """A row that is not data, as a line of text."""
    return " ".join(str(cell).strip() for cell in row if not is_empty([cell]))


def _votes(sample: Sequence[Row], units: bool) -> Counter[frozenset[int]]:
    """How much of the sample has its values in each set of columns."""
    votes: Counter[frozenset[int]] = Counter()
    for row in sample:
        kinds = [kind(cell, units) for cell in row]
        filled = frozenset(index for index, found in enumerate(kinds) if found in VALUES)
        if filled and not (is_marked(row) and _is_prose(row)):
            # A setting such as "Gain,5" counts for little, since there may be more of those than rows of data.
            votes[filled] += len(filled) * (10 if kinds[0] is not Kind.TEXT else 1)
    return votes


def _is_prose(row: Row) -> bool:
    """Whether a marked row has several words, and the mark is not that of a label such as ``#12``."""
    return sum(kind(cell) is Kind.TEXT for cell in row) > 1 and not re.fullmatch(r"#\d+", row[0])
