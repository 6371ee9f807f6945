"""What a column's values say about it."""

import re

import numpy as np
import pandas as pd

from shrinkwave._types import Array
from shrinkwave.io.storage import Codes, without_missing
from shrinkwave.repair.positions import in_sweeps

_RARE = 0.03  # of the steps: a clock's glitches and a sweep's restarts, and fewer than any noisy signal has
_EVEN = 0.02  # of a step: rounding moves an axis's steps this much, and noise moves a ramp's more
_FEW = 16  # levels, up to which whole numbers may be codes
_APART = 5  # mean steps between readings, by which a code lies outside their range
_CODE = re.compile(r"-?(?:[67]?9\.?9[9.]*(?:25)?|888+|3276[78]|65535|2\.147\d+e\+09|[139][.\d]*e\+[23]\d)|-9")


def find_codes(values: Array, repeats: float = 3) -> Codes:
    """The codes for a missing reading, which lie apart from the readings, however common they are.

    A number that is not spelled like a code must occur `repeats` times.
    """
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    codes = [level for level in {*levels[:3], *levels[-3:]} if _CODE.fullmatch(f"{level:.7g}")]
    others = values[np.isfinite(values) & ~np.isin(values, codes)]
    if len(others) < 2 or values.dtype.kind == "c":
        return ()
    margin = _APART * np.abs(np.diff(others)).mean()
    codes = [code for code in codes if not others.min() - margin <= code <= others.max() + margin]
    if counts.max() > _FEW * np.sort(counts)[-2:][0] and _CODE.fullmatch(f"{levels[counts.argmax()]:.7g}"):
        codes.append(levels[counts.argmax()])  # among the readings, but far commoner than any of them
    levels, counts = levels[~np.isin(levels, codes)], counts[~np.isin(levels, codes)]
    for ends, count in ((levels, counts[0]), (levels[::-1], counts[-1])):  # any number, if it repeats and is far off
        if count >= repeats and len(ends) > _APART and 2 * abs(ends[1] - ends[0]) > abs(ends[-1] - ends[1]):
            codes.append(ends[0])
    return tuple(sorted(codes))


def readings(column: pd.Series, repeats: float = 3) -> Array:
    """A column of real numbers, with NaN for its blanks and its codes."""
    values = column.to_numpy(float, na_value=np.nan)
    return np.asarray(without_missing(values, find_codes(values, repeats)))


def circle(values: Array) -> tuple[float, float] | None:
    """The start and the period of angles that wrap: their long steps are short ones the other way round."""
    low, high, steps = np.nanmin(values), np.nanmax(values), np.abs(steps_of(values))
    for start, period in ((0, 360), (-180, 360), (0, 2 * np.pi), (-np.pi, 2 * np.pi)):
        wraps = steps > period / 2
        if low > start - period / 100 and high < start + period * 1.01 and 0 < wraps.sum() < len(steps):
            usual = max(np.quantile(steps[~wraps], 0.9), period / 100)
            if np.median(period - steps[wraps]) < min(period / 4, 3 * usual):
                return start, period
    return None


def steps_of(values: Array) -> Array:
    """The steps between the values that are not missing."""
    return np.diff(values[np.isfinite(values)])


def is_ordered(values: Array) -> bool:
    """Whether the values rise or fall, or do so in sweeps."""
    return is_one_way(values, 0) or bool(in_sweeps(values[np.isfinite(values)]))


def is_one_way(values: Array, glitches: float = _RARE) -> bool:
    """Whether the values only rise or only fall, but for a rare jump back."""
    steps = steps_of(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises + falls and min(rises, falls) <= glitches * (rises + falls))


def is_even(values: Array) -> bool:
    """Whether nearly all steps have one size and most keep their direction, as in a ramp, a sawtooth or a triangle."""
    steps = np.abs(steps_of(values))
    usual = np.median(steps) if len(steps) > 2 and is_ordered(values) else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= _EVEN * usual) > 0.8)


def is_row_number(values: Array) -> bool:
    """Whether the values count up from 0 or 1."""
    return bool(len(values) > 1 and values[0] in (0, 1) and (np.diff(values) == 1).all())


def is_held(values: Array) -> bool:
    """Whether the values change only now and then."""
    steps = steps_of(values)
    return bool(4 * np.count_nonzero(steps) < len(steps))


def is_whole(values: Array) -> bool:
    return np.array_equal(values, np.rint(values), equal_nan=True)


def is_noiseless(values: Array) -> bool:
    """Whether the values repeat exactly, or are held or never turn back, and do not flicker as noise would."""
    period = int(np.argmax(values[1:] == values[0])) + 1
    if 1 < period < len(values) / 2 and np.array_equal(values[period:], values[:-period]):
        return True
    return is_even(values) or ((is_held(values) or is_one_way(values, 0)) and not _flickers(values))


def is_status(values: Array) -> bool:
    """Whether whole numbers wander by ones, count up or take few values, and do not scatter as counted events do."""
    steps = np.diff(values)
    wanders = np.abs(steps).mean() < 1.5 and not _flickers(values)
    counted = 0.7 * values.mean() < steps.var() / 2 < 1.4 * values.mean()
    return len(np.unique(values)) == 2 or (not counted and (has_few_levels(values) or wanders or is_one_way(values)))


def has_few_levels(values: Array) -> bool:
    return bool(len(np.unique(values)) <= min(_FEW, len(values) / 5))


def is_shuffled(values: Array) -> bool:
    """Whether the values are uncorrelated with the next few, as far as a sample of their size can show."""
    centred = values[np.isfinite(values)] - np.nanmean(values)
    products = (abs(centred[lag:] @ centred[:-lag]) for lag in (1, 2, 3))
    return len(centred) > _FEW and bool(max(products) < 3.5 * (centred @ centred) / len(centred) ** 0.5)


def is_scattered(values: Array) -> bool:
    """Whether the values are shuffled, and spread more evenly than noise is: uniform ones have a kurtosis of 1.8."""
    lowest = min(2.1, 3 - 6 / len(values) ** 0.5)  # that of Gaussian noise, in all but 1 sample of 100
    return is_shuffled(values) and bool(pd.Series(values / np.nanstd(values)).kurt() + 3 < lowest)


def _flickers(values: Array) -> bool:
    """Whether a step tends to be undone by the next. In white noise their correlation is −1/2, and without it 0."""
    steps = np.diff(values) - np.diff(values).mean()
    return bool(steps[1:] @ steps[:-1] < -0.15 * (steps @ steps))
