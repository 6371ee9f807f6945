"""The steps of each method, and what each is there for. `tuning/signal_recipes.py` fits the numbers."""

from shrinkwave.methods.signals.fourier import Fourier
from shrinkwave.methods.signals.iteration import Passes
from shrinkwave.methods.signals.method import SignalMethod
from shrinkwave.methods.signals.polynomial import Polynomials
from shrinkwave.methods.signals.repeats import Repeats
from shrinkwave.methods.signals.wavelets import Wavelets
from shrinkwave.methods.steps import Step
from shrinkwave.rules import Hard, ScaledSoft
from shrinkwave.shrinkers import Thresholded, Wiener

STEEP, GENTLE = ScaledSoft(5), ScaledSoft(3)

AUTO = SignalMethod(
    "auto",
    steps=(
        Step(Wavelets(("haar",), Passes(12, 0.02)), Thresholded(STEEP, 3.4)),
        Step(Wavelets(("db2", "haar"), Passes(9, 0.1)), Thresholded(STEEP, 4.1)),
        Step(Wavelets(("sym4", "db2", "db3"), Passes(7, 0.1)), Thresholded(STEEP, 3.7)),
        Step(Wavelets(("sym4", "db2", "db3"), Passes(3, 0.4), crowded=1.5), Thresholded(STEEP, 3.5)),
        Step(Wavelets(("db2", "haar"), Passes(2, 0.5), crowded=-1.0), Thresholded(STEEP, 3.0)),
        Step(Fourier(64, own=0.2, reach=16), Thresholded(GENTLE, 1.3)),
        Step(Fourier(128, Passes(4, 0.2)), Thresholded(GENTLE, 2.3)),
        Step(Fourier(256, Passes(3, 0.1)), Thresholded(GENTLE, 2.8)),
        Step(Fourier(1024, Passes(4, 0.25)), Thresholded(GENTLE, 2.6)),
        Step(Fourier(4096, own=0.2, reach=2), Thresholded(GENTLE, 1.6)),
        Step(Polynomials(1.5), Thresholded(Hard(), 2.24)),
    ),
    refinements=(
        Step(Repeats(64, 56, 8, 2048), Wiener(1.1)),
        Step(Fourier(2048, own=0.7, reach=1, on_residual=True), Thresholded(GENTLE, 2.8)),
    ),
)

FAST = SignalMethod(
    "fast",
    steps=(
        Step(Wavelets(("haar",), Passes(2, 0.2)), Thresholded(STEEP, 3.4)),
        Step(Wavelets(("db2",), Passes(2, 0.3), crowded=2.5), Thresholded(STEEP, 3.7)),
        Step(Fourier(128, own=0.6, reach=1), Thresholded(GENTLE, 2.0)),
        Step(Fourier(2048, own=0.4, reach=1), Thresholded(GENTLE, 2.0)),
    ),
)
