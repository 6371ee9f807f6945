"""Well logs in the Log ASCII Standard. lasio would respell every cell, so new numbers go into a copy of the text."""

import io
import re
from pathlib import Path

import lasio
import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Table
from shrinkwave.io.formats.delimited_patch import fixed_width
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.tables.names import unique, with_unit

_DATA = re.compile(r"^[ \t]*~(?:A|Log_Data).*\n", re.MULTILINE | re.IGNORECASE)
_OTHER = re.compile(r"^[ \t]*~O.*\n(?:(?![ \t]*~).*\n)*", re.MULTILINE | re.IGNORECASE)
_CELL = re.compile(
    r"""^[ \t]*#.*|( *)("[^"\n]*"|[-+]?[\d.]+(?:[eE][-+]?\d+)?(?=-[\d.]*\.)|[^\s,\x1a]+)""", re.MULTILINE
)


def read(path: Path, options: ReadOptions) -> Table:
    content = path.read_bytes()
    if content.startswith(b"LASF"):
        raise ValueError("It is a cloud of lidar points, and no well log.")
    options.admit([len(content) // 8])
    text = content.decode(options.encodings[0], "replace").removeprefix("\ufeff")
    log = lasio.read(io.StringIO(text, newline=None), mnemonic_case="preserve")
    if not log.curves or not len(log.index):
        raise ValueError("It holds no curves. If it is a plain table, pass --format txt.")
    stop, step = (log.well[name].value if name in log.well else None for name in ("STOP", "STEP"))
    if isinstance(stop, float) and step and not content[-1:].isspace() and (stop - log.index[-1]) / step > 1:
        raise ValueError(CUT_SHORT)
    names = unique(with_unit(curve.mnemonic, curve.unit) for curve in log.curves)
    frame = pd.DataFrame(dict(zip(names, (curve.data for curve in log.curves), strict=True)))
    null = log.well["NULL"].value if "NULL" in log.well else None
    return Table(frame, metadata={"null": null, "extras": ["the header's sections"]})


def write(document: Document, path: Path) -> None:
    log = lasio.LASFile()
    for label, column in to_table(document).frame.items():
        if column.dtype.kind not in "iufb":
            raise ValueError(f"The column {label!r} is not numbers, and a well log holds no other. Write .csv.")
        name, _, unit = str(label).removesuffix("]").partition(" [")
        log.append_curve(
            re.sub(r"[\s.:~#]", "_", name), column.to_numpy(float, na_value=np.nan), re.sub(r"[\s:]", "", unit)
        )
    log.other = document.metadata.get("history", "")
    with path.open("w", encoding="utf-8") as file:
        log.write(file, version=2.0, fmt="%s")


def patch(table: Table, source: Source, path: Path) -> None:
    text = source.content.decode("latin-1")
    section = _DATA.search(text)
    cells = [cell for cell in _CELL.finditer(text, section.end() if section else len(text)) if cell[2]]
    if not section or len(cells) != table.frame.size:
        raise ValueError("Its cells cannot be told apart for certain. Write .csv, or pass --format txt.")
    edits: list[tuple[int, int, str]] = []
    for name, column in source.changes(table).items():
        new, former = column.to_numpy(float), source.values[name].to_numpy(float)
        changed = np.flatnonzero((new != former) & ~np.isnan(new))
        own = [cells[place] for place in changed * table.frame.shape[1] + table.frame.columns.get_loc(name)]
        spelled = _spelled(former[changed], new[changed], own, table.metadata["null"]) if own else []
        edits += [(cell.start(), cell.end(), number) for cell, number in zip(own, spelled, strict=True)]
    if (line := table.metadata.get("history")) and (other := _OTHER.search(text, 0, section.start())):
        edits.append((other.end(), other.end(), line + ("\r\n" if "\r\n" in section[0] else "\n")))
    pieces, done = [], 0
    for start, stop, new_text in sorted(edits):
        pieces += [text[done:start], new_text]
        done = stop
    path.write_bytes("".join([*pieces, text[done:]]).encode("latin-1"))


def _spelled(old: Array, new: Array, cells: list[re.Match[str]], null: float | None) -> list[str]:
    """Numbers in their cells' width if that has room, and otherwise in full. None of them is the null."""
    gaps, lengths = np.array([(len(cell[1]), len(cell[2])) for cell in cells]).T
    numbers = fixed_width(old, new, gaps, lengths, [cells[0][2]]) or map(repr, new.tolist())
    valid = (repr(float(np.nextafter(null, 1))) if float(number) == null else number for number in numbers)
    return [f" {number.strip()}".rjust(len(cell[0])) for number, cell in zip(valid, cells, strict=True)]
