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
        Step(Wavelets("haar", Passes(12, 0.017)), Thresholded(STEEP, 3.4)),
        Step(Wavelets("db2", Passes(7, 0.076)), Thresholded(STEEP, 4.0)),
        Step(Wavelets("db3 + haar + db2", Passes(9, 0.08)), Thresholded(STEEP, 4.0)),
        Step(Wavelets("sym4 + db2 + db3", Passes(7, 0.1)), Thresholded(STEEP, 3.7)),
        Step(Wavelets("sym4 + db2 + db3", Passes(4, 0.53), crowded=2.2), Thresholded(STEEP, 3.5)),
        Step(Wavelets("db2 + haar", Passes(3, 0.26), crowded=0.2), Thresholded(STEEP, 3.91)),
        Step(Fourier(48, own=0.2, reach=16), Thresholded(GENTLE, 1.3)),
        Step(Fourier(96, own=0.6, reach=1), Thresholded(GENTLE, 2.0)),
        Step(Fourier(384, Passes(3, 0.055)), Thresholded(GENTLE, 2.35)),
        Step(Fourier(3072, own=0.5, reach=1), Thresholded(GENTLE, 2.0)),
        Step(Polynomials(0.65), Thresholded(Hard(), 2.24)),
    ),
    refinements=(Step(Repeats(32, 28, 12, 1024), Wiener(0.98)),),
)

FAST = SignalMethod(
    "fast",
    steps=(
        Step(Wavelets("haar", Passes(3, 0.15)), Thresholded(STEEP, 3.4)),
        Step(Wavelets("db2", Passes(3, 0.3), crowded=2.0), Thresholded(STEEP, 3.7)),
        Step(Fourier(96, own=0.6, reach=1), Thresholded(GENTLE, 2.0)),
        Step(Fourier(768, own=0.4, reach=1), Thresholded(GENTLE, 1.9)),
        Step(Polynomials(0.65), Thresholded(Hard(), 2.24)),
    ),
)
