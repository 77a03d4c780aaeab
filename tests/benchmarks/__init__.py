"""Side-by-side timings. Each module has a function `rows` that yields `Row`s."""

import time
import tracemalloc
from typing import NamedTuple


class Row(NamedTuple):
    """Two measurements in `unit`, and the target for their ratio `top / bottom`."""

    case: str
    top: float
    bottom: float
    target: str = ""  # such as ">= 2" or "<= 5"; empty for a figure that is only reported
    unit: str = "s"  # or "B", for memory


def seconds(function, repeats=5):
    """The least wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(function):
    """The most memory that one call holds at a time, NumPy's arrays included."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
