"""The small residual networks that read a noise spectrum from a table of features. `tuning/` fits their weights."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from shrinkwave._types import Array

WEIGHTS = Path(__file__).with_name("weights")


@cache
def load(name: str, dtype: np.dtype[np.floating]) -> tuple[Array, ...]:
    """The layers of a network. Each is a matrix whose last row is the bias."""
    with np.load(WEIGHTS / f"{name}.npz") as stored:
        return tuple(stored[key].astype(dtype) for key in stored.files)


def activations(layers: Sequence[Array], features: Array) -> list[Array]:
    """What enters each layer, and last what leaves the network. The features lie along the last axis."""
    seen = [features]
    state = features @ layers[0][:-1] + layers[0][-1]
    for layer in layers[1:-1]:
        seen.append(np.maximum(state, 0))
        state += seen[-1] @ layer[:-1] + layer[-1]
    seen.append(np.maximum(state, 0))
    return [*seen, seen[-1] @ layers[-1][:-1] + layers[-1][-1]]


def predict(name: str, features: Array) -> Array:
    """The outputs of the named network, in the precision of the features."""
    return activations(load(name, features.dtype), features)[-1]
