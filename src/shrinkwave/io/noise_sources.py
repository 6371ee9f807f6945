"""Noise models for a document's signals, from a recording of the noise, a stretch of it, or several documents."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.plan import make_plan
from shrinkwave.io.denoising import denoise
from shrinkwave.io.documents import Document
from shrinkwave.noise import NoiseModel
from shrinkwave.results.fit import Fit

_POOLED_SAMPLES = 1 << 22  # of each signal, from all the documents together


def signals(document: Document, options: Mapping[str, Any]) -> dict[str, Fit]:
    """The signals as `denoise` would see them, each in a fit that has done nothing. Of a store they are excerpts."""
    fits = denoise(document, **{**options, "noise": 0, "interval": None, "derivative": None, "hum": None}).fits
    return {name: getattr(fit, "excerpt", fit) for name, fit in fits.items()}


def from_recording(recording: Mapping[str, Fit], like: Mapping[str, Fit]) -> dict[str, NoiseModel]:
    """A model for each signal of `like`, from the recording's signal of that name, or from its only one."""
    models = {}
    for name, fit in like.items():
        if name not in recording and len(recording) > 1:
            raise ValueError(f"The recording of the noise has no signal {name!r}. It has {', '.join(recording)}.")
        samples = (recording.get(name) or next(iter(recording.values()))).samples
        if samples.ndim == fit.samples.ndim:
            models[name] = _recorded(replace(fit.layout, shape=samples.shape, sorting=None).stack(samples))
        else:  # repeats of one record, or one record for all of a batch
            models[name] = _recorded(samples.reshape(-1, 1, *samples.shape[-len(fit.layout.space) :]))
    return models


def from_stretch(fits: Mapping[str, Fit], start: float, stop: float, by_position: bool) -> dict[str, NoiseModel]:
    """A model for each signal, from its samples of these numbers, or at these distances from its first."""
    models = {}
    for name, fit in fits.items():
        stack = fit.layout.stack(fit.samples)
        if by_position and fit.request.x is None:
            raise ValueError(f"{name} has no times. Give the stretch of noise in samples, such as 0:500.")
        places = fit.plan.positions.along(stack.shape[2]) if by_position else np.arange(stack.shape[2])
        inside = (np.abs(places - places[0]) >= start) & (np.abs(places - places[0]) < stop)
        if inside.sum() < 16:
            raise ValueError(
                f"The stretch {start:g}:{stop:g} holds {inside.sum()} samples of {name}, and 16 are needed."
            )
        models[name] = _recorded(stack[:, :, inside])
    return models


def shared(documents: Iterable[Mapping[str, Fit]], count: int, noise: Any) -> dict[str, NoiseModel]:
    """One model for each signal, fitted to the middles of its records in `count` documents, laid end to end."""
    pieces: dict[str, list[Array]] = {}
    first: dict[str, Fit] = {}
    for fits in documents:
        for name, fit in fits.items():
            name = name if len(fits) > 1 else next(iter(first), name)
            stack = fit.layout.stack(fit.samples)
            rows = max(32, _POOLED_SAMPLES * stack.shape[2] // (count * stack.size))
            pieces.setdefault(name, []).append(stack[:, :, max(0, (stack.shape[2] - rows) // 2) :][:, :, :rows].copy())
            first.setdefault(name, fit)
    return {name: _pooled(name, pieces[name], fit, noise) for name, fit in first.items()}


def as_one(models: Mapping[str, NoiseModel]) -> NoiseModel:
    """The models of a document's signals as one, which has a part for each."""
    if len(models) == 1:
        return next(iter(models.values()))
    return NoiseModel(np.array([[np.mean(model.sigma)] for model in models.values()]), parts=tuple(models.values()))


def from_model(model: NoiseModel, like: Mapping[str, Fit]) -> dict[str, NoiseModel]:
    """The inverse of `as_one`. Any other model holds for all the signals."""
    parts = model.parts if 1 < len(like) == len(model.parts) else [model] * len(like)
    return dict(zip(like, parts, strict=True))


def _recorded(stack: Array) -> NoiseModel:
    """One spectrum, and a level for each channel."""
    others = (0, *range(2, stack.ndim))
    centred = stack - np.nanmean(stack, axis=others[1:], keepdims=True)
    levels = np.nanstd(centred, axis=others, keepdims=True)
    model = NoiseModel.from_recording(centred / np.where(levels > 0, levels, 1), axes=others[1:])
    sigma = levels.reshape(1, -1) / (1 + np.iscomplexobj(stack)) ** 0.5
    return replace(model, sigma=sigma.item() if sigma.size == 1 else sigma.astype(float))


def _pooled(name: str, stacks: list[Array], fit: Fit, noise: Any) -> NoiseModel:
    if len({(*stack.shape[:2], stack.ndim) for stack in stacks}) > 1:
        raise ValueError(f"The inputs differ in the axes or channels of {name}, so they cannot share one noise model.")
    common = tuple(map(slice, np.min([stack.shape[3:] for stack in stacks], axis=0).astype(int)))
    joined = np.concatenate([stack[:, :, :, *common] for stack in stacks], axis=2)
    request = replace(
        fit.request, noise=noise or "auto", axes=range(2, joined.ndim), channel_axis=1, x=None, strength=1
    )
    return _without_profile(make_plan(joined, request)[0].noise)


def _without_profile(model: NoiseModel) -> NoiseModel:
    """Places in the joined records are places in none of them."""
    components = [component for component in model.components if component.role != "profile"]
    return replace(model, components=components, parts=tuple(map(_without_profile, model.parts)))
