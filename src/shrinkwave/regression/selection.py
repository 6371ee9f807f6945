"""A path, and the alpha that was chosen on it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from shrinkwave._types import Array
from shrinkwave.regression.designs import Matrix
from shrinkwave.regression.paths import Path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TIE = 1e-9  # SCAD and MCP keep one model over a range of alphas, whose scores then differ by rounding alone


@dataclass(frozen=True, repr=False, eq=False)
class Selection:
    """The result of `cross_validate` or `select`.

    Attributes
    ----------
    path
        The fits to all of the data.
    index
        The chosen row of the path.
    criterion
        What the scores are.
    scores
        One for each alpha. Lower is better, except for AUC and concordance.
    standard_errors
        Of the scores. From cross-validation only.
    fold_scores
        Shape (n_alphas, n_folds). From cross-validation only.
    dof
        Each fit's degrees of freedom, with the intercept's. From SURE and BIC only.
    noise
        The noise's standard deviation. From SURE and BIC, for least squares only.
    """

    path: Path
    index: int
    criterion: str
    scores: Array
    standard_errors: Array | None = None
    fold_scores: Array | None = None
    dof: Array | None = None
    noise: float | None = None

    @property
    def alpha(self) -> float:
        """The chosen alpha."""
        return float(self.path.alphas[self.index])

    @property
    def coef(self) -> Array:
        """The chosen model's coefficients."""
        return self.path.coef_at(self.index)

    @property
    def intercept(self) -> Any:
        """The chosen model's intercept, or one for each class."""
        return self.path.intercept_at(self.index)

    @property
    def at_end(self) -> bool:
        """Whether the choice is the smallest alpha, or the largest short of `alpha_max`: the best may lie beyond."""
        alphas = self.path.alphas
        return bool(0 < self.alpha == alphas.min() or alphas.max() == self.alpha < self.path.alpha_max)

    def predict(self, X: Matrix, offset: ArrayLike | None = None, *, link: bool = False) -> Array:
        """The chosen model's predictions, as in `Path.predict`."""
        return self.path.predict_at(slice(self.index, self.index + 1), X, offset, link)[:, 0]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the scores against alpha, with the choice and the models' sizes."""
        from shrinkwave.plots.regression import plot_scores

        alphas, sizes = self.path.alphas, self.path.n_nonzero
        return plot_scores(alphas, self.scores, self.standard_errors, sizes, self.index, self.criterion, ax)

    def __repr__(self) -> str:
        return (
            f"Selection(alpha={self.alpha:.4g}, {self.path.n_nonzero[self.index]} of {len(self.path.scales)} columns, "
            f"{self.criterion} {self.scores[self.index]:.4g}{', at the end of the grid' * self.at_end})"
        )


def simplest_within(alphas: Array, scores: Array, bound: float) -> int:
    """The place of the largest alpha whose score is at most `bound`."""
    return int(np.where(scores <= bound + _TIE * abs(bound), alphas, -1.0).argmax())


def in_squared_units(scores: Array, unit: float) -> Array:
    """Scores of a standardised response, for one with this deviation. Choose before this: it may overflow."""
    with np.errstate(over="ignore"):
        return scores * unit * unit
