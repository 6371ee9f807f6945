"""Turning a column of cells into numbers, where that is what they are."""

import re
from typing import NamedTuple

import pandas as pd

from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import cells
from shrinkwave.io.tables.cells import sample_of

_CODED = 8  # different numbers for each different word, past which the words are codes, however common
# Padded with zeros, or longer than a double: a number would not give these back.
VERBATIM = re.compile(r"0\d+|\d{16,}|\d{8,}\.\d{9,}")


class Column(NamedTuple):
    """A column's values, with the cells that they do not give back, and the unit that each cell had."""

    values: pd.Series
    typed: pd.Series | None = None
    unit: str = ""
    note: str = ""


def to_numbers(column: pd.Series, decimal: str, options: ReadOptions) -> Column:
    """Convert a column that is mostly numbers, and leave any other as it is."""
    if pd.api.types.is_numeric_dtype(column):
        return Column(_without(column, options))
    if all(cells.kind(cell) is cells.Kind.MOMENT for cell in sample_of(column)):  # spares dates the passes below
        return Column(column.infer_objects())
    filled = column.dropna()
    filled = filled[~filled.isin([*cells.MISSING, *options.na])]
    units = {cells.unit_of(cell) for cell in sample_of(filled) if cells.kind(cell) is not cells.Kind.STAND_IN}
    unit = units.pop() if len(units) == 1 else ""
    if not _are_numbers(sample_of(filled), unit) and not _are_numbers(
        sample_of(filled.drop_duplicates()), unit, _CODED
    ):
        declared = column[column.isin(options.na)]
        values = column.drop(declared.index).infer_objects() if len(filled) else pd.Series(dtype=float)
        return Column(values.reindex(column.index), declared if len(declared) else None)
    sample = [cell.replace(unit, "") for cell in sample_of(filled) if isinstance(cell, str)]
    mark = options.decimal or cells.decimal_mark(sample) or decimal
    numbers = pd.Series([_number(cell, mark, unit) for cell in filled.tolist()], index=filled.index, dtype=object)
    stray = filled[numbers.isna()]
    stray = stray.loc[[cells.kind(cell) is not cells.Kind.BLANK for cell in stray]]
    typed = filled if any(map(VERBATIM.fullmatch, sample)) else stray
    more = f" and {len(stray) - 1:,} more" * (len(stray) > 1)
    note = "".join(f"{cell!r} in data row {row + 1}{more} is no number" for row, cell in stray.head(1).items())
    return Column(_without(_narrow(numbers, column.index), options), typed if len(typed) else None, unit, note)


def _are_numbers(sample: list[object], unit: str, margin: int = 1) -> bool:
    kinds = [cells.kind(cell, units=bool(unit)) for cell in sample]
    numbers = kinds.count(cells.Kind.NUMBER)
    return numbers > margin * (len(kinds) - numbers - kinds.count(cells.Kind.STAND_IN))


def _number(cell: object, decimal: str, unit: str) -> object:
    if isinstance(cell, str):
        return cells.number(cell.replace(unit, ""), decimal)
    return cell if cells.kind(cell) is cells.Kind.NUMBER else None


def _narrow(numbers: pd.Series, index: pd.Index) -> pd.Series:
    """Whole numbers with blanks stay whole, because a double would round the long ones."""
    numbers = numbers.dropna()
    whole = numbers.infer_objects().dtype.kind == "i"
    return numbers.astype(("int64" if len(numbers) == len(index) else "Int64") if whole else float).reindex(index)


def _without(values: pd.Series, options: ReadOptions) -> pd.Series:
    marks = [mark for text in options.na if (mark := cells.number(text, ".")) is not None]
    return values.mask(values.isin(marks)) if marks else values
