"""How the noise's level changes: the logarithm of each tile's variance, as a law in its brightness plus a profile."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from shrinkwave._types import Array, Shape
from shrinkwave.noise.attribution import Change, share_of_noise
from shrinkwave.noise.counts import Counts
from shrinkwave.noise.laws import Curve, Rician, Speckle, TabulatedLaw, rice_moments
from shrinkwave.noise.profile import Profile
from shrinkwave.noise.smoothing import EVIDENCE, Regression, Smoother, looks_even
from shrinkwave.noise.survey import Survey, middle

LAWS = ("poisson", "speckle", "rician", "signal-dependent")

_FEWEST_TILES = 8
_COSINES = 100  # that make up a profile

Law = Counts | TabulatedLaw
Judge = Callable[[Regression, Change], float]


class Unevenness(NamedTuple):
    """A law and a profile, if any, and the level that each plane's tiles have under the law.

    That is None where the data fixed the law exactly, and 0 where there were too few tiles. `span` is the ratio of
    the law's largest standard deviation among the tiles to its smallest.
    """

    law: Law | None = None
    profile: Profile | None = None
    levels: Array | None = None
    span: float = 1.0


class _Formula(NamedTuple):
    """A law's log variance at each tile, the penalty for its parameters, and the law itself at any size."""

    kind: str
    logs: Array
    penalty: float
    build: Callable[[float], Law]


def fit_unevenness(
    survey: Survey, space: Shape, kinds: Collection[str], declared: bool, judge: Judge = share_of_noise
) -> Unevenness:
    """The law and the profile, among these kinds, that were declared or that the tiles give evidence of.

    Three changes are fitted in turn, and each is kept as far as it is noise: a formula, a curve, and a profile.
    """
    assumed = _assumed_law(survey, kinds) if declared else None
    sought = any(kind in kinds for kind in (*LAWS, "varying"))
    if not sought or len(survey.mean) < _FEWEST_TILES or (not declared and looks_even(survey)):
        return Unevenness(assumed, None, np.zeros(1))
    fit, known = Regression(survey), np.zeros_like(survey.logs)
    place = Smoother(fit, survey.tiles.place, _cosine_counts(survey, _COSINES if "varying" in kinds else 1))

    def cost(logs: Array) -> Array:
        rest = fit.rest(logs)
        by_place = np.maximum(fit.discount * place.evidence(rest) - EVIDENCE, 0)
        return np.asarray(fit.discount * (rest**2 @ fit.weights) - by_place)

    def kept_share(source: str, logs: Array, evidence: float | Array) -> float:
        if declared and (source in kinds or source != "varying"):
            return 1.0
        if source == "rician":
            return float(evidence > EVIDENCE)  # its floor has passed a test of its own
        return judge(fit, Change(source, logs, known, float(evidence))) if evidence > EVIDENCE / 2 else 0.0

    # First the best formula. `known` is the log variance of each tile by the changes that have been kept.
    formula, formulas = None, list(_formulas(fit, kinds, declared, cost))
    ranked = sorted(((float(cost(each.logs)) + each.penalty, each) for each in formulas), key=lambda pair: pair[0])
    # Texture in the bright parts can make another law fit better than Rice's, so his has a turn if that is refused.
    for least, each in ranked[:1] + [pair for pair in ranked[1:] if pair[1].kind == "rician"]:
        if share := kept_share(each.kind, each.logs, cost(known) - least):
            known, formula = share * each.logs, each if share == 1 else None
            break
    # Then a curve in the brightness on top of it, with which it is no longer a formula.
    exact = formula is not None and formula.kind == "rician"
    if "signal-dependent" in kinds and not exact and np.ptp(survey.mean):
        bend, penalty = _bend(fit, known)
        evidence = cost(known) - cost(known + bend) - fit.discount * penalty - EVIDENCE
        if share := kept_share("signal-dependent", bend, evidence):
            known, formula = known + share * bend, None
    levels = _plane_levels(fit, known)
    size = survey.unit * middle(levels)
    law = formula.build(size) if formula else _curve(survey, known, size) if np.ptp(known) else assumed
    found = Unevenness(law, None, None if exact else levels / middle(levels), math.exp(np.ptp(known) / 2))
    # Last a profile over the places, of what the law leaves.
    swell, on_grid, _ = place.fit(rest := fit.rest(known))
    if not (share := kept_share("varying", swell, fit.discount * place.evidence(rest) - EVIDENCE / 2)):
        return found
    if survey.tiles.samples.ndim > 2:
        fit.avoid_texture(known + swell)
        on_grid = Smoother(fit, survey.tiles.place, place.counts).fit(fit.rest(known))[1]
    logs = on_grid(tuple(min(4 * count - 3, length) for count, length in zip(place.counts, space, strict=True)))
    grid = np.exp(share * (logs - logs.max()) / 2)[None, None]
    return found._replace(profile=Profile(grid / math.sqrt(np.mean(grid**2)), space))


def exact_counts(survey: Survey, declared: bool) -> Counts | None:
    """Counts with no read noise, if the values lie on an even grid and their variance equals their mean in its steps.

    This is Fisher's index of dispersion. It holds however few the counts are, and though they are nowhere bright long.
    """
    rows = survey.tiles.rows
    if not len(rows):
        return None
    some = np.append(rows[:: 1 + rows.size // 1024], [lowest := float(rows.min()), rows.max()]).astype(float)
    rises = np.unique(some) - lowest
    if len(rises) < (2 if declared else 3):  # lone ones among zeros are taken for clean pulses
        return None
    # The gains and offsets to try: whole numbers, and the smallest step between values if all are multiples of it.
    grids = [(1.0, 0.0)] if lowest >= 0 and survey.unit < 1e12 and not np.any(some % 1) else []
    step = float(np.diff(rises).min())
    if survey.unit < 1e4 * step and np.abs((rises / step + 0.5) % 1 - 0.5).max() < 0.01:
        grids += [(step, offset) for offset in (0.0, lowest) if offset <= lowest]
    if not grids:
        return None
    freedom, power = survey.dof @ survey.fine, survey.fine_mean(survey.power)
    for gain, offset in dict.fromkeys(grids):
        mean = gain / survey.unit * (survey.mean - offset / survey.unit)
        lit = (power > 1e-20) & (mean > 0)
        if not lit.any():
            continue
        # The power over that of counts, and over one level for all. Clipping keeps edges and empty tiles from deciding.
        ratios, plain = (np.clip(power[lit] / variance, 0.02, 3.5) for variance in (mean[lit], middle(power[lit])))
        finest = np.minimum(survey.power[lit, -1] / mean[lit], 6)
        errors = np.sqrt(2 / np.array([freedom, survey.dof[-1]]) / len(ratios))
        misfit = freedom * np.sum(ratios - np.log(ratios) - plain + np.log(plain))
        dispersed = np.all(np.abs(np.log([ratios.mean(), finest.mean()])) < 0.06 + 3 * errors)
        if dispersed and misfit < EVIDENCE and (declared or len(ratios) >= _FEWEST_TILES):
            return Counts(gain, offset)
    return None


def _formulas(
    fit: Regression, kinds: Collection[str], declared: bool, cost: Callable[[Array], Array]
) -> Iterator[_Formula]:
    mean, unit, any_law = fit.survey.mean, fit.survey.unit, "signal-dependent" in kinds
    ordered = np.sort(mean[fit.weights >= 0.1 * fit.weights.mean()])
    darkest, reach = ordered[len(ordered) // 100], ordered[-1] - ordered[0]
    if reach < 1e-12:
        return
    if "poisson" in kinds or any_law:
        depths = reach * np.geomspace(1e-4, 30, 48)[:, None]  # of the line's zero, under the darkest tiles
        lines = np.log(np.maximum(mean - darkest + depths, depths / 2))
        # A profile can stand in for part of a line. Of those that fit about as well, the one that needs it least wins.
        costs = cost(lines)
        best = int(np.argmin(np.where(costs < costs.min() + EVIDENCE / 2, fit.rest(lines) ** 2 @ fit.weights, np.inf)))
        zero, lowest = unit * float(darkest - depths[best, 0]), unit * float(mean.min())
        yield _Formula("poisson", lines[best], EVIDENCE / 2, lambda size: _counts(size * (size / unit), zero, lowest))
    if ("speckle" in kinds or any_law) and (darkest > 0 or (declared and ordered[-1] > 0)):
        floor = float(max(darkest / 2, 1e-4 * ordered[-1]))
        logs = np.log(np.maximum(mean, 0) ** 2 + floor**2)
        yield _Formula("speckle", logs, EVIDENCE / 4, lambda size: Speckle(size / unit, floor * unit))
    if "rician" in kinds and (sigma := _rayleigh_floor(fit.survey, declared)):
        logs = 2 * np.log(np.interp(mean / sigma, *rice_moments(np.linspace(0, 12, 64))))
        yield _Formula("rician", logs, 0.0, lambda _: Rician(sigma * unit))


def _plane_levels(fit: Regression, known: Array) -> Array:
    """The level that a law leaves in each plane that has tiles. It is a median, which textured places do not raise."""
    survey = fit.survey
    variances = np.exp(survey.logs - known) / (1 - 2 / (9 * survey.dof @ survey.fine)) ** 3  # a chi-square's median
    planes = (survey.tiles.plane == plane for plane in np.unique(survey.tiles.plane))
    medians = [np.quantile(variances[at], 0.5, weights=fit.weights[at], method="inverted_cdf") for at in planes]
    levels: Array = np.sqrt(medians)
    return levels


def _bend(fit: Regression, known: Array) -> tuple[Array, float]:
    """What a smooth curve in the brightness adds to a law, and its penalty. No law has a valley, so none is fitted."""
    mean = fit.survey.mean
    order = np.argsort(mean)
    places = (np.searchsorted(mean[order], mean) / len(mean) + (mean - mean.min()) / np.ptp(mean)) / 2
    bend, _, penalty = Smoother(fit, places[:, None], (12,), order=2).fit(fit.rest(known))
    curve = (known + bend)[order]
    top = int(curve.argmax())
    for side in (curve[top:], curve[top::-1]):
        np.minimum.accumulate(side, out=side)
    bend[order] = curve - known[order]
    return bend, penalty


def _counts(gain: float, zero: float, darkest: float) -> Counts:
    """The line's zero is reported as an offset if it is above 0, and as read noise if not."""
    gain, offset = max(gain, np.finfo(float).tiny), max(zero, min(0.0, darkest))
    return Counts(gain, offset, math.sqrt(gain) * math.sqrt(offset - zero))


def _curve(survey: Survey, logs: Array, size: float) -> Curve:
    order = np.argsort(survey.mean)
    mean = survey.mean[order]
    values = np.unique(np.quantile(mean, np.linspace(0, 1, 33)) + np.linspace(mean[0], mean[-1], 33)) / 2
    return Curve(values * survey.unit, size * np.exp(np.interp(values, mean, logs[order]) / 2))


def _assumed_law(survey: Survey, kinds: Collection[str]) -> Law | None:
    """A declared law whose shape the tiles do not show: it starts at 0."""
    samples, unit = survey.tiles.samples, survey.unit
    size = unit * math.sqrt(middle(survey.fine_mean(survey.power))) if len(samples) else unit
    if "rician" in kinds:
        return Rician(size)
    if "speckle" in kinds:
        return Speckle(size / unit, 0.01 * unit)
    return (
        _counts(size * (size / unit), lowest := float(samples.min(initial=0)), lowest) if "poisson" in kinds else None
    )


def _rayleigh_floor(survey: Survey, declared: bool) -> float:
    """The sigma of magnitudes, if the darkest tiles hold no signal, and 0 otherwise.

    Their samples must then have Rayleigh's contrast, and be likelier under his distribution than under the gamma and
    the normal one of that contrast. If it was declared, it is enough that the contrast is all in the fine grain.
    """
    rows, contrast = survey.rows, math.sqrt(4 / math.pi - 1)
    floor = np.sort(survey.mean)[len(rows) // 20]
    if floor <= 0 or rows.min() < 0:
        return 0.0
    for _ in range(8):
        dark = (survey.mean > 0) & (survey.mean < floor * (1 + 2.5 * contrast / math.sqrt(rows.shape[1])))
        floor = survey.mean[dark].mean()
    values = np.maximum(rows[dark].ravel() / floor, 0.02)
    if abs(values.std() / contrast - 1) > 0.03 + 2.5 / math.sqrt(values.size):
        return 0.0
    shape, logs = contrast**-2, np.log(values).mean()
    rayleigh = math.log(math.pi / 2) + logs - math.pi / 4 * np.mean(values**2)
    gamma = shape * math.log(shape) - math.lgamma(shape) + (shape - 1) * logs - shape
    normal = -math.log(2 * math.pi * math.e * values.var()) / 2
    power, bright = survey.fine_mean(survey.power), survey.mean > 1.7 * floor
    grain = power[dark].mean() / (contrast * floor) ** 2  # 1 for white noise alone
    rises = not bright.any() or power[bright].mean() > 1.4 * power[dark].mean()  # by Rice's law, 2 to 2.3 times
    plausible = 10 * dark.sum() > len(dark) and grain > 1 / 4 and rises
    likeliest = plausible and 2 * values.size * (rayleigh - max(gamma, normal)) > EVIDENCE
    return float(floor / math.sqrt(math.pi / 2)) if likeliest or (declared and grain > 2 / 3) else 0.0


def _cosine_counts(survey: Survey, most: int) -> Shape:
    """The number of a profile's cosines along each axis: as the tiles' places allow, and about so many in all."""
    counts = [min(max(len(np.unique(place)) // 2, 1), most) for place in survey.tiles.place.T]
    while math.prod(counts) > most:
        counts[counts.index(max(counts))] -= 1
    return tuple(counts)
