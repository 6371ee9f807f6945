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

_READ_BY_PILLOW = (".psd", ".ras", ".dcx", ".xpm", ".xbm", ".cur", ".pcd")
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
    "hdf5": (".h5", ".hdf5", ".hdf", ".he5", ".nxs"),
    "netcdf": (".nc", ".nc4", ".cdf"),
    "nifti": (".nii",),
    "edf": (".edf", ".bdf"),
    "las": (".las",),
    "pillow": (
        *(".bmp", ".dib", ".gif", ".webp", ".avif", ".jp2", ".j2k", ".jpx", ".pgm", ".ppm", ".pnm", ".pbm", ".tga"),
        *(".pcx", ".sgi", ".rgb", ".qoi", ".dds", ".ico", ".im", *_READ_BY_PILLOW),
    ),
    "dicom": (".dcm", ".dicom", ".ima"),
    "abf": (".abf",),
    "jcamp": (".jdx", ".dx", ".jcamp", ".jcm"),
}
# What is only read, by its format or its extension, and the extension that its result gets.
_READ_ONLY = {"dicom": ".tif", "abf": ".csv", "jcamp": ".csv"} | dict.fromkeys(_READ_BY_PILLOW, ".png")
PICTURES = ("png", "jpeg", "tiff", "pillow")
_TABLES = ("delimited", "excel", "parquet", "las")
TIMED = (*_TABLES, "wav", "flac", "edf")  # they keep a signal's rate
PLACED = (*_TABLES, "npz", "matlab", "hdf5", "netcdf")  # they keep its positions
RESIZABLE = ("npz", "matlab", "png", "jpeg", "wav", "flac")  # their `patch` also takes values of another shape
UNKNOWN = "It is not text, but a binary file of an unknown format. --format takes {}"
_FAMILIES = ("excel", "edf", "pillow")  # their extensions name different kinds of file


def find(suffix: str) -> str | None:
    """The name of the format with this extension, in any case and with or without its dot."""
    suffix = "." + suffix.lower().removeprefix(".")
    return next((name for name, suffixes in SUFFIXES.items() if suffix in suffixes), None)


def of(path: Path) -> str | None:
    """The name of a file's format, whether or not it is packed."""
    return find(inner(path).suffix)


def substitute(suffix: str) -> str | None:
    """The extension to write in place of one whose format is only read."""
    return _READ_ONLY.get(find(suffix) or "") or _READ_ONLY.get(suffix.lower())


def is_dicom(path: Path) -> bool:
    """Scanners name their files by numbers, so DICOM is also known by its signature. A folder of it is a series."""
    if path.is_dir():
        return 2 * len(dicom_files(path)) > sum(not file.name.startswith(".") for file in path.iterdir())
    if of(path) or not path.is_file():
        return of(path) == "dicom"
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def dicom_files(folder: Path) -> list[Path]:
    """The DICOM files in a folder."""
    return sorted(
        file for file in folder.iterdir() if file.is_file() and not file.name.startswith(".") and is_dicom(file)
    )


def is_alike(suffix: str, other: str) -> bool:
    """Whether a file with one extension may as well have the other."""
    return find(suffix) not in _FAMILIES or suffix.lower().lstrip(".") == other.lower().lstrip(".")


def load(name: str) -> ModuleType:
    """A format's module. Its library is imported only now."""
    return import_module(f"{__name__}.{name}")


def listed(written: bool = False) -> str:
    """One extension of each format, or of each that can be written."""
    return " ".join(first for first, *_ in SUFFIXES.values() if not (written and substitute(first)))
