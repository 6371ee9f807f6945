"""`--noise-from` and `--share-noise`: where a run's noise models come from, if not from each input alone."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from shrinkwave import io
from shrinkwave.io import noise_sources
from shrinkwave.io.documents import Document
from shrinkwave.noise import NoiseModel

Models = Callable[[Document], Mapping[str, NoiseModel]]

_STRETCH = re.compile(r"(\d*\.?\d*)(m?s)?:(\d*\.?\d*)(m?s)?")
_MOST_POOLED = 64  # inputs, spread over all of them


def named(source: str, reading: dict[str, Any], options: dict[str, Any]) -> Models:
    """From a saved model, a recording, or a stretch such as 0:500 or 0:0.5s."""
    if (stretch := _STRETCH.fullmatch(source)) and not Path(source).exists():
        units = stretch[2] or stretch[4], stretch[4] or stretch[2]
        ends = zip((stretch[1] or "0", stretch[3] or "inf"), units, strict=True)
        start, stop = (float(number) / (1000 if unit == "ms" else 1) for number, unit in ends)
        return lambda document: noise_sources.from_stretch(document, options, start, stop, any(units))
    if Path(source).suffix.lower() == ".json":
        models = noise_sources.load(Path(source))
        return lambda _: models
    recording = noise_sources.signals(io.read(source, **reading), options)
    return lambda document: noise_sources.from_recording(recording, noise_sources.signals(document, options))


def shared(sources: list[Path], reading: dict[str, Any], options: dict[str, Any]) -> Models:
    """From all the inputs together."""
    if not all(source.is_dir() or source.is_file() for source in sources):
        raise ValueError("--share-noise reads each input twice, so each must be a file that exists, and not a pipe.")
    chosen = sources[:: -(-len(sources) // _MOST_POOLED)]
    documents = (noise_sources.signals(io.read(source, **reading), options) for source in chosen)
    models = noise_sources.shared(documents, len(chosen), options["noise"])
    return lambda _: models
