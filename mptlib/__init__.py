"""Multiple testing when the noise has heavy (polynomial) tails."""
# ruff: noqa: F401, F403

from .detection import *
from .estimation import *
from .exact import *
from .families import Family, InverseGamma, Normal, Pareto, StudentT
from .model import Rates, TwoGroups
from .permutation import *
from .pi0 import *
from .procedures import *
from .regime import Regime
from .simulation import Simulation, simulate_bh

__version__ = "0.1.0"
