"""The file that a document was read from, kept so that writing can copy it and replace only what has changed."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from shrinkwave.io import scratch
from shrinkwave.io.documents import Document, Table, grids
from shrinkwave.io.output import check_apart

if TYPE_CHECKING:
    import pandas as pd

_HELD = 1 << 28  # bytes up to which a file is held in memory; a larger one is read again when it is needed
_LISTED = 12  # things that a note spells out
CUT_SHORT = "It is cut short: it ends before its data do. Copy or export it again."


@dataclass(frozen=True)
class Source:
    """A file, and enough of what was read from it to tell later what has changed."""

    path: Path
    suffix: str
    modified: int
    held: bytes | None
    layout: Any
    values: Any

    @classmethod
    def of(cls, document: Document, path: Path, suffix: str) -> Self:
        """Remember the file that has just given this document."""
        small = path.is_file() and (path.stat().st_size <= _HELD or scratch.holds(path))
        values = document.frame.copy(deep=False) if isinstance(document, Table) else _fingerprint(document)
        held = path.read_bytes() if small else None
        return cls(path.resolve(), suffix, path.stat().st_mtime_ns, held, _layout(document), values)

    @property
    def content(self) -> bytes:
        """The file's bytes."""
        return self.held or self._on_disk().read_bytes()

    def copy(self, path: Path, **options: Any) -> None:
        """Copy the file, or the store with the options of `shutil.copytree`."""
        if self.held:
            path.write_bytes(self.held)
        elif self.path.is_dir():
            check_apart(self.path, path)
            shutil.copytree(self.path, path, copy_function=shutil.copyfile, **options)
        else:
            shutil.copyfile(self._on_disk(), path)

    def has_layout_of(self, document: Document) -> bool:
        """Whether each of the document's values has its place in the file."""
        return bool(_layout(document) == self.layout)

    def is_unchanged(self, document: Document) -> bool:
        """Whether the document is still what the file holds."""
        if not self.has_layout_of(document):
            return False
        return not self.changes(document) if isinstance(document, Table) else _fingerprint(document) == self.values

    def changes(self, table: Table) -> dict[str, "pd.Series"]:
        """The columns that are not as they were read."""
        frame = table.frame.reset_index(drop=True)
        return {name: column for name, column in frame.items() if not column.equals(self.values.get(name))}

    def _on_disk(self) -> Path:
        if self.path.stat().st_mtime_ns != self.modified:
            raise ValueError(f"{self.path.name} has changed since it was read. Read it again.")
        return self.path


def dropped(things: Sequence[str]) -> list[str]:
    """The note on what the input has and the output has not."""
    more = f" and {len(things) - _LISTED:,} more" * (len(things) > _LISTED)
    return [f"Not kept in the output: {', '.join(things[:_LISTED])}{more}."] * bool(things)


def _layout(document: Document) -> Any:
    if isinstance(document, Table):
        return len(document.frame), list(document.frame)
    return {name: grid.values.shape for name, grid in grids(document).items()}


def _fingerprint(document: Document) -> Any:
    """An array can be changed in place, and a digest shows that without the memory of a copy."""
    return [
        (_digest(grid.values), np.dtype(grid.dtype or grid.values.dtype), grid.rate)
        for grid in grids(document).values()
    ]


def _digest(values: Any) -> Any:
    """A dask array's name is one already."""
    return getattr(values, "name", None) or hashlib.sha256(np.ravel(values, "K").view(np.uint8).data).digest()
