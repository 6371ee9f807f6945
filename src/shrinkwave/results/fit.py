"""The result of `sw.fit`."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._ranges import whole
from shrinkwave._types import Array
from shrinkwave.engine.layout import Layout
from shrinkwave.engine.plan import Plan, make_plan, without_hum
from shrinkwave.engine.request import Request
from shrinkwave.engine.run import run
from shrinkwave.engine.values import as_samples
from shrinkwave.methods.base import BandReport, Outcome
from shrinkwave.noise.model import NoiseModel
from shrinkwave.plots.view import View
from shrinkwave.repair.positions import as_numbers
from shrinkwave.results import intervals, summary, totals
from shrinkwave.results.display import Display, Labels, item_views
from shrinkwave.results.residual import Check, check_residual

_MOST_BANDED = 1 << 15  # samples of a signal whose interval is computed just to draw it


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Display):
    """An estimate, what can be measured from it, and the whole story behind it.

    Attributes
    ----------
    samples
        The input as a plain array of floats.
    plan
        What was decided: the roles of the axes, the positions, the noise, the repairs and the method.
    outcome
        What running the plan gave.
    wrap
        Puts a plain array into the data's container.
    """

    samples: Any
    plan: Plan
    outcome: Outcome
    request: Request
    labels: Labels = field(default_factory=Labels)
    wrap: Callable[[Any], Any] | None = None

    @classmethod
    def of(cls, data: ArrayLike, request: Request, whole: Plan | None = None) -> "Fit":
        """Plan and run a request on a plain array, or on a tile of the array that has the plan `whole`."""
        samples = as_samples(data)
        plan, stack = make_plan(samples, request, whole)
        return cls(samples, plan, run(plan, stack, explain=True), request)

    @cached_property
    def data(self) -> Any:
        """The input, in its container."""
        return self._wrapped(self.samples)

    @cached_property
    def estimate(self) -> Any:
        """The result, in the input's container."""
        return self._wrapped(self._values)

    @property
    def residual(self) -> Any:
        """What was removed."""
        return self._wrapped(self.samples - self._values)

    @property
    def noise(self) -> NoiseModel:
        """The noise that was found or given. Pass it as `noise=` to treat other data the same way."""
        return self.plan.noise

    @property
    def sigma(self) -> float | Array:
        """The noise's typical standard deviation."""
        return self.noise.sigma

    @property
    def noise_level(self) -> Any:
        """The standard deviation of each sample's noise: the error bars with which to fit a model to the data.

        `strength` does not change it.
        """
        return self._wrapped(self._measure(Fit._noise_level, real=True))

    @cached_property
    def standard_error(self) -> Any:
        """The typical error of each sample of the estimate, with the bias of shrinkage counted.

        It takes about 15 more fits on first use, and is the same every time.
        """
        return self._wrapped(self._errors)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The lower and the upper end of a band that holds the truth at this share of the samples, on average.

        For complex data it is a band for each of the two parts.
        """
        margin = intervals.quantile(level) * self._errors * (1 + 1j if np.iscomplexobj(self.outcome.estimate) else 1)
        return self._wrapped(self._values - margin), self._wrapped(self._values + margin)

    def total(self, region: Any, background: Any = None) -> totals.Total:
        """A peak's area or an aperture's flux, as `(value, standard_error)`.

        Parameters
        ----------
        region
            A mask, slices or indices into the data. If the samples have positions, each counts by its width.
        background
            Another region, whose mean is taken off first.
        """
        return totals.total(self.plan, self._stack(), self._filled, region, background)

    def derivative(self, order: int = 1, axis: int | str | None = None) -> Any:
        """A derivative of the estimate, in the units of `x`, or for each second if that holds dates.

        An image or a volume needs the `axis`, by number or by name.
        """
        space, dimensions = self.layout.space, self.labels.dimensions
        allowed: dict[Any, int] = {None: space[0]} if len(space) == 1 else {}
        allowed |= {dimensions[each]: each for each in space if dimensions}
        allowed |= {number: each for each in space for number in (each, each - self.samples.ndim)}
        if not isinstance(axis, Hashable) or axis not in allowed:
            raise ValueError(f"axis={axis!r} must be one of the axes that were denoised along: {space}.")
        derivative = partial(Fit._derivative, order=whole("order", order, 1, 4), axis=allowed[axis])
        return self._wrapped(self._measure(derivative))

    def at(self, positions: Any) -> Array:
        """The estimate of a signal at other positions, of the same kind as `x`.

        It is NaN far outside the record, and deep in a long gap.
        """
        from shrinkwave.results.curves import values_at

        return values_at(self.plan, self._filled, positions)

    @property
    def layout(self) -> Layout:
        """The role of each axis: `space`, `channels` or `batch`."""
        return self.plan.layout

    @property
    def bands(self) -> list[BandReport]:
        """Each band's noise, threshold and survivors, for a `Shrinkage`."""
        return self.outcome.bands

    @property
    def weights(self) -> dict[str, float]:
        """The share that each frame carried, for a blend."""
        return self.outcome.weights

    @property
    def dof(self) -> float | None:
        """The degrees of freedom, or None where they would be wrong."""
        return self.outcome.dof

    @property
    def sure(self) -> float | None:
        """Stein's estimate of the summed squared error, or None where it would be wrong."""
        return self.outcome.sure

    @cached_property
    def checks(self) -> list[Check]:
        """Whether the residual is like the noise that should have been removed, each finding with its sentence."""
        stack = without_hum(self._stack(), self.plan.positions, self.plan.repairs.hum)
        return check_residual(stack, self.outcome.estimate, self.noise)

    @property
    def notes(self) -> list[str]:
        """What was decided and repaired, and what to try if a check failed."""
        return list(summary.notes(self.request, self.plan, self.outcome, self._stack(), self.checks))

    def summary(self) -> str:
        """What was found and done, in plain words."""
        shape = " × ".join(map(str, self.samples.shape))
        head = [f"Data: {shape}", f"Noise: {self.noise}", f"Method: {self.outcome.method}"]
        return "\n".join([*head, *summary.table(self.outcome), *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain values, ready for JSON."""
        return {
            "shape": list(self.samples.shape),
            "axes": list(self.layout.space),
            "channel_axes": list(self.layout.channels),
            "noise": str(self.noise),
            "sigma": np.asarray(self.sigma).tolist(),
            "method": self.outcome.method,
            "weights": self.weights,
            "bands": [{name: np.asarray(value).tolist() for name, value in vars(band).items()} for band in self.bands],
            "dof": self.dof,
            "sure": self.sure,
            "checks": [check._asdict() for check in self.checks],
            "notes": self.notes,
        }

    def views(self, x: ArrayLike | None = None, x_label: str = "", item: int | None = None) -> Iterator[View]:
        """What `plot` draws, as plain arrays. A long signal has its 95% interval only once that is computed."""
        banded = len(self.layout.space) == 1 and (self.samples.size <= _MOST_BANDED or "_errors" in vars(self))
        margin = self.layout.stack(self._errors) * intervals.quantile(0.95) if banded else None
        labels = self._labelled(x, x_label)
        return item_views((self._stack(), self.outcome.estimate, margin), self.layout, labels, item)

    def _labelled(self, x: ArrayLike | None, x_label: str) -> Labels:
        labels, length = self.labels, self.samples.shape[self.layout.space[0]]
        if x is not None and np.shape(x) != (length,):
            raise ValueError(f"x has shape {np.shape(x)}, and must be as long as the signal: {length}.")
        ticks, title = labels.axes.get(self.layout.space[0], (None, ""))
        if x is None and self.request.x is not None:
            x = self.request.x if np.ndim(self.request.x) else self.plan.positions.along(length)
        axis = (ticks, x_label or title) if x is None else (np.asarray(x), x_label or str(getattr(x, "name", "") or ""))
        return replace(labels, axes={self.layout.space[0]: axis})

    def _wrapped(self, values: Any) -> Any:
        return values if self.wrap is None else self.wrap(values)

    def _stack(self) -> Array:
        return self.layout.stack(self.samples)

    @cached_property
    def _values(self) -> Any:
        return self.layout.unstack(self.outcome.estimate)

    @cached_property
    def _filled(self) -> Array:
        """The estimate as a stack, with its blanks filled in."""
        if self.plan.repairs.fill or not self.plan.repairs.gaps:
            return self.outcome.estimate
        return run(replace(self.plan, repairs=self.plan.repairs._replace(fill=True)), self._stack()).estimate

    @cached_property
    def _errors(self) -> Any:
        return self._measure(Fit._standard_error, real=True)

    def _measure(self, stack_of: Callable[["Fit"], Array], real: bool = False) -> Any:
        """A stack that is measured from a fit, in the data's shape.

        A lazy fit measures each tile's fit, and must know beforehand if the result is `real` even for complex data.
        """
        return self.layout.unstack(stack_of(self))

    def _noise_level(self) -> Array:
        estimate, found = self.outcome.estimate, self.noise.scaled(1 / (self.request.strength or 1))
        return np.broadcast_to(found.level(estimate), estimate.shape).astype(estimate.real.dtype)

    def _standard_error(self) -> Array:
        return intervals.standard_error(self.plan, self._stack())

    def _derivative(self, order: int, axis: int) -> Array:
        from shrinkwave.results.curves import derivative

        along = self.plan.positions.along(self.samples.shape[axis])
        if len(self.layout.space) > 1 and self.request.x is None and axis in self.request.coordinates:
            along = as_numbers(self.request.coordinates[axis], "The coordinate")[0]
        in_stack = 2 + self.layout.space.index(axis)
        return derivative(self.plan, self._stack(), self.outcome.estimate, order, in_stack, along)
