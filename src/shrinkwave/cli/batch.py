"""Which files a run reads, and where each result goes."""

import os
import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from shrinkwave.io import formats, frames
from shrinkwave.io.output import check_apart, check_free, is_store
from shrinkwave.io.packing import inner

STREAM = Path("-")
_MARK = "_denoised"
_REAL = (".npy", ".tif", ".tiff", ".fits", ".zarr")
_PLOTS = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class Job:
    """One input and its outputs. `STREAM` stands for standard input or output. `frames` go in a folder.

    `model` is for the noise model, and `beside` for an array's intervals and derivative, by their suffixes.
    """

    source: Path
    target: Path
    plot: Path | None
    report: Path | None
    frames: tuple[str, ...] = ()
    model: Path | None = None
    beside: dict[str, Path] = field(default_factory=dict)

    @property
    def written(self) -> list[Path]:
        """The files that the job writes."""
        targets = [self.target / name for name in self.frames] or [self.target]
        return [path for path in (*targets, self.plot, self.report, self.model) if path and path != STREAM]


def plan(
    inputs: list[Path], output: str | None, to: str | None, plot: Path | None, report: Path | None, stack: bool
) -> list[Job]:
    """One job for each input file, and for each file of a known format in an input folder."""
    if to and not formats.find(to):
        raise ValueError(f"--to {to!r} is none of: {formats.listed(written=True)}")
    if plot and plot.suffix.lower() not in _PLOTS:
        raise ValueError(f"--plot {plot} must end in one of: {' '.join(_PLOTS)}")
    if stack and not all(path.is_dir() for path in inputs):
        raise ValueError("--stack takes a folder of pictures. Name the folder, and not its files.")
    whole = {path for path in inputs if stack or not _is_folder(path) or formats.is_dicom(path)}
    found = ([path] if path in whole else _files(path, beside=output is None) for path in inputs)
    sources = list(dict.fromkeys(file for files in found for file in files))
    several = len(inputs) > 1 or not whole
    folder = output is not None and (output.endswith(("/", os.sep)) or _is_folder(Path(output)))
    if several and output is not None and not folder and (output == "-" or formats.of(Path(output))):
        raise ValueError(f"-o {output} is one file, and there are several inputs. Name a folder.")
    jobs = []
    for source in sources:
        source = source.resolve() if source.name in ("", "..") else source
        stem, suffix = _name(source)
        suffix = f".{to.removeprefix('.')}" if to else suffix
        if output is None:
            target = STREAM if source == STREAM or source.is_fifo() else source.with_name(stem + _MARK + suffix)
        elif not suffix and stack and not several:
            target = Path(output)
        elif several or (folder and formats.of(Path(output)) != "zarr"):
            target = Path(output, stem + suffix)
        else:
            target = Path(output)
        views = [view.with_name(f"{target.name}.{view.name}") if view and several else view for view in (plot, report)]
        apart = stack and not suffix and target != STREAM and not formats.of(target)
        jobs.append(
            Job(source, target, views[0], views[1], tuple(file.name for file in frames.find(source)) if apart else ())
        )
    return jobs


def with_further_outputs(jobs: list[Job], model: Path | None, suffixes: list[str]) -> list[Job]:
    """The jobs with a place for the noise model, and for each measure in a format that holds any real number."""

    def extended(job: Job) -> Job:
        stem, suffix = inner(job.target).stem, job.target.suffix.lower()
        suffix = suffix if suffix in _REAL else ".tif" if suffix in (".png", ".jpg", ".jpeg") else ".npz"
        beside = {each: job.target.with_name(f"{stem}_{each}{suffix}") for each in suffixes}
        own = model.with_name(f"{job.target.name}.{model.name}") if model and jobs[1:] else model
        return replace(job, model=own, beside=beside)

    return list(map(extended, jobs))


def _name(source: Path) -> tuple[str, str]:
    """The stem and the extension of an input's result."""
    if source == STREAM:
        return "stdin", ".csv"
    if _is_folder(source):
        return source.name, ".nii.gz" if formats.is_dicom(source) else ""
    if not formats.of(source) and formats.is_dicom(source):
        return source.name, ".tif"
    stem = inner(source).stem
    return stem, formats.substitute(inner(source).suffix) or source.name.removeprefix(stem)


class Claims:
    """The paths of a whole run, so that no job writes over another's input or output."""

    def __init__(self, jobs: list[Job]) -> None:
        self._inputs = {job.source.resolve() for job in jobs}
        self._outputs: Counter[Path] = Counter()

    def check(self, job: Job, force: bool) -> None:
        """Claim the job's outputs, or raise before any work is spent on it."""
        for path in job.written:
            self._outputs[path.resolve()] += 1
            if self._outputs[path.resolve()] > 1:
                raise ValueError(f"{path} would be written twice in this run. Rename an input or an output.")
            in_place = path is job.target and path.resolve() == job.source.resolve()
            if path.resolve() in self._inputs and not in_place:
                raise ValueError(f"{path} is an input of this run, and is not replaced. Choose another output.")
            if is_store(job.source):
                check_apart(job.source, path)
            check_free(path, force)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not is_store(path)


def _files(path: Path, beside: bool) -> list[Path]:
    """A folder's files. If the results go `beside` them, those of a former run are no inputs."""
    found = sorted(file for file in path.iterdir() if not file.name.startswith((".", "~$")) and not _is_folder(file))
    results = {inner(file).stem + _MARK for file in found if beside}
    unknown = {file for file in found if not (formats.of(file) or formats.is_dicom(file))}
    known = [file for file in found if file not in unknown and inner(file).stem not in results]
    if skipped := sorted(file.name for file in unknown):
        warnings.warn(f"{path}: passed over for their extensions, unless named: {', '.join(skipped[:5])}", stacklevel=1)
    if not known:
        raise ValueError(f"{path} holds no file of a known format.")
    return known
