"""Spectra in JCAMP-DX, plain or compressed."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from nmrglue.fileio import jcampdx

from shrinkwave.io.documents import Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import CUT_SHORT
from shrinkwave.io.tables.names import unique

_REPEAT = re.compile(rb"(?<=[\d@A-Za-r%])[S-Zs](\d{3,18})")  # a count of a thousand or more copies of a value
_VALUE_COST = 8  # each is a Python object while it is read


def read(path: Path, options: ReadOptions) -> Grid:
    content = path.read_bytes()
    rows = (line for line in content.splitlines() if re.match(rb"\s*[-+.\d][-+.\d\s@%A-Za-s]*$", line))
    repeats = ([10 ** len(count)] for line in rows for count in _REPEAT.findall(line))
    options.admit([len(content) // 8], *repeats, cost=_VALUE_COST)
    if content.count(b"##END") < content.count(b"##TITLE") or b"##END" not in content:
        raise ValueError(CUT_SHORT)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about empty labels
        blocks = [block for kind in jcampdx._readrawdic(str(path)).values() for block in kind]  # `read` takes only NMR
        spectra = [block for block in blocks if {"XYDATA", "XYPOINTS", "DATATABLE"} & set(block)]
        if not spectra:
            raise ValueError("It holds no spectrum. A table of peaks has no noise to remove.")
        titles = unique(block.get("TITLE", [""])[0] for block in spectra)
        if len(spectra) > 1 and not options.select:
            raise ValueError(f"It holds {len(spectra)} spectra: {', '.join(titles)}. Choose one with --select.")
        x, y = _points(block := spectra[titles.index(options.pick(titles, "spectrum")) if options.select else 0])
    unit, name = (_label(block, axis, "UNITS") or axis.lower() for axis in "XY")
    return Grid(y, x=x, x_label=unit, names=(name,), metadata={"name": name, "extras": ["the header's labels"]})


def _points(block: dict[str, list[str]]) -> tuple[Any, Any]:
    form, _, numbers = block.get("XYPOINTS", block.get("XYDATA", [""]))[0].partition("\n")
    if "XY..XY" in form:
        x, y = np.array(re.findall(r"[^\s,;]+", numbers.replace("?", "nan")), float).reshape(-1, 2).T
        return x * float(_label(block, "X", "FACTOR") or 1), y * float(_label(block, "Y", "FACTOR") or 1)
    tables = block.get("DATATABLE", [])
    if len(tables) > 2 or not all(
        re.match(r"\(X\+\+\(" + part, table) for part, table in zip("RI", tables, strict=False)
    ):
        raise ValueError("It holds a series of spectra, or one of several dimensions. Export them one by one.")
    y = jcampdx.getdataarray(block)
    y = y[0] + 1j * y[1] if isinstance(y, list) else y
    count = _label(block, "X", "VARDIM") or block.get("NPOINTS", ["0"])[0]
    if y is None or len(y) != int(float(count)):
        raise ValueError(f"It declares {count} points, and {0 if y is None else len(y)} can be read.")
    first, last = (float(_label(block, "X", end) or block[f"{end}X"][0]) for end in ("FIRST", "LAST"))
    return np.linspace(first, last, len(y)), y


def _label(block: dict[str, list[str]], axis: str, name: str) -> str:
    """What the header says of X or Y. With NTUPLES it lists the values of all variables under one label."""
    listed = block.get(name, [""])[0].split(",")
    return block.get(axis + name, [listed[min("XY".index(axis), len(listed) - 1)]])[0].strip()
