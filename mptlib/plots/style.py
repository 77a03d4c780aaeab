"""The book's look: one style sheet, and one line for each of the three rules that it compares."""

from typing import Any

import matplotlib.style

ORACLE: dict[str, Any] = {"color": "#D55E00", "linestyle": "-"}
OPTIMAL_BH: dict[str, Any] = {"color": "#0072B2", "linestyle": "--"}
LOG_BH: dict[str, Any] = {"color": "#009E73", "linestyle": ":"}


def use_style() -> None:
    """Draw all later figures in the book's style, which is safe for colour-blind readers."""
    matplotlib.style.use("mptlib.book")
