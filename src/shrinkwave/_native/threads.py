"""The one place that knows about threads.

Work is cut into tasks by its size alone, never by the number of workers, so that results do not depend on it.
Threads last for one call, because a shared pool hangs after a fork.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import takewhile
from numbers import Integral
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_progress: ContextVar[Callable[[int, int], object] | None] = ContextVar("progress", default=None)
_errors: ContextVar[list[BaseException] | None] = ContextVar("errors", default=None)
_idle: ContextVar[threading.Semaphore | None] = ContextVar("idle", default=None)
_blas_lock = threading.Lock()
_blas_holders: list[Any] = []


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def limit(workers: int | None) -> AbstractContextManager[None]:
    """Use at most this many threads inside the block. None leaves the limit as it is, and -1 means all cores."""
    if workers is None:
        return nullcontext()
    if not isinstance(workers, Integral) or (workers < 1 and workers != -1):
        raise ValueError(f"workers={workers!r} must be a positive integer, or None for all cores.")
    return _limited(_cores() if workers == -1 else workers)


@contextmanager
def _limited(workers: int) -> Iterator[None]:
    with _setting(_workers, workers), _setting(_idle, None):
        yield


def on_progress(notify: Callable[[int, int], object]) -> AbstractContextManager[None]:
    """Call `notify(done, total)` after each task of each outermost `run` inside the block."""
    return _setting(_progress, notify)


def available() -> int:
    """The number of threads that the caller may use."""
    return _workers.get() or _cores()


def run(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Map `work` over `tasks` across threads, in order. A `run` inside a task gets only threads that are idle.

    A task should last between about 0.2 ms, to pay for a thread, and 0.5 s, so that Ctrl-C is felt.
    """
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    outer = _errors.get()
    queue, notify = iter(range(len(tasks))), _progress.get()
    idle = _idle.get() or threading.Semaphore(available() - 1)

    def drain(then_idle: bool) -> None:
        _workers.set(1)
        _idle.set(idle)
        _progress.set(None)
        _errors.set(errors if outer is None else outer)
        try:
            for index in queue:
                checkpoint()
                results[index] = work(tasks[index])
                if notify:
                    notify(len(results), len(tasks))
                if errors:
                    return
        except BaseException as error:
            errors.append(error)
        finally:
            if then_idle:
                idle.release()

    helpers = takewhile(lambda _: idle.acquire(blocking=False), range(len(tasks) - 1))
    threads = [threading.Thread(target=copy_context().run, args=(drain, True)) for _ in helpers]
    try:
        for thread in threads:
            thread.start()
        copy_context().run(drain, _idle.get() is None)
        for thread in threads:
            thread.join()
    except BaseException as error:  # Ctrl-C while waiting: the other threads stop at their next checkpoint
        errors.append(error)
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]


def checkpoint() -> None:
    """Stop a long task if the run that it belongs to has failed or was interrupted."""
    if errors := _errors.get():
        raise errors[0]


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into nearly equal (start, stop) pairs of at most `size` items."""
    parts = max(1, -(-count // max(1, size)))
    return [(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its threads slow small products down, and change their rounding.

    The setting belongs to the whole process, so the first caller in makes it and the last one out undoes it.
    """
    with _changing_blas():
        _blas_holders.append(_blas_holders[0] if _blas_holders else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _changing_blas():
            limiter = _blas_holders.pop()
            if not _blas_holders:
                limiter.restore_original_limits()


@contextmanager
def _changing_blas() -> Iterator[None]:
    """threadpoolctl lets only the thread that last set OpenBLAS's limit change it, until that thread lets go."""
    from threadpoolctl import OpenBLASController

    with _blas_lock:
        yield
        OpenBLASController.clear_controlling_thread()


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (loads the BLAS that kernels call, so that it is found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _cores() -> int:
    """The cores that the process may use, within a container's quota. Work of one task never pays for the import."""
    from joblib import cpu_count

    return int(cpu_count())
