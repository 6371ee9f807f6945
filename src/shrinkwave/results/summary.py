"""Turn a plan and its outcome into sentences."""

from collections.abc import Iterator
from math import prod

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.engine.plan import Plan, mixes_channels
from shrinkwave.engine.request import Request
from shrinkwave.methods.automatic import Joint
from shrinkwave.methods.base import BandReport, Outcome
from shrinkwave.repair.hum import steady_tones
from shrinkwave.results.residual import Check

_MAINS, _MAINS_DRIFT = (50, 60), 0.5  # in hertz
_SPACES = {1: "a signal along", 2: "an image over", 3: "a volume over"}
_TOO_MANY_SPIKES = 1e-3  # of the samples: a field that has more is made of them, as one of stars is


def table(outcome: Outcome) -> Iterator[str]:
    """The figures of a method: its weights, bands, degrees of freedom and SURE."""
    if outcome.weights:
        ranked = sorted(outcome.weights.items(), key=lambda pair: -pair[1])
        yield "Weights: " + ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= 0.005)
    if outcome.bands:
        yield f"  {'band':<6}{'sigma':>10}{'threshold':>11}{'shape':>7}{'survivors':>11}{'of':>11}"
        yield from map(_row, outcome.bands)
    if outcome.dof is not None:
        yield f"Degrees of freedom: {outcome.dof:.1f}"
    if outcome.sure is not None:
        yield f"SURE: {outcome.sure:.4g}"


def notes(request: Request, plan: Plan, outcome: Outcome, data: Array, checks: list[Check]) -> Iterator[str]:
    """What was decided and repaired, for the stack `data`. A hint is given only where following it could help."""
    if plan.guessed:
        yield _axes(plan)
    yield from _positions(plan)
    yield from outcome.notes
    if outcome.bands and not plan.noise.is_additive:
        yield "The bands are of the stabilised data, whose noise is 1."
    if outcome.caveat:
        yield outcome.caveat.value
    if plan.noise.doubt:
        yield plan.noise.doubt
    yield from _hum(plan, data)
    advice = '; outliers="remove" drops them' if outcome.outliers <= max(20, _TOO_MANY_SPIKES * data.size) else ""
    yield from _counted(
        outcome.outliers, "outlier", "removed" if plan.repairs.outliers == "remove" else f"kept{advice}"
    )
    if plan.repairs.gaps:
        left = np.count_nonzero(np.isnan(outcome.estimate))
        yield from _counted(np.count_nonzero(np.isnan(data)) - left, "missing sample", "filled in")
        yield from _counted(left, "missing sample", "left missing")
    yield from (check.text for check in checks if not check.passed)
    yield from _hint({check.name for check in checks if not check.passed}, request, plan)


def _axes(plan: Plan) -> str:
    layout = plan.layout
    related = isinstance(plan.method, Joint) or mixes_channels(plan.noise) or len(layout.space) > 1
    roles = [f"{_SPACES.get(len(layout.space), 'space over')} {_named(layout.space)}"]
    for axes, role in (
        (layout.channels, "related channels" if related else "separate channels"),
        (layout.batch, "separate items"),
    ):
        if axes := tuple(axis for axis in axes if layout.shape[axis] > 1):
            roles.append(f"{prod(layout.shape[axis] for axis in axes):,} {role} along {_named(axes)}")
    return f"The data was taken for {', with '.join(roles)}. To state otherwise, pass axes= and channel_axis=."


def _named(axes: Shape) -> str:
    return f"axis {axes[0]}" if len(axes) == 1 else f"axes {', '.join(map(str, axes))}"


def _positions(plan: Plan) -> Iterator[str]:
    stretches = plan.positions.stretches
    if plan.layout.sorting is not None:
        yield "The samples were denoised in the order of their positions, and come back in their own."
    if np.ndim(plan.positions.values) and any(stretch.cells is not None for stretch in stretches):
        yield "The samples are unevenly spaced, and were denoised where they lie."
    if len(stretches) > 1:
        first = f"the first before sample {stretches[1].span.start + 1:,}"
        yield f"Nothing was smoothed across the long gaps or restarts: {len(stretches) - 1:,}, {first}."


def _hum(plan: Plan, data: Array) -> Iterator[str]:
    positions = plan.positions
    if plan.repairs.hum is not None:
        yield f"Hum at {plan.repairs.hum:g} Hz and its harmonics was removed."
    if plan.repairs.hum is not None or data.ndim > 3 or any(each.cells is not None for each in positions.stretches):
        return
    tones = steady_tones(data.real.reshape(-1, data.shape[-1]))
    if not len(tones):
        return
    step = np.median(np.abs(np.diff(positions.values))) if np.ndim(positions.values) else positions.values
    hertz = tones / (step or 1)
    mains = [each for each in _MAINS if np.abs(hertz - each).min() < _MAINS_DRIFT]
    if mains:
        yield f"A steady tone at {mains[0]} Hz stays. If it is the mains, hum={mains[0]} removes it."
    elif step not in (0, 1):
        yield f"A steady tone stays, at {hertz[0]:.4g} cycles for each second or unit of x."
    else:
        yield f"A steady tone stays, with a period of {1 / tones[0]:.4g} samples."


def _hint(failed: set[str], request: Request, plan: Plan) -> Iterator[str]:
    """What to try, given the names of the checks that failed. Clean data fails "removal", and needs nothing."""
    misfit = bool(failed & {"size", "structure"})
    named = request.noise if isinstance(request.noise, str) else None
    if request.strength > 1 and misfit:
        yield "A lower strength keeps more."
    elif named != "auto" and (misfit or (failed and named == "white")):
        yield 'If the noise is not as stated, noise="auto" finds its level and its kind.'
    elif "removal" in failed:
        return
    elif "size" in failed:
        yield "A lower strength or threshold keeps more."
    elif "structure" in failed and "correlated" not in plan.noise.kinds:
        yield 'If the noise is smooth, try noise="correlated".'


def _counted(count: int | np.integer, noun: str, fate: str) -> Iterator[str]:
    if count:
        yield f"{count:,} {noun}{' was' if count == 1 else 's were'} {fate}."


def _row(band: BandReport) -> str:
    """One line for a band. A batch shows its median levels and its total counts."""
    sigma, threshold, shape = (
        "-" if each is None else f"{np.median(each):.3g}" for each in (band.sigma, band.threshold, band.shape)
    )
    survivors, size = band.survivors.sum(), band.size * len(band.sigma)
    return f"  {band.name:<6}{sigma:>10}{threshold:>11}{shape:>7}{survivors:>11}{size:>11}"
