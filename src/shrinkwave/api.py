"""The front door."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal

from shrinkwave._native import threads
from shrinkwave.containers import dispatch
from shrinkwave.engine.request import NoiseLike, Request
from shrinkwave.methods.automatic import as_method
from shrinkwave.methods.base import Method


def denoise(
    data: Any,
    method: str | Method = "auto",
    *,
    noise: NoiseLike | Mapping[Hashable, NoiseLike] = "auto",
    axes: int | str | Sequence[int | str] | None = None,
    channel_axis: int | str | None = None,
    x: Any = None,
    hum: float | None = None,
    strength: float = 1.0,
    missing: Literal["keep", "fill"] = "keep",
    outliers: Literal["keep", "remove"] = "keep",
    workers: int | None = None,
) -> Any:
    """Remove the noise from a signal, an image or a volume.

    Parameters
    ----------
    data
        Real or complex numbers, in a NumPy, masked or dask array, or a pandas, polars or xarray object. They are never
        written to. A DataFrame's numeric columns and a Dataset's variables are denoised apart; the rest pass through.
    method
        "auto" is the most accurate, "fast" is for throughput, and a `Shrinkage` is a textbook estimator.
    noise
        "auto" finds out what kind of noise there is. Otherwise the name of a kind or a tuple of names, a standard
        deviation or an array of them, or the `noise` of an earlier fit. 0 returns the input. For columns or variables,
        also a mapping from their names to any of these.
    axes
        The axes that are denoised together; the others are a batch. By default "auto" and "fast" decide from the data
        which axes are space, related channels or unrelated items. Other methods take all of them, except that an axis
        of length 4 or less, other than the longest, holds channels. pandas and xarray dimensions also go by name.
    channel_axis
        The axis of colours, leads, sweeps or spectra, which "auto" and "fast" denoise jointly.
    x
        The positions along a signal: numbers or dates in any order, a column's name, or one number, the spacing. By
        default a pandas index of times or floats, or an xarray coordinate.
    hum
        The frequency of the mains in hertz, to remove it and its harmonics. It needs `x` in seconds or as dates.
    strength
        A factor on the noise that was found: under 1 keeps more detail, and over 1 smooths more.
    missing
        Whether NaN and masked samples stay missing or are filled in.
    outliers
        Whether isolated spikes stay or are removed.
    workers
        The most threads to use, by default one for each core. The result does not depend on it.

    Returns
    -------
    The estimate, in the data's shape, units and container, and lazy for a dask array. Single precision stays single,
    and integers become float64.
    """
    request = Request(as_method(method), noise, axes, channel_axis, x, hum, strength, missing, outliers)
    with threads.limit(workers):
        return dispatch.denoise(data, request)


def fit(
    data: Any,
    method: str | Method = "auto",
    *,
    noise: NoiseLike | Mapping[Hashable, NoiseLike] = "auto",
    axes: int | str | Sequence[int | str] | None = None,
    channel_axis: int | str | None = None,
    x: Any = None,
    hum: float | None = None,
    strength: float = 1.0,
    missing: Literal["keep", "fill"] = "keep",
    outliers: Literal["keep", "remove"] = "keep",
    workers: int | None = None,
) -> Any:
    """Denoise as `denoise` does, with the same arguments, and return the whole story.

    Returns
    -------
    A `Fit`, or `Fits` for the separate columns of a DataFrame or variables of a Dataset.
    """
    request = Request(as_method(method), noise, axes, channel_axis, x, hum, strength, missing, outliers)
    with threads.limit(workers):
        return dispatch.fit(data, request)
