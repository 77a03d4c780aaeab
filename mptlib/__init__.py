"""Multiple testing when the noise has heavy (polynomial) tails."""

from .detection import Detection, detect
from .estimation import estimate_C0
from .exact import ExactLaw, best_alpha, exact_bh
from .families import Family, InverseGamma, Normal, Pareto, StudentT
from .model import Rates, TwoGroups
from .permutation import westfall_young
from .pi0 import estimate_pi0, qvalues
from .procedures import Discoveries, adjust, benjamini_hochberg
from .regime import Regime
from .simulation import Simulation, simulate_bh

__version__ = "0.1.0"
__all__ = [
    "Detection",
    "Discoveries",
    "ExactLaw",
    "Family",
    "InverseGamma",
    "Normal",
    "Pareto",
    "Rates",
    "Regime",
    "Simulation",
    "StudentT",
    "TwoGroups",
    "adjust",
    "benjamini_hochberg",
    "best_alpha",
    "detect",
    "estimate_C0",
    "estimate_pi0",
    "exact_bh",
    "qvalues",
    "simulate_bh",
    "westfall_young",
]
