"""James–Stein shrinkage, which scales a whole group of coefficients by one factor."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from shrinkwave._native.compile import kernel, unsigned
from shrinkwave._types import Array
from shrinkwave.thresholds.bands import NoisyBands
from shrinkwave.thresholds.base import BandEstimator, Shrunk
from shrinkwave.transforms import BandLayout

_LARGEST = 1e100  # in noise levels: keeps a sum of squares finite
_LEAST_ENERGY = 1e-20  # in noise variances: keeps the plain factor finite for a group of zeros
_PROBES = 16  # each costs a round trip through the transform, and more make the degrees of freedom less noisy


class GroupScaling(BandEstimator):
    """Scale each group by `1 − cutoff·σ²/‖u‖²`, or by 0 if that is negative and `positive_part`."""

    positive_part = True

    @abstractmethod
    def groups(self, band: BandLayout, bands: NoisyBands) -> tuple[Array, Array]:
        """The group of each of a band's coefficients, as flat int32 labels, and each group's cutoff."""

    def shrink(self, bands: NoisyBands, explain: bool) -> Shrunk:
        # A group's Jacobian is its factor times the identity, plus vvᵀ for a v along the group. `radial` holds |v|².
        factors, radial = np.zeros((2, bands.values.size if explain else 0))
        groups = [self.groups(band, bands) for band in bands.layout]
        for values, sigma, group, *outs in zip(
            bands.split(bands.values), bands.sigma, groups, bands.split(factors), bands.split(radial), strict=True
        ):
            _scale(values, sigma, *group, bool(self.positive_part), *outs)
        if not explain:
            return Shrunk()
        if bands.basis.is_orthonormal(bands.rows.shape[1:]):
            return Shrunk(bands.parts * factors + radial)
        directions = np.sqrt(radial) * np.sign(bands.values)
        return Shrunk(bands.parts * factors, coupling=_coupling(bands, directions, [labels for labels, _ in groups]))


@dataclass(frozen=True, kw_only=True)
class JamesStein(GroupScaling):
    """Scale each band of n real values by `1 − (n − 2)σ²/‖u‖²`. One with fewer than 3 is left as it is.

    Parameters
    ----------
    positive_part
        Whether a negative factor is replaced by 0, which always lowers the risk.
    """

    positive_part: bool = True

    def groups(self, band: BandLayout, bands: NoisyBands) -> tuple[Array, Array]:
        return np.zeros(band.size, np.int32), np.array([max(band.size * bands.parts - 2.0, 0.0)])

    def __str__(self) -> str:
        return "positive-part James–Stein" if self.positive_part else "James–Stein"


def _coupling(bands: NoisyBands, directions: Array, labels: list[Array]) -> Array:
    """Each item's `Σ vᵀWVv` over the groups, for analysis W and synthesis V.

    All the groups take the round trip together. Random signs cancel, on average, what they do to each other.
    """
    rng, total = np.random.default_rng(0), np.zeros(len(bands.rows))
    for _ in range(_PROBES):
        probe = directions.astype(bands.values.dtype)
        for band, each in zip(bands.split(probe), labels, strict=True):
            band *= rng.choice([-1, 1], each.max() + 1)[each]
        echo = bands.basis.analyse(bands.basis.synthesise(probe, bands.rows.shape[1:]))
        total += sum(band.sum(axis=1, dtype=float) for band in bands.split((probe.conj() * echo).real))
    return total / _PROBES


@kernel
def _scale(
    values: Array, sigma: Array, labels: Array, cutoffs: Array, positive: bool, applied: Array, radial: Array
) -> None:
    energies, factors = np.empty(cutoffs.size), np.empty(cutoffs.size)
    for item in range(len(values)):
        row, scale = values[item], 1.0 / sigma[item]
        for group in range(cutoffs.size):
            energies[group] = _LEAST_ENERGY
        for i in range(row.size):
            energies[unsigned(labels[i])] += min(abs(row[i]) * scale, _LARGEST) ** 2
        for group in range(cutoffs.size):
            factor = 1.0 - cutoffs[group] / energies[group]
            factors[group] = max(factor, 0.0) if positive else factor
        for i in range(row.size if applied.size else 0):
            factor, share = factors[labels[i]], min(abs(row[i]) * scale, _LARGEST) ** 2 / energies[labels[i]]
            applied[item, i], radial[item, i] = factor, 2.0 * (1.0 - factor) * share if factor != 0 else 0.0
        for i in range(row.size):
            row[i] *= factors[unsigned(labels[i])]
