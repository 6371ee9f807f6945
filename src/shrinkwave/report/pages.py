"""Gather what the page shows, and fill its template."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

import shrinkwave
from shrinkwave.plots.comparison import compare
from shrinkwave.plots.embed import data_url
from shrinkwave.plots.residual import examine
from shrinkwave.plots.view import View
from shrinkwave.results.fit import Fit
from shrinkwave.results.fits import Fits

Subjects: TypeAlias = Fit | Fits | Mapping[Any, Fit]
Axis: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | None

_MOST_SECTIONS = 12  # each takes about a second to draw; further fits have only their row in the overview


def figure(fits: Subjects, *, x: Axis = None, x_label: str | None = None) -> Figure:
    """Before, after and the residual of several fits in one figure, made without pyplot. The arguments are `page`'s."""
    return compare(view for name, fit in _named(fits).items() for view in _views(name, fit, x, x_label))


def page(
    fits: Subjects,
    *,
    title: str = "Denoising report",
    call: str | None = None,
    x: Axis = None,
    x_label: str | None = None,
    notes: Sequence[str] = (),
) -> str:
    """A page with the plots, the noise that was found and the residual checks. It has no script and loads nothing.

    Parameters
    ----------
    fits
        What `sw.fit` returned, or a mapping from names to fits.
    title
        The page's heading.
    call
        Python source that repeats the run, to be shown.
    x, x_label
        Where the samples of signals lie, or a mapping from a fit's name to that; and what the axis is called.
    notes
        Sentences to show below the heading.

    Returns
    -------
    The HTML. It is all ASCII, and so can be written in any encoding.
    """
    named = _named(fits)
    entries = [{"name": name, "fit": fit, "checks": fit.checks} for name, fit in named.items()]
    for entry, (name, fit) in zip(entries, islice(named.items(), _MOST_SECTIONS), strict=False):
        views = [
            replace(view, name=view.name.removeprefix(str(name)).strip()) for view in _views(name, fit, x, x_label)
        ]
        residual = examine(next(views[len(views) // 2].drawable()))
        entry.update(comparison=data_url(compare(views)), residual=residual and data_url(residual))
    environment = Environment(
        loader=PackageLoader("shrinkwave", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = environment.get_template("page.html").render(
        title=title, call=call, notes=notes, entries=entries, drawn=_MOST_SECTIONS, version=shrinkwave.__version__
    )
    return html.encode("ascii", "xmlcharrefreplace").decode()


def _named(fits: Subjects) -> Mapping[Any, Fit]:
    named = {fits.labels.name: fits} if isinstance(fits, Fit) else fits.parts if isinstance(fits, Fits) else fits
    if not named:
        raise ValueError("fits is empty. Pass what sw.fit returned, or a mapping from names to that.")
    return named


def _views(name: Any, fit: Fit, x: Axis, x_label: str | None) -> Iterator[View]:
    fit = replace(fit, labels=replace(fit.labels, name=str(name)))
    return fit.views(x.get(name) if isinstance(x, Mapping) else x, x_label or "")
