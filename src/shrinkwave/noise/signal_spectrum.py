"""The spectrum of the noise in signals, read from their features by a network that was fitted to simulations."""

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.noise.network import predict
from shrinkwave.noise.signal_features import CENTRES, SHARES, features
from shrinkwave.noise.spectra import Spectra, autocorrelation, faded

LONGEST = 1 << 14  # the most samples that the network is shown at once
DEEPEST = 1e-4  # no band is given less than this share of the mean power
_MOST_SAMPLES = 3 * LONGEST  # that are read of one record: its level to about 0.4%
_HARM_ODDS = (-3.5, -1.7)  # log odds: a guess goes from bold to wary as its chance of harm rises from 3% to 15%
_FEW_TIES = 0.02  # this share of equal neighbours is under the lowest quantile that the network sees
_FLAT_RUN = 12  # this many equal samples in a row hold no noise


def signal_spectrum(rows: Array, *, pooled: bool, white: bool = False) -> Spectra:
    """Estimate the noise in finite real or complex rows of shape (rows, samples), each with a level of its own.

    If `pooled`, they share one correlation. If not, `correlation` has a row for each, padded with zeros.
    `white` declares that the noise is white. Stretches that are exactly flat are left out.
    """
    seen, bold, wary, level, whiteness, harm = _read(rows)
    white_sigma = np.exp(level[:, 0] / 2)
    if white or not white_sigma.any():
        return Spectra(white_sigma)
    scale = np.ones(len(rows))
    if pooled and len(rows) > 1:
        scale = _relative_levels(_limited(seen) @ SHARES, _limited(bold) @ SHARES, white_sigma > 0)
        _, bold, wary, level, whiteness, harm = _read(_joined(rows, scale))
    if whiteness.min() >= 0:
        return Spectra(white_sigma)

    # The bold spectrum is the least risky. As the odds grow that it would do harm, the wary one takes its place.
    doubt = np.interp(harm, _HARM_ODDS, (0, 1))
    note = "Signal and noise are hard to tell apart here, so less was removed." if doubt.mean() > 0.5 else None
    logs = _limited(bold + np.log(1 - doubt + doubt * np.exp(wary - bold)))
    logs = faded(level + np.clip(-whiteness, 0, 1) * (logs - level), SHARES)
    coloured = np.ptp(logs, axis=1) > 0
    if not coloured.any():
        return Spectra(white_sigma if len(logs) < len(rows) else np.exp(logs[:, 0] / 2), None, note)
    found = autocorrelation(logs[coloured], CENTRES, rows.shape[1])
    correlation = np.zeros((len(logs), found.shape[1]))
    correlation[:, found.shape[1] // 2], correlation[coloured] = 1, found
    return Spectra(scale * np.exp(_log_mean(logs) / 2), correlation[0] if pooled else correlation, note)


def _read(rows: Array) -> tuple[Array, ...]:
    """Six arrays with a line for each row: the typical log powers in the bands, a bold and a wary guess at the noise's,
    its log power if it is white, the log odds that it is, and the log odds that the bold guess does harm.
    """

    def read(span: tuple[int, int]) -> Array:
        views = _views(rows[slice(*span)])
        if np.iscomplexobj(views):
            # Parts along the row's own axes stay the same when its phase is turned.
            changes = np.diff(views / np.maximum(np.abs(views).max((1, 2), keepdims=True), np.finfo(float).tiny))
            views = views * np.exp(-0.5j * np.angle((changes**2).sum((1, 2), keepdims=True)))
            views = np.concatenate([views.real, views.imag], axis=1)
        outputs = _outputs(views.reshape(-1, views.shape[2])).reshape(*views.shape[:2], -1)
        if views.shape[1] == 1:
            return outputs[:, 0]
        top = outputs.max(1, keepdims=True)
        powers = np.exp(outputs - top)
        odds = np.average(outputs[..., -2:], 1, powers[..., [-3, -3]])
        return np.hstack([(np.log(powers.mean(1)) + top[:, 0])[:, :-2], odds])

    spans = threads.spans(len(rows), 1 if rows.shape[1] > LONGEST else _MOST_SAMPLES // rows.shape[1])
    found = np.concatenate(threads.run(read, spans))
    spectra = found[:, :-3].reshape(len(rows), 3, -1).swapaxes(0, 1)
    level, whiteness, harm = found[:, -3:].T[..., None]
    return *spectra, level, whiteness, harm


def _outputs(rows: Array) -> Array:
    """The network's reading of real rows. A clean one gets powers that round to 0, and is white without doubt."""
    outputs = np.full((len(rows), 3 * len(SHARES) + 3), -1e4)  # three spectra, the level, and the two odds
    outputs[:, -2] *= -1
    noisy = _noisy(rows)
    counts = noisy.sum(1)
    for count in set(counts.tolist()) - {0, 1, 2}:
        chosen = counts == count
        samples, added = _dithered(rows[noisy & chosen[:, None]].reshape(-1, count))
        table, floor, bands = features(samples)
        found = predict("signals", table[:, None])[:, 0]  # row by row, so that no row's rounding depends on others
        found = found + np.concatenate([bands, bands, floor, np.zeros((len(floor), 2))], 1)
        found = np.concatenate([bands, found], 1)
        if added is not None:
            found[:, :-2] += np.log1p(-np.exp(np.minimum(added - found[:, :-2], -np.log(2))))
        outputs[chosen] = found
    return outputs


def _dithered(rows: Array) -> tuple[Array, Array | None]:
    """Rounded rows spread evenly over their step, and the log power that this adds. The same from either end.

    Equal neighbours would otherwise look like the flat stretches of a clean signal.
    """
    changes = np.abs(rows[:, 1:] - rows[:, :-1])
    tied = np.count_nonzero(changes, axis=1) < (1 - _FEW_TIES) * changes.shape[1]
    if not tied.any():
        return rows, None
    steps = changes.min(axis=1, where=changes > 0, initial=np.ptp(rows))[:, None]
    index = np.arange(rows.shape[1])
    dither = np.random.default_rng(0).uniform(-0.5, 0.5, len(index))[np.minimum(index, index[::-1])]
    return rows + tied[:, None] * steps * dither, np.where(tied[:, None], 2 * np.log(steps) - np.log(12), -np.inf)


def _views(rows: Array) -> Array:
    """Shape (rows, views, samples). Each view of one long row joins blocks from all over it, leaving out flat ones."""
    dtype, length, block = np.result_type(rows, float), rows.shape[1], LONGEST // 4
    if length <= LONGEST:
        return rows[:, None].astype(dtype, copy=False)
    blocks = np.lib.stride_tricks.sliding_window_view(rows[0], block)
    starts = _evenly(len(blocks), -(-length // block))
    glimpses = blocks[:, ::61][starts]
    starts = starts[changing] if (changing := (glimpses != glimpses[:, :1]).any(1)).any() else starts
    count = min(len(starts), _MOST_SAMPLES // block)
    views = -(-count * block // LONGEST)
    chosen = starts[_evenly(len(starts), -(-count // views) * views)].reshape(-1, views).T
    return blocks[chosen].reshape(1, views, -1).astype(dtype, copy=False)


def _relative_levels(seen: Array, guessed: Array, noisy: Array) -> Array:
    """The rows' levels up to one factor, from the mean log power that is typical of each, and that of its noise.

    The first is the steadier. It is followed unless a row's signal seems to be twice as large a part of it as is usual.
    """
    levels: Array = np.exp(np.minimum(seen + np.median((guessed - seen)[noisy]), guessed + np.log(2)) / 2)
    return levels


def _joined(rows: Array, scale: Array) -> Array:
    """One record made of some of the rows, each in units of its own noise."""
    live = np.flatnonzero(scale)
    chosen = live[_evenly(len(live), min(len(live), max(_MOST_SAMPLES // rows.shape[1], 12)))]
    pieces = [_views(rows[index, None]).ravel() / scale[index] for index in chosen]
    return np.concatenate([piece - piece.mean() for piece in pieces])[None]


def _noisy(rows: Array) -> Array:
    """Which samples may hold noise: none in flat stretches or in brief events between them, and none of clean steps."""
    if (rows[:, 1:] != rows[:, :-1]).all():
        return np.ones(rows.shape, bool)
    runs = _run_lengths(rows)
    flat = runs >= min(_FLAT_RUN, rows.shape[1])
    # At least half of the changes that noise makes are followed by another at once. Steps come alone.
    flickers = 3 * (runs == 1).sum(1, keepdims=True) > (1 / runs).sum(1, keepdims=True)
    noisy: Array = flickers & ~flat & (_run_lengths(flat) >= min(_FLAT_RUN, rows.shape[1]))
    return noisy


def _run_lengths(rows: Array) -> Array:
    """For each sample, the length of the run of equal ones to which it belongs."""
    starts = np.ones(rows.shape, bool)
    starts[:, 1:] = rows[:, 1:] != rows[:, :-1]
    lengths = np.diff(np.flatnonzero(starts), append=rows.size)
    return np.repeat(lengths, lengths).reshape(rows.shape)


def _evenly(length: int, count: int) -> Array:
    return np.rint(np.linspace(0, length - 1, count)).astype(int)


def _log_mean(logs: Array) -> Array:
    """The logarithm of the mean power over all frequencies."""
    mean: Array = np.logaddexp.reduce(logs + np.log(SHARES), axis=1)
    return mean


def _limited(logs: Array) -> Array:
    """Log spectra with no band deeper than the network was taught to see."""
    limited: Array = np.maximum(logs, _log_mean(logs)[:, None] + np.log(DEEPEST))
    return limited
