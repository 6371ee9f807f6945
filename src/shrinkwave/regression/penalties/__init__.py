"""Penalties: a shrinkage rule, applied to each coefficient or to the norm of each group."""

from shrinkwave.regression.penalties.calculus import TERM
from shrinkwave.regression.penalties.penalty import GroupPenalty, Penalty

__all__ = ["TERM", "GroupPenalty", "Penalty"]
