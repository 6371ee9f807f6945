"""Run a plan on a stack: repair, stabilise, shrink, restore."""

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.engine.channels import apply_where_noisy, varying_channels
from shrinkwave.engine.incomplete import shrink_incomplete, shrink_stretches
from shrinkwave.engine.plan import Plan, make_plan, without_hum
from shrinkwave.engine.request import Request
from shrinkwave.methods.base import Outcome, SureCaveat, join_outcomes
from shrinkwave.noise import NoiseField
from shrinkwave.repair.clipping import NO_LIMITS, flat_regions, unclip
from shrinkwave.repair.gaps import interpolate_at, interpolate_stack
from shrinkwave.repair.outliers import find_outliers
from shrinkwave.repair.rounding import unround

_NONE = np.zeros(0, np.intp)


def run(plan: Plan, stack: Array, explain: bool = False) -> Outcome:
    """Denoise a stack of shape (items, channels, *space), which is never written to."""
    if plan.noise.parts:
        items = threads.run(lambda index: run(plan.item(index), stack[index, None], explain), range(len(stack)))
        return join_outcomes(items, axis=0)
    repaired = without_hum(stack, plan.positions, plan.repairs.hum)
    stabilised, field = plan.noise.stabilise(repaired), plan.noise.field(stack)
    outliers = _find_outliers(plan, stabilised, field)
    outcome = _shrink(plan, stabilised, field, outliers, explain)
    return _restore(plan, outcome, repaired, field, outliers)


def plan_and_run(samples: Array, request: Request, whole: Plan | None = None) -> Array:
    """The estimate alone, in the shape of the samples. The arguments are those of `make_plan`."""
    plan, stack = make_plan(samples, request, whole)
    return plan.layout.unstack(run(plan, stack).estimate)


def _find_outliers(plan: Plan, stack: Array, field: NoiseField) -> Array:
    """The flat indices of the spikes that the method is not to see."""
    if plan.repairs.outliers == "shrink":
        return _NONE
    thorough = plan.repairs.outliers == "remove"
    if not plan.repairs.gaps:
        return find_outliers(stack, field.level, thorough)
    found = find_outliers(interpolate_stack(stack), field.level, thorough)
    return found[~np.isnan(stack.flat[found])]


def _shrink(plan: Plan, stack: Array, field: NoiseField, outliers: Array, explain: bool) -> Outcome:
    """An estimate at every sample, the missing ones too."""
    seen = interpolate_at(stack, outliers)
    if plan.positions.stretches:
        outcome = shrink_stretches(plan.method, seen, field, plan.positions.stretches)
    elif plan.repairs.gaps:
        outcome = shrink_incomplete(plan.method, seen, field, None, explain)
    else:
        outcome = apply_where_noisy(plan.method, seen, field, explain)
    if len(outliers) and plan.repairs.outliers == "keep":  # so that the way back from stabilising sees them too
        outcome.estimate.flat[outliers] = stack.flat[outliers]
    return outcome


def _restore(plan: Plan, outcome: Outcome, stack: Array, field: NoiseField, outliers: Array) -> Outcome:
    """Bring an estimate back to the data's units and range, with its flat regions, spikes and blanks."""
    model, repairs, estimate = plan.noise, plan.repairs, outcome.estimate
    additive, step, limits = model.is_additive, model.step, model.limits
    if not additive:
        estimate = model.restore(estimate, stack)
        np.copyto(estimate, stack, where=~varying_channels(stack))
    if step:
        unround(estimate, stack, step)
    clipped = limits != NO_LIMITS and unclip(estimate, stack, field.level if additive else None, limits)
    flat = flat_regions(stack) if repairs.keep_flat and not step else None
    if flat is not None:
        if model.counts is not None:
            flat[flat] = np.abs(model.counts.counted(stack)[flat]) > 1  # a run of no counts is only dim
        np.copyto(estimate, stack, where=flat)
    if len(outliers) and repairs.outliers == "keep":
        estimate.flat[outliers] = stack.flat[outliers]
    if repairs.gaps:
        blank = np.isnan(stack)
        if repairs.fill:  # a channel with no sample at all is not invented
            blank &= blank.all(tuple(range(2, stack.ndim)), keepdims=True)
        estimate[blank] = np.nan
    outcome.estimate, outcome.outliers = estimate, len(outliers)
    repaired = repairs.gaps or repairs.hum or len(outliers) or clipped or flat is not None or step
    plain = additive and not repaired and not plan.positions.stretches
    return outcome if plain else outcome.without_sure(SureCaveat.NOT_GAUSSIAN)
