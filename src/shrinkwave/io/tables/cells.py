"""What one cell holds: a number, a date, a stand-in for a number, text or nothing."""

import datetime
import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import numpy as np

MISSING = frozenset(
    {"", "-", "--", "---", "?", ".", "–", "—", "NA", "na", "N/A", "n/a", "n.a.", "NaN", "nan", "NAN", "-nan"}
    | {"NULL", "null", "None", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)

_SAMPLE = 100  # cells that decide what a column holds: enough to outvote stray ones
_GROUPS = {".": ", '’", ",": ". '’"}  # what may stand between thousands, by decimal mark
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d+)?|\d+\.|[{mark}]\d+)(?:[edED][-+]?\d+)?"
    )
    for mark, groups in _GROUPS.items()
}
_PLAIN = {mark: str.maketrans(mark + "dD", ".ee", groups) for mark, groups in _GROUPS.items()}
_USUAL = re.compile(r" *-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")  # spares most cells the thorough tests
_LEDGER = re.compile(r"\(([\d., ]+)\)|([\d., ]+)-")  # how spreadsheets may show a negative number
_INFINITE = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
# What stands in place of a reading: an instrument's word, a limit, C's NaN, numbers run together, a guess.
_STAND_IN = re.compile(
    r"[-+]?(?:ERR(?:OR)?|OVER(?:FLOW|LOAD|RANGE)?|UNDER(?:FLOW|RANGE)?|OVF|OVLD|OVRFLW|OL|FAIL|FAULT|INVALID|BDL|ND)"
    r"|[<>] ?(?:[\d.,]+|LO[DQ])|-?1[.,]#\w+|-?\d*\.\d+(?:-\d*\.\d+)+"
    r"|(?:~|≈|about|approx\.?|ca\.) ?-?[\d.,]+|-?[\d.,]+ ?[*?]"
)

CLOCK = r"(\d{1,3}):(\d\d)(?::(\d\d(?:[.,:]\d+)?))? ?([AP]M)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.](?:\d{{4}}|\d\d?)|\d{{4}}-\d\d|(?:\d\d?|\d{{4}})[- /]?{_MONTH}[- /,]*\d{{2,4}}"
    rf"|{_MONTH}[- ](?:\d\d?,? )?\d{{2,4}}"
)
_TIME = rf"{CLOCK} ?(?:Z|UTC|(?-i:[A-Z]{{2,3}}T))?(?:[-+]\d\d:?(?:\d\d)?)?"
_MOMENT = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_DAY}|(?:(?:{_DAY})[T_, ]+)?{_TIME}|{_MONTH} +\d\d? {_TIME} \d{{4}})",
    re.IGNORECASE,
)

_SYMBOL = r"[fpnuµμmcdhkMG]?(?:s|m|g|V|A|W|Hz|Pa|K|N|J|T|F|L|l|eV|Ω|[Oo]hms?|bar|mol|M|rad|S|Torr)"
_WORD = (
    r"volts?|amp(?:ere)?s?|watts?|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|h|hr|hours?|d|days?|yr|mo"
    r"|deg(?:ree)?s? ?[cf]?|counts?|cps|db[a-z]?|pp[mbt]|rpm|psi|ft|met(?:er|re)s?"
    r"|a\.? ?u\.?|arb\..*|adu|mag|1?/?cm-?1?|c|-"
)
UNIT = re.compile(rf"[\[(].*[\])]|[%°$€£¥].*|{_SYMBOL}(?:[/^*·²³].*|-?[123])?|(?i:{_WORD})(?:/.*)?")
_QUANTITY = re.compile(r"(?P<number>.*\d) ?(?P<unit>\D+)")
_PRICE = re.compile(r"-?(?P<unit>[$€£¥]) ?(?P<number>-?\d.*)")


class Kind(Enum):
    BLANK = auto()
    NUMBER = auto()
    MOMENT = auto()
    STAND_IN = auto()
    TEXT = auto()


VALUES = (Kind.NUMBER, Kind.MOMENT)


def kind(cell: object, units: bool = False) -> Kind:
    """The kind of a cell of text or of a worksheet. With `units`, ``12.5 V`` is a number."""
    if not isinstance(cell, str):
        if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
            return Kind.MOMENT
        return Kind.BLANK if cell is None else Kind.TEXT if isinstance(cell, bool) else Kind.NUMBER
    return _text_kind(cell, units)


@lru_cache(1 << 12)  # a sample's cells are asked about under each dialect and at each step
def _text_kind(cell: str, units: bool) -> Kind:
    if cell.strip() in MISSING:
        return Kind.BLANK
    if _USUAL.fullmatch(cell) or number(cell, ".") is not None or number(cell, ",") is not None:
        return Kind.NUMBER
    if _MOMENT.fullmatch(_tidy(cell)):
        return Kind.MOMENT
    if _STAND_IN.fullmatch(cell.strip()):
        return Kind.STAND_IN
    return Kind.NUMBER if units and unit_of(cell) else Kind.TEXT


def number(text: str, decimal: str) -> float | None:
    """The number that the text spells with this decimal mark, if any. A whole one is an int."""
    text = _tidy(text)
    if _NUMBERS[decimal].fullmatch(text):
        plain = text.translate(_PLAIN[decimal])
        return int(plain) if len(plain) < 21 and plain.lstrip("+-").isdigit() else float(plain)
    if negative := _LEDGER.fullmatch(text):
        size = number(negative[1] or negative[2], decimal)
        return None if size is None else -size
    return float(text) if _INFINITE.fullmatch(text) else None


def unit_of(cell: object) -> str:
    """The unit of a cell such as ``12.5 V`` or ``$3.20``, or nothing."""
    match = _PRICE.fullmatch(text := str(cell).strip()) or _QUANTITY.fullmatch(text)
    return match["unit"] if match and kind(match["number"]) is Kind.NUMBER and UNIT.fullmatch(match["unit"]) else ""


def decimal_mark(cells: list[str]) -> str | None:
    """The mark that more of the cells need in order to be numbers. ``1,234`` needs neither."""
    lead = sum((number(cell, ".") is not None) - (number(cell, ",") is not None) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","


def sample_of(column: Any) -> list[Any]:
    """Cells from all through a Series. Arrow would copy a whole column to slice it in steps."""
    return [column.array[row] for row in range(0, len(column), max(1, len(column) // _SAMPLE))]


def is_series(values: Any) -> bool:
    """Whether each value is above the one before it, or each is below."""
    return bool((np.diff(values) > 0).all() or (np.diff(values) < 0).all())


def _tidy(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")).strip()
