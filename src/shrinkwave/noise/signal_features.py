"""What the network is shown of a signal: the quiet and the loud parts of its spectrograms and its differences.

Noise is equally loud at all times and at neighbouring frequencies, and few signals are. No feature changes with a
signal's units, offset, sign or direction.
"""

from functools import lru_cache

import numpy as np

from shrinkwave._types import Array

EDGES = np.array([0, 1 / 4, 1 / 2, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 19, 22, 25, 28, 32]) / 64  # cycles a sample
CENTRES, SHARES = (EDGES[1:] + EDGES[:-1]) / 2, 2 * np.diff(EDGES)

# Each window's length, and the power of the sine that tapers it. Short ones see between pulses, long ones between
# tones, and the steep taper past a signal that is a million times the noise.
_WINDOWS = {16: 2, 64: 2, 256: 4, 1024: 2}
_QUANTILES = np.array([0.45, 0.04, 0.18, 0.8])
_SILENCE = 1e-30  # a power below the rounding of data as large as 1


def features(rows: Array) -> tuple[Array, Array, Array]:
    """The table of features, and two rough guesses in log power that the network corrects.

    One is the floor under the whole spectrum, and the other the typical power in each band. The rows are real, are
    not all zero, and have three samples or more.
    """
    unit = np.abs(rows).max(1, keepdims=True)
    rows = rows / unit
    rows -= rows.mean(1, keepdims=True)
    summaries = [_summary(rows, window) for window in _WINDOWS]
    changes = _differences(rows)
    typical = [summary[:, 0] for summary in summaries]
    owners = [_groups(window)[1] for window in _WINDOWS]
    bands = (typical[1][:, owners[1]] + typical[2][:, owners[2]]) / 2
    candidates = np.concatenate([*typical[:2], changes[:, 3:, 0]], 1)
    floor = -np.log(np.exp(-candidates).mean(1, keepdims=True))
    for summary, window in zip(summaries, _WINDOWS, strict=True):
        summary[:, 1:-1] -= summary[:, :1]
        summary[:, 0] -= bands[:, _groups(window)[2]]
    changes[:, :, 1:-1] -= changes[:, :, :1]
    changes[:, :, 0] -= floor
    parts = [*summaries, changes, bands - floor, candidates[:, : typical[0].shape[1]] - floor]
    table = np.arcsinh(np.concatenate([part.reshape(len(rows), -1) for part in [*parts, np.diff(bands)]], 1))
    length = np.full((len(rows), 2), [np.log(rows.shape[1]) / 2, 8 / rows.shape[1] ** 0.5], table.dtype)
    scale = 2 * np.log(unit)
    return np.concatenate([table, (bands - floor) / 4, length], 1), floor + scale, bands + scale


def spectrogram(rows: Array, window: int, steepness: int = 2) -> Array:
    """Powers of shape (rows, frames, frequencies), which average 1 for white noise of variance 1."""
    places, taper = _frames(rows.shape[1], window, steepness)
    frames = rows.take(places, 1)
    frames *= taper
    power: Array = np.abs(np.fft.rfft(frames).astype(np.complex64)) ** 2 + _SILENCE
    return power


def band_means(span: int, edges: Array) -> Array:
    """The matrix that averages the frequencies of a frame of `span` samples within bands."""
    bins = np.arange(span // 2 + 1)[:, None]
    overlap = np.maximum(np.minimum(bins + 0.5, span * edges[1:]) - np.maximum(bins - 0.5, span * edges[:-1]), 0)
    means: Array = (overlap / overlap.sum(0)).astype(np.float32)
    return means


def _summary(rows: Array, window: int) -> Array:
    """Statistics of shape (rows, statistics, groups of bands). All but the last are log powers."""
    power = spectrogram(rows, window, _WINDOWS[window])
    means = _group_means(min(window, rows.shape[1]), window)
    ranks = _rank_weights(power.shape[1])
    each = ranks[-1:]
    logs, spectrum = np.log(power @ means), each @ power
    swings = logs - each @ logs
    together = np.tanh(swings.sum(2) / swings.shape[2])[:, None] @ swings / power.shape[1]
    statistics = [
        ranks[:-1] @ np.sort(logs, 1),
        np.log(spectrum @ means),
        -2 * np.log(spectrum**-0.5 @ means),
        each @ np.log(power) @ means,
        together,
    ]
    return np.concatenate(statistics, 1)


def _differences(rows: Array) -> Array:
    """Statistics of shape (rows, 6, statistics): of the samples, their changes over two long lags, and their first,
    second and sixth differences. These see between dense steps. All are log powers but the last, which is a skewness.
    """
    length = rows.shape[1]
    series = [rows, *(rows[:, lag:] - rows[:, :-lag] for lag in (min(12, length - 1), min(3, length - 1), 1))]
    for orders in (1, 4):
        series.append(np.diff(series[-1], min(orders, series[-1].shape[1] - 1)))
    signed = np.zeros((len(rows), len(series), 1, length), np.float32)
    for index, values in enumerate(series):
        signed[:, index, 0, -values.shape[1] :] = values
    signed *= np.abs(signed)
    weights = _padded_weights(tuple(values.shape[1] for values in series))
    powers = (np.sort(np.abs(signed)) @ weights)[:, :, 0] + _SILENCE
    skewness = 4 * np.abs(signed @ weights[..., -1:])[:, :, 0] / powers[..., -1:]
    return np.concatenate([np.log(powers), skewness], 2)


@lru_cache(8)
def _padded_weights(counts: tuple[int, ...]) -> Array:
    """The rank weights of each series in `_differences`, which zeros precede, over its gain for white noise."""
    padded = [np.pad(_rank_weights(count).T, ((counts[0] - count, 0), (0, 0))) for count in counts]
    weights: Array = np.array(padded) / np.array([1, 2, 2, 2, 6, 924], np.float32)[:, None, None]
    return weights


@lru_cache(64)
def _frames(length: int, window: int, steepness: int) -> tuple[Array, Array]:
    """The samples of frames that overlap by half or more, placed alike from both ends, and their taper."""
    span = min(window, length)
    pairs = (length - span) // span + 1
    first = np.arange(pairs) * (length - span) // (2 * pairs - 1)
    taper = np.sin(np.pi * (np.arange(span) + 0.5) / span) ** steepness
    return np.unique([first, length - span - first])[:, None] + np.arange(span), taper / np.linalg.norm(taper)


@lru_cache
def _groups(window: int) -> tuple[Array, Array, Array]:
    """Bands merged until this window tells them apart: their edges, each band's group, and each group's middle band."""
    edges = EDGES[np.unique(np.floor(EDGES * window / 1.3), return_index=True)[1]]
    return edges, np.searchsorted(edges, CENTRES) - 1, np.searchsorted(EDGES, (edges[1:] + edges[:-1]) / 2) - 1


@lru_cache(64)
def _group_means(span: int, window: int) -> Array:
    return band_means(span, _groups(window)[0])


@lru_cache(64)
def _rank_weights(count: int) -> Array:
    """Weights on sorted values: smooth quantiles, which are steadier than single ranks, and last the mean."""
    ranks = (np.arange(count) + 0.5) / count
    widths = 0.3 * np.minimum(_QUANTILES, 1 - _QUANTILES) + 0.3 / count
    weights = np.maximum(1 - ((ranks - _QUANTILES[:, None]) / (2 * widths[:, None])) ** 2, 0)
    weights = np.vstack([weights, np.ones(count)])
    normalised: Array = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return normalised
