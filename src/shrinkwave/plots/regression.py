"""Figures of a regularisation path, and of the scores that choose an alpha on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from shrinkwave._types import Array
from shrinkwave.plots.style import BLUE, GREY, INK, PALETTE, VERMILION, dress, literal, new_figure

_MOST_CURVES = 1000  # the largest are drawn: more would only fill the picture in
_SIZE_MARKS = 8  # model sizes written along the top


def plot_path(alphas: Array, coefs: Array, names: Sequence[str], chosen: float | None, ax: Axes | None = None) -> Axes:
    """Draw each column of `coefs` against alpha, and name the largest: at the alpha `chosen`, if there is one."""
    ax, order = _alpha_axes(ax, alphas), np.argsort(alphas)
    sizes = abs(coefs).max(axis=0)
    at_choice = sizes if chosen is None else abs(coefs[abs(alphas - chosen).argmin()])
    ranked = np.lexsort((-sizes, -at_choice))
    for column, colour in zip(ranked, PALETTE, strict=False):
        marker = "o" if len(alphas) == 1 else ""
        ax.plot(alphas[order], coefs[order, column], color=colour, linewidth=1.6, marker=marker)
    if len(ranked):
        labels = [literal(names[column], 24) for column in ranked[: len(PALETTE)]]
        ax.legend(ax.lines[-len(labels) :], labels, fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    others = [np.column_stack([alphas[order], coefs[order, column]]) for column in ranked[len(PALETTE) : _MOST_CURVES]]
    ax.add_collection(LineCollection(others, colors=GREY, linewidths=0.7, zorder=1))
    ax.autoscale_view()
    if chosen is not None:
        ax.axvline(chosen, color=INK, linewidth=0.8, linestyle="--")
    title = (
        "Path" if len(ranked) <= _MOST_CURVES else f"Path of the {_MOST_CURVES:,} largest of {len(ranked):,} columns"
    )
    dress(ax, title=title, x="alpha", y="coefficient × the column's deviation")
    _mark_sizes(ax, alphas, np.count_nonzero(coefs, axis=1), "nonzero coefficients")
    return ax


def plot_scores(
    alphas: Array, scores: Array, errors: Array | None, sizes: Array, index: int, name: str, ax: Axes | None = None
) -> Axes:
    """Draw scores against alpha, in a band of one standard error, and mark the one at `index`."""
    ax, order = _alpha_axes(ax, alphas), np.argsort(alphas)
    ax.plot(alphas[order], scores[order], color=BLUE, linewidth=1.6)
    if errors is not None:
        low, high = (scores - errors)[order], (scores + errors)[order]
        ax.fill_between(alphas[order], low, high, color=BLUE, alpha=0.15, linewidth=0, label="± one standard error")
    ax.axvline(alphas[index], color=INK, linewidth=0.8, linestyle="--")
    ax.plot(
        alphas[index],
        scores[index],
        "o",
        color=VERMILION,
        label=f"alpha {alphas[index]:.3g}, {sizes[index]} in the model",
    )
    ax.legend(fontsize=8, edgecolor=GREY)  # framed, or its marker passes for a score
    dress(ax, title="Choice of alpha", x="alpha", y=name)
    _mark_sizes(ax, alphas, sizes, "columns in the model")
    return ax


def _alpha_axes(ax: Axes | None, alphas: Array) -> Axes:
    """Axes on which alpha falls to the right, so that the model grows as one reads."""
    ax = ax or new_figure(6.4, 4.2, pyplot=True).subplots()
    _set_scale(ax, alphas)
    ax.xaxis.set_inverted(True)
    return ax


def _set_scale(ax: Any, alphas: Array) -> None:
    if alphas.all():
        ax.set_xscale("log")
    elif alphas.any():
        ax.set_xscale("symlog", linthresh=alphas[alphas > 0].min())


def _mark_sizes(ax: Axes, alphas: Array, sizes: Array, label: str) -> None:
    marks = np.argsort(alphas)[np.unique(np.linspace(0, len(alphas) - 1, _SIZE_MARKS).astype(int))]
    top = ax.secondary_xaxis("top")
    _set_scale(top, alphas)
    top.set_xticks(alphas[marks], [str(size) for size in sizes[marks]])
    top.minorticks_off()
    top.set_xlabel(label, fontsize=8, color=INK)
    top.tick_params(labelsize=8, color=GREY, labelcolor=INK)
    top.spines["top"].set_color(GREY)
