"""The file formats. Each is one module here, with these functions.

- `read(path, options)` gives a document. Its ``metadata["extras"]`` names what only the input's format would keep.
- `write(document, path)` makes a new file.
- `patch(document, source, path)` copies the file that was read, and replaces only the values that have changed.
- `check(path)` raises unless a draft is whole. Without one, the draft is read.

`write` and `patch` may return sentences on what they could not keep.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from shrinkwave.io.packing import inner

SUFFIXES = {
    "delimited": (".csv", ".tsv", ".txt", ".dat", ".tab", ".xy", ".asc"),
    "excel": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "npy": (".npy",),
    "npz": (".npz",),
    "matlab": (".mat",),
    "zarr": (".zarr",),
    "png": (".png",),
    "jpeg": (".jpg", ".jpeg"),
    "tiff": (".tif", ".tiff"),
    "fits": (".fits", ".fit", ".fts"),
    "wav": (".wav",),
    "flac": (".flac",),
}
RESIZABLE = ("npz", "matlab", "png", "jpeg", "wav", "flac")  # their `patch` also takes values of another shape
_FAMILIES = ("excel",)  # their extensions name different kinds of file


def find(suffix: str) -> str | None:
    """The name of the format with this extension, in any case and with or without its dot."""
    suffix = "." + suffix.lower().removeprefix(".")
    return next((name for name, suffixes in SUFFIXES.items() if suffix in suffixes), None)


def of(path: Path) -> str | None:
    """The name of a file's format, whether or not it is packed."""
    return find(inner(path).suffix)


def is_alike(suffix: str, other: str) -> bool:
    """Whether a file with one extension may as well have the other."""
    return find(suffix) not in _FAMILIES or suffix.lower().lstrip(".") == other.lower().lstrip(".")


def load(name: str) -> ModuleType:
    """A format's module. Its library is imported only now."""
    return import_module(f"{__name__}.{name}")


def listed() -> str:
    """One extension of each format."""
    return " ".join(suffixes[0] for suffixes in SUFFIXES.values())
