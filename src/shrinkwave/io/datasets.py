"""What HDF5 and NetCDF share: named arrays, with attributes that say how they are stored and what they are for.

The attributes are those of the Climate and Forecast (CF) conventions.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.io import axes
from shrinkwave.io.documents import Bundle, Document, Grid
from shrinkwave.io.options import ReadOptions
from shrinkwave.io.storage import Codes, as_codes, pack, unpack
from shrinkwave.io.variables import gather

_REFERENCES = ("coordinates", "bounds", "ancillary_variables", "cell_measures", "climatology")
_NO_MEASUREMENT = re.compile(r"(?<![a-z])(err|error|uncertainty|std|stddev|qc|quality|flags?|mask|lat|lon)(?![a-z])")


@dataclass(frozen=True)
class Variable:
    """An array in an open file. Indexing it gives measurements, with NaN for the missing ones."""

    node: Any
    shape: Shape
    dtype: np.dtype[Any]
    attributes: Mapping[str, Any]
    fill: Any = None
    dimensions: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, window: Any) -> Array:
        raw, (low, high) = self._raw(window), self._valid()
        values = unpack(raw, *self._storage())
        return np.where(invalid, np.nan, values) if (invalid := (raw < low) | (raw > high)).any() else values

    def packed(self, values: Array) -> Array:
        """New values as the file stores them. A sample that is missing keeps its number, and no other becomes so."""
        raw, missing = self._raw(...), np.isnan(values.reshape(self.shape))
        values = np.where(missing, unpack(raw, *self._storage()), values.reshape(self.shape))
        packed, (low, high) = pack(values, raw, *self._storage()), self._valid()
        packed[(packed < low) & ~missing], packed[(packed > high) & ~missing] = low, high
        return packed.view(self.dtype.newbyteorder("="))

    def text(self, name: str) -> str:
        """An attribute that holds words."""
        value = self.attributes.get(name, "")
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    def _raw(self, window: Any) -> Array:
        return self._as_meant(np.asarray(self.node[window], self.dtype.newbyteorder("=")))

    def _as_meant(self, numbers: Any) -> Array:
        """NetCDF 3 has no unsigned types, and marks the signed ones that stand for them."""
        unsigned = self.text("_Unsigned").lower() == "true" and np.asarray(numbers).dtype.kind == "i"
        return np.asarray(numbers).astype(f"u{self.dtype.itemsize}") if unsigned else np.asarray(numbers)

    def _storage(self) -> tuple[float, float, Codes]:
        scale, zero = (np.ravel(self.attributes.get(*pair))[0] for pair in (("scale_factor", 1), ("add_offset", 0)))
        declared = [self.attributes.get("_FillValue", self.fill), self.attributes.get("missing_value")]
        dtype = self._as_meant(np.empty(0, self.dtype)).dtype
        return float(scale), float(zero), as_codes(dtype, map(self._as_meant, declared))

    def _valid(self) -> tuple[Any, Any]:
        """The range of stored numbers outside which a sample is missing."""
        dtype = self._as_meant(np.empty(0, self.dtype)).dtype
        ends = [np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else [-np.inf, np.inf]
        for end, name in enumerate(("valid_min", "valid_max")):
            limit = np.ravel(self._as_meant(self.attributes.get(name, self.attributes.get("valid_range", ()))))
            if limit.size and (limit.dtype.kind in "iu" or limit.dtype.kind == dtype.kind):  # else it is unscaled
                ends[end] = np.clip(limit[-end].item(), *ends)
        return ends[0], ends[1]


def read_variables(variables: dict[str, Variable], options: ReadOptions) -> Document:
    """The largest measurements: a table with its axis, one grid, or several that lie along the same dimensions."""
    numeric = {name: each for name, each in variables.items() if each.dtype.kind in "iufc" and each.shape}
    loaded: list[Shape] = []

    def load(name: str) -> Array:
        loaded.append(variables[name].shape)
        options.admit(*loaded)
        return variables[name][...]

    def placed(grid: Grid) -> Grid:
        variable = variables[grid.metadata["name"]]
        along = [name for name, length in zip(variable.dimensions, variable.shape, strict=False) if length > 1]
        x = load(along[0]) if len(along) == 1 and along[0] in numeric else None
        x = x if x is not None and np.isfinite(x).all() else None
        return replace(
            grid, **axes.roles(axes.letters(variable.dimensions)), x=x, x_label=None if x is None else along[0]
        )

    others = ["its groups and attributes"]
    measured = numeric if options.select else _measured(numeric) or numeric
    size = max((each.size for each in measured.values()), default=0)
    largest = {name: each for name, each in measured.items() if each.size == size}
    if not options.select and all(size in each.shape for each in largest.values()):
        measured = {
            name: each for name, each in numeric.items() if each.shape == (size,) and _is_axis(name, each)
        } | measured
    elif not options.select and len(largest) > 1 and all(each.dimensions for each in largest.values()):
        grids = {name: placed(Grid(load(name), metadata={"name": name})) for name in largest}
        passed = {name: "empty" for name, grid in grids.items() if np.isnan(grid.values).all()}
        passed |= {name: "smaller; --select reads it" for name, each in measured.items() if name not in grids}
        extras = others + [f"the variable {name!r}" for name in variables if name not in grids]
        return Bundle(grids, passed=passed, metadata={"extras": extras})
    document = gather(measured, options, load, variables)
    document.metadata["extras"][:0] = others
    return placed(document) if isinstance(document, Grid) else document


def with_history(former: Any, line: str) -> str:
    """A history attribute, which may be a list of lines, with one more."""
    lines = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in np.ravel(former)]
    return "\n".join(filter(None, [*lines, line]))


def _is_axis(name: str, variable: Variable) -> bool:
    scale = variable.text("CLASS") == "DIMENSION_SCALE" and "not a netCDF variable" not in variable.text("NAME")
    return scale or variable.dimensions == (name.rpartition("/")[2],) or " since " in variable.text("units")


def _measured(variables: dict[str, Variable]) -> dict[str, Variable]:
    """The variables that are not coordinates, flags or error bars."""
    named = {word for each in variables.values() for key in _REFERENCES for word in each.text(key).split()}
    return {
        name: each
        for name, each in variables.items()
        if not (_is_axis(name, each) or each.text("CLASS") == "DIMENSION_SCALE" or name.rpartition("/")[2] in named)
        and not {"flag_values", "flag_masks", "flag_meanings"} & set(each.attributes)
        and each.text("standard_name") not in ("latitude", "longitude")
        and not each.text("units").startswith(("degrees_n", "degrees_e", "degree_n", "degree_e"))
        and not _NO_MEASUREMENT.search(f"{name.rpartition('/')[2]} {each.text('standard_name')}".lower())
    }
