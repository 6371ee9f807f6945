"""The names and units of the columns, from the rows above the data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from shrinkwave.io.tables.cells import CLOCK, UNIT, VALUES, Kind, kind
from shrinkwave.io.tables.layout import COMMENT, SECTION, Body, Row, as_line, is_marked

_DEPTH = 3  # rows that a header may take: names, units, and one of remarks
_BANNER = re.compile(r"([-=<>*`])\1\1")
_RULE = re.compile(r"[-=_+|:\s]*[-=_]{3}[-=_+|:\s]*|\s*")  # a line that is drawn, or empty
_FIELD = re.compile(r"\d+[a-z]")  # a column's width and type, such as 15s
_BRACKETED = re.compile(r"[\[(].*[\])]")
_UNIT_AT_END = re.compile(r"\s*[\[(][^\[(]*[\])]$")


@dataclass(frozen=True)
class Header:
    """A name and a unit for each column, either of which may be empty, and the other rows above the data."""

    names: list[str]
    units: list[str]
    preamble: list[str]

    def label(self, index: int) -> str:
        """The column's name with its unit."""
        name, unit = (part[index] if index < len(part) else "" for part in (self.names, self.units))
        return with_unit(name, unit)


def find_header(above: Sequence[Row], first: Row, body: Body, spaced: bool) -> Header:
    """Read the header off the rows `above` the `first` row of data. `spaced` says that spaces separate the cells."""
    preamble = [row for row in above if not _RULE.fullmatch(COMMENT.sub("", as_line(row), count=1))]
    rows = [row for row in preamble if not body.is_total(row)]
    if rows[1:] and body.names_columns(rows[-2]) and all(_FIELD.fullmatch(str(cell)) for cell in rows[-1]):
        rows.pop()
    fitted: list[list[str]] = []
    for row in reversed(rows[-_DEPTH:]):
        texts = _fit(row, first, body, spaced)
        if texts is None or (len(first) == 2 and rows[1:] and texts[0] and body.count(row, *VALUES)):
            break  # "Points,400" is a setting
        fitted.insert(0, texts)
    for index in range(1, len(fitted)):
        name_row, unit_row = rows[index - 1 - len(fitted)], rows[index - len(fitted)]
        if _are_units(fitted[index], body) and (name_row, unit_row) in pairwise(above):
            rest = [row for row in preamble if row is not name_row and row is not unit_row]
            return Header(fitted[index - 1], fitted[index], [as_line(row) for row in rest])
    if fitted:
        return Header(fitted[-1], [], [as_line(row) for row in preamble if row is not rows[-1]])
    return Header([], [], [as_line(row) for row in preamble])


def with_unit(name: str, unit: str) -> str:
    """``depth [m]``"""
    if unit in ("", "-"):
        return name
    return f"{name} {unit if _BRACKETED.fullmatch(unit) else f'[{unit}]'}".strip()


def without_unit(label: str) -> str:
    """``depth``"""
    return _UNIT_AT_END.sub("", label)


def words_of(label: str) -> str:
    """``flux err``, for ``fluxErr [Jy]``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_unit(label))
    return " ".join(re.findall(r"[^\W_]+|±", spaced.lower()))


def unique(labels: Iterable[str]) -> list[str]:
    """Number the columns that have no name, and those whose name is taken."""
    taken: dict[str, None] = {}
    for position, label in enumerate(labels, 1):
        name = base = label or f"column_{position}"
        copy = 1
        while name in taken:
            copy += 1
            name = f"{base}_{copy}"
        taken[name] = None
    return list(taken)


def _fit(row: Row, first: Row, body: Body, spaced: bool) -> list[str] | None:
    """The row's cells in line with the columns, or None if it is a title or a setting."""
    texts = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
    width = max(body.columns) + 1
    if len(texts) > len(first) == sum(map(bool, texts)) and texts[0] and texts[-1]:  # lined up by further tabs
        texts = [text for text in texts if text]
    if is_marked(row) and not (texts[0] == "#" and len(texts) == len(first) and not spaced):
        marked = len(texts) if all(text.startswith("#") for text in texts) else 1
        texts[:marked] = (COMMENT.sub("", text, count=1).strip() for text in texts[:marked])
        texts = texts if texts[0] else texts[1:]
        if len(texts) > len(first) and texts[0].endswith(":"):  # "# Columns: time flux"
            texts = texts[1:]
        if not texts or re.search(r"[:=](\s|$)", texts[0]) or len(texts) < width or row[0][0] == "@":
            return None
    if spaced:
        texts = _rejoin(texts, len(first))
        if len(texts) > len(first) and not texts[0][:1].isalnum():  # a mark such as "~A"
            texts = texts[1:]
    if spaced and len(texts) < len(first) and all(kind(text) is Kind.NUMBER for text in texts) and texts[_DEPTH:]:
        texts = [""] * (len(first) - len(texts)) + texts  # wavelengths, with blank corners above the coordinates
    if len(texts) == len(first) - 1 and texts[0] and (spaced or len(first) == width):
        clock = next((index for index, cell in enumerate(first) if re.fullmatch(CLOCK, str(cell))), 0)
        if clock or 0 not in body.columns or str(first[0]) == "1":  # a date and its time, or R's row names
            texts.insert(clock, "")
    named = sum(bool(texts[index]) for index in body.columns if index < len(texts))
    if spaced and not width <= len(texts) <= len(first) + 1:
        return None
    if 2 * named <= len(body.columns) and not (named and len(texts) >= width and not texts[min(body.columns)]):
        return None
    is_setting = texts[0].endswith((":", "=")) or re.match(r"sep=|(?!Unnamed: ).*[:=] ", texts[0])
    return None if is_setting or _BANNER.match(str(row[0])) or SECTION.fullmatch(as_line(row)) else texts


def _rejoin(words: list[str], width: int) -> list[str]:
    """Undo the split in ``time (s)``, and that in ``Raman shift`` if it leaves a name for each column."""
    if len(words) <= width:
        return words
    capitals = sum(word[:1].isupper() for word in words) == width and words[0][:1].isupper()
    joined = words[:1]
    for word in words[1:]:
        if _BRACKETED.fullmatch(word) or (capitals and not word[:1].isupper()):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def _are_units(texts: list[str], body: Body) -> bool:
    typed = [texts[index] for index in body.columns if index < len(texts) and texts[index]]
    units = sum(bool(UNIT.fullmatch(text)) for text in typed)
    return 2 * units >= len(typed) and not any(kind(text) is Kind.NUMBER and text != "1" for text in typed)
