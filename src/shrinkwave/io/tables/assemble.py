"""From a header and the cells below it to a Table."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.documents import Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.tables import names
from shrinkwave.io.tables.cells import Kind, kind
from shrinkwave.io.tables.columns import to_numbers
from shrinkwave.io.tables.layout import SECTION, Body, Row, as_line

_NARROW = 8  # columns up to which a row of numbers with one word may as well be data as names
_HEAD = 8  # rows in which a later table's header must end
_MAIN = 0.7  # the share of the rows that makes one of several tables the data, and the others summaries or settings
_DIGITS = re.compile(r"\d+")
_VALUE_START = re.compile(r"\s*[-+.]?\d")


def assemble(
    cells: pd.DataFrame,
    header: names.Header,
    footer: list[str],
    body: Body,
    decimal: str,
    options: ReadOptions,
    count_above: Callable[[Row], int] | None = None,
) -> Table:
    """Build the table from `cells`, whose columns are numbered from 0, and where an empty cell is NaN.

    `metadata["cells"]` gives the labels of the rows and columns of `cells` that the table is made of. `count_above`
    gives the file's lines above a heading, where a row's label is not that number.
    """
    asides, headings = _find_asides(cells, header, body)
    cells, header, others = _main_table(cells, header, headings, body, count_above)
    cells = _drop_empty_rows(cells.drop(index=list(asides), errors="ignore") if asides else cells, body)
    cells, settings = _drop_margins(cells, header, body)
    _check_width(cells, header)
    frame, inside = cells.reset_index(drop=True), list(dict.fromkeys(asides.values()))
    worded = frame.columns if options.na else frame.columns[[dtype.kind not in "iuf" for dtype in frame.dtypes]]
    columns = {index: to_numbers(frame[index], decimal, options) for index in worded}
    converted = pd.DataFrame({index: column.values for index, column in columns.items()}, frame.index, copy=False)
    frame = pd.concat([frame.drop(columns=worded), converted], axis=1)[frame.columns] if columns else frame
    units = {index: column.unit for index, column in columns.items()}
    labels = names.unique(names.with_unit(header.label(index), units.get(index, "")) for index in frame)
    named = {label: columns[index] for index, label in zip(frame, labels, strict=True) if index in columns}
    apart = ((others, "beside it"), (inside, "inside it"), (footer, "below it"))
    numbers = [name for name in header.names if kind(name) is Kind.NUMBER and all(header.names)]
    doubtful = len(numbers) == len(header.names) - 1 < _NARROW and not all(map(str.isdecimal, numbers))
    return Table(
        frame.set_axis(labels, axis=1),
        typed={label: column.typed for label, column in named.items() if column.typed is not None},
        preamble=(*header.preamble, *settings, *others, *inside, *footer),
        notes=(
            *[f"{as_line(header.names)!r} is taken for the names. --no-header takes it for data."] * doubtful,
            *(f"Not part of the table: {lines[0]!r}, {where}." for lines, where in apart if lines),
            *(f"{label}: {column.note}, and counts as missing." for label, column in named.items() if column.note),
        ),
        metadata={"cells": (cells.index, cells.columns)},
    )


def _find_asides(cells: pd.DataFrame, header: names.Header, body: Body) -> tuple[dict[int, str], dict[int, Row]]:
    """Between the data, the comments, remarks and repeats of the header, and the rows that start another table."""
    asides, headings = {}, {}
    above = (as_line(header.names), as_line(header.units), *header.preamble)
    known = {_DIGITS.sub("0", line) for line in above}  # CURVE1 above the table makes CURVE2 inside it a marker
    for position in _worded_rows(cells[min(body.columns)]):
        label, row = cells.index[position], _row(cells.iloc[position])
        line, short = as_line(row), body.count(row, Kind.BLANK) and 0 in body.columns  # too few words for names
        if body.is_comment(row) or (body.is_heading(row) and _DIGITS.sub("0", line) in known):
            asides[label] = line
        elif SECTION.fullmatch(line) or (body.names_columns(row) and not short):
            headings[label] = row
        elif body.is_heading(row) and short:
            asides[label] = line
    return asides, headings


def _main_table(
    cells: pd.DataFrame,
    header: names.Header,
    headings: dict[int, Row],
    body: Body,
    count_above: Callable[[Row], int] | None,
) -> tuple[pd.DataFrame, names.Header, list[str]]:
    """Of several tables the long one, with its header and the lines of the others."""
    if not headings:
        return cells, header, []
    starts = cells.index.get_indexer(list(headings)).tolist()
    top, stop = max(pairwise([-1, *starts, len(cells)]), key=lambda span: span[1] - span[0])
    label, row = next(iter(headings.items())) if top < 0 else (cells.index[top], _row(cells.iloc[top]))
    alike = len(headings) == 1 and sum(cell is not None for cell in row) == len(header.names)
    if alike or stop - top < _MAIN * len(cells):
        raise ValueError(
            f"A second table starts at {as_line(row)!r}. Save each in a file of its own, "
            f"or pass --skip-rows {count_above(row) if count_above else label} to start there."
        )
    start = top + 1
    others = [as_line(_row(found)) for found in cells.drop(index=cells.index[start:stop]).to_numpy()]
    if top >= 0:
        rows = [_row(found) for found in cells.iloc[top : top + _HEAD].dropna(axis=1, how="all").to_numpy()]
        depth = next((index for index, row in enumerate(rows) if body.is_full(row)), 1)
        others.insert(0, as_line(header.names))
        own = names.find_header(rows[:depth], rows[depth], body, spaced=False)
        start, header = top + depth, replace(own, preamble=header.preamble)
    return cells.iloc[start:stop], header, [line for line in others if line]


def _row(cells: Iterable[object]) -> Row:
    return [None if pd.isna(cell) else cell for cell in cells]


def _drop_empty_rows(cells: pd.DataFrame, body: Body) -> pd.DataFrame:
    """They stay only in a table with no axis, where they hold the places of missing samples."""
    if cells.shape[1] == 1 or not (lead := cells[min(body.columns)]).hasnans:
        return cells
    lead = lead.dropna().infer_objects()
    placed = lead.dtype.kind not in "iuf" or lead.is_monotonic_increasing or lead.is_monotonic_decreasing
    return cells.dropna(how="all") if placed else cells


def _worded_rows(column: pd.Series) -> Array:
    """The rows where a column of values has a word or nothing. It spares all others the thorough tests."""
    if pd.api.types.is_numeric_dtype(column):
        return np.flatnonzero(column.isna())
    if column.dtype == object:  # text among numbers
        rows = np.flatnonzero(column.isna() | column.map(type).eq(str))
    else:
        rows = np.flatnonzero(~column.between("0", ":"))  # those between start with a digit
    return rows[[not _VALUE_START.match(str(cell)) for cell in column.iloc[rows].tolist()]] if len(rows) else rows


def _drop_margins(cells: pd.DataFrame, header: names.Header, body: Body) -> tuple[pd.DataFrame, list[str]]:
    """Take out the columns that are empty and have no name, and settings that stand beside the data or the header."""
    counts = {index: len(cells) if index in body.columns else cells[index].count() for index in cells}
    empty = {index for index in cells if not counts[index]}
    valued = {index for index in empty if index < len(header.units) and kind(header.units[index]) is Kind.NUMBER}
    unnamed = {index for index in empty if not header.label(index)}
    left = max((index for index in unnamed if index < min(body.columns)), default=-1)
    right = min((index for index in unnamed if index > max(body.columns)), default=cells.shape[1])
    beside = [index for index in cells if not left <= index <= right and 0 < 2 * counts[index] < len(cells)]
    beside = [index for index in beside if not header.label(index)]
    settings = [f"{header.names[index]} {header.units[index]}" for index in sorted(valued) if header.names[index:]]
    settings += [as_line(_row(row)) for row in cells[beside].dropna(how="all").to_numpy()] if beside else []
    margins = [*valued, *unnamed, *beside]
    return cells.drop(columns=margins) if margins else cells, settings


def _check_width(cells: pd.DataFrame, header: names.Header) -> None:
    """A few rows with more numbers than there are names have slipped, and nobody can tell by which cell."""
    last = cells.iloc[:, -1]
    if header.names and last.name >= len(header.names) and 2 * last.count() < len(last):
        row = int(np.argmax(last.notna()))
        if kind(last.iloc[row]) is Kind.NUMBER:
            line = as_line(_row(cells.iloc[row]))
            raise ValueError(f"Data row {row + 1} has more cells than the header: {line!r}. Mend it, or add a name.")
