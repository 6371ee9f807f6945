"""Hum from the mains, and steady tones of any origin.

Each harmonic is a carrier times an envelope that wanders. The envelope is a penalised spline (Eilers and Marx 1996),
as stiff as generalised cross-validation allows, and the carriers follow the phase of the clearest harmonic.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._types import Array

_KNOT_CYCLES = 5  # between knots: at 50 Hz an envelope can follow a few hertz
_FEWEST_SAMPLES = 6  # between knots
_STIFFNESS = 10.0 ** np.arange(10, -1, -1)  # where the knots are that far apart
_PILOTS = 3  # the harmonics that may set the phase. A higher one is hum only if it keeps in step with that
_MOST_HARMONICS = 100
_PATIENCE = 8  # the search ends after this many harmonics in a row are absent
_TONE_WINDOW = 4096
_TONE_HEIGHT = 12.0  # over the neighbouring frequencies, in power


def remove_hum(rows: Array, seconds: Array, mains: float) -> Array:
    """The hum in rows of shape (rows, samples), to be subtracted from them. It is 0 where they hold NaN.

    `seconds` holds the sorted times of the samples, and `mains` the nominal frequency in hertz. Harmonics above
    half the sampling rate are found at their aliases, unless those are so slow that they could be the signal.
    """
    if np.iscomplexobj(rows):
        return remove_hum(rows.real, seconds, mains) + 1j * remove_hum(rows.imag, seconds, mains)
    tones = np.zeros(rows.shape, np.result_type(rows, np.float32))
    for row, found in zip(rows, tones, strict=True):
        known = np.isfinite(row)
        cycles, values = (seconds[known] - seconds[0]) * float(mains), row[known].astype(float)
        if len(values) >= 4 * _FEWEST_SAMPLES and np.ptp(cycles) >= 3 and np.ptp(values):
            found[known] = np.ptp(values) * _hum((values - values[0]) / np.ptp(values), cycles)
    return tones


def _hum(values: Array, cycles: Array) -> Array:
    """A first fit of the lowest harmonics gives the phase, and shows where the signal is too busy to be trusted."""
    spline, phase = _Spline(cycles), 2 * np.pi * cycles
    rest, pilots = spline.fast_part(values), []
    for order in range(1, _PILOTS + 1):
        carrier = np.exp(1j * order * phase)
        offset = 0.0 if spline.is_slow(carrier) else spline.offset(rest * carrier.conj(), order)
        carrier *= np.exp(1j * offset * cycles)
        tone, envelope, clarity = spline.harmonic(rest, carrier)
        rest = rest - spline.fast_part(tone)
        wander = np.unwrap(np.angle(envelope)) * (clarity > 2)
        pilots.append((clarity, phase + (offset * cycles + wander) / order * (clarity > 0)))
    turn = np.exp(1j * max(pilots, key=lambda pilot: pilot[0])[1])
    busy = spline.local_mean(spline.local_mean(rest**2))
    spline.weigh(1 / np.maximum(busy / (1.5 * np.median(busy) + 1e-12), 1))

    hum, found, order = np.zeros_like(values), [0], 0
    rest, carrier = spline.fast_part(values), np.ones_like(turn)
    while (order := order + 1) <= min(found[-1] + _PATIENCE, _MOST_HARMONICS):
        carrier = carrier * turn
        tone, _, clarity = spline.harmonic(rest, carrier, in_step=order > _PILOTS)
        if clarity:
            hum, rest, found = hum + tone, rest - spline.fast_part(tone), [*found, order]
    # Loud harmonics disturb each other at the ends and at gaps, so what they left is fitted again.
    for order in found[1:] * 2:
        hum += spline.harmonic(spline.fast_part(values - hum), turn**order)[0]
    return hum


class _Spline:
    """Fits envelopes to samples whose times are given in cycles of the mains."""

    def __init__(self, cycles: Array) -> None:
        from scipy.interpolate import BSpline

        steps = np.diff(cycles)
        least = _FEWEST_SAMPLES * np.median(steps[steps > 0])
        self.spacing = max(min(_KNOT_CYCLES, np.ptp(cycles) / 30), 0.75, least)
        self.stiffnesses = np.minimum(_STIFFNESS * max(_KNOT_CYCLES / self.spacing, 1) ** 4, _STIFFNESS[0])
        # A long pause is shortened, so that the knots are never many more than the samples.
        places = np.cumulative_sum(np.minimum(steps / self.spacing, 30), include_initial=True)
        count = int(places[-1]) + 1
        self.basis = BSpline.design_matrix(places * (count - 1e-6) / places[-1], np.arange(-3.0, count + 4), 3)
        reach = max(4 * least, 1) / 2
        self.starts, self.stops = np.searchsorted(cycles, [cycles - reach, cycles + reach])
        self.weigh(np.ones(len(cycles)))

    def weigh(self, weights: Array) -> None:
        """Give each sample this say in the fits that follow."""
        from scipy import sparse
        from scipy.linalg import cholesky_banded

        def factor(matrix: Array) -> Array:
            return np.asarray(cholesky_banded([np.pad(matrix.diagonal(k), (k, 0)) for k in (3, 2, 1, 0)]))

        self.weights = weights
        self.gram = self.basis.T @ self.basis.multiply(weights[:, None])
        density = self.gram.sum(axis=1)
        identity = sparse.eye_array(len(density), format="csr")
        bends = identity[2:] - 2 * identity[1:-1] + identity[:-2]
        ridge, penalty = 1e-7 * density.mean() * identity, density.mean() * (bends.T @ bends)
        self.factors = [factor(self.gram + ridge + stiffness * penalty) for stiffness in (*self.stiffnesses, 0)]
        self.count = np.minimum(self.basis.sum(axis=0), 1).sum()
        self.freedoms = 1.5 + (density**0.25).sum() / (64 * density.mean() * self.stiffnesses) ** 0.25

    def local_mean(self, values: Array) -> Array:
        sums = np.cumulative_sum(values, include_initial=True)
        return np.asarray((sums[self.stops] - sums[self.starts]) / (self.stops - self.starts))

    def fast_part(self, values: Array) -> Array:
        """The values without their slow part, which would leak into the envelopes at gaps and ends."""
        rest = values - self.local_mean(values)
        return np.asarray(rest - self.local_mean(rest))

    def is_slow(self, carrier: Array) -> bool:
        """Whether the sampling turns this carrier into a drift, which cannot be told from the signal."""
        return bool(np.mean(np.abs(self.fast_part(carrier)) ** 2) < 0.05)

    def offset(self, shifted: Array, order: int) -> float:
        """How far the strongest tone within 1% of a harmonic lies from it, in radians a cycle."""
        sums = self.basis.T @ shifted
        offsets = 2 * np.pi * np.fft.fftfreq(4 * len(sums), self.spacing)
        heights = np.abs(np.fft.fft(sums, len(offsets))) * (np.abs(offsets) <= 0.02 * np.pi * order)
        return float(offsets[heights.argmax()])

    def harmonic(self, rest: Array, carrier: Array, in_step: bool = False) -> tuple[Array, Array, float]:
        """The tone on this carrier, its envelope, and its power over the most that chance gives, or 0 if less."""
        from scipy.linalg import cho_solve_banded

        sums = self.basis.T @ (self.weights * rest * carrier.conj())
        fits = np.array([cho_solve_banded((factor, False), sums, check_finite=False) for factor in self.factors])
        explained = ((2 * sums - (self.gram @ fits.T).T) * fits.conj()).real.sum(axis=1)
        misfits = np.maximum(explained[-1] - explained[:-1], 1e-30)
        best = (misfits / np.maximum(self.count - 1.3 * self.freedoms, 1e-3) ** 2).argmin()
        spent = self.freedoms[best]
        spare = max(self.count - spent, 1e-3)
        chance = misfits[best] / spare * (2 * spent + 5) * (1 + 3 / spare)
        envelope, clarity = self.basis @ fits[best], explained[best] / chance
        if clarity <= 1 or (in_step and 4 * explained[0] < explained[best]) or self.is_slow(carrier):
            return np.zeros_like(rest), envelope, 0.0
        tone = (envelope * carrier).real
        seen = self.fast_part(tone)
        # Fitting the height undoes what `fast_part` took, and the doubling of a tone that meets its own alias.
        height = (self.weights * seen) @ rest / ((self.weights * seen) @ seen)
        return tone * height * (1 - clarity**-2), envelope, clarity


def steady_tones(rows: Array) -> Array:
    """The frequencies, in cycles a sample, of narrow lines that last through most of the rows, clearest first."""
    window = min(_TONE_WINDOW, rows.shape[1] // 4)
    if window < 64:
        return np.zeros(0)
    starts = np.linspace(0, rows.shape[1] - window - 1, 8).astype(int)
    frames = sliding_window_view(rows[:: -(-len(rows) // 8)], window + 1, axis=1)[:, starts] * np.float64(1)
    for index in np.argwhere(~np.isfinite(frames).all(axis=2)):
        frame = frames[*index]
        known = np.flatnonzero(np.isfinite(frame))
        frame[:] = np.interp(np.arange(len(frame)), known, frame[known]) if len(known) else 0
    changes = np.diff(frames)
    changes /= np.maximum(np.abs(changes).max(axis=(1, 2), keepdims=True), np.finfo(float).tiny)
    power = np.abs(np.fft.fft(changes * np.hanning(window))) ** 2
    bins = np.arange(window // 2 + 1)
    power = np.median((power[..., bins] + power[..., -bins]).mean(axis=0), axis=0)
    power += 1e-10 * power.max() + 1e-30
    near = sliding_window_view(np.pad(power, 12, "reflect"), 25)
    heights = power / np.median(near, axis=1)
    peaks = np.flatnonzero((heights > _TONE_HEIGHT) & (power == near[:, 9:16].max(axis=1)) & (bins > 8))
    peaks = peaks[np.argsort(-heights[peaks])]
    before, top, after = np.log(near[peaks, 11:14]).T
    return np.asarray((peaks + (after - before) / (4 * top - 2 * (before + after) + 1e-12)) / window)
