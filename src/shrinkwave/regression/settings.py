"""The options that every fit shares, checked once."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._ranges import between, whole
from shrinkwave._types import Array
from shrinkwave.regression.checks import checked_bounds, checked_groups, checked_weights
from shrinkwave.regression.designs import Design
from shrinkwave.regression.losses import FAMILIES
from shrinkwave.rules import RULES, Rule, Soft

_ALIASES = {"lasso": "soft", "adaptive": "soft"}
_ADAPTIVE_POWER = 1.0
_LARGEST_POWER = 20.0  # beyond this the adaptive weights leave the range of doubles


class Options(TypedDict, total=False):
    """The keyword arguments that are passed on to `path`."""

    family: str | None
    gamma: float | None
    l1_ratio: float
    ridge: float
    penalty_weights: ArrayLike | None
    column_groups: ArrayLike | None
    bounds: tuple[ArrayLike | None, ArrayLike | None] | None
    relax: float
    fit_intercept: bool
    standardize: bool
    n_alphas: int
    alpha_min_ratio: float | None
    tol: float
    max_iter: int


@dataclass(frozen=True)
class Settings:
    """A penalty and its options. `path` describes each."""

    penalty: str | Rule = "lasso"
    family: str | None = None
    gamma: float | None = None
    l1_ratio: float = 1.0
    ridge: float = 0.0
    penalty_weights: ArrayLike | None = None
    column_groups: ArrayLike | None = None
    bounds: tuple[Any, Any] | None = None
    relax: float = 0.0
    fit_intercept: bool = True
    standardize: bool = True
    n_alphas: int = 100
    alpha_min_ratio: float | None = None
    tol: float = 1e-6
    max_iter: int = 100_000

    def __post_init__(self) -> None:
        if self.family is not None and not (isinstance(self.family, str) and self.family in FAMILIES):
            raise ValueError(f"family={self.family!r} is unknown. Use one of {', '.join(FAMILIES)}.")
        for name in ("l1_ratio", "relax"):
            if not (isinstance(share := getattr(self, name), Real) and 0 <= float(share) <= 1):
                raise ValueError(f"{name}={share!r} must be from 0 to 1.")
        between("ridge", self.ridge, 0, closed=True)
        between("tol", self.tol, 0, 1)
        if self.alpha_min_ratio is not None:
            between("alpha_min_ratio", self.alpha_min_ratio, 0, 1)
        for name in ("n_alphas", "max_iter"):
            whole(name, getattr(self, name), 1)
        for name in ("fit_intercept", "standardize"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name}={getattr(self, name)!r} must be True or False.")
        if self.gamma is not None:
            between("gamma", self.gamma, 0, _LARGEST_POWER if self.is_adaptive else math.inf, closed=True)
        self.rule.require_continuous("A regression penalty")
        _require_scale_free(self.rule)

    @property
    def is_adaptive(self) -> bool:
        return self.penalty == "adaptive"

    @property
    def pilot_power(self) -> float:
        """The power of the pilot's coefficients that divides the penalty."""
        if not self.is_adaptive:
            return 0.0
        return _ADAPTIVE_POWER if self.gamma is None else float(self.gamma)

    @cached_property
    def rule(self) -> Rule:
        """The penalty's proximal map."""
        if isinstance(self.penalty, Rule):
            rule = self.penalty
        elif isinstance(self.penalty, str) and (name := _ALIASES.get(self.penalty, self.penalty)) in RULES:
            rule = RULES[name]()
        else:
            raise ValueError(
                f"penalty={self.penalty!r} is unknown. Use lasso, adaptive, scad, mcp, garrote, scaled-soft, or a Rule."
            )
        if self.gamma is None or self.is_adaptive:
            return rule
        if not rule.open_shapes:
            raise ValueError(f"gamma={self.gamma} has no meaning for penalty={self.penalty!r}. Leave it out.")
        return rule.with_shape(self.gamma)

    def column_weights(self, count: int) -> Array:
        """The penalty weight of each of `count` columns."""
        return checked_weights(self.penalty_weights, "penalty_weights", count, "columns")

    def column_bounds(self, count: int) -> tuple[Array, Array]:
        """The least and the greatest coefficient of each of `count` columns."""
        return checked_bounds((None, None) if self.bounds is None else self.bounds, count)

    def group_labels(self, count: int) -> Array | None:
        """The number of each of `count` columns' group, if there are groups."""
        if self.column_groups is None:
            return None
        labels, weights = checked_groups(self.column_groups, count), self.column_weights(count)
        kept, shared = weights < np.inf, np.zeros(count)
        shared[labels[kept]] = weights[kept]
        if (shared[labels] != weights)[kept].any():
            raise ValueError("penalty_weights differ within a group. Give all of its columns one weight.")
        if (bounded := np.isfinite(self.column_bounds(count)).any(axis=0) & (np.bincount(labels)[labels] > 1)).any():
            raise ValueError(
                f"bounds limit column {bounded.argmax()}, which is in a group or is a label's indicator. "
                "Give bounds for each column, and infinite ones for those."
            )
        return labels

    def encoded(self, sources: Array) -> Self:
        """The settings for columns that came from the caller's columns `sources`. Those of one source are a group."""
        count = int(sources[-1]) + 1
        labels = sources if self.column_groups is None else checked_groups(self.column_groups, count)[sources]
        low, high = (ends[sources] for ends in self.column_bounds(count))
        bounds, weights = None if self.bounds is None else (low, high), self.column_weights(count)[sources]
        return replace(self, column_groups=labels, bounds=bounds, penalty_weights=weights)

    def eligible(self, design: Design) -> Array:
        """Whether each column may enter: it varies, and its weight is finite."""
        return (design.scale > 0) & (self.column_weights(design.p) < math.inf)

    @cached_property
    def is_lasso(self) -> bool:
        """Whether the penalty is a weighted sum of magnitudes."""
        return self.rule.formulas == Soft().formulas


def _require_scale_free(rule: Rule) -> None:
    value = rule.formulas.value
    for size in (1.5, 3.0, 10.0):
        if not math.isclose(value(8 * size, 8.0, rule.shape), 8 * value(size, 1.0, rule.shape), rel_tol=1e-9):
            raise ValueError(
                f"penalty={rule} would give a model that depends on the units of y. "
                "Write the rule so that doubling the magnitude and the threshold doubles its value."
            )
