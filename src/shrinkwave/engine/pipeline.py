"""The steps around a method, which sees only finite data and Gaussian noise.

Find the noise; stabilise counts; stand in for missing samples and outliers; apply the method; and undo all that.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.planes import apply_where_noisy, join_items, varying_channels
from shrinkwave.engine.residual import check_residual
from shrinkwave.engine.textbook import meant_noise, noise_for
from shrinkwave.methods.base import Method, Outcome
from shrinkwave.noise.model import NoiseModel
from shrinkwave.noise.resolve import Noise
from shrinkwave.repair.clipping import flat_regions, unclip
from shrinkwave.repair.gaps import interpolate_stack
from shrinkwave.repair.outliers import find_outliers
from shrinkwave.repair.rounding import unround

_NONE = np.zeros(0, np.intp)
_MOST_WIDENING = 2.5  # of the level, in the pass that fills the holes


class Options(NamedTuple):
    """The front door's choices about missing samples and outliers, and whether the fit is to be explained."""

    missing: str = "keep"
    outliers: str = "keep"
    explain: bool = False


def run(stack: Array, gaps: bool, method: Method, noise: Noise, options: Options) -> tuple[Outcome, NoiseModel]:
    """Denoise a stack of shape (items, channels, *space). `gaps` says whether it holds NaN."""
    model = noise_for(stack, gaps, method, noise)
    literal = isinstance(noise, np.ndarray) or (method.textbook and meant_noise(noise, method) == "white")
    if literal and not (gaps or options.explain or options.outliers == "remove"):
        return apply_where_noisy(method, stack, model.field(stack), explain=False), model
    if model.parts:
        items = zip(stack[:, None], model.parts, strict=True)
        outcome = join_items([_denoise(item, gaps, method, part, options, literal) for item, part in items])
    else:
        outcome = _denoise(stack, gaps, method, model, options, literal)
    if options.explain:
        outcome.notes += [check.text for check in check_residual(stack, outcome.estimate, model) if not check.passed]
    return outcome, model


def _denoise(stack: Array, gaps: bool, method: Method, model: NoiseModel, options: Options, literal: bool) -> Outcome:
    """Denoise under one model. A `literal` one is taken at its word, and nothing else is looked for in the data."""
    field, remove = model.field(stack), options.outliers == "remove"
    missing = holes = np.flatnonzero(np.isnan(stack)) if gaps else _NONE
    work = interpolate_stack(model.stabilise(stack), missing)
    set_aside = remove or not (literal or method.textbook)  # a textbook estimator treats spikes as its formula says
    outliers = find_outliers(work, field.level, remove) if set_aside or options.explain else _NONE
    outliers = outliers[~np.isnan(stack.flat[outliers])]
    if set_aside and len(outliers):
        holes = np.concatenate([missing, outliers])
        work = interpolate_stack(work, holes)
    if len(missing):
        # Interpolation copies noise into the holes, so a first estimate, told of that much more, fills them better.
        widening = min((1 - len(missing) / (stack.size + 1)) ** -0.75, _MOST_WIDENING)
        wide = replace(field, level=field.level * widening)
        work.flat[holes] = apply_where_noisy(method, work, wide, explain=False).estimate.flat[holes]
    outcome = apply_where_noisy(method, work, field, options.explain)
    del work
    if _restore(outcome, stack, model, field.level, literal) or len(holes):
        _withdraw_sure(outcome)
    if set_aside and not remove:
        outcome.estimate.flat[outliers] = stack.flat[outliers]
    if len(missing):
        _blank(outcome, stack, options.missing == "fill")
    outcome.notes += _counted(len(outliers), "outlier", "removed" if remove else 'kept; outliers="remove" drops them')
    return outcome


def _restore(outcome: Outcome, stack: Array, model: NoiseModel, level: Array, literal: bool) -> bool:
    """Bring an estimate back to the data's units, range and flat regions, and say whether that changed it."""
    counts = model.counts
    if not model.is_additive:
        outcome.estimate = model.restore(outcome.estimate, stack)
        np.copyto(outcome.estimate, stack, where=~varying_channels(stack))
        outcome.notes += ["The bands are of stabilised counts, whose noise is 1."] if outcome.bands else []
    if model.step:
        unround(outcome.estimate, stack, model.step)
    clipped = unclip(outcome.estimate, stack, level if model.is_additive else None, model.limits)
    flat = None if literal or model.step else flat_regions(stack)
    if flat is not None:
        if counts is not None:
            flat[flat] = np.abs(counts.counted(stack)[flat]) > 1  # a run of no counts is only dim
        np.copyto(outcome.estimate, stack, where=flat)
    return not model.is_additive or bool(model.step) or clipped or flat is not None


def _withdraw_sure(outcome: Outcome) -> None:
    if outcome.dof is not None or outcome.sure is not None:
        outcome.dof = outcome.sure = None
        outcome.notes = [note for note in outcome.notes if "SURE" not in note]
        outcome.notes.append("Degrees of freedom and SURE need Gaussian noise on every sample, so they are left out.")


def _blank(outcome: Outcome, stack: Array, fill: bool) -> None:
    """Put the missing samples back. If they are to be filled, only a channel with no sample at all stays missing."""
    blank = np.isnan(stack)
    if fill:
        filled = np.count_nonzero(blank)
        blank &= blank.all(tuple(range(2, stack.ndim)), keepdims=True)
        outcome.notes += _counted(filled - np.count_nonzero(blank), "missing sample", "filled in")
    outcome.estimate[blank] = np.nan
    outcome.notes += _counted(np.count_nonzero(blank), "missing sample", "left missing")


def _counted(count: int | np.integer, noun: str, fate: str) -> list[str]:
    return [f"{count:,} {noun}{' was' if count == 1 else 's were'} {fate}."] if count else []
