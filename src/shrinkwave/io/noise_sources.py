"""Noise models for a document's signals, from a recording of the noise, a stretch of it, or several documents."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shrinkwave._types import Array
from shrinkwave.engine.plan import make_plan
from shrinkwave.engine.request import Request
from shrinkwave.io.denoising import denoise
from shrinkwave.io.documents import Document
from shrinkwave.methods.automatic import METHODS
from shrinkwave.noise import NoiseModel
from shrinkwave.results.fit import Fit

_FEWEST = 16  # samples of noise that give its level to a fifth
_POOLED_SAMPLES = 1 << 22  # of each signal, from all the documents together


def signals(document: Document, options: Mapping[str, Any]) -> dict[str, Fit]:
    """Fits that have removed only hum, and whose estimates are the signals. Of a store they are excerpts."""
    chosen: dict[str, Any] = {name: options.get(name) for name in ("columns", "x", "by", "axes", "channel_axis", "hum")}
    fits = denoise(document, noise=0, **chosen).fits
    return {name: getattr(fit, "excerpt", fit) for name, fit in fits.items()}


def from_recording(recording: Mapping[str, Fit], like: Mapping[str, Fit]) -> dict[str, NoiseModel]:
    """A model for each signal of `like`, from the recording's signal of that name, or from its only one."""
    models = {}
    for name, fit in like.items():
        if name not in recording and len(recording) > 1:
            raise ValueError(f"The recording of the noise has no signal {name!r}. It has {', '.join(recording)}.")
        quiet = recording.get(name) or next(iter(recording.values()))
        samples, steps = quiet.estimate, [each.request.x for each in (quiet, fit) if isinstance(each.request.x, float)]
        if len(set(steps)) > 1:
            raise ValueError(f"The noise was recorded at {1 / steps[0]:g} Hz, and {name} at {1 / steps[1]:g} Hz.")
        if samples.ndim == fit.samples.ndim:
            models[name] = _recorded(replace(fit.layout, shape=samples.shape, sorting=None).stack(samples))
        else:  # repeats of one record, or one record for all of a batch
            models[name] = _recorded(samples.reshape(-1, 1, *samples.shape[-len(fit.layout.space) :]))
    return models


def from_stretch(
    document: Document, options: Mapping[str, Any], start: float, stop: float, by_position: bool
) -> dict[str, NoiseModel]:
    """A model for each signal, from its samples of these numbers, or at these distances from its first."""
    if document.metadata.get("format") == "zarr":  # only an excerpt of it is at hand
        raise ValueError("--noise-from takes no stretch of a Zarr store. Save the quiet part as a file, and name that.")
    models = {}
    for name, fit in signals(document, options).items():
        stack = fit.layout.stack(fit.estimate)
        if by_position and fit.request.x is None:
            raise ValueError(f"{name} has no times. Give the stretch of noise in samples, such as 0:500.")
        places = fit.plan.positions.along(stack.shape[2]) if by_position else np.arange(stack.shape[2])
        inside = (np.abs(places - places[0]) >= start) & (np.abs(places - places[0]) < stop)
        if (count := stack[0, 0, inside].size) < _FEWEST:
            raise ValueError(f"The stretch {start:g}:{stop:g} holds {count} samples of {name}: {_FEWEST} are needed.")
        models[name] = _recorded(stack[:, :, inside])
    return models


def shared(documents: Iterable[Mapping[str, Fit]], count: int, noise: Any) -> dict[str, NoiseModel]:
    """One model for each signal, fitted to the middles of its records in `count` documents, laid end to end."""
    pieces: dict[str, list[Array]] = {}
    for fits in documents:
        for name, fit in fits.items():
            name = name if len(fits) > 1 else next(iter(pieces), name)
            stack = fit.layout.stack(fit.estimate)
            rows = max(32, _POOLED_SAMPLES * stack.shape[2] // (count * stack.size))
            pieces.setdefault(name, []).append(stack[:, :, max(0, (stack.shape[2] - rows) // 2) :][:, :, :rows].copy())
    return {name: _pooled(name, stacks, noise) for name, stacks in pieces.items()}


def save(models: Mapping[str, NoiseModel], path: Path) -> None:
    """Write the models of several signals as one, which has a part for each, and their names."""
    levels = np.array([[np.mean(model.sigma)] for model in models.values()])
    (NoiseModel(levels, parts=tuple(models.values())) if len(models) > 1 else next(iter(models.values()))).save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"signals": list(models)}) + "\n")


def load(path: Path) -> dict[str, NoiseModel]:
    """The inverse of `save`. Any other model holds for all the signals."""
    model, names = NoiseModel.load(path), json.loads(path.read_bytes()).get("signals", [])
    return dict(zip(names, model.parts, strict=True)) if len(names) > 1 else {"": model}


def _recorded(stack: Array) -> NoiseModel:
    """One spectrum, and a level for each channel."""
    others = (0, *range(2, stack.ndim))
    centred = stack - np.nanmean(stack, axis=others[1:], keepdims=True)
    levels = np.nanstd(centred, axis=others, keepdims=True)
    model = NoiseModel.from_recording(centred / np.where(levels > 0, levels, 1), axes=others[1:])
    sigma = levels.reshape(1, -1) / (1 + np.iscomplexobj(stack)) ** 0.5
    return replace(model, sigma=sigma.item() if sigma.size == 1 else sigma.astype(float))


def _pooled(name: str, stacks: list[Array], noise: Any) -> NoiseModel:
    if len({(*stack.shape[:2], stack.ndim) for stack in stacks}) > 1:
        raise ValueError(f"The inputs differ in the axes or channels of {name}, so they cannot share one noise model.")
    common = tuple(map(slice, np.min([stack.shape[3:] for stack in stacks], axis=0).astype(int)))
    joined = np.concatenate([stack[:, :, :, *common] for stack in stacks], axis=2)
    request = Request(METHODS["auto"], noise or "auto", axes=tuple(range(2, joined.ndim)), channel_axis=1)
    return _without_profile(make_plan(joined, request)[0].noise)


def _without_profile(model: NoiseModel) -> NoiseModel:
    """Places in the joined records are places in none of them."""
    components = tuple(component for component in model.components if component.role != "profile")
    return replace(model, components=components, parts=tuple(map(_without_profile, model.parts)))
