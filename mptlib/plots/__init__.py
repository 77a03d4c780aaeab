"""Figures. They need Matplotlib, so `import mptlib` leaves them out: `from mptlib import plots`."""

from .pvalues import *  # noqa: F403
from .style import *  # noqa: F403
from .tails import *  # noqa: F403
