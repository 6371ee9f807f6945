"""A signal before and after, its residual, and a close-up of each."""

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.lib.stride_tricks import sliding_window_view

from shrinkwave._types import Array
from shrinkwave.plots.curve import draw_band, draw_curve
from shrinkwave.plots.style import BLUE, GREY, INK, ORANGE, VERMILION, dress, literal
from shrinkwave.plots.view import View

HEIGHT = 3.6  # inches
_CLOSE_UP = 240  # samples: few enough to be told apart
_FEWEST_CLOSE = 16
_QUARTERS = 4  # a close-up is tried at every quarter of its width
_TALLEST = 60  # the range of a close-up over the residual's size: beside a taller peak, no noise can be seen


def draw(panel: SubFigure, view: View) -> None:
    """Fill a panel with the whole signal on the left and its busiest stretch on the right."""
    data, estimate = view.data[0], view.estimate[0]
    x, label, dated = _axis(view)
    residual = data - estimate
    size = np.nansum(np.abs(residual)) / max(1, np.count_nonzero(~np.isnan(residual)))
    near = busiest(estimate, min(_CLOSE_UP, max(_FEWEST_CLOSE, len(data) // 5)), _TALLEST * size or np.inf)
    whole, close = panel.subplots(2, 2, sharex="col", width_ratios=[5, 2], height_ratios=[3, 1]).T
    for (above, below), part in (whole, slice(None)), (close, near):
        draw_curve(above, x[part], data[part], color=GREY, linewidth=0.8, label="before")
        draw_curve(above, x[part], estimate[part], color=BLUE, linewidth=1.1, label="after")
        if view.margin is not None:
            lower, upper = estimate[part] - view.margin[0, part], estimate[part] + view.margin[0, part]
            draw_band(above, x[part], lower, upper, facecolor=(BLUE, 0.3), label="95% interval")
        draw_curve(below, x[part], residual[part], color=VERMILION, linewidth=0.6)
        below.axhline(0, color=INK, linewidth=0.5)
        above.margins(x=0.01)
        above.ticklabel_format(axis="y", scilimits=(-5, 8))
        below.margins(x=0.01)
        _mark_axis(below, dated, falling=x[-1] < x[0], ticks=3 if part is near else 8)
    whole[0].axvspan(x[near][0], x[near][-1], facecolor=(ORANGE, 0.15), edgecolor=(ORANGE, 0.4), zorder=1)
    whole[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9, borderaxespad=0)
    dress(whole[0], title=literal(view.name) or "Whole signal", y=literal(view.unit, 30))
    dress(whole[1], x=label, y="residual")
    dress(close[0], title="Close-up")
    dress(close[1], x=label)


def busiest(values: Array, width: int, most: float) -> slice:
    """The stretch of this width whose range is greatest without passing `most`, or else whose range is least."""
    step = -(-width // _QUARTERS)
    starts = np.arange(0, len(values), step)
    low, high = (
        extreme.reduce(sliding_window_view(extreme.reduceat(values, starts), min(_QUARTERS, len(starts))), axis=1)
        for extreme in (np.fmin, np.fmax)
    )
    scores = np.nan_to_num(np.where(high - low <= most, high - low, low - high), nan=-np.inf)
    best = np.flatnonzero(scores == scores.max())
    start = min(starts[best[len(best) // 2]], max(0, len(values) - width))
    return slice(start, start + width)


def _axis(view: View) -> tuple[Array, str, bool]:
    """Monotonic positions, their label, and whether they are dates. Samples are numbered where nothing else serves."""
    if view.x is not None and view.x.dtype.kind in "iufmM":
        dated, label = view.x.dtype.kind == "M", literal(view.x_label, 40)
        if view.x.dtype.kind == "m":
            x, label = view.x / np.timedelta64(1, "s"), f"{label} (s)"
        else:
            x = dates.date2num(view.x) if dated else view.x.astype(float)  # type: ignore[no-untyped-call]
        known = np.isfinite(x)
        if known.any() and not known.all():
            x = np.interp(np.arange(len(x)), np.flatnonzero(known), x[known])
        if x[0] != x[-1] and ((x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all()):
            return x, label, dated
    return view.start(0) + np.arange(view.data.shape[1], dtype=float), "sample", False


def _mark_axis(axes: Axes, dated: bool, falling: bool, ticks: int) -> None:
    axes.xaxis.set_inverted(falling)
    if dated:
        locator = dates.AutoDateLocator(minticks=2, maxticks=ticks + 4)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-5, 9))
