"""The arguments that every function of p-values shares: `pvalues`, `m`, `axis` and `log`."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import whole
from ._labels import unwrap


class Batch:
    """A user's p-values, checked and laid out with one family of tests in each row.

    Attributes
    ----------
    rows
        The p-values or their logarithms, NaN where missing. Never to be written to.
    present, m
        Columns: how many p-values each family holds, and how many tests it stands for.
    zero, one
        The probabilities 0 and 1, on the scale of `rows`.
    """

    def __init__(self, pvalues: ArrayLike, m: float | None, axis: int | None, log: bool) -> None:
        if not isinstance(log, bool | np.bool_):
            raise TypeError(f"log must be True or False, got {log!r:.60}")
        self.log = log
        self.zero, self.one = (-math.inf, 0.0) if log else (0.0, 1.0)
        name = "log pvalues" if log else "pvalues"
        values, self._dress = unwrap(name, pvalues, self.zero, self.one)

        self._axis = _axis(axis, values.ndim)
        if self._axis is None:
            self._shape = values.shape
            self.rows = values.reshape(1, values.size)
        else:
            values = np.moveaxis(values, self._axis, -1)
            self._shape = values.shape
            self.rows = values.reshape(math.prod(values.shape[:-1]), values.shape[-1])

        self.present = np.array([[self.rows.shape[1]]])
        if values.size and math.isnan(values.max()):
            self.present = self.present - count(np.isnan(self.rows))
        self.m = self.present if m is None else np.array([[whole("m", m, 0)]])
        if m is not None and m < (most := self.present.max()):
            raise ValueError(f"m must be at least the number of p-values, {most}, got {m}")

    def scaled(self, probability: Any) -> Any:
        """A probability, on the scale of `rows`."""
        if not self.log:
            return probability
        with np.errstate(divide="ignore"):
            return np.log(probability)

    def times(self, pvalues: Any, factor: Any, out: Any = None) -> Any:
        """Multiply p-values by `factor`. Adjustments and decisions share this one rounding."""
        return (np.add if self.log else np.multiply)(pvalues, self.scaled(factor), out=out)

    def per_test(self, result: NDArray[Any]) -> Any:
        """Give an array like `rows` the shape and the labels of the user's p-values."""
        result = result.reshape(self._shape)
        return self._dress(result if self._axis is None else np.moveaxis(result, -1, self._axis))

    def per_family(self, result: Any) -> Any:
        """Give one value for each row the shape and the labels of the axes that remain."""
        if self._axis is None:
            return np.asarray(result).item()
        return self._dress(np.reshape(result, self._shape[:-1]), self._axis)


def count(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The number of true flags in each row, as a column."""
    if len(flags) == 1:  # far faster without an axis
        return np.array([[np.count_nonzero(flags)]])
    return flags.sum(axis=1, keepdims=True)


def _axis(axis: Any, ndim: int) -> int | None:
    if axis is None:
        return None
    if not isinstance(axis, numbers.Integral) or isinstance(axis, bool):
        raise TypeError(f"axis must be an integer or None, got {axis!r:.60}")
    if not -ndim <= int(axis) < ndim:
        raise np.exceptions.AxisError(int(axis), ndim, "pvalues")
    return int(axis) % ndim
