"""The result of `sw.fit` on several signals that are denoised apart."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from textwrap import indent
from typing import Any

from numpy.typing import ArrayLike

from shrinkwave.noise.model import NoiseModel
from shrinkwave.plots.view import View
from shrinkwave.results.display import Display
from shrinkwave.results.fit import Fit

_SPELLED_OUT = 8  # parts in a summary: a screenful


@dataclass(frozen=True, repr=False, eq=False)
class Fits(Display):
    """The fits of a DataFrame's columns or a Dataset's variables.

    Attributes
    ----------
    data
        The input.
    parts
        The `Fit` of each column or variable that was denoised, by name. `fits[name]` gives one too.
    gather
        Puts something of each part into the input's container, where what was not denoised stays as it is.
    """

    data: Any
    parts: dict[Hashable, Fit]
    gather: Callable[[Sequence[Any]], Any]

    def __getitem__(self, name: Hashable) -> Fit:
        return self.parts[name]

    @cached_property
    def estimate(self) -> Any:
        """The result, in the input's container."""
        return self.gather([part.estimate for part in self.parts.values()])

    @property
    def residual(self) -> Any:
        """What was removed."""
        return self.gather([part.residual for part in self.parts.values()])

    @property
    def noise_level(self) -> Any:
        """See `Fit.noise_level`."""
        return self.gather([part.noise_level for part in self.parts.values()])

    @property
    def standard_error(self) -> Any:
        """See `Fit.standard_error`."""
        return self.gather([part.standard_error for part in self.parts.values()])

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """See `Fit.interval`."""
        lower, upper = zip(*(part.interval(level) for part in self.parts.values()), strict=True)
        return self.gather(lower), self.gather(upper)

    def derivative(self, order: int = 1, axis: int | str | None = None) -> Any:
        """See `Fit.derivative`."""
        return self.gather([part.derivative(order, axis) for part in self.parts.values()])

    def total(self, region: Any, background: Any = None) -> dict[Hashable, Any]:
        """Each part's `Fit.total`."""
        return {name: part.total(region, background) for name, part in self.parts.items()}

    def at(self, positions: Any) -> dict[Hashable, Any]:
        """Each part's `Fit.at`."""
        return {name: part.at(positions) for name, part in self.parts.items()}

    @property
    def noise(self) -> dict[Hashable, NoiseModel]:
        """Each part's noise. Pass it as `noise=` to treat other data with these names the same way."""
        return {name: part.noise for name, part in self.parts.items()}

    def summary(self) -> str:
        """What was found and done, in plain words."""
        lines = [f"{name}:\n{indent(part.summary(), '  ')}" for name, part in islice(self.parts.items(), _SPELLED_OUT)]
        if len(self.parts) > _SPELLED_OUT:
            lines.append(f"And {len(self.parts) - _SPELLED_OUT:,} more, in .parts.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Each part's summary as plain values, ready for JSON."""
        return {str(name): part.to_dict() for name, part in self.parts.items()}

    def views(self, x: ArrayLike | None = None, x_label: str = "", item: int | None = None) -> Iterator[View]:
        """What `plot` draws, as plain arrays."""
        for part in self.parts.values():
            yield from part.views(x, x_label, item)
