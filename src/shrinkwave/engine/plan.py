"""Resolve a request into a plan. Every decision about a call is made here, once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.engine.layout import MOST_CHANNELS, Layout, find_layout
from shrinkwave.engine.noise import noise_for
from shrinkwave.engine.request import Request, stack_noise
from shrinkwave.engine.spacing import is_scrambled, lay_on_grids, locate
from shrinkwave.engine.values import check_values
from shrinkwave.methods.automatic import Automatic, Joint
from shrinkwave.methods.base import Method
from shrinkwave.noise import NoiseModel
from shrinkwave.noise.recorder import FlatRegions
from shrinkwave.noise.resolve import check_suits
from shrinkwave.repair.hum import remove_hum
from shrinkwave.repair.positions import Positions


class Repairs(NamedTuple):
    """What is done about the faults of the data that are not noise.

    Attributes
    ----------
    gaps, fill
        Whether any sample is missing, and whether such samples get a value.
    outliers
        Whether spikes keep their values, are removed, or are shrunk like the rest, as a formula has it.
    keep_flat
        Whether exactly flat regions come back unchanged.
    hum
        The frequency of the mains, if it is to be removed.
    """

    gaps: bool
    fill: bool
    outliers: Literal["keep", "remove", "shrink"]
    keep_flat: bool
    hum: float | None


@dataclass(frozen=True)
class Plan:
    """All that is needed to denoise one array. `guessed` says that the roles of its axes were not stated."""

    layout: Layout
    positions: Positions
    noise: NoiseModel
    repairs: Repairs
    method: Method
    guessed: bool = False

    def item(self, index: int) -> "Plan":
        """The plan for one item of a batch whose items have their own noise."""
        return replace(self, noise=self.noise.parts[index])


def make_plan(samples: Array, request: Request, whole: Plan | None = None) -> tuple[Plan, Array]:
    """The plan for an array of floats, and the array as its stack. A tile keeps the axes and method of the `whole`."""
    if whole is None:
        layout = choose_axes(samples, request)
    else:
        layout = replace(whole.layout, shape=samples.shape, sorting=None)
    positions, layout = locate(request, layout)
    stack = layout.stack(samples)
    gaps = check_values(stack)
    if layout.sorting is not None and request.x is None and is_scrambled(stack, layout.sorting):
        return make_plan(samples, replace(request, coordinates={}), whole)
    observed = without_hum(stack, positions, request.hum)
    positions = lay_on_grids(positions, observed, gaps)
    noise, positions = noise_for(observed, gaps, request.method, stack_noise(request.noise, layout), positions)
    noise = noise if request.strength == 1 else noise.scaled(request.strength)
    automatic = isinstance(request.method, Automatic)
    repairs = Repairs(
        gaps=gaps,
        fill=request.missing == "fill",
        outliers="remove" if request.outliers == "remove" else "keep" if automatic else "shrink",
        keep_flat=automatic or FlatRegions in map(type, noise.components),
        hum=request.hum,
    )
    guessed = automatic and request.axes is None and sum(length > 1 for length in samples.shape) > 1
    method = _method_for(stack, request.method, noise) if whole is None else whole.method
    return Plan(layout, positions, noise, repairs, method, guessed), stack


def without_hum(stack: Array, positions: Positions, mains: float | None) -> Array:
    """A stack of signals less the mains and its harmonics."""
    if mains is None:
        return stack
    rows, seconds = stack.reshape(-1, stack.shape[-1]), positions.along(stack.shape[-1])
    return (rows - remove_hum(rows, np.abs(seconds - seconds[0]), mains)).astype(stack.dtype).reshape(stack.shape)


def choose_axes(samples: Array, request: Request) -> Layout:
    """The layout that was stated. What was not stated is decided from `x`, from labels, and from the data."""
    stated = find_layout(samples.shape, request.axes, request.channel_axis)
    if request.axes is not None or len(stated.space) == 1:
        return stated
    unordered = request.unordered
    if np.ndim(request.x) or request.hum is not None:  # signals, along the axis that matches x, or else the longest
        matching = [axis for axis in stated.space if (samples.shape[axis],) == np.shape(request.x)]
        matching = [axis for axis in matching if axis not in unordered] or matching
        along = matching[-1] if matching else max(stated.space, key=samples.shape.__getitem__)
        unordered = tuple(axis for axis in stated.space if axis != along)
    if not isinstance(request.method, Automatic):
        ordered = [axis for axis in stated.space if axis not in unordered]
        return stated.with_roles(ordered or stated.space, stated.channels)
    if request.channel_axis is not None and not unordered:
        return stated
    from shrinkwave.engine.axes import choose_layout

    with threads.serial_blas():
        chosen = choose_layout(samples, stated, unordered)
    return _suited(request.noise, chosen, stated) if isinstance(request.noise, NoiseModel) else chosen


def _suited(model: NoiseModel, chosen: Layout, stated: Layout) -> Layout:
    """A model that was fitted to other data brings the layout that it had there."""
    others = chosen.batch + chosen.channels
    for layout in chosen, stated, chosen.with_roles(chosen.space, others), chosen.with_roles(chosen.space, ()):
        with suppress(ValueError):
            check_suits(model, np.broadcast_to(0.0, layout.stack_shape))
            return layout
    return chosen


def mixes_channels(noise: NoiseModel) -> bool:
    """Whether stabilising turns the channels to the axes of the noise that they share."""
    return any(each.role == "channels" for each in noise.components)


def _method_for(stack: Array, method: Method, noise: NoiseModel) -> Method:
    """An automatic method goes through the principal axes of related channels, unless their noise has turned them.

    The method for images finds the axes of a few colours itself.
    """
    if not isinstance(method, Automatic) or stack.shape[1] <= (1 if stack.ndim == 3 else MOST_CHANNELS):
        return method
    if stack.ndim == 3 and mixes_channels(noise):
        return method
    from shrinkwave.engine.axes import axis_risks

    with threads.serial_blas():
        return Joint(method) if stack.ndim > 3 or axis_risks(stack, 1, [2]).related else method
