"""Reading and writing by a file's extension."""

import codecs
import errno
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from shrinkwave._extras import naming_extras
from shrinkwave.io import formats, frames, packing
from shrinkwave.io.convert import to_grid, to_table
from shrinkwave.io.documents import Bundle, Document, Grid, Table, grids
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.output import is_store, replacing
from shrinkwave.io.source import Source, dropped

_PROBE = 4096  # bytes
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")  # a twelfth of random bytes


def read(path: str | os.PathLike[str], *, format: str | None = None, stack: bool = False, **options: Any) -> Document:
    """Read a table, an array, an image or a sound.

    Parameters
    ----------
    path
        The file. One whose extension is unknown is read as delimited text. It may be packed as .gz, .bz2 or .xz.
    format
        An extension, such as ``"png"``, to go by in place of the file's own.
    stack
        Whether the path is a folder of pictures, to be read as one film. A folder of DICOM files is always one series.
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
        The sheet, variable, HDU, series, lead or array, in a file that holds several.
    max_values : int, optional
        A file that declares more values than this is refused. The default is 500 million.

    Returns
    -------
    Table, Grid or Bundle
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
    name = formats.find(suffix) or ("zarr" if is_store(path) else "dicom" if formats.is_dicom(path) else "delimited")
    if stack and name != "dicom":
        return frames.join(path, partial(read, format=format, **options), settings)
    if path.is_dir() and name not in ("zarr", "dicom"):
        raise ValueError("It is a folder. Name a file in it, or pass --stack to read its pictures as one film.")
    problem = f"It is cut short or damaged, or is no {suffix or 'text'} file and needs --format"
    with _explained(name, problem), packing.unpacked(path, settings) as plain:
        if name == "delimited" and not settings.encoding and _is_binary(plain):
            raise ValueError(formats.UNKNOWN.format(formats.listed()))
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
        The file, or a folder for the frames of a stack. Units, bit depth, sample rate and metadata are kept where
        its format can hold them.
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
    if isinstance(document, Bundle):
        document = replace(
            document, grids={key: replace(grid, dtype=dtype or grid.dtype) for key, grid in document.grids.items()}
        )
    elif isinstance(document, Grid):
        document = replace(document, dtype=dtype or document.dtype, rate=rate or document.rate)
    files: dict[Path, Document] = {Path(path): document}
    if output_format(Path(path), document) == "frames":
        files = {Path(path, name): frame for name, frame in frames.split(to_grid(document)).items()}
    with ExitStack() as drafts:  # no frame takes its place until all are written
        notes = [_write(each, file, force, drafts) for file, each in files.items()]
    return tuple(dict.fromkeys(note for each in notes for note in each))


def _write(document: Document, path: Path, force: bool, drafts: ExitStack) -> tuple[str, ...]:
    name, draft = output_format(path, document), drafts.enter_context(replacing(path, force))
    with _explained(name, f"{path} could not be written"), packing.packing(draft) as plain:
        notes = _draft(name, document, plain)
        _check(name, plain, path)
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
    return [*(module.write(document, path) or ()), *dropped(_lost(document, name))]


def _lost(document: Document, format: str) -> list[str]:
    """What a new file of this format will not say of the document."""
    lost = list(document.metadata.get("extras", ()))
    if isinstance(document, Table) and format not in ("delimited", "excel", "parquet"):
        lost += [f"the line {line!r}" for line in document.preamble]
    lost += [f"the {tag}" for tag in document.metadata.get("tags", ()) if format not in formats.PICTURES]
    for grid in grids(document).values():
        lost += [f"that {code:g} marks a missing sample" for code in grid.codes[:1]]
        if grid.rate and format not in formats.TIMED:
            lost.append(f"the rate of {grid.rate:g} Hz")
        if grid.x is not None and format not in formats.PLACED:
            lost.append(f"the positions in {grid.x_label}")
    return list(dict.fromkeys(lost))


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
    if other := formats.substitute(suffix := packing.inner(path).suffix):
        raise ValueError(
            f"{suffix} files are read and not written. Write {other} or another of: {formats.listed(True)}"
        )
    if name := formats.of(path):
        return name
    if "frames" in document.metadata and (path.is_dir() or not suffix):
        return "frames"
    if packing.inner(path).suffix.lower() == document.metadata.get("text_suffix"):
        return "delimited"
    raise ValueError(
        f"The extension of {path.name!r} names no format that can be written. Use one of: {formats.listed(True)}"
    )


def _is_binary(path: Path) -> bool:
    """Whether the start, the middle or the end of a file is thick with control codes. A header may be plain text."""
    with path.open("rb") as file:
        places = (0, path.stat().st_size // 2, max(0, path.stat().st_size - _PROBE))
        probes = [(file.seek(place), file.read(_PROBE))[1] for place in places]
    wide = probes[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return not wide and any(len(_CONTROL.findall(probe)) > 2 + len(probe) // 40 for probe in probes)


@contextmanager
def _explained(format: str, problem: str) -> Iterator[None]:
    """Each library has errors of its own. Raise them as a ValueError that says what went wrong."""
    with naming_extras(format):
        try:
            yield
        except Exception as error:
            of_system = isinstance(error, OSError) and error.filename and error.errno in errno.errorcode
            if isinstance(error, ImportError | MemoryError) or of_system or _is_ours(error):
                raise
            raise ValueError(f"{problem}: {error}") from error


def _is_ours(error: Exception) -> bool:
    """Whether this package raised the error, which then says what to do."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    module = trace.tb_frame.f_globals.get("__name__", "") if trace else ""
    return type(error) is ValueError and module.startswith("shrinkwave.")
