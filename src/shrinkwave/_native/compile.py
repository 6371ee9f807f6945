"""The one place that knows Numba's options."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba import extending
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
# Fast arithmetic assumes that there is no NaN or infinity: callers deal with those first.
_OPTIONS = {"fastmath": True, "error_model": "numpy"}

unsigned: Callable[[int], int] = numba.uintp
"""Casts an index in a kernel, so that no check for a negative one keeps the loop from vectorising."""

TypingError: type[Exception] = numba.TypingError
"""What calling a kernel raises when Numba cannot compile it."""


@cache
def _register(function: Callable[..., Any]) -> None:
    if function.__closure__:
        _stamp(function)
    extending.register_jitable(**_OPTIONS)(function)


def jitable(function: Function) -> Function:
    """Let kernels call a function, which stays plain Python for other callers."""
    _register(function)
    return function


def inlined(function: Function) -> Function:
    """Like `jitable`, for a function that must be compiled into each caller to see its constant arguments."""
    return cast(Function, extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define a kernel operation by the LLVM instructions that it emits."""
    return cast(Callable[..., Any], extending.intrinsic(definition))


def kernel(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL, and keep the machine code on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse)
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    if _stamp(function):
        # Where no folder is writable, or Numba has changed its private classes, each process compiles for itself.
        with suppress(RuntimeError, ImportError, AttributeError, TypeError):
            from shrinkwave._native.cache import KernelCache

            compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def _refuse(*_: object) -> NoReturn:
    raise OSError(
        "NUMBA_DISABLE_JIT is set, and shrinkwave's kernels use vector instructions that Python cannot interpret. "
        "Unset it, or set it to 0."
    )


@contextmanager
def on_compile(notify: Callable[[], object]) -> Iterator[None]:
    """Call `notify` whenever a kernel that is not on disk starts to compile."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            notify()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _stamp(function: Callable[..., Any]) -> bool:
    """Name a function after all that it calls and closes over, unless that includes a user's code.

    Numba watches only a kernel's own file, and links saved code by name. Without the stamp, an edited rule would give
    stale numbers, and two closures of one factory could run each other's code.
    """
    sources = sorted(_sources(function, set()))
    if not all(source.is_relative_to(_PACKAGE) for source in sources):
        return False
    closed = repr([getattr(value, "__qualname__", value) for value in _closed_over(function)])
    digest = hashlib.sha256(b"".join([closed.encode(), *map(_digest, [Path(__file__), *sources])]))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
    return True


def _sources(function: Callable[..., Any], seen: set[object]) -> set[Path]:
    """The files of a function, of the functions that it closes over, and of those of ours that it names."""
    seen.add(function)
    names = function.__globals__
    ours = [names.get(name) for name in function.__code__.co_names]
    ours = [value for value in ours if str(getattr(value, "__module__", "")).startswith(_PACKAGE.name)]
    files = {Path(inspect.getfile(function))}
    for value in ours + _closed_over(function):
        callee = getattr(value, "__wrapped__", value)
        if isinstance(callee, FunctionType) and callee not in seen:
            files |= _sources(callee, seen)
    return files


def _closed_over(function: Callable[..., Any]) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


@cache
def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
