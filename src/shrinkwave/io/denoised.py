"""The result of denoising a file's contents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from shrinkwave._types import Array
from shrinkwave.io.documents import Bundle, Document, Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shrinkwave.results.fit import Fit

_SHOWN = 8  # columns that a summary spells out: a screenful


@dataclass(frozen=True)
class Denoised:
    """A denoised table or grid, and what was found and done.

    Attributes
    ----------
    document
        The input with its signals replaced, ready for `shrinkwave.io.write`.
    fits
        The fit of each signal, by name.
    x, x_label
        The axis of each signal that has one, by name, and what the axis is called.
    passed
        The columns that are unchanged, each with the reason.
    notes
        What else was decided on the way.
    cells
        The column and the rows of each signal that runs down a table.
    x_unit
        The seconds in one unit of a table's time axis, whose fits count in seconds.
    beside
        The intervals and derivatives of arrays, by the suffix of their names. A table has them as columns.
    """

    document: Document
    fits: dict[str, "Fit"]
    x: dict[str, Array] = field(default_factory=dict, repr=False)
    x_label: str | None = None
    passed: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cells: dict[str, tuple[str, Array]] = field(default_factory=dict, repr=False)
    x_unit: float = 1
    beside: dict[str, Grid | Bundle] = field(default_factory=dict, repr=False)

    def summary(self) -> str:
        """What was found and done, in plain words."""
        lines = []
        for name, fit in list(self.fits.items())[:_SHOWN]:
            lines += [f"{name}:", *(f"  {line}" for line in fit.summary().splitlines())]
        if len(self.fits) > _SHOWN:
            lines.append(f"And {len(self.fits) - _SHOWN:,} more signals.")
        return "\n".join([*lines, *self._remarks()])

    def _remarks(self) -> list[str]:
        passed = [f"{name} ({reason})" for name, reason in self.passed.items()]
        more = f" and {len(passed) - _SHOWN:,} more" if len(passed) > _SHOWN else ""
        return [f"Unchanged: {', '.join(passed[:_SHOWN])}{more}."] * bool(passed) + list(self.notes)

    def to_dict(self) -> dict[str, Any]:
        """The same as plain values, for JSON."""
        signals = {name: fit.to_dict() for name, fit in self.fits.items()}
        return {"signals": signals, "axis": self.x_label, "unchanged": self.passed, "notes": list(self.notes)}

    def figure(self) -> "Figure":
        """Each signal before and after, with its residual."""
        from shrinkwave import report

        return report.figure(self.fits, x=self.x or None, x_label=self.x_label)

    def page(self, title: str, call: str) -> str:
        """The HTML report. `call` is the Python that repeats the run."""
        from shrinkwave import report

        return report.page(
            self.fits, title=title, call=call, x=self.x or None, x_label=self.x_label, notes=self._remarks()
        )


def noise_of(name: str, options: Mapping[str, Any]) -> Any:
    """A signal's share of the option `noise`. A mapping has it by name, and a lone entry holds for every signal."""
    noise = options.get("noise", "auto")
    if not isinstance(noise, Mapping):
        return noise
    if len(noise) > 1 and name not in noise:
        raise ValueError(f"The noise is given for {', '.join(map(repr, noise))}, and not for {name!r}.")
    return noise.get(name, next(iter(noise.values())))
