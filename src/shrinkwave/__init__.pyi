from . import io as io
from . import noise as noise
from . import report as report
from . import risk as risk
from . import rules as rules
from . import simulation as simulation
from . import sparsity as sparsity
from . import thresholds as thresholds
from . import transforms as transforms
from .api import denoise as denoise
from .api import fit as fit
from .methods.low_rank import SingularValueShrinkage as SingularValueShrinkage
from .methods.shrinkage import Shrinkage as Shrinkage
from .results.fit import Fit as Fit
from .results.fits import Fits as Fits
from .rules import shrink as shrink
from .transformer import Denoiser as Denoiser

__version__: str
