"""The level of white noise in a signal, from the quiet cells of its spectrogram.

The median of the finest wavelet details takes a rough or oscillating signal for noise. Few signals fill the whole
time-frequency plane, so the cells that they leave empty are a safer guide.
"""

from functools import cache

import numpy as np

from shrinkwave._arrays import read_only, windows
from shrinkwave._native import threads
from shrinkwave._native.compile import jitable, kernel
from shrinkwave._types import Array
from shrinkwave.noise.white.rough import evenly_rough, power_between_steps, power_under_slope

_WINDOWS = (16, 64, 256, 1024)  # short windows see between pulses, and long ones between tones
_SAMPLES = (1 << 15, 1 << 19)  # a sixteenth of a long record is measured, within these bounds: sigma to 0.5% and 0.1%
_STRETCHES = 32  # in this many places
_TASK = 1 << 16  # samples of a batch that are measured together
_FLAT_RUN = 12  # this many equal samples in a row hold no noise
_FLICKER = 0.35  # at least half of the changes that noise makes are followed by another at once; steps come alone
_BANDS = 8  # the lowest is never used, because most signals fill it
_QUIET = 2.5  # a cell's surroundings may hold this many times the noise: lower resists signal, and wastes cells
_QUIET_MEAN = 0.98  # the mean power of the cells of unit noise that pass that test
_LEAST_CELLS = 8  # fewer quiet cells than this may be quiet by chance
_BAND_SLACK = 2.2  # a band this many times 1 / sqrt(cells) above the floor holds signal
_LEAST_SLACK = 0.03  # so that a long record's floor is not just its lowest band
_LUCK = 0.9  # the least of several estimates is low by this over the root of the samples
_SLOPE_WINDOW = 64
_LEAST_FALL = 2.4  # a spectrum that falls by less than this factor is as good as flat at its end
_STEADY = 1.08  # a top band with more than this times the quiet cells' power has busy and quiet times
_FEW_SAMPLES = 15
_MOST_SORTED = 1024  # about this many differences are searched for steps
_UNKNOWN = 1e30  # a power above any, where the largest difference is 1; kernels know no infinity
_CLEARLY_LESS = 0.45  # the estimate between steps is less steady, and is used only below this share of the other


def signal_level(stack: Array) -> Array:
    """Estimate the standard deviation of white noise in each signal of a stack.

    Parameters
    ----------
    stack
        Finite signals, of shape (items, channels, samples).

    Returns
    -------
    ndarray
        Shape (items, channels). It is the level of each part of complex data, and 0 for clean steps.
        Stretches that are exactly flat are left out.
    """
    rows = stack.reshape(-1, stack.shape[-1])
    samples = min(rows.shape[1], max(min(rows.shape[1] // 16, _SAMPLES[1]), _SAMPLES[0]))
    spans = threads.spans(len(rows), _TASK // samples)
    levels = threads.run(lambda span: _levels(rows[slice(*span)], samples), spans)
    return np.concatenate(levels).reshape(stack.shape[:2])


def _levels(rows: Array, samples: int) -> Array:
    differences = np.zeros((len(rows), samples), np.result_type(rows, np.float64))
    counts = np.zeros(len(rows), np.int64)
    _gather_differences(read_only(rows), differences, counts)
    differences[np.arange(differences.shape[1]) >= counts[:, None]] = 0
    unit = np.abs(differences).max(axis=1, keepdims=True)
    differences.view(np.float64)[:] /= np.where(unit > 0, unit, 1.0)
    parts = 2 if np.iscomplexobj(rows) else 1
    levels: Array = np.sqrt(_powers(differences, np.maximum(counts - 1, 0)) / parts) * unit[:, 0] * 2
    return levels


def _powers(differences: Array, counts: Array) -> Array:
    """The noise power of each row, of which `counts` second differences are real."""
    bends = np.diff(differences)  # unlike the samples, they leak no trend into a window
    power, sloping = np.full((2, len(bends)), _UNKNOWN)
    longest = _WINDOWS[-1] if bends.shape[1] >= 1.5 * _WINDOWS[-1] else _WINDOWS[-1] // 2
    for window in (*_WINDOWS[:-1], longest):
        frames = np.where(counts >= 1.5 * window, 2 * counts // window - 1, 0)
        if frames.any():
            cells = _cell_powers(bends, window)
            _lower_to_floors(cells, frames, np.empty_like(cells[0]), np.empty((2, _BANDS - 1)), power)
            if window == _SLOPE_WINDOW:
                sloping = _sloping_floors(cells, frames, differences, counts + 1, power)
    power *= 1 + _LUCK / np.sqrt(counts + 1)
    short = power >= _UNKNOWN
    if short.any():
        power[short] = _median_power(bends[short], counts[short])
    stepping = power_between_steps(differences[:, :: differences.shape[1] // _MOST_SORTED | 1])
    return np.where(stepping < _CLEARLY_LESS * power, stepping, np.minimum(sloping, power))


def _sloping_floors(cells: Array, frames: Array, differences: Array, counts: Array, quiet: Array) -> Array:
    """The floor of the rows that are rough everywhere alike. Others, such as steps, have quiet cells to go by."""
    floors, means = np.full(len(cells), np.inf), cells.mean(axis=1)
    means = (means * (np.arange(means.shape[1]) < frames[:, None])[..., None]).sum(1) / np.maximum(frames, 1)[:, None]
    bottom, top = means[:, :4].mean(axis=1), means[:, -4:].mean(axis=1)
    chance = 1 + 1 / np.sqrt(frames + 1)
    rows = np.flatnonzero((bottom > _LEAST_FALL * chance * top) & (top < _STEADY * chance * quiet))
    if rows.size and (rows := rows[evenly_rough(differences[rows], counts[rows])]).size:
        floors[rows] = power_under_slope(differences[rows], counts[rows])
    return floors


@kernel
def _gather_differences(rows: Array, differences: Array, counts: Array) -> None:
    """Half of each difference outside flat runs, which cannot overflow."""
    length = rows.shape[1]
    stretches = _STRETCHES if length > differences.shape[1] else 1
    for row in range(len(rows)):
        y, count, island, changes, flickers = rows[row], 0, 0, 0, 0
        for stretch in range(stretches):
            run, quota = 0, differences.shape[1] * (stretch + 1) // stretches
            for i in range(max(1, length * stretch // stretches), length * (stretch + 1) // stretches):
                if count == quota:
                    break
                if y[i] != y[i - 1]:
                    changes += 1
                    flickers += i == 1 or y[i - 1] != y[i - 2]
                    run = 0
                run += 1
                if run < _FLAT_RUN:
                    differences[row, count] = 0.5 * y[i] - 0.5 * y[i - 1]
                    count += 1
                elif run == _FLAT_RUN:
                    count = island if count - island < 2 * _FLAT_RUN else count - _FLAT_RUN + 1  # or a clean pulse
                    island = count
        counts[row] = count if flickers > _FLICKER * changes else 0


def _cell_powers(bends: Array, window: int) -> Array:
    """Spectrograms of shape (rows, sides, frames, bins), scaled so that white noise has its variance in every cell."""
    from scipy import fft

    taper, gains = _taper_and_gains(window)
    frames = windows(bends, window, window // 2) * taper
    bins = slice(window // (2 * _BANDS), window // 2)
    if np.iscomplexobj(bends):  # the second side holds the negative frequencies
        cells = np.stack([fft.fft(frames)[..., bins], fft.fft(frames.conj())[..., bins]], axis=1)
    else:
        cells = fft.rfft(frames)[:, None, :, bins]
    powers: Array = (cells.real**2 + cells.imag**2) / gains[bins]
    return powers


@cache
def _taper_and_gains(window: int) -> tuple[Array, Array]:
    taper = np.sin(np.pi * (np.arange(window) + 0.5) / window) ** 2
    lags = [taper[lag:] @ taper[: window - lag] for lag in range(3)]
    angles = 2 * np.pi * np.arange(window) / window
    # White noise's second differences have covariances 6, −4 and 1.
    return taper, 6 * lags[0] - 8 * lags[1] * np.cos(angles) + 2 * lags[2] * np.cos(2 * angles)


@jitable
def _agreed_floor(sums: Array, counts: Array) -> float:
    """The mean power in the bands that hold no more than the others, or -1 if they have too few cells."""
    floor = _UNKNOWN
    for _ in range(_BANDS // 2):
        total, cells = 0.0, 0.0
        for band in range(len(sums)):
            count = max(counts[band], 1.0)
            if sums[band] <= floor * count * (1 + _BAND_SLACK / count**0.5 + _LEAST_SLACK):
                total, cells = total + sums[band], cells + counts[band]
        if floor == _UNKNOWN and cells < _LEAST_CELLS:
            return -1.0
        floor = total / max(cells, 1.0)
    return floor / _QUIET_MEAN


@kernel
def _lower_to_floors(cells: Array, frames: Array, around: Array, bands: Array, floors: Array) -> None:
    """Lower a cut on the power around each cell until the cells below it agree with it, and `floors` to their mean."""
    sides, bins, sums, counts = cells.shape[1], cells.shape[3], bands[0], bands[1]
    for row in range(len(cells)):
        power, last = cells[row], frames[row] - 1
        for side in range(sides):
            for t in range(last + 1):
                before, after = max(t - 1, 0), min(t + 1, last)
                left = middle = power[side, before, 0] + power[side, t, 0] + power[side, after, 0]
                for k in range(bins):
                    j = min(k + 1, bins - 1)
                    right = power[side, before, j] + power[side, t, j] + power[side, after, j]
                    around[side, t, k] = (left + middle + right) / 9
                    left, middle = middle, right
        cut, lower = 1e31, 1e30
        while lower < 0.99 * cut:
            cut, total, count = lower, 0.0, 0.0
            for side in range(sides):
                own, near = power[side].ravel(), around[side].ravel()
                for i in range((last + 1) * bins):
                    total += own[i] * (near[i] <= cut)
                    count += near[i] <= cut
            lower = _QUIET * total / max(count, 1.0) / _QUIET_MEAN
        width = bins // len(sums)
        for band in range(len(sums)):
            total, count = 0.0, 0.0
            for side in range(sides):
                for t in range(last + 1):
                    for k in range(band * width, (band + 1) * width):
                        total += power[side, t, k] * (around[side, t, k] <= cut)
                        count += around[side, t, k] <= cut
            sums[band], counts[band] = total, count
        floor = _agreed_floor(sums, counts)
        if floor >= 0:
            floors[row] = min(floors[row], floor)


def _median_power(bends: Array, counts: Array) -> Array:
    """For signals too short for a spectrogram: the lower of the medians of the second and fourth differences."""
    power = np.where(counts > 0, np.inf, 0.0)
    for skipped, gain in ((0, 6), (2, 70)):
        rows = np.flatnonzero(counts > 2 * skipped)
        sizes, last = np.abs(np.diff(bends[rows], skipped)), counts[rows, None] - skipped - 1
        sizes = np.sort(np.where(np.arange(sizes.shape[1]) <= last, sizes, np.inf))
        medians = np.take_along_axis(sizes, np.hstack([last // 2, (last + 1) // 2]), axis=1).mean(axis=1)
        finer, coarser = medians**2 / gain, power[rows]
        # In a few samples even fourth differences hold signal, and the more so the further they fell from the second.
        falling = (counts[rows] < _FEW_SAMPLES) & (_LEAST_FALL * finer < coarser) & (skipped > 0)
        power[rows] = np.minimum(
            coarser, finer * np.divide(_LEAST_FALL * finer, coarser, np.ones(len(rows)), where=falling)
        )
    median_of_unit_noise = np.log(2) if np.iscomplexobj(bends) else 0.4549
    return np.asarray(power / median_of_unit_noise)
