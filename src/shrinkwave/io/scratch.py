"""Temporary folders, which a program that has to stop at once can still remove."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_unfinished: set[Path] = set()


@contextmanager
def folder(inside: Path | None = None) -> Iterator[Path]:
    """A new folder, which is removed after the block."""
    path = Path(tempfile.mkdtemp(prefix=".shrinkwave-", dir=inside))
    _unfinished.add(path)
    try:
        yield path
        _unfinished.discard(path)
    finally:
        _remove(path)


def holds(path: Path) -> bool:
    """Whether the file is in one of these folders, and so will soon be gone."""
    return path.parent in _unfinished


def remove_unfinished() -> None:
    """Remove the folders whose blocks did not succeed, and whatever a late thread has put back."""
    for path in list(_unfinished):
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path = path.rename(path.with_name(path.name + "~"))  # out of the way of threads that are still writing
    shutil.rmtree(path, ignore_errors=True)
