"""Noise models as versioned JSON."""

import json
from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shrinkwave.noise.component import Component

if TYPE_CHECKING:
    from shrinkwave.noise.model import NoiseModel

FORMAT, VERSION = "shrinkwave noise model", 1


def write(model: "NoiseModel", path: str | PathLike[str]) -> None:
    """Write a model to a file."""
    document = {"format": FORMAT, "version": VERSION, **_encode(model)}
    Path(path).write_text(json.dumps(document, allow_nan=False) + "\n", encoding="utf-8")


def read(model_type: type["NoiseModel"], path: str | PathLike[str]) -> "NoiseModel":
    """Read a model from a file."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a noise model, since it is not JSON: {error}.") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ValueError(f'{path} is not a noise model: it lacks "format": "{FORMAT}". NoiseModel.save writes one.')
    if (version := document.pop("version", None)) != VERSION:
        raise ValueError(
            f"{path} is a noise model of version {version!r}, and this shrinkwave reads version {VERSION}. "
            "Upgrade shrinkwave, or save the model again."
        )
    try:
        return _decode(model_type, document)
    except KeyError as error:
        raise ValueError(f"The noise model in {path} is damaged: it lacks {error}.") from error
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"The noise model in {path} is damaged: {error}") from error


def _encode(model: "NoiseModel") -> dict[str, Any]:
    return {
        "sigma": np.asarray(model.sigma).tolist(),
        "strength": model.strength,
        "doubt": model.doubt,
        "components": _named(model.components),
        "parts": [_encode(part) for part in model.parts],
    }


def _named(components: Iterable[Component]) -> dict[str, Any]:
    """Each component's values under its class's name. JSON has no infinity, which is only ever a default."""
    named = {}
    for component in components:
        values = {entry.name: np.asarray(getattr(component, entry.name)) for entry in fields(component)}
        named[type(component).__name__] = {
            name: [inner and _named([inner]) for inner in value] if value.dtype == object else value.tolist()
            for name, value in values.items()
            if value.dtype == object or np.isfinite(value).all()
        }
    return named


def _components(named: dict[str, Any]) -> list[Component]:
    known, components = _component_types(Component), []
    for name, values in dict(named).items():
        if name not in known:
            raise ValueError(f"{name!r} is no component that this shrinkwave knows.")
        components.append(known[name](**{key: _value(key, value) for key, value in dict(values).items()}))
    return components


def _value(name: str, value: object) -> Any:
    if isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        return tuple(_components(inner)[0] if inner else None for inner in value)
    return _numbers(name, value)


def _decode(model_type: type["NoiseModel"], entry: dict[str, Any]) -> "NoiseModel":
    components = _components(entry["components"])
    return model_type(
        _numbers("sigma", entry["sigma"]),
        parts=tuple(_decode(model_type, part) for part in entry["parts"]),
        components=components,
        strength=float(_numbers("strength", entry["strength"])),
        doubt=None if entry["doubt"] is None else str(entry["doubt"]),
    )


def _numbers(name: str, value: object) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "bif" or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers.")
    return array if array.ndim else value


def _component_types(base: type[Component]) -> dict[str, type[Component]]:
    below = {name: each for child in base.__subclasses__() for name, each in _component_types(child).items()}
    return below | {base.__name__: base} if hasattr(base, "role") else below
