"""Shrinkers: what share of each coefficient a step of a recipe keeps."""

from shrinkwave.shrinkers.gains import Gain, Shrinker, Thresholded, Wiener

__all__ = ["Gain", "Shrinker", "Thresholded", "Wiener"]
