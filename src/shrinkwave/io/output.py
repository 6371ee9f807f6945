"""Writing that either finishes or leaves everything as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shrinkwave.io import scratch


def is_store(path: Path) -> bool:
    """Whether the path is a Zarr store, the one kind of folder that counts as a file."""
    return any((path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))


def check_apart(source: Path, target: Path) -> None:
    """Raise if one path is inside the other: a store would be copied into itself, or replaced by a part of itself."""
    if source.resolve() in target.resolve().parents or target.resolve() in source.resolve().parents:
        raise ValueError(f"Of {source} and {target}, one is inside the other. Choose another output.")


def check_free(path: Path, force: bool) -> None:
    """Raise if writing to `path` would replace something that it should not."""
    if path.is_dir() and not is_store(path):
        raise IsADirectoryError(f"{path} is a folder, and is never replaced. Name a file in it.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise FileExistsError(f"{path} is a device or a pipe, and is never replaced. Use -o - for standard output.")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists. Pass --force to replace it.")


@contextmanager
def replacing(path: str | os.PathLike[str], force: bool = False) -> Iterator[Path]:
    """Give a temporary path, whose file takes the place of `path` if the block succeeds.

    Parameters
    ----------
    path
        Where the file belongs. Missing folders are made, and a link is followed.
    force
        Whether an existing file may be replaced.
    """
    check_free(Path(path), force)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch.folder(target.parent) as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        if draft.is_file():
            _confirm_written(draft, Path(path))
        check_free(Path(path), force)  # another program may have written it meanwhile
        if target.exists():
            shutil.copymode(target, draft)
        _move(draft, target)


def _confirm_written(draft: Path, path: Path) -> None:
    """Some libraries overlook a short write. A full disk or a size limit that caused one refuses one more byte too."""
    try:
        with draft.open("ab", buffering=0) as file:
            size = file.tell()
            file.write(b"\0")
            file.truncate(size)
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _move(draft: Path, target: Path) -> None:
    if not target.is_dir():
        draft.replace(target)
        return
    former = target.replace(draft.with_name(draft.name + ".former"))  # no rename replaces a folder in one step
    try:
        draft.replace(target)
    except BaseException:
        former.replace(target)
        raise
