"""The recipes for images and volumes. Each row's estimate is the pilot of the next."""

from shrinkwave.methods.images.blocks import Blocks
from shrinkwave.methods.images.coarse import CoarseScales
from shrinkwave.methods.images.groups import Groups
from shrinkwave.methods.images.noisy import Average, Pass
from shrinkwave.methods.steps import Step
from shrinkwave.rules import ScaledSoft
from shrinkwave.shrinkers import Stein, Thresholded, Wiener

RULE = ScaledSoft(9)

QUICK: dict[int, tuple[Pass, ...]] = {
    2: (Step(Blocks(100), Thresholded(RULE, 2.55)), Step(Blocks(49), Wiener(0.85))),
    3: (Step(Blocks(125), Thresholded(RULE, 2.6)), Step(Blocks(64), Wiener(0.85))),
}
_COARSE = {axes: CoarseScales(QUICK[axes], 3, 0.04) for axes in QUICK}
_SMALL, _MIDDLE = Step(Groups(16, 64, 0, 1056), Stein()), Step(Groups(49, 32, 1, 2352), Wiener())
_VOLUME = (Step(Groups(27, 96, 0, 1296), Stein()), Step(Groups(48, 32, 1, 1296), Wiener()))

FAST = {(axes, noise): (*QUICK[axes], _COARSE[axes]) for axes in QUICK for noise in ("white", "correlated")}
AUTO: dict[tuple[int, str], tuple[Pass, ...]] = {
    (2, "white"): (
        *QUICK[2],
        Average((_SMALL, Step(Groups(121, 16, 3, 1056, True, 0.4), Stein()))),
        _MIDDLE,
        Step(Groups(36, 48, 1, 2352, True, 0.4), Wiener()),
        _COARSE[2],
    ),
    (2, "correlated"): (
        Step(Groups(16, 64, 0, 1056, taper=1.0), Stein(2.0, 0.1)),
        Step(Groups(56, 40, 0, 672), Wiener(1.1)),
        CoarseScales(
            (
                Step(Groups(9, 48, 0, 672, nearness=0.03, taper=3.0), Stein(1.5, 0.1)),
                Step(Groups(36, 24, 1, 672), Wiener(1.2)),
            ),
            depth=3,
            detail=0.6,
        ),
    ),
    (3, "white"): (*QUICK[3], *_VOLUME, Step(Groups(64, 48, 1, 2352, True, 0.4), Wiener()), _COARSE[3]),
    (3, "correlated"): (*QUICK[3], *_VOLUME, Step(Groups(64, 64, 1, 2352), Wiener()), _COARSE[3]),
}
