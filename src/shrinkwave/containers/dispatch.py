"""Find a container's kind without importing its library, and denoise what it holds."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from shrinkwave._native import threads
from shrinkwave.containers.contents import Contents, Parts
from shrinkwave.engine.request import Request
from shrinkwave.engine.run import plan_and_run
from shrinkwave.engine.values import as_samples
from shrinkwave.results.fit import Fit
from shrinkwave.results.fits import Fits

Result = TypeVar("Result")

# The module with an `unpack` for the classes of each library.
_UNPACKERS = {"pandas": "pandas", "polars": "polars", "xarray": "xarray", "numpy": "subclasses"}
_SMALL = 2**17  # samples up to which parts share out the cores; a larger part uses them all, and heeds Ctrl-C sooner


def denoise(data: Any, request: Request) -> Any:
    """The estimate, in the data's container."""
    opened = _unpack(data, request)
    if isinstance(opened, Parts):
        return opened.gather(_each(_denoise_contents, opened))
    if opened is not None:
        return _denoise_contents(opened)
    if _is_lazy(data):
        return import_module("shrinkwave.containers.lazy").denoise(data, request)
    return plan_and_run(as_samples(data), request)


def fit(data: Any, request: Request) -> Fit | Fits:
    """The fit, with its data and estimate in the data's container."""
    opened = _unpack(data, request)
    if isinstance(opened, Parts):
        return Fits(data, dict(zip(opened.contents, _each(_fit_contents, opened), strict=True)), opened.gather)
    return _fit_array(data, request) if opened is None else _fit_contents(opened)


def _denoise_contents(contents: Contents) -> Any:
    return contents.wrap(denoise(contents.values, contents.request))


def _fit_array(values: Any, request: Request) -> Fit:
    fit: Fit = (import_module("shrinkwave.containers.lazy").LazyFit if _is_lazy(values) else Fit).of(values, request)
    return fit


def _fit_contents(contents: Contents) -> Fit:
    return replace(_fit_array(contents.values, contents.request), labels=contents.labels, wrap=contents.wrap)


def _each(work: Callable[[Contents], Result], parts: Parts) -> list[Result]:
    def named(name: Hashable) -> Result:
        try:
            return work(parts.contents[name])
        except ValueError as error:
            raise ValueError(f"In {name!r}: {error}") from error

    if all(each.values.size <= _SMALL and not _is_lazy(each.values) for each in parts.contents.values()):
        return threads.run(named, list(parts.contents))
    return [named(name) for name in parts.contents]


def _unpack(data: Any, request: Request) -> Contents | Parts | None:
    """The opened container, or None for an array or anything that is taken for one."""
    if type(data) is np.ndarray or isinstance(data, np.generic):
        return None
    libraries = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    module = next(filter(None, map(_UNPACKERS.get, libraries)), "subclasses" if hasattr(data, "uncertainty") else None)
    if module is None and hasattr(data, "columns"):
        raise TypeError(f"The data is a table of type {type(data).__name__}, but not of pandas or polars. Convert it.")
    if module is None:
        return None
    opened: Contents | Parts = import_module(f"shrinkwave.containers.{module}").unpack(data, request)
    return opened


def _is_lazy(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")
