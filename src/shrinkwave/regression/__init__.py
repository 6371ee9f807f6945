"""Sparse regression of measurements, classes, counts and survival, under the penalty of any continuous rule."""

import lazy_loader

# The public names are listed in __init__.pyi, so that `path` does not wait for scikit-learn to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
