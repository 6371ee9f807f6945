"""The recipes, by the number of axes and the kind of noise. Each row's estimate is the pilot of the next.

The numbers of `Groups` are the samples of a patch, the patches of a group, the overlap of reference patches and the
candidates that are searched. `tuning/image_recipes.py` fits them all, and prints what each row earns.
"""

from typing import TypeAlias

from shrinkwave.methods.images.coarse import CoarseScales
from shrinkwave.methods.images.groups import Groups
from shrinkwave.methods.images.noisy import Average, Pass
from shrinkwave.methods.steps import Step
from shrinkwave.shrinkers import Stein, Wiener

Recipes: TypeAlias = dict[tuple[int, str], tuple[Pass, ...]]


def _coarse(*passes: Pass, detail: float) -> CoarseScales:
    return CoarseScales(passes, depth=3, detail=detail)


AUTO: Recipes = {
    (2, "white"): (
        Average(
            (
                Step(Groups(16, 40, 0, 1056, taper=4.0), Stein(1.1)),
                Step(Groups(256, 16, 3, 400, mix_patches=True), Stein()),
            )
        ),
        Step(Groups(30, 32, 1, 2352, mix_patches=True, feedback=0.2), Wiener(1.2)),
        Step(Groups(56, 32, 1, 2352, feedback=0.2, taper=3.0), Wiener()),
        _coarse(
            Step(Groups(16, 64, 0, 400, taper=3.0), Stein()),
            Step(Groups(36, 24, 1, 400), Wiener()),
            detail=0.25,
        ),
    ),
    (2, "correlated"): (
        Step(Groups(9, 40, 0, 2352, taper=1.0), Stein(2.0, ridge=0.1)),
        Step(Groups(56, 48, 0, 672, nearness=0.03), Wiener(1.1)),
        _coarse(
            Step(Groups(16, 40, 0, 2352, nearness=0.03, taper=3.0), Stein(1.35)),
            Step(Groups(36, 24, 1, 1600, feedback=0.2), Wiener(1.2)),
            detail=0.25,
        ),
    ),
    (3, "white"): (
        Step(Groups(343, 24, 1, 400, mix_patches=True), Stein(1.1, ridge=0.1)),
        Step(Groups(216, 48, 0, 672, mix_patches=True), Wiener(0.9)),
        Step(Groups(64, 32, 0, 1056), Wiener(1.1)),
        _coarse(
            Step(Groups(343, 48, 1, 2352, mix_patches=True), Stein()),
            Step(Groups(48, 24, 0, 672, taper=3.0), Wiener()),
            detail=0.6,
        ),
    ),
    (3, "correlated"): (
        Step(Groups(18, 96, 0, 1600), Stein(1.1)),
        Step(Groups(48, 40, 0, 1056), Wiener()),
        _coarse(
            Step(Groups(18, 96, 0, 1600), Stein(1.35, ridge=1.0)),
            Step(Groups(64, 48, 0, 400, taper=3.0), Wiener(1.1)),
            detail=1.5,
        ),
    ),
}

FAST: Recipes = {
    (2, "white"): (
        Step(Groups(121, 16, 1, 144, mix_patches=True, taper=1.0), Stein(ridge=0.5)),
        Step(Groups(16, 16, 0, 256, nearness=0.003), Wiener()),
        _coarse(
            Step(Groups(144, 8, 2, 256, mix_patches=True), Stein()),
            Step(Groups(16, 16, 0, 256, taper=3.0), Wiener()),
            detail=0.6,
        ),
    ),
    (2, "correlated"): (
        Step(Groups(16, 32, 0, 256), Stein(1.7)),
        Step(Groups(30, 24, 0, 144), Wiener()),
        _coarse(
            Step(Groups(16, 32, 0, 256, taper=3.0), Stein(1.35, ridge=0.5)),
            Step(Groups(30, 16, 0, 256), Wiener(1.1)),
            detail=0.6,
        ),
    ),
    (3, "white"): (
        Step(Groups(343, 16, 1, 400, mix_patches=True, taper=1.0), Stein(ridge=0.5)),
        Step(Groups(48, 24, 0, 256), Wiener(1.1)),
        _coarse(
            Step(Groups(343, 24, 0, 2352, mix_patches=True), Stein()),
            Step(Groups(48, 24, 0, 672, taper=3.0), Wiener()),
            detail=1.5,
        ),
    ),
    (3, "correlated"): (
        Step(Groups(8, 32, 2, 144, taper=3.0), Stein(1.2, ridge=0.5)),
        Step(Groups(36, 24, 0, 256), Wiener(1.1)),
        _coarse(
            Step(Groups(8, 48, 0, 144), Stein(1.35, ridge=1.0)),
            Step(Groups(48, 32, 0, 400, feedback=0.2), Wiener(1.35)),
            detail=1.5,
        ),
    ),
}
