"""Shrinkers: what share of each coefficient a step of a recipe keeps."""

from shrinkwave.shrinkers.gains import Gain, Shrinker, Thresholded, Wiener
from shrinkwave.shrinkers.stein import Stein

__all__ = ["Gain", "Shrinker", "Stein", "Thresholded", "Wiener"]
