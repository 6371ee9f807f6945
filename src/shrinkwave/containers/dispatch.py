"""Find a container's kind without importing its library, and denoise what it holds."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from shrinkwave._native import threads
from shrinkwave.containers.box import Box, Request, Shelf
from shrinkwave.engine.fit import Fit
from shrinkwave.engine.fits import Fits
from shrinkwave.engine.request import answer

Result = TypeVar("Result")

# The module with an `unpack` for the classes of each library.
_UNPACKERS = {"pandas": "pandas", "xarray": "xarray", "numpy": "subclasses"}
_SMALL = 2**17  # samples up to which parts share out the cores; a larger part uses them all, and heeds Ctrl-C sooner


def denoise(data: Any, request: Request) -> Any:
    """The estimate, in the data's container."""
    opened = _unpack(data, request)
    if opened is None:
        return _lazy().denoise(data, request) if _is_lazy(data) else answer(data, *request).estimate
    return opened.gather(_each(_denoise_box, opened)) if isinstance(opened, Shelf) else _denoise_box(opened)


def fit(data: Any, request: Request) -> Fit | Fits:
    """The fit, with its data and estimate in the data's container."""
    opened = _unpack(data, request)
    if not isinstance(opened, Shelf):
        return _fit_array(data, request) if opened is None else _fit_box(opened)
    parts = _each(_fit_box, opened)
    estimate, residual = (
        opened.gather([part.estimate for part in parts]),
        opened.gather([part.residual for part in parts]),
    )
    return Fits(data, estimate, residual, dict(zip(opened.boxes, parts, strict=True)))


def _denoise_box(box: Box) -> Any:
    return box.wrap(denoise(box.values, box.request))


def _fit_array(values: Any, request: Request) -> Fit:
    result: Fit = _lazy().fit(values, request) if _is_lazy(values) else Fit(*answer(values, *request))
    return result


def _fit_box(box: Box) -> Fit:
    bare = _fit_array(box.values, box.request)
    wrapped = {"data": box.wrap(bare.data), "estimate": box.wrap(bare.estimate)}
    return replace(bare, **wrapped, labels=box.labels, shown=bare.shown or bare)


def _each(work: Callable[[Box], Result], shelf: Shelf) -> list[Result]:
    def named(name: Hashable) -> Result:
        try:
            return work(shelf.boxes[name])
        except ValueError as error:
            raise ValueError(f"In {name!r}: {error}") from error

    if all(box.values.size <= _SMALL and not _is_lazy(box.values) for box in shelf.boxes.values()):
        return threads.run(named, list(shelf.boxes))
    return [named(name) for name in shelf.boxes]


def _unpack(data: Any, request: Request) -> Box | Shelf | None:
    """The opened container, or None for an array or anything that is taken for one."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    library = next(filter(_UNPACKERS.__contains__, libraries), None)
    if library is None and hasattr(data, "columns"):
        raise TypeError(f"The data is a table of type {type(data).__name__}, but not of pandas. Convert it to one.")
    if library is None or type(data) is np.ndarray or isinstance(data, np.generic):
        return None
    opened: Box | Shelf = import_module(f"shrinkwave.containers.{_UNPACKERS[library]}").unpack(data, request)
    return opened


def _is_lazy(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def _lazy() -> Any:
    return import_module("shrinkwave.containers.lazy")
