"""The losses, one for each family. A new one is a file here and a line in `FAMILIES`."""

from shrinkwave.regression.losses.base import Loss
from shrinkwave.regression.losses.binomial import Binomial
from shrinkwave.regression.losses.cox import Cox
from shrinkwave.regression.losses.gaussian import Gaussian
from shrinkwave.regression.losses.multinomial import Multinomial
from shrinkwave.regression.losses.poisson import Poisson

__all__ = ["FAMILIES", "Cox", "Gaussian", "Loss", "Multinomial"]

FAMILIES: dict[str, type[Loss]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "poisson": Poisson,
    "multinomial": Multinomial,
    "cox": Cox,
}
