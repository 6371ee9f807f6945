"""Denoising as a step of a scikit-learn pipeline."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.api import denoise
from shrinkwave.engine.plan import make_plan
from shrinkwave.engine.request import NoiseLike, Request
from shrinkwave.methods.automatic import as_method
from shrinkwave.methods.base import Method


class Denoiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that denoises each row, such as a spectrum, along its columns.

    `fit` learns the kind of noise from all rows together. `transform` measures each row's own level and denoises it
    alone, so a row's result does not depend on the others, and nothing leaks between the folds of a validation.

    Parameters
    ----------
    method, noise, missing, outliers
        As for `sw.denoise` on one row.
    workers
        The most threads to use, by default one for each core.

    Attributes
    ----------
    noise_
        The `noise` argument with which each row is denoised.

    Examples
    --------
    >>> import numpy as np, shrinkwave as sw
    >>> spectra = np.random.default_rng(0).normal(np.linspace(0, 1, 256), 0.1, size=(5, 256))
    >>> sw.Denoiser("fast").fit_transform(spectra).shape
    (5, 256)
    """

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        noise: NoiseLike = "auto",
        missing: Literal["keep", "fill"] = "keep",
        outliers: Literal["keep", "remove"] = "keep",
        workers: int | None = None,
    ) -> None:
        self.method, self.noise, self.missing, self.outliers, self.workers = method, noise, missing, outliers, workers

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the kind of noise, unless it was given. `y` is ignored."""
        rows, method = self._rows(X, reset=True), as_method(self.method)
        self.noise_ = self.noise
        if isinstance(self.noise, str) and self.noise == "auto":
            with threads.limit(self.workers):
                model = make_plan(rows, Request(method, axes=-1))[0].noise
            # "auto" stays where no names say all that the model does.
            if not model.parts and not np.isfinite(model.limits).any() and np.any(model.sigma):
                self.noise_ = model.kinds
        return self

    def transform(self, X: Any) -> Array:
        """Each row's estimate. A row that is all NaN stays so."""
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        estimate = rows.copy()
        # White noise is measured in each complete row of a batch by itself. Other kinds, and gaps, pool the rows.
        white = isinstance(self.noise_, str | tuple) and self.noise_ in ("white", ("white",))
        together = ~np.isnan(rows).any(axis=1) & (white or isinstance(self.noise_, float | int))
        alone = np.flatnonzero(~together & ~np.isnan(rows).all(axis=1))
        with threads.limit(self.workers):
            if together.any():
                estimate[together] = self._denoise(rows[together])
            if alone.size:
                estimate[alone] = threads.run(self._denoise, list(rows[alone]))
        return estimate

    def _denoise(self, rows: Array) -> Any:
        return denoise(rows, self.method, noise=self.noise_, axes=-1, missing=self.missing, outliers=self.outliers)

    def _rows(self, X: Any, reset: bool) -> Array:
        rows: Array = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], order="C", ensure_all_finite="allow-nan"
        )
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
