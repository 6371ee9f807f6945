"""What every denoising method takes and returns."""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Protocol, runtime_checkable

import numpy as np

from shrinkwave._types import Array
from shrinkwave.noise.field import NoiseField


@dataclass(frozen=True)
class BandReport:
    """What happened to one band. The arrays have one entry for each item and channel, in order."""

    name: str
    size: int
    sigma: Array
    survivors: Array
    threshold: Array | None = None
    shape: Array | None = None


def join_bands(parts: list[list[BandReport]]) -> list[BandReport]:
    """The bands of all the items, from those of some at a time. There are none if any part has none."""

    def join(reports: tuple[BandReport, ...]) -> BandReport:
        arrays = [name for name, value in vars(reports[0]).items() if isinstance(value, np.ndarray)]
        joined: dict[str, Any] = {name: np.concatenate([getattr(each, name) for each in reports]) for name in arrays}
        return replace(reports[0], **joined)

    return [join(reports) for reports in zip(*parts, strict=True)] if all(parts) else []


class SureCaveat(Enum):
    """Why SURE is left out, or is not to be taken at its word."""

    OPTIMISTIC = "SURE is optimistic here, because the thresholds were chosen from the same data."
    JUMPS = "The estimate jumps at the threshold, so it has no degrees of freedom and no SURE."
    NOT_WHITE = "Degrees of freedom and SURE need white noise of one level, so they are left out."
    NOT_GAUSSIAN = (
        "Degrees of freedom and SURE need Gaussian noise on every sample of an even grid, so they are left out."
    )
    EXCERPT = "Degrees of freedom and SURE need the whole array, so they are left out."


@dataclass
class Outcome:
    """A method's estimate and, when it was asked to explain, how it got there.

    Attributes
    ----------
    estimate
        A new array of the stack's shape and type.
    method
        The method in a few plain words.
    notes
        Further sentences for the summary.
    weights
        The share that each frame of a blend carried.
    dof, sure
        Degrees of freedom and Stein's estimate of the summed squared error, or None where they would be wrong.
    caveat
        What a reader of those two should know.
    outliers
        How many samples the engine took for outliers.
    """

    estimate: Array
    method: str
    notes: list[str] = field(default_factory=list)
    bands: list[BandReport] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)
    dof: float | None = None
    sure: float | None = None
    caveat: SureCaveat | None = None
    outliers: int = 0

    def without_sure(self, reason: SureCaveat) -> "Outcome":
        """The same outcome, with any degrees of freedom and SURE withdrawn."""
        return self if self.dof is None else replace(self, dof=None, sure=None, caveat=reason)


def join_outcomes(outcomes: list[Outcome], axis: int) -> Outcome:
    """The outcome for a stack, from those of its items (axis 0) or channels (axis 1)."""
    dofs, sures = [each.dof for each in outcomes], [each.sure for each in outcomes]
    blends = [each.weights for each in outcomes if each.weights]
    caveats = [each.caveat for each in sorted(outcomes, key=lambda each: each.dof is not None) if each.caveat]
    return Outcome(
        np.concatenate([each.estimate for each in outcomes], axis),
        "; ".join(dict.fromkeys(each.method for each in outcomes)),
        notes=list(dict.fromkeys(note for each in outcomes for note in each.notes)),
        bands=join_bands([each.bands for each in outcomes]),
        weights={
            frame: sum(each.get(frame, 0.0) for each in blends) / len(blends)
            for frame in dict.fromkeys(frame for blend in blends for frame in blend)
        },
        dof=None if None in dofs else sum(filter(None, dofs)),
        sure=None if None in sures else sum(filter(None, sures)),
        caveat=caveats[0] if caveats else None,
        outliers=sum(each.outliers for each in outcomes),
    )


@runtime_checkable
class Method(Protocol):
    """A denoiser for known noise."""

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """Denoise a stack of shape (items, channels, *space), which is never written to.

        The stack is C-contiguous and finite, in single or double precision, real or complex, and in any units from
        1e-300 to 1e300. Items are separate problems, and an item's channels may be denoised together.
        """
