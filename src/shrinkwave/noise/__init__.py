"""Noise models: what a fit found, or what you know of an instrument."""

from shrinkwave.noise.bars import RelativeBars
from shrinkwave.noise.counts import Counts
from shrinkwave.noise.field import NoiseField
from shrinkwave.noise.laws import Curve, Rician, Speckle
from shrinkwave.noise.model import NoiseModel

__all__ = ["Counts", "Curve", "NoiseField", "NoiseModel", "RelativeBars", "Rician", "Speckle"]
