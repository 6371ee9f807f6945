"""A design and a loss together: the smooth part of the objective, as a function of the solvers' coefficients."""

from copy import copy
from functools import cached_property
from typing import cast

import numpy as np

from shrinkwave._native import threads
from shrinkwave._types import Array
from shrinkwave.regression.designs import Design, Matrix
from shrinkwave.regression.designs.base import reciprocal
from shrinkwave.regression.losses import Gaussian, Loss


class Datafit:
    """The coefficients are those of each linear predictor in turn: its standardised columns', then its intercept.

    `basis` is a symmetric sparse matrix that makes each group of columns orthonormal. The solvers' coefficients
    times it are those of the design's columns.
    """

    def __init__(self, design: Design, loss: Loss, basis: Matrix = None) -> None:
        self.design, self.loss, self.basis = design, loss, basis
        self.width = design.p + (design.centred and loss.has_intercept)
        self.size = loss.predictors * self.width
        self.is_least_squares = isinstance(loss, Gaussian)

    def reweighted(self, weights: Array) -> "Datafit":
        """The same data under other weights, such as a fold's."""
        return Datafit(self.design.reweighted(weights), self.loss.reweighted(weights))

    def spread(self, columns: Array, intercept: float) -> Array:
        """A value for each coefficient, from one for each column and one for the intercepts."""
        if self.size == self.design.p:
            return columns
        return np.tile(np.append(columns, np.array(intercept, columns.dtype))[: self.width], self.loss.predictors)

    def null_model(self) -> Array:
        """Coefficients of 0, with intercepts that are right or near it."""
        coefs = np.zeros((self.loss.predictors, self.width))
        coefs[:, self.design.p :] = self.loss.intercepts()[:, None]
        return coefs.ravel()

    def is_saturated(self, value: float, coefs: Array) -> bool:
        """Whether the model with this loss ends the path."""
        return self.loss.is_saturated(value / self._null_loss, int(np.count_nonzero(coefs)))

    def link(self, coefs: Array) -> Array:
        """The linear predictors, with the offset."""
        table, p = coefs.reshape(-1, self.width), self.design.p
        slopes = table[:, :p] if self.basis is None else table[:, :p] @ self.basis
        used = np.flatnonzero(slopes.any(axis=0))
        link = self.design.predict(used, slopes[:, used]) * self.unweighting + self.loss.base_link
        whole: Array = link + table[:, p:] if self.width > p else link
        return whole

    def gradients(self, residuals: Array, floors: Array | None = None) -> Array:
        """Minus the loss's derivatives by the coefficients, for each of a stack of its residuals.

        With `floors`, a derivative that is surely smaller than its floor may be approximate.
        """
        design, rows = self.design, residuals.reshape(-1, residuals.shape[-1])
        if floors is None or self.basis is not None:
            products = design.correlate(design.level(rows * self.unweighting))
        else:
            products = design.correlate_above(
                residuals * self.unweighting, floors.reshape(-1, self.width)[:, : design.p]
            )
        if self.basis is not None:
            products = products @ self.basis
        if self.width > design.p:
            products = np.hstack([products, rows.sum(axis=1, keepdims=True)])
        return products.reshape(len(residuals), self.size)

    def gradient(self, coefs: Array) -> Array:
        """Minus the loss's derivative at these coefficients."""
        if self.is_least_squares and self.basis is None and not coefs.any():
            return self.correlations
        gradient: Array = self.gradients(self.loss.evaluate(self.link(coefs))[1][None])[0]
        return gradient

    def basis_of(self, columns: Array) -> Matrix:
        """The part of the basis for these columns, which are whole groups."""
        return None if self.basis is None else self.basis[columns][:, columns]

    def columns(self, members: Array) -> tuple[Array, list[slice]]:
        """How these coefficients, in whole groups, move their links, and which of them belong to each predictor."""
        predictors, places = np.divmod(members, self.width)
        edges = np.searchsorted(predictors, np.arange(self.loss.predictors + 1)).tolist()
        parts = [slice(*edges[k : k + 2]) for k in range(self.loss.predictors)]
        columns = self.design.take(np.minimum(places, self.design.p - 1), weighted=False)
        columns[places == self.design.p] = 1.0
        if self.basis is not None:
            for part in parts:
                own = places[part][places[part] < self.design.p]
                rows = slice(part.start, part.start + len(own))
                columns[rows] = self.basis_of(own) @ columns[rows]
        return columns, parts

    def deviances(self, members: Array, fits: Array) -> Array:
        """The mean deviance, in the solvers' units, of each row of `fits`, which has the coefficients `members`."""
        if self.is_least_squares and self.basis is None:
            spans = threads.spans(len(fits), max(self.design.p // 4, 8))
            residuals = (self.response - self.design.predict(members, fits[slice(*span)]) for span in spans)
            return np.concatenate([np.einsum("ij,ij->i", rows, rows) for rows in residuals])
        links = (self.link(np.bincount(members, row, self.size)) for row in fits)
        return np.array([2 * self.loss.evaluate(link)[0] for link in links])

    def columns_behind(self, members: Array) -> Array:
        """The design's columns that these coefficients use."""
        used = np.flatnonzero(np.bincount(members % self.width, minlength=self.width)[: self.design.p])
        return used if self.basis is None else np.unique(self.basis[used].indices)

    def in_user_units(self, members: Array, fits: Array) -> tuple[Array, Array, Array]:
        """The columns in use, their slopes of shape (fits, predictors, columns), and the intercepts, for X and y."""
        design, loss = self.design, self.loss
        predictors, places = np.divmod(members, self.width)
        used = self.columns_behind(members)
        slots = np.full((loss.predictors, len(used) + 1), -1)
        slots[predictors, np.searchsorted(used, places)] = np.arange(len(members))
        table = fits.take(slots, axis=1) if len(members) else np.zeros((len(fits), *slots.shape))
        table[:, slots < 0] = 0.0
        slopes = table[..., :-1]
        if self.basis is not None and used.size:
            slopes = (slopes.reshape(-1, len(used)) @ self.basis_of(used)).reshape(slopes.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            slopes *= loss.scale / design.scale[used]
            slopes += 0.0  # which turns −0 into 0
            intercepts = loss.origin + table[..., -1] - slopes @ design.mean[used]
        if not np.isfinite(intercepts).all():
            raise ValueError("The coefficients are too large for double precision. Change the units of X or y.")
        if loss.predictors > 1:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        return used, slopes, intercepts if self.is_least_squares or loss.has_intercept else np.zeros(intercepts.shape)

    def shaken(self, noise: Array) -> "Datafit":
        """Least squares with this added to `response`."""
        loss = cast(Gaussian, copy(self.loss))
        loss.target = loss.target + noise * self.unweighting
        return Datafit(self.design, loss)

    @cached_property
    def response(self) -> Array:
        """What least squares fits with the design's columns."""
        return self.design.level(self.design.roots * cast(Gaussian, self.loss).target)

    @cached_property
    def correlations(self) -> Array:
        """The columns' products with `response`."""
        correlations: Array = self.design.correlate(self.response[None])[0]
        return correlations

    @cached_property
    def unweighting(self) -> Array:
        """The factors that take the root weights out of the design's rows."""
        return reciprocal(self.design.roots)

    @cached_property
    def _null_loss(self) -> float:
        return max(self.loss.evaluate(self.link(self.null_model()))[0], 1e-300)

    @cached_property
    def distinct_rows(self) -> int:
        """The number of different observations, which is the same whether a row is repeated or weighted."""
        design = self.design
        present = design.weights > 0
        y = self.loss.y.reshape(len(present), -1)[present, 0] / 2
        if np.diff(np.sort(y)).all():
            return design.n
        mix = np.random.default_rng(0).standard_normal(design.p) / np.sqrt(design.p)
        marks = (design.predict(np.arange(design.p), mix[None])[0] * self.unweighting)[present]
        marks += np.unique_inverse(y).inverse_indices / len(y)
        return 1 + int(np.count_nonzero(np.diff(np.sort(marks)) > 1e-11))
