"""Changing cells in a workbook's XML. openpyxl would write every part anew, and leave out what it does not know."""

import io
import math
import re
import zipfile
from collections.abc import Callable
from typing import Any
from xml.sax.saxutils import escape, unescape

from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

_PREFIX = r"((?:\w+:)?)"
_DATA, _ROW, _CELL, _FORMULA = (
    re.compile(rf"<{_PREFIX}{name}\b([^>]*?)(?:/>|>(.*?)</\1{name}>)", re.DOTALL)
    for name in ("sheetData", "row", "c", "f")
)
_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_PLAIN = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


def changed_parts(
    content: bytes, part: str, cells: dict[int, dict[int, Any]], macros: bool
) -> tuple[dict[str, bytes | None], list[str]]:
    """The archive's members that change when a sheet gets these values by row and column, and what is lost by it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        former = {
            name: archive.read(name).decode()
            for name in names
            if name == part or re.search(r"Types\].xml|workbook.xml", name)
        }
        formulas = any(re.search(rb"<(\w+:)?f[ >]", archive.read(name)) for name in names if "worksheets/" in name)
    sheet, overwritten = _with_values(former[part], cells)
    new = former | {part: sheet}
    # A spreadsheet makes its list of formulas anew, and takes one that names a plain cell for damage.
    gone = [name for name in names if (overwritten and "calcChain" in name) or (not macros and "vbaProject" in name)]
    for name in new.keys() - {part}:
        for file in (each.rpartition("/")[2] for each in gone):
            new[name] = re.sub(rf"<[^<>]*{re.escape(file)}[\"'][^<>]*/>", "", new[name])
        new[name] = new[name].replace(*((_PLAIN, _MACROS) if macros else (_MACROS, _PLAIN)))
        if formulas and cells and name.endswith("workbook.xml"):
            new[name] = _recalculated(new[name])
    lost = [f"{overwritten:,} formulas in denoised cells"] * bool(overwritten) + ["the macros"] * any(
        "vba" in name for name in gone
    )
    return {name: xml.encode() for name, xml in new.items() if xml != former[name]} | dict.fromkeys(gone), lost


def _with_values(sheet: str, cells: dict[int, dict[int, Any]]) -> tuple[str, int]:
    """The sheet's XML with the values in it, and the number of formulas that they replace."""
    data = _DATA.search(sheet)
    assert data
    prefix, overwritten, orphans = data[1], 0, {}

    def row(number: int, former: re.Match[str] | None) -> str:
        def cell(column: int, former: re.Match[str] | None) -> str:
            nonlocal overwritten
            place = f"{get_column_letter(column)}{number}"
            if former and (formula := _FORMULA.search(former[0])):
                overwritten += 1
                if formula[3] and (shared := _attribute("si", formula[2])):
                    orphans[shared] = Translator("=" + unescape(formula[3]), place)
            style = former and _attribute("s", former[2])
            return _cell(prefix, f'r="{place}"' + f' s="{style}"' * bool(style), cells[number][column])

        inside = _merged(
            _CELL, former and former[3], sorted(cells[number]), lambda place: coordinate_to_tuple(place)[1], cell
        )
        return f"""<{prefix}row{former[2] if former else f' r="{number}"'}>{inside}</{prefix}row>"""

    def unshared(cell: re.Match[str]) -> str:
        """A formula that was stored as the copy of a replaced one."""
        formula = _FORMULA.search(cell[0])
        if not formula or not (origin := orphans.get(_attribute("si", formula[2]))):
            return cell[0]
        text = escape(origin.translate_formula(_attribute("r", cell[2]))[1:])
        return cell[0].replace(formula[0], f"<{prefix}f>{text}</{prefix}f>")

    rows = _merged(_ROW, data[3], sorted(cells), int, row)
    return sheet[: data.start(3)] + (_CELL.sub(unshared, rows) if orphans else rows) + sheet[data.end(3) :], overwritten


def _merged(
    pattern: re.Pattern[str],
    xml: str | None,
    changed: list[int],
    number_of: Callable[[str], int],
    make: Callable[[int, re.Match[str] | None], str],
) -> str:
    """Numbered elements, of which `make` gives the changed ones, whether or not they were there."""
    pending, number = changed[::-1], 0

    def replace(found: re.Match[str]) -> str:
        nonlocal number
        number = number_of(place) if (place := _attribute("r", found[2])) else number + 1
        before = ""
        while pending and pending[-1] < number:
            before += make(pending.pop(), None)
        return before + (make(pending.pop(), found) if pending and pending[-1] == number else found[0])

    return pattern.sub(replace, xml or "") + "".join(make(number, None) for number in pending[::-1])


def _cell(prefix: str, attributes: str, value: Any) -> str:
    if value is None:
        return f"<{prefix}c {attributes}/>"
    if type(value) in (int, float) and math.isfinite(value):
        return f"<{prefix}c {attributes}><{prefix}v>{value!r}</{prefix}v></{prefix}c>"
    text = f"<{prefix}is><{prefix}t>{escape(str(value))}</{prefix}t></{prefix}is>"
    return f'<{prefix}c {attributes} t="inlineStr">{text}</{prefix}c>'


def _attribute(name: str, attributes: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes)
    return found[1] if found else ""


def _recalculated(workbook: str) -> str:
    """Ask a spreadsheet to work out the formulas when it opens the file, whose stored values are now stale."""
    if re.search("fullCalcOnLoad=.(1|true)", workbook):
        return workbook
    if "calcPr" in workbook:
        workbook = re.sub(r"""\sfullCalcOnLoad=["']\w*["']""", "", workbook)
        return re.sub(rf"<{_PREFIX}calcPr\b", r'\g<0> fullCalcOnLoad="1"', workbook)
    *_, last = re.finditer(
        rf"</{_PREFIX}(sheets|functionGroups|externalReferences|definedNames)>|<{_PREFIX}definedNames\s*/>", workbook
    )
    return f'{workbook[: last.end()]}<{last[1] or last[3] or ""}calcPr fullCalcOnLoad="1"/>{workbook[last.end() :]}'
