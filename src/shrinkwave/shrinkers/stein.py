"""A shrinker for singular values that needs no pilot."""

from dataclasses import dataclass

from shrinkwave.shrinkers.gains import Gain


@dataclass(frozen=True)
class Stein:
    """The gain `1 − limit/energy` of Efron and Morris (1972), which minimises SURE among linear filters of a matrix.

    It is negative below the threshold, and `ridge` bounds how far. It keeps detail that a pilot has lost, along with
    much noise, so it makes a good pilot and a poor result.
    """

    threshold: float = 1.0
    ridge: float = 0.25

    from_pilot = False

    @property
    def gain(self) -> Gain:
        return lambda energy, limit: (energy - limit) / (energy + self.ridge * limit)
