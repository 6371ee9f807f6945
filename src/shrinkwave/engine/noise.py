"""The noise model of a plan: what the estimator finds, adjusted for the positions."""

from dataclasses import replace

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.spacing import ROUGHER, roughening
from shrinkwave.methods.automatic import Automatic
from shrinkwave.methods.base import Method
from shrinkwave.noise import NoiseModel, RelativeBars
from shrinkwave.noise.resolve import Noise, find_noise
from shrinkwave.repair.positions import Positions, Stretch, distances, scatter

# Shares of steps that differ from the one before: too few to show in the noise, and too many for it to have a spectrum.
_FEW_UNEVEN, _MOSTLY_UNEVEN = 0.04, 0.55
_UNRESOLVED = 1.3  # times the noise: a scatter of which the signal has two fifths of the variance
_MISLED = 1.5  # a `roughening` at which slopes outweigh the noise, so that the estimator may be too low as well


def noise_for(
    stack: Array, gaps: bool, method: Method, noise: Noise, positions: Positions
) -> tuple[NoiseModel, Positions]:
    """The model that `noise` names or asks for, and the positions that suit it."""
    if isinstance(method, Automatic):
        model = find_noise(stack, noise, gaps=gaps)
    else:
        from shrinkwave.engine.textbook import textbook_noise

        model = textbook_noise(stack, gaps, method, noise)
    if stack.ndim > 3 or not (gaps or positions.stretches):
        return model, positions
    if isinstance(noise, str | tuple | RelativeBars):
        model = _at_positions(model, noise, stack, distances(positions.along(stack.shape[-1])))
    # Correlation is from sample to sample, so a grid of other steps would misstate it.
    if "correlated" in model.kinds or _is_unresolved(model, stack, positions):
        positions = replace(positions, stretches=tuple(Stretch(stretch.span) for stretch in positions.stretches))
    return model, positions


def _at_positions(model: NoiseModel, noise: Noise, stack: Array, distance: Array) -> NoiseModel:
    """The estimator takes the known samples as evenly spaced, and so a slope across uneven steps for noise."""
    if model.parts:
        items = zip(model.parts, stack[:, None], strict=True)
        return NoiseModel.join([_at_positions(part, noise, item, distance) for part, item in items])
    steps = np.diff(distance[~np.isnan(stack[len(stack) // 2, 0])])
    uneven = np.count_nonzero(np.abs(np.diff(steps)) > steps[1:] / 10) / max(len(steps), 1)
    if model.step or uneven <= _FEW_UNEVEN:
        return model
    doubtful = uneven > _MOSTLY_UNEVEN and model.correlation is not None
    rougher = roughening(stack, distance)
    if isinstance(noise, str) and noise == "auto" and (doubtful or rougher > ROUGHER):
        counted = model.counts is not None and not np.any(stack > np.floor(stack))
        model = find_noise(stack, "poisson" if counted else "white")
    if model.correlation is not None or (isinstance(noise, RelativeBars) and model.doubt):
        return model
    return _held_to_scatter(model, stack, distance, np.inf if model.is_additive and rougher > _MISLED else 1.0)


def _held_to_scatter(model: NoiseModel, stack: Array, distance: Array, most: float) -> NoiseModel:
    """The model scaled, by at `most` this factor, to the samples' scatter about a curve through their positions."""
    level = model.field(stack).level
    if not level.all():
        return model
    rows = (model.stabilise(stack) / level.mean(axis=-1, keepdims=True)).reshape(-1, len(distance))
    factors = np.minimum(scatter(rows, distance), most)
    typical = float(np.median(factors))
    if model.is_additive:
        each = factors.reshape(stack.shape[:2]) if np.ndim(model.sigma) else typical
        return replace(model, sigma=model.sigma * each)
    return model.scaled(typical) if typical < 1 / ROUGHER else model  # only clear evidence overrules a variance law


def _is_unresolved(model: NoiseModel, stack: Array, positions: Positions) -> bool:
    """Whether the signal changes at random from each sample to the next, however close. No grid can follow that."""
    if model.parts or all(stretch.cells is None for stretch in positions.stretches):
        return False
    distance, level = distances(positions.along(stack.shape[-1])), model.field(stack)[:1, :1].level
    first = model.stabilise(stack)[0, :1]
    return bool(scatter(first, distance)[0] > _UNRESOLVED * np.median(level)) and roughening(stack, distance) < ROUGHER
