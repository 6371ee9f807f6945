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
        Step(Wavelets("haar", Passes(12, 0.026)), Thresholded(STEEP, 3.8)),  # steps
        Step(Wavelets("db2", Passes(6, 0.05)), Thresholded(STEEP, 5.0)),  # corners and cusps
        Step(Wavelets("db2 + haar", Passes(9, 0.1)), Thresholded(STEEP, 4.1)),  # slopes with jumps
        Step(Wavelets("sym4 + db2 + db3", Passes(7, 0.1)), Thresholded(STEEP, 3.7)),  # smooth curves
        Step(Wavelets("sym4 + db2 + db3", Passes(3, 0.4), crowded=1.5), Thresholded(STEEP, 3.5)),  # many peaks
        Step(Wavelets("db2 + haar", Passes(2, 0.5), crowded=-1.0), Thresholded(STEEP, 3.0)),  # rough signals
        Step(Fourier(48, own=0.2, reach=16), Thresholded(GENTLE, 1.3)),  # bands of noise-like signal
        Step(Fourier(96, Passes(4, 0.2)), Thresholded(GENTLE, 2.3)),  # fast chirps
        Step(Fourier(192, Passes(3, 0.1)), Thresholded(GENTLE, 2.8)),  # speech
        Step(Fourier(768, Passes(4, 0.25)), Thresholded(GENTLE, 2.6)),  # tones
        Step(Fourier(3072, own=0.2, reach=2), Thresholded(GENTLE, 1.6)),  # faint steady tones
        Step(Polynomials(0.65), Thresholded(Hard(), 2.6)),  # trends, and nothing at all
    ),
    refinements=(Step(Repeats(64, 56, 8, 2048), Wiener(1.05)),),  # beats and spikes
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
