"""Excel workbooks."""

import io
import math
import warnings
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import WorkSheetParser

from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Table
from shrinkwave.io.formats import excel_cells
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.packing import check_archive, patch_archive
from shrinkwave.io.source import Source, dropped
from shrinkwave.io.tables.assemble import assemble
from shrinkwave.io.tables.cells import Kind, decimal_mark, kind
from shrinkwave.io.tables.layout import Body, Row, as_line, is_empty
from shrinkwave.io.tables.names import find_header
from shrinkwave.io.tables.start import first_row

_SHEET = (1_048_575, 16_384)  # the rows, under a header, and the columns that Excel allows
_PROBES = 200  # rows that show what a sheet holds: more only cost time
_CELL_COST = 10  # a cell is a Python object in a dictionary
_DAY = 86_400_000  # milliseconds

check = check_archive


def read(path: Path, options: ReadOptions) -> Table:
    with zipfile.ZipFile(path) as archive:
        options.admit_packed(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that it does not know
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True, keep_links=False)
        names = [sheet.title for sheet in book.worksheets]
        contents = {
            name: _cells(book[name], options) for name in ([options.pick(names, "sheet")] if options.select else names)
        }
    counts = {name: _numbers(cells) for name, cells in contents.items()}
    name = max(counts, key=counts.__getitem__)
    # Empty columns part a table from what stands beside it, and one does that as well as thousands.
    used = set().union(*contents[name].values())
    columns = sorted((used | {column - 1 for column in used}) - {0})
    options.admit((len(contents[name]), len(columns)), what="cells", cost=_CELL_COST)
    table = _table({number: [row.get(column) for column in columns] for number, row in contents[name].items()}, options)
    others = [repr(other) for other in contents if other != name and counts[other] > _PROBES // 10]
    notes = [f"Read the sheet {name!r}. --select chooses another: {', '.join(others)}."] if others else []
    rows, places = table.metadata["cells"]
    extras = ["the formatting and formulas", *(f"the sheet {other!r}" for other in book.sheetnames if other != name)]
    metadata = {"sheet": (book[name]._worksheet_path, rows, [columns[place] for place in places]), "extras": extras}
    return replace(table, notes=(*notes, *table.notes), metadata=metadata)


def write(document: Document, path: Path) -> None:
    workbook = _new_workbook(to_table(document))
    for sheet in workbook.worksheets:
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if isinstance(cell.value, float):  # openpyxl would cut it to 16 digits
                cell.value, cell.data_type = repr(float(cell.value)), "n"
    workbook.save(file := io.BytesIO())
    parts, _ = excel_cells.changed_parts(file.getvalue(), workbook.active.path[1:], {}, _has_macros(path))
    patch_archive(file.getvalue(), path, parts)


def patch(table: Table, source: Source, path: Path) -> list[str]:
    part, rows, columns = table.metadata["sheet"]
    cells: dict[int, dict[int, Any]] = {}
    for name, new in source.changes(table).items():
        former, column = source.values[name], columns[table.frame.columns.get_loc(name)]
        changed = new.ne(former).fillna(True).to_numpy(bool) & ~(new.isna() & former.isna()).to_numpy()
        for row, value in zip(rows[changed].tolist(), new[changed].tolist(), strict=True):
            cells.setdefault(row, {})[column] = _storable(value)
    parts, lost = excel_cells.changed_parts(source.content, part, cells, _has_macros(path))
    patch_archive(source.content, path, parts)
    return dropped(lost)


def _has_macros(path: Path) -> bool:
    return path.suffix.lower() == ".xlsm"


def _cells(sheet: Any, options: ReadOptions) -> dict[int, dict[int, Any]]:
    """The values by row and column from 1. The public iterators would fill in every empty cell, and round times."""
    book, rows, count = sheet.parent, {}, 0
    moments: dict[tuple[int, bool], dict[int, float]] = {}
    with sheet._get_source() as xml:
        for number, cells in WorkSheetParser(xml, sheet._shared_strings, data_only=True).parse():
            options.admit([max(count := count + len(cells), number)], what="cells", cost=_CELL_COST)
            row = {cell["column"]: cell["value"] for cell in cells if cell["value"] is not None}
            if number > options.skip_rows and not is_empty(list(row.values())):
                rows[number] = row
                for cell in cells:
                    if cell["style_id"] in book._date_formats and type(cell["value"]) in (int, float):
                        key = cell["column"], cell["style_id"] in book._timedelta_formats
                        moments.setdefault(key, {})[number] = cell["value"]
    for (column, duration), days in moments.items():
        fine = len({round(day * _DAY) for day in days.values()}) < len({round(day * _DAY, 2) for day in days.values()})
        for number, day in days.items():
            with suppress(OverflowError, ValueError):  # it is no date, whatever its style
                rows[number][column] = _moment(day, book.epoch, duration, fine)
    return rows


def _moment(day: float, epoch: datetime, duration: bool, fine: bool) -> Any:
    """A date, a time or a duration, to the millisecond, or `fine` to the 10 µs that a double still resolves."""
    moment = from_excel(day, epoch, duration)
    rest = timedelta(milliseconds=round(day % 1 * _DAY - round(day % 1 * _DAY), 2) * fine)
    return (datetime.combine(epoch, moment) + rest).time() if isinstance(moment, time) else moment + rest


def _numbers(rows: dict[int, dict[int, Any]]) -> int:
    step = max(1, len(rows) // _PROBES)
    return step * sum(kind(cell) is Kind.NUMBER for row in list(rows.values())[::step] for cell in row.values())


def _table(numbered: dict[int, Row], options: ReadOptions) -> Table:
    rows, numbers = list(numbered.values()), list(numbered)
    sample = rows[:: max(1, len(rows) // _PROBES)]
    body = Body.of(sample)
    decimal = options.decimal or decimal_mark([cell for row in sample for cell in row if isinstance(cell, str)]) or "."
    (start, first), stop = first_row(body, rows, options.header), len(rows)
    while stop > start + 1 and body.is_footer(rows[stop - 1]):
        stop -= 1
    header = find_header(rows[:start], first, body, spaced=False)
    width = max(len(header.names), *map(len, rows[start:stop]))
    padded = [(*row, *[None] * (width - len(row))) for row in rows[start:stop]]
    cells = pd.DataFrame(padded, index=numbers[start:stop], dtype=object)
    if cells.count().astype(bool).sum() == 1:  # in a lone column, an empty row is a missing sample
        cells = cells.reindex(range(numbers[start], numbers[stop - 1] + 1))
    return assemble(cells, header, [as_line(row) for row in rows[stop:]], body, decimal, options)


def _new_workbook(table: Table) -> Any:
    if any(size > most for size, most in zip(table.frame.shape, _SHEET, strict=True)):
        raise ValueError(f"A table of shape {table.frame.shape} does not fit in a worksheet. Write .csv or .parquet.")
    workbook = openpyxl.Workbook()
    workbook.active.title = "data"
    for row in (table.frame.columns, *table.as_typed().itertuples(index=False)):
        workbook.active.append([_put(Cell(workbook.active), value) for value in row])
    if table.preamble:
        notes = workbook.create_sheet("notes")
        for line in table.preamble:
            notes.append([_put(Cell(notes), line)])
    return workbook


def _put(cell: Any, value: Any) -> Any:
    """Text stays text, even if it looks like a formula or an error."""
    cell.value = _storable(value)
    if isinstance(cell.value, str):
        cell.data_type = "s"
    return cell


def _storable(value: Any) -> Any:
    if (
        not pd.api.types.is_scalar(value)
        or isinstance(value, str | bytes | complex | pd.Period | pd.Interval)
        or getattr(value, "tzinfo", None)
    ):
        return ILLEGAL_CHARACTERS_RE.sub(" ", str(value))
    if pd.isna(value):
        return None
    too_long = pd.api.types.is_integer(value) and abs(int(value)) > 2**53
    return str(value) if too_long or (isinstance(value, float) and math.isinf(value)) else value
