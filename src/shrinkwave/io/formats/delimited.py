"""Delimited text, under any extension."""

import json
import mmap
import re
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import cast

import pandas as pd
from bs4.dammit import EncodingDetector, UnicodeDammit

from shrinkwave.io import formats
from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Table
from shrinkwave.io.formats import delimited_patch
from shrinkwave.io.formats.delimited_wrapped import unwrap
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.source import dropped
from shrinkwave.io.tables import dialect
from shrinkwave.io.tables.assemble import assemble
from shrinkwave.io.tables.layout import COMMENT, Body
from shrinkwave.io.tables.parsing import Parser
from shrinkwave.io.tables.start import bottom, count_above, top

_PLAIN = {".csv": ",", ".tsv": "\t"}
_OPENED = (".csv", ".tsv", ".txt")  # spreadsheets open these, so a formula in one was a formula already
_SIGNATURE = 1000  # characters among which a binary file shows control codes
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]|(?<!\0)\0(?!\0)")
_BLOCK = 1 << 22  # bytes in which cells are counted at a time
# What a spreadsheet would run: anything after = or @, and after a sign anything but a number or a number and words.
_FORMULA = re.compile(r"^(?=[\t\r\n]|\s*(?:[=@＝＠]|[-+＋－](?![-+]*\Z|[\d.,]+(?:[eE][-+]?\d+)?[ %°\w]*\Z)))")


def read(path: Path, options: ReadOptions) -> Table:
    _admit(path, options)
    whole, encoding = _decode(path, options)
    view = _searchable(whole)
    skipped = next(re.finditer(rf"\ufeff?(?:.*\n?){{{options.skip_rows}}}+", view)).end()
    text = view[skipped:]

    probed = dialect.probe(text)
    separator = options.mark or dialect.find_separator(probed, options.decimal)
    sample = [dialect.split_line(line, separator) for line in probed]
    body = Body.of(sample)
    sample = [row for row in sample if body.is_full(row)]
    decimal = options.decimal or dialect.find_decimal(sample, separator)
    header, start = top(text, separator, body, options)
    footer, stop = bottom(text, start, separator, body)
    start, stop = skipped + start, skipped + stop

    parser = Parser.of(view[start : min(stop, start + _SIGNATURE)], separator, decimal, sample, header, options)
    cells = parser.parse(view, start, stop)
    aligned = separator == dialect.SPACE
    if aligned and cells.iloc[:, -1].hasnans and (tabbed := dialect.realign(view[start:stop])):
        view, stop, parser = view[:start] + tabbed + view[stop:], start + len(tabbed), replace(parser, separator="\t")
        cells = parser.parse(view, start, stop)
    table = assemble(cells, header, footer, body, decimal, options, partial(count_above, view, start))
    table, rows, columns = unwrap(table)
    frame = table.frame.copy(deep=False)
    source = delimited_patch.Source(whole, encoding, view, (start, stop), parser, aligned, frame, rows, columns)
    metadata = {"text_suffix": path.suffix.lower(), "dialect": (separator, decimal), "text": source}
    return replace(table, metadata=metadata)


def write(document: Document, path: Path) -> list[str]:
    """A table from a text file goes back into its cells, unless the file becomes a .csv or .tsv and was none."""
    table, suffix = to_table(document), path.suffix.lower()
    source = table.metadata.get("text")
    converted = suffix in _PLAIN and suffix != table.metadata.get("text_suffix")
    if source and not converted and (changes := delimited_patch.find_changes(source, table.frame)):
        delimited_patch.write(source, changes, path)
        return []
    _write_afresh(table, path)
    if suffix in _PLAIN:
        return dropped([f"the line {line!r}" for line in table.preamble])
    return ["The lines around the table have become comments above it."] * bool(table.preamble)


def _write_afresh(table: Table, path: Path) -> None:
    """A .csv or .tsv file is a plain table. Any other keeps the input's dialect, and its preamble as comments."""
    plain = _PLAIN.get(path.suffix.lower())
    separator, decimal = (plain, ".") if plain else table.metadata.get("dialect", ("\t", "."))
    with path.open("w", encoding="utf-8", newline="") as file:
        if not plain:
            file.writelines(f"# {COMMENT.sub('', line, count=1).strip()}\n" for line in table.preamble)
        blank = "NaN" if separator == dialect.SPACE else ""
        frame = table.as_typed() if table.metadata.get("text_suffix") in _OPENED else _defuse(table.as_typed())
        frame.to_csv(file, sep=separator, decimal=decimal, na_rep=blank, index=False, lineterminator="\n")


def _admit(path: Path, options: ReadOptions) -> None:
    """Count the values of a file that may be past the limit, without holding it in memory."""
    if path.stat().st_size > max(options.max_values, _BLOCK):
        with path.open("rb") as file:
            blocks = iter(partial(file.read, _BLOCK), b"")
            for count in accumulate(len(block) - len(block.translate(None, b"\n\t,;|")) for block in blocks):
                options.admit([count], what="or more cells")


def _decode(path: Path, options: ReadOptions) -> tuple[str, str]:
    """The file's characters, with its byte-order mark, and their encoding."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        encodings = [options.encoding or json.detect_encoding(content[:4]), *options.encodings]
        decoded = UnicodeDammit(cast(bytes, content), user_encodings=encodings)
        marked = EncodingDetector.strip_byte_order_mark(content[:4])[1] is not None
    return "\ufeff" * marked + (decoded.unicode_markup or ""), decoded.original_encoding or "utf-8"


def _searchable(text: str) -> str:
    """The text with every line ending in a line feed."""
    if len(_CONTROL.findall(text, 0, _SIGNATURE)) > 2:
        raise ValueError(formats.UNKNOWN.format(formats.listed()))
    if "\0" in text:  # a logger that loses power leaves runs of them
        text = text.replace("\0", "")
    if any(re.search(r"\r[^\n]", line + "\n") for line in dialect.probe(text)):
        text = re.sub(r"\r+\n|\r", "\n", text)
    return text


def _defuse(frame: pd.DataFrame) -> pd.DataFrame:
    """Text must not become a formula when a spreadsheet opens the file."""

    def defuse(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    frame = frame.rename(columns=defuse)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            frame.isetitem(index, pd.Series([*map(defuse, frame.iloc[:, index].tolist())], frame.index, object))
    return frame
