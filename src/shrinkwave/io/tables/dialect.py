"""The separator and the decimal mark of delimited text, from a sample of its lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile, zip_longest

from shrinkwave.io.tables import cells
from shrinkwave.io.tables.cells import VALUES, Kind, kind

SPACE = " "  # stands for any run of spaces and tabs
_MARKS = ",\t;|"
_PROBES = 100  # lines that settle the dialect: more only cost time
_PROBED_CHARACTERS = 30_000  # fewer lines do where they are long
_COMMENTS = re.compile(r"(?:(?:[#%!;*](?!\d).*\n){1000,}+)?")  # so many above the data would crowd them out
_LONG = 2000  # characters of a line that show its separator
_WORD = re.compile(r'"([^"]*)"|([^ \t\r\n]+)')
_DATA_LINE = re.compile(r"^(?!#)[^\r\n]+", re.MULTILINE)
_ONE_OR_TWO = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")
_RUN_TOGETHER = re.compile(r"(\.\d+)(?=-\d*\.\d)")  # a negative number that fills its field

csv.field_size_limit(2**31 - 1)  # under a wrong separator, a whole line of any length is one cell


def probe(text: str) -> list[str]:
    """The first lines, the last, and others from all through the text."""
    text = text[next(_COMMENTS.finditer(text)).end() :] or text
    middle = len(text) // 2
    length = max(1, line_end(text, middle) - text.rfind("\n", 0, middle))
    count = max(8, min(_PROBES, _PROBED_CHARACTERS // length))
    starts = {text.rfind("\n", 0, len(text) * probe // count) + 1 for probe in range(count)}
    start, stop = 0, len(text)
    for _ in range(count // 4):
        start, stop = min(len(text), line_end(text, start) + 1), max(0, text.rfind("\n", 0, stop))
        starts |= {start, text.rfind("\n", 0, stop) + 1}
    return [text[start : line_end(text, start)] for start in sorted(starts)]


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row."""
    if separator == SPACE:
        return ([quoted or bare for quoted, bare in _WORD.findall(line)] for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    return next(split([line], separator), [])


def split_names(line: str, separator: str, width: int) -> list[str]:
    """The cells of a row above the data. A header may have a separator of its own, such as wider spaces."""
    own = next(split(line.splitlines(keepends=True), separator), [])
    if len(own) - (own[:1] == ["#"]) == width or (len(own) > 1 and separator != SPACE):
        return own
    others = (re.split(pattern, line.strip()) for pattern in (r"\s{2,}|\t", r"[,;](?! )"))
    return next((names for names in others if len(names) == width), own)


def realign(text: str) -> str | None:
    """Tabs in place of spaces, if some lines lack a cell and the spacing or a minus sign shows which."""
    parted = _RUN_TOGETHER.sub(r"\1 ", text)
    lines = [line for line in _DATA_LINE.findall(parted) if line.strip()]
    counts = {len(line.split()) for line in lines}
    if len(counts) == 1:
        return None if parted == text else re.sub(r"(?<=\S)[ \t]+(?=\S)", "\t", parted)
    if {line.count(" ") + 1 for line in lines} == {max(counts)}:
        return parted.replace(" ", "\t")
    inked = "".join(" " if set(place) == {" "} else "x" for place in zip_longest(*lines, fillvalue=" "))
    fields = [slice(*field.span()) for field in re.finditer("x+", inked)]
    if len(fields) != max(counts):
        return None
    return _DATA_LINE.sub(lambda line: "\t".join(line[0][field].strip(" ") for field in fields), parted)


def find_separator(lines: list[str], decimal: str | None) -> str:
    """The separator that puts the most digits into cells that are numbers or dates."""
    lines = [line[:_LONG] for line in lines if line.strip() and not line.lstrip().startswith("# ")]
    data = [line.strip() for line in lines if re.match(r"\s*[-+]?\d", line)]
    if decimal != "," and "," in "".join(data) and all(map(_ONE_OR_TWO.fullmatch, data)):
        return "," if decimal else _comma_or_none(list(takewhile(lambda line: line.strip() != data[0], lines)), data)
    marks = [mark for mark in _MARKS if mark != decimal or any('","' in line or ',"' in line for line in lines)]
    best = max(marks, key=lambda mark: (_score(lines, mark), sum(mark in line for line in lines)))
    if _score(lines, SPACE) < _score(lines, best):
        return best
    data = [line for line in lines if _score([line], SPACE)]
    return SPACE if _spaces_separate(data, best, lines[0] if lines else "") else best


def find_decimal(rows: list[list[str]], separator: str) -> str:
    """The decimal mark of a table's rows."""
    numbers = [cell for row in rows for cell in row[:_LONG] if kind(cell) is Kind.NUMBER]
    if needed := cells.decimal_mark(numbers):
        return needed
    for mark, other in (",.", ".,"):
        if (mark == "," or separator in ";\t") and any(_has_thousands(column, mark) for column in zip_longest(*rows)):
            return other
    doubtful = next((cell for cell in numbers if "," in cell and cells.number(cell, ".") is not None), None)
    if doubtful and separator != ";":
        raise ValueError(
            f"The comma in {doubtful.strip()!r} may mark decimals or thousands. "
            "Pass --decimal , for the first, or --decimal . for the second."
        )
    return "," if doubtful else "."


def _has_thousands(column: Iterable[str | None], mark: str) -> bool:
    """Whether ``1,012`` stands among numbers such as ``987``, and so is no fraction."""
    typed = {cell.strip().lstrip("-") for cell in column if kind(cell) is Kind.NUMBER and cell}
    grouped = {cell for cell in typed if re.fullmatch(rf"[1-9]\d?\d?[{mark}]\d{{3}}", cell)}
    small = [cell for cell in typed - grouped if re.fullmatch(r"\d{1,3}", cell)]
    lowest = min((int(cell[:-4]) for cell in grouped), default=1000)
    return len(grouped) + len(small) == len(typed) and lowest < 10 and sum(len(cell) == 3 for cell in small) > 2


def _score(lines: list[str], separator: str) -> int:
    found = (cell for line in lines for cell in split_line(line, separator))
    values = "".join(cell for cell in found if kind(cell, units=True) in VALUES)
    return sum(map(values.count, "0123456789"))


def _spaces_separate(data: list[str], rival: str, first: str) -> bool:
    """Whether spaces, which also stand inside labels and dates, explain the lines better than the rival does."""
    rows = [split_line(line, SPACE) for line in data]
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return False
    if 2 * sum(rival in line for line in data) <= len(data) or not _score(data, rival):
        return any(kind(cell) is Kind.NUMBER for row in rows for cell in row)
    if rival == "\t":
        return Kind.TEXT not in map(kind, rows[-1]) and _score(data[-1:], SPACE) > _score(data[-1:], rival)
    names = split_line(first, rival)
    if len(names) == len(split_line(data[-1], rival)) and all(kind(name) is Kind.TEXT for name in names):
        return False
    return 2 * sum(any(rival in cell and kind(cell) is not Kind.NUMBER for cell in row) for row in rows) < len(rows)


def _comma_or_none(above: list[str], data: list[str]) -> str:
    """Settle whether lines such as ``12,5`` are two whole numbers, or one with a decimal comma."""
    if above:
        return "," if len(split_line(above[-1], ",")) == 2 else ";"
    if cells.is_series([int(line.partition(",")[0]) for line in data]):
        return ","
    if any(re.fullmatch(r"[^,]*|-0,.*|.*,0\d.*|.*[eE].*", line) for line in data):
        return ";"
    raise ValueError(
        f"{data[0]!r} may be two whole numbers, or one with a decimal comma. "
        "Pass --separator , for the first, or --decimal , for the second."
    )
