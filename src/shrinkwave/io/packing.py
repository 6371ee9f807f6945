"""A file of any format may be packed, as ``scan.csv.gz`` is, and some formats are zip archives."""

import bz2
import gzip
import lzma
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from shrinkwave.io import scratch
from shrinkwave.io.options import ReadOptions

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 1 << 22  # bytes unpacked between looks at the limit


def inner(path: Path) -> Path:
    """``scan.csv``, for ``scan.csv.gz`` and for itself."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


@contextmanager
def unpacked(path: Path, options: ReadOptions) -> Iterator[Path]:
    """The file itself, or a temporary one with what is packed in it."""
    if inner(path) == path:
        yield path
        return
    with scratch.folder() as folder:
        copy = folder / inner(path).name
        with _OPENERS[path.suffix.lower()](path, "rb") as source, copy.open("wb") as file:
            while block := source.read(_BLOCK):
                options.admit_packed(file.tell() + file.write(block), path.stat().st_size)
        yield copy


@contextmanager
def packing(draft: Path) -> Iterator[Path]:
    """The draft itself, or a path beside it whose file is then packed into it."""
    yield inner(draft)
    if inner(draft) != draft:
        with inner(draft).open("rb") as source, _OPENERS[draft.suffix.lower()](draft, "wb") as file:
            shutil.copyfileobj(source, file)


def patch_archive(source: bytes, path: Path, members: Mapping[str, bytes | None]) -> None:
    """Copy a zip archive, with these members replaced, added or, for None, left out."""
    with zipfile.ZipFile(BytesIO(source)) as former, zipfile.ZipFile(path, "w") as archive:
        archive.comment = former.comment
        known = {member.filename: member for member in former.infolist()}
        for name in known | dict(members):
            if (content := members[name] if name in members else former.read(name)) is not None:
                archive.writestr(known.get(name, name), content)


def check_archive(path: Path) -> None:
    """Raise unless every member of a zip archive is whole."""
    with zipfile.ZipFile(path) as archive:
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
