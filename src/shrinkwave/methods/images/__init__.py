"""The automatic methods for images and volumes."""

from shrinkwave.methods.images import recipes
from shrinkwave.methods.images.method import ImageMethod

__all__ = ["AUTO", "FAST"]

FAST = ImageMethod("quick Wiener shrinkage of groups of similar patches", recipes.FAST)
AUTO = ImageMethod("Wiener shrinkage of groups of similar patches", recipes.AUTO)
