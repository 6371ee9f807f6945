"""Well logs in the Log ASCII Standard. lasio would respell every cell, so new numbers go into a copy of the text."""

import io
import re
from pathlib import Path

import lasio
import numpy as np
import pandas as pd

from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT, Source
from shrinkwave.io.tables.names import unique, with_unit

_DATA = re.compile(r"^[ \t]*~(?:A|Log_Data).*\n", re.MULTILINE | re.IGNORECASE)
_OTHER = re.compile(r"^[ \t]*~O.*\n(?:(?![ \t]*~).*\n)*", re.MULTILINE | re.IGNORECASE)
_CELL = re.compile(
    r"""^[ \t]*#.*|( *)("[^"\n]*"|[-+]?[\d.]+(?:[eE][-+]?\d+)?(?=-[\d.]*\.)|[^\s,\x1a]+)""", re.MULTILINE
)
_RESOLUTION = 1e-2  # of the typical change to a curve, so that rounding adds nothing to what noise is left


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
        change = np.nanmedian(np.abs(new - former)[changed]) if np.isfinite(former[changed]).any() else 0
        needed = int(np.ceil(-np.log10(_RESOLUTION * change))) if change else 6
        for row in changed:
            cell = cells[row * table.frame.shape[1] + table.frame.columns.get_loc(name)]
            edits.append((cell.start(), cell.end(), _spelled(new[row], cell, needed, table.metadata["null"])))
    if (line := table.metadata.get("history")) and (other := _OTHER.search(text, 0, section.start())):
        edits.append((other.end(), other.end(), line + ("\r\n" if "\r\n" in section[0] else "\n")))
    pieces, done = [], 0
    for start, stop, new_text in sorted(edits):
        pieces += [text[done:start], new_text]
        done = stop
    path.write_bytes("".join([*pieces, text[done:]]).encode("latin-1"))


def _spelled(value: float, cell: re.Match[str], needed: int, null: float | None) -> str:
    """A number in a cell's width, with the decimals that it had or that are needed, which is never the null."""
    decimals = max(needed, len(cell[2].partition(".")[2]))
    spelled = f"{value:.6E}" if "E" in cell[2].upper() else f"{value:.{decimals}f}"
    spelled = repr(float(np.nextafter(value, 0))) if float(spelled) == null else spelled
    return (" " * bool(cell[1] or cell[2].startswith("-")) + spelled).rjust(len(cell[0]))
