"""Carrying out `shrinkwave denoise`, one file after another."""

import gc
import json
import shutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shrinkwave import io
from shrinkwave._native import threads
from shrinkwave.cli import choices, errors, feedback, noise
from shrinkwave.cli.batch import STREAM, Claims, Job
from shrinkwave.io import formats, noise_sources, scratch
from shrinkwave.io.files import output_format
from shrinkwave.io.packing import inner

_NOT_STREAMED = (None, "delimited", "excel", "parquet")  # tables go down a pipe as CSV
_CONNECT_SECONDS = 10  # a live scheduler answers well within this, and a mistyped address should not take longer


@dataclass(frozen=True)
class Run:
    """What every file of a run is treated with: the keywords of `io.read`, `io.denoise` and `io.write`, and more."""

    reading: dict[str, Any]
    denoising: dict[str, Any]
    writing: dict[str, Any]
    to: str | None
    as_json: bool
    quiet: bool
    noise_from: str | None
    share_noise: bool

    def all(self, jobs: list[Job]) -> int:
        """Do the jobs, going on after one fails, and give how many did."""
        claims, failures = Claims(jobs), 0
        options = {name: choices.value_of(value) for name, value in self.denoising.items()}
        models = noise.named(self.noise_from, self.reading, options) if self.noise_from else None
        models = noise.shared([job.source for job in jobs], self.reading, options) if self.share_noise else models
        for count, job in enumerate(jobs, 1):
            if count > 1:
                gc.collect(1)  # the collector runs rarely, and a figure's cycles hold the last file's arrays
            label = f"{job.source.name} ({count} of {len(jobs)})" if jobs[1:] else job.source.name
            try:
                claims.check(job, self.writing["force"])
                with feedback.working(errors.printable(label), self.quiet) as notify:
                    result = self._one(job, claims, options, models, notify)
            except BrokenPipeError:
                raise
            except Exception as error:
                failures += 1
                self._failed(job, error)
            else:
                self._succeeded(job, result)
        return failures

    def _one(
        self,
        job: Job,
        claims: Claims,
        options: dict[str, Any],
        models: noise.Models | None,
        notify: Callable[[int, int], None],
    ) -> io.Denoised:
        with ExitStack() as stack:
            document = io.read(stack.enter_context(_as_file(job.source)), **self.reading)
            if job.target != STREAM:
                output_format(job.target, document)
            if document.metadata.get("format") == "zarr":
                stack.enter_context(feedback.following_dask(notify))
            options = options | {"noise": models(document)} if models else options
            result = io.denoise(document, **options)
            beside = {job.beside[suffix]: each for suffix, each in result.beside.items()}
            if beside and job.target == STREAM:
                raise ValueError("An array's interval or derivative is a file of its own. Name the output with -o.")
            for path in beside:
                claims.check(Job(job.source, path, None, None), self.writing["force"])
            self._draft_views(job, result, stack)
            if job.target == STREAM:
                notes = self._stream(result.document, job.source)
            else:
                notes = io.write(result.document, job.target, **self.writing)
            for path, measure in beside.items():
                io.write(measure, path, force=self.writing["force"])
        return replace(result, notes=(*result.notes, *notes, *(f"Wrote {path}" for path in beside)))

    def _draft_views(self, job: Job, result: io.Denoised, stack: ExitStack) -> None:
        """They take their places when the stack closes, so a run that fails leaves none of its files."""
        if job.model:
            models = {name: fit.noise for name, fit in result.fits.items()}
            noise_sources.save(models, stack.enter_context(io.replacing(job.model, self.writing["force"])))
        if job.plot:
            result.figure().savefig(stack.enter_context(io.replacing(job.plot, self.writing["force"])))
        if job.report:
            page = result.page(title=job.source.name, call=self._python(job))
            stack.enter_context(io.replacing(job.report, self.writing["force"])).write_text(page, encoding="utf-8")

    def _python(self, job: Job) -> str:
        """The program that repeats a job. A report is made to be passed on, so it names no folder."""
        source = "input" if job.source == STREAM else job.source.name
        target = f"output{self._stream_suffix(job.source)}" if job.target == STREAM else job.target.name
        target = f"denoised/{target}" if target == source and job.target != job.source else target
        elsewhere = "# The noise model came from --noise-from or --share-noise. Pass it as noise= to repeat that."
        return "\n".join(
            [
                "import shrinkwave as sw\n",
                *[elsewhere] * bool(self.noise_from or self.share_noise),
                "data = " + choices.spell("sw.io.read", source, **self.reading),
                "result = " + choices.spell("sw.io.denoise", choices.Spelled(None, "data"), **self.denoising),
                choices.spell(
                    "sw.io.write", choices.Spelled(None, "result.document"), target, **self.writing | {"force": True}
                ),
            ]
        )

    def _stream_suffix(self, source: Path) -> str:
        suffix = self.reading["format"] or inner(source).suffix
        suffix = self.to or formats.substitute(suffix) or (".tif" if source.is_dir() and not suffix else suffix)
        return "." + (suffix.removeprefix(".") if self.to or formats.find(suffix) not in _NOT_STREAMED else "csv")

    def _stream(self, document: io.Table | io.Grid | io.Bundle, source: Path) -> tuple[str, ...]:
        suffix = self._stream_suffix(source)
        if formats.find(suffix) == "zarr" or (formats.find(suffix) != "delimited" and sys.stdout.isatty()):
            raise ValueError(f"{suffix} data cannot go to this standard output. Name a file with -o, or pass --to.")
        with scratch.folder() as folder:
            notes = io.write(document, Path(folder, f"output{suffix}"), **self.writing)
            with Path(folder, f"output{suffix}").open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
        return notes

    def _succeeded(self, job: Job, result: io.Denoised) -> None:
        stream = sys.stderr if job.target == STREAM else sys.stdout
        if self.as_json:
            paths = {"input": job.source, "output": job.target, "plot": job.plot, "report": job.report}
            record = json.dumps({name: str(path) for name, path in paths.items() if path} | result.to_dict())
            print(json.dumps(json.loads(record, parse_constant=lambda _: None)), file=stream, flush=True)  # no NaN
        elif not self.quiet:
            wrote = [f"Wrote {path}" for path in (job.target, job.plot, job.report) if path and path != STREAM]
            lines = [
                str(job.source),
                *(f"  {line}" for line in [*errors.as_options(result.summary()).splitlines(), *wrote]),
            ]
            print(errors.printable("\n".join(lines)), file=stream, flush=True)

    def _failed(self, job: Job, error: Exception) -> None:
        if not isinstance(error, errors.EXPECTED):
            traceback.print_exception(error)
        message = errors.describe(error).removesuffix(f": {job.source}")
        errors.tell("error", f"{'standard input' if job.source == STREAM else job.source}: {message}")
        if self.as_json and job.target != STREAM:
            print(json.dumps({"input": str(job.source), "error": message}), flush=True)


@contextmanager
def _as_file(source: Path) -> Iterator[Path]:
    """Readers seek, and a pipe cannot."""
    if source != STREAM and not source.is_fifo():
        yield source
        return
    with scratch.folder() as folder, ExitStack() as stack:
        copy = folder / source.name
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer if source == STREAM else stack.enter_context(source.open("rb")), file)
        yield copy


@contextmanager
def resources(address: str | None, workers: int | None) -> Iterator[None]:
    """Limit this machine's threads, and send dask's work to the scheduler at this address, if there is one."""
    with threads.limit(workers), ExitStack() as stack:
        if address is not None:
            from distributed import Client

            stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
        yield
