"""Signs of life on standard error, while the user waits."""

import sys
import threading
from collections.abc import Callable, Iterator, Sized
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

from shrinkwave.cli.errors import tell

_PATIENCE = 0.7  # seconds before a bar appears, so that quick work does not flicker


@contextmanager
def working(description: str, quiet: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Say so if kernels have to be compiled, and show a terminal the progress of long work.

    The block is given `notify(done, total)`, for work that `threads` does not see.
    """
    from shrinkwave._native import compile as compiling
    from shrinkwave._native import threads

    with ExitStack() as stack:
        notify = stack.enter_context(_bar(description)) if sys.stderr.isatty() and not quiet else lambda *_: None
        stack.enter_context(threads.on_progress(notify))
        if not quiet:
            stack.enter_context(compiling.on_compile(_say_compiling))
        yield notify


@cache  # once is enough
def _say_compiling() -> None:
    tell("shrinkwave", "compiling for this machine, which is needed only once...")


@contextmanager
def _bar(description: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = progress.add_task(description, total=None)

    def notify(done: int, total: int) -> None:
        # Between the stages that count their tasks, the bar only shows that time passes.
        progress.tasks[0].total = total if done < total else None
        progress.update(task, completed=done % total)

    timer = threading.Timer(_PATIENCE, progress.start)
    timer.start()
    try:
        yield notify
    finally:
        timer.cancel()
        timer.join()
        if progress.live.is_started:
            progress.stop()


def following_dask(notify: Callable[[int, int], None]) -> AbstractContextManager[object]:
    """Pass on the progress of dask's work on this machine."""
    from dask.callbacks import Callback

    def after_task(key: object, result: object, graph: object, state: dict[str, Sized], worker: object) -> None:
        notify(len(state["finished"]), sum(len(state[stage]) for stage in ("finished", "running", "ready", "waiting")))

    return Callback(posttask=after_task)
