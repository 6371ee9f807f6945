"""Reading and writing by a file's extension."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from shrinkwave._extras import naming_extras
from shrinkwave.io import formats, packing
from shrinkwave.io.convert import to_table
from shrinkwave.io.documents import Document, Grid, Table
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.output import is_store, replacing
from shrinkwave.io.source import Source, dropped


def read(path: str | os.PathLike[str], *, format: str | None = None, **options: Any) -> Document:
    """Read a table, an array, an image or a sound.

    Parameters
    ----------
    path
        The file. One whose extension is unknown is read as delimited text. It may be packed as .gz, .bz2 or .xz.
    format
        An extension, such as ``"png"``, to go by in place of the file's own.
    encoding : str, optional
        That of text which is not Unicode or Windows-1252, such as ``"cp1251"``.
    separator, decimal : str, optional
        The characters between cells (or ``"tab"`` or ``"space"``) and before a fraction, in delimited text.
    skip_rows : int, optional
        Lines to pass over before looking for the table.
    header : bool, optional
        Whether the table's first row holds names, where that cannot be told from it.
    na : sequence of str, optional
        Further spellings of a missing value, such as ``"-1"``.
    select : str, optional
        The sheet, variable, HDU, series or array, in a file that holds several.
    max_values : int, optional
        A file that declares more values than this is refused. The default is 500 million.

    Returns
    -------
    Table or Grid
    """
    path = Path(path)
    settings = ReadOptions(**{name: value for name, value in options.items() if value is not None})
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if path.is_file() and not path.stat().st_size:
        raise ValueError("The file is empty.")
    if format and not formats.find(format):
        raise ValueError(f"--format {format!r} is none of: {formats.listed()}")
    suffix = format or packing.inner(path).suffix
    name = formats.find(suffix) or ("zarr" if is_store(path) else "delimited")
    problem = f"It is cut short or damaged, or is no {suffix or 'text'} file and needs --format"
    with _explained(name, problem), packing.unpacked(path, settings, text=name == "delimited") as plain:
        module = formats.load(name)
        document: Document = module.read(plain, settings)
        if hasattr(module, "patch"):
            document = replace(document, metadata=document.metadata | {"source": Source.of(document, plain, suffix)})
    return replace(document, metadata=document.metadata | {"format": name})


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a file as a `Table`. It takes the options of `read`, and an array's columns are numbered."""
    return to_table(read(path, **options))


def write(
    document: Document, path: str | os.PathLike[str], *, force: bool = False, dtype: Any = None, rate: int | None = None
) -> tuple[str, ...]:
    """Write a table or a grid in the format of the path's extension. A failure leaves no partial file.

    Parameters
    ----------
    document
        What `read` gave, the `document` of what `denoise` gave, or a `Table` or `Grid` of your own.
    path
        The file. Units, bit depth, sample rate and metadata are kept where its format can hold them.
    force
        Whether an existing file may be replaced.
    dtype
        The type to store an array in, rounded and clipped. By default pictures and sound keep their depth.
    rate
        Samples per second, to write an array as sound.

    Returns
    -------
    Sentences on whatever the input had that the output could not keep.
    """
    name = output_format(Path(path), document)
    if isinstance(document, Grid):
        document = replace(document, dtype=dtype or document.dtype, rate=rate or document.rate)
    with replacing(path, force) as draft, _explained(name, f"{path} could not be written"):
        with packing.packing(draft) as plain:
            notes = _draft(name, document, plain)
            _check(name, plain, Path(path))
        return tuple(notes or ())


def _draft(name: str, document: Document, path: Path) -> Sequence[str] | None:
    """Copy or patch the file that the document came from, if it has this format. Otherwise write a new one."""
    module, source = formats.load(name), document.metadata.get("source")
    same = document.metadata.get("format") == name
    if same and source:
        if source.is_unchanged(document) and formats.is_alike(source.suffix, path.suffix):
            source.copy(path)
            return None
        if source.has_layout_of(document) or name in formats.RESIZABLE:
            notes: Sequence[str] | None = module.patch(document, source, path)
            return notes
    lost = list(document.metadata.get("extras", ()))
    if isinstance(document, Table) and name not in ("delimited", "excel", "parquet"):
        lost += [f"the line {line!r}" for line in document.preamble]
    if isinstance(document, Grid) and document.codes:
        lost.append(f"the statement that {document.codes[0]:g} marks a missing sample")
    return [*(module.write(document, path) or ()), *dropped(lost)]


def _check(name: str, draft: Path, path: Path) -> None:
    """Confirm that the draft is whole and readable, before it takes the place of what may be the only copy."""
    module = formats.load(name)
    try:
        if hasattr(module, "check"):
            module.check(draft)
        elif name != "delimited":  # any text is readable, and `replacing` confirms that none of it was left unwritten
            module.read(draft, ReadOptions(max_values=sys.maxsize))
    except Exception as error:
        raise ValueError(f"{path} is not written, for its draft could not be read back: {error}") from error


def output_format(path: Path, document: Document) -> str:
    """The format that `write` would use. Text may keep whatever extension it came with."""
    if name := formats.of(path):
        return name
    if packing.inner(path).suffix.lower() == document.metadata.get("text_suffix"):
        return "delimited"
    raise ValueError(
        f"The extension of {path.name!r} names no format that can be written. Use one of: {formats.listed()}"
    )


@contextmanager
def _explained(format: str, problem: str) -> Iterator[None]:
    """Each library has errors of its own. Raise them as a ValueError that says what went wrong."""
    with naming_extras(format):
        try:
            yield
        except Exception as error:
            if isinstance(error, ImportError | MemoryError) or getattr(error, "filename", None) or _is_ours(error):
                raise
            raise ValueError(f"{problem}: {error}") from error


def _is_ours(error: Exception) -> bool:
    """Whether this package raised the error, which then says what to do."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    module = trace.tb_frame.f_globals["__name__"] if trace else ""
    return type(error) is ValueError and module.startswith("shrinkwave.")
