"""The result of `sw.fit`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.engine.display import Display, Labels, item_views
from shrinkwave.engine.layout import Layout
from shrinkwave.engine.residual import Check, check_residual
from shrinkwave.methods.base import BandReport, Outcome
from shrinkwave.noise.model import NoiseModel
from shrinkwave.plots.view import View


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Display):
    """An estimate, and the whole story behind it.

    Attributes
    ----------
    data, estimate
        The input and the result, in the input's container.
    noise
        The noise that was found or given. Pass it as `noise=` to treat other data the same way.
    shown
        For a container, the fit of the plain arrays that are plotted and checked. Of a large dask array they are an
        excerpt.
    """

    data: Any
    estimate: Any
    layout: Layout
    outcome: Outcome
    noise: NoiseModel
    labels: Labels = field(default_factory=Labels)
    shown: "Fit | None" = None

    @property
    def residual(self) -> Any:
        """What was removed."""
        return self.data - self.estimate

    @property
    def checks(self) -> list[Check]:
        """Whether the residual is like the noise that should have been removed, each finding with its sentence."""
        shown = self.shown or self
        return check_residual(shown.layout.stack(shown.data), shown.layout.stack(shown.estimate), shown.noise)

    @property
    def sigma(self) -> float | Array:
        """The noise's typical standard deviation."""
        return self.noise.sigma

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

    def summary(self) -> str:
        """What was found and done, in plain words."""
        lines = [
            f"Data: {' × '.join(map(str, self.layout.shape))}",
            f"Noise: {self.noise}",
            f"Method: {self.outcome.method}",
        ]
        if self.weights:
            ranked = sorted(self.weights.items(), key=lambda pair: -pair[1])
            lines.append("Weights: " + ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= 0.005))
        if self.bands:
            lines += [
                f"  {'band':<6}{'sigma':>10}{'threshold':>11}{'shape':>7}{'survivors':>11}{'of':>11}",
                *map(_row, self.bands),
            ]
        if self.dof is not None:
            lines.append(f"Degrees of freedom: {self.dof:.1f}")
        if self.sure is not None:
            lines.append(f"SURE: {self.sure:.4g}")
        return "\n".join(lines + self.outcome.notes)

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain values, ready for JSON."""
        return {
            "shape": list(self.layout.shape),
            "noise": str(self.noise),
            "sigma": np.asarray(self.sigma).tolist(),
            "method": self.outcome.method,
            "weights": self.weights,
            "bands": [{name: np.asarray(value).tolist() for name, value in vars(band).items()} for band in self.bands],
            "dof": self.dof,
            "sure": self.sure,
            "checks": [check._asdict() for check in self.checks],
            "notes": self.outcome.notes,
        }

    def views(self, x: ArrayLike | None = None, x_label: str = "", item: int | None = None) -> Iterator[View]:
        """What `plot` draws, as plain arrays."""
        shown, along = self.shown or self, self.layout.space[0]
        labels = replace(self.labels, corner=shown.labels.corner)
        if x is not None:
            if np.shape(x) != (self.layout.shape[along],):
                raise ValueError(
                    f"x has shape {np.shape(x)}, and must be as long as the signal: {self.layout.shape[along]}."
                )
            labels = replace(labels, x=np.asarray(x), x_label="")
        return item_views(
            shown.data, shown.estimate, shown.layout, replace(labels, x_label=x_label or labels.x_label), item
        )


def _row(band: BandReport) -> str:
    """One line for a band. A batch shows its median levels and its total counts."""
    sigma, threshold, shape = (
        "-" if each is None else f"{np.median(each):.3g}" for each in (band.sigma, band.threshold, band.shape)
    )
    survivors, size = band.survivors.sum(), band.size * len(band.sigma)
    return f"  {band.name:<6}{sigma:>10}{threshold:>11}{shape:>7}{survivors:>11}{size:>11}"
