"""The diagnostics of a `Shrinkage` fit: thresholds, survivors, degrees of freedom and SURE."""

from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.methods.base import BandReport, Outcome, SureCaveat, join_bands
from shrinkwave.noise.field import NoiseField
from shrinkwave.thresholds import NoisyBands, Shrunk
from shrinkwave.transforms import Transform


class Diagnostics(NamedTuple):
    """The bands of some items, and each item's degrees of freedom if the estimator has them."""

    bands: list[BandReport]
    dof: Array | None


def diagnose(basis: Transform, space: Shape, bands: NoisyBands, shrunk: Shrunk) -> Diagnostics:
    """Describe bands that have just been shrunk."""
    layout = basis.layout(space)
    kept = len(layout) - len(bands.sigma)
    choice = [[None] * len(bands.sigma) if each is None else each for each in shrunk.choice or (None, None)]
    reports = [
        BandReport(band.name, band.size, sigma, np.count_nonzero(values, axis=1), threshold, shape)
        for band, values, sigma, threshold, shape in zip(
            layout[kept:], bands.split(bands.values), bands.sigma, *choice, strict=True
        )
    ]
    if shrunk.slopes is None:
        return Diagnostics(reports, None)
    leverages = basis.leverages(space)
    dof = np.full(bands.sigma.shape[1], bands.parts * float(sum(each.sum() for each in leverages[:kept])))
    for slopes, leverage in zip(bands.split(shrunk.slopes), leverages[kept:], strict=True):
        dof += np.einsum("ik,k->i", slopes, leverage.ravel(), dtype=np.float64)
    return Diagnostics(reports, dof + shrunk.coupling)


def add_diagnostics(outcome: Outcome, stack: Array, noise: NoiseField, parts: list[Diagnostics], adapts: bool) -> None:
    """Join the diagnostics of all the items into `outcome`."""
    outcome.bands = join_bands([part.bands for part in parts])
    dofs = [part.dof for part in parts if part.dof is not None]
    if not dofs:
        outcome.caveat = SureCaveat.JUMPS
    elif noise.correlation is not None or noise.varies:
        outcome.caveat = SureCaveat.NOT_WHITE
    else:
        dof = np.concatenate(dofs)
        sigma = np.broadcast_to(noise.level.reshape(noise.level.shape[:2]), stack.shape[:2]).reshape(-1, 1)
        residual = (stack - outcome.estimate).reshape(len(dof), -1).view(stack.real.dtype) / sigma
        unit = float(sigma.max())
        in_noise_units = np.einsum("ik,ik->i", residual, residual) - residual.shape[1] + 2 * dof
        outcome.dof, outcome.sure = float(dof.sum()), float(in_noise_units @ (sigma.ravel() / unit) ** 2) * unit * unit
        if adapts:
            outcome.caveat = SureCaveat.OPTIMISTIC
