"""Users' data in, results out in the same dress: pandas labels, masks and missing values."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._checks import Floats, plain


def unwrap(
    name: str, data: Any, low: float = -math.inf, high: float = math.inf
) -> tuple[Floats, Callable[[Any], Any]]:
    """Return `data` as float64 in [low, high] with NaN for missing, and a function `dress`.

    `dress(result)` gives an array of the same shape the labels or the mask that `data` had.
    The array may be the user's own, so it must never be written to.
    """
    pandas = sys.modules.get("pandas")  # never imported here: if it is not loaded, data is not its
    labelled = pandas is not None and isinstance(data, pandas.Series | pandas.DataFrame)
    values = np.asarray(data)
    if np.ma.isMaskedArray(data):
        values = np.where(np.ma.getmaskarray(data), np.nan, values)
    values = values.astype(float, copy=False)
    if ((values < low) | (values > high)).any():
        raise ValueError(f"{name} must be in [{low:g}, {high:g}]")

    def dress(result: Any) -> Any:
        if labelled:
            return type(data)(result, *data.axes)
        return plain(result)

    return values, dress
